#pragma once

// Digis in fours, which take a GPU's thread a quarter of the loads and of the index arithmetic.

#include "duplicate_job.hpp"

namespace isokern::pixel::detail {

/// The entries of a column for the four digis from a multiple of four on, which one load fetches.
template <class T>
struct alignas(4 * sizeof(T)) Four {
  T at[4];
};

template <class Step>
ISOKERN_INLINE void each_of_four(const Step& step) {
  ISOKERN_UNROLL
  for (int k = 0; k < 4; ++k) step(k);
}

struct FourDigis {
  Four<std::uint32_t> module;
  std::uint32_t pixel[4];  ///< The row in the low half, and the column in the high one.
};

/// Reads and checks the digis of one event. `first` is always a multiple of four.
struct FourReader {
  const DuplicateJob& job;
  Range event;
  bool aligned;  ///< The modules, rows and columns can be loaded as Fours.

  /// Digis outside the event come as invalid ones.
  [[nodiscard]] ISOKERN_INLINE FourDigis load(int first) const {
    FourDigis four;
    if (aligned && first >= event.begin && first + 4 <= event.end) {
      four.module = *reinterpret_cast<const Four<std::uint32_t>*>(job.module + first);
      const auto rows = *reinterpret_cast<const Four<std::uint16_t>*>(job.row + first);
      const auto cols = *reinterpret_cast<const Four<std::uint16_t>*>(job.col + first);
      each_of_four([&](int k) { four.pixel[k] = pack_pixel(cols.at[k], rows.at[k]); });
      return four;
    }
    each_of_four([&](int k) {
      const int digi = first + k;
      const bool in_event = digi >= event.begin && digi < event.end;
      four.module.at[k] = in_event ? job.module[digi] : invalid_module;
      four.pixel[k] = in_event ? pack_pixel(job.col[digi], job.row[digi]) : 0;
    });
    return four;
  }

  /// Most digis lie within every module, which spares looking theirs up.
  [[nodiscard]] ISOKERN_INLINE bool has_fault(const FourDigis& four) const {
    std::uint32_t top_id = 0;
    std::uint32_t by_row = 0;
    std::uint32_t by_col = 0;
    each_of_four([&](int k) {
      top_id = max(top_id, four.module.at[k]);
      by_row = max(by_row, four.pixel[k] << 16);
      by_col = max(by_col, four.pixel[k]);
    });
    const auto is_within = [](std::uint32_t row, std::uint32_t col, Outline outline) {
      return (row < outline.rows) & (col < outline.cols);
    };
    if ((top_id < job.modules) & is_within(by_row >> 16, by_col >> 16, job.least_outline)) {
      return false;
    }
    bool fault = false;
    each_of_four([&](int k) {
      const std::uint32_t id = four.module.at[k];
      const Outline outline =
          job.outlines != nullptr ? job.outlines[min(id, job.modules - 1)] : job.least_outline;
      const bool is_sound =
          (id < job.modules) & is_within(four.pixel[k] & 0xffff, four.pixel[k] >> 16, outline);
      fault |= (id != invalid_module) & !is_sound;
    });
    return fault;
  }

  /// Bit k tells whether a run starts at digi `first` + k. The digi before them is on module
  /// `previous`.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t starts_among(const FourDigis& four, int first,
                                                          std::uint32_t previous) const {
    const auto& ids = four.module.at;
    if (previous == invalid_module && (ids[0] & ids[1] & ids[2] & ids[3]) != invalid_module) {
      for (int digi = first - 2; digi >= event.begin && previous == invalid_module; --digi) {
        previous = job.module[digi];
      }
    }
    std::uint32_t starts = 0;
    each_of_four([&](int k) {
      starts |= static_cast<std::uint32_t>((ids[k] != invalid_module) & (ids[k] != previous)) << k;
      previous = ids[k] != invalid_module ? ids[k] : previous;
    });
    return starts;
  }
};

}  // namespace isokern::pixel::detail
