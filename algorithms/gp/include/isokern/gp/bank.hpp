#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <isokern/core/array.hpp>
#include <isokern/core/confirm.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/gp/state.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace isokern::gp {
namespace detail {
template <class Exec>
class Engine;
}

/// A list of sensors: a contiguous range on the host, such as a vector, or a View of rank 1, or
/// EverySensor. The host plans the storage, so a call waits for its instance to fetch a View from a
/// GPU.
template <class Exec>
class SensorList {
 public:
  SensorList() = default;
  SensorList(EverySensor every) : every_(every) {}
  SensorList(const std::int64_t* sensors, std::size_t size) : on_host_(sensors, size) {}
  template <std::convertible_to<std::span<const std::int64_t>> Range>
    requires(!AnyView<Range>)
  SensorList(const Range& sensors) : on_host_(sensors) {}
  template <AnyView View>
  SensorList(const View& sensors) {
    if constexpr (std::is_same_v<typename View::memory_space, Kokkos::HostSpace>) {
      isokern::detail::check_view<const std::int64_t, 1, Kokkos::HostSpace, View>();
      for (std::size_t k = 0; k < sensors.size(); ++k) copy_.push_back(sensors(k));
    } else {
      on_device_ = sensors;
    }
  }

  /// Valid while this list is.
  std::span<const std::int64_t> on_host(const Exec& exec) {
    if (on_device_.size() != 0) copy_ = to_host(exec, on_device_);
    return copy_.empty() ? on_host_ : copy_;
  }

  [[nodiscard]] const std::optional<EverySensor>& every() const { return every_; }

 private:
  std::optional<EverySensor> every_;
  std::span<const std::int64_t> on_host_;
  StridedArray<const std::int64_t, Exec> on_device_;
  std::vector<std::int64_t> copy_;
};

/// Independent Gaussian processes, one a sensor, that stay in the memory of `Exec` while readings
/// arrive. A sensor's results depend only on its model, the window and its readings in the order
/// given: not on how they were split into calls, on the other sensors, or on the backend.
///
/// Item k of a call belongs to `sensors[k]`. Its input is row k of `inputs`, a View with the
/// extents (items, dimensions); a View of rank 1 holds those rows one after another. Views may have
/// any layout. Sensors may repeat and come in any order. With EverySensor, `values` and `noise` may
/// have the extents (sensors, items), and so may `inputs` of one coordinate.
///
/// Costs are for a sensor of n readings in the dense form. In a filter (see `filter_states`), a
/// reading or a query costs O(1), plus one pass over the readings that are later than it, which the
/// queries of a call share, as do readings without forecasts; a reading for a full window costs
/// O(n).
///
/// A value of NaN is a missing reading: it gets its forecast, and is otherwise as if never given.
/// A sensor fails alone, with a status, and stays failed until the reading at fault leaves its
/// window or it is cleared. A call that throws InvalidArgument changes nothing. Calls may
/// return before `exec` is done, but have read their lists of sensors by then.
/// Use a bank with one instance at a time, and destroy it before Kokkos is finalised.
template <class Exec>
class Bank {
 public:
  using Sensors = SensorList<Exec>;
  using Inputs = isokern::detail::ViewArgument<const double, typename Exec::memory_space, 1, 2>;
  using Values = Inputs;
  using Predictions = StridedArray<Prediction, Exec>;

  /// One empty sensor for each of `models`, numbered from 0.
  Bank(const Exec& exec, std::span<const Model> models, const Options& options = {});
  /// The same for models whose kernels are expressions.
  Bank(const Exec& exec, Models models, const Options& options = {});
  /// Goes on from `state`, at the cost of appending its readings.
  Bank(const Exec& exec, const BankState& state, Workspace<Exec>& workspace);
  Bank(Bank&&) noexcept;
  Bank& operator=(Bank&&) noexcept;
  ~Bank();

  /// Adds readings, in O(n^2) each for a sensor that holds n.
  /// Throws InvalidArgument if a sensor would hold more than its form allows.
  void append(const Exec& exec, Sensors sensors, const Inputs& inputs, const Values& values,
              Workspace<Exec>& workspace);

  /// As above, and unless it is `{}`, `forecasts(k)` is what `predict` would have given at reading
  /// k's input just before that reading was added. With `confirm`, the workspace holds a copy of
  /// each sensor whose window slides, unless no sensor gets more than one reading.
  void append(const Exec& exec, Sensors sensors, const Inputs& inputs, const Values& values,
              const Predictions& forecasts, Workspace<Exec>& workspace,
              const Confirm& confirm = {});

  /// As above, for a bank with `own_noise`: `noise(k)` is added to the model's for reading k. One
  /// that is not from 0 to 1e100 fails its sensor as `not_finite`.
  void append(const Exec& exec, Sensors sensors, const Inputs& inputs, const Values& values,
              const Values& noise, const Predictions& forecasts, Workspace<Exec>& workspace,
              const Confirm& confirm = {});

  /// Predicts at each input, in O(n^2). A sensor with no readings gives its prior.
  void predict(const Exec& exec, Sensors sensors, const Inputs& inputs,
               const Predictions& predictions, Workspace<Exec>& workspace) const;

  /// The means alone, in O(n^2) a sensor and O(n) a query; NaN where `predict` would fail. In the
  /// dense form they round differently from those of `predict`.
  void predict_means(const Exec& exec, Sensors sensors, const Inputs& inputs,
                     const StridedArray<double, Exec>& means, Workspace<Exec>& workspace) const;

  /// A copy of all that it holds. Waits for `exec`.
  [[nodiscard]] BankState state(const Exec& exec, Workspace<Exec>& workspace) const;

  /// Writes every sensor's fit, in O(1) each.
  void summarize(const Exec& exec, const StridedArray<Fit, Exec>& fits) const;

  /// Forgets all readings of `sensors`, and with them any failure.
  void clear(const Exec& exec, Sensors sensors, Workspace<Exec>& workspace,
             const Confirm& confirm = {});

  /// The number of sensors.
  [[nodiscard]] std::int64_t size() const;

  /// The number of readings that `sensor` holds. Waits for the instance of the last change.
  [[nodiscard]] std::int64_t readings(std::int64_t sensor) const;

  /// The memory that holds readings and triangles: at most twice the sum of `sensor_bytes` or
  /// `filter_bytes`, counting each sensor as holding at least `reserve`, and a full window as one
  /// reading more. While storage grows the old copy is held too.
  [[nodiscard]] std::size_t bytes() const;

 private:
  std::unique_ptr<detail::Engine<Exec>> engine_;
};

}  // namespace isokern::gp
