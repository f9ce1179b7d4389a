#pragma once

// Gauss-Jordan elimination of large matrices: the order of the launches. Columns are finished in
// blocks of several panels. Each panel takes the steps of its block so far, and then gets its
// pivots; a finished block's steps reach all other columns at once. General matrices get a second
// round of those launches, for the few that must start again.

#include <isokern/core/workspace.hpp>

#include "gauss_jordan_pivots.hpp"
#include "gauss_jordan_update.hpp"
#include "gauss_jordan_verdicts.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail {

/// A panel has `Side` columns, and a block up to `MostPanels` of them.
template <int Lanes, int Side, int MostPanels, class Exec, class Real>
class GaussJordanInPanels {
 public:
  using Copies = GaussJordanCopies<Real, Side>;

  GaussJordanInPanels(const Exec& exec, const Queue& queue, const GaussJordan<Real>& problem,
                      bool use_tensor_cores, Workspace<Exec>& workspace)
      : scope_(exec, workspace),
        exec_(exec),
        copies_(Copies::take(queue, problem, block_for(queue.largest), scope_)),
        use_tensor_cores_(use_tensor_cores),
        n_(queue.largest),
        count_(static_cast<int>(queue.count)) {}

  static std::int64_t bytes_each(int n) {
    return Copies::values_each(n, block_for(n)) * std::int64_t{sizeof(Real)};
  }

  void run() {
    const GaussJordan<Real>& problem = copies_.problem;
    in_strips("isokern::linalg::gauss_jordan::load", GaussJordanLoad<Real, Side>{copies_});
    const Asymmetry* asymmetries =
        problem.checks_symmetry
            ? find_asymmetries<Lanes, Exec, Real>(exec_, copies_.queue, problem.in, {}, scope_)
            : nullptr;
    for (int round = 0; round < (problem.symmetric ? 1 : 2); ++round) {
      copies_.again = round == 1;
      if (!problem.symmetric) {
        in_teams("isokern::linalg::gauss_jordan::scale", GaussJordanScaling<Real, Side>{copies_});
      }
      eliminate();
      give_verdicts(asymmetries);
    }
    in_strips("isokern::linalg::gauss_jordan::store", GaussJordanStore<Real, Side>{copies_});
    in_teams("isokern::linalg::gauss_jordan::conclude", GaussJordanConclusion<Real, Side>{copies_});
  }

 private:
  /// A team that finds pivots has up to so many threads, so that each can have 128 registers.
  static constexpr int most_threads = is_gpu<Exec> ? 512 : Lanes;
  static constexpr int most_rows_each = 8;

  /// The width of the fewest blocks, which are about equal.
  static int block_for(int n) {
    const int panels = ceil_div(n, Side);
    return ceil_div(panels, ceil_div(panels, MostPanels)) * Side;
  }

  void eliminate() {
    if (n_ > most_rows_each * most_threads) {
      keys_ = scope_.template take_zeroed<std::uint64_t>(copies_.queue.count * n_).data();
    }
    for (int start = 0; start < n_; start += copies_.block) {
      copies_.block_start = start;
      const int end = min(start + copies_.block, n_);
      for (int first = start; first < end; first += Side) {
        in_tiles("isokern::linalg::gauss_jordan::update_panel",
                 GaussJordanPanelUpdate<Real, Lanes, Side>{
                     copies_, with_pivot_rows(first, first + Side, first)});
        find_pivots(first);
      }
      const GaussJordanBlockUpdate<Real, Lanes, Side> update{
          copies_, with_pivot_rows(copies_.problem.factor_only ? end : 0, n_, end)};
      launch_squares<Real, Lanes, Side>("isokern::linalg::gauss_jordan::update", exec_,
                                        copies_.queue.count * update.squares_each(), update);
    }
  }

  /// Queues the search for the pivots' rows that this update needs.
  [[nodiscard]] ColumnUpdate with_pivot_rows(int left, int right, int end) const {
    const ColumnUpdate update{left, right, copies_.block_start, end, use_tensor_cores_};
    if (end > copies_.block_start) {
      in_tiles("isokern::linalg::gauss_jordan::pivot_rows",
               GaussJordanPivotRows<Real, Lanes, Side>{copies_, update});
    }
    return update;
  }

  /// With the fewest rows to a thread that cover the matrix.
  template <int Rows = 2>
  void find_pivots(int first) const {
    if constexpr (Rows <= most_rows_each) {
      if (n_ > Rows * most_threads) return find_pivots<2 * Rows>(first);
      using Pivots = GaussJordanPivots<Real, Side, Rows, max(Side / Rows, 16 / int{sizeof(Real)})>;
      launch_warp_teams<Lanes, TeamBounds<512, 1>>(
          "isokern::linalg::gauss_jordan::pivots", exec_,
          {count_, ceil_div(n_, Rows * Lanes), sizeof(typename Pivots::Scratch)},
          Pivots{copies_, first});
    } else {
      constexpr int warps = 4;
      const int teams_each = is_gpu<Exec> ? ceil_div(n_, warps * Lanes) : 2;
      for (int k = first; k <= min(first + Side, n_); ++k) {
        launch_warp_teams<Lanes>(
            "isokern::linalg::gauss_jordan::pivot_step", exec_, {count_ * teams_each, warps},
            GaussJordanPivotStep<Real, Side>{copies_, keys_, teams_each, first, k});
      }
    }
  }

  void give_verdicts(const Asymmetry* asymmetries) const {
    const bool inverts = !copies_.problem.factor_only;
    if (inverts) {
      const GaussJordanRowSizes<Real, Side> sizes{copies_};
      launch_warp_tasks<Lanes, TeamBounds<256>>("isokern::linalg::gauss_jordan::row_sizes", exec_,
                                                copies_.queue.count * sizes.tasks_each(), 0, sizes);
    }
    in_teams("isokern::linalg::gauss_jordan::verdict",
             GaussJordanVerdict<Real, Side>{copies_, asymmetries});
    if (!inverts) return;
    const GaussJordanSums<Real, Side> sums{copies_};
    launch_warp_teams<Lanes>("isokern::linalg::gauss_jordan::sums", exec_,
                             {count_ * sums.teams_each(), 4}, sums);
    for_each("isokern::linalg::gauss_jordan::verdict_of_sums", exec_, count_,
             GaussJordanVerdictOfSums<Real, Side>{copies_});
  }

  template <class Kernel>
  void in_tiles(const char* label, const Kernel& kernel) const {
    launch_tiles<Real, Lanes, Side>(label, exec_, copies_.queue.count * kernel.tasks_each(),
                                    kernel);
  }

  template <class Kernel>
  void in_strips(const char* label, const Kernel& kernel) const {
    launch_warp_teams<Lanes>(label, exec_, Strips(copies_.queue).shape(copies_.queue), kernel);
  }

  /// A team to a matrix, and a thread to a row.
  template <class Kernel>
  void in_teams(const char* label, const Kernel& kernel) const {
    launch_warp_teams<Lanes, TeamBounds<512, 1>>(
        label, exec_, {count_, min(ceil_div(n_, Lanes), 16), sizeof(typename Kernel::Scratch)},
        kernel);
  }

  WorkspaceScope<Exec> scope_;
  const Exec& exec_;
  Copies copies_;
  bool use_tensor_cores_;
  int n_;
  int count_;
  std::uint64_t* keys_ = nullptr;
};

}  // namespace isokern::linalg::detail
