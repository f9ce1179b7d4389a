#pragma once

#include <isokern/core/detail/test_knobs.hpp>
#include <utility>

namespace isokern::test {

/// Sets this thread's knobs for a scope.
class Knobs {
 public:
  explicit Knobs(detail::TestKnobs knobs) : before_(std::exchange(detail::test_knobs, knobs)) {}
  Knobs(const Knobs&) = delete;
  Knobs& operator=(const Knobs&) = delete;
  ~Knobs() { detail::test_knobs = before_; }

 private:
  detail::TestKnobs before_;
};

}  // namespace isokern::test
