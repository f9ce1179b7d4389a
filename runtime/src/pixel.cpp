#include <algorithm>
#include <isokern/pixel/hit_table.hpp>
#include <isokern/runtime/pixel.hpp>

#include "dispatch.hpp"
#include "pixel_numbering.hpp"
#include "pixel_outputs.hpp"
#include "pixel_survey.hpp"

namespace isokern::runtime {
namespace {

using detail::require;

template <class T>
const T& needed(const std::optional<T>& part, const char* message) {
  if (!part) throw InvalidArgument(message);
  return *part;
}

/// A PixelSetup in the memory of a backend.
template <class Exec>
struct Prepared {
  Prepared(const Exec& its_exec, Schedule its_schedule, const PixelSetup& setup)
      : exec(its_exec),
        schedule(its_schedule),
        options{setup.clustering, setup.hits.value_or(pixel::HitOptions()), setup.pairs,
                setup.doublets, setup.tracks},
        measured(setup.measured),
        listed{setup.lists_doublets, setup.lists_connections, setup.lists_labels,
               setup.lists_words},
        has_geometry(!setup.modules.empty()),
        finds_hits(setup.hits.has_value()),
        shares_by_particle(setup.shares_by_particle),
        numbers_sparse_ids(setup.numbers_sparse_ids),
        checks_barrel_layers(setup.checks_barrel_layers) {
    if (has_geometry) detector = pixel::Detector<Exec>(exec, setup.modules);
    if (finds_hits) survey = survey_of(setup.modules);
    // Ids that count from 0 need no search.
    if (!setup.module_ids.empty() && setup.module_ids.back() >= setup.module_ids.size()) {
      module_ids = to_device(exec, setup.module_ids);
    }
    if (setup.cabling.empty()) return;
    readout.emplace(exec, setup.cabling, setup.gains ? &*setup.gains : nullptr, setup.modules);
    if (has_geometry) return;
    const std::int64_t highest = std::ranges::max(setup.cabling, {}, &pixel::Chip::module).module;
    require(highest < most_unlisted_modules, "a chip is in module ", highest,
            ", but without a geometry modules are numbered from 0 to at most ",
            most_unlisted_modules - 1);
    detector = pixel::Detector<Exec>(highest + 1);
  }

  Exec exec;
  Schedule schedule;
  pixel::ChainOptions options;
  std::optional<pixel::MeasuredHitOptions> measured;
  Listed listed;
  bool has_geometry, finds_hits, shares_by_particle, numbers_sparse_ids, checks_barrel_layers;
  pixel::Detector<Exec> detector{0};
  HitSurvey survey;
  Array<const std::uint64_t, Exec> module_ids;
  std::optional<pixel::Readout<Exec>> readout;
};

/// Gives each row of a table of hits the one particle that the table names.
struct LeadAlone {
  const std::uint64_t* particle;
  pixel::Leaders* leaders;

  ISOKERN_INLINE void operator()(std::int64_t row) const {
    leaders[row] = {particle[row], pixel::noise, particle[row] == pixel::noise ? 0U : 1U, 0};
  }
};

/// One batch on its way through the stages.
template <class Exec>
class Batch {
 public:
  Batch(const Prepared<Exec>& chain, std::span<const std::int64_t> event_offsets)
      : chain_(chain),
        exec_(chain.exec),
        call_(exec_, chain.schedule),
        outputs_(std::make_unique<OutputsOn<Exec>>(exec_, chain.schedule, chain.listed)),
        stages_(outputs_->stages()),
        found_(outputs_->arrays),
        detector_(outputs_->detector),
        listed_(chain.module_ids) {
    detector_ = chain.detector;
    found_.events = std::ssize(event_offsets) - 1;
  }

  void take(const DigiColumns& digis) {
    name_modules(digis.module);
    digis_ = brought<pixel::Digis<Exec>>(digis);
  }

  void unpack(const RawColumns& raw) {
    const auto& readout = needed(chain_.readout, "raw events need a cabling");
    const pixel::RawEvents<Exec> events{{raw.event_offsets.begin(), raw.event_offsets.end()},
                                        call_.input(raw.blocks),
                                        call_.input(raw.words)};
    pixel::unpack(exec_, events, readout, stages_.words);
    outputs_->note_words();
    digis_ = stages_.words.digis();
  }

