# isokern::count_files saves and loads pair counts.
isokern_add_file_library(count_files count_files.cpp)
