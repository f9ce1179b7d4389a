#include <isokern/runtime/event_files.hpp>

#include "calls.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

nb::dict unweight_files(runtime::Backend backend, std::vector<std::string> inputs,
                        const std::string& path, const nb::dict& options) {
  std::vector<std::string> warnings;
  auto request = options_from<event_files::Request>(options);
  request.inputs = std::move(inputs);
  request.backend = backend;
  request.warn = [&](const std::string& message) { warnings.push_back(message); };
  request.progress = signal_check();
  const event_files::Report report =
      run([&] { return event_files::unweight_files(request, path); });
  nb::dict result;
  result["events_read"] = report.events_read;
  result["events_written"] = report.events_written;
  result["overweights"] = report.overweights;
  result["threshold"] = report.threshold;
  result["cross_section"] = report.from_events.value;
  result["cross_section_error"] = report.from_events.error;
  result["written_cross_section"] = report.from_written.value;
  result["written_cross_section_error"] = report.from_written.error;
  result["seed"] = report.seed;
  result["warnings"] = warnings;
  return result;
}

}  // namespace

void bind_event_files(nb::module_& core, BackendClass& backend) {
  core.attr("options")["files"] = describe_options<event_files::Request>();
  backend.def("unweight_files", unweight_files);
}

}  // namespace isokern::python
