#include <isokern/c/linalg.h>

#include <cstring>
#include <isokern/runtime/linalg.hpp>

#include "boundary.hpp"

using namespace isokern;

namespace {

/// A batch's sizes, and its arrays at the lengths that follow from them.
class Shapes {
 public:
  explicit Shapes(const isokern_batch& batch)
      : layout_(
            c::choice(batch.layout % ISOKERN_LOWER_TRIANGLE, linalg::Layout::row_major, "layout")),
        triangle_(
            c::choice(batch.layout / ISOKERN_LOWER_TRIANGLE, linalg::Triangle::upper, "triangle")) {
    detail::require(batch.count >= 0, "the number of matrices is ", batch.count);
    sizes_.assign(batch.count, batch.size);
    if (batch.sizes != nullptr) sizes_.assign(batch.sizes, batch.sizes + batch.count);
    for (const std::int64_t size : sizes_) {
      detail::require(size >= 0 && size <= linalg::max_size, "a matrix has ", size,
                      " rows, expected 0 to ", linalg::max_size);
      rows += size;
      entries += size * size;
    }
  }

  [[nodiscard]] runtime::MatrixShapes get() const { return {sizes_, layout_, triangle_}; }
  [[nodiscard]] std::int64_t count() const { return std::ssize(sizes_); }

  /// Calls `work(statuses)`. C does not align its struct as the library's is, so a host array gets
  /// a copy.
  template <class Work>
  void with_status(isokern_matrix_status* status, const Work& work) const {
    static_assert(sizeof(isokern_matrix_status) == sizeof(linalg::Status));
    const auto given = c::array(status, count(), "status");
    if (given.empty() || runtime::is_on_gpu(status)) {
      return work(std::span(reinterpret_cast<linalg::Status*>(status), given.size()));
    }
    std::vector<linalg::Status> aligned(given.size());
    work(std::span(aligned));
    std::memcpy(status, aligned.data(), given.size_bytes());
  }

  std::int64_t rows = 0;
  std::int64_t entries = 0;

 private:
  linalg::Layout layout_;
  linalg::Triangle triangle_;
  std::vector<int> sizes_;
};

/// Calls `work(Real{}, shapes)`.
template <class Work>
isokern_status in_precision(const isokern_batch* batch, const Work& work) {
  return c::guarded([&] {
    c::require_running();
    const Shapes shapes(c::non_null(batch, "batch"));
    detail::require(batch->precision == ISOKERN_FLOAT64 || batch->precision == ISOKERN_FLOAT32,
                    "there is no precision ", batch->precision);
    batch->precision == ISOKERN_FLOAT32 ? work(float{}, shapes) : work(double{}, shapes);
  });
}

}  // namespace

isokern_status isokern_invert(const char* backend, const isokern_batch* batch, int structure,
                              const void* matrices, void* inverses, isokern_matrix_status* status,
                              void* condition) {
  return in_precision(batch, [&]<class Real>(Real, const Shapes& shapes) {
    shapes.with_status(status, [&](std::span<linalg::Status> statuses) {
      runtime::invert_into<Real>(
          c::backend_named(backend), shapes.get(),
          c::array(static_cast<const Real*>(matrices), shapes.entries, "matrices"),
          {c::choice(structure, linalg::Structure::positive_definite, "structure")},
          {c::array(static_cast<Real*>(inverses), shapes.entries, "inverses"), statuses,
           c::optional_array(static_cast<Real*>(condition), shapes.count())});
    });
  });
}

isokern_status isokern_gaussian_forms(const char* backend, const isokern_batch* batch,
                                      const void* a, const void* b, const void* c, const void* d,
                                      const void* e, void* mean, void* variance,
                                      isokern_matrix_status* status) {
  return in_precision(batch, [&]<class Real>(Real, const Shapes& shapes) {
    const auto input = [](const void* values) { return static_cast<const Real*>(values); };
    shapes.with_status(status, [&](std::span<linalg::Status> statuses) {
      runtime::gaussian_forms_into<Real>(
          c::backend_named(backend), shapes.get(),
          {c::array(input(a), shapes.rows, "a"), c::array(input(b), shapes.entries, "b"),
           c::optional_array(input(c), shapes.rows), c::optional_array(input(d), shapes.rows),
           c::optional_array(input(e), shapes.count())},
          {c::optional_array(static_cast<Real*>(mean), shapes.count()),
           c::optional_array(static_cast<Real*>(variance), shapes.count()), statuses});
    });
  });
}
