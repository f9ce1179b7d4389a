# isokern::bank_files saves and loads sensor banks. Its objects serve either runtime.
add_library(isokern_bank_files_objects OBJECT bank_files.cpp)
target_link_libraries(isokern_bank_files_objects PRIVATE isokern_stored_io)

add_library(isokern_bank_files STATIC $<TARGET_OBJECTS:isokern_bank_files_objects>)
target_link_libraries(isokern_bank_files PUBLIC isokern::runtime PRIVATE isokern_stored_io)
add_library(isokern::bank_files ALIAS isokern_bank_files)
set_target_properties(isokern_bank_files PROPERTIES EXPORT_NAME bank_files)
install(TARGETS isokern_bank_files EXPORT isokern)
