find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(
  isokern_program
  main.cpp invocation.cpp launch.cpp options.cpp progress.cpp same_job.cpp
  correlate.cpp correlate_inputs.cpp correlate_writer.cpp
  pixel.cpp pixel_writer.cpp gp.cpp gp_mean.cpp invert.cpp
  unweight.cpp demo.cpp info.cpp validate.cpp)
target_link_libraries(isokern_program PRIVATE isokern_cases isokern_event_files isokern_io
                                              CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(isokern_program PRIVATE ISOKERN_VERSION="${PROJECT_VERSION}"
                                                   ISOKERN_ARCH="${ISOKERN_ARCH}")
if(ISOKERN_MPI)
  # isokern::mpi would bring Kokkos with it, and so nvcc.
  find_package(Threads REQUIRED)
  target_link_libraries(isokern_program PRIVATE isokern_mpi_host MPI::MPI_CXX Threads::Threads)
  target_compile_definitions(isokern_program PRIVATE ISOKERN_MPI)
endif()
# Little time is spent here at run time, and much in the compiler.
target_compile_options(isokern_program PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(isokern_program PROPERTIES OUTPUT_NAME isokern)
install(TARGETS isokern_program)
