#pragma once

// The columns of a geometry that give a module its grid of pixels and its place.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <isokern/pixel/cms.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/pixel/cells.hpp"

namespace isokern::io {

/// Among the first `count` of `axes`, two that are not at right angles, or twice one that is not
/// of length 1.
inline std::optional<std::pair<std::size_t, std::size_t>> find_skewed_axes(
    const std::array<std::array<double, 3>, 3>& axes, std::size_t count = 3) {
  constexpr double rounding = 0.02;  // That of a table with two decimals.
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const double product =
          axes[a][0] * axes[b][0] + axes[a][1] * axes[b][1] + axes[a][2] * axes[b][2];
      if (!(std::abs(product - (a == b ? 1 : 0)) <= rounding)) return std::pair(a, b);
    }
  }
  return std::nullopt;
}

/// The columns of one direction of the grid: the rows, along x or u, or the columns, along y or v.
class AxisColumns {
 public:
  AxisColumns(Roles& roles, bool of_rows) : of_rows_(of_rows) {
    const auto find = [&](const std::string& role, const std::string& other_name = "") {
      return roles.find(role, {role, other_name.empty() ? role : other_name});
    };
    const std::string count = of_rows ? "rows" : "cols";
    const std::string x = of_rows ? "x" : "y";
    pixels_ = find(count, "n" + count);
    pitch_ = find("pitch_" + x, of_rows ? "pitch_u" : "pitch_v");
    half_length_ = find("half_length_" + x, of_rows ? "module_maxhu" : "module_hv");
    chip_pixels_ = find("chip_" + count);
    narrow_ends_ = find("narrow_ends_" + x);
    origin_ = find("origin_" + x);
    shift_ = find("shift_" + x);
    charge_width_ = find("charge_width_" + x);
    // CMS's table leaves out what all Phase-1 modules share.
    if (!pitch_ && !pixels_ && !half_length_ && shift_ && charge_width_) return;
    if (!pitch_) pitch_ = roles.require("pitch_" + x, {"pitch_" + x});
    if (!pixels_ && !half_length_) pixels_ = roles.require(count, {count});
  }

  [[nodiscard]] bool has_charge_width() const { return charge_width_.has_value(); }

  /// Its size, without the rest.
  [[nodiscard]] pixel::Axis grid(Row& row) const {
    if (!pitch_) return phase_1();
    pixel::Axis axis{.pitch = positive(row, *pitch_)};
    const double half_length = half_length_ ? positive(row, *half_length_) : 0;
    // A last, partial pixel counts, but not one that is only the file's rounding.
    const double pixels =
        pixels_ ? static_cast<double>(between(row, *pixels_, 1, pixel::max_pixels_across))
                : std::ceil(2 * half_length / axis.pitch - 0.01);
    if (pixels < 1 || pixels > pixel::max_pixels_across) {
      row.fail(*pitch_, fmt::format("makes {} pixels across the module, expected 1 to {}", pixels,
                                    pixel::max_pixels_across));
    }
    if (half_length_ && !chip_pixels_ && std::abs(2 * half_length / axis.pitch - pixels) > 1) {
      row.fail(*half_length_, "is not half the length of the module's pixels");
    }
    axis.pixels = static_cast<std::uint16_t>(pixels);
    if (chip_pixels_)
      axis.chip_pixels = static_cast<std::uint16_t>(between(row, *chip_pixels_, 0, axis.pixels));
    if (axis.chip_pixels != 0 && (axis.chip_pixels < 2 || axis.pixels % axis.chip_pixels != 0)) {
      row.fail(chip_pixels_.value_or(0),
               "does not divide the module's pixels into chips of 2 or more");
    }
    axis.narrow_ends = narrow_ends_ && between(row, *narrow_ends_, 0, 1) == 1;
    const int wide =
        axis.chip_pixels == 0 ? 0 : 2 * axis.pixels / axis.chip_pixels - (axis.narrow_ends ? 2 : 0);
    axis.origin = half_length_ ? -half_length : -(pixels + wide) * axis.pitch / 2;
    return axis;
  }

