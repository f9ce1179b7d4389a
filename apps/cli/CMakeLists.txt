find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(isokern_program main.cpp invocation.cpp options.cpp progress.cpp)
target_sources(isokern_program PRIVATE correlate.cpp correlate_writer.cpp demo.cpp info.cpp validate.cpp)
target_sources(isokern_program PRIVATE pixel.cpp pixel_writer.cpp)
target_sources(isokern_program PRIVATE gp.cpp gp_mean.cpp invert.cpp)
target_sources(isokern_program PRIVATE unweight.cpp)
target_link_libraries(isokern_program PRIVATE isokern_event_files)

target_link_libraries(isokern_program PRIVATE isokern_checks isokern_io isokern_jobs CLI11::CLI11
                                              nlohmann_json::nlohmann_json)
target_compile_definitions(isokern_program PRIVATE ISOKERN_VERSION="${PROJECT_VERSION}"
                                                   ISOKERN_ARCH="${ISOKERN_ARCH}")
# No time is spent here at run time, and much in the compiler.
target_compile_options(isokern_program PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(isokern_program PROPERTIES OUTPUT_NAME isokern)
install(TARGETS isokern_program)
