#include <isokern/c/growing.h>

#include <isokern/runtime/growing.hpp>
#include <variant>

#include "boundary.hpp"
#include "matrix_statuses.hpp"

using namespace isokern;
using c::array;
using c::optional_array;
using runtime::GrowingMatrices;

struct isokern_growing : c::Handle {  // NOLINT(readability-identifier-naming)
  std::variant<std::unique_ptr<GrowingMatrices<double>>, std::unique_ptr<GrowingMatrices<float>>>
      matrices;
};

namespace {

/// Calls `work(matrices)` in their precision.
template <class Work>
isokern_status on_matrices(isokern_growing* growing, const Work& work) {
  return c::guarded([&] {
    std::visit([&](const auto& own) { work(*own); },
               c::created(growing, "set of matrices").matrices);
  });
}

}  // namespace

isokern_status isokern_growing_create(const char* backend, int precision, int64_t count,
                                      int reserve, isokern_growing** growing) {
  return c::create(growing, [&](isokern_growing& made) {
    if (c::is_float32(precision)) {
      made.matrices = runtime::growing_matrices<float>(c::backend_named(backend), count, reserve);
    } else {
      made.matrices = runtime::growing_matrices<double>(c::backend_named(backend), count, reserve);
    }
  });
}

isokern_status isokern_growing_destroy(isokern_growing* growing) { return c::destroy(growing); }

isokern_status isokern_growing_append(isokern_growing* growing, int64_t items,
                                      const int64_t* matrices, int64_t length, const void* rows,
                                      const void* c) {
  return on_matrices(growing, [&]<class Real>(GrowingMatrices<Real>& own) {
    const auto list = array(matrices, items, "matrices");
    own.append(list, {array(static_cast<const Real*>(rows), length, "rows")},
               {optional_array(static_cast<const Real*>(c), items)}, {});
  });
}

isokern_status isokern_growing_gaussian_forms(isokern_growing* growing, int64_t items,
                                              const int64_t* matrices, int64_t length,
                                              const void* a, const void* d, const void* e,
                                              void* mean, void* variance,
                                              isokern_matrix_status* status) {
  return on_matrices(growing, [&]<class Real>(GrowingMatrices<Real>& own) {
    const auto list = array(matrices, items, "matrices");
    const auto of_a = array(static_cast<const Real*>(a), length, "a");
    c::with_statuses(array(status, items, "status"), [&](std::span<linalg::Status> statuses) {
      own.gaussian_forms(list, {of_a}, {optional_array(static_cast<const Real*>(d), length)},
                         optional_array(static_cast<const Real*>(e), items),
                         optional_array(static_cast<Real*>(mean), items),
                         optional_array(static_cast<Real*>(variance), items), statuses);
    });
  });
}

isokern_status isokern_growing_sizes(isokern_growing* growing, int32_t* sizes) {
  return on_matrices(growing, [&](const auto& own) {
    std::ranges::copy(own.sizes(), array(sizes, std::ssize(own.sizes()), "sizes").begin());
  });
}

isokern_status isokern_growing_clear(isokern_growing* growing, int64_t items,
                                     const int64_t* matrices) {
  return on_matrices(growing,
                     [&](auto& own) { own.clear(array(matrices, items, "matrices"), {}); });
}
