#include <algorithm>
#include <isokern/distributed/totals.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/sky/patches.hpp>
#include <isokern/sky/samples.hpp>

#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
class Correlator {
 public:
  Correlator(const Exec& exec, const CorrelationJob& job, const sky::Bins& bins)
      : exec_(exec), job_(job), bins_(bins) {}

  Correlation run() {
    const Sample first = sort(job_.first);
    const Sample other = job_.second ? sort(*job_.second) : Sample();
    const Sample& second = job_.second ? other : first;
    const Catalogue& second_randoms =
        job_.second && job_.second->randoms ? other.randoms : first.randoms;
    // The memory for sorting is of no further use.
    detail::fence("isokern::runtime::correlate", exec_);
    workspace_ = {};

    Correlation result;
    std::vector<Term> terms{{result.dd, first.data, second.data, "the data and the cross sample"}};
    if (job_.first.randoms) {
      result.warnings = sky::check_samples(first.data, first.randoms, second.data, second_randoms);
      const bool own_randoms = &second_randoms != &first.randoms;
      terms.push_back(
          {result.dr, first.data, second_randoms,
           own_randoms ? "the data and the cross randoms" : "the data and the randoms"});
      if (job_.second) {
        terms.push_back(
            {result.rd, first.randoms, second.data, "the randoms and the cross sample"});
      }
      terms.push_back(
          {result.rr, first.randoms, second_randoms, "the randoms and the cross randoms"});
      for (Term& term : terms) find_shared_points(term, result);
    }
    for (const Term& term : terms) all_pairs_ += term.pairs();
    for (const Term& term : terms) count(term);
    for (const Term& term : terms) distributed::sum(*job_.ranks, term.totals);
    if (!job_.second) result.rd = result.dr;
    return result;
  }

 private:
  using Catalogue = sky::Catalogue<Exec>;

  struct Sample {
    Catalogue data;
    Catalogue randoms;
  };

  struct Term {
    sky::PairTotals& totals;
    const Catalogue& first;
    const Catalogue& second;
    const char* catalogues;
    double same_point = 0;

    [[nodiscard]] bool is_auto() const { return &first == &second; }
    [[nodiscard]] double pairs() const {
      return double(first.size()) * double(second.size()) / (is_auto() ? 2 : 1);
    }
  };

  Catalogue sort(const SkyRows& rows) {
    detail::WorkspaceScope<Exec> scope(exec_, workspace_);
    const sky::Points<Exec> points{reach(rows.ra, scope), reach(rows.dec, scope),
                                   reach(rows.weight, scope), reach(rows.patch, scope)};
    return Catalogue(exec_, points, workspace_);
  }

  Sample sort(const SkySample& sample) {
    return {sort(sample.data), sample.randoms ? sort(*sample.randoms) : Catalogue()};
  }

  /// As many steps as leave each long enough to fill the machine.
  [[nodiscard]] std::int64_t steps_for(const Term& term) const {
    if (!job_.progress) return 1;
    constexpr std::int64_t least_rows = detail::is_gpu<Exec> ? 1'000'000 : 8000;
    const std::int64_t rows = std::max(term.first.size(), term.second.size());
    return std::clamp<std::int64_t>(rows / least_rows / job_.ranks->size(), 1, 1000);
  }

  void find_shared_points(Term& term, Correlation& result) {
    if (term.is_auto() || job_.self_pairs) return;
    const sky::SamePoint found =
        sky::same_point_separation(exec_, term.first, term.second, workspace_);
    term.same_point = &term.totals == &result.dd ? found.between_samples : found.with_randoms;
    if (term.same_point != found.with_randoms) {
      result.warnings.emplace_back(
          "many points of the data and the cross sample are under an arcsecond apart, by more than "
          "their rounding; they count as pairs, so if they are the same objects, give both files "
          "the same positions");
    }
    sky::detail::require_bins_beyond_rounding(term.same_point, bins_, term.catalogues);
  }

  void count(const Term& term) {
    const distributed::Communicator& ranks = *job_.ranks;
    const std::int64_t steps = steps_for(term);
    for (std::int64_t step = 0; step < steps; ++step) {
      const sky::CountOptions options{step * ranks.size() + ranks.rank(), steps * ranks.size(),
                                      term.same_point};
      const sky::PairTotals share =
          term.is_auto()
              ? sky::total_pairs(exec_, term.first, bins_, options, workspace_)
              : sky::total_pairs(exec_, term.first, term.second, bins_, options, workspace_);
      step == 0 ? term.totals = share : term.totals += share;
      pairs_done_ += term.pairs() / double(steps);
      if (job_.progress) job_.progress(pairs_done_ / std::max(all_pairs_, 1.0));
    }
    if (job_.self_pairs) term.totals.include_self_pairs();
  }

  Exec exec_;
  const CorrelationJob& job_;
  const sky::Bins& bins_;
  Workspace<Exec> workspace_;
  double all_pairs_ = 0;
  double pairs_done_ = 0;
};

}  // namespace

Correlation correlate(Backend backend, const CorrelationJob& job, const sky::Bins& bins) {
  if (job.second) {
    detail::require(job.first.randoms || !job.second->randoms,
                    "the cross sample has randoms, but the first has none");
    detail::require(!job.self_pairs, "a cross-correlation has no self-pairs");
  }
  return on_backend(backend, [&](const auto& exec) { return Correlator(exec, job, bins).run(); });
}

std::vector<std::vector<std::int32_t>> assign_patches(CorrelationJob& job, std::int64_t count) {
  if (!job.first.randoms) throw InvalidArgument("a jackknife needs randoms");
  SkyRows& randoms = *job.first.randoms;
  detail::require(count >= 2, "a jackknife needs at least 2 patches, not ", count);
  const sky::Patches patches(fetch(randoms.ra), fetch(randoms.dec), count, fetch(randoms.weight));
  std::vector<SkyRows*> all{&job.first.data, &randoms};
  if (job.second) all.push_back(&job.second->data);
  if (job.second && job.second->randoms) all.push_back(&*job.second->randoms);
  std::vector<std::vector<std::int32_t>> labels;
  labels.reserve(all.size());
  for (SkyRows* rows : all) {
    detail::require(rows->patch.empty(), "give a number of patches or each row's patch, not both");
    rows->patch = labels.emplace_back(patches.label(fetch(rows->ra), fetch(rows->dec)));
  }
  return labels;
}

}  // namespace isokern::runtime
