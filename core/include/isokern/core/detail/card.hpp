#pragma once

// What the runtime asks of the GPU itself. No Kokkos here. All but require_card need Kokkos
// running, and in a build for no GPU they say that there is none.

#include <cstdint>
#include <string>

namespace isokern::detail {

/// Throws std::runtime_error if the build needs a card and finds none. Kokkos would abort.
void require_card();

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
