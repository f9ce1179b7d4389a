// Counts as a value: what makes one whole, and how others are made from it.

#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/hash.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/counts.hpp>
#include <set>

namespace isokern::sky {
namespace {

namespace core = isokern::detail;
using core::require;

void require_fit(const BinnedPairs& pairs, Term term, const Bins& bins, const Region& region) {
  const auto require_size = [&](const char* name, std::size_t size, std::size_t expected) {
    require(size == expected, name_of(term), " has ", size, " ", name, ", expected ", expected);
  };
  const bool is_analytic = term == Term::rr && !region[Term::dr];
  require_size("counts", pairs.counts.size(), is_analytic ? 0 : bins.size());
  require_size("weights", pairs.weights.size(), bins.size());
  if (!pairs.separation_sums.empty()) {
    require_size("sums of separations", pairs.separation_sums.size(), bins.size());
  }
  const std::size_t patches = pairs.patches.size();
  require_size("weights outside patches", pairs.outside.size(), patches * bins.size());
  require_size("weights across patches", pairs.crossing.size(), patches * bins.size());
  require_size("norms outside patches", pairs.outside_norms.size(), patches);
  require_size("norms across patches", pairs.crossing_norms.size(), patches);
}

void require_whole(const Region& region, const Bins& bins, const Recipe& recipe) {
  const auto has = [&](Term term) { return region[term] != nullptr; };
  require(has(Term::dd), "the counts have no DD");
  require(has(Term::rd) == (has(Term::dr) && has(Term::rr)),
          "the counts must have RD if they have DR and RR, and only then");
  require(!has(Term::dr) || has(Term::rr) || recipe.estimator == Estimator::davis_peebles,
          "only one sample has randoms, so the estimator must be davis-peebles");
  for (const Term term : all_terms) {
    if (has(term)) require_fit(*region[term], term, bins, region);
  }
  if (region.patches.empty()) return;
  require(has(Term::dr), "a jackknife needs randoms");
  detail::require_two_patches(region.patches.size());
  const std::set<std::string> labels(region.patches.begin(), region.patches.end());
  require(labels.size() == region.patches.size(), "two patches have the same label");
  for (const Term term : all_terms) {
    if (!has(term)) continue;
    for (const std::string& label : region[term]->patches) {
      require(labels.contains(label), name_of(term), " has a patch ", label,
              " that the jackknife lacks");
    }
  }
}

/// The digests of the positions of each catalogue of randoms. A source does not tell the roles.
std::set<std::uint64_t> randoms_of(const Region& region) {
  std::set<std::uint64_t> randoms;
  for (const Term term : {Term::dr, Term::rr}) {
    if (!region[term]) continue;
    for (const PairSource& source : region[term]->sources) {
      randoms.insert({source.first.positions, source.second.positions});
    }
  }
  for (const PairSource& source : region[Term::dd]->sources) {
    randoms.erase(source.first.positions);
    randoms.erase(source.second.positions);
  }
  return randoms;
}

void require_alike(const Region& first, const Region& second) {
  for (const Term term : all_terms) {
    require(!first[term] == !second[term], "counts with ", name_of(term),
            " cannot be added to counts without it");
  }
  require(first.patches.empty() == second.patches.empty(),
          "counts with patches cannot be added to counts without them");
  for (const PairSource& own : first[Term::dd]->sources) {
    for (const PairSource& other : second[Term::dd]->sources) {
      require(std::minmax(own.first.positions, own.second.positions) !=
                  std::minmax(other.first.positions, other.second.positions),
              "counts of the same data cannot be added; for more randoms, give one job all their "
              "files with split_randoms");
    }
  }
  const std::set<std::uint64_t> others = randoms_of(second);
  for (const std::uint64_t randoms : randoms_of(first)) {
    require(!others.contains(randoms),
            "counts with the same randoms cannot be added: they are of one region, and the sum "
            "would lack the pairs between their data; give one job all the data, or for one "
            "covariance of both, use joint");
  }
}

/// The sum of one term over `regions`, each scaled to the norm of its DD, without the patches.
BinnedPairs total_of(const std::vector<Region>& regions, Term term) {
  const core::DefaultFloatingPoint mode;
  const bool has_separations = std::ranges::none_of(
      regions, [&](const Region& region) { return region[term]->separation_sums.empty(); });
  std::optional<BinnedPairs> total;
  for (const Region& region : regions) {
    const BinnedPairs& own = *region[term];
    BinnedPairs part{.counts = own.counts,
                     .weights = own.weights,
                     .norm = region[Term::dd]->norm,
                     .weighted = own.weighted,
                     .of_one_catalogue = own.of_one_catalogue,
                     .shared_points = own.shared_points,
                     .sources = own.sources};
    if (has_separations) part.separation_sums = own.separation_sums;
    const double scale = own.norm == 0 ? 1 : part.norm / own.norm;
    for (double& weight : part.weights) weight *= scale;
    for (double& sum : part.separation_sums) sum *= scale;
    total ? * total += part : total.emplace(std::move(part));
  }
  return total.value_or(BinnedPairs());
}

std::vector<double> every(std::span<const double> edges, std::size_t step) {
  std::vector<double> kept;
  for (std::size_t k = 0; k < edges.size(); k += step) kept.push_back(edges[k]);
  return kept;
}

/// Joins bins by whole factors.
struct Rebinning {
  const Bins& fine;
  std::size_t rows;
  std::size_t columns;

  [[nodiscard]] Bins bins() const {
    std::vector<double> edges = every(fine.edges(), rows);
    switch (fine.mode()) {
      case Mode::r: return Bins::r(edges, fine.space());
      case Mode::smu: return Bins::smu(edges, std::int64_t(fine.columns() / columns), fine.space());
      case Mode::rppi: return Bins::rppi(edges, every(fine.second_edges(), columns), fine.space());
      case Mode::theta: break;
    }
    return Bins(edges);
  }

