#include "readout_tables.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>

namespace isokern::pixel::detail {
namespace {

/// The lines of a module that a chip covers, inclusive.
struct Lines {
  std::int64_t least;
  std::int64_t most;

  Lines(std::int64_t first, std::int64_t step, std::int64_t count)
      : least(std::min(first, first + step * (count - 1))),
        most(std::max(first, first + step * (count - 1))) {}
};

Lines rows_of(const Chip& chip) { return {chip.row0, chip.row_step, chip_rows}; }
Lines cols_of(const Chip& chip) { return {chip.col0, chip.col_step, chip_cols}; }

template <class... Parts>
void require_of(const Chip& chip, bool condition, const Parts&... fault) {
  require(condition, "the chip at FED ", chip.fed, ", link ", chip.link, ", roc ", chip.roc, " ",
          fault...);
}

template <class... Parts>
void require_of(const Gain& gain, bool condition, const Parts&... fault) {
  require(condition, "the gain of module ", gain.module, ", column ", gain.col, ", block ",
          gain.block, " ", fault...);
}

void check_chip(const Chip& chip, std::span<const Module> modules) {
  require_of(chip,
             chip.fed <= max_fed && chip.link - 1 < links_of_fed && chip.roc - 1 < rocs_of_link,
             "cannot be addressed: FEDs run from 0 to ", max_fed, ", links from 1 to ",
             links_of_fed, " and rocs from 1 to ", rocs_of_link);
  const auto is_step = [](int step) { return step == 1 || step == -1; };
  require_of(chip, is_step(chip.row_step) && is_step(chip.col_step), "has the steps ",
             chip.row_step, " and ", chip.col_step, ", expected 1 or -1");
  require_of(chip,
             chip.layout == WordLayout::double_column || chip.layout == WordLayout::row_and_column,
             "has an unknown word layout");
  const std::size_t known = modules.empty() ? invalid_module : modules.size();
  require_of(chip, chip.module < known, "is on module ", chip.module,
             ", but the modules run from 0 to ", known - 1);
  const auto check_lines = [&](const char* name, Lines lines, const Axis& axis) {
    require_of(chip, lines.least >= 0 && lines.most < axis.pixels, "covers ", name, " ",
               lines.least, " to ", lines.most, ", outside the ", axis.pixels, " of module ",
               chip.module);
  };
  check_lines("rows", rows_of(chip), modules.empty() ? Axis{} : modules[chip.module].rows);
  check_lines("columns", cols_of(chip), modules.empty() ? Axis{} : modules[chip.module].cols);
}

void check_gains(const GainTable& table, std::span<const Module> modules) {
  require(!modules.empty(), "gains need the modules, for their layers and sizes");
  require(table.rows_per_block >= 1 && table.rows_per_block <= max_pixels_across,
          "rows_per_block is ", table.rows_per_block, ", expected 1 to ", max_pixels_across);
  require(!table.conversions.empty(), "the gains have no conversions, expected at least one");
  for (const float value :
       {table.gain_step, table.min_gain, table.pedestal_step, table.min_pedestal}) {
    require(std::isfinite(value), "the gains have ", value, " among their steps and minima");
  }
  for (const auto& [slope, offset] : table.conversions) {
    require(std::isfinite(slope) && std::isfinite(offset), "a conversion has the slope ", slope,
            " and the offset ", offset, ", expected finite ones");
  }
  for (const Gain& gain : table.gains) {
    require_of(gain, gain.module < modules.size(),
               "is on no module of the detector: they run from 0 to ", modules.size() - 1);
    const Module& module = modules[gain.module];
    require_of(gain,
               gain.col < module.cols.pixels &&
                   std::int64_t{gain.block} * table.rows_per_block < module.rows.pixels,
               "lies outside the module's ", module.rows.pixels, " rows and ", module.cols.pixels,
               " columns");
  }
}

WordKind kind_of(const Gain& gain, const GainTable& table) {
  if (gain.pedestal == table.dead_flag) return WordKind::dead_column;
  return gain.pedestal == table.noisy_flag ? WordKind::noisy_column : WordKind::digi;
}

/// Gives every module the same room: as much as any chip or gain reaches.
void tabulate_gains(std::span<const Chip> chips, const GainTable& table, std::size_t modules,
                    HostReadout& readout) {
  std::int64_t blocks = 0;
  std::int64_t cols = 0;
  for (const Chip& chip : chips) {
    blocks = std::max(blocks, rows_of(chip).most / table.rows_per_block + 1);
    cols = std::max(cols, cols_of(chip).most + 1);
  }
  for (const Gain& gain : table.gains) {
    blocks = std::max<std::int64_t>(blocks, gain.block + 1);
    cols = std::max<std::int64_t>(cols, gain.col + 1);
  }
  require(blocks * cols <= max_batch_size / static_cast<std::int64_t>(modules), modules,
          " modules of ", cols, " columns and ", blocks, " blocks of rows have over ",
          max_batch_size, " gains, which is the limit");

  constexpr std::uint32_t missing = gain_entry(WordKind::no_gain, 0, 0);
  // There is one even if nothing is cabled, for the words that are no digis to read.
  readout.gains.assign(modules * blocks * cols + 1, missing);
  for (const Gain& gain : table.gains) {
    std::uint32_t& entry = readout.gains[(gain.module * blocks + gain.block) * cols + gain.col];
    require_of(gain, entry == missing, "is listed twice");
    entry = gain_entry(kind_of(gain, table), gain.gain, gain.pedestal);
  }
  readout.conversions = table.conversions;
  ReadoutShape& shape = readout.shape;
  shape.has_gains = true;
  shape.gain_cols = static_cast<std::uint32_t>(cols);
  shape.gain_blocks = static_cast<std::uint32_t>(blocks);
  shape.blocks_per_row = 1 / static_cast<float>(table.rows_per_block);
  shape.gain_step = table.gain_step;
  shape.min_gain = table.min_gain;
  shape.pedestal_step = table.pedestal_step;
  shape.min_pedestal = table.min_pedestal;
  shape.least_electrons = table.least_electrons;
}

void tabulate_chips(std::span<const Chip> chips, std::span<const Module> modules,
                    HostReadout& readout) {
  ReadoutShape& shape = readout.shape;
  if (!chips.empty()) {
    const auto [first, last] = std::ranges::minmax(chips, {}, &Chip::fed);
    shape.first_fed = first.fed;
    shape.feds = last.fed - first.fed + 1;
  }
  readout.chips.resize(std::size_t{shape.feds + 1} * chips_of_fed);
  for (const Chip& chip : chips) {
    ChipEntry& entry =
        readout.chips[shape.first_chip_of(chip.fed) + ReadoutShape::chip_at(chip.link, chip.roc)];
    require_of(chip, entry.module == invalid_module, "is listed twice");
    entry.module = chip.module;
    entry.origin = static_cast<std::uint32_t>(chip.row0) << 16 | chip.col0;
    if (chip.row_step < 0) entry.flags |= ChipEntry::rows_fall;
    if (chip.col_step < 0) entry.flags |= ChipEntry::cols_fall;
    if (chip.layout == WordLayout::row_and_column) entry.flags |= ChipEntry::row_and_column;
    if (!shape.has_gains) continue;
    entry.conversion = static_cast<std::uint32_t>(
        std::min<std::size_t>(modules[chip.module].layer, readout.conversions.size() - 1));
  }
}

}  // namespace

HostReadout tabulate_readout(std::span<const Chip> chips, const GainTable* gains,
                             std::span<const Module> modules) {
  for (const Chip& chip : chips) check_chip(chip, modules);
  HostReadout readout;
  if (gains != nullptr) {
    check_gains(*gains, modules);
    tabulate_gains(chips, *gains, modules.size(), readout);
  }
  tabulate_chips(chips, modules, readout);
  return readout;
}

}  // namespace isokern::pixel::detail
