#include "check_arguments.hpp"

#include <cmath>
#include <isokern/core/error.hpp>

namespace isokern::pixel::detail {
namespace {

void check_axis(std::size_t module, const char* name, const Axis& axis) {
  require(axis.pixels > 0, "module ", module, " has no ", name);
  require(axis.pitch > 0, "module ", module, " has ", name, " of pitch ", axis.pitch,
          ", expected a positive one");
  require(axis.chip_pixels == 0 || (axis.chip_pixels > 1 && axis.pixels % axis.chip_pixels == 0),
          "module ", module, " has ", axis.pixels, " ", name, ", which chips of ", axis.chip_pixels,
          " cannot tile");
  for (const double value : {axis.pitch, axis.origin, axis.shift, axis.charge_width}) {
    require(std::isfinite(value), "module ", module, " has ", value, " among its ", name,
            "' dimensions");
  }
}

/// An infinite cut is none.
void check_cut(const char* name, double value) {
  require(value >= 0, name, " is ", value, ", expected 0 or more");
}

void check_factor(const char* name, double value) {
  require(value >= 0 && std::isfinite(value), name, " is ", value,
          ", expected a finite number of 0 or more");
}

}  // namespace

void check_modules(std::span<const Module> modules) {
  for (std::size_t index = 0; index < modules.size(); ++index) {
    const Module& module = modules[index];
    check_axis(index, "rows", module.rows);
    check_axis(index, "columns", module.cols);
    require(std::isfinite(module.thickness) && module.thickness >= 0, "module ", index,
            " has thickness ", module.thickness);
    for (const HitErrors& errors : {module.row_errors, module.col_errors}) {
      for (const float sigma : {errors.many, errors.one, errors.one_big, errors.at_edge}) {
        require(sigma >= 0 && std::isfinite(sigma), "module ", index, " has a hit error of ",
                sigma);
      }
    }
    for (const auto& vector : {module.centre, module.u, module.v, module.w}) {
      for (const double value : vector) {
        require(std::isfinite(value), "module ", index, " has ", value, " in its placement");
      }
    }
  }
}

void check_event_offsets(const char* items, std::span<const std::int64_t> offsets,
                         std::size_t size) {
  require(size <= max_batch_size, "a batch holds at most ", max_batch_size, " ", items, ", not ",
          size);
  require(!offsets.empty(), "event_offsets of the ", items, " is empty; one event needs {0, ", size,
          "}");
  require(offsets.front() == 0 && offsets.back() == static_cast<std::int64_t>(size),
          "event_offsets of the ", items, " run from ", offsets.front(), " to ", offsets.back(),
          ", expected 0 to ", size);
  for (std::size_t event = 0; event + 1 < offsets.size(); ++event) {
    require(offsets[event] <= offsets[event + 1], "event_offsets of the ", items, " fall from ",
            offsets[event], " to ", offsets[event + 1], " in event ", event);
  }
}

void check_table(const char* entries, std::int64_t events, std::int64_t per_event) {
  require(events <= max_batch_size / (per_event + 1), events, " events of ", per_event, " ",
          entries, " are too many for one batch, which holds at most ", max_batch_size);
}

void check_cuts(std::span<const LayerPair> pairs, const DoubletOptions& options, int layers) {
  require(options.max_z0 >= 0 && std::isfinite(options.max_z0), "max_z0 is ", options.max_z0,
          ", expected a finite length of 0 or more");
  require(options.min_radius >= 0 && std::isfinite(options.min_radius), "min_radius is ",
          options.min_radius, ", expected a finite length of 0 or more");
  const SizeCuts& sizes = options.size_cuts;
  check_cut("max_difference_first", sizes.max_difference_first);
  check_cut("max_difference", sizes.max_difference);
  check_cut("max_from_slope", sizes.max_from_slope);
  check_factor("length_per_slope", sizes.length_per_slope);
  for (const LayerPair& pair : pairs) {
    const auto require_of_pair = [&](bool condition, const auto&... fault) {
      require(condition, "layer pair (", pair.inner, ", ", pair.outer, ") ", fault...);
    };
    for (const int layer : {pair.inner, pair.outer}) {
      require_of_pair(layer >= 0 && layer < layers, "names layer ", layer,
                      ", but the layers run from 0 to ", layers - 1);
    }
    require_of_pair(pair.inner != pair.outer, "names one layer twice");
    require_of_pair(pair.max_diphi >= 0, "has max_diphi ", pair.max_diphi, ", expected 0 or more");
    require_of_pair(pair.max_dr >= 0, "has max_dr ", pair.max_dr, ", expected 0 or more");
    require_of_pair(pair.min_z <= pair.max_z, "has min_z ", pair.min_z, " above max_z ",
                    pair.max_z);
  }
}

void check_list(const char* entries, std::int64_t length) {
  require(length <= max_batch_size, "the batch has ", length, " ", entries, ", but holds at most ",
          max_batch_size, "; use fewer events a batch, or tighter cuts");
}

void check_options(const ConnectionOptions& options) {
  check_factor("min_pt", options.min_pt);
  check_cut("theta_barrel", options.theta_barrel);
  check_cut("theta_disc", options.theta_disc);
  check_cut("max_curvature", options.max_curvature);
  check_cut("max_dca_first", options.max_dca_first);
  check_cut("max_dca", options.max_dca);
}

void check_options(const FishboneOptions& options) {
  require(options.min_cos2 >= 0 && options.min_cos2 <= 1, "min_cos2 is ", options.min_cos2,
          ", expected 0 to 1");
}

void check_options(const NtupletOptions& options) {
  require(options.min_hits >= 3, "min_hits is ", options.min_hits, ", expected 3 or more");
  require(options.max_ntuplets >= 0 && options.max_ntuplets <= max_batch_size, "max_ntuplets is ",
          options.max_ntuplets, ", expected 0 to ", max_batch_size);
}

void check_options(const FitOptions& options) {
  require(std::isfinite(options.field), "the field is ", options.field, ", expected a finite one");
  check_factor("material", options.material);
  require(options.max_scattering_pt > 0, "max_scattering_pt is ", options.max_scattering_pt,
          ", expected a positive one");
  require(options.max_hits >= 3, "max_hits is ", options.max_hits, ", expected 3 or more");
}

void check_options(const QualityOptions& options) {
  check_cut("chi2_scale", options.chi2_scale);
  for (const double value : options.chi2_coefficients) {
    require(std::isfinite(value), "chi2_coefficients has ", value, ", expected finite numbers");
  }
  check_factor("chi2_max_pt", options.chi2_max_pt);
  check_cut("max_z0", options.max_z0);
  check_cut("max_d0", options.max_d0);
  check_cut("min_pt", options.min_pt);
  check_cut("triplet_max_d0", options.triplet_max_d0);
  check_cut("triplet_min_pt", options.triplet_min_pt);
}

}  // namespace isokern::pixel::detail
