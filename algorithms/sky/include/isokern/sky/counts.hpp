#pragma once

#include <array>
#include <cstdint>
#include <isokern/sky/binned_pairs.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/estimators.hpp>
#include <isokern/sky/statistic.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace isokern::sky {

/// A kind of pair: of the first sample's data (d) or randoms (r), and then of the second's.
enum class Term { dd, dr, rd, rr };
/// Every Term, in order.
inline constexpr std::array all_terms{Term::dd, Term::dr, Term::rd, Term::rr};
/// "DD", "DR", "RD" or "RR".
const char* name_of(Term term);

/// The terms of one job, such as one cap of a survey. Those that it lacks are null.
///   no randoms               DD
///   no randoms, in a box     DD, and an analytic RR
///   one sample has randoms   DD and DR, for Davis-Peebles
///   else                     all four; one sample's RD is its DR, unless the bins are oriented
struct Region {
  std::array<std::shared_ptr<const BinnedPairs>, all_terms.size()> terms = {};
  /// The labels of the patches that the jackknife leaves out, in order.
  std::vector<std::string> patches = {};
  std::uint64_t cut = 0;  ///< As in `Statistic`.

  auto& operator[](Term term) { return terms.at(static_cast<std::size_t>(term)); }
  const auto& operator[](Term term) const { return terms.at(static_cast<std::size_t>(term)); }
};

/// How a correlation was counted, and how it is estimated.
struct Recipe {
  Estimator estimator = Estimator::landy_szalay;
  CrossPatchWeight cross_patch_weight = CrossPatchWeight::match;
  bool is_cross = false;    ///< Of two samples.
  bool self_pairs = false;  ///< See `PairTotals::include_self_pairs`.
  bool is_rebinned = false;

  bool operator==(const Recipe&) const = default;
};

/// The pair counts of a correlation, on the host, and all that is estimated from them. It never
/// changes, and copies share their memory. Whatever is refused throws InvalidArgument.
class Counts {
 public:
  static constexpr int max_multipole = 100;

  Counts() = default;
  /// Refuses terms that do not fit the bins, or that the estimator cannot do with.
  Counts(Bins bins, std::vector<Region> regions, const Recipe& recipe = {});

  [[nodiscard]] const Bins& bins() const { return bins_; }
  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  /// One, unless this is a sum.
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }

  /// Whether pairs of this kind were counted.
  [[nodiscard]] bool has(Term term) const { return total_[term] != nullptr; }
  /// Refuses a term that it lacks. For a sum, `weights` and `norm` are scaled as `+` says, and the
  /// parts of the patches are only in `regions`.
  [[nodiscard]] const BinnedPairs& pairs(Term term) const;
  /// Whether any catalogue has weights.
  [[nodiscard]] bool weighted() const;
  /// Whether there is a correlation: from randoms, or from the volume of a box.
  [[nodiscard]] bool has_randoms() const { return has(Term::dr) || has(Term::rr); }
  /// The labels of the jackknife's patches; empty if there is none. Those of a sum are
  /// "REGION/LABEL", with regions from 0.
  [[nodiscard]] const std::vector<std::string>& patches() const { return total_.patches; }

  /// The correlation in each bin, which on the sky is omega. It is NaN where the bin has none of a
  /// kind of random pair that the estimator rests on. With an analytic RR every estimator is
  /// `natural`. Refused without `has_randoms`.
  [[nodiscard]] Statistic xi() const;
  /// By order and bin of s: xi times 2 l + 1 times the mean of P_l over each bin of mu. It is NaN
  /// where a bin of mu has no xi; wider bins cure that. Odd orders need signed bins. An order
  /// whose P_l has a mean of 0 in every bin is refused.
  [[nodiscard]] Statistic multipoles(const std::vector<int>& orders = {0, 2, 4}) const;
  /// By bin of rp: the integral of xi over pi, on both sides of 0; NaN as `multipoles`. It is over
  /// all bins, or up to the edge `pi_max`. Signed bins must reach as far on either side.
  [[nodiscard]] Statistic wp(std::optional<double> pi_max = {}) const;

  /// Whether DD was counted with `mean_separation`. Otherwise the next two are refused.
  [[nodiscard]] bool has_separations() const;
  /// The weighted mean theta, r, s or rp of the data's pairs, in each bin and in each row of bins.
  /// NaN where their weight is 0.
  [[nodiscard]] std::vector<double> mean_separations() const;
  /// As `mean_separations`, for each bin of the first axis alone.
  [[nodiscard]] std::vector<double> mean_row_separations() const;

  /// Joins every `rows` bins of the first axis, and every `columns` of the second. Refuses a factor
  /// that does not divide their number.
  [[nodiscard]] Counts rebinned(std::int64_t rows, std::int64_t columns = 1) const;
  /// The same counts, to be estimated in another way. An analytic RR takes only `natural`.
  [[nodiscard]] Counts with(Estimator estimator, CrossPatchWeight cross_patch_weight) const;

  /// Of regions that have no pairs between them, such as two caps. In each, the terms with randoms
  /// are first scaled to the norm of its DD, so the density of its randoms does not matter. The
  /// patches of `second` follow those of `first`. Refuses other bins, terms or estimators, and the
  /// same data or the same randoms twice.
  friend Counts operator+(const Counts& first, const Counts& second);

 private:
  Bins bins_ = Bins::linear(0, 180, 1);
  std::vector<Region> regions_;
  Recipe recipe_;
  Region total_;
};

namespace detail {
/// Throws InvalidArgument unless it can do with an analytic RR.
void require_estimator_for_volume(Estimator estimator);
}  // namespace detail

}  // namespace isokern::sky
