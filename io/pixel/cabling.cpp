#include <fmt/format.h>

#include <isokern/pixel/cms.hpp>
#include <map>
#include <set>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/conditions.hpp"
#include "io/pixel/patatrack.hpp"
#include "io/pixel/raw.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

/// Checks the chips against each other and against the geometry.
class ChipList {
 public:
  ChipList(std::string path, const Geometry* geometry)
      : path_(std::move(path)), geometry_(geometry) {}

  /// `line` is the chip's in a table, and else 0.
  void add(const CmsChip& entry, std::int64_t line) {
    pixel::Chip chip = pixel::cms_chip(entry.det_id, static_cast<int>(entry.chip));
    chip.fed = entry.fed;
    chip.link = entry.link;
    chip.roc = entry.roc;
    const std::uint32_t det_id = det_ids_.try_emplace(entry.module, entry.det_id).first->second;
    if (det_id != entry.det_id)
      fail(chip, line, fmt::format("gives module {} a second det_id", entry.module));
    const auto named = geometry_ != nullptr ? geometry_->index_of({entry.det_id}) : std::nullopt;
    const auto numbered = geometry_ != nullptr ? geometry_->index_of({entry.module}) : std::nullopt;
    if (numbered && named != numbered && (named || !geometry_->by_det_id.empty())) {
      fail(chip, line,
           fmt::format("gives module {} another det_id than {} does", entry.module,
                       geometry_->file.path));
    }
    add(chip, named ? entry.det_id : entry.module, entry.is_left_out, line);
    if (geometry_ != nullptr) return;
    if (cabling_.modules.size() <= entry.module)
      cabling_.modules.resize(entry.module + 1, {.rows = pixel::cms_rows, .cols = pixel::cms_cols});
    cabling_.modules[entry.module].layer =
        static_cast<std::uint16_t>(pixel::cms_layer(entry.det_id).value_or(0));
  }

  void add(pixel::Chip chip, std::uint64_t module, bool is_left_out, std::int64_t line) {
    if (!addresses_.insert({chip.fed, chip.link, chip.roc}).second)
      fail(chip, line, "is listed twice; remove one");
    const auto place = place_of_module(geometry_, module);
    if (!place) {
      fail(chip, line,
           fmt::format("is in module {}, which {}", module,
                       geometry_ != nullptr ? geometry_->file.path + " does not list"
                                            : "is too high a number without a geometry"));
    }
    chip.module = *place;
    if (is_left_out) {
      ++cabling_.left_out;
      return;
    }
    if (!corners_.emplace(chip.module, chip.row0, chip.col0).second)
      fail(chip, line, fmt::format("lies where another chip of module {} does", module));
    cabling_.chips.push_back(chip);
  }

  Cabling finish(FileReport report) {
    if (addresses_.empty()) throw InputError(path_, "it lists no chip");
    cabling_.file = std::move(report);
    return std::move(cabling_);
  }

 private:
  [[noreturn]] void fail(const pixel::Chip& chip, std::int64_t line, std::string_view fault) const {
    const std::string message =
        fmt::format("FED {}, link {}, roc {} {}", chip.fed, chip.link, chip.roc, fault);
    throw line == 0 ? InputError(path_, message) : InputError(path_, line, message);
  }

  std::string path_;
  const Geometry* geometry_;
  Cabling cabling_;
  std::set<std::array<std::uint32_t, 3>> addresses_;
  std::set<std::tuple<std::uint32_t, int, int>> corners_;
  std::map<std::uint32_t, std::uint32_t> det_ids_;
};

int step_in(Row& row, std::size_t column) {
  const std::int64_t step = row.integer(column);
  if (step != 1 && step != -1) row.fail(column, "is not 1 or -1");
  return static_cast<int>(step);
}

pixel::WordLayout layout_in(const Row& row, std::size_t column) {
  if (is_among(row.text(column), {"row_and_column"})) return pixel::WordLayout::row_and_column;
  if (is_among(row.text(column), {"double_column"})) return pixel::WordLayout::double_column;
  row.fail(column, "is not double_column or row_and_column");
}

