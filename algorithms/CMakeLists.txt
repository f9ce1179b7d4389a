# Each family is a target of its own, isokern::<family>; isokern::isokern links them all.
add_library(isokern_isokern INTERFACE)
add_library(isokern::isokern ALIAS isokern_isokern)
set_target_properties(isokern_isokern PROPERTIES EXPORT_NAME isokern)
install(TARGETS isokern_isokern EXPORT isokern)

function(isokern_add_family name)
  add_subdirectory(${name})
  target_link_libraries(isokern_isokern INTERFACE isokern::${name})
endfunction()

isokern_add_family(gp)
