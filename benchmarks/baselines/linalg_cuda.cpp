#include <cublas_v2.h>
#include <cusolverDn.h>

#include <isokern/core/array.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/linalg/detail/queue.hpp>
#include <map>
#include <stdexcept>

#include "baselines/linalg.hpp"

namespace isokern::bench::linalg {
namespace {

using isokern::linalg::detail::Item;
using Kokkos::Cuda;

void require_success(int status) {
  if (status != 0) throw std::runtime_error("cuBLAS or cuSOLVER status " + std::to_string(status));
}

/// Calls the version of a routine that takes Real.
template <class Real, class Single, class Double, class... Arguments>
void call(Single single, Double twice, Arguments... arguments) {
  require_success(std::get<sizeof(Real) / 8>(std::pair(single, twice))(arguments...));
}

/// Handles are slow to make, so they last as long as the program.
struct Handles {
  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;

  Handles() {
    require_success(cublasCreate(&blas));
    require_success(cublasSetStream(blas, Cuda().cuda_stream()));
    require_success(cusolverDnCreate(&solver));
    require_success(cusolverDnSetStream(solver, Cuda().cuda_stream()));
  }
};
const Handles& handles() {
  static const Handles made;
  return made;
}

/// `count` blocks of `size` values, and a pointer to each.
template <class Real>
struct Blocks {
  Array<Real, Cuda> values;
  Array<std::uintptr_t, Cuda> addresses;

  Blocks(int count, std::size_t size, Real* existing = nullptr)
      : values(existing != nullptr ? Array<Real, Cuda>(existing, count * size)
                                   : allocate<Real>(Cuda(), "blocks", count * size)) {
    std::vector<std::uintptr_t> host(count);
    for (int i = 0; i < count; ++i)
      host[i] = reinterpret_cast<std::uintptr_t>(&values.data()[i * size]);
    addresses = to_device(Cuda(), host);
  }

  [[nodiscard]] Real** starts() const { return reinterpret_cast<Real**>(addresses.data()); }
};

/// Writes B + diag c, padded to n rows with the identity, and the columns a and d.
template <class Real>
struct Gather {
  const Item* items;
  int n;
  bool lower_only;
  const Real *b, *a, *c, *d;
  Real *sums, *vectors;

  KOKKOS_FUNCTION void operator()(std::int64_t cell) const {
    const unsigned line = static_cast<unsigned>(cell) / n;
    const int i = static_cast<unsigned>(cell) % n;
    const int j = line % n;
    if (lower_only && i < j) return;
    const Item item = items[line / n];
    const bool inside = i < item.size && j < item.size;
    Real value = inside ? b[item.entries_before + j * item.size + i] : 0;
    if (i == j) {
      value += inside ? c[item.rows_before + i] : 1;
      vectors[2 * line - i] = inside ? a[item.rows_before + i] : 0;
      vectors[2 * line - i + n] = inside ? d[item.rows_before + i] : 0;
    }
    sums[cell] = value;
  }
};

/// The dot product of each matrix's two columns. cuBLAS has no batched one.
template <class Real>
struct Dot {
  const Item* items;
  int n;
  const Real* vectors;
  Real* out;

  static constexpr int lanes = 8;

  __device__ void operator()(std::int64_t thread) const {
    const Real* first = vectors + thread / lanes * 2 * n;
    Real sum = 0;
    for (int i = thread % lanes; i < n; i += lanes) sum = fma(first[i], first[n + i], sum);
    const unsigned group = 0xffU << (thread % 32 / lanes * lanes);
    for (int step = lanes / 2; step > 0; step /= 2) sum += __shfl_xor_sync(group, sum, step);
    if (thread % lanes == 0) out[items[thread / lanes].index] = sum;
  }
};

template <class Real>
struct SetIdentity {
  int n;
  Real* out;
  KOKKOS_FUNCTION void operator()(std::int64_t cell) const {
    out[cell] = static_cast<unsigned>(cell) % (n * n) % (n + 1) == 0 ? 1 : 0;
  }
};

enum class Way { getri, getrs, matinv, potrs, trsm };

/// Matrices of one size, with room for all that a routine needs.
template <class Real>
struct Batch {
  int count;
  int n;
  Blocks<Real> matrices;
  Blocks<Real> inverses;
  Array<int, Cuda> swaps = allocate<int>(Cuda(), "swaps", count* n);
  Array<int, Cuda> info = allocate<int>(Cuda(), "info", count);

