#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/gp/state.hpp>

namespace isokern::gp {

using isokern::detail::require;
using isokern::detail::require_size;

void BankState::add_sensors(const BankState& other, std::int64_t first, std::int64_t last) {
  const auto add = [](auto& to, const auto& from, std::int64_t begin, std::int64_t end) {
    if (!from.empty()) to.insert(to.end(), from.begin() + begin, from.begin() + end);
  };
  const std::int64_t begin = other.starts[first];
  const std::int64_t end = other.starts[last];
  add(inputs, other.inputs, begin * options.dimensions, end * options.dimensions);
  add(values, other.values, begin, end);
  add(noise, other.noise, begin, end);
  add(factor_rows, other.factor_rows, first, last);
  for (std::int64_t s = first; s < last; ++s) starts.push_back(starts.back() + other.readings(s));
  if (other.factors.empty()) return;
  std::int64_t before = 0;
  std::int64_t through = 0;
  for (std::int64_t s = 0; s < last; ++s) {
    through += factor_size(other.factor_rows[s]);
    if (s < first) before = through;
  }
  add(factors, other.factors, before, through);
}

void BankState::validate() const {
  validate_options(options);
  models.validate(options.dimensions);
  require(std::ssize(starts) == models.size() + 1 && starts.front() == 0 &&
              starts.back() == std::ssize(values) && std::ranges::is_sorted(starts),
          "starts must rise from 0 to the number of readings, with one for each sensor");
  require_size("inputs", inputs.size(), values.size() * options.dimensions);
  require_size("noise", noise.size(), options.own_noise ? values.size() : 0);
  require_size("factor_rows", factor_rows.size(), models.size());
  require(std::ranges::none_of(values, [](double value) { return std::isnan(value); }),
          "a value is NaN, which no sensor holds");
  std::int64_t numbers = 0;
  for (std::int64_t s = 0; s < models.size(); ++s) {
    require(options.window == 0 || readings(s) <= options.window, "sensor ", s, " holds ",
            readings(s), " readings, more than the window");
    require(factor_rows[s] >= 0 && factor_rows[s] <= std::min(readings(s), max_readings), "sensor ",
            s, " has a factor of ", factor_rows[s], " rows for ", readings(s), " readings");
    numbers += factor_size(factor_rows[s]);
  }
  require_size("factors", factors.size(), numbers);
}

}  // namespace isokern::gp
