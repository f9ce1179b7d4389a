#pragma once

// From the ids by which a batch names its modules to the numbers that the kernels take.

#include <algorithm>
#include <isokern/core/detail/simd_level.hpp>
#include <isokern/pixel/module_ids.hpp>
#include <isokern/runtime/pixel.hpp>

#include "call.hpp"

namespace isokern::runtime {

/// Without a geometry, if each id is its own number.
inline constexpr std::uint32_t most_unlisted_modules = 1 << 24;

template <class Id>
bool names_a_module(Id id) {
  return sizeof(Id) == 8 || id != pixel::invalid_module;
}

/// The highest of `ids`, found where they lie; 0 if there is none.
template <class Id, class Exec>
std::uint64_t highest_id(Call<Exec>& call, std::span<const Id> ids) {
  if (!ids.empty() && is_on_gpu(ids.data())) {
    return pixel::highest_module<Id>(call.exec(), call.input(ids), call.workspace());
  }
  Id highest = 0;
  detail::at_simd_level([&] {
    // One more than the invalid id is 0, so this is a plain maximum, which has SIMD instructions.
    constexpr Id lift = sizeof(Id) == 8 ? 0 : 1;
    static_assert(pixel::invalid_module + 1 == 0);
    Id lifted = lift;
    for (const Id id : ids) lifted = std::max<Id>(lifted, id + lift);
    highest = lifted - lift;
  });
  return highest;
}

/// In rising order. The digis of a module mostly come together, which leaves few to sort.
template <class Id>
std::vector<std::uint64_t> distinct_ids(std::span<const Id> ids) {
  std::vector<std::uint64_t> found;
  for (const Id id : fetch(ids)) {
    if (names_a_module(id) && (found.empty() || found.back() != id)) found.push_back(id);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

/// The modules of a batch that has no geometry.
struct NamedModules {
  std::int64_t count = 0;
  /// Empty if each id is its own number.
  std::vector<std::uint64_t> ids;
};

template <class Id, class Exec>
NamedModules named_modules(Call<Exec>& call, std::span<const Id> ids, std::int64_t events,
                           bool numbers_sparse_ids) {
  const std::uint64_t highest = highest_id(call, ids);
  const auto all = static_cast<std::int64_t>(ids.empty() ? 0 : highest + 1);
  if (!numbers_sparse_ids) {
    detail::require(highest < most_unlisted_modules, "a digi is in module ", highest,
                    ", but without a geometry modules are numbered from 0 to at most ",
                    most_unlisted_modules - 1);
    return {all, {}};
  }
  // The kernels keep some 20 bytes for each module of each event, as they do for each digi.
  constexpr std::uint64_t cheap_modules = 1 << 12;
  const std::uint64_t digis_an_event = ids.size() / std::max<std::int64_t>(events, 1);
  if (highest < std::max(cheap_modules, digis_an_event)) return {all, {}};
  std::vector<std::uint64_t> distinct = distinct_ids(ids);
  return {std::ssize(distinct), std::move(distinct)};
}

/// `listed` is as for pixel::number_modules.
template <class Id, class Exec>
Array<const std::uint32_t, Exec> module_numbers(Call<Exec>& call, std::span<const Id> ids,
                                                const Array<const std::uint64_t, Exec>& listed) {
  if constexpr (sizeof(Id) == 4) {
    if (listed.size() == 0) return call.input(ids);
  }
  const auto numbers = call.template temporary<std::uint32_t>(ids.size());
  pixel::number_modules<Id>(call.exec(), listed, call.input(ids), numbers);
  return numbers;
}

}  // namespace isokern::runtime
