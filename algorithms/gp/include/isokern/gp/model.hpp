#pragma once

// What describes a Gaussian process and its answers. This header does not need Kokkos.

#include <cstdint>
#include <string_view>

namespace isokern::gp {

/// The correlation of two inputs at Euclidean distance r. A Model has one of the first four; the
/// others need an Expression.
enum class Kernel : std::int32_t {
  rbf,       ///< exp(-s^2 / 2), s = r / length
  matern12,  ///< exp(-s), s = r / length
  matern32,  ///< (1 + s) exp(-s), s = sqrt(3) r / length
  matern52,  ///< (1 + s + s^2 / 3) exp(-s), s = sqrt(5) r / length
  periodic,  ///< exp(-2 s^2), s = sin(pi r / period) / length; s^2 is summed over the axes
  rational_quadratic,  ///< (1 + s^2 / (2 alpha))^-alpha, s = r / length
  linear,              ///< (x - origin).(x' - origin) / length^2
  constant,            ///< 1
};

/// The enumerator's name.
std::string_view name(Kernel kernel);

/// One sensor's prior.
struct Model {
  Kernel kernel = Kernel::rbf;
  double variance = 1;  ///< Of the latent function; from 1e-100 to 1e100.
  double length = 1;    ///< In the units of the inputs; from 1e-100 to 1e100.
  double noise = 0;     ///< The variance of a reading's error; from 0 to 1e100. Nothing is added.
  double mean = 0;      ///< Finite.
};

/// Throws InvalidArgument, naming the value, unless `model` is within its limits.
void validate(const Model& model);

/// The most coordinates of an input.
inline constexpr int max_dimensions = 3;

/// How a sensor is computed. Both forms are exact, and they round differently.
enum class Method : std::int32_t {
  /// A state-space filter where `filter_states` allows one, and else the dense form.
  automatic,
  /// The Cholesky factor of the covariance matrix.
  dense,
};

/// The most readings that one sensor holds at a time in the dense form. Their triangle takes 4.3
/// GB.
inline constexpr std::int64_t max_readings = 32768;
/// The same for a filter, which counts them in 32 bits.
inline constexpr std::int64_t max_filtered_readings = 2'000'000'000;

/// What all sensors of a bank have in common.
struct Options {
  /// The coordinates of an input, from 1 to `max_dimensions`.
  int dimensions = 1;
  /// Each sensor holds only the last `window` readings that it was given; 0 for all of them.
  std::int64_t window = 0;
  /// Every sensor has room for this many readings from the start, and until then nothing moves.
  std::int64_t reserve = 0;
  /// Each reading may have a noise of its own, added to its model's, which takes 8 bytes to hold.
  bool own_noise = false;
  Method method = Method::automatic;

  /// As `sensor_bytes` counts them: an own noise takes the room of a coordinate.
  [[nodiscard]] constexpr int stored_dimensions() const { return dimensions + (own_noise ? 1 : 0); }
};

/// Throws InvalidArgument, naming the value, unless some bank can have `options`.
void validate_options(const Options& options);

/// The memory that a sensor's readings and their triangle fill, in the dense form.
constexpr std::int64_t sensor_bytes(std::int64_t readings, int dimensions = 1) {
  return 8 * (readings * (readings + 1) / 2 + readings * (dimensions + 2));
}

/// A filter keeps its state after each block of so many readings.
inline constexpr int filter_block = 16;

namespace detail {
/// The numbers in which a filter keeps its evidence.
inline constexpr int evidence_size = 3;
/// The numbers of a vector and a symmetric matrix over so many states.
constexpr int belief_size(int states) { return states * (states + 3) / 2; }
}  // namespace detail

/// The memory that a sensor's readings and states fill, in a filter of `states`.
constexpr std::int64_t filter_bytes(std::int64_t readings, int states, const Options& options) {
  const int of_reading = 2 + (options.own_noise ? 1 : 0) + (options.window > 0 ? 1 : 0);
  const int of_state = detail::evidence_size + detail::belief_size(states);
  return 8 * ((readings + filter_block - 1) / filter_block) *
         (filter_block * of_reading + of_state);
}

/// Stands for a list in which each sensor of a bank comes `items` times, one sensor after another.
/// A call may then give one sensor's inputs, which serve all.
struct EverySensor {
  std::int64_t items = 1;
};

/// Whether a sensor's numbers could be computed. Unless it is `ok`, they are NaN.
enum class Status : std::int32_t {
  ok,
  /// A reading is determined, to within rounding, by those before it: the noise is too small.
  not_positive_definite,
  /// An input is NaN or infinite, a value is infinite, or a result overflows.
  not_finite,
};

/// The enumerator's name.
std::string_view name(Status status);

/// How well a sensor's model explains the readings that it holds.
struct Fit {
  double log_likelihood;  ///< The log marginal likelihood: 0 with no readings, NaN unless ok.
  std::int32_t readings;
  Status status;

  bool operator==(const Fit&) const = default;
};

/// The latent function at one input. Both numbers are NaN unless `fit.status` is ok.
struct Prediction {
  double mean;
  double variance;  ///< Without the noise; never negative.
  Fit fit;          ///< Of the readings that it was made from.

  bool operator==(const Prediction&) const = default;
};

}  // namespace isokern::gp
