// Arrays on the GPU, as DLPack describes them.

#include <algorithm>

#include "calls.hpp"

namespace isokern::python {
namespace {

using AnyArray = nb::ndarray<nb::ro>;

/// NumPy's letter for the kind of the entries; "V" for one that it lacks.
const char* kind_of(const AnyArray& array) {
  using Code = nb::dlpack::dtype_code;
  switch (static_cast<Code>(array.dtype().code)) {
    case Code::Int: return "i";
    case Code::UInt: return "u";
    case Code::Float: return "f";
    case Code::Complex: return "c";
    case Code::Bool: return "b";
    default: return "V";
  }
}

/// The kind and size of the entries, the shape, and the strides in bytes.
nb::tuple describe(const AnyArray& array) {
  std::vector<std::size_t> shape;
  std::vector<std::int64_t> strides;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    shape.push_back(array.shape(axis));
    strides.push_back(array.stride(axis) * static_cast<std::int64_t>(array.itemsize()));
  }
  return nb::make_tuple(kind_of(array), array.itemsize(), shape, strides);
}

/// Fills `to` from `offset` bytes after the first entry of `from`, once our queued work is done.
void fetch(const AnyArray& from, std::int64_t offset, const Buffer<std::uint8_t>& to) {
  const auto* start = static_cast<const std::byte*>(from.data()) + offset;
  run([&] { runtime::fetch_bytes({start, to.size()}, to.data()); });
}

}  // namespace

void bind_arrays(nb::module_& core) {
  core.def("cuda_stream", [] {
    const Running running;
    return runtime::cuda_stream();
  });
  core.def("describe", describe);
  core.def("fetch", fetch);
}

}  // namespace isokern::python
