# Each family is a target of its own, isokern::<family>; isokern::isokern links them all.
add_library(isokern_isokern INTERFACE)
add_library(isokern::isokern ALIAS isokern_isokern)
set_target_properties(isokern_isokern PROPERTIES EXPORT_NAME isokern)
install(TARGETS isokern_isokern EXPORT isokern)

# The include paths of every family and of the runtime, for code that needs no Kokkos.
add_library(isokern_headers INTERFACE)
install(TARGETS isokern_headers EXPORT isokern)
target_link_libraries(isokern_headers INTERFACE isokern::base)

function(isokern_add_family name)
  add_subdirectory(${name})
  target_link_libraries(isokern_isokern INTERFACE isokern::${name})
  target_include_directories(isokern_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${name}/include>)
endfunction()

foreach(family sky pixel linalg gp unweight distributed)
  isokern_add_family(${family})
endforeach()
