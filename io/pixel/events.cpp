#include "io/pixel/events.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "column_names.hpp"
#include "io/error.hpp"
#include "io/table/table.hpp"

namespace isokern::io {
namespace {

constexpr double max_charge = 4294967295;
constexpr double max_scale = 1e22;  ///< The last power of ten that a double holds exactly.
/// The library keeps tables with an entry for each module, and each phi bin, of each event.
constexpr std::size_t max_table_entries = std::size_t{1} << 21;
constexpr std::size_t max_batch_events = 1024;

/// The columns that digis and links have in common.
struct PlaceColumns {
  std::optional<std::size_t> event;
  std::size_t module;
  std::size_t row;
  std::size_t col;
  std::optional<std::size_t> run = {};
  /// TrackML's module_id starts again in each of these.
  std::optional<std::size_t> layer = {};
  std::string first_run = {};
  std::map<std::uint64_t, std::string> layer_of_module = {};

  /// A comment above the table that names no module is a title.
  static bool are_named(const Table& table) {
    const Columns& columns = table.columns();
    return columns.named() &&
           (!table.names_may_be_prose() || columns.find(module_names) || columns.find(row_names));
  }

  static PlaceColumns by_name(const Table& table) {
    const Columns& columns = table.columns();
    const auto event = columns.find(event_names);
    for (std::size_t k = 0; !event && k < columns.size(); ++k) {
      const std::string key = name_key(columns.name(k));
      if (!key.starts_with("ev") && key.find("event") == std::string::npos) continue;
      throw InputError(table.path(), fmt::format("if column {} is the event, call it 'event'; "
                                                 "if not, remove it",
                                                 columns.name(k)));
    }
    return {event,
            columns.require(module_names),
            columns.require(row_names),
            columns.require(col_names),
            columns.find(run_names),
            columns.find({"module"}) ? std::nullopt : columns.find({"layer_id"})};
  }

  static PlaceColumns by_order(Table& table, bool has_event, const std::string& rest) {
    table.take_in_order((has_event ? "event, module, row, col, " : "module, row, col, ") + rest);
    return has_event ? PlaceColumns{0, 1, 2, 3} : PlaceColumns{std::nullopt, 0, 1, 2};
  }

  [[nodiscard]] PixelRow read(Table& table) {
    if (run && first_run.empty()) first_run = table.text(*run);
    if (run && table.text(*run) != first_run) {
      table.fail(*run,
                 "is a second run, whose events would be merged with the first's; give each "
                 "run its own file, or number the events through and remove this column");
    }
    if (layer && layer_of_module.try_emplace(table.id(module), table.text(*layer)).first->second !=
                     table.text(*layer)) {
      table.fail(module, "is in two layers; number the modules through, in a column 'module'");
    }
    const auto index = [&](std::size_t column) {
      const std::int64_t value = table.integer(column);
      if (value < 0 || value >= pixel::max_pixels_across) {
        table.fail(column, fmt::format("is outside module {}: rows and columns run from 0 to {}",
                                       table.text(module), pixel::max_pixels_across - 1));
      }
      return static_cast<std::uint16_t>(value);
    };
    return {event ? table.id(*event) : 0, table.id(module), 0, 0, index(row), index(col)};
  }

