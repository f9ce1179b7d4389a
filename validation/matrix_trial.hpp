#pragma once

// What gauss_bench and inverse_bench share: arguments, expected answers, timing and exit statuses.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace isokern::bench {

struct Arguments {
  std::string folder;
  std::vector<std::int64_t> counts;  ///< Each is at least 1.
  bool flag = false;
};

struct Usage {
  std::string program;
  std::vector<std::string> counts;  ///< The names of the numbers that follow the folder.
  std::string flag;
  std::string help;
};

/// Parses the command line and calls `body`, which returns whether every error was small enough.
/// Returns the exit status: 0 if so, 3 if not, 2 for bad usage or input, and 1 for anything else.
int run_program(int argc, char** argv, const Usage& usage,
                const std::function<bool(const Arguments&)>& body);

/// A folder's expected answers.
struct Expected {
  std::vector<double> values;
  double tolerance;

  /// The largest difference from `actual`, which holds whole copies of the batch; NaN if any is.
  [[nodiscard]] double error(std::span<const double> actual) const;
};

/// Reads `stem`_f64, good to 1e-10, or else `stem`, good to 2e-4: both times the largest magnitude,
/// where that exceeds 1. Throws InputError unless the file holds `count` finite numbers.
std::optional<Expected> read_expected(const std::string& folder, const std::string& stem,
                                      std::size_t count);

/// The larger error, or NaN if either is.
double worse(double a, double b);

/// Says so on standard error unless `error` is within `tolerance`.
bool accept(const std::string& name, double error, double tolerance);

/// Running statistics of times, in milliseconds.
class Timing {
 public:
  void add(double seconds);

  [[nodiscard]] double total() const { return mean_ * count_; }
  [[nodiscard]] double mean() const { return mean_; }
  /// Of the sample; 0 for one time.
  [[nodiscard]] double variance() const { return count_ > 1 ? squares_ / (count_ - 1) : 0; }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// The lines of a table for people to read.
void print_heading(std::int64_t matrices, int size, std::int64_t replications);
void print_row(const std::string& name, const Timing& timing, std::optional<double> error = {});

}  // namespace isokern::bench
