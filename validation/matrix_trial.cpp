#include "validation/matrix_trial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/detail/launcher.hpp>
#include <utility>

#include "io/error.hpp"
#include "io/npy/matrices.hpp"

namespace isokern::bench {
namespace {

using detail::require;

constexpr std::int64_t max_count = 1'000'000'000;

Arguments parse(std::vector<std::string> words, const Usage& usage, const std::string& synopsis) {
  Arguments arguments;
  arguments.flag = std::erase(words, usage.flag) > 0;
  if (const auto started = launcher::detect(std::erase(words, "--alone") > 0)) {
    launcher::require_one_process(*started, "this program does not share its work");
  }
  require(words.size() == 1 + usage.counts.size(), synopsis);
  arguments.folder = words.front();
  for (std::size_t k = 0; k < usage.counts.size(); ++k) {
    const std::string& word = words[k + 1];
    std::int64_t& count = arguments.counts.emplace_back();
    const char* end = word.data() + word.size();
    require(std::from_chars(word.data(), end, count).ptr == end && count >= 1 && count <= max_count,
            usage.counts[k], " is '", word, "', expected a whole number from 1 to ", max_count);
  }
  return arguments;
}

}  // namespace

int run_program(int argc, char** argv, const Usage& usage,
                const std::function<bool(const Arguments&)>& body) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string synopsis = fmt::format("usage: {} TEST_FOLDER {} [{}]", usage.program,
                                           fmt::join(usage.counts, " "), usage.flag);
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    fmt::print("{}\n{}\n--alone lets each process of mpirun or srun do the whole job.\n", synopsis,
               usage.help);
    return 0;
  }
  try {
    const Arguments arguments = parse(words, usage, synopsis);
    const runtime::ScopeGuard guard;
    return body(arguments) ? 0 : 3;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", usage.program, error.what());
    return dynamic_cast<const InvalidArgument*>(&error) != nullptr ? 2 : 1;
  }
}

double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

double Expected::error(std::span<const double> actual) const {
  double largest = 0;
  for (std::size_t start = 0; start < actual.size(); start += values.size()) {
    for (std::size_t k = 0; k < values.size(); ++k) {
      largest = worse(largest, std::abs(actual[start + k] - values[k]));
    }
  }
  return largest;
}

std::optional<Expected> read_expected(const std::string& folder, const std::string& stem,
                                      std::size_t count) {
  for (const auto& [suffix, tolerance] : {std::pair("_f64", 1e-10), std::pair("", 2e-4)}) {
    const auto path = io::find_array(folder, stem + suffix);
    if (!path) continue;
    io::NumberArray array = io::read_array(*path);
    double scale = 1;
    for (const double value : array.values) scale = worse(scale, std::abs(value));
    if (array.values.size() != count || !std::isfinite(scale)) {
      throw io::InputError(*path, fmt::format("it is {}, expected {} finite numbers to go with the "
                                              "inputs",
                                              io::describe(array.shape), count));
    }
    return Expected{std::move(array.values), tolerance * scale};
  }
  return std::nullopt;
}

bool accept(const std::string& name, double error, double tolerance) {
  if (error <= tolerance) return true;
  fmt::print(stderr, "{} FAILED: its error is {:.2e}, and at most {:.2e} is allowed\n", name, error,
             tolerance);
  return false;
}

// Welford's update.
void Timing::add(double seconds) {
  const double excess = 1000 * seconds - mean_;
  mean_ += excess / ++count_;
  squares_ += excess * (1000 * seconds - mean_);
}

void print_heading(std::int64_t matrices, int size, std::int64_t replications) {
  fmt::print("{0} matrices of {1} x {1}, {2} replications; milliseconds, copies included\n",
             matrices, size, replications);
  fmt::print("{:<24}{:>12}{:>12}{:>12}{:>12}\n", "name", "total", "mean", "variance", "error");
}

void print_row(const std::string& name, const Timing& timing, std::optional<double> error) {
  fmt::print("{:<24}{:>12.4f}{:>12.4f}{:>12.2e}{}\n", name, timing.total(), timing.mean(),
             timing.variance(), error ? fmt::format("{:>12.2e}", *error) : "");
}

}  // namespace isokern::bench
