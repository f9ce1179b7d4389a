#include <isokern/runtime/growing.hpp>

#include "calls.hpp"

namespace isokern::python {
namespace {

using List = const Buffer<const std::int64_t>&;

template <class Real>
struct Methods {
  using Matrices = runtime::GrowingMatrices<Real>;
  using Held = Resident<Matrices>;

  static typename Matrices::Numbers shaped(const Buffer<const Real>& array) {
    if (!array.is_valid()) return {};
    return {view(array), {array.shape_ptr(), array.ndim()}};
  }

  static std::unique_ptr<Held> make(runtime::Backend backend, std::int64_t count, int reserve) {
    return Held::made_by([&] { return runtime::growing_matrices<Real>(backend, count, reserve); });
  }

  static void append(Held& held, Stream stream, List matrices, const nb::tuple& inputs) {
    const auto rows = buffer<const Real>(inputs[0]);
    const auto c = buffer<const Real>(inputs[1]);
    held.change(stream, [&](Matrices& own, const Confirm& confirm) {
      own.append(view(matrices), shaped(rows), shaped(c), confirm);
    });
  }

  static void gaussian_forms(Held& held, Stream stream, List matrices, const nb::tuple& inputs,
                             const nb::tuple& outputs) {
    const auto a = buffer<const Real>(inputs[0]);
    const auto d = buffer<const Real>(inputs[1]);
    const auto e = buffer<const Real>(inputs[2]);
    const auto mean = buffer<Real>(outputs[0]);
    const auto variance = buffer<Real>(outputs[1]);
    const auto status = buffer<std::int32_t>(outputs[2]);
    held.use(stream, [&](Matrices& own) {
      own.gaussian_forms(view(matrices), shaped(a), shaped(d), view(e), view(mean), view(variance),
                         records<linalg::Status>(status));
    });
  }

  static void clear(Held& held, List matrices) {
    held.change({},
                [&](Matrices& own, const Confirm& confirm) { own.clear(view(matrices), confirm); });
  }

  static nb::object sizes(Held& held) {
    return to_numpy(held.use({}, [](const Matrices& own) {
      return std::vector<int>(own.sizes().begin(), own.sizes().end());
    }));
  }

  static void bind(nb::module_& core, BackendClass& backend, const char* name, const char* maker) {
    nb::class_<Held>(core, name)
        .def("append", append, nb::arg().none(), nb::arg(), nb::arg())
        .def("gaussian_forms", gaussian_forms, nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
        .def("clear", clear)
        .def("sizes", sizes);
    backend.def(maker, make);
  }
};

}  // namespace

void bind_growing(nb::module_& core, BackendClass& backend) {
  core.attr("max_matrix_size") = linalg::max_size;
  Methods<float>::bind(core, backend, "Growing32", "make_growing32");
  Methods<double>::bind(core, backend, "Growing", "make_growing");
}

}  // namespace isokern::python
