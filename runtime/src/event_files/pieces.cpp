#include "pieces.hpp"

#include <algorithm>
#include <isokern/distributed/shares.hpp>

namespace isokern::event_files {

std::vector<Piece> own_pieces(const Job& job, std::span<const Input> inputs, bool whole_texts) {
  constexpr double cost_of_packed_byte = 16;
  constexpr std::int64_t cost_of_row = 128;
  std::vector<Piece> all;
  std::vector<double> costs;
  for (std::int64_t k = 0; k < std::ssize(inputs); ++k) {
    const Input& input = inputs[k];
    const std::int64_t size = input.tables ? input.tables->events : input.size;
    const std::int64_t step = input.tables
                                  ? std::max<std::int64_t>(job.piece_bytes / cost_of_row, 1)
                              : input.packed || whole_texts ? size
                                                            : job.piece_bytes;
    const double each = input.tables ? cost_of_row : input.packed ? cost_of_packed_byte : 1;
    for (std::int64_t begin = 0; begin < size; begin += step) {
      const std::int64_t end = std::min(begin + step, size);
      all.push_back({k, begin, end, costs.emplace_back(each * static_cast<double>(end - begin))});
    }
  }
  const distributed::ItemRange own = distributed::share_by_cost(*job.ranks, costs);
  return {all.begin() + own.begin, all.begin() + own.end};
}

Progress::Progress(const Job& job, std::span<const Piece> pieces, double before)
    : job_(job), before_(before) {
  for (const Piece& piece : pieces) total_ += piece.cost;
}

void Progress::advance(double cost) {
  // The job's own last report is 1.
  constexpr double nearly_all = 0.999;
  if (stopped_) std::rethrow_exception(reason_);
  const double done = done_ += cost;
  if (std::this_thread::get_id() != caller_) return;
  try {
    job_.progress(before_ + 0.5 * std::min(done / total_, nearly_all));
  } catch (...) {
    reason_ = std::current_exception();
    stopped_ = true;
    throw;
  }
}

}  // namespace isokern::event_files
