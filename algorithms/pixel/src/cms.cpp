#include <isokern/core/error.hpp>
#include <isokern/pixel/cms.hpp>

namespace isokern::pixel {
namespace {

constexpr int barrel_layers = 4;
constexpr int discs_on_a_side = 3;

int bits(std::uint32_t det_id, int highest, int lowest) {
  return static_cast<int>(det_id >> lowest & ((1U << (highest - lowest + 1)) - 1));
}

}  // namespace

std::optional<int> cms_layer(std::uint32_t det_id) {
  constexpr int tracker = 1, barrel = 1, endcap = 2, backward = 1, forward = 2;
  if (bits(det_id, 31, 28) != tracker) return std::nullopt;
  const int part = bits(det_id, 27, 25);
  const int layer = bits(det_id, 23, 20);
  if (part == barrel && layer >= 1 && layer <= barrel_layers) return layer - 1;
  const int side = bits(det_id, 24, 23);
  const int disc = bits(det_id, 21, 18);
  if (part != endcap || (side != backward && side != forward) || disc < 1 || disc > discs_on_a_side)
    return std::nullopt;
  return barrel_layers + (side == backward ? discs_on_a_side : 0) + disc - 1;
}

Chip cms_chip(std::uint32_t det_id, int chip) {
  const int layer = cms_layer(det_id).value_or(-1);
  isokern::detail::require(layer >= 0, "det_id ", det_id, " is that of no pixel module of CMS");
  isokern::detail::require(chip >= 0 && chip < cms_chips, "chip is ", chip, ", expected 0 to 15");
  const int place_along_z = bits(det_id, 11, 2);
  const bool is_turned = layer >= barrel_layers || (layer > 0 && place_along_z <= 4);
  const int side_by_side = cms_chips / 2;
  const int k = chip % side_by_side;
  Chip made{.layout = layer == 0 ? WordLayout::row_and_column : WordLayout::double_column};
  if (is_turned == (chip < side_by_side)) {
    made.col0 = cms_cols.chip_pixels * (side_by_side - k) - 1;
    made.col_step = -1;
  } else {
    made.row0 = cms_rows.pixels - 1;
    made.row_step = -1;
    made.col0 = cms_cols.chip_pixels * k;
  }
  return made;
}

}  // namespace isokern::pixel
