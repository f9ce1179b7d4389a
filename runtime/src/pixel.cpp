#include <algorithm>
#include <isokern/runtime/pixel.hpp>

#include "dispatch.hpp"
#include "pixel_numbering.hpp"
#include "pixel_stages.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
class OutputsOn final : public PixelOutputs {
 public:
  OutputsOn(const Exec& exec, Schedule schedule)
      : stages(schedule), exec_(exec), schedule_(schedule) {}

  [[nodiscard]] const PixelResultsInPlace& in_place() const override { return arrays; }
  [[nodiscard]] PixelResultsInPlace on_host(const PixelParts&) const override {
    return detail::is_gpu<Exec> ? pinned_copy(exec_, schedule_, arrays, stages->mirror) : arrays;
  }
  [[nodiscard]] PixelResults fetch(const PixelParts&) const override {
    return host_copy(exec_, schedule_, arrays);
  }
  [[nodiscard]] std::unique_ptr<PixelOutputs> go_on(const TrackStep&) const override {
    throw InvalidArgument("tracks are only declared");
  }

  /// Two are kept, since a caller's loop holds the last results while it asks for the next.
  Lease<PixelStages<Exec>, 2> stages;
  PixelResultsInPlace arrays;

 private:
  Exec exec_;
  Schedule schedule_;
};

/// A PixelSetup in the memory of a backend.
template <class Exec>
struct Prepared {
  Exec exec;
  Schedule schedule;
  PixelSetup setup;
  pixel::Detector<Exec> detector;
  Array<const std::uint64_t, Exec> module_ids;
};

/// One batch on its way through the stages.
template <class Exec>
class Batch {
 public:
  Batch(const Prepared<Exec>& chain, const DigiColumns& digis)
      : exec_(chain.exec),
        setup_(chain.setup),
        call_(exec_, chain.schedule),
        outputs_(std::make_unique<OutputsOn<Exec>>(exec_, chain.schedule)),
        stages_(*outputs_->stages),
        found_(outputs_->arrays),
        detector_(chain.detector),
        listed_(chain.module_ids) {
    found_.events = std::ssize(digis.event_offsets) - 1;
    if (setup_.modules.empty()) name_modules(digis.module);
    digis_ = brought<pixel::Digis<Exec>>(digis);
  }

  void find_duplicates() {
    pixel::Duplicates<Exec>& duplicates = stages_.clusters.duplicates;
    found_.status = pixel::find_duplicates(exec_, digis_, detector_, setup_.clustering.duplicates,
                                           duplicates, call_.workspace());
    each_duplicates_column(found_.duplicates, duplicates, point_to);
  }

  void find_clusters() {
    found_.status = pixel::find_clusters(exec_, digis_, detector_, setup_.clustering,
                                         stages_.clusters, call_.workspace());
    each_duplicates_column(found_.duplicates, stages_.clusters.duplicates, point_to);
    each_clusters_column(found_.clusters, stages_.clusters, point_to);
  }

  void associate(const LinkColumns& links) {
    pixel::associate(exec_, digis_, stages_.clusters, brought<pixel::Links<Exec>>(links),
                     stages_.association, call_.workspace());
    each_association_column(found_.association, stages_.association, point_to);
    if (!setup_.shares_by_particle) return;
    pixel::list_by_particle(exec_, stages_.clusters, stages_.association, stages_.by_particle,
                            call_.workspace());
    point_to(found_.association.by_particle, stages_.by_particle);
  }

  void find_hits(const pixel::HitOptions& options) {
    pixel::find_hits(exec_, digis_, stages_.clusters, detector_, options, stages_.hits,
                     call_.workspace());
    each_hits_column(found_.hits, stages_.hits, point_to);
  }

  void find_doublets() {
    pixel::find_doublets(exec_, stages_.hits, setup_.pairs, setup_.doublets, stages_.doublets,
                         call_.workspace());
    each_doublets_column(found_.doublets, stages_.doublets, point_to);
    if (!setup_.lists_doublets) found_.doublets.list = {};
  }

  std::unique_ptr<PixelOutputs> finish() {
    call_.finish();
    return std::move(outputs_);
  }

 private:
  void name_modules(const ModuleIds& ids) {
    NamedModules named = std::visit(
        [&](auto own) {
          return named_modules(call_, own, found_.events, setup_.numbers_sparse_ids);
        },
        ids);
    detector_ = pixel::Detector<Exec>(named.count);
    found_.module_ids = std::move(named.ids);
    listed_ = call_.input(std::span<const std::uint64_t>(found_.module_ids));
  }

  template <class Arrays, class Value>
  Arrays brought(const PixelColumns<Value>& columns) {
    return {
        {columns.event_offsets.begin(), columns.event_offsets.end()},
        std::visit([&](auto ids) { return module_numbers(call_, ids, listed_); }, columns.module),
        call_.input(columns.row),
        call_.input(columns.col),
        call_.input(columns.value)};
  }

  const Exec& exec_;
  const PixelSetup& setup_;
  Call<Exec> call_;
  std::unique_ptr<OutputsOn<Exec>> outputs_;
  PixelStages<Exec>& stages_;
  PixelResultsInPlace& found_;
  pixel::Detector<Exec> detector_;
  Array<const std::uint64_t, Exec> listed_;
  pixel::Digis<Exec> digis_;
};

template <class Exec>
class ChainOn final : public PixelChain {
 public:
  ChainOn(const Exec& exec, Schedule schedule, const PixelSetup& setup)
      : chain_{exec, schedule, setup, pixel::Detector<Exec>(0), {}} {
    if (!setup.modules.empty()) chain_.detector = pixel::Detector<Exec>(exec, setup.modules);
    // Ids that count from 0 need no search.
    if (!setup.module_ids.empty() && setup.module_ids.back() >= setup.module_ids.size()) {
      chain_.module_ids = to_device(exec, setup.module_ids);
    }
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> run_columns(
      const DigiColumns& digis, const std::optional<LinkColumns>& links) const override {
    Batch<Exec> batch(chain_, digis);
    batch.find_clusters();
    if (links) batch.associate(*links);
    if (chain_.setup.hits) batch.find_hits(*chain_.setup.hits);
    if (!chain_.setup.pairs.empty()) batch.find_doublets();
    return batch.finish();
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> run_raw(
      const RawColumns&, const std::optional<LinkColumns>&) const override {
    throw InvalidArgument("unpacking is only declared");
  }
  [[nodiscard]] std::unique_ptr<PixelOutputs> unpack(const RawColumns&) const override {
    throw InvalidArgument("unpacking is only declared");
  }
  [[nodiscard]] std::unique_ptr<PixelOutputs> run_hits(const HitColumns&) const override {
    throw InvalidArgument("measured hits are only declared");
  }

  [[nodiscard]] std::unique_ptr<PixelOutputs> find_duplicates(
      const DigiColumns& digis) const override {
    Batch<Exec> batch(chain_, digis);
    batch.find_duplicates();
    return batch.finish();
  }

 private:
  Prepared<Exec> chain_;
};

}  // namespace

std::unique_ptr<PixelChain> pixel_chain(Backend backend, const PixelSetup& setup) {
  const std::vector<std::uint64_t>& ids = setup.module_ids;
  detail::require(setup.hits || setup.pairs.empty(), "layer pairs need hits");
  if (!ids.empty()) detail::require_size("module_ids", ids.size(), setup.modules.size());
  detail::require(std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end(),
                  "module_ids must rise");
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<PixelChain> {
    return std::make_unique<ChainOn<Exec>>(exec, backend.schedule, setup);
  });
}

}  // namespace isokern::runtime