  void find_duplicates() {
    found_.status =
        pixel::find_duplicates(exec_, digis_, detector_, chain_.options.clusters.duplicates,
                               stages_.clusters.duplicates, call_.workspace());
    outputs_->note_duplicates();
  }

  void find_hits(const PixelOutputs& clustered) {
    require(chain_.finds_hits, "hits need a geometry");
    const auto* earlier = dynamic_cast<const OutputsOn<Exec>*>(&clustered);
    require(earlier != nullptr, "the clusters were found on another backend");
    pixel::find_hits(exec_, digis_, outputs_->share_clusters(*earlier), detector_,
                     chain_.options.hits, stages_.hits, call_.workspace());
    note_hits_of_clusters();
  }

  /// Every stage after the digis.
  void reconstruct(const std::optional<LinkColumns>& links) {
    const pixel::ChainOptions& options = chain_.options;
    require(chain_.finds_hits || options.pairs.empty(), "layer pairs need hits");
    if (options.pairs.empty()) {
      found_.status = pixel::find_clusters(exec_, digis_, detector_, options.clusters,
                                           stages_.clusters, call_.workspace());
      if (chain_.finds_hits) {
        pixel::find_hits(exec_, digis_, stages_.clusters, detector_, options.hits, stages_.hits,
                         call_.workspace());
      }
    } else {
      found_.status =
          pixel::reconstruct<Exec>(exec_, digis_, detector_, options, stages_, call_.workspace());
      outputs_->note(TrackStage::doublets);
      if (options.tracks) {
        outputs_->note(TrackStage::connections);
        outputs_->note(TrackStage::selection);
      }
    }
    outputs_->note_clusters();
    if (chain_.finds_hits) note_hits_of_clusters();
    if (links) associate(*links);
  }

  /// Every stage from a table of hits on.
  void reconstruct(const HitColumns& hits) {
    const auto& hit_options = needed(chain_.measured, "this chain is not set up for measured hits");
    name_modules(hits.module);
    const pixel::MeasuredHits<Exec> measured{{hits.event_offsets.begin(), hits.event_offsets.end()},
                                             call_.input(hits.layer),
                                             call_.input(hits.x),
                                             call_.input(hits.y),
                                             call_.input(hits.z),
                                             numbers_of(hits.module),
                                             call_.input(hits.sigma_x),
                                             call_.input(hits.sigma_y),
                                             call_.input(hits.length),
                                             call_.input(hits.least_pixel),
                                             call_.input(hits.r),
                                             call_.input(hits.iphi)};
    pixel::order_hits(exec_, measured, detector_, hit_options, stages_.hits, call_.workspace());
    outputs_->note_hits();
    outputs_->sampled = survey_of(exec_, stages_.hits, call_.workspace());
    outputs_->checks_barrel_layers = chain_.checks_barrel_layers;
    if (!hits.particle.empty()) label_rows(hits.particle, hits.x.size());
    const pixel::ChainOptions& options = chain_.options;
    if (options.pairs.empty()) return;
    outputs_->run_up_to(
        {options.tracks ? TrackStage::selection : TrackStage::doublets, options.pairs,
         options.doublets, options.tracks.value_or(pixel::TrackOptions())},
        call_.workspace());
  }

  std::unique_ptr<PixelOutputs> finish() {
    call_.finish();
    return std::move(outputs_);
  }

 private:
  void note_hits_of_clusters() {
    outputs_->note_hits();
    outputs_->sampled = chain_.survey;
  }

  void associate(const LinkColumns& links) {
    pixel::associate(exec_, digis_, stages_.clusters, brought<pixel::Links<Exec>>(links),
                     stages_.association, call_.workspace());
    each_association_column(found_.association, stages_.association, point_to);
    if (!chain_.shares_by_particle) return;
    pixel::list_by_particle(exec_, stages_.clusters, stages_.association, stages_.by_particle,
                            call_.workspace());
    point_to(found_.association.by_particle, stages_.by_particle);
  }

