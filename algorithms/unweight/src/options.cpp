#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/unweight/options.hpp>

#include "key.hpp"

namespace isokern::unweight {

using detail::require;

void validate(const Options& options) {
  const detail::DefaultFloatingPoint mode;
  const auto require_amount = [](const char* name, double value) {
    require(value >= 0 && std::isfinite(value), name, " is ", value,
            ", expected a finite number that is not negative");
  };
  if (const auto* count = std::get_if<ExactCount>(&options.rule)) {
    require(count->events > 0, "the number of events is ", count->events, ", expected at least 1");
    require(options.keep_sample, "an exact number of events needs keep_sample");
  } else if (const auto* budget = std::get_if<OverweightBudget>(&options.rule)) {
    require_amount("the overweight budget", budget->excess);
    require(options.keep_sample, "an overweight budget needs keep_sample");
  } else if (const auto* share = std::get_if<OverweightFraction>(&options.rule)) {
    require(share->fraction >= 0 && share->fraction < 1, "the overweight fraction is ",
            share->fraction, ", expected 0 to below 1, such as 0.01");
    require(options.keep_sample, "an overweight fraction needs keep_sample");
  } else if (const auto* fixed = std::get_if<FixedThreshold>(&options.rule)) {
    require_amount("the threshold", fixed->threshold);
  } else if (const auto* early = std::get_if<EarlyCut>(&options.rule)) {
    require_amount("the fudge factor", early->fudge);
  }
  require(options.seed != no_seed,
          "a stream has no default seed; set `seed`, to another value for each independent stream");
}

double draw(std::uint64_t seed, std::int64_t index) {
  const detail::DefaultFloatingPoint mode;
  return mode.settled(detail::event_draw(seed, index));
}

}  // namespace isokern::unweight
