#pragma once

// The exact results of several ranks, made one. This header needs neither MPI nor Kokkos.

#include <isokern/distributed/communicator.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/pair_totals.hpp>
#include <isokern/unweight/sample.hpp>

namespace isokern::distributed {

/// Throws InvalidArgument, on every rank, unless all pass the same `values`, which are `what`.
void require_same(const Communicator& ranks, const char* what, std::span<const double> values);
/// Throws InvalidArgument, on every rank, unless all pass the same `bins`.
void require_same(const Communicator& ranks, const sky::Bins& bins);

/// Replaces each rank's share of one count by the whole. Throws InvalidArgument, on every rank, if
/// their catalogues differ, or their totals do in shape.
void sum(const Communicator& ranks, sky::PairTotals& totals);

/// The sum of all ranks' `value`: an ExactSum or unweight::Statistics.
template <class Exact>
Exact sum_exactly(const Communicator& ranks, const Exact& value) {
  Exact total;
  for (const Exact& part : ranks.join(std::span(&value, 1))) total += part;
  return total;
}

/// The `partial` of rank `from`, on every rank.
unweight::Partial broadcast(const Communicator& ranks, const unweight::Partial& partial, int from);

/// Merges all ranks' streams, which have the same options and have seen different indices, so that
/// each then holds all events. `Stream` is an unweight::Unweighter.
template <class Stream>
void merge(const Communicator& ranks, Stream& stream) {
  if (ranks.size() == 1) return;
  ranks.together([&] {
    const unweight::Partial own = stream.partial();
    for (int from = 0; from < ranks.size(); ++from) {
      const unweight::Partial other = broadcast(ranks, own, from);
      if (from != ranks.rank()) stream.merge(other);
    }
  });
}

}  // namespace isokern::distributed
