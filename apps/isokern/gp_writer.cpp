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
  Inputs(const io::Readings& readings, const io::Queries* queries)
      : has_times_(queries == nullptr || !readings.has_places),
        has_places_(readings.has_places),
        dated_(queries != nullptr ? queries->dated : readings.scale.dated),
        days_a_unit_(readings.scale.unit.value_or(io::seconds_a_day) / io::seconds_a_day) {
    if (has_times_)
      times_ = queries != nullptr ? std::span<const double>(queries->at) : readings.times;
    if (has_places_)
      places_ = queries != nullptr ? std::span<const double>(queries->at) : readings.places;
    with_clock_ = dated_ && std::ranges::any_of(times_, [&](double time) {
                    return days(time) != std::floor(days(time));
                  });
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

}  // namespace

std::int64_t write_predictions(Invocation& invocation, const gp::Model& model,
                               const io::Readings& readings, const io::Queries* queries,
                               std::span<const gp::Prediction> predictions) {
  const bool one_step = queries == nullptr;
  const Inputs inputs(readings, queries);
  io::CsvWriter header(invocation.output());
  header.add("sensor");
  inputs.write_names(header);
  header.add("n", "mean", "variance", "lml", "status");
  if (one_step) header.add("value", "z");
  header.row();

  const std::vector<std::int64_t>& starts = one_step ? readings.starts : queries->starts;
  std::atomic<std::int64_t> failed = 0;
  io::print_in_order(
      invocation.workers(), invocation.output(), predictions.size(), 2048,
      [&](std::string& text, std::size_t begin, std::size_t end) {
        io::CsvWriter csv(text);
        for (std::size_t k = begin; k < end; ++k) {
          const std::size_t sensor =
              starts.empty() ? k / inputs.size()
                             : std::ranges::upper_bound(starts, static_cast<std::int64_t>(k)) -
                                   starts.begin() - 1;
          const auto& [mean, variance, fit] = predictions[k];
          const double z = one_step
                               ? runtime::z_score(model, predictions[k], readings.values[k],
                                                  readings.noise.empty() ? 0 : readings.noise[k])
                               : 0;
          const bool no_score = fit.status == gp::Status::ok && !std::isfinite(z);
          const gp::Status status = no_score ? gp::Status::not_finite : fit.status;
          if (status != gp::Status::ok) ++failed;
          csv.add(io::UserText{readings.names[sensor]});
          inputs.write(csv, k % inputs.size());
          csv.add(fit.readings, mean, variance, fit.log_likelihood, name(status));
          if (one_step) csv.add(readings.values[k], z);
          csv.row();
        }
      });
  return failed;
}

}  // namespace isokern::cli
