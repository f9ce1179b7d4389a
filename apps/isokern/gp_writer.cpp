#include "gp_writer.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <isokern/runtime/gp.hpp>

#include "io/print.hpp"
#include "io/readings/dates.hpp"
#include "io/table/csv.hpp"

namespace isokern::cli {
namespace {

/// The columns that say where a prediction is.
class Inputs {
 public:
  /// `earlier` are the times of saved readings, which an unbroken run would have written too.
  Inputs(const io::Readings& readings, const io::Queries* queries, std::span<const double> earlier)
      : has_times_(queries == nullptr || !readings.has_places),
        has_places_(readings.has_places),
        dated_(queries != nullptr ? queries->dated : readings.scale.dated),
        days_a_unit_(readings.scale.unit.value_or(io::seconds_a_day) / io::seconds_a_day) {
    if (has_times_)
      times_ = queries != nullptr ? std::span<const double>(queries->at) : readings.times;
    if (has_places_)
      places_ = queries != nullptr ? std::span<const double>(queries->at) : readings.places;
    const auto has_clock = [&](double time) { return days(time) != std::floor(days(time)); };
    with_clock_ = dated_ && (std::ranges::any_of(times_, has_clock) ||
                             (queries == nullptr && std::ranges::any_of(earlier, has_clock)));
  }

  [[nodiscard]] std::size_t size() const { return has_times_ ? times_.size() : places_.size() / 2; }

  void write_names(io::CsvWriter& csv) const {
    if (has_times_) csv.add("t");
    if (has_places_) csv.add("x", "y");
  }

  void write(io::CsvWriter& csv, std::size_t k) const {
    if (has_times_)
      dated_ ? csv.add(io::format_date(days(times_[k]), with_clock_)) : csv.add(times_[k]);
    if (has_places_) csv.add(places_[2 * k], places_[2 * k + 1]);
  }

 private:
  [[nodiscard]] double days(double time) const {
    return days_a_unit_ == 1 ? time : time / std::round(1 / days_a_unit_);
  }

  bool has_times_;
  bool has_places_;
  bool dated_;
  double days_a_unit_;
  std::span<const double> times_;
  std::span<const double> places_;
  bool with_clock_ = false;
};

/// Such as `noise:lower rbf.length:upper`.
std::string bounds_met(const gp::Expression& kernel, const gp::FitReport& report) {
  std::string met;
  for (int k = 0; k < kernel.size(); ++k) {
    if (((report.at_lower | report.at_upper) >> k & 1) == 0) continue;
    met += (met.empty() ? "" : " ") + kernel.parameters()[k].name +
           ((report.at_lower >> k & 1) != 0 ? ":lower" : ":upper");
  }
  return met;
}

}  // namespace

void write_parameters(io::Output& output, const io::Readings& readings,
                      const runtime::ScoredSensors& scored) {
  const std::span<const gp::Parameter> parameters = scored.models.kernels.front().parameters();
  const bool has_unit = readings.scale.unit && !readings.has_places;
  io::CsvWriter csv(output);
  csv.add("sensor", "n", "lml", "status");
  for (const gp::Parameter& parameter : parameters) csv.add(std::string_view(parameter.name));
  csv.add("at_bound", "loo_rmse", "loo_log_density");
  if (!scored.held_out.empty())
    csv.add("held_out_n", "held_out_rmse", "held_out_log_density", "held_out_within_95");
  for (std::size_t k = 0; k < parameters.size() && !scored.gradient.empty(); ++k)
    csv.add(std::string_view("d_" + parameters[k].name));
  if (!readings.has_places) csv.add("time_kind");
  if (has_unit) csv.add("unit_seconds");
  if (!readings.noise.empty()) csv.add("own_noise");
  csv.row("kernel");

  for (std::int64_t s = 0; s < std::ssize(readings.names); ++s) {
    const gp::FitReport& report = scored.reports[s];
    const gp::Fit& fit = report.score.fit;
    const gp::Expression& kernel = scored.models.kernel(s);
    csv.add(io::UserText{readings.names[s]}, fit.readings, fit.log_likelihood,
            report.status == gp::FitStatus::failed ? name(fit.status) : name(report.status));
    for (const double value : scored.models.row(s)) csv.add(value);
    csv.add(std::string_view(bounds_met(kernel, report)), report.score.left_out_rmse,
            report.score.left_out_log_density);
    if (!scored.held_out.empty()) {
      const auto [count, rmse, log_density, within_95] = scored.held_out[s];
      csv.add(count, rmse, log_density, within_95);
    }
    for (std::size_t k = 0; k < parameters.size() && !scored.gradient.empty(); ++k)
      csv.add(scored.gradient[s * parameters.size() + k]);
    if (!readings.has_places) csv.add(runtime::word_for(kind_of(readings.scale)));
    if (has_unit) csv.add(*readings.scale.unit);
    if (!readings.noise.empty()) csv.add(1);
    csv.row(io::UserText{kernel.text()});
  }
}

std::int64_t write_predictions(Invocation& invocation, const gp::Models& models,
                               const AllReadings& all, const io::Queries* queries,
                               std::span<const gp::Prediction> predictions, bool means_only) {
  const io::Readings& readings = all.readings;
  const bool one_step = queries == nullptr;
  const Inputs inputs(readings, queries, all.window_times);
  const std::vector<std::int64_t>* chosen = one_step && all.new_rows ? &*all.new_rows : nullptr;
  io::CsvWriter header(invocation.output());
  header.add("sensor");
  inputs.write_names(header);
  header.add("n", "mean");
  if (!means_only) header.add("variance");
  header.add("lml", "status");
  if (one_step) header.add("value", "z");
  header.row();

  const std::vector<std::int64_t>& starts = one_step ? readings.starts : queries->starts;
  std::atomic<std::int64_t> failed = 0;
  io::print_in_order(
      invocation.workers(), invocation.output(),
      chosen != nullptr ? chosen->size() : predictions.size(), 2048,
      [&](std::string& text, std::size_t begin, std::size_t end) {
        io::CsvWriter csv(text);
        for (std::size_t row = begin; row < end; ++row) {
          const std::size_t k = chosen != nullptr ? (*chosen)[row] : row;
          const std::size_t sensor =
              starts.empty() ? k / inputs.size()
                             : std::ranges::upper_bound(starts, static_cast<std::int64_t>(k)) -
                                   starts.begin() - 1;
          const auto& [mean, variance, fit] = predictions[k];
          const double own_noise = one_step && !readings.noise.empty() ? readings.noise[k] : 0;
          const double noise = models.noise(static_cast<std::int64_t>(sensor)) + own_noise;
          const double z =
              one_step ? runtime::z_score(predictions[k], readings.values[k], noise) : 0;
          const bool no_score = fit.status == gp::Status::ok && !std::isfinite(z);
          const gp::Status status = no_score ? gp::Status::not_finite : fit.status;
          if (status != gp::Status::ok) ++failed;
          csv.add(io::UserText{readings.names[sensor]});
          inputs.write(csv, k % inputs.size());
          csv.add(fit.readings, mean);
          if (!means_only) csv.add(variance);
          csv.add(fit.log_likelihood, name(status));
          if (one_step) csv.add(readings.values[k], z);
          csv.row();
        }
      });
  return failed;
}

}  // namespace isokern::cli
