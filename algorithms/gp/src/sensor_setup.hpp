#pragma once

// A bank's models as its kernels take them, made on the host.

#include <algorithm>
#include <cstdint>
#include <isokern/core/error.hpp>
#include <vector>

#include "arena_planner.hpp"
#include "storage.hpp"

namespace isokern::gp::detail {

class SensorSetup {
 public:
  /// Throws InvalidArgument unless a bank can have these. Keeps a reference to `models`.
  SensorSetup(const Models& models, const Options& options) : models_(models) {
    validate_options(options);
    models.validate(options.dimensions);
    core::require(models.size() <= max_items, models.size(), " sensors are more than ", max_items);
    for (const Expression& kernel : models.kernels) {
      kinds_.push_back({form_of(kernel, options.dimensions), filter_kind(kernel, options),
                        filter_states(kernel, options), kernel.is_simple()});
    }
  }

  /// Those of each sensor's filter; 0 for the dense form.
  [[nodiscard]] std::vector<std::uint8_t> states() const {
    std::vector<std::uint8_t> all(models_.size());
    for (std::size_t s = 0; s < all.size(); ++s) all[s] = static_cast<std::uint8_t>(kind(s).states);
    return all;
  }

  /// Each kind that some sensor has, once.
  [[nodiscard]] std::vector<FilterKind> filters() const {
    std::vector<FilterKind> found;
    for (std::int64_t s = 0; s < models_.size(); ++s) {
      if (std::ranges::count(found, kind(s).filter) == 0) found.push_back(kind(s).filter);
    }
    return found;
  }

  /// One for each sensor whose kernel is not simple.
  [[nodiscard]] std::vector<Terms> terms() const {
    std::vector<Terms> all;
    for (std::int64_t s = 0; s < models_.size(); ++s) {
      if (!kind(s).is_simple) set_terms(kind(s).form, models_.row(s).data(), all.emplace_back());
    }
    return all;
  }

  /// `terms` is where the kernels find those.
  [[nodiscard]] std::vector<Sensor> sensors(const Terms* terms) const {
    std::vector<Sensor> all(models_.size());
    for (std::int64_t s = 0; s < models_.size(); ++s) {
      const Kind& own = kind(s);
      all[s].prior = make_prior(own.form, models_.row(s).data(), own.is_simple ? nullptr : terms++,
                                own.filter);
      all[s].states = own.states;
    }
    return all;
  }

 private:
  struct Kind {
    Form form;
    FilterKind filter;
    int states;
    bool is_simple;
  };

  [[nodiscard]] const Kind& kind(std::size_t sensor) const {
    return kinds_[models_.kernel_of.empty() ? 0 : models_.kernel_of[sensor]];
  }

  const Models& models_;
  std::vector<Kind> kinds_;
};

}  // namespace isokern::gp::detail
