#include <algorithm>
#include <isokern/runtime/unweight.hpp>
#include <isokern/unweight/unweighter.hpp>

#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
class StreamOn final : public UnweightStream {
 public:
  StreamOn(const Exec& exec, const unweight::Options& options) : stream_(exec, options) {}

  unweight::Survivors push(const unweight::Batch& batch) override { return stream_.push(batch); }
  void push(const unweight::Batch& batch, unweight::Survivors& survivors,
            const Confirm& confirm) override {
    stream_.push(batch, survivors, confirm);
  }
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
  void reset(const unweight::Options& options) override { stream_.reset(options); }

 private:
  unweight::Unweighter<Exec> stream_;
};

}  // namespace

std::unique_ptr<UnweightStream> unweight_stream(Backend backend, const unweight::Options& options) {
  return on_backend(backend, [&](const auto& exec) -> std::unique_ptr<UnweightStream> {
    return std::make_unique<StreamOn<std::remove_cvref_t<decltype(exec)>>>(exec, options);
  });
}

unweight::Sample unweight_all(Backend backend, std::span<const double> weights,
                              const unweight::Options& options, std::size_t batch) {
  detail::require(batch > 0, "the batch size is 0");
  const auto stream = unweight_stream(backend, options);
  for (std::size_t first = 0; first < weights.size(); first += batch) {
    stream->push_weights(weights.subspan(first, std::min(batch, weights.size() - first)));
  }
  return stream->finish();
}

}  // namespace isokern::runtime
