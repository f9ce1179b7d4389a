// What is estimated from counts: xi, and its integrals over the second axis.

#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/counts.hpp>
#include <numeric>

#include "estimate.hpp"
#include "left_out.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;
using core::require;

/// One estimate's patch, and what the pairs that cross its border still weigh.
struct Omission {
  const Region* region = nullptr;
  const std::string* label = nullptr;
  double kept = 0;
};

/// Each bin's share of a term's norm. Regions are weighed by the norms of their DD, as they stand
/// without the patch: a sample is then what a job without that patch would have given.
std::vector<double> shares(const Counts& counts, Term term, const Omission& omission) {
  std::vector<double> sums(counts.bins().size());
  if (!counts.has(term)) return sums;
  const auto norm = [&](const detail::LeftOut& part) {
    return part.outside_norm + omission.kept * part.crossing_norm;
  };
  for (const Region& region : counts.regions()) {
    const std::string* label = &region == omission.region ? omission.label : nullptr;
    const double scale = counts.regions().size() == 1 ? 1 : norm({*region[Term::dd], label});
    if (scale == 0) continue;
    const detail::LeftOut part(*region[term], label);
    const double all = norm(part);
    for (std::size_t bin = 0; bin < sums.size(); ++bin) {
      sums[bin] += scale * ((part.outside[bin] + omission.kept * part.crossing(bin)) / all);
    }
  }
  return sums;
}

std::vector<double> estimates(const Counts& counts, const Omission& omission) {
  const Estimator estimator = counts.has(Term::dr) ? counts.recipe().estimator : Estimator::natural;
  std::vector<double> values = shares(counts, Term::dd, omission);
  const std::vector<double> dr = shares(counts, Term::dr, omission);
  const std::vector<double> rd = shares(counts, Term::rd, omission);
  const std::vector<double> rr = shares(counts, Term::rr, omission);
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = detail::estimate(estimator, values[k], dr[k], rd[k], rr[k]);
  }
  return values;
}

/// `project` of xi, and of each of its samples.
template <class Project>
Statistic projected(const Counts& counts, std::uint64_t cut, const Project& project) {
  require(counts.has_randoms(), "a correlation needs randoms, or a periodic box");
  Statistic result{project(estimates(counts, {})), counts.patches(), {}, cut};
  result.samples.reserve(result.patches.size() * result.values.size());
  const double kept =
      detail::kept_weight(counts.recipe().cross_patch_weight, result.patches.size());
  for (const Region& region : counts.regions()) {
    for (const std::string& label : region.patches) {
      const std::vector<double> sample = project(estimates(counts, {&region, &label, kept}));
      result.samples.insert(result.samples.end(), sample.begin(), sample.end());
    }
  }
  return result;
}

/// Sums over the second axis, from the column `first`, with each of several lists of factors.
struct Integrals {
  const Bins& bins;
  std::size_t first;
  std::vector<std::vector<double>> factors;

  std::vector<double> operator()(const std::vector<double>& xi) const {
    std::vector<double> sums;
    for (const std::vector<double>& own : factors) {
      for (std::size_t row = 0; row < bins.rows(); ++row) {
        const double* values = &xi[row * bins.columns() + first];
        sums.push_back(
            detail::finite_or_nan(std::inner_product(own.begin(), own.end(), values, 0.0)));
      }
    }
    return sums;
  }
};

/// A primitive of (2 l + 1) P_l, which is P_{l+1} - P_{l-1}.
double legendre_primitive(int order, double mu) {
  double before = 0;
  double current = 1;
  for (int l = 0;; ++l) {
    const double next = ((2 * l + 1) * mu * current - l * before) / (l + 1);
    if (l == order) return next - before;
    before = current;
    current = next;
  }
}

std::optional<std::size_t> edge_at(std::span<const double> edges, double value) {
  const auto found = std::ranges::find_if(
      edges, [&](double edge) { return std::abs(edge - value) <= 1e-12 * std::abs(edge); });
  return found == edges.end() ? std::nullopt : std::optional<std::size_t>(found - edges.begin());
}

