#include "pixel_writer.hpp"

#include <fmt/format.h>

#include "io/table/csv.hpp"

namespace isokern::cli {
namespace {

/// The rows of one event, in each table.
class EventRows {
 public:
  EventRows(const io::PixelBatch& batch, const runtime::PixelResults& results, std::int64_t event,
            double charge_scale)
      : batch_(batch),
        results_(results),
        clusters_(results.clusters),
        hits_(results.hits),
        event_(event),
        id_(batch.event_ids[event]),
        first_(clusters_.first_of(event)),
        end_(clusters_.first_of(event + 1)),
        charge_scale_(charge_scale) {}

  void clusters(io::CsvWriter csv) const {
    const runtime::PixelResults::Association& truth = results_.association;
    for (std::uint32_t cluster = first_; cluster < end_; ++cluster) {
      csv.add(id_, module_of(cluster), cluster - first_, clusters_.size[cluster],
              charge_of(cluster));
      if (batch_.links) {
        const auto [particle1, particle2, n1, n2] = truth.leaders[cluster];
        csv.add(particle1, n1, particle2, n2, truth.offsets[cluster + 1] - truth.offsets[cluster]);
      }
      csv.row();
    }
  }

  void repeats(io::CsvWriter csv) const {
    for (std::int64_t module = 0; module < clusters_.modules; ++module) {
      const auto [pixels, digis] = results_.duplicates.repeats[event_ * clusters_.modules + module];
      if (pixels != 0) csv.row(id_, batch_.module_ids[module], pixels, digis);
    }
  }

  void labels(io::CsvWriter csv) const {
    const pixel::DigiTable& digis = batch_.digis;
    for (std::int64_t k = digis.event_offsets[event_]; k < digis.event_offsets[event_ + 1]; ++k) {
      const std::int64_t cluster = clusters_.of_digi[k];
      csv.row(id_, batch_.module_ids[digis.module[k]], digis.row[k], digis.col[k],
              results_.duplicates.keep[k], cluster < 0 ? cluster : cluster - first_);
    }
  }

  void shares(io::CsvWriter csv) const {
    const runtime::PixelResults::Association& truth = results_.association;
    for (std::uint32_t k = truth.offsets[first_]; k < truth.offsets[end_]; ++k) {
      const auto [particle, cluster, pixels] = truth.by_particle[k];
      csv.row(id_, particle, module_of(cluster), cluster - first_, pixels);
    }
  }

  void hits(io::CsvWriter csv) const {
    for (int layer = 0; layer < hits_.layers; ++layer) {
      for (auto k = hits_.first_of(event_, layer); k < hits_.first_of(event_, layer + 1); ++k) {
        const std::uint32_t cluster = hits_.cluster[k];
        csv.row(id_, k - first_, layer, module_of(cluster), cluster - first_,
                clusters_.size[cluster], charge_of(cluster), hits_.local_x[k], hits_.local_y[k],
                hits_.x[k], hits_.y[k], hits_.z[k], hits_.r[k], hits_.iphi[k]);
      }
    }
  }

  void doublets(io::CsvWriter csv, const std::vector<pixel::LayerPair>& pairs) const {
    const std::int64_t* offset = &results_.doublets.pair_offsets[event_ * pairs.size()];
    for (const pixel::LayerPair& pair : pairs) {
      for (std::int64_t k = offset[0]; k < offset[1]; ++k) {
        const auto [inner, outer] = results_.doublets.list[k];
        csv.row(id_, pair.inner, pair.outer, inner - first_, outer - first_);
      }
      ++offset;
    }
  }

  void dump(io::Output& output) const {
    for (std::uint32_t k = first_; k < end_; ++k) {
      const std::uint32_t cluster = hits_.cluster[k];
      const auto [particle1, particle2, n1, n2] =
          batch_.links ? results_.association.leaders[cluster] : pixel::Leaders{};
      output.write(fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {}\n", id_,
                               module_of(cluster), charge_of(cluster), hits_.x[k], hits_.y[k],
                               hits_.z[k], hits_.r[k], hits_.iphi[k], particle1, pt_of(particle1),
                               n1, particle2, pt_of(particle2), n2));
    }
  }

 private:
  [[nodiscard]] std::uint64_t module_of(std::uint32_t cluster) const {
    return batch_.module_ids[clusters_.module[cluster]];
  }

  /// In the file's unit.
  [[nodiscard]] std::string charge_of(std::uint32_t cluster) const {
    const std::int64_t charge = clusters_.charge[cluster];
    if (charge_scale_ == 1) return std::to_string(charge);
    return fmt::format("{}", static_cast<double>(charge) / charge_scale_);
  }

  [[nodiscard]] double pt_of(std::uint64_t particle) const {
    const auto known = batch_.pt[event_].find(particle);
    return known == batch_.pt[event_].end() ? 0 : known->second;
  }

  const io::PixelBatch& batch_;
  const runtime::PixelResults& results_;
  const runtime::PixelResults::Clusters& clusters_;
  const runtime::PixelResults::Hits& hits_;
  std::int64_t event_;
  std::uint64_t id_;
  std::uint32_t first_;  ///< Of the event's clusters, and of its hits.
  std::uint32_t end_;
  double charge_scale_;
};

io::Output* open(Invocation& invocation, const std::string& path, std::string_view header) {
  if (path.empty()) return nullptr;
  io::Output& output = invocation.open(path);
  output.write(header);
  return &output;
}

}  // namespace

PixelWriter::PixelWriter(Invocation& invocation, const PixelPaths& paths, bool with_links)
    : clusters_(&invocation.output()),
      repeats_(open(invocation, paths.repeats, "event,module,pixels,digis\n")),
      labels_(open(invocation, paths.labels, "event,module,row,col,kept,cluster\n")),
      shares_(open(invocation, paths.shares, "event,particle,module,cluster,pixels\n")),
      hits_(open(invocation, paths.hits,
                 "event,hit,layer,module,cluster,size,charge,x_local,y_local,x,y,z,r,iphi\n")),
      doublets_(open(invocation, paths.doublets, "event,inner_layer,outer_layer,inner,outer\n")),
      dump_(open(invocation, paths.dump, "")) {
  clusters_->write("event,module,cluster,size,charge");
  clusters_->write(with_links ? ",particle1,n1,particle2,n2,particles\n" : "\n");
}

void PixelWriter::write(const io::PixelBatch& batch, const runtime::PixelResults& results,
                        const std::vector<pixel::LayerPair>& pairs, double charge_scale) const {
  for (std::int64_t event = 0; event < results.events; ++event) {
    const EventRows rows(batch, results, event, charge_scale);
    rows.clusters(io::CsvWriter(*clusters_));
    if (repeats_ != nullptr) rows.repeats(io::CsvWriter(*repeats_));
    if (labels_ != nullptr) rows.labels(io::CsvWriter(*labels_));
    if (shares_ != nullptr) rows.shares(io::CsvWriter(*shares_));
    if (hits_ != nullptr) rows.hits(io::CsvWriter(*hits_));
    if (doublets_ != nullptr) rows.doublets(io::CsvWriter(*doublets_), pairs);
    if (dump_ != nullptr) rows.dump(*dump_);
  }
}

}  // namespace isokern::cli
