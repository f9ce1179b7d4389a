// The caller's floating-point mode changes no result, and is still set afterwards.

#include <gmock/gmock.h>

#include <cfenv>
#include <isokern/core/exact_sum.hpp>
#include <isokern/gp/bank.hpp>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <isokern/pixel/hit_table.hpp>
#include <isokern/pixel/reconstruct.hpp>
#include <isokern/pixel/unpack.hpp>
#include <isokern/sky/estimators.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/sky/patches.hpp>
#include <isokern/unweight/unweighter.hpp>

#include "support/backends.hpp"
#include "validation/cases/family.hpp"
#include "validation/generators/pixel.hpp"
#include "validation/generators/raw.hpp"
#include "validation/generators/sky.hpp"
#include "validation/generators/unweight.hpp"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace isokern {
namespace {

using cases::Digest;

// When a View is freed, Kokkos waits in CUDA's driver, which does inexact arithmetic of its own.
constexpr int exceptions = FE_ALL_EXCEPT ISOKERN_IF_CUDA(&~FE_INEXACT);

struct Mode {
  const char* name;
  void (*set)();
};

constexpr Mode modes[] = {
    {"rounding up", [] { std::fesetround(FE_UPWARD); }},
    {"rounding towards zero", [] { std::fesetround(FE_TOWARDZERO); }},
    {"trapping", [] { feenableexcept(exceptions); }},
#ifdef __SSE__
    {"flushing subnormals, as after -Ofast", [] { _mm_setcsr(_mm_getcsr() | 0x8040); }},
#endif
};

/// This thread's mode and exception flags.
std::array<int, 4> state() {
  std::array<int, 4> now{std::fegetround(), fegetexcept(), std::fetestexcept(exceptions), 0};
#ifdef __SSE__
  now[3] = static_cast<int>(_mm_getcsr() >> 6);
#endif
  return now;
}

/// `job` does no arithmetic of its own.
void expect_the_same_in_every_mode(const std::function<Digest()>& job) {
  const std::uint64_t expected = job().value();
  for (const Mode& mode : modes) {
#pragma omp parallel
    {
      std::fesetenv(FE_DFL_ENV);
      mode.set();
    }
    const auto before = state();
    const std::uint64_t found = job().value();
    int changed = 0;
#pragma omp parallel reduction(+ : changed)
    {
      changed += state() != before ? 1 : 0;
      std::fesetenv(FE_DFL_ENV);
    }
    EXPECT_EQ(found, expected) << mode.name;
    EXPECT_EQ(changed, 0) << mode.name;
  }
}

/// Numbers of either sign, times `scale`.
std::vector<double> numbers(std::int64_t count, double scale = 1) {
  std::vector<double> values = generators::uniform_sky(count, 7).dec;
  for (double& value : values) value *= scale;
  return values;
}

ISOKERN_BACKEND_SUITE(FloatingPointMode);

TYPED_TEST(FloatingPointMode, Sky) {
  const auto& exec = this->exec;
  const std::array drawn{generators::uniform_sky(500, 1), generators::uniform_sky(900, 2)};
  const std::vector<double> edges{0, 1e-310, 30};
  expect_the_same_in_every_mode([&] {
    const sky::Patches patches(drawn[1].ra, drawn[1].dec, 4);
    const auto catalogue = [&](const generators::SkyPoints& points) {
      return sky::Catalogue<TypeParam>(
          exec,
          {to_device(exec, points.ra), to_device(exec, points.dec), to_device(exec, points.ra),
           to_device(exec, patches.label(points.ra, points.dec))},
          this->workspace);
    };
    const auto data = catalogue(drawn[0]);
    const auto randoms = catalogue(drawn[1]);
    Digest digest;
    for (const auto& bins :
         {sky::Bins::logarithmic(3, 70, 7), sky::Bins::linear(1, 90, 7), sky::Bins(edges)}) {
      const auto dd = sky::total_pairs(exec, data, bins, {}, this->workspace);
      const auto dr = sky::total_pairs(exec, data, randoms, bins, {}, this->workspace);
      const auto rr = sky::total_pairs(exec, randoms, bins, {}, this->workspace);
      const sky::Jackknife jackknife(sky::Estimator::landy_szalay, {dd, dr, dr, rr});
      digest.add(bins.edges()).add(dd.weight(1)).add(dr.total_weight(2));
      digest.add(sky::omega(sky::Estimator::landy_szalay, {dd, dr, dr, rr}));
      digest.add(jackknife.errors()).add(jackknife.covariance());
    }
    return digest;
  });
}

TYPED_TEST(FloatingPointMode, Pixel) {
  const auto& exec = this->exec;
  const auto digis =
      pixel::upload(exec, generators::BarrelCollisions{.particles = 200}.draw(2, 1).digis);
  const auto modules = generators::barrel();
  const auto pairs = generators::barrel_pairs();
  const auto fractions = to_device(exec, generators::uniform_sky(100, 1).ra);
  const auto charges = allocate<std::uint32_t>(exec, "charges", fractions.size());
  expect_the_same_in_every_mode([&] {
    const pixel::Detector<TypeParam> detector(exec, modules);
    pixel::Clusters<TypeParam> clusters;
    pixel::Hits<TypeParam> hits;
    pixel::Doublets<TypeParam> doublets;
    EXPECT_TRUE(pixel::find_clusters(exec, digis, detector, {}, clusters, this->workspace).ok());
    pixel::find_hits(exec, digis, clusters, detector, {}, hits, this->workspace);
    pixel::find_doublets(exec, hits, pairs, {}, doublets, this->workspace);
    pixel::quantize_charges(exec, fractions, 10, charges, this->workspace);
    Digest digest;
    digest.add(to_host(exec, hits.r)).add(to_host(exec, hits.iphi)).add(to_host(exec, charges));
    return digest.add(to_host(exec, doublets.pair_offsets));
  });
}

TYPED_TEST(FloatingPointMode, Tracks) {
  const auto& exec = this->exec;
  auto& room = this->workspace;
  const auto modules = generators::barrel();
  const generators::RawSample sample = generators::RawEncoder().encode(
      generators::BarrelCollisions{.particles = 200}.draw(1, 1).digis, modules, 1);
  const auto raw = pixel::upload(exec, sample.raw);
  const pixel::ChainOptions options{
      {}, {}, generators::barrel_pairs(), {.size_cuts = {.enabled = true}}, pixel::TrackOptions()};
  expect_the_same_in_every_mode([&] {
    const pixel::Detector<TypeParam> detector(exec, modules);
    const pixel::Readout<TypeParam> readout(exec, sample.chips, &sample.gains, modules);
    pixel::Unpacked<TypeParam> words;
    pixel::Reconstruction<TypeParam> out;
    Digest digest;
    const auto note_tracks = [&] {
      const std::vector<pixel::TrackFit> fits = to_host(exec, out.tracks.fit);
      digest.add(std::as_bytes(std::span(fits))).add(to_host(exec, out.tracks.fate));
    };
    pixel::unpack(exec, raw, readout, words);
    EXPECT_TRUE(pixel::reconstruct(exec, words.digis(), detector, options, out, room).ok());
    note_tracks();

    pixel::MeasuredHits<TypeParam> measured;
    measured.event_offsets = {0, out.hits.count()};
    measured.module = out.hits.module.view();
    measured.x = out.hits.x.view();
    measured.y = out.hits.y.view();
    measured.z = out.hits.z.view();
    pixel::Hits<TypeParam> hits;
    pixel::order_hits(exec, measured, detector, {.beam = {0.01, 0, 0.1}}, hits, room);
    pixel::find_doublets(exec, hits, options.pairs, {}, out.doublets, room);
    pixel::connect_doublets(exec, hits, out.doublets, {}, out.connections, room);
    pixel::apply_fishbone(exec, hits, out.doublets, {}, out.connections, room);
    pixel::find_ntuplets(exec, hits, out.doublets, out.connections, {}, out.tracks, room);
    pixel::fit_tracks(exec, hits, detector, {.field = 0}, out.tracks, room);
    pixel::select_tracks(exec, hits, out.doublets, {}, out.tracks, room);
    note_tracks();
    const pixel::TrackOptions in_inches = pixel::default_track_options(0.3937);
    digest.add(in_inches.fit.field).add(pixel::cms_phase1_pairs(0.3937)[0].max_dr);
    return digest.add(to_host(exec, words.charge));
  });
}

TYPED_TEST(FloatingPointMode, Matrices) {
  const auto& exec = this->exec;
  const linalg::Sizes<TypeParam> sizes(exec, std::vector{2, 3, 20, 40, 70});
  std::vector<double> entries = numbers(sizes.entries(), 1e305);  // The inverses are subnormal.
  std::fill_n(entries.begin(), 4, 1);                             // The first is singular.
  const auto a = to_device(exec, entries);
  const auto out = to_device(exec, entries);
  const std::vector<double> right_sides = numbers(sizes.rows(), 1e-9);
  const auto each = to_device(exec, numbers(sizes.count()));
  const auto status = allocate<linalg::Status>(exec, "status", sizes.count());
  const linalg::Factors<double, TypeParam> factors{
      {out}, allocate<int>(exec, "order", sizes.rows()), status};
  expect_the_same_in_every_mode([&] {
    Digest digest;
    const auto note = [&](const auto& results) {
      digest.add(to_host(exec, results));
      for (const linalg::Status& found : to_host(exec, status)) digest.add(found.outcome);
    };
    for (const auto method : {linalg::Method::automatic, linalg::Method::kokkos_kernels}) {
      linalg::invert<double>(exec, sizes, {a}, {.method = method}, {{out}, status},
                             this->workspace);
      note(out);
    }
    const auto x = to_device(exec, right_sides);
    linalg::factor<double>(exec, sizes, {a}, {}, factors, this->workspace);
    linalg::solve<double>(exec, sizes, factors, 1, {x});
    note(x);
    linalg::log_determinant<double>(exec, sizes, factors, each);
    note(each);
    linalg::gaussian_forms<double>(exec, sizes, {x, {a}}, {each, {}, status}, this->workspace);
    note(each);
    return digest;
  });
}

TYPED_TEST(FloatingPointMode, Sensors) {
  const auto& exec = this->exec;
  std::vector<gp::Model> models(3, {gp::Kernel::matern52, 3, 70, 0.1, 0});
  models[1].kernel = gp::Kernel::rbf;
  models[2].noise = 1e-310;
  std::vector<std::int64_t> sensors(120);
  for (std::size_t k = 0; k < sensors.size(); ++k) sensors[k] = static_cast<std::int64_t>(k % 3);
  const auto times = to_device(exec, numbers(120));
  const auto values = to_device(exec, numbers(120, 1e-310));
  const auto forecasts = allocate<gp::Prediction>(exec, "forecasts", 120);
  expect_the_same_in_every_mode([&] {
    gp::Bank<TypeParam> bank(exec, models, {.window = 32});
    bank.append(exec, sensors, times, values, this->workspace);
    bank.predict(exec, sensors, times, forecasts, this->workspace);
    Digest digest;
    for (const gp::Prediction& found : to_host(exec, forecasts)) {
      digest.add(found.mean).add(found.variance).add(found.fit.log_likelihood);
    }
    return digest;
  });
}

TYPED_TEST(FloatingPointMode, Unweighting) {
  using namespace unweight;
  for (const double scale : {1.0, 1e-312}) {
    const std::vector<double> weights = numbers(10'000, scale);
    const std::vector<Rule> rules{LargestWeight{},     ExactCount{100},
                                  OverweightBudget{3}, FixedThreshold{50 * scale},
                                  EarlyCut{0.3},       OverweightFraction{0.01}};
    expect_the_same_in_every_mode([&] {
      Digest digest;
      for (const Rule& rule : rules) {
        Unweighter<TypeParam> stream(this->exec, {.rule = rule, .seed = 1});
        const Survivors survivors = stream.push({std::vector{on_host(weights)}, 0.7});
        digest.add(survivors.weight).add(survivors.weight_to_write(0));
        digest.add(stream.push({std::vector{on_host(std::span(weights).first(32))}}).weight);
        Statistics all = stream.statistics();
        all += weights[0];
        digest.add(all.cross_section()).add(all.error()).add(all.efficiency());
        digest.add(all.effective_size()).add(all.sum_abs.value()).add(all.negative);
        if (std::holds_alternative<EarlyCut>(rule)) continue;
        const Sample sample = stream.finish();
        digest.add(sample.weight).add(sample.excess);
      }
      ExactSum sum;
      for (const double weight : weights) sum += weight;
      return digest.add(sum.value()).add(draw(1, 2));
    });
  }
}

}  // namespace
}  // namespace isokern