/// Over every `run` bins.
std::vector<double> means(const Counts& counts, std::size_t run) {
  const core::DefaultFloatingPoint mode;
  require(counts.has_separations(), "the pairs were counted without mean_separation");
  const BinnedPairs& dd = counts.pairs(Term::dd);
  std::vector<double> values;
  for (std::size_t first = 0; first < dd.weights.size(); first += run) {
    const auto sum = [&](const std::vector<double>& bins) {
      return std::accumulate(&bins[first], &bins[first] + run, 0.0);
    };
    values.push_back(detail::finite_or_nan(sum(dd.separation_sums) / sum(dd.weights)));
  }
  return values;
}

}  // namespace

Statistic Counts::xi() const {
  const core::DefaultFloatingPoint mode;
  return projected(*this, total_.cut, [](std::vector<double> values) { return values; });
}

Statistic Counts::multipoles(const std::vector<int>& orders) const {
  const core::DefaultFloatingPoint mode;
  require(bins_.mode() == Mode::smu, "multipoles need bins of s and mu");
  require(!orders.empty(), "no order of multipole is given");
  const bool is_signed = bins_.space().is_signed;
  const std::span<const double> mu = bins_.second_edges();
  Integrals integrals{bins_, 0, {}};
  for (const int order : orders) {
    require(order >= 0 && order <= max_multipole, "a multipole's order is ", order,
            ", expected 0 to ", max_multipole);
    require(is_signed || order % 2 == 0, "the multipole of order ", order,
            " needs signed bins of mu");
    std::vector<double>& factors = integrals.factors.emplace_back(bins_.columns());
    for (std::size_t k = 0; k < factors.size(); ++k) {
      factors[k] = (legendre_primitive(order, mu[k + 1]) - legendre_primitive(order, mu[k])) /
                   (is_signed ? 2 : 1);
    }
    require(std::ranges::any_of(factors, [](double factor) { return std::abs(factor) > 1e-12; }),
            "the multipole of order ", order, " is 0 for any xi with ", factors.size(),
            factors.size() == 1 ? " bin" : " bins",
            " of mu; give more bins of mu, or lower orders");
  }
  return projected(*this, total_.cut, integrals);
}

Statistic Counts::wp(std::optional<double> pi_max) const {
  const core::DefaultFloatingPoint mode;
  require(bins_.mode() == Mode::rppi, "wp needs bins of rp and pi");
  const bool is_signed = bins_.space().is_signed;
  const std::span<const double> pi = bins_.second_edges();
  const double reach = pi_max.value_or(is_signed ? std::max(-pi.front(), pi.back()) : pi.back());
  const std::size_t last = edge_at(pi, reach).value_or(0);
  const std::size_t first = is_signed ? edge_at(pi, -reach).value_or(last) : 0;
  require(first < last || !is_signed, "wp with signed bins needs edges of pi at both ", -reach,
          " and ", reach,
          "; give bins of pi that are even about 0, or a pi_max that is an edge on either side");
  require(first < last, "pi_max is ", reach, ", which is not the upper edge of a bin of pi");
  require(is_signed || pi.front() == 0, "wp needs bins of pi that start at 0, not at ", pi.front());
  std::vector<double> widths;
  for (std::size_t k = first; k < last; ++k) {
    widths.push_back((is_signed ? 1 : 2) * (pi[k + 1] - pi[k]));
  }
  return projected(*this, total_.cut, Integrals{bins_, first, {widths}});
}

bool Counts::has_separations() const {
  return has(Term::dd) && !pairs(Term::dd).separation_sums.empty();
}

std::vector<double> Counts::mean_separations() const { return means(*this, 1); }
std::vector<double> Counts::mean_row_separations() const { return means(*this, bins_.columns()); }

}  // namespace isokern::sky
