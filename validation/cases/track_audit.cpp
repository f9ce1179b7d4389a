#include "validation/cases/track_audit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <span>

#include "validation/reference/pixel.hpp"
#include "validation/reference/tracks.hpp"

namespace isokern::cases {
namespace {

using pixel::TrackFit;

std::vector<int> barrel_layers_of(const runtime::PixelSetup& setup) {
  if (setup.modules.empty())
    return setup.measured.value_or(pixel::MeasuredHitOptions()).barrel_layers;
  std::map<int, double> across_the_beam;
  for (const pixel::Module& module : setup.modules) {
    across_the_beam[module.layer] += std::hypot(module.w[0], module.w[1]) - std::abs(module.w[2]);
  }
  std::vector<int> layers;
  for (const auto& [layer, excess] : across_the_beam) {
    if (excess > 0) layers.push_back(layer);
  }
  return layers;
}

/// The parameters and their covariance agree to small parts of the errors.
bool close(const TrackFit& found, const TrackFit& exact) {
  const auto near = [](double difference, double variance) {
    return std::abs(difference) <= 1e-5 * std::sqrt(variance);
  };
  const auto covaries = [&](double TrackFit::* entry, double one, double other) {
    return near(found.*entry - exact.*entry, one * other);
  };
  const auto qpt = [](const TrackFit& fit) { return static_cast<double>(fit.charge) / fit.pt; };
  return found.pt > 0 && near(qpt(found) - qpt(exact), exact.var_qpt) &&
         near(std::sinh(found.eta) - std::sinh(exact.eta), exact.var_cot) &&
         std::abs(found.phi) <= std::numbers::pi &&
         near(std::remainder(found.phi - exact.phi, 2 * std::numbers::pi), exact.var_phi) &&
         near(found.d0 - exact.d0, exact.var_d0) && near(found.z0 - exact.z0, exact.var_z0) &&
         near(found.chi2 - exact.chi2, (1 + exact.chi2) * (1 + exact.chi2)) &&
         covaries(&TrackFit::var_phi, exact.var_phi, exact.var_phi) &&
         covaries(&TrackFit::var_d0, exact.var_d0, exact.var_d0) &&
         covaries(&TrackFit::var_qpt, exact.var_qpt, exact.var_qpt) &&
         covaries(&TrackFit::cov_phi_d0, exact.var_phi, exact.var_d0) &&
         covaries(&TrackFit::cov_phi_qpt, exact.var_phi, exact.var_qpt) &&
         covaries(&TrackFit::cov_d0_qpt, exact.var_d0, exact.var_qpt) &&
         covaries(&TrackFit::var_cot, exact.var_cot, exact.var_cot) &&
         covaries(&TrackFit::var_z0, exact.var_z0, exact.var_z0) &&
         covaries(&TrackFit::cov_cot_z0, exact.var_cot, exact.var_z0);
}

/// Each test is given that those before it passed. The references count from 0 in the event.
class TrackAudit {
 public:
  TrackAudit(const runtime::PixelSetup& setup, const runtime::PixelResults& results,
             std::int64_t event)
      : setup_(setup),
        results_(results),
        event_(event),
        barrel_layers_(barrel_layers_of(setup)),
        first_hit_(results.hits.first_of(event, 0)),
        first_doublet_(results.doublets.pair_offsets[event * setup.pairs.size()]) {
    for (auto hit = first_hit_; hit < results.hits.first_of(event + 1, 0); ++hit) {
      hits_.push_back(describe(hit));
    }
  }

  [[nodiscard]] bool doublets_agree() {
    std::vector<reference::Hit> own;
    own.reserve(hits_.size());
    for (const reference::TrackHit& hit : hits_) {
      own.push_back(
          {hit.layer, hit.position[2], hit.r, results_.hits.iphi[first_hit_ + own.size()]});
    }
    const auto in_batch = [&](pixel::Doublet doublet) {
      return pixel::Doublet{doublet.inner + first_hit_, doublet.outer + first_hit_};
    };
    const std::int64_t* offset = &results_.doublets.pair_offsets[event_ * setup_.pairs.size()];
    for (const pixel::LayerPair& pair : setup_.pairs) {
      const auto found = std::span(results_.doublets.list).subspan(*offset, offset[1] - *offset);
      auto expected = reference::try_every_pair(own, pair, setup_.doublets);
      std::erase_if(expected, [&](pixel::Doublet doublet) {
        return !passes_size_cuts(hits_[doublet.inner], hits_[doublet.outer],
                                 setup_.doublets.size_cuts);
      });
      if (!std::ranges::equal(expected, found, {}, in_batch)) return false;
      doublets_.insert(doublets_.end(), expected.begin(), expected.end());
      ++offset;
    }
    return true;
  }

  [[nodiscard]] bool connections_agree(const pixel::ConnectionOptions& options) {
    connections_ = reference::connect(hits_, doublets_, options);
    const runtime::PixelResults::Connections& found = results_.connections;
    if (found.offsets.size() != results_.doublets.list.size() + 1) return false;
    std::vector<pixel::Connection> listed;
    for (std::uint32_t doublet = 0; doublet < doublets_.size(); ++doublet) {
      const std::uint32_t* offset = &found.offsets[first_doublet_ + doublet];
      for (std::uint32_t k = *offset; k < offset[1]; ++k) {
        if (found.list.at(k).inner != first_doublet_ + doublet) return false;
        listed.push_back({doublet, found.list[k].outer - first_doublet_});
      }
    }
    return listed == connections_;
  }

  [[nodiscard]] bool fishbone_agrees(const pixel::TrackOptions& options) {
    const std::span found(results_.connections.killed);
    if (!options.with_fishbone) return found.empty();
    killed_ = reference::fishbone(hits_, doublets_, connections_, options.fishbone);
    return found.size() == results_.doublets.list.size() &&
           std::ranges::equal(killed_, found.subspan(first_doublet_, killed_.size()));
  }

