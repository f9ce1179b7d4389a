#pragma once

// Four stages make a list whose length only the device knows. A pipeline either waits for each
// length, or bets: it gives each list the room that earlier batches needed, and queues all stages
// at once. Kernels then read the true lengths on the device, and do nothing once a bet is lost.

#include <isokern/core/detail/scan.hpp>
#include <isokern/core/detail/team.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/pixel/reconstruct.hpp>

#include "indexing.hpp"

namespace isokern::pixel::detail {

/// The length of a list, for kernels.
struct Length {
  std::int64_t room;
  /// Null if the list fills its room. Else its length plus one, or 0 if an earlier bet was lost.
  const std::int64_t* found;

  /// Negative if the list was not written.
  [[nodiscard]] ISOKERN_INLINE std::int64_t get() const {
    if (found == nullptr) return room;
    const std::int64_t length = *found - 1;
    return length <= room ? length : -1;
  }
  [[nodiscard]] ISOKERN_INLINE bool lost() const { return get() < 0; }
};

/// Where a kernel states the length of the list that it makes; null unless the pipeline bets.
struct LengthReport {
  std::int64_t* for_kernels;
  std::int64_t* for_host;

  /// Of several lengths, kernels see the greatest.
  ISOKERN_INLINE void tell_kernels(std::int64_t length) const {
    if (for_kernels != nullptr) atomic_max(for_kernels, length + 1);
  }
  ISOKERN_INLINE void tell(std::int64_t length) const {
    tell_kernels(length);
    if (for_host != nullptr) *for_host = length;
  }
};

template <class Functor>
struct WithinLength {
  Length length;
  Functor functor;

  ISOKERN_INLINE void operator()(std::int64_t item) const {
    if (item < length.get()) functor(item);
  }
};

template <class Functor>
struct UnlessLost {
  Length length;
  Functor functor;

  template <class Item>
  ISOKERN_INLINE void operator()(const Item& item) const {
    if (!length.lost()) functor(item);
  }
};

/// One call's way through one stage or several. It holds their temporaries.
template <class Exec>
class Pipeline {
 public:
  /// A pipeline that waits.
  Pipeline(const Exec& exec, Workspace<Exec>& workspace)
      : workspace_(workspace), scope_(exec, workspace) {}

  /// One that bets on `rooms`.
  Pipeline(const Exec& exec, Workspace<Exec>& workspace, const ExpectedSizes& rooms)
      : Pipeline(exec, workspace) {
    rooms_ = &rooms;
    reported_ = scope_.template take_pinned<std::int64_t>(lists);
    std::ranges::fill(reported_, 0);
    cleared_ = scope_.template take_zeroed<std::byte>(rooms.cleared_bytes);
    found_ = zeros<std::int64_t>(lists);
  }

  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// No kernel may report to the host after an exception has given the workspace back.
  ~Pipeline() {
    if (bets() && std::uncaught_exceptions() != 0) fence("isokern::pixel::abandon", exec());
  }

  [[nodiscard]] bool bets() const { return rooms_ != nullptr; }
  [[nodiscard]] const Exec& exec() const { return scope_.exec(); }
  [[nodiscard]] Workspace<Exec>& workspace() const { return workspace_; }
  WorkspaceScope<Exec>& scope() { return scope_; }

  template <class T>
  T* take(std::size_t size) {
    return scope_.template take<T>(size).data();
  }

  /// While betting, these come from one array, so that all stages together clear memory once.
  template <class T>
  T* zeros(std::size_t size) {
    const std::size_t start = cleared_bytes_;
    cleared_bytes_ += scratch_size<T>(size);
    if (bets() && cleared_bytes_ <= cleared_.size()) {
      return reinterpret_cast<T*>(cleared_.data() + start);
    }
    return scope_.template take_zeroed<T>(size).data();
  }
  [[nodiscard]] std::size_t cleared_bytes() const { return cleared_bytes_; }

  /// Only while betting.
  [[nodiscard]] std::int64_t room(List list) const { return rooms_->lengths[list]; }
  /// Likewise, and after a wait. It is 0 for a list that was not reached.
  [[nodiscard]] std::int64_t reported(List list) const { return reported_[list]; }

  [[nodiscard]] LengthReport report(List list) const {
    return bets() ? LengthReport{found_ + list, &reported_[list]} : LengthReport{nullptr, nullptr};
  }

  /// Of a list whose arrays have `size` entries.
  [[nodiscard]] Length length(List list, std::size_t size) const {
    return {static_cast<std::int64_t>(size), bets() ? found_ + list : nullptr};
  }

  template <class Functor>
  void for_each(const char* label, Length items, const Functor& functor) const {
    isokern::detail::for_each(label, exec(), items.room, WithinLength<Functor>{items, functor});
  }

  /// Whether the schedule is a CPU's tuned one, which knows its lengths.
  [[nodiscard]] bool is_tuned_for_cpu() const {
    return !is_gpu<Exec> && has_tuned_schedule<Exec> && workspace_.schedule() == Schedule::tuned &&
           !bets();
  }

  /// If it is, calls `work(Range)` on stretches of so many `items`, and returns true.
  template <class Work>
  bool run_tuned_on_cpu([[maybe_unused]] const char* label, [[maybe_unused]] std::int64_t items,
                        [[maybe_unused]] const Work& work) const {
    if constexpr (!is_gpu<Exec>) {
      if (!is_tuned_for_cpu()) return false;
      const int stretches = 8 * concurrency(exec());
      for_each_task(label, exec(), stretches, [&](std::int64_t stretch) {
        work(part_of<1>({0, static_cast<int>(items)}, static_cast<int>(stretch), stretches));
      });
    }
    return !is_gpu<Exec>;
  }

 private:
  Workspace<Exec>& workspace_;
  WorkspaceScope<Exec> scope_;
  const ExpectedSizes* rooms_ = nullptr;
  std::int64_t* found_ = nullptr;
  std::span<std::int64_t> reported_;
  Array<std::byte, Exec> cleared_;
  std::size_t cleared_bytes_ = 0;
};

}  // namespace isokern::pixel::detail