  void check(const Table& table, const PixelRow& digi, const Geometry& geometry) const {
    const auto index = geometry.index_of(digi.module);
    if (!index) table.fail(module, "is a module that " + geometry.path + " does not list");
    const pixel::Module& sensor = geometry.modules[index.value_or(0)];
    if (digi.row < sensor.rows.pixels && digi.col < sensor.cols.pixels) return;
    table.fail(digi.row >= sensor.rows.pixels ? row : col,
               fmt::format("is outside module {}, which has {} rows and {} columns, from 0",
                           digi.module, sensor.rows.pixels, sensor.cols.pixels));
  }
};

[[noreturn]] void refuse_without_header(const Table& table, std::string_view header) {
  throw InputError(table.path(),
                   fmt::format("{}; add one that names {}", table.columns().describe(), header));
}

std::uint32_t index_in(const std::vector<std::uint64_t>& ids, std::uint64_t id) {
  return place_in(ids, id).value_or(pixel::invalid_module);
}

}  // namespace

PixelEvents::PixelEvents(const std::string& digis_path, const std::string& links_path,
                         const Geometry* geometry)
    : geometry_(geometry), has_links_(!links_path.empty()) {
  const bool digis_name_events = read_digis(digis_path);
  event_ids_ = digis_.events();
  if (!has_links_ || read_links(links_path) == digis_name_events) return;
  const std::vector<std::uint64_t> link_events = links_.events();
  if (event_ids_.size() > 1 || link_events.size() > 1) {
    throw InputError(digis_name_events ? links_path : digis_path,
                     fmt::format("it has no column 'event', but {} holds several events; add one",
                                 digis_name_events ? digis_path : links_path));
  }
  if (!link_events.empty()) only_link_event_ = link_events.front();
}

bool PixelEvents::read_digis(const std::string& path) {
  Table table(path);
  const Columns& columns = table.columns();
  const bool named = PlaceColumns::are_named(table);
  if (!named && columns.size() != 4 && columns.size() != 5) {
    refuse_without_header(table, "[event,]module,row,col,charge");
  }
  PlaceColumns place = named ? PlaceColumns::by_name(table)
                             : PlaceColumns::by_order(table, columns.size() == 5, "charge");
  const std::size_t charge = named ? columns.require(charge_names) : place.col + 1;
  double largest = 0;
  bool whole = true;
  while (table.next()) {
    PixelRow digi = place.read(table);
    if (geometry_ != nullptr) place.check(table, digi, *geometry_);
    digi.value = table.number(charge);
    if (digi.value < 0 || digi.value > max_charge) {
      table.fail(charge, "is not a charge from 0 to 4294967295");
    }
    largest = std::max(largest, digi.value);
    whole = whole && digi.value == std::rint(digi.value);
    digis_.add(digi);
  }
  digis_.close();
  doubts_ = table.doubts();
  while (!whole && charge_scale_ < max_scale && largest * (10 * charge_scale_) <= max_charge) {
    charge_scale_ *= 10;
  }
  return place.event.has_value();
}

bool PixelEvents::read_links(const std::string& path) {
  Table table(path);
  const Columns& columns = table.columns();
  const bool named = PlaceColumns::are_named(table);
  // Five columns could have either the event or the pt.
  if (!named && columns.size() != 4 && columns.size() != 6) {
    refuse_without_header(table, "[event,]module,row,col,particle_id[,pt]");
  }
  PlaceColumns place =
      named ? PlaceColumns::by_name(table)
            : PlaceColumns::by_order(table, columns.size() == 6, "particle_id[, pt]");
  const std::size_t particle = named ? columns.require(particle_names) : place.col + 1;
  std::optional<std::size_t> pt = columns.find({"pt"});
  if (!named && place.event) pt = particle + 1;
  has_pt_ = pt.has_value();
  while (table.next()) {
    PixelRow link = place.read(table);
    link.particle = table.id(particle);
    if (pt && link.particle != pixel::noise) link.value = table.number(*pt);
    links_.add(link);
  }
  links_.close();
  std::ranges::copy(table.doubts(), std::back_inserter(doubts_));
  return place.event.has_value();
}

std::optional<PixelBatch> PixelEvents::next(std::int64_t rows) {
  if (next_event_ == event_ids_.size()) return std::nullopt;
  PixelBatch batch;
  std::vector<std::vector<PixelRow>> digis;
  std::vector<std::vector<PixelRow>> links;
  std::set<std::uint64_t> fired;
  const auto entries_per_event = [&] {
    return geometry_ == nullptr ? fired.size()
                                : geometry_->ids.size() + geometry_->layers * pixel::phi_bins;
  };
  while (rows > 0 && next_event_ < event_ids_.size() && digis.size() < max_batch_events &&
         digis.size() * entries_per_event() < max_table_entries) {
    const std::uint64_t event = batch.event_ids.emplace_back(event_ids_[next_event_++]);
    rows -= std::ssize(digis.emplace_back(digis_.rows_of(event)));
    rows -= std::ssize(links.emplace_back(links_.rows_of(only_link_event_.value_or(event))));
    if (geometry_ != nullptr) continue;
    for (const PixelRow& digi : digis.back()) fired.insert(digi.module);
  }
  batch.module_ids =
      geometry_ != nullptr ? geometry_->ids : std::vector(fired.begin(), fired.end());
  if (has_links_) batch.links.emplace();
  for (std::size_t k = 0; k < digis.size(); ++k) append_event(digis[k], links[k], batch);
  return batch;
}

void PixelEvents::append_event(const std::vector<PixelRow>& digis,
                               const std::vector<PixelRow>& links, PixelBatch& batch) {
  for (const PixelRow& digi : digis) {
    const double charge = std::rint(digi.value * charge_scale_);
    if (charge / charge_scale_ != digi.value) ++rounded_charges_;
    batch.digis.add(index_in(batch.module_ids, digi.module), digi.row, digi.col,
                    static_cast<std::uint32_t>(charge));
  }
  batch.digis.end_event();
  auto& pt = batch.pt.emplace_back();
  if (!batch.links) return;
  for (const PixelRow& link : links) {
    batch.links->add(index_in(batch.module_ids, link.module), link.row, link.col, link.particle);
    if (has_pt_) pt.try_emplace(link.particle, link.value);
  }
  batch.links->end_event();
}

}  // namespace isokern::io