  [[nodiscard]] pixel::Axis phase_1() const { return of_rows_ ? pixel::cms_rows : pixel::cms_cols; }
  [[nodiscard]] bool is_phase_1(const pixel::Axis& axis) const {
    return charge_width_ && !chip_pixels_ && axis.pixels == phase_1().pixels &&
           std::abs(axis.pitch / phase_1().pitch - 1) < 1e-6;
  }

  void complete(Row& row, pixel::Axis& axis) const {
    if (origin_) axis.origin = row.number(*origin_);
    if (shift_) axis.shift = row.number(*shift_);
    if (charge_width_) axis.charge_width = row.number(*charge_width_);
  }

 private:
  bool of_rows_;
  std::optional<std::size_t> pixels_, pitch_, half_length_, chip_pixels_, narrow_ends_, origin_,
      shift_, charge_width_;
};

class ModuleColumns {
 public:
  using Vector = std::array<double, 3>;

  explicit ModuleColumns(Roles& roles) : rows_(roles, true), cols_(roles, false) {
    thickness_ = roles.find("thickness", {"thickness"});
    if (!thickness_) half_thickness_ = roles.find("half_thickness", {"half_thickness", "module_t"});
    const bool has_normal = roles.is_chosen("wx") || roles.columns().find({"wx", "rot_xw"});
    for (const char vector : std::string_view(has_normal ? "cuvw" : "cuv")) {
      for (const char x : {'x', 'y', 'z'}) {
        const std::string role{vector, x};
        vectors_.push_back(roles.require(role, {role, std::string("rot_") + x + vector}));
      }
    }
  }

  [[nodiscard]] bool has_charge_width() const {
    return rows_.has_charge_width() && cols_.has_charge_width();
  }

  [[nodiscard]] pixel::Module read(Row& row, std::int64_t layer) const {
    pixel::Module module{.rows = rows_.grid(row), .cols = cols_.grid(row)};
    if (rows_.is_phase_1(module.rows) && cols_.is_phase_1(module.cols)) {
      constexpr int barrel_layers = 4;
      module.rows = rows_.phase_1();
      module.cols = cols_.phase_1();
      module.thickness = layer < barrel_layers ? 0.0285 : 0.029;
    }
    rows_.complete(row, module.rows);
    cols_.complete(row, module.cols);
    if (thickness_) module.thickness = positive(row, *thickness_);
    if (half_thickness_) module.thickness = 2 * positive(row, *half_thickness_);
    const auto vector = [&](std::size_t k) {
      return Vector{row.number(vectors_[k]), row.number(vectors_[k + 1]),
                    row.number(vectors_[k + 2])};
    };
    module.centre = vector(0);
    const Vector& u = module.u = vector(3);
    const Vector& v = module.v = vector(6);
    module.w = vectors_.size() > 9 ? vector(9)
                                   : Vector{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                                            u[0] * v[1] - u[1] * v[0]};
    check_axes(row, {u, v, module.w});
    return module;
  }

 private:
  void check_axes(const Row& row, const std::array<Vector, 3>& axes) const {
    const auto skewed = find_skewed_axes(axes, vectors_.size() / 3 - 1);
    if (!skewed) return;
    const auto [a, b] = *skewed;
    row.fail(vectors_[3 * a + 3],
             fmt::format("starts an axis {} that is not {}", "uvw"[a],
                         a == b ? "of length 1" : fmt::format("at right angles to {}", "uvw"[b])));
  }

  AxisColumns rows_;
  AxisColumns cols_;
  std::optional<std::size_t> thickness_, half_thickness_;
  std::vector<std::size_t> vectors_;  ///< x, y and z of the centre, u, v and perhaps w.
};

}  // namespace isokern::io
