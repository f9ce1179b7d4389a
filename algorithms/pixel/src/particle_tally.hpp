#pragma once

// Counting each particle's pixels in each cluster. Most clusters have one particle, so the first
// of a cluster's first pixel is presumed to have hit them all. Only exceptions cost an atomic: a
// pixel that it missed, and further particles, which go to a hash table with room for every link.
// Their order there is a race, but their counts are not, and ranking them erases the difference.

#include "link_index.hpp"

namespace isokern::pixel::detail {

struct alignas(16) ClusterTally {
  std::uint64_t particle;  ///< The presumed one; `noise` if the first pixel has none.
  std::uint32_t pixels;
  std::uint32_t others;  ///< The list of further particles: a link plus one, or 0.
};

struct Tallies {
  KernelView<ClusterTally*> of_cluster;
  KernelView<std::uint32_t*> particle_counts;  ///< For each cluster; later their offsets.
  /// A further particle is known by one of its links: (cluster << 32) + link + 1. Starts as zeros.
  KernelView<std::uint64_t*> table;
  std::uint32_t table_size;
  KernelView<std::uint32_t*> pixels;  ///< For each such link. Starts as zeros.
  KernelView<std::uint32_t*> next;    ///< As `others`.
};

/// Indexing waits on its loads, so the stores that clear the tallies cost little beside it.
struct IndexAndClear {
  IndexLinks index;
  Tallies tallies;

  ISOKERN_INLINE void operator()(std::int64_t link) const {
    const std::int64_t beyond = link + index.links.events.items;
    tallies.pixels(link) = 0;
    tallies.table(link) = 0;
    if (beyond < tallies.table_size) tallies.table(beyond) = 0;
    index(link);
  }
};

/// Finds the links of a digi's pixel.
struct LinkFinder {
  Events events;
  KernelView<const std::uint32_t*> module;
  KernelView<const std::uint16_t*> row;
  KernelView<const std::uint16_t*> col;
  IndexLinks index;

  struct Place {
    std::uint32_t pixel;
    std::uint32_t slot;
    bool links_in_order;
  };

  [[nodiscard]] ISOKERN_INLINE Place place_of(int digi) const {
    const Place own{pack_pixel(row(digi), col(digi)), module(digi), *index.unsorted == 0};
    return {own.pixel, events.event_of(digi) * index.links.modules + own.slot, own.links_in_order};
  }

  /// There are none while the links are out of order.
  [[nodiscard]] ISOKERN_INLINE Range links_at(const Place& place) const {
    const std::uint32_t pixel = place.pixel;
    const Range all = index.of_slot(place.slot);
    if (!place.links_in_order) return {0, 0};
    const int first = partition_point(all, [&](int link) { return index.pixels(link) < pixel; });
    int end = first;
    while (end < all.end && index.pixels(end) == pixel) ++end;
    return {first, end};
  }
};

struct PresumeParticles {
  LinkFinder finder;
  KernelView<const std::uint32_t*> first_digi;
  KernelView<const std::uint32_t*> size;
  Tallies tallies;

  ISOKERN_INLINE void operator()(std::int64_t cluster) const {
    const Range links = finder.links_at(finder.place_of(first_digi(cluster)));
    std::uint64_t particle = noise;
    for (int link = links.begin; link < links.end && particle == noise; ++link) {
      particle = finder.index.links.particle(link);
    }
    tallies.of_cluster(cluster) = {particle, particle == noise ? 0 : size(cluster), 0};
    tallies.particle_counts(cluster) = particle == noise ? 0 : 1;
  }
};

struct CountExceptions {
  LinkFinder finder;
  KernelView<const std::uint8_t*> keep;
  KernelView<const std::int32_t*> cluster_of_digi;
  Tallies tallies;

