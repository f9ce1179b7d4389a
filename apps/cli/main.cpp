#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <isokern/core/error.hpp>

#include "cli/command.hpp"
#include "cli/launch.hpp"

namespace isokern::cli {
namespace {

constexpr std::int64_t max_threads = 4096;

void declare_common(Options& options, CommonArguments& arguments) {
  options.output("-o,--output", arguments.output, "Where results go (default: standard output)");
  options.output("--summary", arguments.summary, "Also store the summary, as JSON");
  options
      .parsed("--backend", "Default: the fastest that is built",
              [&](const std::string& text) { arguments.backend = jobs::parse_backend(text); })
      .shown_as("serial|openmp|cuda");
  options.value("--threads", arguments.threads, "OpenMP threads (default: all)").shown_as("N");
}

/// Every rank reads the inputs for itself.
void require_same_inputs(const distributed::Communicator& ranks, const Options& options) {
  if (ranks.size() == 1) return;
  for (const std::string& path : options.input_paths()) {
    std::error_code unknown;
    detail::require(!std::filesystem::is_other(path, unknown), path,
                    " is a pipe or device, which several ranks cannot all read; save it as a file");
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, unknown));
    detail::require(size == ranks.each(size).front(), path, " is not the same file on rank ",
                    ranks.rank(), " as on rank 0; put it on a shared file system");
  }
}

Status run(Command& command, const Options& options, const CommonArguments& arguments,
           const Launch& launch) {
  const distributed::Communicator& ranks = launch.ranks();
  options.check_paths();
  detail::require(arguments.threads >= 0 && arguments.threads <= max_threads, "--threads is ",
                  arguments.threads, ", expected 1 to ", max_threads);
  require_same_inputs(ranks, options);
  Invocation invocation(options.command_name(), arguments, ranks);
  const jobs::Runtime runtime(arguments.threads != 0 ? static_cast<int>(arguments.threads)
                                                     : launch.default_threads());
  const Status status = ranks.together([&] { return command.run(invocation); });
  invocation.finish();
  return status;
}

Status run(int argc, char** argv, const Launch& launch) {
  const auto all = commands();
  std::vector<Options> options;
  CommonArguments arguments;
  Status status = Status::done;
  const auto declare = [&](CLI::App& program) {
    for (const auto& command : all) {
      command->declare(options.emplace_back(program));
      declare_common(options.back(), arguments);
    }
  };
  parse_command_line(argc, argv, declare, [&] {
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (options[k].chosen()) status = run(*all[k], options[k], arguments, launch);
    }
  });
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
    if (speaks) std::fprintf(stderr, "isokern: %s\n", message);
    return status;
  };
  try {
    return work();
  } catch (const InvalidArgument& error) {
    return report(Status::bad_input, error.what());
  } catch (const std::exception& error) {
    constexpr const char* advice = "out of memory; split the input, or lower --memory or --batch";
    return report(Status::failed, jobs::is_out_of_memory(error) ? advice : error.what());
  }
}

}  // namespace
}  // namespace isokern::cli

int main(int argc, char** argv) {
  using namespace isokern::cli;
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
  return static_cast<int>(reporting(true, [&] {
    const Launch launch;
    return reporting(launch.ranks().rank() == 0, [&] {
      return launch.ranks().together([&] { return run(argc, argv, launch); });
    });
  }));
}
