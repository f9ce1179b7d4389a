#include "blocks.hpp"

#include <cstring>
#include <isokern/core/detail/running_sum.hpp>
#include <isokern/core/detail/simd_random.hpp>
#include <limits>

namespace isokern::detail::ISOKERN_SIMD_LEVEL {
namespace {

using simd::vector_max;
using Reals = simd::Vector<double>;
using Masks = simd::Integers<double>;
constexpr int lanes = simd::width<double>;
/// The events whose long chains of arithmetic run side by side.
constexpr int step = 16;

/// Lanes beyond the `remaining` values get 0.
ISOKERN_INLINE Reals load(const double* values, int remaining) {
  Reals loaded{};
  if (remaining >= lanes) [[likely]] {
    std::memcpy(&loaded, values, sizeof(loaded));
  } else {
    ISOKERN_UNROLL
    for (int lane = 0; lane < lanes; ++lane) loaded[lane] = lane < remaining ? values[lane] : 0;
  }
  return loaded;
}

/// Takes one instruction, where simd's takes two.
ISOKERN_INLINE Reals vector_abs(Reals values) {
  return Reals(Masks(values) & std::numeric_limits<std::int64_t>::max());
}

/// Two bits for each lane where a comparison holds.
ISOKERN_INLINE std::uint32_t bits_of(Masks holds) {
  return simd::lanes_below(simd::Vector<std::uint32_t>(holds), 1) ^ ((1U << 2 * lanes) - 1);
}

template <class V>
auto sum_of_lanes(V values) {
  auto sum = values[0];
  for (int lane = 1; lane < lanes; ++lane) sum += values[lane];
  return sum;
}

/// Sums the leading bits of a block's terms, without error. Every lane starts at an anchor so far
/// above the terms that it stays within half of it (Rump, Ogita and Oishi's ExtractVector).
class AnchoredSum {
 public:
  /// For terms of magnitudes up to `bound`.
  explicit AnchoredSum(double bound)
      : anchor_(4 * block_events * bound), sums_(simd::broadcast(anchor_)) {}

  /// Returns what was rounded away.
  Reals absorb(Reals terms) {
    const Reals before = sums_;
    sums_ += terms;
    return terms - (sums_ - before);
  }

  [[nodiscard]] double largest_remainder() const { return anchor_ * 0x1p-52; }
  [[nodiscard]] double value() const { return sum_of_lanes(sums_ - anchor_); }

 private:
  double anchor_;
  Reals sums_;
};

/// Adds about 80 leading bits of `term(v)`, for v below `vectors`, to `to`. Returns how many
/// vectors have a remainder, and packs those into `remainders`.
template <class Term>
int add_leading_bits(int vectors, const Term& term, double bound, SharedLimbs to,
                     Reals* remainders) {
  AnchoredSum high(bound);
  AnchoredSum low(high.largest_remainder());
  int left = 0;
  for (int v = 0; v < vectors; ++v) {
    const Reals remainder = low.absorb(high.absorb(term(v)));
    remainders[left] = remainder;
    left += bits_of(remainder != 0) != 0 ? 1 : 0;
  }
  spill(to, high.value());
  spill(to, low.value());
  return left;
}

/// Adds `term(w)`, which is at most `bound`, for each of `weights`.
template <class Term>
void add_terms(const double* weights, int count, const Term& term, double bound, SharedLimbs to) {
  Reals remainders[block_events / lanes];
  const auto of_weights = [&](int v) { return term(load(weights + v * lanes, count - v * lanes)); };
  int left = add_leading_bits(ceil_div(count, lanes), of_weights, bound, to, remainders);
  while (left > 0) {
    Reals largest{};
    for (int v = 0; v < left; ++v) largest = vector_max(largest, vector_abs(remainders[v]));
    left = add_leading_bits(
        left, [&](int v) { return remainders[v]; }, simd::largest_lane(largest)[0], to, remainders);
  }
}

/// Multiplies `weights` by the next of `values`.
template <class Real, int Vectors>
ISOKERN_INLINE void multiply(const Real* values, Reals (&weights)[Vectors]) {
  ISOKERN_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    simd::Vector<Real, lanes * sizeof(Real)> loaded;
    std::memcpy(&loaded, values + v * lanes, sizeof(loaded));
    weights[v] *= __builtin_convertvector(loaded, Reals);
  }
}

/// As Product::load, where no event is beyond.
template <int Vectors>
ISOKERN_INLINE void load_weights(const Product& product, std::int64_t first,
                                 Reals (&weights)[Vectors]) {
  for (Reals& weight : weights) weight = simd::broadcast(1.0);
  for (int f = 0; f < product.count; ++f) {
    if (product.single[f]) {
      multiply(static_cast<const float*>(product.data[f]) + first, weights);
    } else {
      multiply(static_cast<const double*>(product.data[f]) + first, weights);
    }
  }
  for (Reals& weight : weights) weight *= product.constant;
}

}  // namespace

