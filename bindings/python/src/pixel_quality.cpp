// A batch's tracks and doublets against the particles that made them.

#include <cmath>

#include "options.hpp"
#include "pixel.hpp"

namespace isokern::python {
namespace {

/// Hands one member of each record to NumPy.
template <class Record, class T>
nb::object column_of(const std::vector<Record>& records, T Record::* member) {
  std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values;
  values.reserve(records.size());
  for (const Record& record : records) values.push_back(record.*member);
  return to_numpy(std::move(values));
}

/// `given` is None, or a tuple of each particle's event, id, pt, eta, px, py and pz. What is None
/// or NaN among the last five is unknown, and the momenta stand in for an unknown pt or eta.
std::optional<pixel::ParticleTable> particles_from(nb::handle given, std::int64_t events) {
  if (given.is_none()) return std::nullopt;
  const auto event = buffer<const std::int64_t>(given[0]);
  const auto id = buffer<const std::uint64_t>(given[1]);
  std::array<Buffer<const double>, 5> reals;
  for (std::size_t k = 0; k < reals.size(); ++k) reals[k] = buffer<const double>(given[k + 2]);
  const auto& [pt, eta, px, py, pz] = reals;
  pixel::ParticleTable table(events);
  const detail::DefaultFloatingPoint mode;
  for (std::size_t k = 0; k < id.size(); ++k) {
    const auto of = [k](const Buffer<const double>& values) {
      return values.is_valid() ? values.data()[k] : std::numeric_limits<double>::quiet_NaN();
    };
    pixel::Particle particle{id.data()[k]};
    if (px.is_valid())
      particle = pixel::particle_with_momentum(particle.id, of(px), of(py), of(pz));
    if (!std::isnan(of(pt))) particle.pt = of(pt);
    if (!std::isnan(of(eta))) particle.eta = of(eta);
    table.at(event.data()[k]).push_back(particle);
  }
  return table;
}

nb::tuple counts_of(const pixel::BinnedRate& rate) {
  return nb::make_tuple(to_numpy<std::int64_t>(std::vector{rate.all}),
                        to_numpy<std::int64_t>(rate.by_pt), to_numpy<std::int64_t>(rate.by_eta));
}

nb::dict compare(const Outputs& outputs, nb::handle particles, const std::vector<Pair>& given_pairs,
                 bool with_tracks, const nb::dict& given) {
  const auto table = particles_from(particles, outputs.peek().in_place().events);
  const auto stated = options_from<runtime::TruthOptions>(given);
  const std::vector<pixel::LayerPair> pairs = layer_pairs_of(given_pairs);
  pixel::Truth truth;
  std::vector<pixel::PairQuality> by_pair(pairs.size());
  std::vector<pixel::TrackMatch> matches;
  const pixel::TrackQuality quality = run([&] {
    const pixel::ValidationOptions options = stated.options();
    runtime::PixelParts parts = runtime::PixelParts::none();
    parts.hits = parts.association = parts.doublets = parts.tracks = true;
    const runtime::PixelResultsInPlace all = outputs.get().on_host(parts);
    truth = runtime::truth_of(all, table ? &*table : nullptr, options);
    runtime::add_pair_quality(pairs, all, &truth, by_pair);
    pixel::TrackQuality sums(options);
    if (!with_tracks) return sums;
    matches = pixel::match_tracks(truth, runtime::tracks_of(all));
    sums.add(truth, runtime::tracks_of(all), matches);
    return sums;
  });
  using Seen = pixel::SeenParticle;
  nb::dict found;
  found["event_offsets"] = to_numpy(truth.event_offsets);
  found["id"] = column_of(truth.particles, &Seen::id);
  found["pt"] = column_of(truth.particles, &Seen::pt);
  found["eta"] = column_of(truth.particles, &Seen::eta);
  found["layers"] = column_of(truth.particles, &Seen::layers);
  found["selected"] = column_of(
      truth.particles, with_tracks ? &Seen::counts_for_tracks : &Seen::counts_for_doublets);
  found["pairs"] = to_numpy<std::int64_t>(std::move(by_pair));
  found["particle"] = column_of(matches, &pixel::TrackMatch::particle);
  found["particle_index"] = column_of(matches, &pixel::TrackMatch::index);
  found["matched_hits"] = column_of(matches, &pixel::TrackMatch::hits);
  found["pt_edges"] = to_numpy(quality.pt_edges);
  found["eta_edges"] = to_numpy(quality.eta_edges);
  found["efficiency"] = counts_of(quality.efficiency);
  found["fake_rate"] = counts_of(quality.fakes);
  found["duplicate_rate"] = counts_of(quality.duplicates);
  found["particles_without_pt"] = quality.particles_without_pt;
  return found;
}

/// For each count and total: the value, the error, and the ends of the interval.
nb::object rates(const Buffer<const std::int64_t>& count, const Buffer<const std::int64_t>& total) {
  detail::require_size("total", total.size(), count.size());
  const detail::DefaultFloatingPoint mode;
  std::vector<double> all;
  for (std::size_t k = 0; k < count.size(); ++k) {
    const pixel::Rate rate{count.data()[k], total.data()[k]};
    all.insert(all.end(), {rate.value(), rate.error(), rate.low(), rate.high()});
  }
  return to_numpy(std::move(all));
}

}  // namespace

void bind_pixel_quality(nb::module_& core, nb::class_<Outputs>& outputs) {
  outputs.def("compare", compare, nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
  core.def("rates", rates);
}

}  // namespace isokern::python
