# Compiles the CPU's kernels once for each level of core's simd_level.hpp.

set(isokern_simd_levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND isokern_simd_levels avx2 avx512)
endif()
set(isokern_avx2_options -mavx2 -mfma -mbmi -mbmi2 -mlzcnt -mpopcnt)
set(isokern_avx512_options ${isokern_avx2_options} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

# GNU's linker, which Clang may not use, has an option that is needed below.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(ISOKERN_GNU_LD ${CMAKE_LINKER})
else()
  find_program(ISOKERN_GNU_LD ld.bfd REQUIRED)
endif()

# at_simd_level inlines a whole kernel. GCC fails to where it has planned a clone of some function.
set(isokern_flatten_options "$<$<CXX_COMPILER_ID:GNU>:-fno-ipa-sra;-fno-ipa-cp>")

# isokern_add_simd_sources(<library> sources...)
#
# An inline function or template that a source uses, the standard library's too, is compiled with the
# source's instructions. The linker would keep any one copy for all callers, and so might hand AVX-512
# to a processor without it. So every symbol outside the level's own namespace is made local. These
# sources therefore cannot share an inline variable that changes.
function(isokern_add_simd_sources library)
  list(GET isokern_simd_levels -1 highest)
  foreach(level IN LISTS isokern_simd_levels)
    set(compiled ${library}_${level})
    add_library(${compiled} OBJECT ${ARGN})
    target_include_directories(${compiled} PRIVATE include)
    target_link_libraries(${compiled} PRIVATE isokern::base)
    target_compile_definitions(${compiled} PRIVATE ISOKERN_SIMD_LEVEL=${level})
    target_compile_options(${compiled} PRIVATE ${isokern_${level}_options} -fno-lto)
    # Without optimisation GCC emits inline constants as unique symbols, which cannot be made local.
    target_compile_options(${compiled} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
    if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND ISOKERN_SANITIZE)
      # Otherwise AddressSanitizer's list of globals relies on the groups that are dissolved below.
      target_compile_options(${compiled} PRIVATE -fno-sanitize-address-globals-dead-stripping)
    endif()
    if(NOT level STREQUAL highest)
      set_target_properties(${compiled} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter sees one.
    endif()

    set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${compiled}.o)
    string(LENGTH ${level} letters) # A mangled name gives each part with its length.
    add_custom_command(
      OUTPUT ${sealed}
      COMMAND ${ISOKERN_GNU_LD} -r --force-group-allocation $<TARGET_OBJECTS:${compiled}> -o ${sealed}
      COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=_ZN7isokern*${letters}${level}* ${sealed}
      DEPENDS ${compiled} $<TARGET_OBJECTS:${compiled}>
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${sealed})
  endforeach()
  add_custom_target(${library}_sealed DEPENDS ${objects})
  add_dependencies(${library} ${library}_sealed)
  target_sources(${library} PRIVATE ${objects})
endfunction()
