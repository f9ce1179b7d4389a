#include "io/pixel/pixel_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/pixel/column_names.hpp"

namespace isokern::io {
namespace {

using OptionalColumn = std::optional<std::size_t>;
using Kind = PixelRows::Kind;

constexpr double max_charge = 4294967295;

struct PlaceColumns {
  EventColumns event;
  OptionalColumn hit, module, layer, volume, row, col, channel;
  OptionalColumn value;  ///< The charge, or pt.
  OptionalColumn particle;
  std::uint64_t traits = 0;
};

/// A table without names has its columns in the order of the help. A comment that names no module
/// is a title.
void assume_order(Table& table, Roles& roles, Kind kind) {
  const Columns& columns = table.columns();
  if (columns.named() &&
      (!table.names_may_be_prose() || columns.find(module_names) || columns.find(row_names)))
    return;
  if (roles.is_chosen("module")) return;
  const bool digis = kind == Kind::digis;
  std::vector<std::string> order{"event", "module", "row", "col", digis ? "charge" : "particle"};
  // For links, five columns could have either the event or the pt.
  if (!digis) order.emplace_back("pt");
  if (columns.size() == 4) order = {order.begin() + 1, order.begin() + 5};
  if (columns.size() != order.size()) {
    throw InputError(table.path(), fmt::format("{}; name them with --header, as in --header {}",
                                               columns.describe(), fmt::join(order, ",")));
  }
  table.take_in_order(fmt::to_string(fmt::join(order, ", ")));
  for (std::size_t k = 0; k < order.size(); ++k) roles.assume(order[k], k);
}

PlaceColumns choose_columns(Table& table, Roles& roles, Kind kind, const HitTable* hits) {
  const Columns& columns = table.columns();
  assume_order(table, roles, kind);
  PlaceColumns at;
  if (hits != nullptr) {
    at.hit = roles.require("hit", {"hit_id"});
  } else {
    const std::size_t module = roles.require("module", module_names);
    const bool is_local = !is_among(columns.key(module), global_module_names);
    at.module = module;
    at.layer = roles.find("layer", is_local ? layer_names : Aliases{});
    at.volume = roles.find("volume", is_local ? volume_names : Aliases{});
    at.traits = ModuleKey::traits_of(at.layer.has_value(), at.volume.has_value(),
                                     columns.key(module) == "module");
  }
  const bool has_rows = roles.is_chosen("row") || columns.find(row_names);
  at.channel = roles.find("channel", has_rows ? Aliases{} : channel_names);
  if (!at.channel) {
    at.row = roles.require("row", row_names);
    at.col = roles.require("col", col_names);
  }
  if (kind == Kind::digis) {
    at.value = roles.require("charge", charge_names);
  } else if (hits == nullptr || !hits->has_truth()) {
    at.particle = roles.require("particle", particle_names);
    at.value = roles.find("pt", {"pt"});
  }
  at.event = EventColumns(table, roles);
  return at;
}

/// Makes a PixelRow of each row.
class RowParser {
 public:
  RowParser(const PixelRows& all, const PlaceColumns& at, const HitTable* hits)
      : all_(all), at_(at), hits_(hits) {}

  void operator()(Row& row, Part& part) {
    const HitTable::Hit* hit = at_.hit ? &hits_->of(row, *at_.hit) : nullptr;
    const ModuleKey module = hit != nullptr ? hit->module : module_of(row);
    if (module != module_ || is_first_) enter_module(row, module, part);
    PixelRow made{at_.event.event_of(row, part, all_.options), module_number_, 0, 0, 0, 0};
    if (is_invalid_) {
      made.module = pixel::invalid_module;
    } else if (all_.kind == Kind::digis) {
      place(row, made);
      made.value = row.number(at_.value.value_or(0));
      if (made.value < 0 || made.value > max_charge)
        row.fail(at_.value.value_or(0), "is not a charge from 0 to 4294967295");
      made.tag = all_.others.fingerprint(row);
    } else {
      place(row, made);
      made.tag = at_.particle     ? row.id(*at_.particle)
                 : hit != nullptr ? hit->particle
                                  : pixel::noise;
      if (made.tag != pixel::noise)
        made.value = at_.value ? row.number(*at_.value) : hit != nullptr ? hit->pt : 0;
    }
    is_first_ = false;
    part.add(made);
  }

 private:
  ModuleKey module_of(Row& row) const {
    return {row.id(at_.module.value_or(0)), at_.layer ? key_in(row, *at_.layer) : 0,
            at_.volume ? key_in(row, *at_.volume) : 0, at_.traits};
  }

