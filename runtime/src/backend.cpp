#include <algorithm>
#include <cstring>
#include <isokern/core/array.hpp>
#include <isokern/core/detail/card.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/runtime/backend.hpp>
#include <new>

#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

constexpr std::string_view plain_suffix = ":plain";

thread_local int open_streams = 0;

}  // namespace

std::vector<Backend> backends() {
  std::vector<Backend> built;
  ISOKERN_IF_SERIAL(built.push_back({Space::serial});)
  ISOKERN_IF_THREADS(built.push_back({Space::threads});)
  ISOKERN_IF_OPENMP(built.push_back({Space::openmp});)
  ISOKERN_IF_CUDA(built.push_back({Space::cuda});)
  return built;
}

Backend fastest() { return backends().back(); }

std::string name(Backend backend) {
  constexpr std::string_view names[] = {"serial", "openmp", "threads", "cuda"};
  return std::string(names[static_cast<int>(backend.space)])
      .append(backend.schedule == Schedule::plain ? plain_suffix : "");
}

Backend parse_backend(std::string_view text) {
  if (text == plain_suffix.substr(1)) return fastest().plain();
  for (const Backend backend : backends()) {
    if (name(backend) == text) return backend;
    if (name(backend.plain()) == text) return backend.plain();
  }
  std::string built;
  for (const Backend backend : backends()) built += (built.empty() ? "" : ", ") + name(backend);
  throw InvalidArgument("this build has no backend '" + std::string(text) + "'; it has " + built);
}

std::string describe(Backend backend) {
  if (backend.is_gpu()) return detail::describe_card();
  const int threads =
      on_backend(backend, [](const auto& exec) { return detail::concurrency(exec); });
  return "CPU, " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

bool has_backend(std::string_view text) {
  return std::ranges::any_of(backends(), [&](Backend backend) {
    return name(backend) == text || name(backend.plain()) == text;
  });
}

std::string gpu_fault() { return detail::find_card().fault; }

std::string_view simd_level() { return name(detail::simd_level()); }

std::string kokkos_version() { return detail::kokkos_version(); }

bool is_out_of_memory(const std::exception& error) {
  // Kokkos has no type of its own for this.
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         (std::string_view(error.what()).starts_with("Kokkos") &&
          std::strstr(error.what(), "failed to allocate") != nullptr);
}

bool is_on_gpu(const void* address) { return detail::is_on_card(address); }
std::uintptr_t cuda_stream() { return detail::card_stream(); }

void fetch_bytes(std::span<const std::byte> from, void* to) {
  const bool on_gpu = !from.empty() && is_on_gpu(from.data());
  on_backend(on_gpu ? fastest() : backends().front(), [&](const auto& exec) {
    detail::copy_bytes(exec, to, from.data(), from.size(), detail::Direction::to_host);
    detail::fence("isokern::runtime::fetch", exec);
  });
}

ScopeGuard::ScopeGuard(int threads) : owns_kokkos_(!Kokkos::is_initialized()) {
  if (owns_kokkos_) detail::initialize_quietly(threads);
}

ScopeGuard::~ScopeGuard() {
  if (owns_kokkos_) detail::finalize_kokkos();
}

OnStream::OnStream(std::uintptr_t stream) : stream_(stream) {
  detail::order_streams(stream, detail::card_stream());
  ++open_streams;
}

OnStream::~OnStream() {
  --open_streams;
  try {
    detail::order_streams(detail::card_stream(), stream_);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // The constructor could use both streams, so the card is lost, which its next use reports.
  }
}

bool OnStream::is_active() { return open_streams > 0; }

}  // namespace isokern::runtime
