# The Python package. A build leaves it importable from the folder python/.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
# A version in find_package would also refuse later major versions.
if(nanobind_VERSION VERSION_LESS 2.5)
  message(FATAL_ERROR "isokern needs nanobind 2.5 or later, but found ${nanobind_VERSION}.")
endif()

set(package ${PROJECT_BINARY_DIR}/python/isokern)
add_custom_target(isokern_python)

# The compiled module, on one runtime. Two of them know nothing of each other's types.
function(isokern_add_python_module name runtime)
  nanobind_add_module(${name} NB_SUPPRESS_WARNINGS NB_DOMAIN isokern${name} src/arrays.cpp src/calls.cpp src/counts.cpp
                      src/gp.cpp src/gp_fit.cpp src/linalg.cpp src/module.cpp src/pixel.cpp src/pixel_checks.cpp src/pixel_files.cpp
                      src/pixel_outputs.cpp src/pixel_quality.cpp src/sky.cpp src/unweight.cpp src/growing.cpp
                      src/event_files.cpp)
  target_link_libraries(${name} PRIVATE isokern_io ${runtime})
  target_compile_definitions(${name} PRIVATE ISOKERN_VERSION="${PROJECT_VERSION}" ISOKERN_MODULE=${name})
  # Another module may bring a Kokkos of its own.
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  add_dependencies(isokern_python ${name})
  if(SKBUILD)
    install(TARGETS ${name} DESTINATION isokern COMPONENT wheel)
  endif()
endfunction()

isokern_add_python_module(_core isokern_first_runtime)
if(TARGET isokern_cuda_runtime)
  isokern_add_python_module(_cuda isokern_cuda_runtime)
else()
  file(GLOB stale ${package}/_cuda.*) # Of a build with another Kokkos.
  if(stale)
    file(REMOVE ${stale})
  endif()
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/isokern isokern/*.py)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/isokern/${source} ${package}/${source} SYMBOLIC)
endforeach()
