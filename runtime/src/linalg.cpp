#include <algorithm>
#include <isokern/linalg/detail/calls.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/linalg.hpp>
#include <limits>
#include <utility>

#include "call.hpp"
#include "dispatch.hpp"
#include "matrix_chunks.hpp"

namespace isokern::runtime {
namespace {

using detail::require_size;
using linalg::Structure;
using linalg::detail::Operand;

/// The matrices in a chunk, unless one alone has more. Results do not depend on it.
constexpr std::int64_t chunk_bytes = std::int64_t{1} << 30;

void require_size_or_empty(const char* name, std::size_t size, std::size_t expected) {
  if (size != 0) require_size(name, size, expected);
}

template <class View>
auto* data_or_null(const View& view) {
  return view.size() != 0 ? view.data() : nullptr;
}

template <class Exec>
linalg::Sizes<Exec> sizes_of(const Exec& exec, const MatrixShapes& shapes, const Range& items) {
  const auto sizes = items.of(shapes.sizes);
  if (std::ranges::adjacent_find(sizes, std::not_equal_to()) != sizes.end()) return {exec, sizes};
  return {items.size, sizes.empty() ? shapes.size : sizes.front()};
}

/// The call for one chunk.
template <class Real, class Exec>
class ChunkCall : public Call<Exec> {
 public:
  ChunkCall(const Exec& exec, const MatrixJobs<Real>& jobs, const MatrixChunk& chunk)
      : Call<Exec>(exec, jobs.backend.schedule),
        jobs_(jobs),
        sizes_(sizes_of(exec, jobs.shapes, chunk.items)) {}

  template <class T>
  [[nodiscard]] Operand<T> operand(T* data, int columns = Operand<T>::square) const {
    return {.data = data,
            .columns = columns,
            .row_major = jobs_.shapes.layout == linalg::Layout::row_major};
  }

  [[nodiscard]] linalg::detail::Input<Operand<const Real>> matrices(const Real* data,
                                                                    bool spd) const {
    return {operand(data), spd ? Structure::positive_definite : Structure::general,
            jobs_.options.triangle};
  }

  /// Calls `kernels(calls)`, and completes the outputs.
  template <class Kernels>
  void run(const Kernels& kernels) {
    lap(&PhaseSeconds::upload);
    kernels(linalg::detail::Calls<Real, Exec>{this->exec(), sizes_});
    lap(&PhaseSeconds::compute);
    this->finish();
    lap(&PhaseSeconds::download);
  }

 private:
  void lap(double PhaseSeconds::* phase) {
    if (jobs_.seconds == nullptr) return;
    detail::fence("isokern::runtime::linalg::lap", this->exec());
    jobs_.seconds->*phase += std::exchange(stopwatch_, {}).seconds();
  }

