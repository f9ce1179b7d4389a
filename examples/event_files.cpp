// Unweights Les Houches files, as `isokern unweight` does: example_event_files OUT IN...
#include <iostream>
#include <isokern/runtime/event_files.hpp>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const isokern::runtime::ScopeGuard guard;
  try {
    const auto report =
        isokern::event_files::unweight_files({.inputs = {argv + 2, argv + argc}}, argv[1]);
    std::cout << "kept " << report.events_written << " of " << report.events_read << '\n';
  } catch (const isokern::InvalidArgument& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
