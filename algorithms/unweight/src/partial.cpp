#include "partial.hpp"

#include <algorithm>
#include <functional>
#include <isokern/core/error.hpp>
#include <isokern/unweight/factor.hpp>
#include <utility>

#include "budget.hpp"
#include "key.hpp"

namespace isokern::detail {

using unweight::IndexRange;
using unweight::Partial;

namespace {

std::vector<IndexRange> unite_ranges(std::vector<IndexRange> ranges,
                                     const std::vector<IndexRange>& more) {
  ranges.insert(ranges.end(), more.begin(), more.end());
  std::ranges::sort(ranges, {}, &IndexRange::begin);
  std::vector<IndexRange> united;
  for (const IndexRange& range : ranges) {
    require(united.empty() || united.back().end <= range.begin, "event ", range.begin,
            " is in both streams; give each its own indices with skip_to");
    if (!united.empty() && united.back().end == range.begin) {
      united.back().end = range.end;
    } else {
      united.push_back(range);
    }
  }
  return united;
}

void raise_threshold(Partial& partial, double threshold) {
  std::size_t kept = 0;
  for (std::size_t k = 0; k < partial.index.size(); ++k) {
    if (event_key(partial.options.seed, partial.index[k], partial.weight[k]) <= threshold) continue;
    partial.index[kept] = partial.index[k];
    partial.weight[kept++] = partial.weight[k];
  }
  partial.index.resize(kept);
  partial.weight.resize(kept);
  partial.threshold = threshold;
}

}  // namespace

void validate(const Partial& partial) {
  const std::vector<std::int64_t>& index = partial.index;
  require_size("the partial result's weight", partial.weight.size(), index.size());
  require(std::ranges::adjacent_find(index, std::greater_equal()) == index.end(),
          "the partial result's indices do not rise");
  require(partial.threshold >= 0, "the partial result's threshold is ", partial.threshold);
  for (const double weight : partial.weight) {
    require(abs(weight) <= unweight::max_weight, "the partial result has a weight of ", weight);
  }
  std::int64_t end = 0;
  std::int64_t inside = 0;
  for (const IndexRange& range : partial.ranges) {
    require(end <= range.begin && range.begin <= range.end,
            "the partial result's ranges do not rise");
    end = range.end;
    inside += std::ranges::lower_bound(index, end) - std::ranges::lower_bound(index, range.begin);
  }
  require(inside == std::ssize(index), "the partial result has candidates outside its ranges");
}

Partial unite(const Partial& own, const Partial& other) {
  require(own.options.seed == other.options.seed,
          "streams with different rules or seeds cannot be merged; their seeds are ",
          own.options.seed, " and ", other.options.seed);
  require(own.options == other.options,
          "streams with different rules or seeds cannot be merged; these differ in the rule, or in "
          "some digit of its parameter");
  validate(other);
  Partial united{own.options, unite_ranges(own.ranges, other.ranges),   {},
                 {},          std::max(own.threshold, other.threshold), own.statistics};
  united.statistics += other.statistics;
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < own.index.size() || j < other.index.size()) {
    const bool own_first =
        j == other.index.size() || (i < own.index.size() && own.index[i] < other.index[j]);
    united.index.push_back(own_first ? own.index[i] : other.index[j]);
    united.weight.push_back(own_first ? own.weight[i++] : other.weight[j++]);
  }
  return united;
}

unweight::Sample to_sample(Partial settled) {
  if (const auto* share = std::get_if<unweight::OverweightFraction>(&settled.options.rule)) {
    raise_threshold(settled,
                    least_threshold_for_fraction(settled.weight, settled.statistics.sum_abs,
                                                 share->fraction, settled.threshold));
  }
  unweight::Sample sample{
      std::move(settled.index), std::move(settled.weight), settled.threshold, 0, 0,
      settled.statistics};
  sample.excess = overweight_excess(sample.weight, sample.threshold);
  for (double& weight : sample.weight) {
    if (abs(weight) > sample.threshold) ++sample.overweights;
    weight = kept_weight(weight, sample.threshold);
  }
  return sample;
}

}  // namespace isokern::detail
