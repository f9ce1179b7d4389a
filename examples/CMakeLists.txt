# Also a project of its own, against an installed isokern.
cmake_minimum_required(VERSION 3.22)
project(isokern_examples LANGUAGES C CXX)
if(NOT TARGET isokern::isokern)
  find_package(isokern REQUIRED)
endif()

foreach(library gp linalg pixel sky unweight runtime)
  add_executable(example_${library} ${library}.cpp)
  target_link_libraries(example_${library} PRIVATE isokern::${library})
endforeach()

add_executable(example_tracks tracks.cpp)
target_link_libraries(example_tracks PRIVATE isokern::pixel)

add_executable(example_box box.cpp)
target_link_libraries(example_box PRIVATE isokern::sky)

foreach(level views team serial)
  add_executable(example_${level} ${level}.cpp)
  target_link_libraries(example_${level} PRIVATE isokern::linalg)
endforeach()

if(TARGET isokern::event_files)
  add_executable(example_event_files event_files.cpp)
  target_link_libraries(example_event_files PRIVATE isokern::event_files)
endif()

if(TARGET isokern::count_files)
  add_executable(example_saved_counts saved_counts.cpp)
  target_link_libraries(example_saved_counts PRIVATE isokern::count_files)
endif()

add_executable(example_invert invert.c)
target_link_libraries(example_invert PRIVATE isokern::c)

if(TARGET isokern::fortran)
  enable_language(Fortran)
  foreach(name pairs madevent)
    add_executable(example_${name} ${name}.f90)
    target_link_libraries(example_${name} PRIVATE isokern::fortran)
  endforeach()
  add_subdirectory(drell_yan)
endif()
