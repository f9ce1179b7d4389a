#include "call.hpp"

#include <cstring>
#include <exception>
#include <isokern/core/detail/inline.hpp>
#include <isokern/core/detail/launch.hpp>

namespace isokern::runtime {
namespace {

/// A shorter copy goes through pinned memory, which spares it the driver's waits.
constexpr std::size_t most_staged_bytes = std::size_t{2} << 20;
/// A larger workspace is not kept: it would crowd the caller's own arrays off a card, and its job
/// takes long enough to hide the allocation.
constexpr std::size_t most_kept_bytes = std::size_t{2} << 30;

struct alignas(16) Word {
  unsigned char bytes[16];
};

/// Copies several arrays to pinned memory in one launch, which is quicker than a transfer for each.
struct GatherArrays {
  static constexpr int most = 24;

  struct Source {
    const Word* data;
    Word* to;
    std::uint32_t first_word;
    std::uint32_t bytes;
  };
  Source sources[most];
  int count = 0;

  ISOKERN_INLINE void operator()(std::int64_t word) const {
    int k = count - 1;
    while (sources[k].first_word > word) --k;
    const std::int64_t own = word - sources[k].first_word;
    const std::int64_t left = sources[k].bytes - own * std::int64_t{sizeof(Word)};
    if (left >= std::int64_t{sizeof(Word)}) {
      sources[k].to[own] = sources[k].data[own];
    } else {
      for (int b = 0; b < left; ++b) sources[k].to[own].bytes[b] = sources[k].data[own].bytes[b];
    }
  }
};

}  // namespace

template <class Exec>
Call<Exec>::Call(const Exec& exec, Schedule schedule)
    : exec_(exec), memory_(schedule, schedule), arrays_(exec, memory_->for_arrays) {}

template <class Exec>
Call<Exec>::~Call() {
  const bool drops = std::uncaught_exceptions() != 0 ||
                     memory_->for_kernels.bytes() + memory_->for_arrays.bytes() > most_kept_bytes;
  if (drops || must_wait_) detail::fence("isokern::runtime::end", exec_);
  if (drops) memory_.discard();
}

template <class Exec>
bool Call<Exec>::is_in_place(std::span<const std::byte> values) {
  if (values.empty()) return true;
  const bool on_gpu = is_on_gpu(values.data());
  detail::require(detail::is_gpu<Exec> || !on_gpu,
                  "an array is in a GPU's memory, but the backend is ", Exec::name());
  return on_gpu == detail::is_gpu<Exec>;
}

template <class Exec>
void Call<Exec>::upload(std::span<const std::byte> from, void* to) {
  using detail::Direction;
  must_wait_ = true;
  if (from.size() > most_staged_bytes) {
    return detail::copy_bytes(exec_, to, from.data(), from.size(), Direction::to_device);
  }
  const auto staged = arrays_.template take_pinned<std::byte>(from.size());
  std::memcpy(staged.data(), from.data(), from.size());
  detail::copy_bytes(exec_, to, staged.data(), staged.size(), Direction::from_pinned);
}

template <class Exec>
void Call<Exec>::download() {
  GatherArrays gather{};
  void* targets[GatherArrays::most] = {};
  std::uint32_t words = 0;
  for (const Copy& copy : downloads_) {
    if (!detail::is_gpu<Exec> || copy.bytes > most_staged_bytes ||
        gather.count == GatherArrays::most) {
      detail::copy_bytes(exec_, copy.to, copy.from, copy.bytes, detail::Direction::to_host);
      continue;
    }
    const std::size_t size = (copy.bytes + sizeof(Word) - 1) / sizeof(Word);
    Word* pinned = copy.is_pinned ? static_cast<Word*>(copy.to)
                                  : arrays_.template take_pinned<Word>(size).data();
    targets[gather.count] = copy.to;
    gather.sources[gather.count++] = {static_cast<const Word*>(copy.from), pinned, words,
                                      static_cast<std::uint32_t>(copy.bytes)};
    words += size;
  }
  detail::for_each("isokern::runtime::gather", exec_, words, gather);
  detail::fence("isokern::runtime::download", exec_);
  for (int k = 0; detail::is_gpu<Exec> && k < gather.count; ++k) {
    const GatherArrays::Source& source = gather.sources[k];
    if (targets[k] != source.to) std::memcpy(targets[k], source.to, source.bytes);
  }
}

template <class Exec>
void Call<Exec>::finish() {
  if (!downloads_.empty()) {
    download();
  } else if (must_wait_) {
    detail::fence("isokern::runtime::finish", exec_);
  }
  downloads_.clear();
  must_wait_ = !OnStream::is_active();
}

#define ISOKERN_INSTANTIATE(Exec) template class Call<Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::runtime
