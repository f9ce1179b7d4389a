# Unweighting of Les Houches files: survey, normalisation, selection, and the copy of what is kept.
isokern_add_app_library(event_files convention.cpp copy.cpp description.cpp merging.cpp opening.cpp repeats.cpp
                        selection.cpp shortlist.cpp survey.cpp unweight.cpp variations.cpp weight_descriptions.cpp)
target_link_libraries(isokern_event_files PUBLIC isokern_io isokern_jobs)
