#pragma once

#include <isokern/c/gp.h>

#include <isokern/runtime/bank.hpp>
#include <isokern/runtime/bank_files.hpp>

#include "boundary.hpp"

struct isokern_bank : isokern::c::Handle {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<isokern::runtime::SensorBank> sensors;
  std::int64_t size = 0;
  int dimensions = 1;
  /// The names and the kind of times of the file that it came from, which it hands on.
  isokern::bank_files::SavedBank origin = {};
};
