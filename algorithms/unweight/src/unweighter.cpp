#include <isokern/unweight/unweighter.hpp>

#include "stream.hpp"

namespace isokern::unweight {

using detail::Held;

namespace {

struct WriteKeptWeights {
  const double* weights;
  double threshold;
  double* kept;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    kept[i] = detail::kept_weight(weights[i], threshold);
  }
};

/// `held` with its new weights, which are written to `kept`.
template <class Exec>
Held with_kept_weights(const Exec& exec, Held held, double* kept) {
  detail::for_each("isokern::unweight::raise", exec, held.count,
                   WriteKeptWeights{held.list.weight, held.threshold, kept});
  detail::fence("isokern::unweight::raise", exec);
  held.list.weight = kept;
  return held;
}

template <class Exec>
DeviceEvents<Exec> to_arrays(const Held& held) {
  return {Array<const std::int64_t, Exec>(held.list.index, held.count),
          Array<const double, Exec>(held.list.weight, held.count), held.largest, held.threshold};
}

}  // namespace

template <class Exec>
void weigh(const Exec& exec, const Batch& batch, const StridedArray<double, Exec>& weights,
           Workspace<Exec>& workspace) {
  const detail::DefaultFloatingPoint mode;
  const std::int64_t size = detail::checked_size(batch);
  detail::require_size("weights", weights.size(), size);
  if (size == 0) return;
  detail::WorkspaceScope<Exec> scope(exec, workspace);
  const detail::PackedOutput<double, Exec> output(weights, scope);
  detail::for_each("isokern::unweight::weigh", exec, size,
                   detail::WriteProduct{detail::make_product(exec, batch, scope), output.data()});
  output.copy_back();
  detail::fence("isokern::unweight::weigh", exec);
}

template <class Exec>
class Unweighter<Exec>::State : public detail::Stream<Exec> {
 public:
  using detail::Stream<Exec>::Stream;

  /// A GPU writes the survivors of a generator's batch straight to the host, sparing two copies.
  Held push_to_host(const Batch& batch) {
    if (!detail::is_gpu<Exec>) return this->push(batch, {});
    constexpr std::int64_t usual_batch = 1 << 14;
    mirror_.reserve(this->exec(), usual_batch);
    Held held = this->push(batch, {mirror_.list(), usual_batch});
    if (!held.mirrored) {
      mirror_.reserve(this->exec(), held.count);
      copy_events(this->exec(), mirror_.list(), held.list, held.count, detail::Direction::to_host);
      detail::fence("isokern::unweight::push", this->exec());
    }
    held.list = mirror_.list();
    return held;
  }

  [[nodiscard]] bool cuts_early() const { return this->template rule<EarlyCut>() != nullptr; }

 private:
  detail::EventBuffer<detail::PinnedSpace<Exec>> mirror_;
};

template <class Exec>
Unweighter<Exec>::Unweighter(const Exec& exec, const Options& options, Schedule schedule)
    : state_(std::make_unique<State>(exec, options, schedule)) {}
template <class Exec>
Unweighter<Exec>::Unweighter(Unweighter&&) noexcept = default;
template <class Exec>
Unweighter<Exec>& Unweighter<Exec>::operator=(Unweighter&&) noexcept = default;
template <class Exec>
Unweighter<Exec>::~Unweighter() = default;

template <class Exec>
Survivors Unweighter<Exec>::push(const Batch& batch) {
  const detail::DefaultFloatingPoint mode;
  const Held held = state_->push_to_host(batch);
  const std::span<double> weights(held.list.weight, held.count);
  if (state_->cuts_early()) {
    for (double& weight : weights) weight = detail::kept_weight(weight, held.threshold);
  }
  return {{held.list.index, weights.size()}, weights, held.largest, held.threshold};
}

template <class Exec>
void Unweighter<Exec>::push(const Batch& batch, Survivors& survivors, const Confirm& confirm) {
  state_->undo_on_failure([&] {
    survivors = push(batch);
    if (confirm) confirm();
  });
}

template <class Exec>
DeviceEvents<Exec> Unweighter<Exec>::push_on_device(const Batch& batch) {
  const Held held = state_->push(batch, {});
  return to_arrays<Exec>(
      state_->cuts_early() ? with_kept_weights(state_->exec(), held, held.list.weight) : held);
}

template <class Exec>
std::int64_t Unweighter<Exec>::next_index() const {
  return state_->next_index();
}

template <class Exec>
void Unweighter<Exec>::skip_to(std::int64_t index) {
  state_->skip_to(index);
}

template <class Exec>
Statistics Unweighter<Exec>::statistics() {
  return state_->statistics();
}

template <class Exec>
std::size_t Unweighter<Exec>::candidates() const {
  return state_->candidates();
}

template <class Exec>
Sample Unweighter<Exec>::finish() {
  const detail::DefaultFloatingPoint mode;
  return detail::to_sample(state_->partial());
}

template <class Exec>
DeviceEvents<Exec> Unweighter<Exec>::finish_on_device() {
  const detail::DefaultFloatingPoint mode;
  const Held held = state_->sample();
  return to_arrays<Exec>(with_kept_weights(state_->exec(), held, state_->spare().weight));
}

template <class Exec>
Partial Unweighter<Exec>::partial() {
  return state_->partial();
}

template <class Exec>
void Unweighter<Exec>::merge(const Partial& other, const Confirm& confirm) {
  const detail::DefaultFloatingPoint mode;
  state_->merge(other, confirm);
}

template <class Exec>
Snapshot Unweighter<Exec>::snapshot() {
  return state_->snapshot();
}

template <class Exec>
void Unweighter<Exec>::restore(const Snapshot& snapshot) {
  const detail::DefaultFloatingPoint mode;
  state_->restore(snapshot);
}

template <class Exec>
void Unweighter<Exec>::reset(const Options& options) {
  state_->reset(options);
}

#define ISOKERN_INSTANTIATE(Exec)                                                   \
  template void weigh(const Exec&, const Batch&, const StridedArray<double, Exec>&, \
                      Workspace<Exec>&);                                            \
  template class Unweighter<Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::unweight
