#include "pixel_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace isokern::cli {
namespace {

Json json_of(const pixel::Rate& rate) {
  return {{"count", rate.count}, {"total", rate.total}, {"rate", rate.value()}};
}

}  // namespace

std::string name_of_event(const io::EventKey& key, const SourceTraits& source) {
  std::vector<std::string> further;
  further.reserve(source.further_fields.size());
  for (const io::EventField field : source.further_fields) {
    further.push_back(
        fmt::format("{} {}", io::event_field_names[field], static_cast<std::int64_t>(key[field])));
  }
  const std::string name = fmt::format("event {}", key[io::event_field]);
  return further.empty() ? name : fmt::format("{} ({})", name, fmt::join(further, ", "));
}

PixelSummary::PixelSummary(const runtime::PixelSetup& setup, const SourceTraits& source,
                           const io::Geometry* detector, const pixel::ValidationOptions& validation)
    : setup_(setup),
      source_(source),
      detector_(detector),
      hits_per_layer_(detector != nullptr ? detector->layers : 0),
      pairs_(setup.pairs.size()),
      track_quality_(validation) {}

void PixelSummary::add(const io::PixelBatch& batch, std::size_t first_event,
                       const runtime::PixelResultsInPlace& results, const BatchTruth* truth) {
  events_ += results.events;
  table_digis_ += std::ssize(batch.digis.row);
  rounded_charges_ += batch.rounded_charges;
  for (std::size_t k = 0; k < results.words.counts.size(); ++k)
    words_[k % pixel::word_kinds] += results.words.counts[k];
  for (const auto [pixels, digis] : results.duplicates.repeats) {
    repeated_pixels_ += pixels;
    digis_on_repeated_pixels_ += digis;
  }
  clusters_ += std::ssize(results.clusters.module);
  const auto offsets = results.association.offsets;
  for (std::size_t k = 1; k < offsets.size(); ++k)
    ++clusters_by_particles_[std::min(offsets[k] - offsets[k - 1], 3U)];
  if (source_.kind == InputKind::hits) {
    for (const auto layer : batch.hits.layer) ++hits_per_layer_[layer];
  } else if (detector_ != nullptr) {
    for (const auto module : results.clusters.module)
      ++hits_per_layer_[setup_.modules[module].layer];
  }
  if (!pairs_.empty()) {
    runtime::add_pair_quality(setup_.pairs, results, truth != nullptr ? &truth->truth : nullptr,
                              pairs_);
  }
  if (setup_.tracks) add_tracks(batch, first_event, results, truth);
}

void PixelSummary::add_tracks(const io::PixelBatch& batch, std::size_t first_event,
                              const runtime::PixelResultsInPlace& results,
                              const BatchTruth* truth) {
  connections_ += results.connections.count;
  killed_ += std::ranges::count_if(results.connections.killed, std::identity());
  for (std::size_t k = 0; k < results.tracks.fate.size(); ++k) {
    ++fates_[static_cast<std::size_t>(results.tracks.fate[k])];
    track_lengths_.add(results.tracks.fate[k], results.tracks.length[k]);
  }
  for (std::size_t k = 0; k < results.tracks.status.size(); ++k) {
    if (results.tracks.status[k] != pixel::EventStatus::ok)
      failed_.push_back({first_event + k, batch.events[k].key});
  }
  if (truth != nullptr)
    track_quality_.add(truth->truth, runtime::tracks_of(results), truth->matches);
}

void PixelSummary::sum_over(const distributed::Communicator& ranks) {
  std::vector<std::int64_t*> counts{&events_,
                                    &repeated_pixels_,
                                    &digis_on_repeated_pixels_,
                                    &clusters_,
                                    &rounded_charges_,
                                    &connections_,
                                    &killed_,
                                    &table_digis_,
                                    &track_lengths_.good,
                                    &track_lengths_.longer};
  const auto list = [&](std::int64_t& count) { counts.push_back(&count); };
  std::ranges::for_each(words_, list);
  std::ranges::for_each(clusters_by_particles_, list);
  std::ranges::for_each(hits_per_layer_, list);
  std::ranges::for_each(fates_, list);
  for (runtime::PairQuality& pair : pairs_)
    counts.insert(counts.end(),
                  {&pair.doublets, &pair.true_doublets, &pair.particles, &pair.found});
  track_quality_.each_count(list);
  std::vector<std::int64_t> sums(counts.size());
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = *counts[k];
  ranks.sum(sums);
  for (std::size_t k = 0; k < sums.size(); ++k) *counts[k] = sums[k];
  failed_ = ranks.join(failed_);
  std::ranges::sort(failed_, {}, &FailedEvent::place);
}

runtime::PixelTally PixelSummary::tally() const {
  const bool drops = setup_.clustering.duplicates == pixel::DuplicatePolicy::drop_all;
  runtime::PixelTally made{source_.kind == InputKind::raw
                               ? words_[static_cast<int>(pixel::WordKind::digi)]
                               : table_digis_,
                           drops ? digis_on_repeated_pixels_ : 0, hits_per_layer_};
  for (const runtime::PairQuality& pair : pairs_) made.doublets += pair.doublets;
  return made;
}