  ISOKERN_INLINE void operator()(std::int64_t digi) const {
    const std::int32_t cluster = cluster_of_digi(digi);
    // Before the test, so that all the digi's own columns are fetched at once.
    const LinkFinder::Place place = finder.place_of(static_cast<int>(digi));
    if ((cluster == no_cluster) | (keep(digi) == 0)) return;
    const std::uint64_t presumed = tallies.of_cluster(cluster).particle;
    const Range links = finder.links_at(place);
    const auto& particles = finder.index.links.particle;
    bool missed = presumed != noise;
    for (int link = links.begin; link < links.end; ++link) {
      const std::uint64_t particle = particles(link);
      missed = missed && particle != presumed;
      bool counts = particle != noise && particle != presumed;
      for (int earlier = link - 1; counts && earlier >= max(links.begin, link - few_links);
           --earlier) {
        counts = particles(earlier) != particle;
      }
      if (counts) Kokkos::atomic_add(&tallies.pixels(further(cluster, link, particle)), 1U);
    }
    if (missed) Kokkos::atomic_sub(&tallies.of_cluster(cluster).pixels, 1U);
  }

  /// The link by which `particle` is known in `cluster`; `link` itself if it is the first.
  [[nodiscard]] ISOKERN_INLINE int further(std::uint32_t cluster, int link,
                                           std::uint64_t particle) const {
    const auto folded = static_cast<std::uint32_t>(particle * 0x9E3779B97F4A7C15 >> 32);
    const std::uint64_t own = (std::uint64_t{cluster} << 32) + link + 1;
    for (std::uint32_t position = hash_position(folded, cluster, tallies.table_size);;
         position = next_position(position, tallies.table_size)) {
      const std::uint64_t entry =
          Kokkos::atomic_compare_exchange(&tallies.table(position), std::uint64_t{0}, own);
      if (entry == 0) break;
      const int known = static_cast<int>(static_cast<std::uint32_t>(entry)) - 1;
      if (entry >> 32 == cluster && finder.index.links.particle(known) == particle) return known;
    }
    tallies.next(link) = Kokkos::atomic_exchange(&tallies.of_cluster(cluster).others, link + 1U);
    Kokkos::atomic_add(&tallies.particle_counts(cluster), 1U);
    return link;
  }
};

ISOKERN_INLINE bool outranks(const Share& a, const Share& b) {
  return a.pixels != b.pixels ? a.pixels > b.pixels : a.particle < b.particle;
}

/// A heap sort, since a cluster may have any number of particles.
ISOKERN_INLINE void rank_shares(Share* shares, int size) {
  const auto sift_down = [&](Share share, int node, int end) {
    for (int child = 2 * node + 1; child < end; node = child, child = 2 * node + 1) {
      if (child + 1 < end && outranks(shares[child], shares[child + 1])) ++child;
      if (!outranks(share, shares[child])) break;
      shares[node] = shares[child];
    }
    shares[node] = share;
  };
  for (int node = size / 2 - 1; node >= 0; --node) sift_down(shares[node], node, size);
  for (int end = size - 1; end > 0; --end) {
    const Share last = shares[end];
    shares[end] = shares[0];
    sift_down(last, 0, end);
  }
}

/// Item `clusters` only closes the offsets.
struct RankParticles {
  Tallies tallies;
  KernelView<const std::uint64_t*> particle_of_link;
  std::int64_t clusters;
  KernelView<Leaders*> leaders;
  KernelView<std::uint32_t*> offsets;
  KernelView<Share*> shares;

  ISOKERN_INLINE void operator()(std::int64_t index) const {
    const auto cluster = static_cast<std::uint32_t>(index);
    const std::uint32_t offset = offsets(cluster) = tallies.particle_counts(cluster);
    if (index == clusters) return;
    const ClusterTally tally = tallies.of_cluster(cluster);
    Share* own = shares.data() + offset;
    Share first{tally.particle, cluster, tally.pixels};
    Share second{noise, cluster, 0};
    int size = 0;
    if (tally.particle != noise) own[size++] = first;
    if (tally.others != 0) {
      for (std::uint32_t entry = tally.others; entry != 0; entry = tallies.next(entry - 1)) {
        own[size++] = {particle_of_link(entry - 1), cluster, tallies.pixels(entry - 1)};
      }
      rank_shares(own, size);
      first = own[0];
      if (size > 1) second = own[1];
    }
    leaders(cluster) = {first.particle, second.particle, first.pixels, second.pixels};
  }
};

}  // namespace isokern::pixel::detail
