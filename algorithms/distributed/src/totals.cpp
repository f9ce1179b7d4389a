#include <isokern/core/error.hpp>
#include <isokern/distributed/totals.hpp>
#include <numeric>

namespace isokern::distributed {
namespace {

using isokern::detail::require;
using sky::detail::Wide;

void require_equal(const Communicator& ranks, const char* what, std::int64_t value) {
  const std::vector<std::int64_t> all = ranks.each(value);
  require(value == all.front(), "rank ", ranks.rank(), " has ", value, " ", what,
          ", but rank 0 has ", all.front());
}

std::int64_t rows_of(const sky::detail::CatalogueSummary& summary) {
  return std::accumulate(summary.patch_sizes.begin(), summary.patch_sizes.end(), std::int64_t{0});
}

/// Sums half-words, which cannot overflow, and carries afterwards.
void sum_wide(const Communicator& ranks, std::span<Wide> values) {
  std::vector<std::int64_t> halves;
  halves.reserve(values.size() * Wide::size * 2);
  for (const Wide& value : values) {
    for (const std::uint64_t word : value.words) {
      halves.push_back(static_cast<std::int64_t>(word & 0xffffffff));
      halves.push_back(static_cast<std::int64_t>(word >> 32));
    }
  }
  ranks.sum(halves);
  const std::int64_t* half = halves.data();
  for (Wide& value : values) {
    sky::detail::Bits128 carry = 0;
    for (std::uint64_t& word : value.words) {
      carry += half[0] + (sky::detail::Bits128(half[1]) << 32);
      word = static_cast<std::uint64_t>(carry);
      carry >>= 64;
      half += 2;
    }
  }
}

}  // namespace

void require_same(const Communicator& ranks, const char* what, std::span<const double> values) {
  if (ranks.size() == 1) return;
  ranks.together([&] {
    std::vector<double> first(values.begin(), values.end());
    first.resize(ranks.each(std::ssize(values)).front());
    ranks.broadcast(std::span(first), 0);
    require(std::ranges::equal(values, first), "rank ", ranks.rank(), " and rank 0 differ in ",
            what);
  });
}

void require_same(const Communicator& ranks, const sky::Bins& bins) {
  const sky::Space& space = bins.space();
  const auto [x, y, z] = space.box.value_or(std::array<double, 3>{});
  const auto sight = space.line_of_sight.value_or(sky::LineOfSight::z);
  std::vector<double> values{
      double(bins.mode()), double(bins.rows()), double(sight), double(space.is_signed), x, y, z};
  for (const auto edges : {bins.edges(), bins.second_edges()})
    values.insert(values.end(), edges.begin(), edges.end());
  require_same(ranks, "their bins", values);
}

void sum(const Communicator& ranks, sky::PairTotals& totals) {
  if (ranks.size() == 1) return;
  ranks.together([&] {
    sky::detail::RawTotals& raw = sky::detail::raw(totals);
    require_equal(ranks, "rows in the first catalogue", rows_of(raw.first));
    require_equal(ranks, "rows in the second catalogue", rows_of(raw.second));
    for (const sky::detail::CatalogueSummary* summary : {&raw.first, &raw.second}) {
      const auto digest = static_cast<std::int64_t>(summary->digests.rows);
      require(digest == ranks.each(digest).front(), "rank ", ranks.rank(),
              " has a catalogue whose rows are not those of rank 0");
    }
    require_equal(ranks, "counts", std::ssize(raw.counts));
    require_equal(ranks, "sums of weights", std::ssize(raw.weights));
    require_equal(ranks, "sums of separations", std::ssize(raw.separations));
    sum_wide(ranks, raw.separations);
    ranks.sum(raw.counts);
    sum_wide(ranks, raw.weights);
  });
}

unweight::Partial broadcast(const Communicator& ranks, const unweight::Partial& partial, int from) {
  unweight::Partial copy = ranks.rank() == from ? partial : unweight::Partial();
  const auto one = [&]<class T>(T& value) { ranks.broadcast(std::span<T>(&value, 1), from); };
  const auto list = [&](auto& values) {
    std::size_t size = values.size();
    one(size);
    values.resize(size);
    ranks.broadcast(std::span(values), from);
  };
  one(copy.options);
  list(copy.ranges);
  list(copy.index);
  list(copy.weight);
  one(copy.threshold);
  one(copy.statistics);
  return copy;
}

}  // namespace isokern::distributed