  void enter_module(const Row& row, const ModuleKey& module, Part& part) {
    module_ = module;
    const Geometry* geometry = all_.kind == Kind::digis ? all_.geometry : nullptr;
    const auto index = geometry != nullptr ? geometry->index_of(module) : std::nullopt;
    is_invalid_ = geometry != nullptr && !index && geometry->marks_invalid(module);
    if (is_invalid_) return;
    if (geometry != nullptr && !index) {
      const bool is_local = (module.traits & ModuleKey::has_layer) != 0;
      row.fail(at_.hit.value_or(at_.module.value_or(0)),
               fmt::format("is {} module that {} does not list{}", at_.hit ? "a hit in a" : "a",
                           geometry->file.path,
                           is_local ? fmt::format(" (volume {}, layer {}, module {})",
                                                  module.volume, module.layer, module.module)
                                    : ""));
    }
    sensor_ = index ? &geometry->modules[*index] : nullptr;
    module_number_ = part.labels[1].number(Labels::bytes_of(module));
  }

  void place(Row& row, PixelRow& made) const {
    std::array<std::int64_t, 2> index{};
    if (at_.channel) {
      const std::int64_t channel = row.integer(*at_.channel);
      if (channel < 0 || channel >= 1 << 22)
        row.fail(*at_.channel, "is no packed channel of CMS's");
      const int bits = all_.options.channel_bits.value_or(16);
      index = {channel >> bits, channel & ((1 << bits) - 1)};
    } else {
      index = {row.integer(at_.row.value_or(0)), row.integer(at_.col.value_or(0))};
    }
    const std::int64_t most = pixel::max_pixels_across + (all_.has_packed_channels ? 1 : 0);
    const std::int64_t rows = sensor_ != nullptr ? sensor_->rows.pixels : most;
    const std::int64_t cols = sensor_ != nullptr ? sensor_->cols.pixels : most;
    const bool row_is_outside = index[0] < 0 || index[0] >= rows;
    if (row_is_outside || index[1] < 0 || index[1] >= cols) {
      row.fail(at_.channel.value_or((row_is_outside ? at_.row : at_.col).value_or(0)),
               fmt::format("is outside module {}, whose rows run from 0 to {} and columns to {}",
                           module_.module, rows - 1, cols - 1));
    }
    made.row = static_cast<std::uint16_t>(index[0]);
    made.col = static_cast<std::uint16_t>(index[1]);
  }

  const PixelRows& all_;
  const PlaceColumns& at_;
  const HitTable* hits_;
  bool is_first_ = true;
  // Of the last row's module, which is mostly the next one's too.
  ModuleKey module_;
  std::uint32_t module_number_ = 0;
  const pixel::Module* sensor_ = nullptr;
  bool is_invalid_ = false;
};

void take(PixelRows& all, Workers& workers, Parts parts) {
  const auto events = all.number_events(parts);
  const auto modules = merge_labels(workers, parts, 1, all.modules);
  const auto places = places_of(parts, sizeof(PixelRow), 0);
  const std::span<PixelRow> room = all.store.extend(places.back(), workers);
  struct Charges {
    double largest = 0;
    bool are_whole = true;
    std::int64_t invalid = 0;
  };
  std::vector<Charges> charges(parts.size());
  workers.for_each(parts.size(), [&](std::size_t p) {
    Charges own;
    PixelRow* to = room.data() + places[p];
    for (PixelRow row : parts[p]->records<PixelRow>()) {
      row.event = events[p][row.event];
      own.invalid += row.module == pixel::invalid_module ? 1 : 0;
      if (row.module != pixel::invalid_module) row.module = modules[p][row.module];
      own.largest = std::max(own.largest, row.value);
      own.are_whole &= all.kind == Kind::links ||
                       row.value == static_cast<double>(static_cast<std::int64_t>(row.value));
      *to++ = row;
    }
    charges[p] = own;
  });
  for (const Charges& own : charges) {
    all.largest_value = std::max(all.largest_value, own.largest);
    all.has_whole_charges &= own.are_whole;
    all.invalid += own.invalid;
  }
}

}  // namespace

bool PixelRows::needs_hits(const Table& table) const {
  return options.columns.of("module").empty() && !table.columns().find(module_names) &&
         table.columns().find({"hit_id"});
}

void PixelRows::read(Table& table, std::optional<std::uint64_t> number, const HitTable* hits) {
  Roles roles(table.columns(), options.columns);
  const PlaceColumns at = choose_columns(table, roles, kind, hits);
  start(table, at.event, number);
  const bool is_packed = at.channel && !options.channel_bits;
  if (!files.empty() && is_packed != has_packed_channels) refuse_unlike(table);
  has_packed_channels = is_packed;
  if (kind == Kind::digis) {
    if (is_packed)
      throw InputError(table.path(),
                       "its pixels are packed channels; give --channel-bits, which is 10 in "
                       "today's CMSSW and was 11");
    others.watch(table, roles, at.channel.value_or(at.row.value_or(0)));
    has_adc_counts |=
        table.columns().key(at.value.value_or(0)) == "adc" && options.columns.of("charge").empty();
    has_acts_cells |= table.columns().key(at.module.value_or(0)) == "geometryid";
  }
  std::vector<std::size_t> needed = roles.taken();
  // Noise has no pt.
  std::erase_if(needed,
                [&](std::size_t column) { return kind == Kind::links && column == at.value; });
  table.need(needed);
  table.read(RowParser(*this, at, hits), [&](Parts each) { take(*this, table.workers(), each); });
  finish(table, roles);
}

}  // namespace isokern::io
