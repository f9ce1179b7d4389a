# Every build compiles the target; run.sh links it with libFuzzer.
add_library(isokern_fuzz_target OBJECT readers_fuzz.cpp)
target_link_libraries(isokern_fuzz_target PUBLIC isokern_io)
add_executable(fuzz_readers EXCLUDE_FROM_ALL $<TARGET_OBJECTS:isokern_fuzz_target>)
target_link_libraries(fuzz_readers PRIVATE isokern_io)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
