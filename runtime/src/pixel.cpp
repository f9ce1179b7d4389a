#include <algorithm>
#include <isokern/runtime/pixel.hpp>

#include "dispatch.hpp"
#include "pixel_copies.hpp"

namespace isokern::runtime {
namespace {

std::size_t modules_named_by(const DigiColumns& digis) {
  std::size_t count = 0;
  for (const std::size_t module : fetch(digis.module)) {
    if (module != pixel::invalid_module) count = std::max(count, module + 1);
  }
  constexpr std::size_t most = std::size_t{1} << 24;
  detail::require(count <= most, "a digi is in module ", count - 1,
                  ", but without a geometry modules are numbered from 0 to at most ", most - 1);
  return count;
}

template <class Exec>
class ChainOn final : public PixelChain {
 public:
  ChainOn(const Exec& exec, const PixelSetup& setup)
      : exec_(exec), setup_(setup), detector_(exec, setup.modules) {}

  PixelResults run_columns(const DigiColumns& table,
                           const std::optional<LinkColumns>& links) override {
    detail::WorkspaceScope<Exec> scope(exec_, workspace_);
    const pixel::Digis<Exec> digis = begin_batch(table, scope);
    PixelResults results;
    results.events = std::ssize(table.event_offsets) - 1;
    results.status = pixel::find_clusters(exec_, digis, detector_, setup_.clustering, clusters_,
                                          workspace_, setup_.schedule);
    results.duplicates = host_copy(exec_, clusters_.duplicates);
    results.clusters = host_copy(exec_, clusters_);
    if (links) results.association = associate(digis, reached<pixel::Links<Exec>>(*links, scope));
    if (!setup_.hits) return results;
    pixel::find_hits(exec_, digis, clusters_, detector_, *setup_.hits, hits_, workspace_,
                     setup_.schedule);
    results.hits = host_copy(exec_, hits_);
    if (setup_.pairs.empty()) return results;
    pixel::find_doublets(exec_, hits_, setup_.pairs, setup_.doublets, doublets_, workspace_,
                         setup_.schedule);
    results.doublets = host_copy(exec_, doublets_);
    return results;
  }

  PixelResults find_duplicates(const DigiColumns& table) override {
    detail::WorkspaceScope<Exec> scope(exec_, workspace_);
    const pixel::Digis<Exec> digis = begin_batch(table, scope);
    PixelResults results;
    results.events = std::ssize(table.event_offsets) - 1;
    results.status = pixel::find_duplicates(exec_, digis, detector_, setup_.clustering.duplicates,
                                            clusters_.duplicates, workspace_, setup_.schedule);
    results.duplicates = host_copy(exec_, clusters_.duplicates);
    return results;
  }

 private:
  template <class Arrays, class Value>
  static Arrays reached(const PixelColumns<Value>& columns, detail::WorkspaceScope<Exec>& scope) {
    return {{columns.event_offsets.begin(), columns.event_offsets.end()},
            reach(columns.module, scope),
            reach(columns.row, scope),
            reach(columns.col, scope),
            reach(columns.value, scope)};
  }

  pixel::Digis<Exec> begin_batch(const DigiColumns& table, detail::WorkspaceScope<Exec>& scope) {
    if (setup_.modules.empty()) {
      detector_ = pixel::Detector<Exec>(exec_, std::vector<pixel::Module>(modules_named_by(table)));
    }
    return reached<pixel::Digis<Exec>>(table, scope);
  }

  PixelAssociation associate(const pixel::Digis<Exec>& digis, const pixel::Links<Exec>& links) {
    pixel::associate(exec_, digis, clusters_, links, association_, workspace_);
    PixelAssociation copy = host_copy(exec_, association_);
    if (setup_.shares_by_particle) {
      pixel::list_by_particle(exec_, clusters_, association_, by_particle_, workspace_);
      copy.by_particle = to_host(exec_, by_particle_);
    }
    return copy;
  }

  Exec exec_;
  PixelSetup setup_;
  pixel::Detector<Exec> detector_;
  Workspace<Exec> workspace_;
  pixel::Clusters<Exec> clusters_;
  pixel::Hits<Exec> hits_;
  pixel::Association<Exec> association_;
  GrowingArray<pixel::Share, Exec> by_particle_;
  pixel::Doublets<Exec> doublets_;
};

}  // namespace

std::unique_ptr<PixelChain> pixel_chain(Backend backend, const PixelSetup& setup) {
  detail::require(setup.hits || setup.pairs.empty(), "layer pairs need hits");
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<PixelChain> {
    return std::make_unique<ChainOn<Exec>>(exec, setup);
  });
}

}  // namespace isokern::runtime
