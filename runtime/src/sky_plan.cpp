#include "sky_plan.hpp"

#include <algorithm>
#include <isokern/core/detail/hash.hpp>
#include <isokern/sky/patches.hpp>

namespace isokern::runtime {
namespace {

using sky::detail::CatalogueSummary;
using Role = SkyInputs::Role;

/// The parts that stand for the second sample and its randoms.
Role second_data(const Summaries& summaries) {
  return summaries[Role::cross].empty() ? Role::data : Role::cross;
}
Role second_randoms(const Summaries& summaries) {
  return summaries[Role::cross_randoms].empty() ? Role::randoms : Role::cross_randoms;
}

/// File by file; a single file goes with each of the others.
std::vector<std::pair<SkyFile, SkyFile>> paired(const Summaries& summaries, Role first,
                                                Role second) {
  const std::size_t firsts = summaries[first].size();
  const std::size_t seconds = summaries[second].size();
  std::vector<std::pair<SkyFile, SkyFile>> parts;
  parts.reserve(std::max(firsts, seconds));
  for (std::size_t k = 0; k < std::max(firsts, seconds); ++k) {
    parts.emplace_back(SkyFile{first, k % firsts}, SkyFile{second, k % seconds});
  }
  return parts;
}

std::vector<std::string> doubts_of_box(const Summaries& summaries, const sky::Bins& bins,
                                       bool has_randoms) {
  std::vector<std::string> doubts;
  const auto& box = bins.space().box;
  for (const Role role : {Role::data, Role::cross}) {
    if (!box || summaries[role].empty()) continue;
    const char* name = role == Role::data ? "the data" : "the cross sample";
    std::string doubt =
        sky::detail::doubt_of_box(*summaries[role].front(), name, *box, has_randoms);
    if (!doubt.empty()) doubts.push_back(std::move(doubt));
  }
  return doubts;
}

}  // namespace

std::vector<PlannedTerm> plan_terms(const Summaries& summaries, const sky::Bins& bins) {
  const Role cross = second_data(summaries);
  const Role cross_randoms = second_randoms(summaries);
  std::vector<PlannedTerm> terms{
      {sky::Term::dd, paired(summaries, Role::data, cross), "the data and the cross sample"}};
  if (summaries[cross_randoms].empty()) return terms;
  terms.push_back({sky::Term::dr, paired(summaries, Role::data, cross_randoms),
                   cross_randoms == Role::randoms ? "the data and the randoms"
                                                  : "the data and the cross randoms"});
  if (summaries[Role::randoms].empty()) return terms;
  // Where it can, the data come first in RD too, so that it is some job's DR.
  const bool is_mirrored = sky::can_mirror(bins);
  terms.push_back(
      {sky::Term::rd,
       is_mirrored || !bins.is_oriented() ? paired(summaries, cross, Role::randoms)
                                          : paired(summaries, Role::randoms, cross),
       cross == Role::data ? "the data and the randoms" : "the randoms and the cross sample",
       is_mirrored});
  terms.push_back({sky::Term::rr, paired(summaries, Role::randoms, cross_randoms),
                   "the randoms and the cross randoms"});
  return terms;
}

std::vector<std::string> check_catalogues(const Summaries& summaries, const sky::Bins& bins,
                                          std::span<const std::string> labels) {
  const Role cross_randoms = second_randoms(summaries);
  const bool has_randoms = !summaries[cross_randoms].empty();
  std::vector<std::string> warnings = doubts_of_box(summaries, bins, has_randoms);
  if (!has_randoms) return warnings;
  const CatalogueSummary* data = summaries[Role::data].front();
  const CatalogueSummary* cross = summaries[second_data(summaries)].front();
  const bool has_both = !summaries[Role::randoms].empty();

  std::vector<std::string> first_doubts;
  for (const auto& [first, second] :
       paired(summaries, has_both ? Role::randoms : cross_randoms, cross_randoms)) {
    const CatalogueSummary* own = summaries[first.role][first.index];
    const CatalogueSummary* other = summaries[second.role][second.index];
    // Davis-Peebles asks nothing of the first sample's footprint, but that it meet the randoms.
    if (!has_both)
      sky::detail::require_overlap_and_same_patches(
          {data, other, data, other, bins.space().box, labels});
    const std::vector<std::string> doubts =
        sky::detail::check({has_both ? data : cross, own, cross, other, bins.space().box, labels});
    if (first_doubts.empty()) first_doubts = doubts;
  }
  warnings.insert(warnings.end(), first_doubts.begin(), first_doubts.end());
  return warnings;
}

sky::Region outline_region(const Summaries& summaries, std::span<const std::string> labels,
                           bool are_cut) {
  const auto& randoms =
      summaries[summaries[Role::randoms].empty() ? Role::cross_randoms : Role::randoms];
  const auto most_patches = [](std::span<const CatalogueSummary* const> files) {
    int most = 0;
    for (const CatalogueSummary* file : files) most = std::max(most, file->patches);
    return most;
  };
  sky::Region region;
  if (most_patches(randoms) == 0) return region;
  std::vector<const CatalogueSummary*> all;
  for (const auto& files : summaries) all.insert(all.end(), files.begin(), files.end());
  const int patches = most_patches(all);
  for (const CatalogueSummary* file : all) {
    detail::require(file->patches != 0 || file->groups.empty(), "one catalogue has ", patches,
                    " patches, and the other has none");
  }
  detail::require(labels.empty() || patches <= std::ssize(labels), "a row has patch ", patches - 1,
                  ", but there are ", labels.size(), " names");
  for (int patch = 0; patch < patches; ++patch) {
    if (std::ranges::any_of(all, [&](const auto* file) { return file->occupies(patch); })) {
      region.patches.push_back(labels.empty() ? std::to_string(patch) : labels[patch]);
    }
    if (!are_cut) continue;
    std::uint64_t positions = 0;
    for (const CatalogueSummary* file : randoms) {
      if (patch < file->patches) positions += file->patch_digests[patch].positions;
    }
    region.cut = detail::hashed(region.cut, positions);
  }
  sky::detail::require_two_patches(region.patches.size());
  return region;
}

}  // namespace isokern::runtime
