#pragma once

// Two-pass unweighting of weights that are all in memory.

#include <cstdint>
#include <span>
#include <vector>

namespace isokern::reference {

struct Unweighted {
  std::vector<std::int64_t> index;
  std::vector<double> weight;
  double threshold = 0;
};

double event_draw(std::uint64_t seed, std::int64_t index);

double largest_magnitude(std::span<const double> weights);

/// The events have the indices `first`, `first` + 1, ...
Unweighted unweight_at(std::span<const double> weights, std::uint64_t seed, double threshold,
                       std::int64_t first = 0);

Unweighted unweight_to_count(std::span<const double> weights, std::uint64_t seed,
                             std::size_t count);

/// The threshold at which the overweights' excess is `budget`, to rounding.
double budget_threshold(std::span<const double> weights, double budget);

/// The threshold above which lies `fraction` of the sum of all |w|, to rounding.
double fraction_threshold(std::span<const double> weights, double fraction);

/// The floor of that threshold in a stream that gets `weights` in this order, to rounding.
double fraction_floor(std::span<const double> weights, double fraction);

/// The correctly rounded sum.
double rounded_sum(std::span<const double> terms);

}  // namespace isokern::reference