void PixelSummary::report(Invocation& invocation) const {
  Json& summary = invocation.summary();
  summary["events"] = events_;
  if (source_.kind == InputKind::raw) report_words(invocation);
  if (source_.kind != InputKind::hits) report_clusters(invocation);
  if (detector_ == nullptr) return;
  summary["hits_per_layer"] = hits_per_layer_;
  if (!detector_->layer_ids.empty()) summary["volume_id_and_layer_id"] = detector_->layer_ids;
  if (!pairs_.empty()) report_doublets(summary);
  if (setup_.tracks) report_tracks(invocation);
}

void PixelSummary::report_words(Invocation& invocation) const {
  const auto count_of = [&](pixel::WordKind kind) { return words_[static_cast<int>(kind)]; };
  Json& summary = invocation.summary();
  Json& kinds = summary["words"] = Json::object();
  std::int64_t errors = 0;
  for (int kind = 0; kind < pixel::word_kinds; ++kind) {
    if (words_[kind] != 0) kinds[pixel::word_kind_names[kind]] = words_[kind];
    if (is_error(static_cast<pixel::WordKind>(kind))) errors += words_[kind];
  }
  summary["errors"] = errors;
  summary["digis"] = count_of(pixel::WordKind::digi);
  summary["charges"] = setup_.gains ? "electrons" : "ADC counts";
  if (errors != 0)
    invocation.warn(fmt::format("{} of the raw words are errors, which --errors lists", errors));
  for (const std::string& warning : runtime::check_cabling(words_)) invocation.warn(warning);
}

void PixelSummary::report_clusters(Invocation& invocation) const {
  Json& summary = invocation.summary();
  summary["duplicates"] = runtime::word_for(setup_.clustering.duplicates);
  summary["repeated_pixels"] = repeated_pixels_;
  summary["digis_on_repeated_pixels"] = digis_on_repeated_pixels_;
  summary["clusters"] = clusters_;
  if (source_.charge_scale != 1 || rounded_charges_ != 0) {
    summary["charge_step"] = 1 / source_.charge_scale;
    summary["rounded_charges"] = rounded_charges_;
  }
  if (!source_.has_truth()) return;
  summary["clusters_with_0_1_2_3plus_particles"] = clusters_by_particles_;
  if (clusters_ != 0 && clusters_by_particles_[0] == clusters_) {
    invocation.warn("no cluster has a particle; check that " + source_.truth_path +
                    " is of these events");
  }
}

void PixelSummary::report_doublets(Json& summary) const {
  Json pairs;
  std::int64_t doublets = 0;
  for (std::size_t k = 0; k < pairs_.size(); ++k) {
    const runtime::PairQuality& quality = pairs_[k];
    doublets += quality.doublets;
    Json& pair = pairs.emplace_back();
    pair["inner"] = setup_.pairs[k].inner;
    pair["outer"] = setup_.pairs[k].outer;
    pair["doublets"] = quality.doublets;
    if (!source_.has_truth()) continue;
    pair["true_doublets"] = quality.true_doublets;
    pair["particles"] = quality.particles;
    pair["found"] = quality.found;
    pair["purity"] = quality.purity();
    pair["efficiency"] = quality.efficiency();
  }
  summary["max_z0"] = setup_.doublets.max_z0;
  summary["min_radius"] = setup_.doublets.min_radius;
  summary["doublets"] = doublets;
  summary["layer_pairs"] = pairs;
}

void PixelSummary::report_tracks(Invocation& invocation) const {
  const pixel::TrackOptions options = setup_.tracks.value_or(pixel::TrackOptions());
  Json& summary = invocation.summary();
  summary["field_tesla"] =
      std::round(1e4 * options.fit.field * detector_->units_per_cm / pixel::gev_per_tesla_cm) / 1e4;
  summary["connections"] = connections_;
  summary["killed_by_fishbone"] = killed_;
  summary["ntuplets"] = std::reduce(fates_.begin(), fates_.end());
  for (std::size_t k = 0; k < static_cast<std::size_t>(pixel::Fate::unselected); ++k)
    summary["fates"][pixel::fate_names[k]] = fates_[k];
  if (source_.has_truth()) {
    summary["efficiency"] = json_of(track_quality_.efficiency.all);
    summary["fake_rate"] = json_of(track_quality_.fakes.all);
    summary["duplicate_rate"] = json_of(track_quality_.duplicates.all);
    summary["particles_without_pt"] = track_quality_.particles_without_pt;
    if (track_quality_.efficiency.all.total == 0 && track_quality_.particles_without_pt != 0)
      invocation.warn(
          "no particle is selected, and some have no pT; check that --particles is of these "
          "events");
  }
  report_failures(invocation, options.ntuplets.max_ntuplets);
}

void PixelSummary::report_failures(Invocation& invocation, std::int64_t limit) const {
  invocation.summary()["failed"] = failed_.size();
  Json& stored = invocation.stored_summary()["failed_events"] = Json::array();
  constexpr std::size_t most_shown = 10;
  for (const FailedEvent& event : failed_) {
    Json& entry = stored.emplace_back(Json{{"event", event.key[io::event_field]}});
    for (const io::EventField field : source_.further_fields)
      entry[std::string(io::event_field_names[field])] =
          static_cast<std::int64_t>(event.key[field]);
    if (stored.size() > most_shown) continue;
    invocation.warn(fmt::format(
        "{} has more than {} ntuplets, and so no tracks; tighten the cuts, or raise --max-ntuplets",
        name_of_event(event.key, source_), limit));
  }
  if (failed_.size() > most_shown) {
    invocation.warn(
        fmt::format("so have {} more, which --summary lists", failed_.size() - most_shown));
  }
}

}  // namespace isokern::cli
