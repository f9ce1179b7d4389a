#include <isokern/runtime/linalg.hpp>

#include "binding.hpp"

namespace isokern::python {
namespace {

runtime::MatrixShapes shapes(const Buffer<const int>& sizes, int triangle) {
  return {.sizes = view(sizes), .triangle = static_cast<linalg::Triangle>(triangle)};
}

template <class Real>
void invert(const std::string& backend, const Buffer<const int>& sizes,
            const Buffer<const Real>& matrices, bool spd, int triangle, int method,
            const Buffer<Real>& inverses, const Buffer<std::int32_t>& status,
            const Buffer<Real>& condition) {
  using linalg::Structure;
  runtime::invert_into<Real>(runtime::parse_backend(backend), shapes(sizes, triangle),
                             view(matrices),
                             {spd ? Structure::positive_definite : Structure::general,
                              static_cast<linalg::Method>(method)},
                             {view(inverses), records<linalg::Status>(status), view(condition)});
}

template <class Real>
void gaussian_forms(const std::string& backend, const Buffer<const int>& sizes,
                    const std::vector<Buffer<const Real>>& terms, int triangle,
                    const Buffer<Real>& mean, const Buffer<Real>& variance,
                    const Buffer<std::int32_t>& status) {
  runtime::gaussian_forms_into<Real>(runtime::parse_backend(backend), shapes(sizes, triangle),
                                     {view(terms.at(0)), view(terms.at(1)), view(terms.at(2)),
                                      view(terms.at(3)), view(terms.at(4))},
                                     {view(mean), view(variance), records<linalg::Status>(status)});
}

}  // namespace

void bind_linalg(nb::module_& core) {
  core.def("invert32", invert<float>, WithoutGil());
  core.def("invert64", invert<double>, WithoutGil());
  core.def("gaussian_forms32", gaussian_forms<float>, WithoutGil());
  core.def("gaussian_forms64", gaussian_forms<double>, WithoutGil());
}

}  // namespace isokern::python