  const MatrixJobs<Real>& jobs_;
  linalg::Sizes<Exec> sizes_;
  Stopwatch stopwatch_;
};

/// Calls `work(call, chunk)` for each chunk.
template <class Real, class Work>
void for_each_chunk(const MatrixJobs<Real>& jobs, std::size_t statuses, const Work& work) {
  require_size("status", statuses, jobs.shapes.count);
  on_backend(jobs.backend, [&]<class Exec>(const Exec& exec) {
    for (const MatrixChunk& chunk : split(jobs.shapes, chunk_bytes / sizeof(Real))) {
      ChunkCall<Real, Exec> call(exec, jobs, chunk);
      work(call, chunk);
    }
  });
}

}  // namespace

template <class Real>
void MatrixJobs<Real>::invert(std::span<const Real> matrices, std::span<Real> inverses,
                              Statuses status, std::span<Real> condition) const {
  require_size("matrices", matrices.size(), shapes.entries());
  require_size("inverses", inverses.size(), matrices.size());
  require_size_or_empty("condition", condition.size(), shapes.count);
  for_each_chunk(*this, status.size(), [&](auto& call, const MatrixChunk& chunk) {
    Real* out = call.output(chunk.entries.of(inverses)).data();
    linalg::Status* outcomes = call.output(chunk.items.of(status)).data();
    Real* estimates = data_or_null(call.output(chunk.items.of(condition)));
    const Real* in = call.input(chunk.entries.of(matrices), out);
    call.run([&](const auto& calls) {
      calls.invert(call.matrices(in, options.spd), options.method, call.operand(out), outcomes,
                   estimates, call.workspace());
    });
  });
}

template <class Real>
void MatrixJobs<Real>::cholesky(std::span<const Real> matrices, std::span<Real> lower,
                                Statuses status) const {
  require_size("matrices", matrices.size(), shapes.entries());
  require_size("lower", lower.size(), matrices.size());
  for_each_chunk(*this, status.size(), [&](auto& call, const MatrixChunk& chunk) {
    Real* out = call.output(chunk.entries.of(lower)).data();
    linalg::Status* outcomes = call.output(chunk.items.of(status)).data();
    const Real* in = call.input(chunk.entries.of(matrices), out);
    call.run([&](const auto& calls) {
      calls.cholesky(call.matrices(in, true), call.operand(out), outcomes, call.workspace());
    });
  });
}

template <class Real>
void MatrixJobs<Real>::solve(std::span<const Real> matrices, std::int64_t columns,
                             std::span<const Real> right_sides, std::span<Real> solutions,
                             Statuses status) const {
  require_size("matrices", matrices.size(), shapes.entries());
  const int largest = shapes.sizes.empty() ? shapes.size : std::ranges::max(shapes.sizes);
  const std::int64_t most = std::numeric_limits<int>::max() / std::max(largest, 1);
  detail::require(columns >= 0 && columns <= most, "a matrix has ", columns,
                  " right sides, expected 0 to ", most);
  require_size("right_sides", right_sides.size(), shapes.rows() * columns);
  require_size("solutions", solutions.size(), right_sides.size());
  for_each_chunk(*this, status.size(), [&](auto& call, const MatrixChunk& chunk) {
    Real* lu = call.template temporary<Real>(chunk.entries.size).data();
    int* row_order = call.template temporary<int>(chunk.rows.size).data();
    linalg::Status* outcomes = call.output(chunk.items.of(status)).data();
    const auto x = call.output(chunk.rows.of(solutions, columns));
    const Real* in = call.input(chunk.entries.of(matrices), lu);
    const Real* given = call.input(chunk.rows.of(right_sides, columns), x.data());
    call.run([&](const auto& calls) {
      calls.factor(call.matrices(in, options.spd), call.operand(lu), row_order, outcomes,
                   call.workspace());
      if (x.size() == 0) return;
      if (given != x.data()) {
        detail::copy_bytes(call.exec(), x.data(), given, x.size() * sizeof(Real),
                           detail::Direction::on_device);
      }
      calls.solve(call.operand(lu).read_only(), row_order,
                  call.operand(x.data(), static_cast<int>(columns)));
    });
  });
}

template <class Real>
void MatrixJobs<Real>::log_determinant(std::span<const Real> matrices,
                                       std::span<Real> log_magnitude, std::span<Real> sign,
                                       Statuses status) const {
  require_size("matrices", matrices.size(), shapes.entries());
  require_size("log_magnitude", log_magnitude.size(), shapes.count);
  require_size_or_empty("sign", sign.size(), shapes.count);
  for_each_chunk(*this, status.size(), [&](auto& call, const MatrixChunk& chunk) {
    Real* lu = call.template temporary<Real>(chunk.entries.size).data();
    int* row_order = call.template temporary<int>(chunk.rows.size).data();
    linalg::Status* outcomes = call.output(chunk.items.of(status)).data();
    Real* logarithms = call.output(chunk.items.of(log_magnitude)).data();
    Real* signs = data_or_null(call.output(chunk.items.of(sign)));
    const Real* in = call.input(chunk.entries.of(matrices), lu);
    call.run([&](const auto& calls) {
      calls.factor(call.matrices(in, options.spd), call.operand(lu), row_order, outcomes,
                   call.workspace());
      calls.log_determinant(call.operand(lu).read_only(), row_order, logarithms, signs);
    });
  });
}

template <class Real>
void MatrixJobs<Real>::gaussian_forms(const GaussianTerms<Real>& terms, std::span<Real> mean,
                                      std::span<Real> variance, Statuses status) const {
  detail::require(!terms.shares_b || shapes.sizes.empty(), "mixed sizes cannot share one matrix");
  require_size("a", terms.a.size(), shapes.rows());
  require_size("b", terms.b.size(), terms.shares_b ? shapes.size * shapes.size : shapes.entries());
  require_size_or_empty("c", terms.c.size(), terms.a.size());
  require_size_or_empty("d", terms.d.size(), terms.a.size());
  require_size_or_empty("e", terms.e.size(), shapes.count);
  require_size_or_empty("mean", mean.size(), shapes.count);
  require_size_or_empty("variance", variance.size(), shapes.count);
  for_each_chunk(*this, status.size(), [&](auto& call, const MatrixChunk& chunk) {
    const auto vectors = [&](std::span<const Real> all) {
      return linalg::detail::OptionalVectors<Real>{data_or_null(call.input(chunk.rows.of(all)))};
    };
    Real* means = data_or_null(call.output(chunk.items.of(mean)));
    Real* variances = data_or_null(call.output(chunk.items.of(variance)));
    linalg::Status* outcomes = call.output(chunk.items.of(status)).data();
    auto b = call.matrices(call.input(terms.shares_b ? terms.b : chunk.entries.of(terms.b)).data(),
                           true);
    if (terms.shares_b) b.matrices.stride = 0;
    const linalg::detail::Terms<linalg::detail::OptionalVectors<Real>, const Real*> own{
        vectors(terms.a), vectors(terms.c), vectors(terms.d),
        data_or_null(call.input(chunk.items.of(terms.e)))};
    call.run([&](const auto& calls) {
      calls.gaussian_forms(b, own, means, variances, outcomes, call.workspace());
    });
  });
}

template struct MatrixJobs<float>;
template struct MatrixJobs<double>;

}  // namespace isokern::runtime
