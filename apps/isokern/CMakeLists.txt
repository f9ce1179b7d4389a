find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# All of the program but its entry, for either runtime.
add_library(
  isokern_commands OBJECT
  program.cpp invocation.cpp launch.cpp options.cpp progress.cpp same_job.cpp table_arguments.cpp
  correlate.cpp correlate_bins.cpp correlate_catalogue.cpp correlate_inputs.cpp correlate_results.cpp
  correlate_writer.cpp
  pixel.cpp pixel_conditions.cpp pixel_inputs.cpp pixel_request.cpp pixel_rows.cpp pixel_source.cpp
  pixel_summary.cpp pixel_truth.cpp pixel_writer.cpp
  gp.cpp gp_models.cpp gp_resume.cpp gp_writer.cpp gp_mean.cpp invert.cpp
  unweight.cpp demo.cpp info.cpp validate.cpp)
target_link_libraries(isokern_commands PRIVATE isokern_io CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(isokern_commands PRIVATE ISOKERN_VERSION="${PROJECT_VERSION}"
                                                    $<$<BOOL:${ISOKERN_ARCH}>:ISOKERN_ARCH="${ISOKERN_ARCH}">)
# But for the writers, little time is spent here at run time, and much in the compiler.
target_compile_options(isokern_commands PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(gp_writer.cpp pixel_rows.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set(parts isokern_commands isokern_cases_objects isokern_bank_files_objects isokern_count_files_objects isokern_stored_io isokern_io)
if(ISOKERN_MPI)
  # isokern::mpi would bring Kokkos with it, and so nvcc.
  find_package(Threads REQUIRED)
  target_link_libraries(isokern_commands PRIVATE MPI::MPI_CXX Threads::Threads)
  target_compile_definitions(isokern_commands PRIVATE ISOKERN_MPI)
  list(APPEND parts isokern_mpi_host)
endif()

add_executable(isokern_program main.cpp)
target_link_libraries(isokern_program PRIVATE ${parts} isokern_first_runtime)
set_target_properties(isokern_program PROPERTIES OUTPUT_NAME isokern)
install(TARGETS isokern_program)
if(SKBUILD)
  install(TARGETS isokern_program DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()

if(TARGET isokern_cuda_runtime)
  # The whole program once more, which the first loads. It lies at one place from that, wherever they are.
  add_library(isokern_program_cuda MODULE cuda_module.cpp)
  target_link_libraries(isokern_program_cuda PRIVATE ${parts} isokern_cuda_runtime)
  target_link_options(isokern_program_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
  set(folder ../lib/isokern)
  set_target_properties(isokern_program_cuda PROPERTIES PREFIX "" OUTPUT_NAME cuda_program
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${folder})
  install(TARGETS isokern_program_cuda DESTINATION ${CMAKE_INSTALL_BINDIR}/${folder})
  if(SKBUILD)
    install(TARGETS isokern_program_cuda DESTINATION ${SKBUILD_DATA_DIR}/lib/isokern COMPONENT wheel)
  endif()

  add_dependencies(isokern_program isokern_program_cuda)
  target_compile_definitions(isokern_program PRIVATE ISOKERN_CUDA_PROGRAM="${folder}/cuda_program.so")
  target_link_libraries(isokern_program PRIVATE ${CMAKE_DL_LIBS})
endif()
