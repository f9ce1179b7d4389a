#include <isokern/c/linalg.h>

#include <isokern/runtime/linalg.hpp>

#include "boundary.hpp"
#include "matrix_statuses.hpp"

using namespace isokern;
using detail::require;

namespace {

static_assert(c::names_all<linalg::Method>({{ISOKERN_AUTO, linalg::Method::automatic},
                                            {ISOKERN_KOKKOS_KERNELS,
                                             linalg::Method::kokkos_kernels}}));
static_assert(c::names_all<linalg::Triangle>({{0, linalg::Triangle::both},
                                              {1, linalg::Triangle::lower},
                                              {ISOKERN_UPPER_TRIANGLE / ISOKERN_LOWER_TRIANGLE,
                                               linalg::Triangle::upper}}));

runtime::MatrixShapes shapes_of(const isokern_batch& batch) {
  require(batch.count >= 0, "the number of matrices is ", batch.count);
  const int layout = batch.layout % ISOKERN_LOWER_TRIANGLE;
  require(layout == ISOKERN_COLUMN_MAJOR || layout == ISOKERN_ROW_MAJOR, "there is no layout ",
          layout);
  auto shapes = batch.sizes != nullptr
                    ? runtime::MatrixShapes(c::array(batch.sizes, batch.count, "sizes"))
                    : runtime::MatrixShapes(batch.count, batch.size);
  shapes.layout =
      layout == ISOKERN_ROW_MAJOR ? linalg::Layout::row_major : linalg::Layout::column_major;
  return shapes;
}

runtime::MatrixOptions options_of(const isokern_batch& batch, int structure) {
  require(structure == ISOKERN_GENERAL || structure == ISOKERN_POSITIVE_DEFINITE,
          "there is no structure ", structure);
  return {structure == ISOKERN_POSITIVE_DEFINITE,
          c::choice<linalg::Triangle>(batch.layout / ISOKERN_LOWER_TRIANGLE, "triangle"),
          c::choice<linalg::Method>(batch.method, "method")};
}

/// A batch's jobs, and the caller's arrays at the lengths that follow from its sizes.
template <class Real>
struct Batch : runtime::MatrixJobs<Real> {
  std::int64_t count = this->shapes.count;
  std::int64_t rows = this->shapes.rows();
  std::int64_t entries = this->shapes.entries();

  static std::span<const Real> in(const void* values, std::int64_t size, const char* name) {
    return c::array(static_cast<const Real*>(values), size, name);
  }
  static std::span<Real> out(void* values, std::int64_t size, const char* name) {
    return c::array(static_cast<Real*>(values), size, name);
  }
  static std::span<const Real> in_or_none(const void* values, std::int64_t size) {
    return c::optional_array(static_cast<const Real*>(values), size);
  }
  static std::span<Real> out_or_none(void* values, std::int64_t size) {
    return c::optional_array(static_cast<Real*>(values), size);
  }
};

/// Calls `work(jobs, statuses)` with a Batch of the right precision.
template <class Work>
isokern_status on_batch(const char* backend, const isokern_batch* batch, int structure,
                        isokern_matrix_status* status, const Work& work) {
  return c::guarded([&] {
    c::require_running();
    const isokern_batch& given = c::non_null(batch, "batch");
    const auto run = [&]<class Real>(Real) {
      const Batch<Real> jobs{
          {c::backend_named(backend), shapes_of(given), options_of(given, structure)}};
      c::with_statuses(c::array(status, given.count, "status"),
                       [&](std::span<linalg::Status> statuses) { work(jobs, statuses); });
    };
    c::is_float32(given.precision) ? run(float{}) : run(double{});
  });
}

}  // namespace

isokern_status isokern_invert(const char* backend, const isokern_batch* batch, int structure,
                              const void* matrices, void* inverses, isokern_matrix_status* status,
                              void* condition) {
  return on_batch(backend, batch, structure, status, [&](const auto& all, auto statuses) {
    all.invert(all.in(matrices, all.entries, "matrices"),
               all.out(inverses, all.entries, "inverses"), statuses,
               all.out_or_none(condition, all.count));
  });
}

isokern_status isokern_solve(const char* backend, const isokern_batch* batch, int structure,
                             const void* matrices, int64_t columns, const void* right_sides,
                             void* solutions, isokern_matrix_status* status) {
  return on_batch(backend, batch, structure, status, [&](const auto& all, auto statuses) {
    require(std::in_range<int>(columns) && columns >= 0, "a matrix has ", columns, " right sides");
    all.solve(all.in(matrices, all.entries, "matrices"), columns,
              all.in(right_sides, all.rows * columns, "right_sides"),
              all.out(solutions, all.rows * columns, "solutions"), statuses);
  });
}

isokern_status isokern_cholesky(const char* backend, const isokern_batch* batch,
                                const void* matrices, void* lower, isokern_matrix_status* status) {
  return on_batch(backend, batch, ISOKERN_POSITIVE_DEFINITE, status,
                  [&](const auto& all, auto statuses) {
                    all.cholesky(all.in(matrices, all.entries, "matrices"),
                                 all.out(lower, all.entries, "lower"), statuses);
                  });
}

isokern_status isokern_log_determinant(const char* backend, const isokern_batch* batch,
                                       int structure, const void* matrices, void* log_magnitude,
                                       void* sign, isokern_matrix_status* status) {
  return on_batch(backend, batch, structure, status, [&](const auto& all, auto statuses) {
    all.log_determinant(all.in(matrices, all.entries, "matrices"),
                        all.out(log_magnitude, all.count, "log_magnitude"),
                        all.out_or_none(sign, all.count), statuses);
  });
}

isokern_status isokern_gaussian_forms(const char* backend, const isokern_batch* batch,
                                      const void* a, const void* b, const void* c, const void* d,
                                      const void* e, void* mean, void* variance,
                                      isokern_matrix_status* status) {
  return on_batch(
      backend, batch, ISOKERN_POSITIVE_DEFINITE, status, [&](const auto& all, auto statuses) {
        all.gaussian_forms(
            {all.in(a, all.rows, "a"), all.in(b, all.entries, "b"), all.in_or_none(c, all.rows),
             all.in_or_none(d, all.rows), all.in_or_none(e, all.count)},
            all.out_or_none(mean, all.count), all.out_or_none(variance, all.count), statuses);
      });
}
