#pragma once

#include <cstddef>
#include <cstdint>
#include <isokern/core/array.hpp>
#include <isokern/core/confirm.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/unweight/factor.hpp>
#include <isokern/unweight/options.hpp>
#include <isokern/unweight/sample.hpp>
#include <isokern/unweight/snapshot.hpp>
#include <memory>

namespace isokern::unweight {

/// Writes the weights of `batch`, whatever their values, and waits for `exec`.
/// Throws InvalidArgument if the lengths differ or the constant is not finite.
template <class Exec>
void weigh(const Exec& exec, const Batch& batch, const StridedArray<double, Exec>& weights,
           Workspace<Exec>& workspace);

/// As Survivors, in the memory of the backend.
template <class Exec>
struct DeviceEvents {
  Array<const std::int64_t, Exec> index;
  Array<const double, Exec> weight;
  double largest = 0;
  double threshold = 0;
};

/// Unweights a stream of events that arrives in batches. The sample is the one that two passes over
/// all weights would give, however they are batched or shared among streams; but see
/// OverweightFraction.
///
/// It holds 16 bytes for each candidate, in two buffers, and 16 for each event of the largest batch
/// (up to 2^26). Every call waits for `exec`. After a call has run out of memory, later ones may
/// throw InvalidArgument until `reset`. Destroy it before Kokkos is finalised.
template <class Exec>
class Unweighter {
 public:
  /// Throws InvalidArgument if a parameter of the rule is out of range, or there is no seed.
  Unweighter(const Exec& exec, const Options& options, Schedule schedule = Schedule::tuned);
  Unweighter(Unweighter&&) noexcept;
  Unweighter& operator=(Unweighter&&) noexcept;
  ~Unweighter();

  /// Adds a batch, whose events take the next indices, and returns its survivors.
  /// Throws InvalidWeight, or InvalidArgument as `weigh` does, and then leaves the stream as it
  /// was.
  Survivors push(const Batch& batch);
  /// The same for the product of some Views, each as `factor` takes it.
  template <AnyView First, AnyView... Others>
  Survivors push(const First& first, const Others&... others) {
    const Factor factors[] = {factor(first), factor(others)...};
    return push(Batch{factors});
  }
  /// As above, but the `survivors` are set before `confirm` is called. It may hold one more copy of
  /// the candidates.
  void push(const Batch& batch, Survivors& survivors, const Confirm& confirm);
  /// As `push`, but the survivors stay in the backend's memory.
  DeviceEvents<Exec> push_on_device(const Batch& batch);

  /// The index of the next event; at first 0.
  [[nodiscard]] std::int64_t next_index() const;
  /// Leaves the indices below `index` to other streams. Throws InvalidArgument if it lies behind.
  void skip_to(std::int64_t index);

  /// The sums over all weights so far, and the cross section that they give.
  [[nodiscard]] Statistics statistics();
  /// How many candidates are held.
  [[nodiscard]] std::size_t candidates() const;

  /// The sample of all events so far; more may be pushed afterwards. This, `partial` and `merge`
  /// throw InvalidArgument if the stream keeps no sample.
  [[nodiscard]] Sample finish();
  /// The same events and new weights; `largest` is that of the whole stream.
  DeviceEvents<Exec> finish_on_device();

  /// What another stream needs to `merge` this one.
  [[nodiscard]] Partial partial();
  /// Adds another stream's events. Throws InvalidArgument if the options differ, an index is in
  /// both, or `other` is damaged.
  void merge(const Partial& other, const Confirm& confirm = {});

  /// All that the stream holds, from which `restore` goes on with the same bits.
  [[nodiscard]] Snapshot snapshot();
  /// Becomes the stream that gave `snapshot`, with its options. Throws InvalidArgument if that is
  /// damaged, and then leaves the stream as it was.
  void restore(const Snapshot& snapshot);

  /// Starts a new stream in the memory already held.
  void reset(const Options& options);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace isokern::unweight
