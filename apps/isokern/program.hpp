#pragma once

#include <string>

namespace isokern::cli {

/// The program on the CUDA runtime, in an installation that has two.
struct CudaProgram {
  int (*run)(int argc, char** argv) = nullptr;
  std::string fault;  ///< Why it cannot run here, if `run` is null.
};

/// Loads that program and starts CUDA.
using LoadCuda = CudaProgram (*)();

/// Runs a command line, and returns the exit status. With `load_cuda`, it hands the line to that
/// program, unless it names a CPU backend or there is no usable GPU.
int run_program(int argc, char** argv, LoadCuda load_cuda = nullptr);

}  // namespace isokern::cli

/// What the module of the CUDA program exports.
extern "C" void isokern_start_cuda_program(isokern::cli::CudaProgram& program);
