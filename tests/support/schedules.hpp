#pragma once

#include <algorithm>
#include <isokern/runtime/backend.hpp>
#include <string>
#include <vector>

namespace isokern::test {

/// Every backend, tuned and plain.
inline std::vector<runtime::Backend> both_schedules() {
  std::vector<runtime::Backend> all;
  for (const runtime::Backend backend : runtime::backends())
    all.insert(all.end(), {backend, backend.plain()});
  return all;
}

/// For the name of a test.
inline std::string label(runtime::Backend backend) {
  std::string name = runtime::name(backend);
  std::ranges::replace(name, ':', '_');
  return name;
}

}  // namespace isokern::test
