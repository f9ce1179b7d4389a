#pragma once

#include <cstddef>
#include <cstdint>
#include <isokern/core/confirm.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/unweight/factor.hpp>
#include <isokern/unweight/sample.hpp>
#include <isokern/unweight/snapshot.hpp>
#include <memory>
#include <span>

namespace isokern::runtime {

/// An unweight::Unweighter on a backend chosen at run time; the contracts are the same.
class UnweightStream {
 public:
  virtual ~UnweightStream() = default;

  virtual unweight::Survivors push(const unweight::Batch& batch) = 0;
  virtual void push(const unweight::Batch& batch, unweight::Survivors& survivors,
                    const Confirm& confirm) = 0;
  /// As `push`, but the survivors stay in the backend's memory.
  virtual void add(const unweight::Batch& batch) = 0;
  /// Selects the sample, and leaves it there; `finish` then has little to do but fetch it.
  virtual void settle() = 0;
  [[nodiscard]] virtual std::int64_t next_index() const = 0;
  virtual void skip_to(std::int64_t index) = 0;
  virtual unweight::Statistics statistics() = 0;
  [[nodiscard]] virtual std::size_t candidates() const = 0;
  virtual unweight::Sample finish() = 0;
  virtual unweight::Partial partial() = 0;
  virtual void merge(const unweight::Partial& other) = 0;
  virtual void merge(const unweight::Partial& other, const Confirm& confirm) = 0;
  virtual unweight::Snapshot snapshot() = 0;
  virtual void restore(const unweight::Snapshot& snapshot) = 0;
  virtual void reset(const unweight::Options& options) = 0;

  /// A batch whose weights are ready on the host.
  unweight::Survivors push_weights(std::span<const double> weights) {
    const unweight::Factor factor = unweight::on_host(weights);
    return push({{&factor, 1}});
  }
};

/// An empty stream on `backend`.
std::unique_ptr<UnweightStream> unweight_stream(Backend backend, const unweight::Options& options);

/// The sample of `weights`, pushed `batch` at a time.
unweight::Sample unweight_all(Backend backend, std::span<const double> weights,
                              const unweight::Options& options, std::size_t batch);

}  // namespace isokern::runtime