bool is_set(Row& row, std::size_t column) {
  if (is_among(row.text(column), {"true", "yes"})) return true;
  return !is_among(row.text(column), {"false", "no"}) && between(row, column, 0, 1) == 1;
}

Cabling read_table(Table& table, const Geometry* geometry, const ColumnChoices& choices) {
  Roles roles(table.columns(), choices);
  const auto column = [&](const char* name) { return roles.require(name, {name}); };
  const std::size_t fed = roles.require("fed", {"fed", "fed_id"});
  const std::size_t link = roles.require("link", {"link", "link_id"});
  const std::size_t roc = column("roc");
  const std::size_t module = roles.require("module", {"module", "module_id"});
  const bool is_general = roles.is_chosen("row0") || table.columns().find({"row0"});
  if (!is_general && !roles.is_chosen("det_id") && !table.columns().find({"det_id", "raw_id"})) {
    throw InputError(table.path(),
                     "a cabling has CMS's det_id and chip, or row0, row_step, col0 and col_step; " +
                         table.columns().describe());
  }
  const std::vector<std::size_t> at =
      is_general
          ? std::vector{column("row0"), column("row_step"), column("col0"), column("col_step")}
          : std::vector{roles.require("det_id", {"det_id", "raw_id"}),
                        roles.require("chip", {"chip", "roc_in_det"})};
  const auto layout = is_general ? roles.find("layout", {"layout"}) : std::nullopt;
  const auto bad = roles.find("bad", {"bad", "is_bad", "bad_roc"});
  require_known_roles(choices, roles.report());

  ChipList chips(table.path(), geometry);
  table.need(roles.taken());
  table.for_each([&](Row& row) {
    const auto within = [&](std::size_t k, std::int64_t least, std::int64_t most) {
      return static_cast<std::uint32_t>(between(row, k, least, most));
    };
    pixel::Chip chip{within(fed, 0, max_feds - 1), within(link, 1, 48), within(roc, 1, 8)};
    const bool is_bad = bad && is_set(row, *bad);
    if (!is_general) {
      const std::uint32_t det_id = within(at[0], 0, UINT32_MAX);
      if (!pixel::cms_layer(det_id)) row.fail(at[0], "is the id of no pixel module of CMS");
      return chips.add(
          {chip.fed, chip.link, chip.roc, det_id, within(at[1], 0, pixel::cms_chips - 1),
           within(module, 0, UINT32_MAX), is_bad},
          row.line());
    }
    chip.row0 = static_cast<int>(within(at[0], 0, pixel::max_pixels_across - 1));
    chip.row_step = step_in(row, at[1]);
    chip.col0 = static_cast<int>(within(at[2], 0, pixel::max_pixels_across - 1));
    chip.col_step = step_in(row, at[3]);
    if (layout) chip.layout = layout_in(row, *layout);
    chips.add(chip, row.id(module), is_bad, row.line());
  });
  return chips.finish(table.report(roles));
}

}  // namespace

std::optional<std::uint32_t> place_of_module(const Geometry* geometry, std::uint64_t id) {
  if (geometry != nullptr) return geometry->index_of({id});
  return id < max_plain_modules ? std::optional(static_cast<std::uint32_t>(id)) : std::nullopt;
}

Cabling read_cabling(OpenFile input, const Geometry* geometry, const ColumnChoices& choices) {
  if (!input.is_binary()) {
    Table table(input.file, std::move(input.source));
    return read_table(table, geometry, choices);
  }
  const std::string path = input.source.path();
  ChipList chips(path, geometry);
  const std::vector<CmsChip> entries = read_cabling_map(std::move(input.source));
  for (const CmsChip& entry : entries) chips.add(entry, 0);
  return chips.finish({path, std::ssize(entries)});
}

}  // namespace isokern::io
