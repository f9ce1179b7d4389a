# isokern::event_files unweights event files: survey, normalisation, selection, and the copy of what is kept.
isokern_add_file_library(
  event_files convention.cpp copy.cpp description.cpp held_events.cpp merging.cpp names.cpp one_process.cpp opening.cpp
  pieces.cpp placement.cpp repeats.cpp scan.cpp selection.cpp shortlist.cpp survey.cpp unweight.cpp variations.cpp
  weight_descriptions.cpp writing.cpp)
