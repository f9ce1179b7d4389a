#include <algorithm>
#include <isokern/distributed/totals.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <map>

#include "call.hpp"
#include "dispatch.hpp"
#include "sky_plan.hpp"
#include "sky_reuse.hpp"

namespace isokern::runtime {
namespace {

using Role = SkyInputs::Role;
using SharedPairs = std::shared_ptr<const sky::BinnedPairs>;

template <class Exec>
sky::Points<Exec> points_on(Call<Exec>& call, const SkyRows& rows) {
  return {call.input(rows.ra),    call.input(rows.dec),      call.input(rows.weight),
          call.input(rows.patch), call.input(rows.distance), call.input(rows.redshift),
          rows.omega_m,           call.input(rows.x),        call.input(rows.y),
          call.input(rows.z)};
}

template <class Exec>
struct CatalogueOn final : SkyCatalogue {
  sky::Catalogue<Exec> points;

  void assign(const Exec& exec, Schedule schedule, const SkyRows& rows) {
    Call call(exec, schedule);
    points.assign(exec, points_on(call, rows), call.workspace());
  }
};

/// Cuts the first randoms that there are into `count` patches, and points all files at their
/// labels, which it returns as `Correlation::patches` has them.
template <class Exec>
std::vector<std::vector<std::int32_t>> assign_patches(const Exec& exec, Schedule schedule,
                                                      SkyInputs& inputs, std::int64_t count,
                                                      const sky::Bins& bins) {
  const auto& randoms =
      inputs.files[inputs.files[Role::randoms].empty() ? Role::cross_randoms : Role::randoms];
  require_randoms_for_jackknife(!randoms.empty(), bins);
  const sky::Patches patches = [&] {
    const JoinedRows joined(randoms);
    Call call(exec, schedule);
    return sky::make_patches(exec, points_on(call, joined.rows()), count, bins.space().box);
  }();
  std::vector<std::vector<std::int32_t>> labels(inputs.files.size());
  for (std::size_t role = 0; role < labels.size(); ++role) {
    std::vector<std::size_t> starts{0};
    for (const SkyRows& rows : inputs.files[role]) {
      Call call(exec, schedule);
      const auto own = to_host(exec, sky::label_patches(exec, patches, points_on(call, rows)));
      labels[role].insert(labels[role].end(), own.begin(), own.end());
      starts.push_back(labels[role].size());
    }
    for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
      inputs.files[role][k].patch =
          std::span(labels[role]).subspan(starts[k], starts[k + 1] - starts[k]);
    }
  }
  while (inputs.files[labels.size() - 1].empty()) labels.pop_back();
  return labels;
}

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
    if (points_sorted_ > most_kept_points || own_->size() > catalogues_.size()) own_.discard();
  }

  Correlation run() {
    distributed::require_same(*job_.ranks, bins_);
    sort_catalogues();
    Call call(exec_, schedule_);
    workspace_ = &call.workspace();
    result_.warnings = check_catalogues(summaries_, bins_, labels_);
    sky::Region region = outline_region(summaries_, labels_, job_.options.jackknife.has_value());
    const std::vector<PlannedTerm> terms = plan_terms(summaries_, bins_);
    const bool is_analytic = terms.size() == 1 && bins_.space().box;
    if (is_analytic) {
      require_randoms_for_jackknife(summaries_[Role::data][0]->patches == 0, bins_);
      // The default is no choice of the caller's, and with DR equal to RR it is the natural one.
      if (job_.options.estimator != CorrelateOptions().estimator)
        sky::detail::require_estimator_for_volume(job_.options.estimator);
    }
    seeks_shared_points_ = (terms.size() > 1 || is_analytic) && !job_.options.self_pairs;

    fill(region, terms);
    const CorrelateOptions& options = job_.options;
    sky::Recipe recipe{options.estimator, options.cross_patch_weight, job_.second.has_value(),
                       options.self_pairs};
    if (is_analytic) {
      region[sky::Term::rr] = std::make_shared<const sky::BinnedPairs>(
          sky::uniform_pairs(bins_, region[sky::Term::dd]->norm));
      recipe.estimator = sky::Estimator::natural;
    }
    result_.counts = sky::Counts(bins_, {std::move(region)}, recipe);
    return std::move(result_);
  }

 private:
  using Catalogue = sky::Catalogue<Exec>;

  /// One count of a term.
  struct Part {
    const Catalogue* first;
    const Catalogue* second;
    bool is_auto;
    double same_point;
    sky::PairSource source;

    [[nodiscard]] double pairs() const {
      return double(first->size()) * double(second->size()) / (is_auto ? 2 : 1);
    }
  };

  void sort_catalogues() {
    SkyInputs inputs(job_, bins_);
    if (const auto& count = job_.options.jackknife) {
      result_.patches = assign_patches(exec_, schedule_, inputs, *count, bins_);
    }
    for (std::size_t role = 0; role < inputs.files.size(); ++role) {
      std::vector<std::string> names;
      for (const SkyRows& rows : inputs.files[role]) {
        names.push_back(rows.name);
        const Catalogue& catalogue = sorted(rows);
        catalogues_[role].push_back(&catalogue);
        summaries_[role].push_back(&catalogue.summary());
      }
      sky::detail::require_splittable(summaries_[role], names, bins_.space().box);
    }
    labels_ = std::move(inputs.labels);
  }

  const Catalogue& sorted(const SkyRows& rows) {
    if (rows.sorted == nullptr) {
      if (catalogues_used_ == own_->size()) own_->emplace_back();
      CatalogueOn<Exec>& own = own_->at(catalogues_used_++);
      points_sorted_ += std::ssize(rows.ra) + std::ssize(rows.x);
      own.assign(exec_, schedule_, rows);
      return own.points;
    }
    const auto* given = dynamic_cast<const CatalogueOn<Exec>*>(rows.sorted);
    if (given == nullptr) throw InvalidArgument("a catalogue was made on another backend");
    return given->points;
  }

  /// In the order of their sources, so that the order of the files changes no bit of their sum.
  std::vector<Part> parts_of(const PlannedTerm& term) {
    std::vector<Part> parts;
    for (const auto& [first, second] : term.parts) {
      Part part{catalogues_[first.role][first.index],
                catalogues_[second.role][second.index],
                first == second,
                0,
                {}};
      if (seeks_shared_points_ && !part.is_auto) {
        const auto [known, is_new] = same_points_.try_emplace(std::minmax(first, second));
        if (is_new) known->second = find_shared_points(term, first, second);
        part.same_point = known->second;
      }
      part.source = sky::source_of(part.first->summary(), part.second->summary(), bins_, labels_,
                                   part.same_point);
      parts.push_back(part);
    }
    std::ranges::sort(parts, {}, &Part::source);
    return parts;
  }

  double find_shared_points(const PlannedTerm& term, SkyFile first, SkyFile second) {
    if (second < first) std::swap(first, second);
    const sky::SamePoint found = sky::same_point_separation(
        exec_, *catalogues_[first.role][first.index], *catalogues_[second.role][second.index],
        *workspace_, bins_.space());
    const double same_point =
        term.term == sky::Term::dd ? found.between_samples : found.with_randoms;
    if (same_point != found.with_randoms) {
      result_.warnings.emplace_back(
          std::string("many points of the data and the cross sample are ") +
          (bins_.mode() == sky::Mode::theta ? "under an arcsecond apart, by"
                                            : "very close, but apart by") +
          " more than their rounding; they count as pairs, so if they are the same objects, give "
          "both files the same positions");
    }
    sky::detail::require_bins_beyond_rounding(same_point, bins_, term.catalogues);
    return same_point;
  }

  /// Takes each term from the counts to reuse, or from an earlier term, or else counts it.
  void fill(sky::Region& region, const std::vector<PlannedTerm>& terms) {
    std::vector<std::vector<Part>> parts;
    std::vector<WantedPairs> wanted;
    for (const PlannedTerm& term : terms) {
      wanted.push_back(
          {{}, term.is_mirrored, term.term == sky::Term::dd && job_.options.mean_separation});
      for (const Part& part : parts.emplace_back(parts_of(term))) {
        wanted.back().sources.push_back(part.source);
      }
    }
    std::vector<SharedPairs> found = find_reusable(job_, bins_, wanted);
    require_same_plan(*job_.ranks, wanted, found);

    // DD comes first, so a term with separations is never made from one without.
    const auto first_alike = [&](std::size_t k) -> std::size_t {
      return std::ranges::find(wanted, wanted[k].sources, &WantedPairs::sources) - wanted.begin();
    };
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (found[k] || first_alike(k) != k) continue;
      for (const Part& part : parts[k]) all_pairs_ += part.pairs();
    }
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const sky::Term term = terms[k].term;
      const bool is_dr_again = term == sky::Term::rd && !job_.second && first_alike(k) != k;
      if (found[k] && !is_dr_again) result_.reused.push_back(term);
      if (!found[k]) {
        found[k] = adapted(first_alike(k) == k ? count(parts[k], wanted[k].has_separations)
                                               : found[first_alike(k)],
                           wanted[k], bins_);
      }
      region[term] = found[k];
    }
  }

  /// As many steps as leave each long enough to fill the machine, and to outweigh bringing its
  /// totals to the host.
  [[nodiscard]] std::int64_t steps_for(const Part& part) const {
    if (!job_.progress) return 1;
    const bool is_tuned = schedule_ == Schedule::tuned && detail::has_tuned_schedule<Exec>;
    const std::int64_t least_rows = detail::is_gpu<Exec> ? 1'000'000 : is_tuned ? 8000 : 2000;
    const std::int64_t rows = std::max(part.first->size(), part.second->size());
    const int ranks = job_.ranks->size();
    constexpr double free_entries = 2e6;
    constexpr double pairs_an_entry = detail::is_gpu<Exec> ? 1e8 : 1e6;
    const int patches = std::max(part.first->summary().patches, part.second->summary().patches);
    const double affordable = std::max(free_entries, part.pairs() / pairs_an_entry / ranks) /
                              (double(bins_.size()) * (1 + 2 * patches));
    return std::clamp<std::int64_t>(
        std::min(rows / least_rows / ranks, static_cast<std::int64_t>(affordable)), 1, 1000);
  }

  sky::PairTotals count(const Part& part, bool mean_separation) {
    const distributed::Communicator& ranks = *job_.ranks;
    const std::int64_t steps = steps_for(part);
    sky::PairTotals totals;
    for (std::int64_t step = 0; step < steps; ++step) {
      const sky::CountOptions options{step * ranks.size() + ranks.rank(), steps * ranks.size(),
                                      part.same_point, mean_separation};
      sky::PairTotals share =
          part.is_auto
              ? sky::total_pairs(exec_, *part.first, bins_, options, *workspace_)
              : sky::total_pairs(exec_, *part.first, *part.second, bins_, options, *workspace_);
      step == 0 ? totals = std::move(share) : totals += share;
      pairs_done_ += part.pairs() / double(steps);
      if (job_.progress) job_.progress(pairs_done_ / std::max(all_pairs_, 1.0));
    }
    distributed::sum(ranks, totals);
    if (job_.options.self_pairs) totals.include_self_pairs();
    return totals;
  }

  SharedPairs count(const std::vector<Part>& parts, bool mean_separation) {
    const auto sum = std::make_shared<sky::BinnedPairs>();
    for (const Part& part : parts) {
      sky::BinnedPairs pairs =
          sky::binned_pairs(count(part, mean_separation), bins_, labels_, part.same_point);
      &part == parts.data() ? *sum = std::move(pairs) : *sum += pairs;
    }
    return sum;
  }

  Exec exec_;
  Schedule schedule_;
  const CorrelationJob& job_;
  const sky::Bins& bins_;
  Lease<std::deque<CatalogueOn<Exec>>, 4> own_;
  std::size_t catalogues_used_ = 0;
  std::int64_t points_sorted_ = 0;
  std::array<std::vector<const Catalogue*>, 4> catalogues_;
  Summaries summaries_;
  std::vector<std::string> labels_;
  Workspace<Exec>* workspace_ = nullptr;
  bool seeks_shared_points_ = false;
  std::map<std::pair<SkyFile, SkyFile>, double> same_points_;
  double all_pairs_ = 0;
  double pairs_done_ = 0;
  Correlation result_;
};

}  // namespace

std::unique_ptr<SkyCatalogue> sky_catalogue(Backend backend, const SkyRows& rows) {
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<SkyCatalogue> {
    auto catalogue = std::make_unique<CatalogueOn<Exec>>();
    catalogue->assign(exec, backend.schedule, rows);
    return catalogue;
  });
}

Correlation correlate(Backend backend, const CorrelationJob& job, const sky::Bins& bins) {
  return on_backend(backend, [&](const auto& exec) {
    return Correlator(exec, backend.schedule, job, bins).run();
  });
}

}  // namespace isokern::runtime
