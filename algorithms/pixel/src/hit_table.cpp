#include <algorithm>
#include <isokern/core/detail/sort.hpp>
#include <isokern/pixel/hit_table.hpp>

#include "batch.hpp"
#include "hit_arrays.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

enum class HitFault : std::uint32_t { none, module, layer, other_layer, position, error };
constexpr std::uint64_t hit_faults = 8;

/// A row of MeasuredHits with its gaps filled.
struct TableHit : HitRecord {
  HitFault fault;
};

/// The columns of MeasuredHits, of which the empty ones are null, and what stands in for those.
struct HitColumns {
  const std::uint16_t* layer;
  const float* x;
  const float* y;
  const float* z;
  const std::uint32_t* module;
  const float* sigma_x;
  const float* sigma_y;
  const std::int16_t* length;
  const std::uint32_t* least_pixel;
  const float* r;
  const std::int16_t* iphi;

  const Module* geometry;  ///< May be null.
  std::uint32_t modules;
  int layers;
  std::array<double, 3> beam;
  float usual_sigma_x;
  float usual_sigma_y;

  [[nodiscard]] ISOKERN_INLINE TableHit operator[](std::int64_t row) const {
    TableHit hit{};
    const double from_beam_x = x[row] - beam[0];
    const double from_beam_y = y[row] - beam[1];
    hit.x = static_cast<float>(from_beam_x);
    hit.y = static_cast<float>(from_beam_y);
    hit.z = static_cast<float>(z[row] - beam[2]);
    hit.r = r != nullptr
                ? r[row]
                : static_cast<float>(sqrt(from_beam_x * from_beam_x + from_beam_y * from_beam_y));
    hit.module = module != nullptr ? module[row] : invalid_module;
    hit.length = length != nullptr ? length[row] : std::int16_t{0};
    hit.least_pixel = least_pixel != nullptr ? least_pixel[row] : 0;

    const Module* sensor =
        geometry != nullptr && hit.module < modules ? geometry + hit.module : nullptr;
    hit.layer = layer != nullptr    ? layer[row]
                : sensor != nullptr ? sensor->layer
                                    : std::uint16_t{0};
    hit.sigma_x = sensor != nullptr ? error_of(sensor->rows, sensor->row_errors) : usual_sigma_x;
    hit.sigma_y = sensor != nullptr ? error_of(sensor->cols, sensor->col_errors) : usual_sigma_y;
    if (sigma_x != nullptr) hit.sigma_x = sigma_x[row];
    if (sigma_y != nullptr) hit.sigma_y = sigma_y[row];

    hit.fault = fault_of(hit, sensor);
    if (hit.fault != HitFault::none) return hit;
    hit.iphi = iphi != nullptr ? iphi[row] : iphi_of({from_beam_x, from_beam_y});
    return hit;
  }

  [[nodiscard]] static ISOKERN_INLINE float error_of(const Axis& axis, const HitErrors& errors) {
    return errors.many != 0 ? errors.many : uniform_error(axis.pitch);
  }

  [[nodiscard]] ISOKERN_INLINE HitFault fault_of(const TableHit& hit, const Module* sensor) const {
    const bool needs_module = hit.module != invalid_module || layer == nullptr;
    if (geometry != nullptr && sensor == nullptr && needs_module) return HitFault::module;
    if (hit.layer >= layers) return HitFault::layer;
    if (sensor != nullptr && sensor->layer != hit.layer) return HitFault::other_layer;
    if (!(is_finite(hit.x) && is_finite(hit.y) && is_finite(hit.z) && is_finite(hit.r) &&
          hit.r >= 0)) {
      return HitFault::position;
    }
    const auto is_error = [](float sigma) { return sigma > 0 && is_finite(sigma); };
    return is_error(hit.sigma_x) && is_error(hit.sigma_y) ? HitFault::none : HitFault::error;
  }
};

struct KeyHits {
  HitColumns table;
  Events events;
  std::uint32_t* keys;  ///< Indices into `bin_offsets`.
  std::uint32_t* rows;
  std::uint64_t* first_fault;  ///< ~(row x hit_faults + fault), so that 0 is none.

  ISOKERN_INLINE void operator()(std::int64_t row) const {
    const TableHit hit = table[row];
    rows[row] = static_cast<std::uint32_t>(row);
    keys[row] = 0;
    if (hit.fault == HitFault::none) {
      const int event = events.event_of(static_cast<int>(row));
      keys[row] = (event * table.layers + hit.layer) * phi_bins + phi_bin_of(hit.iphi);
    } else {
      atomic_max(first_fault, ~(row * hit_faults + static_cast<std::uint64_t>(hit.fault)));
    }
  }
};

struct FindBinOffsets {
  const std::uint32_t* sorted_keys;
  int hits;
  std::uint32_t* bin_offsets;

  ISOKERN_INLINE void operator()(std::int64_t bin) const {
    bin_offsets[bin] = partition_point({0, hits}, [&](int hit) { return sorted_keys[hit] < bin; });
  }
};

void check_options(const MeasuredHitOptions& options, bool has_geometry) {
  for (const double value : options.beam) require(is_finite(value), "the beam is at ", value);
  for (const double sigma : {options.sigma_x, options.sigma_y}) {
    require(sigma > 0 && is_finite(sigma), "the error of hits that state none is ", sigma,
            ", expected a positive number");
  }
  if (has_geometry) return;
  require(options.layers >= 1 && options.layers <= 65536, "there are ", options.layers,
          " layers, expected 1 to 65536");
  int least = 0;
  for (const int layer : options.barrel_layers) {
    require(layer >= least, "barrel_layers must rise from 0 or more, but has ", layer);
    least = std::min(layer, options.layers) + 1;
  }
}

