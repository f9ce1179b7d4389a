#include "pixel_source.hpp"

#include "io/pixel/events.hpp"
#include "io/pixel/raw_events.hpp"

namespace isokern::cli {
namespace {

constexpr const char* packed_ids = "volume x 10^9 + layer x 10^6 + module";

std::optional<runtime::LinkColumns> links_of(const io::PixelBatch& batch) {
  return batch.links ? std::optional(runtime::columns_of(*batch.links)) : std::nullopt;
}

void note_links(const io::PixelRows& links, SourceTraits& traits) {
  if (!links.files.empty()) traits.truth_path = links.files.front().path;
  traits.has_pt = links.largest_value > 0;
  traits.size += links.store.size();
}

/// Of files that are read whole before the first batch.
template <class Events>
class TableSource : public PixelSource {
 public:
  template <class... Arguments>
  explicit TableSource(const Arguments&... arguments) : events_(arguments...) {
    traits_.further_fields.assign(events_.further_fields().begin(), events_.further_fields().end());
  }

  bool at_end() override { return events_.done() == 1; }
  double done() override { return events_.done(); }

  std::size_t next(std::int64_t rows, bool with_pt, io::PixelBatch* batch) override {
    const auto next = events_.next(rows);
    if (batch != nullptr && !next.empty()) events_.load(next, with_pt, *batch);
    return next.size();
  }

 protected:
  Events events_;
};

class DigiSource : public TableSource<io::PixelEvents> {
 public:
  DigiSource(const io::PixelFiles& files, const io::Geometry* geometry, Invocation& invocation)
      : TableSource(files, geometry) {
    const io::PixelRows& digis = events_.digis();
    traits_.path = digis.files.front().path;
    traits_.size = digis.store.size();
    traits_.charge_scale = events_.charge_scale();
    traits_.largest_charge = digis.largest_value;
    traits_.has_adc_counts = digis.has_adc_counts;
    traits_.has_acts_cells = digis.has_acts_cells;
    note_links(events_.links(), traits_);
    summarise_files(digis.files, "digis", invocation);
    summarise_files(events_.links().files, "links", invocation);
    summarise_files(events_.joined_files(), "hits, truth or particles", invocation);
  }

  [[nodiscard]] const io::EventKeys* keys() const override { return &events_.digis(); }

  [[nodiscard]] std::unique_ptr<runtime::PixelOutputs> run(
      const runtime::PixelChain& chain, const io::PixelBatch& batch) const override {
    return chain.run_columns(runtime::columns_of(batch.digis), links_of(batch));
  }

  void summarise(Invocation& invocation) override {
    Json& summary = invocation.summary();
    if (events_.has_packed_module_ids()) summary["module_ids"] = packed_ids;
    if (const auto bits = events_.channel_bits()) summary["channel_bits"] = *bits;
    if (events_.digis().invalid != 0) summary["invalid_digis"] = events_.digis().invalid;
    summary["digis"] = events_.digis().store.size() - events_.digis().invalid;
  }
};

class HitSource : public TableSource<io::HitEvents> {
 public:
  HitSource(const io::PixelFiles& files, const io::Geometry* geometry,
            std::optional<double> units_per_cm, Invocation& invocation)
      : TableSource(files, geometry, units_per_cm) {
    traits_.kind = InputKind::hits;
    traits_.path = events_.keys().files.front().path;
    traits_.size = events_.size();
    traits_.hit_fields = events_.fields();
    traits_.has_pt = events_.has_pt();
    if (events_.fields().particle) {
      traits_.truth_path =
          events_.truth_files().empty() ? traits_.path : events_.truth_files().front().path;
    }
    summarise_files(events_.keys().files, "hits", invocation);
    summarise_files(events_.truth_files(), "truth", invocation);
  }

  [[nodiscard]] const io::EventKeys* keys() const override { return &events_.keys(); }
  [[nodiscard]] const io::HitEvents* hits() const override { return &events_; }

  [[nodiscard]] std::unique_ptr<runtime::PixelOutputs> run(
      const runtime::PixelChain& chain, const io::PixelBatch& batch) const override {
    const io::MeasuredHitTable& hits = batch.hits;
    return chain.run_hits({hits.event_offsets, hits.layer, hits.x, hits.y, hits.z,
                           std::span(hits.module), hits.sigma_x, hits.sigma_y, hits.length,
                           hits.least_pixel, hits.r, hits.iphi, hits.particle});
  }

  void summarise(Invocation& invocation) override {
    Json& summary = invocation.summary();
    if (events_.fields().module && !events_.detector().has_own_ids)
      summary["module_ids"] = packed_ids;
    summary["unit"] = events_.detector().units_per_cm == 1 ? "cm" : "mm";
    summary["hits"] = events_.size();
  }
};

class RawSource : public PixelSource {
 public:
  RawSource(const io::PixelFiles& files, const io::Geometry* geometry, std::size_t modules,
            bool has_adc_counts, Invocation& invocation)
      : events_(files, geometry, modules) {
    traits_.kind = InputKind::raw;
    traits_.path = files.digis.front().path;
    traits_.size = events_.reader().bytes() / 4;
    traits_.has_adc_counts = has_adc_counts;
    note_links(events_.links(), traits_);
    summarise_files(events_.links().files, "links", invocation);
  }

  [[nodiscard]] const io::EventKeys* keys() const override { return nullptr; }
  bool at_end() override { return events_.reader().at_end(); }
  double done() override { return events_.reader().done(); }

  std::size_t next(std::int64_t rows, bool with_pt, io::PixelBatch* batch) override {
    io::PixelBatch& next = batch != nullptr ? *batch : passed_;
    if (events_.next(rows, next) && batch != nullptr) events_.load_links(with_pt, next);
    return next.events.size();
  }

  [[nodiscard]] std::unique_ptr<runtime::PixelOutputs> run(
      const runtime::PixelChain& chain, const io::PixelBatch& batch) const override {
    return chain.run_raw(runtime::columns_of(batch.raw), links_of(batch));
  }

  void summarise(Invocation& invocation) override {
    summarise_files(events_.reader().files(), "raw events", invocation);
  }

 private:
  io::RawEvents events_;
  io::PixelBatch passed_;
};

}  // namespace

std::unique_ptr<PixelSource> digi_source(const io::PixelFiles& files, const io::Geometry* geometry,
                                         Invocation& invocation) {
  return std::make_unique<DigiSource>(files, geometry, invocation);
}

std::unique_ptr<PixelSource> hit_source(const io::PixelFiles& files, const io::Geometry* geometry,
                                        std::optional<double> units_per_cm,
                                        Invocation& invocation) {
  return std::make_unique<HitSource>(files, geometry, units_per_cm, invocation);
}

std::unique_ptr<PixelSource> raw_source(const io::PixelFiles& files, const io::Geometry* geometry,
                                        std::size_t modules, bool has_adc_counts,
                                        Invocation& invocation) {
  return std::make_unique<RawSource>(files, geometry, modules, has_adc_counts, invocation);
}

}  // namespace isokern::cli
