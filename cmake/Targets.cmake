# How this project's targets are declared. The options apply to this folder and below, and never to
# code that links the library.

include(${CMAKE_CURRENT_LIST_DIR}/SimdLevels.cmake)

# No contraction: a*b+c must round twice on every backend, unless it is written as fma.
# An enclosing project's -Ofast is undone first.
set(isokern_cxx_options -fno-fast-math -ffp-contract=off -fno-math-errno -Wall -Wextra)
if(ISOKERN_ARCH)
  list(APPEND isokern_cxx_options -march=${ISOKERN_ARCH})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${isokern_cxx_options}>")
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # Kernels join conditions with & and ask for unrolling that only a GPU needs, and libstdc++ 12
  # uses what it deprecates.
  add_compile_options(-Wno-bitwise-instead-of-logical -Wno-pass-failed -Wno-deprecated-declarations)
endif()
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  if(ISOKERN_BUILD_APPS)
    # Its host mode breaks definitions that hold quotes.
    message(FATAL_ERROR "nvcc_wrapper builds the library alone (-DISOKERN_BUILD_APPS=OFF). For the rest, "
                        "use a new build folder and -DCMAKE_CXX_COMPILER=g++: Kokkos calls nvcc itself.")
  endif()
  # Only targets that use Kokkos are written for nvcc. This is the test of Kokkos' own launcher.
  set(isokern_uses_kokkos "$<IN_LIST:KOKKOS_DEPENDENCE,$<TARGET_PROPERTY:COMPILE_DEFINITIONS>>")
  add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:${isokern_uses_kokkos}>>:--host-only>")
endif()
add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-ffp-contract=off;-std=f2018;-Wall>")
if(ISOKERN_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(ISOKERN_SANITIZE)
  add_link_options(-fsanitize=address,undefined)
endif()

# Gives a target that includes Kokkos the same arithmetic on the device.
function(isokern_use_kokkos target)
  target_link_libraries(${target} PRIVATE isokern::core)
  isokern_set_device_options(${target})
endfunction()

function(isokern_set_device_options target)
  if(Kokkos_ENABLE_CUDA)
    target_compile_options(${target} PRIVATE --fmad=false --expt-relaxed-constexpr)
  endif()
  isokern_allow_nvcc(${target})
endfunction()

# Kokkos hands a compile command to nvcc only if it starts with the compiler itself, and not with ccache.
function(isokern_allow_nvcc target)
  if(Kokkos_ENABLE_CUDA)
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
  endif()
endfunction()

# Names isokern_<name> isokern::<name>, and installs it with the include/ of the current folder.
function(isokern_publish name scope)
  add_library(isokern::${name} ALIAS isokern_${name})
  set_target_properties(isokern_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(
    isokern_${name} ${scope} $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS isokern_${name} EXPORT isokern)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

# isokern_add_library(<name> SOURCES ... [HOST_SOURCES ...] [SIMD_SOURCES ...] [LINK ...]) declares
# isokern::<name>. HOST_SOURCES do not include Kokkos and go straight to the host compiler, even in a
# CUDA build. So do SIMD_SOURCES, once for each level of SIMD.
function(isokern_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;HOST_SOURCES;SIMD_SOURCES;LINK")
  add_library(isokern_${name} STATIC ${arg_SOURCES})
  target_link_libraries(isokern_${name} PUBLIC ${arg_LINK})
  isokern_set_device_options(isokern_${name})
  target_compile_options(isokern_${name} PRIVATE ${isokern_flatten_options})
  isokern_publish(${name} PUBLIC)
  if(arg_HOST_SOURCES)
    add_library(isokern_${name}_host OBJECT ${arg_HOST_SOURCES})
    target_include_directories(isokern_${name}_host PRIVATE include)
    target_link_libraries(isokern_${name}_host PRIVATE isokern::base)
    target_sources(isokern_${name} PRIVATE $<TARGET_OBJECTS:isokern_${name}_host>)
  endif()
  if(arg_SIMD_SOURCES)
    isokern_add_simd_sources(isokern_${name} ${arg_SIMD_SOURCES})
  endif()
endfunction()

# isokern_add_twin(<target> names...) declares one static library of those isokern::<name>, whose
# Kokkos sources it compiles once more. It shares the objects of the rest.
function(isokern_add_twin target)
  add_library(${target} STATIC)
  foreach(name IN LISTS ARGN)
    get_target_property(folder isokern_${name} SOURCE_DIR)
    get_target_property(sources isokern_${name} SOURCES)
    list(TRANSFORM sources PREPEND ${folder}/ REGEX "^src/")
    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} PUBLIC ${folder}/include)
    if(TARGET isokern_${name}_sealed)
      add_dependencies(${target} isokern_${name}_sealed)
    endif()
  endforeach()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE ${isokern_flatten_options})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# isokern_add_file_library(<name> sources...) declares isokern::<name>, a part of the runtime that reads and
# writes files. Its objects, isokern_<name>_objects, serve either runtime.
function(isokern_add_file_library name)
  add_library(isokern_${name}_objects OBJECT ${ARGN})
  target_link_libraries(isokern_${name}_objects PRIVATE isokern_stored_io)
  add_library(isokern_${name} STATIC $<TARGET_OBJECTS:isokern_${name}_objects>)
  target_link_libraries(isokern_${name} PUBLIC isokern::runtime PRIVATE isokern_stored_io)
  add_library(isokern::${name} ALIAS isokern_${name})
  set_target_properties(isokern_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS isokern_${name} EXPORT isokern)
endfunction()

# isokern_add_private_library(<name> sources...) declares isokern_<name>, which is not installed. Its
# headers are included by their path from the project's root, and include no Kokkos.
function(isokern_add_private_library name)
  add_library(isokern_${name} STATIC ${ARGN})
  target_include_directories(isokern_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(isokern_${name} PUBLIC isokern_headers)
endfunction()