template <class Exec>
HitColumns take_columns(const MeasuredHits<Exec>& measured, const Detector<Exec>& detector,
                        const MeasuredHitOptions& options, WorkspaceScope<Exec>& scope) {
  const std::size_t size = measured.x.size();
  require_size("hits.y", measured.y.size(), size);
  require_size("hits.z", measured.z.size(), size);
  const auto take = [&](const char* name, const auto& column) {
    if (column.size() != 0) require_size(name, column.size(), size);
    return column.size() != 0 ? packed(column, scope).data() : nullptr;
  };
  const bool has_geometry = detector.modules() != nullptr;
  HitColumns table{take("hits.layer", measured.layer),
                   take("hits.x", measured.x),
                   take("hits.y", measured.y),
                   take("hits.z", measured.z),
                   take("hits.module", measured.module),
                   take("hits.sigma_x", measured.sigma_x),
                   take("hits.sigma_y", measured.sigma_y),
                   take("hits.length", measured.length),
                   take("hits.least_pixel", measured.least_pixel),
                   take("hits.r", measured.r),
                   take("hits.iphi", measured.iphi),
                   detector.modules(),
                   static_cast<std::uint32_t>(detector.size()),
                   has_geometry ? detector.layers() : options.layers,
                   options.beam,
                   static_cast<float>(options.sigma_x),
                   static_cast<float>(options.sigma_y)};
  require(size == 0 || table.layer != nullptr || (table.module != nullptr && has_geometry),
          "hits need a layer each, or else a module and a geometry");
  if (options.beam[0] != 0 || options.beam[1] != 0) {
    table.r = nullptr;
    table.iphi = nullptr;
  }
  return table;
}

template <class Exec>
void refuse(const Exec& exec, const HitColumns& table, std::size_t row, HitFault fault) {
  const auto at = [&]<class T>(const T* column) {
    return read(exec, Array<const T, Exec>(column, row + 1), row);
  };
  if (fault == HitFault::module) {
    require(false, "hit ", row, " is on module ", at(table.module),
            ", but the modules run from 0 to ", table.modules - 1);
  } else if (fault == HitFault::layer) {
    require(false, "hit ", row, " is in layer ", at(table.layer), ", but the layers run from 0 to ",
            table.layers - 1);
  } else if (fault == HitFault::other_layer) {
    require(false, "hit ", row, " is in layer ", at(table.layer), ", but its module ",
            at(table.module), " is not; leave out the layers or the modules");
  } else if (fault == HitFault::position) {
    require(false, "hit ", row, " is at (", at(table.x), ", ", at(table.y), ", ", at(table.z),
            "), expected a finite position", table.r != nullptr ? " and an r of 0 or more" : "");
  }
  require(false, "hit ", row, " has a sigma_x or sigma_y that is not a positive number");
}

}  // namespace
}  // namespace detail

template <class Exec>
void order_hits(const Exec& exec, const MeasuredHits<Exec>& measured,
                const Detector<Exec>& detector, const MeasuredHitOptions& options, Hits<Exec>& hits,
                Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::pixel::order_hits");
  const std::size_t size = measured.x.size();
  const bool has_geometry = detector.modules() != nullptr;
  check_event_offsets("hits", measured.event_offsets, size);
  check_options(options, has_geometry);
  WorkspaceScope<Exec> scope(exec, workspace);
  const HitColumns table = take_columns(measured, detector, options, scope);
  const std::int64_t events = std::ssize(measured.event_offsets) - 1;
  check_table("phi bins", events, std::int64_t{table.layers} * phi_bins);
  const std::int64_t bins = events * table.layers * phi_bins;

  // `hits` stay as they were if any is refused.
  const auto keys = scope.template take<std::uint32_t>(size);
  const auto rows = scope.template take<std::uint32_t>(size);
  const auto first_fault = scope.template take_zeroed<std::uint64_t>(1);
  for_each("isokern::pixel::order_hits::key", exec, size,
           KeyHits{table, take_events(measured.event_offsets, scope), keys.data(), rows.data(),
                   first_fault.data()});
  if (const std::uint64_t code = read(exec, first_fault, 0); code != 0) {
    refuse(exec, table, ~code / hit_faults, static_cast<HitFault>(~code % hit_faults));
  }

  hits.events = events;
  hits.layers = table.layers;
  hits.barrel_layers = has_geometry ? detector.barrel_layers() : options.barrel_layers;
  std::erase_if(hits.barrel_layers, [&](int layer) { return layer >= hits.layers; });
  hits.bin_offsets.resize(exec, bins + 1);
  resize(exec, hits, size);
  sort_by_key<std::uint32_t, std::uint32_t>(exec, keys, rows, bit_width(bins), workspace);
  copy(exec, rows, hits.cluster.view());
  for_each("isokern::pixel::order_hits::bins", exec, bins + 1,
           FindBinOffsets{keys.data(), static_cast<int>(size), hits.bin_offsets.data()});
  for_each("isokern::pixel::order_hits::gather", exec, size, gather_into(hits, table));
  fence("isokern::pixel::order_hits::done", exec);
}

#define ISOKERN_INSTANTIATE(Exec)                                                         \
  template void order_hits(const Exec&, const MeasuredHits<Exec>&, const Detector<Exec>&, \
                           const MeasuredHitOptions&, Hits<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
