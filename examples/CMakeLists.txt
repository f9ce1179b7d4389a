# Also a project of its own, against an installed isokern.
cmake_minimum_required(VERSION 3.22)
project(isokern_examples LANGUAGES C CXX)
if(NOT TARGET isokern::isokern)
  find_package(isokern REQUIRED)
endif()

foreach(family gp linalg pixel sky unweight)
  add_executable(example_${family} ${family}.cpp)
  target_link_libraries(example_${family} PRIVATE isokern::${family})
endforeach()

add_executable(example_invert invert.c)
target_link_libraries(example_invert PRIVATE isokern::c)

if(TARGET isokern::fortran)
  enable_language(Fortran)
  add_executable(example_pairs pairs.f90)
  target_link_libraries(example_pairs PRIVATE isokern::fortran)
  add_subdirectory(drell_yan)
endif()
