#pragma once

// Kernel expressions, each beside its covariance as a textbook writes it.

#include <numbers>

#include "gp/driver.hpp"

namespace isokern::gp {

using Wide = long double;

struct KernelCase {
  std::string text;
  int dimensions;
  std::vector<double> parameters;  ///< With the noise and the mean.
  Wide (*covariance)(const Wide* parameters, const double* a, const double* b);

  [[nodiscard]] Models models(int sensors) const {
    return Models(Expression(text), parameters).of(std::vector<std::int64_t>(sensors));
  }

  [[nodiscard]] reference::Posterior refit(const Items& readings, const Items& queries,
                                           std::vector<Wide> at = {}) const {
    if (at.empty()) at.assign(parameters.begin(), parameters.end());
    std::vector<Wide> noise(readings.size(), at.rbegin()[1]);
    for (std::size_t k = 0; k < readings.noise.size(); ++k) noise[k] += readings.noise[k];
    return reference::posterior(
        [&](const double* a, const double* b) { return covariance(at.data(), a, b); }, at.back(),
        noise, dimensions, readings.inputs, readings.values, queries.inputs);
  }
};

inline Wide lag(const double* a, const double* b, int axis = 0) {
  return std::abs(Wide{a[axis]} - b[axis]);
}

inline Wide cycle(Wide distance, Wide length, Wide period) {
  return std::exp(-2 *
                  std::pow(std::sin(std::numbers::pi_v<Wide> * distance / period) / length, 2));
}

/// Those that a filter runs.
inline std::vector<KernelCase> markov_cases() {
  using reference::correlation;
  using P = const Wide*;
  using X = const double*;
  return {
      {"matern12",
       1,
       {2, 1.5, 0.1, 0.3},
       [](P p, X a, X b) { return p[0] * correlation(1, lag(a, b) / p[1]); }},
      {"matern32",
       1,
       {2, 1.5, 0.1, 0.3},
       [](P p, X a, X b) { return p[0] * correlation(3, lag(a, b) / p[1]); }},
      {"matern52",
       1,
       {2, 1.5, 0.1, 0.3},
       [](P p, X a, X b) { return p[0] * correlation(5, lag(a, b) / p[1]); }},
      {"matern52 + matern12 + constant + matern32",
       1,
       {2, 5, 0.3, 0.4, 1.5, 0.7, 1.1, 0.05, -1},
       [](P p, X a, X b) {
         return p[0] * correlation(5, lag(a, b) / p[1]) + p[2] * correlation(1, lag(a, b) / p[3]) +
                p[4] + p[5] * correlation(3, lag(a, b) / p[6]);
       }},
      {"3 * (matern52 + matern52)",
       1,
       {3, 4, 0.2, 0.5, 0.1, 0},
       [](P p, X a, X b) {
         return p[0] * (correlation(5, lag(a, b) / p[1]) + p[2] * correlation(5, lag(a, b) / p[3]));
       }},
  };
}

inline std::vector<KernelCase> dense_cases() {
  using reference::correlation;
  using P = const Wide*;
  using X = const double*;
  return {
      {"rbf",
       1,
       {2, 1.5, 0.1, 0.3},
       [](P p, X a, X b) { return p[0] * correlation(0, lag(a, b) / p[1]); }},
      {"matern32",
       2,
       {2, 1.5, 0.1, 0.3},
       [](P p, X a, X b) {
         return p[0] * correlation(3, std::hypot(lag(a, b), lag(a, b, 1)) / p[1]);
       }},
      {"matern32 + rbf * periodic",
       1,
       {0.5, 0.8, 2, 9, 1.2, 1.7, 0.1, 0.2},
       [](P p, X a, X b) {
         return p[0] * correlation(3, lag(a, b) / p[1]) +
                p[2] * correlation(0, lag(a, b) / p[3]) * cycle(lag(a, b), p[4], p[5]);
       }},
      {"rq + linear * matern12 + 2",
       1,
       {1.5, 0.9, 0.6, 0.05, 2.5, 7, 0.8, 0.2, 1},
       [](P p, X a, X b) {
         return p[0] * std::pow(1 + std::pow(lag(a, b) / p[1], 2) / (2 * p[2]), -p[2]) +
                p[3] * (a[0] - p[4]) * (b[0] - p[4]) * correlation(1, lag(a, b) / p[5]) + p[6];
       }},
      {"matern52(length=[?,?,?]) + linear(length=[?,?,?], origin=[?,?,?])",
       3,
       {2, 1, 3, 5, 0.1, 2, 3, 4, 1, -1, 0.5, 0.1, 0},
       [](P p, X a, X b) {
         Wide product = 0;
         for (int d = 0; d < 3; ++d)
           product += (a[d] - p[8 + d]) * (b[d] - p[8 + d]) / (p[5 + d] * p[5 + d]);
         const Wide r = std::hypot(lag(a, b) / p[1], lag(a, b, 1) / p[2], lag(a, b, 2) / p[3]);
         return p[0] * correlation(5, r) + p[4] * product;
       }},
      {"periodic(length=[?,?]) * (rbf + matern12)",
       2,
       {2, 1, 1.6, 2.3, 4, 0.3, 6, 0.1, 0},
       [](P p, X a, X b) {
         const Wide r = std::hypot(lag(a, b), lag(a, b, 1));
         return p[0] * cycle(lag(a, b), p[1], p[3]) * cycle(lag(a, b, 1), p[2], p[3]) *
                (correlation(0, r / p[4]) + p[5] * correlation(1, r / p[6]));
       }},
  };
}

inline std::vector<KernelCase> all_cases() {
  std::vector<KernelCase> all = markov_cases();
  std::ranges::copy(dense_cases(), std::back_inserter(all));
  return all;
}

/// Random readings with a noise each, some of which share an input.
inline Items noisy_items(const std::vector<int>& counts, int dimensions, int seed) {
  Items items = random_items(counts, dimensions, 9, seed);
  for (std::size_t k = 0; k < items.size(); ++k) {
    items.noise.push_back(0.02 * static_cast<double>(k % 4));
    if (k % 3 == 0) items.inputs[k * dimensions] = std::round(items.inputs[k * dimensions]);
  }
  return items;
}

}  // namespace isokern::gp
