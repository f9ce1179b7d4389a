#include "io/pixel/patatrack.hpp"

#include <fmt/format.h>

#include <cmath>
#include <isokern/pixel/cms.hpp>

#include "io/pixel/module_columns.hpp"

namespace isokern::io {
namespace {

template <std::size_t Count>
using Floats = std::array<float, Count>;

template <std::size_t Count>
bool are_finite(const Floats<Count>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

struct ModuleRecord {
  std::uint8_t is_barrel;
  std::uint8_t is_forward;
  std::uint16_t layer;  ///< CMS counts these from 1, and starts again in each endcap.
  std::uint16_t index;
  std::uint16_t padding;
  std::uint32_t det_id;
  Floats<4> lorentz;  ///< The two shifts and the two charge widths.
  Floats<3> local_origin;
  Floats<6> sigmas;
  Floats<12> frame;  ///< The centre, u, v and w.
};
static_assert(sizeof(ModuleRecord) == 112);

pixel::Axis with_pitch(pixel::Axis axis, float pitch) {
  if (pitch == static_cast<float>(axis.pitch)) return axis;
  axis.origin *= pitch / axis.pitch;
  axis.pitch = pitch;
  return axis;
}

pixel::Module module_of(const ModuleRecord& record, const Floats<4>& common) {
  const auto vector = [&](std::size_t k) {
    return std::array<double, 3>{record.frame[k], record.frame[k + 1], record.frame[k + 2]};
  };
  const Floats<6>& sigma = record.sigmas;
  pixel::Module module{
      .layer = static_cast<std::uint16_t>(pixel::cms_layer(record.det_id).value_or(record.layer)),
      .rows = with_pitch(pixel::cms_rows, common[2]),
      .cols = with_pitch(pixel::cms_cols, common[3]),
      .thickness = common[record.is_barrel != 0 ? 0 : 1],
      .centre = vector(0),
      .u = vector(3),
      .v = vector(6),
      .w = vector(9),
      .row_errors = {sigma[0], sigma[1], sigma[2], pixel::cms_row_error_at_edge},
      .col_errors = {sigma[3], sigma[4], sigma[5], pixel::cms_col_error_at_edge}};
  module.rows.shift = record.lorentz[0];
  module.cols.shift = record.lorentz[1];
  module.rows.charge_width = record.lorentz[2];
  module.cols.charge_width = record.lorentz[3];
  return module;
}

/// Empty if nothing is wrong.
std::string_view fault_of(const ModuleRecord& record, const pixel::Module& module) {
  if (!are_finite(record.lorentz) || !are_finite(record.sigmas) || !are_finite(record.frame))
    return "a value that is not finite";
  if (std::ranges::min(record.sigmas) <= 0) return "an error that is not positive";
  if (module.layer >= max_layers) return "too high a layer";
  return find_skewed_axes({module.u, module.v, module.w}) ? "axes that are no rotation" : "";
}

struct GainRange {
  std::uint32_t begin;
  std::uint32_t end;
  std::int32_t columns;
};

void read_scale(BinaryInput& input, pixel::GainTable& table) {
  const std::int64_t at = input.offset();
  const auto scale = input.take<Floats<6>>("the scale");
  const auto [rows, bins, dead, noisy] = input.take<std::array<std::uint32_t, 4>>("the scale");
  if (!are_finite(scale) || scale[4] < 0 || scale[5] < 0)
    input.refuse(at, "the scale has a step that is negative, or a value that is not finite");
  if (rows < 1 || rows > pixel::max_pixels_across || dead > 255 || noisy > 255) {
    input.refuse(at + 24, fmt::format("a block has {} rows, and the flags are {} and {}", rows,
                                      dead, noisy));
  }
  table.min_pedestal = scale[0];
  table.min_gain = scale[2];
  table.pedestal_step = scale[4];
  table.gain_step = scale[5];
  table.rows_per_block = static_cast<int>(rows);
  table.dead_flag = static_cast<int>(dead);
  table.noisy_flag = static_cast<int>(noisy);
}

}  // namespace

std::vector<CmsChip> read_cabling_map(Source source) {
  constexpr std::uint32_t first_fed = 1200, links = 48, rocs = 8, entries = 150 * links * rocs;
  constexpr std::uint32_t not_cabled = 9999;
  enum Field : std::size_t { fed, link, roc, det_id, chip, module, fields };
  BinaryInput input(std::move(source), "a cablingMap.bin");
  std::vector<std::uint32_t> arrays;
  std::vector<std::uint8_t> bad, not_to_unpack;
  input.append(arrays, fields * entries, "the arrays of chips");
  input.append(bad, entries, "the marks of bad chips");
  const std::uint32_t filled = input.take<std::array<std::uint32_t, 32>>("the size").front();
  const auto marks = input.take<std::uint32_t>("the marks of what not to unpack");
  if (marks > entries)
    input.refuse(input.offset() - 4, fmt::format("{} chips have {} marks", entries, marks));
  input.append(not_to_unpack, marks, "the marks of what not to unpack");
  input.require_end();
  not_to_unpack.resize(entries);

  std::vector<CmsChip> chips;
  for (std::uint32_t k = 1; k < entries; ++k) {
    const auto of = [&](Field field) { return arrays[field * entries + k]; };
    const auto refuse = [&](Field field, const std::string& cause) {
      input.refuse(static_cast<std::int64_t>(4 * (field * entries + k)), cause);
    };
    if (of(det_id) == not_cabled || of(det_id) == 0 || of(module) == not_cabled) continue;
    const std::string name = fmt::format("FED {}, link {}, roc {}", of(fed), of(link), of(roc));
    if (of(fed) != first_fed + (k - 1) / (links * rocs) || of(link) != (k - 1) / rocs % links + 1 ||
        of(roc) != (k - 1) % rocs + 1) {
      if (k > filled) continue;  // CMS never sets the entries past the size.
      refuse(fed, name + " is in the place of another");
    }
    if (!pixel::cms_layer(of(det_id)))
      refuse(det_id, fmt::format("{} has det_id {}, which is no pixel module", name, of(det_id)));
    if (of(chip) >= pixel::cms_chips) refuse(chip, fmt::format("{} is chip {}", name, of(chip)));
    chips.push_back({of(fed), of(link), of(roc), of(det_id), of(chip), of(module),
                     bad[k] != 0 || not_to_unpack[k] != 0});
  }
  return chips;
}

Gains read_gain_file(Source source) {
  constexpr std::size_t modules = 2000;
  BinaryInput input(std::move(source), "a gain.bin");
  Gains gains{.file = {input.path()}, .table = {}, .states_scale = true};
  input.take<std::uint64_t>("the modules' ranges");
  std::vector<GainRange> ranges;
  input.append(ranges, modules, "the modules' ranges");
  read_scale(input, gains.table);
  const auto length = input.take<std::uint32_t>("the length");
  constexpr std::uint32_t most_bytes = 1U << 26;
  if (length > most_bytes)
    input.refuse(input.offset() - 4, fmt::format("the gains have {} bytes, over 64 MiB", length));
  std::vector<std::uint8_t> bytes;
  input.append(bytes, length, "the gains");
  input.require_end();

  // CMS never sets the ranges past its last module, so they are read until the bytes are used up.
  std::uint32_t used = 0;
  for (std::uint32_t module = 0; module < modules && used < length; ++module) {
    const auto [begin, end, columns] = ranges[module];
    if (begin == end) continue;
    const std::uint32_t size = end - begin;
    if (begin > end || end > length || columns < 1 || columns > pixel::max_pixels_across ||
        size % (2 * columns) != 0 || size / (2 * columns) > pixel::max_pixels_across) {
      input.refuse(static_cast<std::int64_t>(8 + module * sizeof(GainRange)),
                   fmt::format("module {} has {} columns in bytes {} to {} of {}", module, columns,
                               begin, end, length));
    }
    const std::uint32_t blocks = size / (2 * columns);
    for (std::uint32_t k = 0; k < size / 2; ++k) {
      gains.table.gains.push_back({module, static_cast<std::uint16_t>(k / blocks),
                                   static_cast<std::uint16_t>(k % blocks), bytes[begin + 2 * k],
                                   bytes[begin + 2 * k + 1]});
    }
    used += size;
  }
  gains.file.rows = std::ssize(gains.table.gains);
  return gains;
}

Geometry read_cpe_fast(Source source) {
  BinaryInput input(std::move(source), "a cpefast.bin");
  const auto common = input.take<Floats<4>>("the thicknesses and pitches");
  if (!are_finite(common) || std::ranges::min(common) <= 0)
    input.refuse(0, "a thickness or a pitch is not positive");
  const auto count = input.take<std::uint32_t>("the count of modules");
  if (count < 1 || count > 1U << 16)
    input.refuse(16, fmt::format("there are {} modules, expected 1 to 65536", count));
  Geometry geometry;
  geometry.file = {input.path(), count};
  geometry.estimator = pixel::Estimator::edge;
  geometry.has_hit_errors = true;
  for (std::uint32_t k = 0; k < count; ++k) {
    const std::int64_t at = input.offset();
    const auto record = input.take<ModuleRecord>(fmt::format("module {}", k));
    const pixel::Module& module = geometry.modules.emplace_back(module_of(record, common));
    std::string_view fault = fault_of(record, module);
    if (record.index != k) fault = "the index of another";
    if (!geometry.by_det_id.try_emplace(record.det_id, k).second) fault = "the det_id of another";
    if (!fault.empty()) input.refuse(at, fmt::format("module {} has {}", k, fault));
    geometry.ids.push_back(k);
    geometry.layers = std::max(geometry.layers, module.layer + 1);
    if (const auto packed = ModuleKey{k, module.layer}.packed()) geometry.by_packed_id[*packed] = k;
  }
  return geometry;
}

std::array<double, 3> read_beam_spot(OpenFile input) {
  BinaryInput bytes(std::move(input.source), "a beamspot.bin");
  const auto values = bytes.take<Floats<11>>("the beam spot's 11 numbers");
  bytes.require_end();
  const Floats<3> place{values[0], values[1], values[2]};
  constexpr float farthest_cm = 1000;
  if (!are_finite(place) || std::hypot(place[0], place[1], place[2]) > farthest_cm)
    bytes.refuse(0, "the beam spot is not within 10 m of the origin");
  return {place[0], place[1], place[2]};
}

}  // namespace isokern::io
