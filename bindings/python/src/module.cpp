#include <system_error>

#include "calls.hpp"

namespace {

using namespace isokern;
using namespace isokern::python;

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

/// A context in which the thread rounds to nearest, keeps subnormals and traps on nothing.
struct DefaultMode {
  std::optional<detail::DefaultFloatingPoint> mode;
};

/// `commit[result, function, arguments]` is `result`, after `function(*arguments)`. Python runs
/// signal handlers after a call but not after a subscript, so a method that returns this cannot be
/// interrupted once its change is made.
struct Commit {};

}  // namespace

// NB_MODULE pastes its name, and so would not expand a macro.
#define ISOKERN_NAMED_MODULE(name, variable) NB_MODULE(name, variable)

ISOKERN_NAMED_MODULE(ISOKERN_MODULE, core) {  // NOLINT
  // Results that are alive at exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  core.attr("version") = ISOKERN_VERSION;
  core.attr("options") = nb::dict();
  BackendClass backend_class(core, "Backend");
  backend_class
      .def("__init__",
           [](runtime::Backend* self, std::string_view name) {
             new (self) runtime::Backend(runtime::parse_backend(name));
           })
      .def_prop_ro("is_gpu", &runtime::Backend::is_gpu)
      .def_prop_ro("name", [](runtime::Backend backend) { return name(backend); });
  core.def("backends", [] {
    std::vector<std::string> names;
    for (const runtime::Backend backend : runtime::backends()) names.push_back(name(backend));
    return names;
  });
  core.def("has_backend", runtime::has_backend);
  core.def("gpu_fault", runtime::gpu_fault, nb::call_guard<nb::gil_scoped_release>());
  core.def("release_memory", [] { run(runtime::release_memory); });
  core.def("shut_down", shut_down);
  core.def("after_fork", after_fork);
  core.def("set_main_thread", set_main_thread);
  nb::class_<DefaultMode>(core, "DefaultMode")
      .def(nb::init<>())
      .def("__enter__", [](DefaultMode& self) { self.mode.emplace(); })
      .def("__exit__", [](DefaultMode& self, const nb::args& /*failure*/) { self.mode.reset(); });
  nb::class_<Commit>(core, "Commit")
      .def(nb::init<>())
      .def("__getitem__", [](const Commit& /*self*/, const nb::tuple& parts) -> nb::object {
        parts[1](*parts[2]);
        return parts[0];
      });
  bind_arrays(core);
  bind_counts(core);
  bind_sky(core, backend_class);
  bind_pixel(core, backend_class);
  bind_growing(core, backend_class);
  bind_linalg(core, backend_class);
  bind_gp(core, backend_class);
  bind_gp_fit(core, backend_class);
  bind_unweight(core, backend_class);
  bind_event_files(core, backend_class);
}
