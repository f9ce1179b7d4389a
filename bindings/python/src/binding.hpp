#pragma once

// What each family's bindings are built from. They are private: the package checks and converts the
// arguments.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <isokern/runtime/backend.hpp>
#include <memory>
#include <span>
#include <vector>

namespace isokern::python {

namespace nb = nanobind;

/// A contiguous array of any shape, on the host or on the GPU.
template <class T>
using Buffer = nb::ndarray<T, nb::c_contig>;

/// None, which stands for an array that is left out, is empty.
template <class T>
std::span<T> view(const Buffer<T>& array) {
  return array.is_valid() ? std::span<T>(array.data(), array.size()) : std::span<T>();
}

/// The array that `object` is, as it is: a NumPy array, a DLPack capsule or None.
template <class T>
Buffer<T> buffer(nb::handle object) {
  return object.is_none() ? Buffer<T>() : nb::cast<Buffer<T>>(object, false);
}

/// The bytes of an array as records.
template <class Record, class T>
std::span<Record> records(const Buffer<T>& array) {
  return {reinterpret_cast<Record*>(array.data()), array.nbytes() / sizeof(Record)};
}

/// Hands `values` to NumPy, as a flat array of `Entry`.
template <class Entry = void, class T, class Allocator>
nb::object to_numpy(std::vector<T, Allocator> values) {
  using Values = std::vector<T, Allocator>;
  using Scalar = std::conditional_t<std::is_void_v<Entry>, T, Entry>;
  const std::size_t size = values.size() * sizeof(T) / sizeof(Scalar);
  values.reserve(1);
  auto* held = new Values(std::move(values));
  const nb::capsule owner(held, [](void* p) noexcept { delete static_cast<Values*>(p); });
  return nb::ndarray<nb::numpy, Scalar>(held->data(), {size}, owner).cast();
}

/// The two modules know nothing of each other's classes, so an object of the host passes between
/// them in a capsule. This one owns it; that of a method `lend` lasts as long as its object.
template <class T>
nb::capsule capsule_of(T object) {
  return {new T(std::move(object)), [](void* p) noexcept { delete static_cast<T*>(p); }};
}

template <class T>
const T& borrowed(const nb::capsule& capsule) {
  return *static_cast<const T*>(capsule.data());
}

/// Jobs are methods of a backend, and so go to the module whose runtime has it.
using BackendClass = nb::class_<runtime::Backend>;

// Each is defined in the file of its name.
void bind_arrays(nb::module_& core);
void bind_counts(nb::module_& core);
void bind_sky(nb::module_& core, BackendClass& backend);
void bind_pixel(nb::module_& core, BackendClass& backend);
void bind_growing(nb::module_& core, BackendClass& backend);
void bind_linalg(nb::module_& core, BackendClass& backend);
void bind_gp(nb::module_& core, BackendClass& backend);
void bind_gp_fit(nb::module_& core, BackendClass& backend);
void bind_unweight(nb::module_& core, BackendClass& backend);
void bind_event_files(nb::module_& core, BackendClass& backend);

}  // namespace isokern::python
