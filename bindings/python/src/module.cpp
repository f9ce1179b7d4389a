#include <isokern/core/detail/floating_point.hpp>
#include <system_error>

#include "binding.hpp"

namespace {

using namespace isokern;

/// Never destroyed at exit, when Kokkos' own statics may be gone.
runtime::ScopeGuard* guard = nullptr;

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::system_error& error) {
    PyErr_SetString(PyExc_OSError, error.what());
  } catch (const std::exception& error) {
    if (!runtime::is_out_of_memory(error)) throw;
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

}  // namespace

NB_MODULE(_core, core) {  // NOLINT
  using namespace isokern::python;
  // Results that are alive at exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  core.attr("version") = ISOKERN_VERSION;
  core.def("backends", [] {
    std::vector<std::string> names;
    for (const runtime::Backend backend : runtime::backends()) names.emplace_back(name(backend));
    return names;
  });
  core.def("start", [] { guard = new runtime::ScopeGuard(); }, WithoutGil());
  core.def("finish", [] { delete std::exchange(guard, nullptr); }, WithoutGil());
  core.def("cuda_stream", runtime::cuda_stream);
  core.def("call_in_default_mode", [](const nb::callable& work) {
    const detail::DefaultFloatingPoint mode;
    return work();
  });
  nb::class_<Stop>(core, "Stop").def(nb::init<>()).def("request", [](Stop& stop) {
    stop.requested = true;
  });
  bind_sky(core);
  bind_pixel(core);
  bind_linalg(core);
  bind_gp(core);
  bind_unweight(core);
}
