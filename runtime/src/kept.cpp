#include "kept.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <isokern/runtime/backend.hpp>
#include <mutex>
#include <vector>

#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

struct Kept {
  std::type_index type;
  Schedule schedule;
  std::shared_ptr<void> object;
};

struct Shelf {
  std::mutex mutex;
  std::vector<Kept> objects;
};

/// Never destroyed, since at exit Kokkos' own statics may be gone.
Shelf& shelf() {
  static Shelf* const only = [] {
    Kokkos::push_finalize_hook(release_memory);
    return new Shelf;
  }();
  return *only;
}

auto is_for(std::type_index type, Schedule schedule) {
  return [=](const Kept& kept) { return kept.type == type && kept.schedule == schedule; };
}

/// Kernels may still be using what is to be freed.
void wait_for_gpu() {
  on_backend(fastest(), [](const auto& exec) { detail::fence("isokern::runtime::release", exec); });
}

}  // namespace

std::shared_ptr<void> take_kept(std::type_index type, Schedule schedule) {
  const std::scoped_lock lock(shelf().mutex);
  std::vector<Kept>& objects = shelf().objects;
  // The latest, so that a repeated job gets the memory that fits it.
  const auto found = std::find_if(objects.rbegin(), objects.rend(), is_for(type, schedule));
  if (found == objects.rend()) return nullptr;
  auto object = std::move(found->object);
  objects.erase(std::next(found).base());
  return object;
}

// NOLINTNEXTLINE(bugprone-exception-escape): it allocates a few bytes, and waits.
void keep(std::type_index type, Schedule schedule, std::shared_ptr<void> object,
          int most) noexcept {
  const std::scoped_lock lock(shelf().mutex);
  std::vector<Kept>& objects = shelf().objects;
  if (std::ranges::count_if(objects, is_for(type, schedule)) >= most) return wait_for_gpu();
  objects.push_back({type, schedule, std::move(object)});
}

void release_memory() {
  std::vector<Kept> objects;
  {
    const std::scoped_lock lock(shelf().mutex);
    objects.swap(shelf().objects);
  }
  if (!objects.empty()) wait_for_gpu();
}

}  // namespace isokern::runtime
