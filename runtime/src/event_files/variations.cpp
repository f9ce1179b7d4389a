#include "variations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <iterator>

#include "io/error.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;

/// Its place in `Input::meanings`; nothing for what is always a weight.
std::optional<std::size_t> column_of(const Input& input, const lhe::Variation& variation) {
  const std::vector<std::string>& ids = input.variation_ids;
  // The format defines <wgt> as a weight, and leaves the other two open.
  if (variation.tag == lhe::VariationTag::wgt) return std::nullopt;
  if (variation.tag == lhe::VariationTag::weights) return ids.size();
  const auto id = std::ranges::lower_bound(ids, variation.id, std::less<>());
  return id != ids.end() && *id == variation.id ? std::optional(id - ids.begin()) : std::nullopt;
}

}  // namespace

void VariationScan::Logarithms::add(double value) {
  constexpr double for_wrong_sign = 4;
  const double logarithm = detail::log(std::clamp(std::abs(value), 1e-300, 1e300));
  count_ += 1;
  sum_ += logarithm;
  squares_ += logarithm * logarithm + (value < 0 ? for_wrong_sign : 0);
}

double VariationScan::Logarithms::variance() const {
  const double mean = sum_ / count_;
  return mean_square() - mean * mean;
}

void VariationScan::Evidence::add(std::vector<double> values, double weight) {
  constexpr double printing_error = 1e-3;
  const auto says_nothing = [](double value) { return value == 0 || !std::isfinite(value); };
  if (std::ranges::all_of(values, says_nothing)) return;
  if (places_.empty()) places_.resize(values.size());
  for (std::size_t k = 0; k < places_.size(); ++k) {
    const double value = k < values.size() ? values[k] : 0;
    places_[k].always_nominal &= std::abs(value / weight - 1) <= printing_error;
    places_[k].always_one &= value == 1;
  }
  std::erase_if(values, says_nothing);
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  medians_.add(median);
  ratios_.add(median / weight);
  some_weight_is_not_one_ = some_weight_is_not_one_ || weight != 1;
}

bool VariationScan::Evidence::has_nominal() const {
  return std::ranges::any_of(places_, &Place::always_nominal);
}

bool VariationScan::Evidence::has_one() const {
  return std::ranges::any_of(places_, &Place::always_one);
}

/// Factors are of order 1, and either stay put while XWGTUP varies, or lie far from it.
Meaning VariationScan::Evidence::meaning(bool beside_nominal, bool beside_one) const {
  constexpr double factor_of_three = 1.2;  // Squares of logarithms.
  constexpr double factor_of_ten = 5.3;
  constexpr double printing_noise = 1e-6;
  if (!some_weight_is_not_one_) return Meaning::unclear;
  if (has_nominal()) return Meaning::weights;
  if (has_one() && !beside_nominal) return Meaning::factors;
  const double from_one = medians_.mean_square();
  if (from_one > factor_of_ten) return Meaning::weights;
  if (ratios_.variance() > 4 * medians_.variance() + printing_noise) return Meaning::factors;
  if (medians_.variance() > 4 * ratios_.variance() + printing_noise) return Meaning::weights;
  if (beside_nominal) return Meaning::unclear;
  const double far = beside_one ? from_one : std::max(4 * from_one, factor_of_three);
  return ratios_.mean_square() > far ? Meaning::factors : Meaning::unclear;
}

void VariationScan::add(const lhe::Event& event, const lhe::EventHead& head) {
  ++events_;
  for (lhe::Variation& variation : lhe::variations(event)) {
    if (const auto column = column_of(input_, variation)) {
      columns_[*column].add(std::move(variation.values), head.weight);
    }
  }
}

std::vector<Meaning> VariationScan::meanings() const {
  const auto named = std::span(columns_).first(columns_.size() - 1);
  const bool nominal = std::ranges::any_of(named, &Evidence::has_nominal);
  const bool one = std::ranges::any_of(named, &Evidence::has_one);
  std::vector<Meaning> meanings;
  for (const Evidence& column : named) meanings.push_back(column.meaning(nominal, one));
  meanings.push_back(columns_.back().meaning(false, false));
  for (const std::size_t k : input_.header.origin.factors) {
    if (k < meanings.size()) meanings[k] = Meaning::factors;
  }
  return meanings;
}

void VariationCheck::check_ids(const lhe::Event& event) const {
  const std::vector<std::string> ids = lhe::variation_ids(event);
  std::vector<std::string> unshared;
  std::ranges::set_symmetric_difference(ids, input_.variation_ids, std::back_inserter(unshared));
  if (unshared.empty()) return;
  lhe::fail_at(input_.path, event.offset,
               fmt::format("weight ids change within the file: this event and the first differ "
                           "in ({:.200}); give every event the same ids, or split the file",
                           fmt::to_string(fmt::join(unshared, ", "))));
}

void VariationCheck::check_zero_nominal(const lhe::Event& event) const {
  for (const lhe::Variation& variation : lhe::variations(event)) {
    if (std::ranges::none_of(variation.values, [](double v) { return std::abs(v) > 0; })) continue;
    const auto column = column_of(input_, variation);
    if (request_.allow_zero_nominal || (column && input_.meanings[*column] == Meaning::factors))
      continue;
    lhe::fail_at(input_.path, event.offset, zero_nominal_fault);
  }
}

void VariationCheck::add(const lhe::Event& event, const lhe::EventHead& head) {
  if (head.weight == 0) return check_zero_nominal(event);
  if (!layout_ || !layout_->fits(event)) {
    check_ids(event);
    layout_.emplace(event);
  }
  const std::int64_t length = layout_->has_list() ? lhe::list_length(event) : 0;
  if (length == input_.columns.list_length || input_.meanings.back() == Meaning::factors) return;
  lhe::fail_at(
      input_.path, event.offset,
      fmt::format("weight ids change within the file: <weights> holds {} values in the first "
                  "event, and not in this; give every event the same list, or split the file",
                  input_.columns.list_length));
}

lhe::Factors common_factors(std::span<const Input> inputs) {
  const Input& first = inputs.front();
  const auto are_factors = [&](std::size_t column, const std::string& label) {
    const auto meaning = [&](const Input& input) { return input.meanings[column]; };
    const auto factors = std::ranges::find(inputs, Meaning::factors, meaning);
    if (factors == inputs.end()) return false;
    const auto weights = std::ranges::find(inputs, Meaning::weights, meaning);
    if (weights == inputs.end()) return true;
    throw io::InputError(factors->path,
                         fmt::format("its {} holds factors of XWGTUP and that of {} holds weights, "
                                     "and one file cannot have both; unweight them apart",
                                     label, weights->path));
  };
  lhe::Factors factors;
  for (std::size_t k = 0; k < first.variation_ids.size(); ++k) {
    const std::string& name = first.variation_ids[k];
    if (are_factors(k, fmt::format("<weight name='{:.200}'>", name))) factors.names.insert(name);
  }
  factors.list = are_factors(first.variation_ids.size(), "<weights>");
  for (const Input& input : inputs) {
    if (factors.list || input.columns.list_length == first.columns.list_length) continue;
    throw io::InputError(
        input.path, fmt::format("its <weights> hold {} values and those of {} hold {}, and "
                                "one file cannot have both; unweight them apart",
                                input.columns.list_length, first.path, first.columns.list_length));
  }
  return factors;
}

}  // namespace isokern::event_files
