#include <algorithm>
#include <isokern/runtime/unweight.hpp>
#include <isokern/unweight/unweighter.hpp>

#include "dispatch.hpp"
#include "kept.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
class StreamOn final : public UnweightStream {
 public:
  StreamOn(const Exec& exec, Schedule schedule, const unweight::Options& options)
      : kept_(schedule, exec, options, schedule), stream_(*kept_) {
    stream_.reset(options);
  }

  unweight::Survivors push(const unweight::Batch& batch) override { return stream_.push(batch); }
  void push(const unweight::Batch& batch, unweight::Survivors& survivors,
            const Confirm& confirm) override {
    stream_.push(batch, survivors, confirm);
  }
  void add(const unweight::Batch& batch) override { stream_.push_on_device(batch); }
  void settle() override { stream_.finish_on_device(); }
  [[nodiscard]] std::int64_t next_index() const override { return stream_.next_index(); }
  void skip_to(std::int64_t index) override { stream_.skip_to(index); }
  unweight::Statistics statistics() override { return stream_.statistics(); }
  [[nodiscard]] std::size_t candidates() const override { return stream_.candidates(); }
  unweight::Sample finish() override { return stream_.finish(); }
  unweight::Partial partial() override { return stream_.partial(); }
  void merge(const unweight::Partial& other) override { stream_.merge(other); }
  void merge(const unweight::Partial& other, const Confirm& confirm) override {
    stream_.merge(other, confirm);
  }
  unweight::Snapshot snapshot() override { return stream_.snapshot(); }
  void restore(const unweight::Snapshot& snapshot) override { stream_.restore(snapshot); }
  void reset(const unweight::Options& options) override { stream_.reset(options); }

 private:
  Lease<unweight::Unweighter<Exec>, 1> kept_;
  unweight::Unweighter<Exec>& stream_;
};

}  // namespace

std::unique_ptr<UnweightStream> unweight_stream(Backend backend, const unweight::Options& options) {
  return on_backend(backend, [&](const auto& exec) -> std::unique_ptr<UnweightStream> {
    return std::make_unique<StreamOn<std::remove_cvref_t<decltype(exec)>>>(exec, backend.schedule,
                                                                           options);
  });
}

unweight::Sample unweight_all(Backend backend, std::span<const double> weights,
                              const unweight::Options& options, std::size_t batch) {
  detail::require(batch > 0, "the batch size is 0");
  const auto stream = unweight_stream(backend, options);
  for (std::size_t first = 0; first < weights.size(); first += batch) {
    const auto part = weights.subspan(first, std::min(batch, weights.size() - first));
    const unweight::Factor factor = unweight::factor(
        part, is_on_gpu(part.data()) ? unweight::Memory::gpu : unweight::Memory::host);
    stream->add({{&factor, 1}});
  }
  return stream->finish();
}

}  // namespace isokern::runtime
