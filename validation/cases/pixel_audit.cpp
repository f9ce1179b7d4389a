#include "validation/cases/pixel_audit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "validation/cases/track_audit.hpp"
#include "validation/reference/pixel.hpp"

namespace isokern::cases {
namespace {

/// Within the rounding of a float32, and of float64 sums near zero.
bool close(float value, double exact) {
  return std::abs(value - exact) <= 1e-7 * std::abs(exact) + 1e-9;
}

std::string complaint(const std::string& what, std::int64_t event) {
  return "wrong " + what + " in event " + std::to_string(event);
}

/// Each test is given that those before it passed.
class EventAudit {
 public:
  EventAudit(const runtime::PixelSetup& setup, const pixel::DigiTable& digis,
             const runtime::PixelResults& results, std::int64_t event)
      : setup_(setup),
        results_(results),
        event_(event),
        first_digi_(digis.event_offsets[event]),
        first_(results.clusters.first_of(event)),
        end_(results.clusters.first_of(event + 1)) {
    std::vector<reference::Digi> own;
    for (std::int64_t k = first_digi_; k < digis.event_offsets[event + 1]; ++k) {
      own.push_back({digis.module[k], digis.row[k], digis.col[k], digis.charge[k]});
    }
    expected_ = reference::flood_fill(own, setup.modules, setup.clustering);
  }

  [[nodiscard]] bool status_agrees() const {
    const std::int64_t reported = results_.status.digi - first_digi_;
    if (expected_.first_fault < 0) return reported < 0 || reported >= std::ssize(expected_.keep);
    return !results_.status.ok() && (reported < 0 || reported == expected_.first_fault);
  }

  [[nodiscard]] bool duplicates_agree() const {
    const std::size_t modules = setup_.modules.size();
    std::vector<pixel::Repeats> repeats(modules);
    for (const auto& [module, its] : expected_.repeats) repeats[module] = its;
    return std::ranges::equal(
               repeats,
               std::span(results_.duplicates.repeats).subspan(event_ * modules, modules)) &&
           std::ranges::equal(
               expected_.keep,
               std::span(results_.duplicates.keep).subspan(first_digi_, expected_.keep.size()));
  }

  [[nodiscard]] bool clusters_agree() const {
    const runtime::PixelResults::Clusters& found = results_.clusters;
    if (end_ - first_ != expected_.clusters.size()) return false;
    for (std::uint32_t k = first_; k < end_; ++k) {
      const reference::Cluster& cluster = expected_.clusters[k - first_];
      const std::int64_t slot = event_ * found.modules + cluster.module;
      if (found.module[k] != cluster.module || found.charge[k] != cluster.charge ||
          found.first_digi[k] != first_digi_ + cluster.first_digi || found.box[k] != cluster.box ||
          found.size[k] != cluster.pixels.size() || k < found.module_offsets[slot] ||
          k >= found.module_offsets[slot + 1]) {
        return false;
      }
    }
    return std::ranges::equal(
        expected_.of_digi, std::span(found.of_digi).subspan(first_digi_, expected_.of_digi.size()),
        {}, [&](std::int32_t own) { return own < 0 ? own : own + static_cast<int>(first_); });
  }

  [[nodiscard]] bool association_agrees(const pixel::LinkTable& links) const {
    std::vector<reference::Link> own;
    for (std::int64_t k = links.event_offsets[event_]; k < links.event_offsets[event_ + 1]; ++k) {
      own.push_back({links.module[k], links.row[k], links.col[k], links.particle[k]});
    }
    const runtime::PixelResults::Association& found = results_.association;
    std::vector<pixel::Share> shares;
    std::uint32_t cluster = first_;
    for (auto& ranked : reference::rank_particles(expected_.clusters, own)) {
      if (found.offsets[cluster + 1] - found.offsets[cluster] != ranked.size()) return false;
      for (const pixel::Share& share : ranked) {
        shares.push_back({share.particle, cluster, share.pixels});
      }
      ranked.resize(2);
      const pixel::Leaders leaders{ranked[0].particle, ranked[1].particle, ranked[0].pixels,
                                   ranked[1].pixels};
      if (found.leaders[cluster++] != leaders) return false;
    }
    const auto listed_in = [&](std::span<const pixel::Share> list) {
      return std::ranges::equal(shares, list.subspan(found.offsets[first_], shares.size()));
    };
    if (!listed_in(found.shares)) return false;
    std::ranges::stable_sort(shares, {}, &pixel::Share::particle);
    return !setup_.shares_by_particle || listed_in(found.by_particle);
  }

