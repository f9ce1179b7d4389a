#ifndef ISOKERN_C_PIXEL_H
#define ISOKERN_C_PIXEL_H

/* The pixel chain, from digis to doublets. The headers in <isokern/pixel/> state the contracts in
 * full, and what the members of the same names mean. Indices count from 0. */

#include <isokern/c/core.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* A detector and its cuts, which take batches of digis to clusters, hits and doublets. */
typedef struct isokern_pixel_chain isokern_pixel_chain;

/* One direction of a module's grid of pixels. The fields are those of isokern::pixel::Axis. */
typedef struct isokern_axis {
  int32_t pixels;
  int32_t chip_pixels;
  int32_t narrow_ends;
  double pitch;
  double origin;
  double shift;
  double charge_width;
} isokern_axis;

/* A flat sensor: its layer, its grid of pixels, and its place in space. */
typedef struct isokern_module {
  int32_t layer;
  isokern_axis rows;
  isokern_axis cols;
  double thickness;
  double centre[3];
  double u[3];
  double v[3];
  double w[3];
} isokern_module;

/* Two layers whose hits may form doublets, and the cuts on those doublets. */
typedef struct isokern_layer_pair {
  int32_t inner;
  int32_t outer;
  int32_t max_diphi;
  double min_z;
  double max_z;
  double max_dr;
} isokern_layer_pair;

enum {
  ISOKERN_DROP_ALL = 0,
  ISOKERN_KEEP_FIRST = 1,
  ISOKERN_KEEP_LAST = 2,
  ISOKERN_SUM = 3,
  ISOKERN_MAX = 4
};
enum { ISOKERN_CENTROID = 0, ISOKERN_EDGE = 1 };

/* Arrays are on the host. All zero means 8-connected clusters alone, with repeats dropped. */
typedef struct isokern_pixel_setup {
  int32_t duplicates;
  int32_t four_connected;
  int64_t min_charge_count;
  const int64_t* min_charge;
  int64_t module_count; /* With modules there are hits too. */
  const isokern_module* modules;
  int32_t position;
  double beam[3];
  int64_t pair_count; /* With layer pairs there are doublets too. */
  const isokern_layer_pair* pairs;
  double max_z0;     /* Needed with layer pairs. CMS uses 12 cm. */
  double min_radius; /* 0 for no such cut. CMS uses 43.89 cm. */
  /* Non-zero leaves the results' arrays in the backend's memory, for the caller's own kernels. */
  int32_t keep_on_device;
} isokern_pixel_setup;

/* Event e owns entries event_offsets[e] up to event_offsets[e + 1], which are on the host. */
typedef struct isokern_digis {
  const int64_t* event_offsets;
  const uint32_t* module;
  const uint16_t* row;
  const uint16_t* col;
  const uint32_t* charge;
} isokern_digis;

/* Which simulated particle fired which pixel. The columns are laid out as those of the digis. */
typedef struct isokern_links {
  const int64_t* event_offsets;
  const uint32_t* module;
  const uint16_t* row;
  const uint16_t* col;
  const uint64_t* particle;
} isokern_links;

/* The two particles with most pixels in a cluster, and their numbers of pixels. */
typedef struct isokern_leaders {
  uint64_t particle1;
  uint64_t particle2;
  uint32_t n1;
  uint32_t n2;
} isokern_leaders;

/* The number of pixels that one particle fired in one cluster. */
typedef struct isokern_share {
  uint64_t particle;
  uint32_t cluster;
  uint32_t pixels;
} isokern_share;

/* The arrays belong to the chain, and are valid until this thread next uses it. They are on the
 * host, unless the setup says `keep_on_device`; `event_offsets` is then NULL. */
typedef struct isokern_pixel_results {
  int64_t faulty_digi;    /* The first that is outside its module or has none; else -1. */
  const uint8_t* keep;    /* For each digi. */
  const int32_t* of_digi; /* For each digi, its cluster or -1. */
  int64_t clusters;
  const int64_t* event_offsets; /* Of clusters, and of hits. */
  const uint32_t* module;
  const uint32_t* size;
  const int64_t* charge;
  const isokern_leaders* leaders; /* For each cluster, if there were links. */
  int64_t hits;
  const uint32_t* hit_cluster;
  const float* x;
  const float* y;
  const float* z;
  const float* r;
  const int16_t* iphi;
  int64_t doublets;
  const uint32_t* doublet_hits; /* Two for each doublet: inner, then outer. */
  const uint16_t* box;  /* Four for each cluster: the least and greatest row, and then column. */
  const float* local_x; /* For each hit. */
  const float* local_y;
  int64_t share_count; /* Of every particle in every cluster, by cluster and rank. */
  const isokern_share* shares;
  const int64_t*
      pair_offsets; /* At event x pair_count + pair, its first doublet; then the total. */
  int64_t modules;  /* How many the next two arrays count in each event. */
  const uint32_t*
      module_offsets; /* At event x modules + module, its first cluster; then the total. */
  const uint32_t*
      repeats; /* Two for each event and module: the repeated pixels, and their digis. */
} isokern_pixel_results;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* Makes the chain for one detector. `setup` may be NULL. On failure `*chain` is NULL. */
isokern_status isokern_pixel_chain_create(const char* backend, const isokern_pixel_setup* setup,
                                          isokern_pixel_chain** chain);

/* NULL is allowed. */
isokern_status isokern_pixel_chain_destroy(isokern_pixel_chain* chain);

/* Runs the chain on a batch of events. `links` may be NULL. */
isokern_status isokern_pixel_chain_run(isokern_pixel_chain* chain, int64_t events,
                                       const isokern_digis* digis, const isokern_links* links,
                                       isokern_pixel_results* results);

#ifdef __cplusplus
}
#endif

#endif
