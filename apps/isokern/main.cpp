#include "program.hpp"

#ifdef ISOKERN_CUDA_PROGRAM
#include <dlfcn.h>

#include <filesystem>

namespace {

isokern::cli::CudaProgram load_cuda() {
  // Not $ORIGIN, which names the wrong folder under a tool that wraps dlopen, as compute-sanitizer
  // does.
  std::error_code unknown;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
  void* const library = dlopen((folder / ISOKERN_CUDA_PROGRAM).c_str(), RTLD_NOW);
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