  [[nodiscard]] bool hits_agree(const pixel::HitOptions& options) const {
    const runtime::PixelResults::Hits& hits = results_.hits;
    std::pair<std::int64_t, std::uint32_t> previous{-1, 0};
    for (std::uint32_t hit = first_; hit < end_; ++hit) {
      if (hits.cluster[hit] < first_ || hits.cluster[hit] >= end_) return false;
      const reference::Cluster& cluster = expected_.clusters[hits.cluster[hit] - first_];
      const pixel::Module& module = setup_.modules[cluster.module];
      const auto [local_x, local_y, x, y, z] = reference::locate(cluster, module, options);
      const double iphi = std::atan2(y, x) * 32768 / std::numbers::pi;
      const std::int64_t bin = (event_ * hits.layers + module.layer) * pixel::phi_bins +
                               (hits.iphi[hit] + 32768) * pixel::phi_bins / 65536;
      const std::pair order{bin, hits.cluster[hit]};
      if (!close(hits.local_x[hit], local_x) || !close(hits.local_y[hit], local_y) ||
          !close(hits.x[hit], x) || !close(hits.y[hit], y) || !close(hits.z[hit], z) ||
          !close(hits.r[hit], std::hypot(x, y)) ||
          std::abs(std::remainder(hits.iphi[hit] - iphi, 65536)) > 0.50001 || order <= previous ||
          hit < hits.bin_offsets[bin] || hit >= hits.bin_offsets[bin + 1]) {
        return false;
      }
      previous = order;
    }
    return true;
  }

  [[nodiscard]] bool shapes_agree() const {
    const runtime::PixelResults::Hits& hits = results_.hits;
    for (std::uint32_t hit = first_; hit < end_; ++hit) {
      const reference::Cluster& cluster = expected_.clusters[hits.cluster[hit] - first_];
      const pixel::Module& module = setup_.modules[cluster.module];
      const auto [sigma_x, sigma_y, length, least_pixel] = reference::shape_of(cluster, module);
      if (hits.module[hit] != cluster.module || hits.layer[hit] != module.layer ||
          !close(hits.sigma_x[hit], sigma_x) || !close(hits.sigma_y[hit], sigma_y) ||
          hits.length[hit] != length || hits.least_pixel[hit] != least_pixel) {
        return false;
      }
    }
    return true;
  }

 private:
  const runtime::PixelSetup& setup_;
  const runtime::PixelResults& results_;
  std::int64_t event_;
  std::int64_t first_digi_;
  std::uint32_t first_;  ///< Of the event's clusters, and of its hits.
  std::uint32_t end_;
  reference::Clustering expected_;
};

}  // namespace

std::string audit(const runtime::PixelSetup& setup, const pixel::DigiTable& digis,
                  const pixel::LinkTable* links, const runtime::PixelResults& results,
                  std::int64_t stride) {
  if (!std::ranges::is_sorted(results.clusters.module_offsets) ||
      !std::ranges::is_sorted(results.hits.bin_offsets) ||
      results.clusters.first_of(digis.events()) != results.clusters.module.size()) {
    return "the offsets are broken";
  }
  for (std::int64_t event = 0; event < digis.events(); event += stride) {
    const EventAudit own(setup, digis, results, event);
    const auto wrong = [&](const std::string& what) { return complaint(what, event); };
    if (!own.status_agrees()) return wrong("status");
    if (!own.duplicates_agree()) return wrong("duplicates");
    if (!own.clusters_agree()) return wrong("clusters");
    if (links != nullptr && !own.association_agrees(*links)) return wrong("association");
    if (setup.hits && !own.hits_agree(*setup.hits)) return wrong("hits");
    if (setup.hits && !own.shapes_agree()) return wrong("shapes");
    const std::string stage = wrong_track_stage(setup, results, event);
    if (!stage.empty()) return wrong(stage);
  }
  return "";
}

std::string audit_from_hits(const runtime::PixelSetup& setup, const runtime::PixelResults& results,
                            std::int64_t stride) {
  for (std::int64_t event = 0; event < results.events; event += stride) {
    const std::string stage = wrong_track_stage(setup, results, event);
    if (!stage.empty()) return complaint(stage, event);
  }
  return "";
}

}  // namespace isokern::cases
