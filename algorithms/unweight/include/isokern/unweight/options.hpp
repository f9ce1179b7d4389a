#pragma once

#include <cstdint>
#include <variant>

// Event i has a weight w, a uniform number u that depends only on the seed and on i, and the key
// |w| / u. It is kept if its key exceeds the threshold T, with the weight sign(w) max(|w|, T).
// A rule says what T is.

namespace isokern::unweight {

/// T is the largest |w|, so all kept events have one magnitude.
struct LargestWeight {
  bool operator==(const LargestWeight&) const = default;
};

/// T is the key that ranks just after the largest `events`, so exactly that many are kept; equal
/// keys rank by index. With no more non-zero weights than that, T is 0 and all keep their own.
struct ExactCount {
  std::int64_t events = 0;
  bool operator==(const ExactCount&) const = default;
};

/// T is the least value at which the excess, the sum of |w| / T - 1 over all |w| > T, is at most
/// `excess`: the overweights together stand for that many more events than they are.
struct OverweightBudget {
  double excess = 0;
  bool operator==(const OverweightBudget&) const = default;
};

/// T is the least value at which the sum of |w| - T over all |w| > T is at most `fraction` of the
/// sum of all |w|, but no less than a floor.
///
/// That value can fall as events arrive, so survivors are cut at the floor, which only rises. When
/// a push brings the stream to 1024, 2048, 4096, ... events, the floor rises to the value that
/// these events, without their 16 largest weights, give for the fraction f (2 - f). A merge takes
/// the higher floor. The floor decides T only where early weights were much larger than later ones.
/// The sample is then smaller, and depends on how events were shared among streams; it is still
/// unbiased, within the fraction, and the same for any batch size.
struct OverweightFraction {
  double fraction = 0;
  bool operator==(const OverweightFraction&) const = default;
};

/// T is given. Survivors are then final.
struct FixedThreshold {
  double threshold = 0;
  bool operator==(const FixedThreshold&) const = default;
};

/// For a generator with a second stage of its own: each batch is cut at `fudge` times its own
/// largest |w|, and its survivors come back with their new weights. Unlike every other rule, the
/// result depends on the batching. No sample is kept, and a batch has at most 2^26 events.
struct EarlyCut {
  double fudge = 1;
  bool operator==(const EarlyCut&) const = default;
};

/// What sets the threshold.
using Rule = std::variant<LargestWeight, ExactCount, OverweightBudget, FixedThreshold, EarlyCut,
                          OverweightFraction>;

/// Stands for a seed that has not been given, and is refused. Its bytes spell "no seed!".
inline constexpr std::uint64_t no_seed = 0x6e6f207365656421;

/// The rule and the random numbers of a stream.
struct Options {
  Rule rule = LargestWeight{};
  /// It must be given. Streams whose samples are added or averaged need different seeds, or else
  /// different indices: with the same random numbers, their fluctuations never cancel.
  std::uint64_t seed = no_seed;
  /// False holds no events between batches, for callers who need only survivors and statistics.
  /// ExactCount, OverweightBudget and OverweightFraction cannot work so.
  bool keep_sample = true;

  bool operator==(const Options&) const = default;
};

/// Throws InvalidArgument if a parameter is out of range, or there is no seed.
void validate(const Options& options);

/// The uniform number in (0, 1) of event `index`.
double draw(std::uint64_t seed, std::int64_t index);

}  // namespace isokern::unweight
