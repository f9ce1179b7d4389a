isokern_add_test(io SOURCES chunks_test.cpp output_test.cpp replacement_test.cpp source_test.cpp table_test.cpp
                 LINK isokern_io)
