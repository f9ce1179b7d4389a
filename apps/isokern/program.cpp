#include "program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <string_view>

#include "command.hpp"
#include "launch.hpp"
#include "same_job.hpp"

namespace isokern::cli {
namespace {

constexpr std::int64_t max_threads = 4096;

void declare_common(const Command& command, Options& options, CommonArguments& arguments) {
  options.output("-o,--output", arguments.output,
                 "Write the results to this file (default: standard output)", command.formats());
  options.output("--summary", arguments.summary,
                 "Also write the summary of the run and its warnings to this file, as JSON",
                 {"json"});
  options
      .parsed("--backend",
              "Compute on this backend (default: the fastest that this machine has); add :plain, "
              "as in cuda:plain, to run the untuned kernels, which give the same results",
              [&](const std::string& text) { arguments.backend_name = text; })
      .shown_as("serial|openmp|threads|cuda|plain");
  options
      .value("--threads", arguments.threads,
             "Use this many threads to read and write text, and to compute on a CPU (default: all)")
      .shown_as("N");
  options.flag("--alone", arguments.alone,
               "Do the whole job in this process, even under mpirun or srun; ISOKERN_ALONE=1 in "
               "the environment does the same");
}

/// `gpu_fault` says why the GPU that this installation is built for cannot be used, if it was
/// tried.
std::optional<runtime::Backend> chosen_backend(const std::optional<std::string>& name,
                                               const std::string& gpu_fault) {
  if (!name) return std::nullopt;
  detail::require(gpu_fault.empty() || (*name != "cuda" && *name != "cuda:plain"), "--backend ",
                  *name, " needs a usable GPU: ", gpu_fault);
  try {
    return runtime::parse_backend(*name);
  } catch (const InvalidArgument& error) {
    if (gpu_fault.empty()) throw;
    throw InvalidArgument(fmt::format("{}, and cuda where there is a usable GPU", error.what()));
  }
}

/// One warning for all ranks, with the reason of the lowest that has fallen back on the CPU.
void tell_of_fallback(Invocation& invocation, const std::string& gpu_fault) {
  const distributed::Communicator& ranks = invocation.ranks();
  auto lengths = ranks.each(std::ssize(gpu_fault));
  const std::vector<char> faults = ranks.join(gpu_fault);
  std::erase(lengths, 0);
  if (lengths.empty()) return;
  invocation.warn(fmt::format("{} on the CPU, with the same results, for want of a usable GPU: {}",
                              ranks.size() == 1
                                  ? "running"
                                  : fmt::format("{} of {} ranks run", lengths.size(), ranks.size()),
                              std::string_view(faults.data(), lengths.front())));
}

Status run(Command& command, const Options& options, CommonArguments& arguments,
           const Launch& launch, const std::string& gpu_fault) {
  const distributed::Communicator& ranks = launch.ranks();
  arguments.backend = chosen_backend(arguments.backend_name, gpu_fault);
  detail::require(arguments.threads >= 0 && arguments.threads <= max_threads, "--threads is ",
                  arguments.threads, ", expected 1 to ", max_threads);
  require_same_job(launch, options);
  arguments.inputs = options.input_paths();
  const int threads =
      arguments.threads != 0 ? static_cast<int>(arguments.threads) : launch.default_threads();
  Invocation invocation(options.command_name(), arguments, ranks,
                        threads != 0 ? threads : io::usable_cores());
  tell_of_fallback(invocation, gpu_fault);
  if (launch.is_later_call()) {
    invocation.warn(
        "a launcher lets each rank start MPI once, so this later call does its whole job alone; "
        "give --alone to say so, or launch each call by itself to share its work");
  }
  const runtime::ScopeGuard guard(threads);
  invocation.start();
  const Status status = ranks.together([&] { return command.run(invocation); });
  invocation.finish();
  return status;
}

void end_by_signal(int number) {
  io::remove_unfinished_outputs();  // NOLINT(bugprone-signal-handler): it only calls unlink.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

/// Returns the status of `work`, or else of what it throws, which is shown if `speaks`.
template <class Work>
Status reporting(bool speaks, const Work& work) {
  const auto report = [=](Status status, const char* message) {
    if (speaks) std::fprintf(stderr, "isokern: %s\n", printable(message).c_str());
    return status;
  };
  try {
    return work();
  } catch (const InvalidArgument& error) {
    return report(Status::bad_input, error.what());
  } catch (const std::exception& error) {
    constexpr const char* advice = "out of memory; split the input, or lower --memory or --batch";
    return report(Status::failed, runtime::is_out_of_memory(error) ? advice : error.what());
  }
}

Status run(int argc, char** argv, LoadCuda load_cuda) {
  const auto all = commands();
  CommandLine line;
  std::vector<Options> options;
  CommonArguments arguments;
  for (const auto& command : all) {
    command->declare(options.emplace_back(line.program()));
    declare_common(*command, options.back(), arguments);
  }
  // A rank whose command has a bad option still meets the others, which would wait for it.
  std::exception_ptr bad_option;
  try {
    if (!line.parse(argc, argv)) return Status::done;
    // Before CUDA and MPI open files, one of which might get the number of a closed descriptor.
    std::ranges::find_if(options, &Options::chosen)->check_paths();
  } catch (const InvalidArgument&) {
    if (std::ranges::none_of(options, &Options::chosen)) throw;
    bad_option = std::current_exception();
    arguments.alone = std::count(argv, argv + argc, std::string_view("--alone")) > 0;
  }
  CudaProgram cuda;
  if (load_cuda != nullptr && !bad_option &&
      !runtime::has_backend(arguments.backend_name.value_or(""))) {
    cuda = load_cuda();
    if (cuda.run != nullptr) return static_cast<Status>(cuda.run(argc, argv));
  }
  const auto chosen = std::ranges::find_if(options, &Options::chosen) - options.begin();
  const Launch launch(arguments.alone);
  return reporting(launch.ranks().rank() == 0, [&] {
    return launch.ranks().together([&] {
      if (bad_option) std::rethrow_exception(bad_option);
      return run(*all[chosen], options[chosen], arguments, launch, cuda.fault);
    });
  });
}

}  // namespace

int run_program(int argc, char** argv, LoadCuda load_cuda) {
  // A library that was loaded may have set another mode.
  const detail::DefaultFloatingPoint mode;
  // A closed standard stream must not give its number to an output file.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  for (const int number :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT, SIGXCPU, SIGUSR1, SIGUSR2}) {
    // nohup and background shells ask for some to be ignored.
    if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails, with a message.
  return static_cast<int>(reporting(true, [&] { return run(argc, argv, load_cuda); }));
}

}  // namespace isokern::cli
