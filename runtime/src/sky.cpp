#include <algorithm>
#include <array>
#include <isokern/distributed/totals.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/sky/patches.hpp>
#include <isokern/sky/samples.hpp>

#include "call.hpp"
#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
struct CatalogueOn final : SkyCatalogue {
  sky::Catalogue<Exec> points;

  void assign(const Exec& exec, Schedule schedule, const SkyRows& rows) {
    Call call(exec, schedule);
    points.assign(exec,
                  {call.input(rows.ra), call.input(rows.dec), call.input(rows.weight),
                   call.input(rows.patch), call.input(rows.distance), call.input(rows.redshift),
                   rows.omega_m, call.input(rows.x), call.input(rows.y), call.input(rows.z)},
                  call.workspace());
  }
};

template <class Exec>
class Correlator {
 public:
  Correlator(const Exec& exec, Schedule schedule, const CorrelationJob& job, const sky::Bins& bins)
      : exec_(exec), schedule_(schedule), job_(job), bins_(bins), own_(schedule) {}
  Correlator(const Correlator&) = delete;
  Correlator& operator=(const Correlator&) = delete;
  ~Correlator() {
    // Sorting more than these hides the allocations, and their memory is better given back.
    constexpr std::int64_t most_kept_points = 1 << 24;
    if (points_sorted_ > most_kept_points) own_.discard();
  }

