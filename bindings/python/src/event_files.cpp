#include <isokern/runtime/event_files.hpp>

#include "calls.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

/// The names in a folder need not be UTF-8.
nb::bytes as_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

nb::object value_of(const std::optional<event_files::CrossSection>& figure) {
  return figure ? nb::cast(figure->value) : nb::none();
}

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
  nb::list read;
  for (const event_files::InputReport& input : report.inputs) {
    read.append(nb::make_tuple(as_bytes(input.path), name(input.norm), input.events,
                               input.cross_section, value_of(input.from_header)));
  }
  nb::list written;
  for (const std::string& output : report.outputs) written.append(as_bytes(output));
  result["inputs"] = read;
  result["outputs"] = written;
  result["header_cross_section"] = value_of(report.from_header);
  result["header_cross_section_error"] =
      report.from_header ? nb::cast(report.from_header->error) : nb::none();
  result["events_read"] = report.events_read;
  result["events_written"] = report.events_written;
  result["overweights"] = report.overweights;
  result["threshold"] = report.threshold;
  result["cross_section"] = report.from_events.value;
  result["cross_section_error"] = report.from_events.error;
  result["written_cross_section"] = report.from_written.value;
  result["written_cross_section_error"] = report.from_written.error;
  result["seed"] = report.seed;
  nb::list messages;
  for (const std::string& message : warnings) messages.append(as_bytes(message));
  result["warnings"] = messages;
  return result;
}

}  // namespace

void bind_event_files(nb::module_& core, BackendClass& backend) {
  core.attr("options")["files"] = describe_options<event_files::Request>();
  backend.def("unweight_files", unweight_files);
}

}  // namespace isokern::python
