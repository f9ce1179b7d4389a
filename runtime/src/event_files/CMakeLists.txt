# isokern::event_files unweights Les Houches files: survey, normalisation, selection, and the copy of what is kept.
add_library(isokern_event_files STATIC convention.cpp copy.cpp description.cpp merging.cpp opening.cpp repeats.cpp
                        selection.cpp shortlist.cpp survey.cpp unweight.cpp variations.cpp weight_descriptions.cpp)
target_link_libraries(isokern_event_files PUBLIC isokern::runtime PRIVATE isokern_event_io)
add_library(isokern::event_files ALIAS isokern_event_files)
set_target_properties(isokern_event_files PROPERTIES EXPORT_NAME event_files)
install(TARGETS isokern_event_files EXPORT isokern)
