// The calls on flat arrays: they check the lengths and the Storage.

#include <isokern/core/error.hpp>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <limits>

namespace isokern::linalg {
namespace detail {
namespace {

constexpr std::int64_t max_int = std::numeric_limits<int>::max();

/// The totals of a Sizes, so that the checks are compiled once.
struct Extent {
  std::int64_t count;
  std::int64_t rows;
  std::int64_t entries;
  int largest;
};

/// Checks that an array of `length` values holds the batch, and returns its stride.
/// `columns` is negative for square matrices.
std::int64_t checked_stride(const char* name, std::size_t length, const Storage& storage,
                            const Extent& batch, int columns) {
  const std::int64_t across = columns < 0 ? batch.largest : columns;
  const bool by_rows = storage.layout == Layout::row_major;
  const std::int64_t line = by_rows ? across : batch.largest;
  const std::int64_t lines = by_rows ? batch.largest : across;
  const std::int64_t leading = storage.leading_dimension != 0 ? storage.leading_dimension : line;
  require(leading >= line, name, " has leading dimension ", leading, ", expected at least ", line);
  require(leading <= max_int && leading * lines <= max_int, "a matrix of ", name, " spans ", lines,
          " x ", leading, " entries, expected fewer than 2^31");
  if (storage.leading_dimension == 0 && storage.stride == 0) {
    require_size(name, length, columns < 0 ? batch.entries : batch.rows * columns);
    return no_gaps;
  }
  const std::int64_t span = line * lines == 0 ? 0 : leading * (lines - 1) + line;
  const std::int64_t stride = storage.stride != 0 ? storage.stride : leading * lines;
  require(stride >= span, name, " has stride ", stride, ", expected at least ", span);
  if (batch.count == 0 || span == 0) return stride;
  const std::int64_t room = static_cast<std::int64_t>(length) - span;
  require(room >= 0 && room / stride >= batch.count - 1, name, " has ", length,
          " entries, too few for ", batch.count, " matrices of ", span, " at stride ", stride);
  return stride;
}

template <class T, class Exec, class Space>
Operand<T> operand(const char* name, const Sizes<Exec>& sizes, const MatricesIn<T, Space>& matrices,
                   int columns = Operand<T>::square) {
  const Storage& storage = matrices.storage;
  const Extent batch{sizes.count(), sizes.rows(), sizes.entries(), sizes.largest()};
  return {
      matrices.values.data(), checked_stride(name, matrices.values.size(), storage, batch, columns),
      static_cast<int>(storage.leading_dimension), columns, storage.layout == Layout::row_major};
}

template <class Real, class Exec, class Space>
Input<Operand<const Real>> input(const char* name, const Sizes<Exec>& sizes,
                                 const MatricesIn<const Real, Space>& matrices,
                                 Structure structure) {
  return {operand(name, sizes, matrices), structure, matrices.storage.triangle};
}

template <class View>
auto* required(const char* name, const View& array, std::int64_t size) {
  require_size(name, array.size(), size);
  return array.data();
}

template <class View>
auto* optional(const char* name, const View& array, std::int64_t size) {
  return array.size() == 0 ? nullptr : required(name, array, size);
}

}  // namespace
}  // namespace detail

template <class Real, class Exec>
void factor(const Exec& exec, const Sizes<Exec>& sizes, const Matrices<const Real, Exec>& a,
            Structure structure, const Factors<Real, Exec>& factors, Workspace<Exec>& workspace) {
  using namespace detail;
  const auto in = input("a", sizes, a, structure);
  Calls<Real, Exec>{exec, sizes}.factor(
      in, operand("lu", sizes, factors.lu), required("row_order", factors.row_order, sizes.rows()),
      required("status", factors.status, sizes.count()), workspace);
}

template <class Real, class Exec>
void invert(const Exec& exec, const Sizes<Exec>& sizes, const Matrices<const Real, Exec>& a,
            const InvertOptions& options, const Inverses<Real, Exec>& inverses,
            Workspace<Exec>& workspace) {
  using namespace detail;
  const auto in = input("a", sizes, a, options.structure);
  Calls<Real, Exec>{exec, sizes}.invert(
      in, options.method, operand("inverses", sizes, inverses.matrices),
      required("status", inverses.status, sizes.count()),
      optional("condition", inverses.condition, sizes.count()), workspace);
}

template <class Real, class Exec>
void gaussian_forms(const Exec& exec, const Sizes<Exec>& sizes,
                    const GaussianTerms<Real, Exec>& terms, const GaussianForms<Real, Exec>& forms,
                    Workspace<Exec>& workspace) {
  using namespace detail;
  Calls<Real, Exec>{exec, sizes}.gaussian_forms(
      input("b", sizes, terms.b, Structure::positive_definite),
      {{required("a", terms.a, sizes.rows())},
       {optional("c", terms.c, sizes.rows())},
       {optional("d", terms.d, sizes.rows())},
       optional("e", terms.e, sizes.count())},
      optional("mean", forms.mean, sizes.count()),
      optional("variance", forms.variance, sizes.count()),
      required("status", forms.status, sizes.count()), workspace);
}

template <class Real, class Exec>
void solve(const Exec& exec, const Sizes<Exec>& sizes, const Factors<Real, Exec>& factors,
           int columns, const Matrices<Real, Exec>& right_sides) {
  using namespace detail;
  require(columns >= 0, "columns is ", columns, ", expected 0 or more");
  Calls<Real, Exec>{exec, sizes}.solve(operand("lu", sizes, factors.lu).read_only(),
                                       required("row_order", factors.row_order, sizes.rows()),
                                       operand("right_sides", sizes, right_sides, columns));
}

template <class Real, class Exec>
void log_determinant(const Exec& exec, const Sizes<Exec>& sizes, const Factors<Real, Exec>& factors,
                     Array<Real, Exec> log_magnitude, Array<Real, Exec> sign) {
  using namespace detail;
  Calls<Real, Exec>{exec, sizes}.log_determinant(
      operand("lu", sizes, factors.lu).read_only(),
      required("row_order", factors.row_order, sizes.rows()),
      required("log_magnitude", log_magnitude, sizes.count()),
      optional("sign", sign, sizes.count()));
}

#define ISOKERN_INSTANTIATE_FOR(Real, Exec)                                                        \
  template void factor<Real>(const Exec&, const Sizes<Exec>&, const Matrices<const Real, Exec>&,   \
                             Structure, const Factors<Real, Exec>&, Workspace<Exec>&);             \
  template void invert<Real>(const Exec&, const Sizes<Exec>&, const Matrices<const Real, Exec>&,   \
                             const InvertOptions&, const Inverses<Real, Exec>&, Workspace<Exec>&); \
  template void gaussian_forms<Real>(const Exec&, const Sizes<Exec>&,                              \
                                     const GaussianTerms<Real, Exec>&,                             \
                                     const GaussianForms<Real, Exec>&, Workspace<Exec>&);          \
  template void solve<Real>(const Exec&, const Sizes<Exec>&, const Factors<Real, Exec>&, int,      \
                            const Matrices<Real, Exec>&);                                          \
  template void log_determinant<Real>(const Exec&, const Sizes<Exec>&, const Factors<Real, Exec>&, \
                                      Array<Real, Exec>, Array<Real, Exec>);
#define ISOKERN_INSTANTIATE(Exec)      \
  ISOKERN_INSTANTIATE_FOR(float, Exec) \
  ISOKERN_INSTANTIATE_FOR(double, Exec)
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg
