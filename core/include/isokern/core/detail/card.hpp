#pragma once

// What the runtime asks of the GPU itself. No Kokkos here. All but find_card need Kokkos
// running, and in a build for no GPU they say that there is none.

#include <cstdint>
#include <string>

namespace isokern::detail {

struct CardSearch {
  int number = 0;
  std::string fault;  ///< Why the card cannot be used; empty if it can, or if the build needs none.
};

/// Starts CUDA, and tries the card that Kokkos would take. Kokkos itself would abort on a bad one.
CardSearch find_card();

std::string describe_card();
int card_number();

/// Throws InvalidArgument for memory on another card than the one that Kokkos uses.
bool is_on_card(const void* address);

/// The stream of Kokkos' default instance, as a cudaStream_t.
std::uintptr_t card_stream();

/// Has what is queued on stream `later` from now on wait for what `earlier` holds now. One of
/// them is `card_stream()`.
void order_streams(std::uintptr_t earlier, std::uintptr_t later);

}  // namespace isokern::detail