  void invert(Way way) const {
    const auto blas = handles().blas;
    Real** in = matrices.starts();
    Real** out = inverses.starts();
    if (way == Way::matinv) {
      return call<Real>(cublasSmatinvBatched, cublasDmatinvBatched, blas, n, in, n, out, n,
                        info.data(), count);
    }
    call<Real>(cublasSgetrfBatched, cublasDgetrfBatched, blas, n, in, n, swaps.data(), info.data(),
               count);
    if (way == Way::getri) {
      return call<Real>(cublasSgetriBatched, cublasDgetriBatched, blas, n, in, n, swaps.data(), out,
                        n, info.data(), count);
    }
    detail::for_each("identity", Cuda(), inverses.values.size(),
                     SetIdentity<Real>{n, inverses.values.data()});
    int host_info = 0;
    call<Real>(cublasSgetrsBatched, cublasDgetrsBatched, blas, CUBLAS_OP_N, n, n, in, n,
               swaps.data(), out, n, &host_info, count);
  }
};

/// The routines overwrite their input, but are not charged for a copy of it.
template <class Real>
Steps plan_inverse(const Operands<Real>& x, Way way) {
  const int count = static_cast<int>(x.sizes.size());
  const int n = x.sizes[0];
  const Batch<Real> batch{count, n, Blocks<Real>(count, n * n), Blocks<Real>(count, n * n, x.out)};
  const Array<const Real, Cuda> input(x.b, batch.matrices.values.size());
  return {[=] { batch.invert(way); }, [=] { detail::copy(Cuda(), input, batch.matrices.values); }};
}

/// The means of matrices that are padded to one size.
template <class Real>
class MeanQueue {
 public:
  MeanQueue(const std::vector<Item>& items, int n, Way way)
      : way_(way),
        count_(static_cast<int>(items.size())),
        items_(to_device(Cuda(), items)),
        batch_{count_, n, Blocks<Real>(count_, n * n), Blocks<Real>(inverts() ? count_ : 0, n * n)},
        vectors_(count_, 2 * n) {}

  void run(const Operands<Real>& x) const {
    const int n = batch_.n;
    Real* const vectors = vectors_.values.data();
    detail::for_each("gather", Cuda(), batch_.matrices.values.size(),
                     Gather<Real>{items_.data(), n, !inverts(), x.b, x.a, x.c, x.d,
                                  batch_.matrices.values.data(), vectors});
    if (inverts()) {
      batch_.invert(way_);
      call<Real>(cublasSgemvStridedBatched, cublasDgemvStridedBatched, handles().blas, CUBLAS_OP_N,
                 n, n, &one, batch_.inverses.values.data(), n, n * n, x.d, 1, n, &zero, vectors + n,
                 1, 2 * n, count_);
    } else {
      factor_and_solve();
    }
    detail::for_each("dot", Cuda(), count_ * Dot<Real>::lanes,
                     Dot<Real>{items_.data(), n, vectors, x.out});
  }

 private:
  static constexpr Real zero = 0;
  static constexpr Real one = 1;

  [[nodiscard]] bool inverts() const { return way_ != Way::potrs && way_ != Way::trsm; }

  /// Leaves (B + C)^-1 a beside d, or L^-1 a beside L^-1 d.
  void factor_and_solve() const {
    const int n = batch_.n;
    Real** l = batch_.matrices.starts();
    call<Real>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, handles().solver,
               CUBLAS_FILL_MODE_LOWER, n, l, n, batch_.info.data(), count_);
    if (way_ == Way::potrs) {
      call<Real>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, handles().solver,
                 CUBLAS_FILL_MODE_LOWER, n, 1, l, n, vectors_.starts(), n, batch_.info.data(),
                 count_);
    } else {
      call<Real>(cublasStrsmBatched, cublasDtrsmBatched, handles().blas, CUBLAS_SIDE_LEFT,
                 CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, 2, &one, l, n,
                 vectors_.starts(), n, count_);
    }
  }

  Way way_;
  int count_;
  Array<Item, Cuda> items_;
  Batch<Real> batch_;
  Blocks<Real> vectors_;
};

using Padding = int (*)(int);
int unpadded(int n) { return n; }
int in_steps_of_32(int n) { return (n + 31) / 32 * 32; }
int to_32_128_or_largest(int n) { return n <= 32 ? 32 : (n <= 128 ? 128 : 256); }

template <class Real>
Steps plan_mean(const Operands<Real>& x, Way way, Padding padded) {
  std::map<int, std::vector<Item>> by_size;
  Item item{};
  for (const int n : x.sizes) {
    item.size = n;
    by_size[padded(n)].push_back(item);
    item = {item.index + 1, item.rows_before + n, item.entries_before + n * n, 0};
  }
  std::vector<MeanQueue<Real>> queues;
  for (const auto& [n, items] : by_size) queues.emplace_back(items, n, way);
  return {[&x, queues] {
    for (const MeanQueue<Real>& queue : queues) queue.run(x);
  }};
}

}  // namespace

template <class Real>
std::vector<Route<Real>> cuda_routes() {
  const auto inverse = [](Way way) {
    return [=](const Operands<Real>& x) { return plan_inverse(x, way); };
  };
  const auto mean = [](Way way, Padding padded = unpadded) {
    return [=](const Operands<Real>& x) { return plan_mean(x, way, padded); };
  };
  return {{Job::inverse, "cublas_getri", inverse(Way::getri)},
          {Job::inverse, "cublas_getrs", inverse(Way::getrs)},
          {Job::inverse, "cublas_matinv", inverse(Way::matinv), 32},
          {Job::mean, "cublas_getri", mean(Way::getri)},
          {Job::mean, "cublas_matinv", mean(Way::matinv), 32},
          {Job::mean, "cusolver_potrs", mean(Way::potrs)},
          {Job::mean, "cusolver_trsm", mean(Way::trsm)},
          {Job::mean, "cusolver_potrs_3_queues", mean(Way::potrs, to_32_128_or_largest), 0, true},
          {Job::mean, "cusolver_potrs_8_queues", mean(Way::potrs, in_steps_of_32), 0, true},
          {Job::mean, "cusolver_trsm_8_queues", mean(Way::trsm, in_steps_of_32), 0, true}};
}
template std::vector<Route<float>> cuda_routes();
template std::vector<Route<double>> cuda_routes();

}  // namespace isokern::bench::linalg
