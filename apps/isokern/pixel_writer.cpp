#include "pixel_writer.hpp"

#include "io/print.hpp"
#include "io/table/csv.hpp"

namespace isokern::cli {

PixelWriter::PixelWriter(Invocation& invocation, const PixelPaths& paths, const PixelLayout& layout)
    : workers_(invocation.workers()),
      layout_(layout),
      efficiency_(paths.efficiency.empty() ? nullptr : &invocation.open(paths.efficiency)) {
  const auto start = [&](io::Output& output, Print print, std::string header) {
    for (const io::EventField field : layout.source.further_fields)
      header.append(",").append(io::event_field_names[field]);
    if (print != &EventRows::dump) output.write(header + "\n");
    tables_.emplace_back(&output, print);
  };
  const auto open = [&](const std::string& path, Print print, const std::string& header) {
    if (!path.empty()) start(invocation.open(path), print, header);
  };
  if (layout.source.kind == InputKind::hits) {
    start(invocation.output(), &EventRows::measured_hits, layout.measured_hit_columns());
    open(paths.hits, &EventRows::measured_hits, layout.measured_hit_columns());
  } else {
    start(invocation.output(), &EventRows::clusters, layout.cluster_columns());
    open(paths.hits, &EventRows::hits, layout.hit_columns());
  }
  open(paths.digis, &EventRows::digis, layout.digi_columns());
  open(paths.errors, &EventRows::errors, "event,fed,index,word,kind");
  open(paths.repeats, &EventRows::repeats, "event,module,pixels,digis");
  open(paths.labels, &EventRows::labels, "event,module,row,col,kept,cluster");
  open(paths.shares, &EventRows::shares, "event,particle,module,cluster,pixels");
  open(paths.doublets, &EventRows::doublets, "event,inner_layer,outer_layer,inner,outer");
  open(paths.dump, &EventRows::dump, "");
  open(paths.tracks, &EventRows::tracks, layout.track_columns());
}

void PixelWriter::write(const io::PixelBatch& batch, const runtime::PixelResultsInPlace& results,
                        std::span<const pixel::TrackMatch> matches) const {
  constexpr std::int64_t rows_a_piece = 1 << 14;
  const std::int64_t rows = batch.digis.size() + batch.raw.size() + std::ssize(batch.hits.x);
  const std::size_t events_a_piece = rows_a_piece * results.events / (rows + 1) + 1;
  for (const auto& table : tables_) {
    io::print_in_order(workers_, *table.first, results.events, events_a_piece,
                       [&](std::string& text, std::size_t begin, std::size_t end) {
                         for (std::size_t event = begin; event < end; ++event)
                           (EventRows(layout_, batch, results, matches, event).*table.second)(text);
                       });
  }
}

void PixelWriter::write_efficiency(const pixel::TrackQuality& quality) const {
  if (efficiency_ == nullptr) return;
  io::CsvWriter csv(*efficiency_);
  csv.row("quantity,axis,lo,hi,count,total,rate,rate_lo,rate_hi");
  const auto end_row = [&](const pixel::Rate& rate) {
    csv.add(rate.count, rate.total);
    rate.total == 0 ? csv.row("", "", "") : csv.row(rate.value(), rate.low(), rate.high());
  };
  const auto write_bins = [&](const char* name, const char* axis, const std::vector<double>& edges,
                              const std::vector<pixel::Rate>& rates) {
    for (std::size_t bin = 0; bin < rates.size(); ++bin) {
      csv.add(name, axis, edges[bin], edges[bin + 1]);
      end_row(rates[bin]);
    }
  };
  for (const auto& [name, binned] : {std::pair{"efficiency", &quality.efficiency},
                                     {"fake_rate", &quality.fakes},
                                     {"duplicate_rate", &quality.duplicates}}) {
    csv.add(name, "all", "", "");
    end_row(binned->all);
    write_bins(name, "pt", quality.pt_edges, binned->by_pt);
    write_bins(name, "eta", quality.eta_edges, binned->by_eta);
  }
}

}  // namespace isokern::cli
