#include <csignal>
#include <cstdio>
#include <exception>
#include <isokern/core/error.hpp>
#include <new>

#include "cli/command.hpp"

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

Status run(Command& command, const Options& options, const CommonArguments& arguments) {
  options.check_paths();
  detail::require(arguments.threads >= 0 && arguments.threads <= max_threads, "--threads is ",
                  arguments.threads, ", expected 1 to ", max_threads);
  Invocation invocation(options.command_name(), arguments);
  const jobs::Runtime runtime(static_cast<int>(arguments.threads));
  const Status status = command.run(invocation);
  invocation.finish();
  return status;
}

Status run(int argc, char** argv) {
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
      if (options[k].chosen()) status = run(*all[k], options[k], arguments);
    }
  });
  return status;
}

void end_by_signal(int number) {
  io::remove_unfinished_outputs();  // NOLINT(bugprone-signal-handler): it only calls unlink.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

int report(Status status, const char* message) {
  std::fprintf(stderr, "isokern: %s\n", message);
  return static_cast<int>(status);
}

}  // namespace
}  // namespace isokern::cli

int main(int argc, char** argv) {
  using namespace isokern::cli;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGABRT, SIGXFSZ}) {
    // nohup and background shells ask for some to be ignored.
    if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  try {
    return static_cast<int>(run(argc, argv));
  } catch (const isokern::InvalidArgument& error) {
    return report(Status::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return report(Status::failed, "out of memory");
  } catch (const std::exception& error) {
    return report(Status::failed, error.what());
  }
}
