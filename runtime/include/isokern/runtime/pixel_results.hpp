#pragma once

// What the pixel chain gives. The library's structs of the same names say what the members mean.
// `Column` is how an array is held: as a std::vector on the host, or as a span of where it lies.

#include <cstdint>
#include <isokern/pixel/raw_types.hpp>
#include <isokern/pixel/track_types.hpp>
#include <span>
#include <vector>

namespace isokern::runtime {

/// The results of every stage of the chain. `Column` says whether they own their memory.
template <template <class> class Column>
struct PixelArrays {
  /// As pixel::Unpacked.
  struct Words {
    Column<pixel::WordKind> kind;
    Column<std::uint32_t> module;
    Column<std::uint16_t> row, col;
    Column<std::uint8_t> adc;
    Column<std::uint32_t> charge;
    Column<std::uint32_t> counts;

    bool operator==(const Words&) const = default;
  };

  /// As pixel::Duplicates.
  struct Duplicates {
    Column<std::uint8_t> keep;
    Column<pixel::Repeats> repeats;

    bool operator==(const Duplicates&) const = default;
  };

  /// As pixel::Clusters.
  struct Clusters {
    std::int64_t modules = 0;
    Column<std::int32_t> of_digi;
    Column<std::uint32_t> module_offsets;
    Column<std::uint32_t> module;
    Column<std::uint32_t> first_digi;
    Column<std::uint32_t> size;
    Column<std::int64_t> charge;
    Column<pixel::Box> box;

    /// The first cluster, and the first hit, of an event; of one past the last event, their number.
    [[nodiscard]] std::uint32_t first_of(std::int64_t event) const {
      return module_offsets[event * modules];
    }
    bool operator==(const Clusters&) const = default;
  };

  /// As pixel::Hits.
  struct Hits {
    int layers = 0;
    Column<std::uint32_t> bin_offsets;
    Column<std::uint32_t> cluster;
    Column<float> local_x, local_y, x, y, z, r;
    Column<std::int16_t> iphi;
    Column<std::uint16_t> layer;
    Column<std::uint32_t> module;
    Column<float> sigma_x, sigma_y;
    Column<std::int16_t> length;
    Column<std::uint32_t> least_pixel;

    /// The first hit of a layer in an event; of one past its last layer, the end of the event.
    [[nodiscard]] std::uint32_t first_of(std::int64_t event, int layer) const {
      return bin_offsets[(event * layers + layer) * pixel::phi_bins];
    }
    bool operator==(const Hits&) const = default;
  };

  /// As pixel::Association.
  struct Association {
    Column<pixel::Leaders> leaders;
    Column<std::uint32_t> offsets;
    Column<pixel::Share> shares;
    Column<pixel::Share> by_particle;

    bool operator==(const Association&) const = default;
  };

  /// As pixel::Doublets.
  struct Doublets {
    Column<std::int64_t> pair_offsets;
    Column<pixel::Doublet> list;

    bool operator==(const Doublets&) const = default;
  };

  /// As pixel::Connections.
  struct Connections {
    std::int64_t count = 0;
    Column<std::uint32_t> offsets;
    Column<pixel::Connection> list;
    Column<std::uint8_t> killed;

    bool operator==(const Connections&) const = default;
  };

  /// As pixel::Tracks.
  struct Tracks {
    int width = 0;
    Column<std::uint32_t> event_offsets;
    Column<pixel::EventStatus> status;
    Column<std::uint16_t> length;
    Column<std::uint32_t> hits;
    Column<std::uint32_t> doublets;
    Column<pixel::Fate> fate;
    Column<pixel::TrackFit> fit;

    bool operator==(const Tracks&) const = default;
  };

  pixel::Status status;
  std::int64_t events = 0;
  // A stage that did not run leaves its part empty.
  Words words;
  Duplicates duplicates;
  Clusters clusters;
  Hits hits;
  Association association;
  Doublets doublets;
  Connections connections;
  Tracks tracks;
  /// The id of each module, if the chain has numbered sparse ids itself.
  std::vector<std::uint64_t> module_ids;

  bool operator==(const PixelArrays&) const = default;
};

/// A column that owns its entries.
template <class T>
using HostColumn = std::vector<T>;
/// A column that refers to memory of the PixelOutputs that gave it.
template <class T>
using ColumnInPlace = std::span<const T>;

/// Results on the host that own their memory.
using PixelResults = PixelArrays<HostColumn>;
/// Results that are valid only while their PixelOutputs live.
using PixelResultsInPlace = PixelArrays<ColumnInPlace>;

/// Valid as long as `results` are.
PixelResultsInPlace in_place(const PixelResults& results);

}  // namespace isokern::runtime