  Correlation run() {
    const bool crossed = job_.second.has_value();
    const bool own_randoms = crossed && job_.second->randoms;
    const Catalogue none;
    const Catalogue& data = sorted(job_.first.data);
    const Catalogue& randoms = job_.first.randoms ? sorted(*job_.first.randoms) : none;
    const Catalogue& cross = job_.second ? sorted(job_.second->data) : data;
    const Catalogue& cross_randoms =
        job_.second && job_.second->randoms ? sorted(*job_.second->randoms) : randoms;
    Call call(exec_, schedule_);
    workspace_ = &call.workspace();

    Correlation result;
    std::vector<Term> terms{{result.dd, data, cross, !crossed, "the data and the cross sample"}};
    if (job_.first.randoms) {
      result.warnings = sky::check_samples(data, randoms, cross, cross_randoms);
      terms.push_back(
          {result.dr, data, cross_randoms, false,
           own_randoms ? "the data and the cross randoms" : "the data and the randoms"});
      if (crossed) {
        terms.push_back({result.rd, randoms, cross, false, "the randoms and the cross sample"});
      }
      terms.push_back(
          {result.rr, randoms, cross_randoms, !own_randoms, "the randoms and the cross randoms"});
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

  struct Term {
    sky::PairTotals& totals;
    const Catalogue& first;
    const Catalogue& second;
    bool is_auto;
    const char* catalogues;
    double same_point = 0;

    [[nodiscard]] double pairs() const {
      return double(first.size()) * double(second.size()) / (is_auto ? 2 : 1);
    }
  };

  const Catalogue& sorted(const SkyRows& rows) {
    if (rows.sorted == nullptr) {
      CatalogueOn<Exec>& own = own_->at(catalogues_used_++);
      points_sorted_ += std::ssize(rows.ra);
      own.assign(exec_, schedule_, rows);
      return own.points;
    }
    const auto* given = dynamic_cast<const CatalogueOn<Exec>*>(rows.sorted);
    if (given == nullptr) throw InvalidArgument("a catalogue was made on another backend");
    return given->points;
  }

  /// As many steps as leave each long enough to fill the machine.
  [[nodiscard]] std::int64_t steps_for(const Term& term) const {
    if (!job_.progress) return 1;
    const bool is_tuned = schedule_ == Schedule::tuned && detail::has_tuned_schedule<Exec>;
    const std::int64_t least_rows = detail::is_gpu<Exec> ? 1'000'000 : is_tuned ? 8000 : 2000;
    const std::int64_t rows = std::max(term.first.size(), term.second.size());
    return std::clamp<std::int64_t>(rows / least_rows / job_.ranks->size(), 1, 1000);
  }

  void find_shared_points(Term& term, Correlation& result) {
    if (term.is_auto || job_.options.self_pairs) return;
    const sky::SamePoint found =
        sky::same_point_separation(exec_, term.first, term.second, *workspace_);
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
          term.is_auto
              ? sky::total_pairs(exec_, term.first, bins_, options, *workspace_)
              : sky::total_pairs(exec_, term.first, term.second, bins_, options, *workspace_);
      step == 0 ? term.totals = share : term.totals += share;
      pairs_done_ += term.pairs() / double(steps);
      if (job_.progress) job_.progress(pairs_done_ / std::max(all_pairs_, 1.0));
    }
    if (job_.options.self_pairs) term.totals.include_self_pairs();
  }

  Exec exec_;
  Schedule schedule_;
  const CorrelationJob& job_;
  const sky::Bins& bins_;
  Lease<std::array<CatalogueOn<Exec>, 4>, 4> own_;
  int catalogues_used_ = 0;
  std::int64_t points_sorted_ = 0;
  Workspace<Exec>* workspace_ = nullptr;
  double all_pairs_ = 0;
  double pairs_done_ = 0;
};

/// Cuts the first sample's randoms into `count` patches, and points all rows of `job` at their
/// labels, which it returns.
std::vector<std::vector<std::int32_t>> assign_patches(CorrelationJob& job, std::int64_t count) {
  if (!job.first.randoms) throw InvalidArgument("a jackknife needs randoms");
  SkyRows& randoms = *job.first.randoms;
  detail::require(count >= 2, "a jackknife needs at least 2 patches, not ", count);

  std::vector<SkyRows*> all{&job.first.data, &randoms};
  if (job.second) all.push_back(&job.second->data);
  if (job.second && job.second->randoms) all.push_back(&*job.second->randoms);
  for (const SkyRows* rows : all) {
    detail::require(rows->sorted == nullptr,
                    "a sorted catalogue has the patches that it was made with; give each its "
                    "`patch`, or give the columns themselves with `jackknife`");
    detail::require(rows->patch.empty(), "give a number of patches or each row's patch, not both");
  }
  const sky::Patches patches(fetch(randoms.ra), fetch(randoms.dec), count, fetch(randoms.weight));
  std::vector<std::vector<std::int32_t>> labels;
  labels.reserve(all.size());
  for (SkyRows* rows : all) {
    rows->patch = labels.emplace_back(patches.label(fetch(rows->ra), fetch(rows->dec)));
  }
  return labels;
}

}  // namespace

std::unique_ptr<SkyCatalogue> sky_catalogue(Backend backend, const SkyRows& rows) {
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<SkyCatalogue> {
    auto catalogue = std::make_unique<CatalogueOn<Exec>>();
    catalogue->assign(exec, backend.schedule, rows);
    return catalogue;
  });
}

Correlation correlate(Backend backend, const CorrelationJob& job, const sky::Bins& bins) {
  const CorrelateOptions& options = job.options;
  if (job.second) {
    detail::require(job.first.randoms || !job.second->randoms,
                    "the cross sample has randoms, but the first has none");
    detail::require(!options.self_pairs, "a cross-correlation has no self-pairs");
  }
  CorrelationJob labelled = job;
  std::vector<std::vector<std::int32_t>> patches;
  if (options.jackknife) patches = assign_patches(labelled, *options.jackknife);
  Correlation result = on_backend(backend, [&](const auto& exec) {
    return Correlator(exec, backend.schedule, labelled, bins).run();
  });
  result.patches = std::move(patches);
  if (!result.has_randoms()) return result;
  result.omega = sky::omega(options.estimator, result.terms());
  if (result.rr.patches() != 0) {
    result.jackknife.emplace(options.estimator, result.terms(), options.cross_patch_weight);
  }
  return result;
}

}  // namespace isokern::runtime
