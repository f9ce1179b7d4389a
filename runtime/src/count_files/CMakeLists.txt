# isokern::count_files saves and loads pair counts. Its objects serve either runtime.
add_library(isokern_count_files_objects OBJECT count_files.cpp)
target_link_libraries(isokern_count_files_objects PRIVATE isokern_stored_io)

add_library(isokern_count_files STATIC $<TARGET_OBJECTS:isokern_count_files_objects>)
target_link_libraries(isokern_count_files PUBLIC isokern::runtime PRIVATE isokern_stored_io)
add_library(isokern::count_files ALIAS isokern_count_files)
set_target_properties(isokern_count_files PROPERTIES EXPORT_NAME count_files)
install(TARGETS isokern_count_files EXPORT isokern)
