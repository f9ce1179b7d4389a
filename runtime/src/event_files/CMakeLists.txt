# isokern::event_files unweights event files: survey, normalisation, selection, and the copy of what is kept.
# Its objects serve either runtime.
add_library(isokern_event_files_objects OBJECT convention.cpp copy.cpp description.cpp frames.cpp merging.cpp names.cpp
            opening.cpp pieces.cpp placement.cpp repeats.cpp scan.cpp selection.cpp shortlist.cpp survey.cpp unweight.cpp
            variations.cpp weight_descriptions.cpp writing.cpp)
target_link_libraries(isokern_event_files_objects PRIVATE isokern_stored_io)

add_library(isokern_event_files STATIC $<TARGET_OBJECTS:isokern_event_files_objects>)
target_link_libraries(isokern_event_files PUBLIC isokern::runtime PRIVATE isokern_stored_io)
add_library(isokern::event_files ALIAS isokern_event_files)
set_target_properties(isokern_event_files PROPERTIES EXPORT_NAME event_files)
install(TARGETS isokern_event_files EXPORT isokern)
