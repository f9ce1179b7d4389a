#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <isokern/sky/pair_totals.hpp>
#include <vector>

namespace isokern::test {

inline std::vector<std::int64_t> counts_of(const sky::PairTotals& totals) {
  std::vector<std::int64_t> values(totals.bins());
  for (std::size_t bin = 0; bin < totals.bins(); ++bin) values[bin] = totals.count(bin);
  return values;
}

/// Each of `jobs` holds its reference, which must leave few of them undecided.
void expect_brute_force(auto& counter, const auto& jobs) {
  int decided = 0;
  for (const auto& job : jobs) {
    SCOPED_TRACE(&job - jobs.data());
    const sky::PairTotals totals = counter.total(job.first, job.second(), job.bins);
    job.check(totals);
    EXPECT_EQ(counter.count(job.first, job.second(), job.bins), counts_of(totals));
    decided += std::ranges::count(job.expected.at(-1).undecided, true) == 0 ? 1 : 0;
  }
  EXPECT_GT(decided, 0.95 * static_cast<double>(jobs.size()));
}

}  // namespace isokern::test
