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

}  // namespace

void check_modules(std::span<const Module> modules) {
  for (std::size_t index = 0; index < modules.size(); ++index) {
    const Module& module = modules[index];
    check_axis(index, "rows", module.rows);
    check_axis(index, "columns", module.cols);
    require(std::isfinite(module.thickness) && module.thickness >= 0, "module ", index,
            " has thickness ", module.thickness);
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

}  // namespace isokern::pixel::detail
