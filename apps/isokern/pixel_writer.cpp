#include "pixel_writer.hpp"

#include <fmt/format.h>

#include "io/print.hpp"
#include "io/table/csv.hpp"

namespace isokern::cli {
namespace {

/// The rows of one event, in each table.
class EventRows {
 public:
  EventRows(const io::PixelBatch& batch, const runtime::PixelResults& results, std::int64_t event,
            const io::PixelEvents& events)
      : batch_(batch),
        results_(results),
        clusters_(results.clusters),
        hits_(results.hits),
        event_(event),
        id_(batch.events[event].key[io::event_field]),
        first_(clusters_.first_of(event)),
        end_(clusters_.first_of(event + 1)),
        charge_scale_(events.charge_scale()) {
    for (const io::EventField field : events.further_fields())
      further_keys_.push_back(static_cast<std::int64_t>(batch.events[event].key[field]));
  }

  void clusters(io::CsvWriter csv) const {
    const runtime::PixelResults::Association& truth = results_.association;
    for (std::uint32_t cluster = first_; cluster < end_; ++cluster) {
      csv.add(id_, module_of(cluster), cluster - first_, clusters_.size[cluster]);
      charge_scale_ == 1 ? csv.add(clusters_.charge[cluster]) : csv.add(charge_of(cluster));
      if (batch_.links) {
        const auto [particle1, particle2, n1, n2] = truth.leaders[cluster];
        csv.add(particle1, n1, particle2, n2, truth.offsets[cluster + 1] - truth.offsets[cluster]);
      }
      end_row(csv);
    }
  }

  void repeats(io::CsvWriter csv) const {
    for (std::int64_t module = 0; module < clusters_.modules; ++module) {
      const auto [pixels, digis] = results_.duplicates.repeats[event_ * clusters_.modules + module];
      if (pixels != 0) end_row(csv, id_, batch_.module_ids[module], pixels, digis);
    }
  }

  void labels(io::CsvWriter csv) const {
    const pixel::DigiTable& digis = batch_.digis;
    for (std::int64_t k = digis.event_offsets[event_]; k < digis.event_offsets[event_ + 1]; ++k) {
      if (digis.module[k] == pixel::invalid_module) continue;
      const std::int64_t cluster = clusters_.of_digi[k];
      end_row(csv, id_, batch_.module_ids[digis.module[k]], digis.row[k], digis.col[k],
              results_.duplicates.keep[k], cluster < 0 ? cluster : cluster - first_);
    }
  }

  void shares(io::CsvWriter csv) const {
    const runtime::PixelResults::Association& truth = results_.association;
    for (std::uint32_t k = truth.offsets[first_]; k < truth.offsets[end_]; ++k) {
      const auto [particle, cluster, pixels] = truth.by_particle[k];
      end_row(csv, id_, particle, module_of(cluster), cluster - first_, pixels);
    }
  }

  void hits(io::CsvWriter csv) const {
    for (int layer = 0; layer < hits_.layers; ++layer) {
      for (auto k = hits_.first_of(event_, layer); k < hits_.first_of(event_, layer + 1); ++k) {
        const std::uint32_t cluster = hits_.cluster[k];
        end_row(csv, id_, k - first_, layer, module_of(cluster), cluster - first_,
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
        end_row(csv, id_, pair.inner, pair.outer, inner - first_, outer - first_);
      }
      ++offset;
    }
  }

  void dump(std::string& text) const {
    for (std::uint32_t k = first_; k < end_; ++k) {
      const std::uint32_t cluster = hits_.cluster[k];
      const auto [particle1, particle2, n1, n2] =
          batch_.links ? results_.association.leaders[cluster] : pixel::Leaders{};
      fmt::format_to(std::back_inserter(text), "{} {} {} {} {} {} {} {} {} {} {} {} {} {}", id_,
                     module_of(cluster), charge_of(cluster), hits_.x[k], hits_.y[k], hits_.z[k],
                     hits_.r[k], hits_.iphi[k], particle1, pt_of(particle1), n1, particle2,
                     pt_of(particle2), n2);
      for (const std::int64_t key : further_keys_) text += fmt::format(" {}", key);
      text += '\n';
    }
  }

 private:
  template <class... Cells>
  void end_row(io::CsvWriter& csv, const Cells&... cells) const {
    csv.add(cells...);
    for (const std::int64_t key : further_keys_) csv.add(key);
    csv.row();
  }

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
  std::vector<std::int64_t> further_keys_;
};

io::Output& with_header(io::Output& output, const io::PixelEvents& events, std::string header) {
  for (const io::EventField field : events.further_fields())
    header.append(",").append(io::event_field_names[field]);
  output.write(header + "\n");
  return output;
}

io::Output* open(Invocation& invocation, const io::PixelEvents& events, const std::string& path,
                 const std::string& header) {
  return path.empty() ? nullptr : &with_header(invocation.open(path), events, header);
}

}  // namespace

PixelWriter::PixelWriter(Invocation& invocation, const PixelPaths& paths,
                         const io::PixelEvents& events)
    : workers_(invocation.workers()),
      events_(events),
      clusters_(&invocation.output()),
      repeats_(open(invocation, events, paths.repeats, "event,module,pixels,digis")),
      labels_(open(invocation, events, paths.labels, "event,module,row,col,kept,cluster")),
      shares_(open(invocation, events, paths.shares, "event,particle,module,cluster,pixels")),
      hits_(open(invocation, events, paths.hits,
                 "event,hit,layer,module,cluster,size,charge,x_local,y_local,x,y,z,r,iphi")),
      doublets_(
          open(invocation, events, paths.doublets, "event,inner_layer,outer_layer,inner,outer")),
      dump_(paths.dump.empty() ? nullptr : &invocation.open(paths.dump)) {
  with_header(*clusters_, events,
              std::string("event,module,cluster,size,charge") +
                  (events.has_links() ? ",particle1,n1,particle2,n2,particles" : ""));
}

void PixelWriter::write(const io::PixelBatch& batch, const runtime::PixelResults& results,
                        const std::vector<pixel::LayerPair>& pairs) const {
  constexpr std::int64_t digis_a_piece = 1 << 14;
  const std::size_t events_a_piece = digis_a_piece * results.events / (batch.digis.size() + 1) + 1;
  const auto print = [&](io::Output* output, const auto& print_event) {
    if (output == nullptr) return;
    io::print_in_order(
        workers_, *output, results.events, events_a_piece,
        [&](std::string& text, std::size_t begin, std::size_t end) {
          for (std::size_t event = begin; event < end; ++event)
            print_event(EventRows(batch, results, static_cast<std::int64_t>(event), events_), text);
        });
  };
  print(clusters_,
        [](const EventRows& rows, std::string& text) { rows.clusters(io::CsvWriter(text)); });
  print(repeats_,
        [](const EventRows& rows, std::string& text) { rows.repeats(io::CsvWriter(text)); });
  print(labels_,
        [](const EventRows& rows, std::string& text) { rows.labels(io::CsvWriter(text)); });
  print(shares_,
        [](const EventRows& rows, std::string& text) { rows.shares(io::CsvWriter(text)); });
  print(hits_, [](const EventRows& rows, std::string& text) { rows.hits(io::CsvWriter(text)); });
  print(doublets_, [&](const EventRows& rows, std::string& text) {
    rows.doublets(io::CsvWriter(text), pairs);
  });
  print(dump_, [](const EventRows& rows, std::string& text) { rows.dump(text); });
}

}  // namespace isokern::cli
