#pragma once

// A group of processes, and what passes between them. This header needs neither MPI nor Kokkos.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <type_traits>
#include <vector>

namespace isokern::distributed {

class Communicator;

namespace detail {
/// Also a base of every exception that all of `ranks` throw at once.
struct SharedFailure {
  const Communicator* ranks;
};
}  // namespace detail

/// The ranks of a job. Every rank must make the same calls in the same order. Ranks have one byte
/// order. `Mpi` is the implementation for several ranks, and `alone()` that for one.
class Communicator {
 public:
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  /// This process's number, from 0.
  [[nodiscard]] int rank() const { return rank_; }
  /// The number of ranks.
  [[nodiscard]] int size() const { return size_; }

  /// Returns `work()`, which may use this communicator. If it throws on any rank, no rank waits for
  /// ever: each throws at its next call, with the message of the lowest rank that failed. That is
  /// an InvalidArgument if the original was, and otherwise a std::runtime_error.
  template <class Work>
  auto together(const Work& work) const {
    if (size_ == 1) return work();
    try {
      if constexpr (std::is_void_v<decltype(work())>) {
        work();
        check_in();
        return;
      } else {
        auto result = work();
        check_in();
        return result;
      }
    } catch (const detail::SharedFailure& failure) {
      if (failure.ranks != this) check_in(std::current_exception());
      throw;
    } catch (...) {
      check_in(std::current_exception());
      throw;
    }
  }

  /// Replaces each entry by its sum over the ranks, which all pass as many.
  void sum(std::span<std::int64_t> values) const;

  /// Each rank's `value`, in order.
  [[nodiscard]] std::vector<std::int64_t> each(std::int64_t value) const;

  /// All ranks' `values`, joined in order of rank, on every rank.
  template <class Range>
  [[nodiscard]] auto join(const Range& values) const {
    std::vector<typename Range::value_type> all;
    const std::vector<std::int64_t> counts = each(std::ssize(values));
    std::size_t total = 0;
    for (const std::int64_t count : counts) total += count;
    all.resize(total);
    auto next = all.begin();
    for (int from = 0; from < size_; next += counts[from++]) {
      if (from == rank_) std::copy(values.begin(), values.end(), next);
      broadcast(std::span(next, counts[from]), from);
    }
    return all;
  }

  /// Gives every rank the `values` of rank `from`; all pass as many.
  template <class T>
  void broadcast(std::span<T> values, int from) const {
    static_assert(std::is_trivially_copyable_v<T>);
    check_rank(from);
    check_in();
    broadcast_bytes(std::as_writable_bytes(values), from);
  }

  /// Gives rank 0 the `values` of rank `from`; those two pass as many, and the rest are ignored.
  template <class T>
  void collect(std::span<T> values, int from) const {
    static_assert(std::is_trivially_copyable_v<T>);
    check_rank(from);
    check_in();
    if (from != 0) collect_bytes(std::as_writable_bytes(values), from);
  }

 protected:
  Communicator(int rank, int size) : rank_(rank), size_(size) {}

  /// What an implementation provides: the calls above, for any length, with no checking in.
  virtual void sum_words(std::span<std::int64_t> values) const = 0;
  virtual void broadcast_bytes(std::span<std::byte> bytes, int from) const = 0;
  virtual void collect_bytes(std::span<std::byte> bytes, int from) const = 0;

 private:
  void check_rank(int rank) const;
  /// Starts every exchange, so that a rank that has failed can join whichever comes next.
  void check_in(const std::exception_ptr& failure = nullptr) const;

  int rank_;
  int size_;
};

/// This process as the only rank.
const Communicator& alone() noexcept;

}  // namespace isokern::distributed
