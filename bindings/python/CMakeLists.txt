# The Python package. A build leaves it importable from the folder python/.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
# A version in find_package would also refuse later major versions.
if(nanobind_VERSION VERSION_LESS 2.5)
  message(FATAL_ERROR "isokern needs nanobind 2.5 or later, but found ${nanobind_VERSION}.")
endif()

nanobind_add_module(_core NB_SUPPRESS_WARNINGS src/arrays.cpp src/calls.cpp src/gp.cpp src/linalg.cpp src/module.cpp
                    src/pixel.cpp src/sky.cpp src/unweight.cpp)
target_link_libraries(_core PRIVATE isokern_event_files isokern_io)
target_compile_definitions(_core PRIVATE ISOKERN_VERSION="${PROJECT_VERSION}")
# Another module may bring a Kokkos of its own.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

set(package ${PROJECT_BINARY_DIR}/python/isokern)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/isokern isokern/*.py)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/isokern/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION isokern COMPONENT wheel)
endif()