  /// Of any number of tables, one after the other.
  template <class T>
  [[nodiscard]] std::vector<T> summed(const std::vector<T>& tables) const {
    const std::size_t width = fine.columns() / columns;
    std::vector<T> sums(tables.size() / (rows * columns));
    const T* entry = tables.data();
    for (std::size_t row = 0; row < tables.size() / fine.columns(); ++row) {
      for (T& sum : std::span(sums).subspan(row / rows * width, width)) {
        for (std::size_t k = 0; k < columns; ++k) sum += *entry++;
      }
    }
    return sums;
  }

  [[nodiscard]] BinnedPairs summed(BinnedPairs pairs) const {
    pairs.counts = summed(pairs.counts);
    for (auto* tables : {&pairs.weights, &pairs.separation_sums, &pairs.outside, &pairs.crossing}) {
      *tables = summed(*tables);
    }
    return pairs;
  }
};

void require_divisor(std::int64_t factor, std::size_t bins, const char* axis) {
  require(factor >= 1 && bins % factor == 0, "the ", bins, " bins of ", axis,
          " cannot be rebinned by ", factor, ", which must divide their number");
}

}  // namespace

void detail::require_estimator_for_volume(Estimator estimator) {
  require(estimator == Estimator::natural,
          "with RR from the volume of a box there is no DR, so the estimator is natural; leave "
          "the estimator out, or give randoms");
}

const char* name_of(Term term) {
  return std::array{"DD", "DR", "RD", "RR"}.at(static_cast<std::size_t>(term));
}

Counts::Counts(Bins bins, std::vector<Region> regions, const Recipe& recipe)
    : bins_(std::move(bins)), regions_(std::move(regions)), recipe_(recipe) {
  require(!regions_.empty(), "the counts have no region");
  for (std::size_t k = 0; k < regions_.size(); ++k) {
    require_whole(regions_[k], bins_, recipe_);
    for (std::size_t earlier = 0; earlier < k; ++earlier) {
      require_alike(regions_[earlier], regions_[k]);
    }
  }
  if (regions_.size() == 1) {
    total_ = regions_.front();
    return;
  }
  for (const Term term : all_terms) {
    if (!regions_.front()[term]) continue;
    total_[term] = std::make_shared<const BinnedPairs>(total_of(regions_, term));
  }
  for (std::size_t k = 0; k < regions_.size(); ++k) {
    const Region& region = regions_[k];
    for (const std::string& label : region.patches) {
      total_.patches.push_back(std::to_string(k) + "/" + label);
    }
    if (region.cut != 0) total_.cut = core::hashed(total_.cut, region.cut);
  }
}

const BinnedPairs& Counts::pairs(Term term) const {
  require(has(term), "the counts have no ", name_of(term));
  return *total_[term];
}

bool Counts::weighted() const {
  return std::ranges::any_of(total_.terms,
                             [](const auto& pairs) { return pairs && pairs->weighted; });
}

Counts Counts::rebinned(std::int64_t rows, std::int64_t columns) const {
  const core::DefaultFloatingPoint mode;
  const auto axis = static_cast<std::size_t>(bins_.mode());
  require_divisor(rows, bins_.rows(), std::array{"theta", "r", "s", "rp"}.at(axis));
  require(columns == 1 || !bins_.second_edges().empty(), "the bins have no second axis to rebin");
  require_divisor(columns, bins_.columns(), bins_.mode() == Mode::smu ? "mu" : "pi");
  if (rows == 1 && columns == 1) return *this;

  const Rebinning rebinning{bins_, std::size_t(rows), std::size_t(columns)};
  std::vector<Region> regions = regions_;
  for (Region& region : regions) {
    const bool shares_dr = region[Term::rd] == region[Term::dr];
    for (const Term term : all_terms) {
      if (term == Term::rd && shares_dr) {
        region[term] = region[Term::dr];
      } else if (region[term]) {
        region[term] = std::make_shared<const BinnedPairs>(rebinning.summed(*region[term]));
      }
    }
  }
  Recipe recipe = recipe_;
  recipe.is_rebinned = true;
  return {rebinning.bins(), std::move(regions), recipe};
}

Counts Counts::with(Estimator estimator, CrossPatchWeight cross_patch_weight) const {
  if (has(Term::rr) && !has(Term::dr)) detail::require_estimator_for_volume(estimator);
  Recipe recipe = recipe_;
  recipe.estimator = estimator;
  recipe.cross_patch_weight = cross_patch_weight;
  return {bins_, regions_, recipe};
}

Counts operator+(const Counts& first, const Counts& second) {
  Recipe recipe = first.recipe_;
  const Recipe& other = second.recipe_;
  require(first.bins_ == second.bins_,
          "counts cannot be added unless they have the same bins, box and line of sight");
  require(recipe.is_cross == other.is_cross,
          "the counts of one sample cannot be added to those of a cross-correlation");
  require(recipe.self_pairs == other.self_pairs,
          "counts with self-pairs cannot be added to counts without them");
  if (!first.regions_.empty() && !second.regions_.empty()) {
    require_alike(first.regions_.front(), second.regions_.front());
  }
  require(
      recipe.estimator == other.estimator && recipe.cross_patch_weight == other.cross_patch_weight,
      "counts cannot be added unless they have the same estimator and cross_patch_weight");
  recipe.is_rebinned |= other.is_rebinned;
  std::vector<Region> regions = first.regions_;
  regions.insert(regions.end(), second.regions_.begin(), second.regions_.end());
  return {first.bins_, std::move(regions), recipe};
}

}  // namespace isokern::sky
