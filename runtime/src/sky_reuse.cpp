#include "sky_reuse.hpp"

#include <algorithm>
#include <isokern/distributed/totals.hpp>
#include <set>

namespace isokern::runtime {
namespace {

using SharedPairs = std::shared_ptr<const sky::BinnedPairs>;

std::vector<SharedPairs> counted_terms(const sky::Counts& counts) {
  std::vector<SharedPairs> terms;
  for (const sky::Region& region : counts.regions()) {
    for (const SharedPairs& pairs : region.terms) {
      if (pairs && !pairs->is_analytic()) terms.push_back(pairs);
    }
  }
  return terms;
}

/// What sets all terms of `stored` apart from the job's; null if nothing does.
const char* other_setting(const sky::Counts& stored, const CorrelationJob& job,
                          const sky::Bins& bins) {
  const sky::Bins& own = stored.bins();
  if (stored.recipe().is_rebinned) return "they were rebinned; reuse them as they were counted";
  if (own.mode() != bins.mode()) return "their bins are of another mode";
  if (own.space().box != bins.space().box) return "they have another box";
  if (own.space().is_signed != bins.space().is_signed) return "only one of the two is signed";
  if (own.space() != bins.space()) return "they have another line of sight";
  if (own != bins) return "their bins have other edges";
  if (stored.recipe().self_pairs != job.options.self_pairs) return "only one has self-pairs";
  return nullptr;
}

/// The catalogues of a term in no order, by one of their digests.
std::multiset<std::uint64_t> catalogues(std::span<const sky::PairSource> sources,
                                        std::uint64_t sky::CatalogueDigest::* digest) {
  std::multiset<std::uint64_t> all;
  for (const sky::PairSource& source : sources) {
    all.insert({source.first.*digest, source.second.*digest});
  }
  return all;
}

/// Why no term of `stored` is wanted, though it has the job's bins.
const char* other_catalogues(const sky::Counts& stored, std::span<const WantedPairs> wanted) {
  using Digest = sky::CatalogueDigest;
  const char* cause =
      "their catalogues have other positions; check the files, the selections, omega_m, and "
      "whether the randoms are split";
  for (const SharedPairs& pairs : counted_terms(stored)) {
    for (const WantedPairs& term : wanted) {
      const auto same = [&](std::uint64_t Digest::* digest) {
        return catalogues(pairs->sources, digest) == catalogues(term.sources, digest);
      };
      if (pairs->sources == term.sources) return "they were counted without mean_separation";
      if (!same(&Digest::positions)) continue;
      cause = same(&Digest::rows)
                  ? "their catalogues are the job's, but in another order or role"
                  : "their catalogues have the job's positions, but other weights or patches";
    }
  }
  return cause;
}

}  // namespace

SharedPairs adapted(const SharedPairs& pairs, const WantedPairs& wanted, const sky::Bins& bins) {
  const bool has_separations = !pairs->separation_sums.empty();
  if (pairs->sources != wanted.sources || (wanted.has_separations && !has_separations)) return {};
  const bool is_reversed = pairs->is_mirrored != wanted.is_mirrored;
  if (!is_reversed && has_separations == wanted.has_separations) return pairs;
  sky::BinnedPairs copy = is_reversed ? sky::mirrored(*pairs, bins) : *pairs;
  if (!wanted.has_separations) copy.separation_sums.clear();
  return std::make_shared<sky::BinnedPairs>(std::move(copy));
}

std::vector<SharedPairs> find_reusable(const CorrelationJob& job, const sky::Bins& bins,
                                       std::span<const WantedPairs> wanted) {
  std::vector<SharedPairs> found(wanted.size());
  for (std::size_t index = 0; index < job.reuse.size(); ++index) {
    const sky::Counts& stored = job.reuse[index];
    const auto refusal = [&](const char* cause) {
      return NothingToReuse(index,
                            std::string("the counts to reuse have no term of this job: ") + cause);
    };
    if (const char* cause = other_setting(stored, job, bins)) throw refusal(cause);
    bool matches = false;
    for (const SharedPairs& pairs : counted_terms(stored)) {
      for (std::size_t k = 0; k < wanted.size(); ++k) {
        const SharedPairs term = adapted(pairs, wanted[k], bins);
        matches |= term != nullptr;
        if (!found[k]) found[k] = term;
      }
    }
    if (!matches) throw refusal(other_catalogues(stored, wanted));
  }
  return found;
}

void require_same_plan(const distributed::Communicator& ranks, std::span<const WantedPairs> wanted,
                       std::span<const SharedPairs> found) {
  std::vector<double> reused;
  std::vector<double> digests;
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    reused.push_back(found[k] ? double(wanted[k].sources.size())
                              : -double(wanted[k].sources.size()));
    if (!found[k]) continue;  // The sum of its shares compares the catalogues.
    for (const sky::PairSource& source : wanted[k].sources) {
      digests.insert(digests.end(), {double(source.first.rows), double(source.second.rows)});
    }
  }
  distributed::require_same(ranks, "the terms that they count or reuse", reused);
  distributed::require_same(ranks, "the rows of a catalogue", digests);
}

}  // namespace isokern::runtime
