#pragma once

#include <isokern/distributed/totals.hpp>
#include <isokern/sky/pair_counts.hpp>

namespace isokern::distributed {

/// As sky::total_pairs, with the same bits, on every rank. Each rank holds the whole catalogue, and
/// counts its share of the tiles. Throws InvalidArgument if the ranks' catalogues or bins differ.
template <class Exec>
sky::PairTotals total_pairs(const Communicator& ranks, const Exec& exec,
                            const sky::Catalogue<Exec>& catalogue, const sky::Bins& bins,
                            Workspace<Exec>& workspace) {
  require_same(ranks, bins);
  return ranks.together([&] {
    auto totals = sky::total_pairs(exec, catalogue, bins, {ranks.rank(), ranks.size()}, workspace);
    sum(ranks, totals);
    return totals;
  });
}

/// The same for the pairs between two catalogues. `same_point` is that of sky::CountOptions.
template <class Exec>
sky::PairTotals total_pairs(const Communicator& ranks, const Exec& exec,
                            const sky::Catalogue<Exec>& first, const sky::Catalogue<Exec>& second,
                            const sky::Bins& bins, Workspace<Exec>& workspace,
                            double same_point = 0) {
  require_same(ranks, "same_point", {&same_point, 1});
  require_same(ranks, bins);
  return ranks.together([&] {
    const sky::CountOptions options{ranks.rank(), ranks.size(), same_point};
    auto totals = sky::total_pairs(exec, first, second, bins, options, workspace);
    sum(ranks, totals);
    return totals;
  });
}

}  // namespace isokern::distributed