  void label_rows(std::span<const std::uint64_t> particle, std::size_t rows) {
    detail::require_size("particle", particle.size(), rows);
    GrowingArray<pixel::Leaders, Exec>& leaders = stages_.association.leaders;
    leaders.resize(exec_, rows);
    detail::for_each("isokern::runtime::pixel::label_rows", exec_, std::ssize(particle),
                     LeadAlone{call_.input(particle).data(), leaders.data()});
    point_to(found_.association.leaders, leaders);
  }

  /// Without a geometry, makes the detector that `ids` imply.
  void name_modules(const ModuleIds& ids) {
    if (chain_.has_geometry) return;
    NamedModules named = std::visit(
        [&](auto own) {
          return named_modules(call_, own, found_.events, chain_.numbers_sparse_ids);
        },
        ids);
    detector_ = pixel::Detector<Exec>(named.count);
    found_.module_ids = std::move(named.ids);
    listed_ = call_.input(std::span<const std::uint64_t>(found_.module_ids));
  }

  Array<const std::uint32_t, Exec> numbers_of(const ModuleIds& ids) {
    return std::visit([&](auto own) { return module_numbers(call_, own, listed_); }, ids);
  }

  template <class Arrays, class Value>
  Arrays brought(const PixelColumns<Value>& columns) {
    return {{columns.event_offsets.begin(), columns.event_offsets.end()},
            numbers_of(columns.module),
            call_.input(columns.row),
            call_.input(columns.col),
            call_.input(columns.value)};
  }

  const Prepared<Exec>& chain_;
  const Exec& exec_;
  Call<Exec> call_;
  std::unique_ptr<OutputsOn<Exec>> outputs_;
  PixelStages<Exec>& stages_;
  PixelResultsInPlace& found_;
  pixel::Detector<Exec>& detector_;
  Array<const std::uint64_t, Exec> listed_;
  pixel::Digis<Exec> digis_;
};

template <class Exec>
class ChainOn final : public PixelChain {
 public:
  ChainOn(const Exec& exec, Schedule schedule, const PixelSetup& setup)
      : chain_(exec, schedule, setup) {}

  [[nodiscard]] std::unique_ptr<PixelOutputs> run_columns(
      const DigiColumns& digis, const std::optional<LinkColumns>& links) const override {
    Batch<Exec> batch(chain_, digis.event_offsets);
    batch.take(digis);
    batch.reconstruct(links);
    return batch.finish();
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> run_raw(
      const RawColumns& raw, const std::optional<LinkColumns>& links) const override {
    Batch<Exec> batch(chain_, raw.event_offsets);
    batch.unpack(raw);
    batch.reconstruct(links);
    return batch.finish();
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> run_hits(const HitColumns& hits) const override {
    Batch<Exec> batch(chain_, hits.event_offsets);
    batch.reconstruct(hits);
    return batch.finish();
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> unpack(const RawColumns& raw) const override {
    Batch<Exec> batch(chain_, raw.event_offsets);
    batch.unpack(raw);
    return batch.finish();
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> find_duplicates(
      const DigiColumns& digis) const override {
    Batch<Exec> batch(chain_, digis.event_offsets);
    batch.take(digis);
    batch.find_duplicates();
    return batch.finish();
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> find_hits(const PixelOutputs& clustered,
                                                        const DigiColumns& digis) const override {
    Batch<Exec> batch(chain_, digis.event_offsets);
    batch.take(digis);
    batch.find_hits(clustered);
    return batch.finish();
  }

 private:
  Prepared<Exec> chain_;
};

}  // namespace

std::unique_ptr<PixelChain> pixel_chain(Backend backend, const PixelSetup& setup) {
  const std::vector<std::uint64_t>& ids = setup.module_ids;
  require(setup.hits || setup.measured || setup.pairs.empty(), "layer pairs need hits");
  require(!setup.tracks || !setup.pairs.empty(), "tracks need layer pairs");
  require(!setup.gains || !setup.cabling.empty(), "gains need a cabling");
  if (!ids.empty()) detail::require_size("module_ids", ids.size(), setup.modules.size());
  require(std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end(),
          "module_ids must rise");
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<PixelChain> {
    return std::make_unique<ChainOn<Exec>>(exec, backend.schedule, setup);
  });
}

}  // namespace isokern::runtime
