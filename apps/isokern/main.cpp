#include "program.hpp"

#ifdef ISOKERN_CUDA_PROGRAM
#include <dlfcn.h>

namespace {

isokern::cli::CudaProgram load_cuda() {
  void* const library = dlopen("$ORIGIN/" ISOKERN_CUDA_PROGRAM, RTLD_NOW);
  void* const start = library != nullptr ? dlsym(library, "isokern_start_cuda_program") : nullptr;
  if (start == nullptr) return {.fault = dlerror()};
  isokern::cli::CudaProgram program;
  reinterpret_cast<decltype(&isokern_start_cuda_program)>(start)(program);
  return program;
}

}  // namespace
#else
constexpr isokern::cli::LoadCuda load_cuda = nullptr;
#endif

int main(int argc, char** argv) { return isokern::cli::run_program(argc, argv, load_cuda); }
