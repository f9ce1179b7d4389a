#pragma once

// Each sensor's model, from the command line, a table of parameters and a saved bank.

#include <isokern/gp/fit_options.hpp>
#include <isokern/runtime/bank_files.hpp>
#include <isokern/runtime/gp_fit.hpp>
#include <optional>

#include "invocation.hpp"
#include "io/readings/parameters.hpp"
#include "io/readings/readings.hpp"
#include "options.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {

class ModelArguments {
 public:
  runtime::ModelOptions model;
  runtime::FittingOptions fitting;
  bool fits = false;

  void declare(Options& options);

  /// Before the readings are read: settles the kernel, the window and the method, and refuses what
  /// is wrong whatever the readings are. `saved` may be null, and must outlive this.
  void prepare(const bank_files::SavedBank* saved, const TableArguments& tables,
               Invocation& invocation);

  [[nodiscard]] const gp::Expression& kernel() const { return kernels_.front(); }
  /// Whether the command line alone gives the models.
  [[nodiscard]] bool are_all_alike() const { return !fits && !table_ && saved_ == nullptr; }
  [[nodiscard]] io::NoiseColumn noise_column() const;

  /// For a run without a fit. Throws InvalidArgument if a sensor lacks a value, or one contradicts
  /// the saved bank.
  [[nodiscard]] gp::Models models(const io::Readings& readings, Invocation& invocation) const;
  [[nodiscard]] gp::FitOptions fit_options(const io::Readings& readings,
                                           Invocation& invocation) const;

  /// The sensors whose fit has failed: by these `reports`, or without a fit in an earlier run.
  [[nodiscard]] std::vector<std::int64_t> unfitted(const io::Readings& readings,
                                                   std::span<const gp::FitReport> reports) const;

 private:
  void choose_kernel(const std::optional<std::string>& of_table);
  void check_options() const;
  /// The values of the command line; NaN where it has none.
  [[nodiscard]] std::vector<double> stated(const io::TimeScale& scale, bool has_places) const;
  /// Those, under each sensor's row of the table.
  [[nodiscard]] std::vector<double> given_rows(const io::Readings& readings) const;
  void complete(const std::string& sensor, std::span<double> row, bool has_own_noise) const;
  void check_bare_lengths(const io::Readings& readings) const;
  void check_bare_periods(const io::Readings& readings) const;
  void check_table(const io::Readings& readings, Invocation& invocation) const;

  std::string length_;
  std::string table_path_;
  std::vector<std::string> fixed_;
  std::vector<std::string> bounds_;
  std::optional<gp::Method> method_;
  bool takes_medians_ = false;

  const bank_files::SavedBank* saved_ = nullptr;
  std::vector<gp::Expression> kernels_;  ///< Only a saved bank can have several.
  std::optional<io::ParameterTable> table_;
};

}  // namespace isokern::cli
