#pragma once

// The readings or the queries of one call, as the kernels of both forms see them.

#include <isokern/core/detail/intrinsics.hpp>

#include "arena_planner.hpp"
#include "storage.hpp"

namespace isokern::gp::detail {

struct ItemInputs {
  const double* coordinates;
  int dimensions;
  int period;  ///< If not 0, every sensor has the same inputs, and so many.

  [[nodiscard]] ISOKERN_INLINE const double* of(int item) const {
    return coordinates + std::int64_t{period != 0 ? item % period : item} * dimensions;
  }
  [[nodiscard]] ISOKERN_INLINE Point point(int item) const {
    return load_point(of(item), dimensions);
  }
};

struct Arrivals {
  const Run* runs;  ///< Null for a Step, which the next two describe.
  const std::int32_t* sensors;
  std::int32_t first_sensor;
  const std::int32_t* order;  ///< Null for the identity.
  ItemInputs inputs;
  const double* values;
  const double* noise;         ///< Null if no reading has its own.
  Prediction* forecasts;       ///< Null if they are not wanted.
  std::uint32_t* any_missing;  ///< Set to 1 by a missing reading.

  [[nodiscard]] ISOKERN_INLINE Run run(int k) const {
    if (runs != nullptr) return runs[k];
    return {sensors != nullptr ? sensors[k] : first_sensor + k, 1, k};
  }

  [[nodiscard]] ISOKERN_INLINE int item(int position) const {
    return order != nullptr ? order[position] : position;
  }

  [[nodiscard]] ISOKERN_INLINE bool is_missing(int position) const {
    return core::is_nan(values[item(position)]);
  }

  [[nodiscard]] ISOKERN_INLINE double own_noise(int item) const {
    return noise != nullptr ? noise[item] : 0.0;
  }
};

ISOKERN_INLINE void note_missing(std::uint32_t* any_missing) {
  if (core::atomic_load(any_missing) == 0) core::atomic_exchange(any_missing, 1);
}

struct FindMissing {
  const double* values;
  std::uint32_t* any_missing;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    if (core::is_nan(values[k])) note_missing(any_missing);
  }
};

/// What a call keeps for each sensor that it asks.
struct Asked {
  std::int64_t offset;  ///< Of its numbers in the call's room.
  std::int32_t sensor;
  std::int32_t first_block;  ///< The earliest of a filter that a query needs.
};

struct Queries {
  const std::int64_t* sensors;  ///< Null if every sensor has `each` queries.
  int each;
  ItemInputs inputs;
  Prediction* predictions;  ///< Null if only `means` are wanted.
  double* means;

  /// Those of the last three that a call does not need are null.
  Asked* asked = nullptr;
  std::int32_t* place_in_asked = nullptr;  ///< For each sensor of the bank; set only if asked.
  double* room = nullptr;

  [[nodiscard]] ISOKERN_INLINE std::int64_t sensor(int item) const {
    return sensors != nullptr ? sensors[item] : item / each;
  }
  [[nodiscard]] ISOKERN_INLINE Asked& asked_of(int item) const {
    return asked[place_in_asked[sensor(item)]];
  }

  ISOKERN_INLINE void answer(int item, const Moments& moments, const Progress& progress) const {
    const Prediction prediction = make_prediction(moments, inputs.point(item), progress.fit());
    if (predictions != nullptr) {
      predictions[item] = prediction;
    } else {
      means[item] = prediction.mean;
    }
  }
};

struct IndexAsked {
  Queries queries;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    queries.place_in_asked[queries.asked[k].sensor] = static_cast<std::int32_t>(k);
  }
};

}  // namespace isokern::gp::detail
