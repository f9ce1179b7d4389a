#include <gmock/gmock.h>

#include <cmath>
#include <isokern/pixel/hit_table.hpp>
#include <numbers>
#include <numeric>
#include <random>

#include "support/backends.hpp"

namespace isokern::pixel {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatEq;

/// MeasuredHits on the host.
struct HostHits {
  std::vector<std::int64_t> event_offsets{0};
  std::vector<std::uint16_t> layer;
  std::vector<float> x, y, z, sigma_x, sigma_y, r;
  std::vector<std::uint32_t> module, least_pixel;
  std::vector<std::int16_t> length, iphi;
};

template <class Exec>
Hits<Exec> order(const Exec& exec, const HostHits& host, const Detector<Exec>& detector,
                 const MeasuredHitOptions& options = {}) {
  const auto copy = [&](const auto& column) { return to_device(exec, column); };
  Workspace<Exec> workspace;
  Hits<Exec> hits;
  order_hits<Exec>(exec,
                   {host.event_offsets, copy(host.layer), copy(host.x), copy(host.y), copy(host.z),
                    copy(host.module), copy(host.sigma_x), copy(host.sigma_y), copy(host.length),
                    copy(host.least_pixel), copy(host.r), copy(host.iphi)},
                   detector, options, hits, workspace);
  return hits;
}

/// In three layers, with all columns but r and iphi.
HostHits random_hits(const std::vector<int>& sizes) {
  std::mt19937 random(3);
  std::uniform_real_distribution<float> place(-20, 20);
  HostHits host;
  for (const int size : sizes) {
    host.event_offsets.push_back(host.event_offsets.back() + size);
    for (int k = 0; k < size; ++k) {
      host.layer.push_back(random() % 3);
      for (auto* column : {&host.x, &host.y, &host.z}) column->push_back(place(random));
      for (auto* column : {&host.sigma_x, &host.sigma_y}) column->push_back(21 + place(random));
      for (auto* column : {&host.module, &host.least_pixel}) column->push_back(random());
      host.length.push_back(static_cast<std::int16_t>(random()));
    }
  }
  return host;
}

/// Module 0 is in layer 1 and states no errors; module 1 is in layer 0.
std::vector<Module> two_modules() {
  return {{.layer = 1, .rows = {.pitch = 0.01}, .cols = {.pitch = 0.015}},
          {.rows = {}, .cols = {}, .row_errors = {.many = 0.25F}, .col_errors = {.many = 0.5F}}};
}

HostHits two_hits() {
  HostHits host;
  host.event_offsets = {0, 2};
  host.x = {3, -1};
  host.y = {4, 0};
  host.z = {5, 6};
  return host;
}

ISOKERN_BACKEND_SUITE(OrderHits);

TYPED_TEST(OrderHits, SortsStablyByEventLayerAndPhiBin) {
  const TypeParam& exec = this->exec;
  const HostHits host = random_hits({0, 3000, 1, 0, 500});
  const MeasuredHitOptions options{.beam = {0.1, -0.2, 0.3}, .layers = 3};
  const auto hits = order(exec, host, Detector<TypeParam>(0), options);

  HostHits moved = host;
  std::vector<std::uint32_t> bin_of_row;
  std::vector<std::uint32_t> offsets(5 * 3 * phi_bins + 1);
  for (int event = 0; event < 5; ++event) {
    for (auto row = host.event_offsets[event]; row < host.event_offsets[event + 1]; ++row) {
      const double x = host.x[row] - 0.1;
      const double y = host.y[row] + 0.2;
      moved.x[row] = static_cast<float>(x);
      moved.y[row] = static_cast<float>(y);
      moved.z[row] = static_cast<float>(host.z[row] - 0.3);
      moved.r.push_back(static_cast<float>(std::hypot(x, y)));
      moved.iphi.push_back(
          static_cast<std::int16_t>(std::lround(std::atan2(y, x) * 32768 / std::numbers::pi)));
      bin_of_row.push_back((event * 3 + host.layer[row]) * 256 + (moved.iphi[row] + 32768) / 256);
      ++offsets[bin_of_row.back() + 1];
    }
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<std::uint32_t> rows(host.x.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return bin_of_row[row]; });
  const auto in_order = [&](const auto& column) {
    auto sorted = column;
    for (std::size_t k = 0; k < rows.size(); ++k) sorted[k] = column[rows[k]];
    return sorted;
  };

  EXPECT_EQ(hits.events, 5);
  EXPECT_EQ(hits.layers, 3);
  EXPECT_THAT(hits.barrel_layers, ElementsAre(0, 1, 2));
  EXPECT_EQ(to_host(exec, hits.bin_offsets), offsets);
  EXPECT_EQ(to_host(exec, hits.cluster), rows);
  EXPECT_EQ(to_host(exec, hits.local_x), std::vector<float>(rows.size()));
  EXPECT_EQ(to_host(exec, hits.local_y), std::vector<float>(rows.size()));
  EXPECT_EQ(to_host(exec, hits.x), in_order(moved.x));
  EXPECT_EQ(to_host(exec, hits.y), in_order(moved.y));
  EXPECT_EQ(to_host(exec, hits.z), in_order(moved.z));
  EXPECT_EQ(to_host(exec, hits.r), in_order(moved.r));
  EXPECT_EQ(to_host(exec, hits.iphi), in_order(moved.iphi));
  EXPECT_EQ(to_host(exec, hits.layer), in_order(host.layer));
  EXPECT_EQ(to_host(exec, hits.module), in_order(host.module));
  EXPECT_EQ(to_host(exec, hits.sigma_x), in_order(host.sigma_x));
  EXPECT_EQ(to_host(exec, hits.sigma_y), in_order(host.sigma_y));
  EXPECT_EQ(to_host(exec, hits.length), in_order(host.length));
  EXPECT_EQ(to_host(exec, hits.least_pixel), in_order(host.least_pixel));
}

TYPED_TEST(OrderHits, FillsInFromTheGeometryOrTheOptions) {
  const TypeParam& exec = this->exec;
  const Detector<TypeParam> detector(exec, two_modules());
  HostHits host = two_hits();
  host.module = {0, 1};
  auto hits = order(exec, host, detector);
  EXPECT_EQ(hits.layers, 2);
  EXPECT_EQ(hits.barrel_layers, detector.barrel_layers());
  EXPECT_THAT(to_host(exec, hits.cluster), ElementsAre(1, 0));
  EXPECT_THAT(to_host(exec, hits.layer), ElementsAre(0, 1));
  EXPECT_THAT(to_host(exec, hits.r), ElementsAre(1, 5));
  EXPECT_THAT(to_host(exec, hits.iphi), ElementsAre(-32768, 9672));
  EXPECT_THAT(to_host(exec, hits.sigma_x), ElementsAre(0.25F, FloatEq(0.0028867513F)));
  EXPECT_THAT(to_host(exec, hits.sigma_y), ElementsAre(0.5F, FloatEq(0.004330127F)));
  EXPECT_THAT(to_host(exec, hits.length), Each(0));

  host.module = {};
  host.layer = {0, 1};
  hits = order(exec, host, detector, {.sigma_x = 2, .sigma_y = 3});
  EXPECT_THAT(to_host(exec, hits.module), Each(invalid_module));
  EXPECT_THAT(to_host(exec, hits.sigma_x), ElementsAre(2, 2));
  EXPECT_THAT(to_host(exec, hits.sigma_y), ElementsAre(3, 3));
}

TYPED_TEST(OrderHits, KeepsAGivenRAndPhiUnlessTheBeamMovesThem) {
  const TypeParam& exec = this->exec;
  HostHits host = two_hits();
  host.layer = {0, 0};
  host.r = {7, 8};
  host.iphi = {-300, 300};
  auto hits = order(exec, host, Detector<TypeParam>(0), {.beam = {0, 0, 1}});
  EXPECT_THAT(to_host(exec, hits.r), ElementsAre(7, 8));
  EXPECT_THAT(to_host(exec, hits.iphi), ElementsAre(-300, 300));
  hits = order(exec, host, Detector<TypeParam>(0), {.beam = {3, 0, 0}});
  EXPECT_THAT(to_host(exec, hits.r), ElementsAre(4, 4));
  EXPECT_THAT(to_host(exec, hits.iphi), ElementsAre(-32768, 16384));
}

TYPED_TEST(OrderHits, TakesNoHitsAndNoEvents) {
  for (const std::vector<int>& sizes : {std::vector<int>{}, {0, 0}}) {
    const auto hits = order(this->exec, random_hits(sizes), Detector<TypeParam>(0));
    EXPECT_EQ(hits.count(), 0);
    EXPECT_EQ(to_host(this->exec, hits.bin_offsets),
              std::vector<std::uint32_t>(sizes.size() * 10 * phi_bins + 1));
  }
}

TYPED_TEST(OrderHits, NamesTheFirstHitThatItRefuses) {
  const Detector<TypeParam> detector(this->exec, two_modules());
  const auto refuses = [&](const char* message, const auto& spoil) {
    HostHits host = two_hits();
    host.layer = {1, 0};
    spoil(host);
    EXPECT_THAT([&] { order(this->exec, host, detector); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(message)));
  };
  refuses("hit 0 is in layer 2, but the layers", [](HostHits& host) { host.layer = {2, 3}; });
  refuses("hit 1 is on module 2", [](HostHits& host) { host.module = {0, 2}; });
  refuses("hit 1 is in layer 0, but its module 0", [](HostHits& host) { host.module = {0, 0}; });
  refuses("hit 1 is at (-1, 0, nan)", [](HostHits& host) { host.z[1] = std::nanf(""); });
  refuses("hit 0 is at (inf, 4, 5)", [](HostHits& host) { host.x[0] = HUGE_VALF; });
  refuses("an r of 0 or more", [](HostHits& host) { host.r = {1, -1}; });
  refuses("hit 1 has a sigma", [](HostHits& host) { host.sigma_y = {1, 0}; });
  refuses("hits.length has 1 entries", [](HostHits& host) { host.length = {1}; });
  refuses("need a layer each", [](HostHits& host) { host.layer = {}; });
  refuses("expected 0 to 2", [](HostHits& host) { host.event_offsets = {0, 1}; });
}

}  // namespace
}  // namespace isokern::pixel