double weigh_block(const Product& product, std::int64_t first, int count, double* weights) {
  Reals largest{};
  Masks valid = ~Masks{};
  const auto note = [&](Reals found) {
    largest = vector_max(largest, vector_abs(found));
    valid &= vector_abs(found) <= unweight::max_weight;
  };
  int done = 0;
  for (; done + step <= count; done += step) {
    Reals found[step / lanes];
    load_weights(product, first + done, found);
    ISOKERN_UNROLL
    for (int v = 0; v < step / lanes; ++v) {
      std::memcpy(weights + done + v * lanes, &found[v], sizeof(Reals));
      note(found[v]);
    }
  }
  for (; done < count; ++done) {
    double found[1];
    product.load<1>(first + done, 1, found);
    weights[done] = found[0];
    note(simd::broadcast(found[0]));
  }
  return bits_of(~valid) == 0 ? simd::largest_lane(largest)[0] : infinity<double>();
}

int list_block(const PhiloxKeys& keys, std::int64_t first_index, const double* weights, int count,
               double threshold, EventList to) {
  constexpr int vectors = step / lanes;
  int listed = 0;
  for (int done = 0; done < count; done += step) {
    const auto leading =
        simd::philox_leading_words<vectors>(keys, unweight_stream, first_index + done);
    std::uint32_t passing = 0;
    ISOKERN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      const int place = min(done + v * lanes, count);
      const Reals own = load(weights + place, count - place);
      passing |= bits_of(may_exceed(vector_abs(own), draw_floor_of<Reals>(leading[v]), threshold))
                 << 2 * v * lanes;
    }
    for (passing &= 0x55555555; passing != 0; passing &= passing - 1) {
      const int place = done + lowest_bit(passing) / 2;
      to.set(listed++, first_index + place, weights[place]);
    }
  }
  return listed;
}

void sum_block(const double* weights, int count, DeviceSums& sums, int multiple) {
  Reals largest{};
  Masks nonzero{};
  Masks negative{};
  for (int done = 0; done < count; done += lanes) {
    const Reals own = load(weights + done, count - done);
    largest = vector_max(largest, vector_abs(own));
    nonzero -= own != 0;
    negative -= own < 0;
  }
  const double bound = simd::largest_lane(largest)[0];
  atomic_add(&sums.nonzero, multiple * sum_of_lanes(nonzero));
  add_terms(weights, count, [](Reals w) { return vector_abs(w); }, bound,
            {sums.magnitudes, multiple});
  add_terms(weights, count, [](Reals w) { return w * w; }, bound * bound, {sums.squares, multiple});
  if (sum_of_lanes(negative) == 0) return;
  atomic_add(&sums.negative, multiple * sum_of_lanes(negative));
  add_terms(weights, count, [](Reals w) { return vector_max(-w, Reals{}); }, bound,
            {sums.negative_magnitudes, multiple});
}

}  // namespace isokern::detail::ISOKERN_SIMD_LEVEL
