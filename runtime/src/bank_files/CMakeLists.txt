# isokern::bank_files saves and loads sensor banks.
isokern_add_file_library(bank_files bank_files.cpp)
