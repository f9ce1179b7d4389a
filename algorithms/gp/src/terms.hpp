#pragma once

// An Expression as kernels see it: its form, and that form with one sensor's values.

#include <cstdint>
#include <isokern/core/detail/math.hpp>
#include <isokern/gp/expression.hpp>

namespace isokern::gp::detail {

namespace core = isokern::detail;

/// Whether a fit moves it by its logarithm.
ISOKERN_INLINE bool is_positive(Role role) { return role != Role::origin && role != Role::mean; }

ISOKERN_INLINE bool is_within_limits(Role role, double value) {
  if (!is_positive(role)) return core::is_finite(value);
  return value >= (role == Role::noise ? 0 : 1e-100) && value <= 1e100;
}

struct Form {
  Expression::Factor factor[max_factors];
  std::uint32_t term[max_terms];
  Role role[max_parameters];
  int factors;
  int terms;
  int parameters;
  int dimensions;

  [[nodiscard]] ISOKERN_INLINE int noise() const { return parameters - 2; }
  [[nodiscard]] ISOKERN_INLINE int mean() const { return parameters - 1; }

  [[nodiscard]] ISOKERN_INLINE bool allows(const double* values) const {
    bool within = true;
    for (int k = 0; k < parameters; ++k) within &= is_within_limits(role[k], values[k]);
    return within;
  }
};

inline Form form_of(const Expression& kernel, int dimensions) {
  Form form{};
  for (const Expression::Factor& factor : kernel.factors()) form.factor[form.factors++] = factor;
  for (const std::uint32_t term : kernel.terms()) form.term[form.terms++] = term;
  for (const Parameter& parameter : kernel.parameters())
    form.role[form.parameters++] = parameter.role;
  form.dimensions = dimensions;
  return form;
}

ISOKERN_INLINE bool has_factor(std::uint32_t term, int factor) { return (term >> factor & 1) != 0; }

/// What multiplies a distance to give a kernel's s.
ISOKERN_INLINE double rate_of(Kernel kernel, double length) {
  const double order = kernel == Kernel::matern32 ? 3 : kernel == Kernel::matern52 ? 5 : 1;
  return core::sqrt(order) / length;
}

/// The product of the variances of a term's factors.
ISOKERN_INLINE double variance_of(const Form& form, int term, const double* values) {
  double variance = 1;
  for (int f = 0; f < form.factors; ++f) {
    const int place = form.factor[f].variance;
    if (has_factor(form.term[term], f) && place >= 0) variance *= values[place];
  }
  return variance;
}

/// A kernel with its values, but for its variance.
struct Factor {
  Kernel kernel;
  double rate[max_dimensions];   ///< 0 for an axis that the inputs lack.
  double shape[max_dimensions];  ///< The frequency, alpha or origin.
};

/// A covariance: the sum of products of factors.
struct Terms {
  int factors;
  int count;
  std::uint32_t term[max_terms];
  double variance[max_terms];
  Factor factor[max_factors];
};

ISOKERN_INLINE void set_terms(const Form& form, const double* values, Terms& terms) {
  terms.factors = form.factors;
  terms.count = form.terms;
  for (int t = 0; t < form.terms; ++t) {
    terms.term[t] = form.term[t];
    terms.variance[t] = variance_of(form, t, values);
  }
  for (int f = 0; f < form.factors; ++f) {
    const Expression::Factor& places = form.factor[f];
    Factor& factor = terms.factor[f];
    factor = {places.kernel, {}, {}};
    for (int axis = 0; axis < form.dimensions; ++axis) {
      const double length =
          places.length < 0 ? 1.0 : values[places.length + (places.length_by_axis ? axis : 0)];
      const double shape =
          places.shape < 0 ? 0.0 : values[places.shape + (places.shape_by_axis ? axis : 0)];
      factor.rate[axis] = rate_of(places.kernel, length);
      factor.shape[axis] = places.kernel == Kernel::periodic ? 1 / shape : shape;
    }
  }
}

/// Which filter runs a sensor. Those of one Matern kernel are numbered by their states.
enum class FilterKind : std::int32_t { none, matern12, matern32, matern52, sum };

inline constexpr int max_filtered_terms = 4;

inline FilterKind filter_kind(const Expression& kernel, const Options& options) {
  const int states = filter_states(kernel, options);
  return states == 0 || kernel.is_simple() ? static_cast<FilterKind>(states) : FilterKind::sum;
}

/// A term as a filter sees it: constants times at most one Matern kernel.
struct MarkovPart {
  int order;   ///< Its states; 0 if it is no such term.
  int factor;  ///< The Matern kernel; -1 for none.
};

/// Of a Form, or of Terms.
template <class Sum>
ISOKERN_INLINE MarkovPart markov_part(const Sum& sum, int term) {
  MarkovPart part{1, -1};
  for (int f = 0; f < sum.factors; ++f) {
    const Kernel kernel = sum.factor[f].kernel;
    if (!has_factor(sum.term[term], f) || kernel == Kernel::constant) continue;
    if (kernel < Kernel::matern12 || kernel > Kernel::matern52 || part.factor >= 0) return {0, -1};
    part = {kernel == Kernel::matern52 ? 3 : kernel == Kernel::matern32 ? 2 : 1, f};
  }
  return part;
}

}  // namespace isokern::gp::detail
