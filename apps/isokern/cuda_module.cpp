// The entry of the program on the CUDA runtime, which main.cpp loads.

#include <isokern/runtime/backend.hpp>

#include "program.hpp"

void isokern_start_cuda_program(isokern::cli::CudaProgram& program) {
  program.fault = isokern::runtime::gpu_fault();
  if (!program.fault.empty()) return;
  program.run = [](int argc, char** argv) { return isokern::cli::run_program(argc, argv); };
}
