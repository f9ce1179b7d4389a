#include <isokern/c/bank_files.h>

#include <cstdlib>
#include <new>

#include "bank.hpp"

using namespace isokern;

namespace {

bank_files::SavedBank saved(isokern_bank* bank) {
  const isokern_bank& own = c::created(bank, "bank");
  bank_files::SavedBank all = own.origin;
  all.state = own.sensors->state();
  return all;
}

void restore(const char* backend, const bank_files::SavedBank& from, isokern_bank& made) {
  made.sensors = runtime::sensor_bank(c::backend_named(backend), from.state);
  made.size = from.state.models.size();
  made.dimensions = from.state.options.dimensions;
  made.origin = {{}, from.names, from.time_kind, from.time_unit, {}, from.unfitted};
}

}  // namespace

isokern_status isokern_bank_save(isokern_bank* bank, const char* path) {
  return c::guarded([&] { bank_files::save(saved(bank), &c::non_null(path, "path")); });
}

isokern_status isokern_bank_load(const char* backend, const char* path, isokern_bank** bank) {
  return c::create(bank, [&](isokern_bank& made) {
    restore(backend, bank_files::load(&c::non_null(path, "path")), made);
  });
}

isokern_status isokern_bank_state(isokern_bank* bank, void** bytes, size_t* size) {
  return c::guarded([&] {
    c::non_null(bytes, "bytes") = nullptr;
    const std::string image = bank_files::image(saved(bank));
    c::non_null(size, "size") = image.size();
    *bytes = std::malloc(image.size());  // NOLINT(cppcoreguidelines-no-malloc): C frees it.
    if (*bytes == nullptr) throw std::bad_alloc();
    image.copy(static_cast<char*>(*bytes), image.size());
  });
}

isokern_status isokern_bank_restore(const char* backend, const void* bytes, size_t size,
                                    isokern_bank** bank) {
  return c::create(bank, [&](isokern_bank& made) {
    const char* start = &c::non_null(static_cast<const char*>(bytes), "bytes");
    restore(backend, bank_files::from_image({start, size}), made);
  });
}

isokern_status isokern_bank_shape(isokern_bank* bank, int64_t* sensors, int* dimensions) {
  return c::guarded([&] {
    const isokern_bank& own = c::created(bank, "bank");
    c::non_null(sensors, "sensors") = own.size;
    c::non_null(dimensions, "dimensions") = own.dimensions;
  });
}