  [[nodiscard]] bool ntuplets_agree(pixel::NtupletOptions options) {
    if (options.start_layers.empty()) options.start_layers = usual_start_layers();
    ntuplets_ = reference::follow_paths(hits_, doublets_, connections_, killed_, options);
    const bool fails = std::ssize(ntuplets_) > options.max_ntuplets;
    if (fails) ntuplets_.clear();
    const runtime::PixelResults::Tracks& found = results_.tracks;
    std::size_t track = found.event_offsets[event_];
    if (found.event_offsets[event_ + 1] - track != ntuplets_.size() ||
        (found.status[event_] == pixel::EventStatus::too_many_ntuplets) != fails) {
      return false;
    }
    const auto in_row = [&](const std::vector<std::uint32_t>& rows, std::vector<std::uint32_t> own,
                            std::uint32_t first) {
      if (std::ssize(own) > found.width) return false;
      for (std::uint32_t& index : own) index += first;
      own.resize(found.width, pixel::no_hit);
      return std::ranges::equal(own, std::span(rows).subspan(track * found.width, found.width));
    };
    for (const reference::Ntuplet& ntuplet : ntuplets_) {
      if (found.length[track] != ntuplet.hits.size() ||
          !in_row(found.hits, ntuplet.hits, first_hit_) ||
          !in_row(found.doublets, ntuplet.doublets, first_doublet_)) {
        return false;
      }
      ++track;
    }
    return true;
  }

  [[nodiscard]] bool fits_agree(const pixel::FitOptions& options) const {
    return std::ranges::equal(
        ntuplets_, own(results_.tracks.fit),
        [&](const reference::Ntuplet& ntuplet, const TrackFit& fit) {
          if (ntuplet.fate == pixel::Fate::shorter) {
            return std::isnan(fit.pt) && std::isnan(fit.cov_cot_z0) && fit.charge == 0;
          }
          std::vector<reference::TrackHit> hits;
          hits.reserve(ntuplet.hits.size());
          for (const std::uint32_t hit : ntuplet.hits) hits.push_back(hits_[hit]);
          return close(fit, reference::fit_broken_line(hits, options, has_cms_layers()));
        });
  }

  [[nodiscard]] bool fates_agree(const pixel::QualityOptions& options) const {
    return reference::select(hits_, ntuplets_, own(results_.tracks.fit), options) ==
           own(results_.tracks.fate);
  }

 private:
  [[nodiscard]] reference::TrackHit describe(std::uint32_t k) const {
    const runtime::PixelResults::Hits& hits = results_.hits;
    reference::TrackHit hit{hits.layer[k],  -1,
                            hits.module[k], hits.least_pixel[k],
                            hits.length[k], {hits.x[k], hits.y[k], hits.z[k]},
                            hits.r[k]};
    const auto place = std::ranges::find(barrel_layers_, hit.layer);
    if (place != barrel_layers_.end())
      hit.barrel_rank = static_cast<int>(place - barrel_layers_.begin());
    if (hit.module < setup_.modules.size()) {
      hit.errors = {setup_.modules[hit.module].u, setup_.modules[hit.module].v};
    } else {
      const double phi = std::atan2(hit.position[1], hit.position[0]);
      hit.errors = {{{-std::sin(phi), std::cos(phi), 0}, {std::cos(phi), std::sin(phi), 0}}};
      if (hit.barrel_rank >= 0) hit.errors[1] = {0, 0, 1};
    }
    for (double& component : hit.errors[0]) component *= hits.sigma_x[k];
    for (double& component : hit.errors[1]) component *= hits.sigma_y[k];
    return hit;
  }

  [[nodiscard]] bool has_cms_layers() const {
    return results_.hits.layers == 10 && barrel_layers_ == std::vector{0, 1, 2, 3};
  }

  [[nodiscard]] std::vector<int> usual_start_layers() const {
    if (has_cms_layers()) return {0, 1, 4, 7};
    std::vector<int> all(results_.hits.layers);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  /// The event's part of a column of tracks.
  template <class T>
  [[nodiscard]] std::vector<T> own(const std::vector<T>& column) const {
    const std::vector<std::uint32_t>& offsets = results_.tracks.event_offsets;
    return {column.begin() + offsets[event_], column.begin() + offsets[event_ + 1]};
  }

  const runtime::PixelSetup& setup_;
  const runtime::PixelResults& results_;
  std::int64_t event_;
  std::vector<int> barrel_layers_;
  std::uint32_t first_hit_;
  std::uint32_t first_doublet_;
  std::vector<reference::TrackHit> hits_;
  std::vector<pixel::Doublet> doublets_;
  std::vector<pixel::Connection> connections_;
  std::vector<std::uint8_t> killed_;
  std::vector<reference::Ntuplet> ntuplets_;
};

}  // namespace

std::string wrong_track_stage(const runtime::PixelSetup& setup,
                              const runtime::PixelResults& results, std::int64_t event) {
  if (setup.pairs.empty()) return "";
  TrackAudit own(setup, results, event);
  if (!own.doublets_agree()) return "doublets";
  if (!setup.tracks) return "";
  const pixel::TrackOptions& options = *setup.tracks;
  if (!own.connections_agree(options.connections)) return "connections";
  if (!own.fishbone_agrees(options)) return "fishbone";
  if (!own.ntuplets_agree(options.ntuplets)) return "ntuplets";
  if (!own.fits_agree(options.fit)) return "fits";
  if (!own.fates_agree(options.quality)) return "fates";
  return "";
}

}  // namespace isokern::cases
