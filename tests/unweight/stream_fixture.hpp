#pragma once

#include <gtest/gtest.h>

#include <isokern/runtime/unweight.hpp>
#include <optional>
#include <vector>

namespace isokern::unweight {

/// stream_test.cpp runs its tests on every backend and schedule.
class Stream : public testing::TestWithParam<runtime::Backend> {
 protected:
  static void SetUpTestSuite() { runtime.emplace(); }   // NOLINT(readability-identifier-naming)
  static void TearDownTestSuite() { runtime.reset(); }  // NOLINT(readability-identifier-naming)

  static auto open(const Options& options) { return runtime::unweight_stream(GetParam(), options); }
  static Sample run(const std::vector<double>& weights, const Options& options,
                    std::size_t batch = 1 << 14) {
    return runtime::unweight_all(GetParam(), weights, options, batch);
  }

 private:
  static inline std::optional<runtime::ScopeGuard> runtime;
};

}  // namespace isokern::unweight
