#pragma once

// A batch in Views of any layout, beside what the calls on flat arrays give for it.

#include <gtest/gtest.h>

#include <cstring>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <random>

namespace isokern::linalg::test {

/// Calls `visit(entry)` for the entries of a View on the host, in the order of a packed array.
template <class View, class Visit>
void for_each_packed(const View& view, const Visit& visit) {
  for (std::size_t k = 0; k < view.extent(0); ++k) {
    for (std::size_t j = 0; j < view.extent(2); ++j) {
      for (std::size_t i = 0; i < view.extent(1); ++i) visit(view.access(k, i, j));
    }
  }
}

/// A window of a View, which is `whole` itself if `cut` returns that.
template <class Whole, class Cut>
struct Window {
  Whole whole;
  Cut cut;

  [[nodiscard]] auto view() const { return cut(whole); }

  [[nodiscard]] auto packed() const {
    std::vector<typename Whole::value_type> values;
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), whole);
    for_each_packed(cut(host), [&](const auto& entry) { values.push_back(entry); });
    return values;
  }

  void fill(const std::vector<typename Whole::value_type>& values) const {
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), whole);
    auto next = values.begin();
    for_each_packed(cut(host), [&](auto& entry) { entry = *next++; });
    Kokkos::deep_copy(whole, host);
  }
};

struct Everything {
  auto operator()(const auto& view) const { return view; }
};

/// Leaves out the first index of every axis, and takes one of two layers along a further one.
struct Inside {
  template <class View>
  auto operator()(const View& view) const {
    const auto rest = [&](int axis) {
      return std::pair<std::size_t, std::size_t>(1, view.extent(axis));
    };
    if constexpr (isokern::detail::rank_of<View> == 2) {
      return Kokkos::subview(view, rest(0), 1);
    } else if constexpr (isokern::detail::rank_of<View> == 3) {
      return Kokkos::subview(view, rest(0), rest(1), 1);
    } else {
      return Kokkos::subview(view, rest(0), rest(1), rest(2), 1);
    }
  }
};

/// Makes Windows of `Layout`, as whole Views or else as subviews.
template <class Exec, class Layout, bool IsSubview>
struct Windows {
  template <class Data, class... Extents>
  static auto of(Extents... extents) {
    if constexpr (IsSubview) {
      using Whole = Kokkos::View<Data*, Layout, Exec>;
      return Window<Whole, Inside>{Whole("whole", std::size_t(extents + 1)..., 2), {}};
    } else {
      using Whole = Kokkos::View<Data, Layout, Exec>;
      return Window<Whole, Everything>{Whole("whole", std::size_t(extents)...), {}};
    }
  }
};

template <class T>
testing::AssertionResult same_bits(const std::vector<T>& found, const std::vector<T>& expected) {
  if (found.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (std::memcmp(static_cast<const void*>(&found[k]), static_cast<const void*>(&expected[k]),
                    sizeof(T)) != 0) {
      return testing::AssertionFailure() << "entry " << k << " differs";
    }
  }
  return testing::AssertionSuccess();
}

/// Random matrices, among them a singular one, one with a NaN and one in uneven units.
template <class Real>
struct FlatBatch {
  static constexpr int columns = 3;

  int count;
  int n;
  Structure structure;
  std::vector<Real> matrices, vectors, right_sides, numbers;

  std::vector<Real> inverses, condition, lu, solutions, log_magnitude, sign, mean, variance;
  std::vector<int> row_order;
  std::vector<Status> inverse_status, factor_status, form_status;

  template <class Exec>
  FlatBatch(const Exec& exec, int count, int n, Structure structure)
      : count(count), n(n), structure(structure) {
    draw();
    Workspace<Exec> workspace;
    const Sizes<Exec> sizes(count, n);
    const auto a = to_device(exec, matrices);
    const auto v = to_device(exec, vectors);
    const auto x = to_device(exec, right_sides);
    const auto out = to_device(exec, matrices);
    const auto first = to_device(exec, numbers);
    const auto second = to_device(exec, numbers);
    const auto status = allocate<Status>(exec, "status", count);
    const auto order = allocate<int>(exec, "order", sizes.rows());
    invert<Real>(exec, sizes, {a}, {structure}, {{out}, status, first}, workspace);
    inverses = to_host(exec, out);
    condition = to_host(exec, first);
    inverse_status = to_host(exec, status);

    const Factors<Real, Exec> factors{{out}, order, status};
    factor<Real>(exec, sizes, {a}, structure, factors, workspace);
    solve<Real>(exec, sizes, factors, columns, {x});
    log_determinant<Real>(exec, sizes, factors, first, second);
    lu = to_host(exec, out);
    row_order = to_host(exec, order);
    factor_status = to_host(exec, status);
    solutions = to_host(exec, x);
    log_magnitude = to_host(exec, first);
    sign = to_host(exec, second);

    gaussian_forms<Real>(exec, sizes, {v, {a}, v, v, to_device(exec, numbers)},
                         {first, second, status}, workspace);
    mean = to_host(exec, first);
    variance = to_host(exec, second);
    form_status = to_host(exec, status);
  }

 private:
  void draw() {
    std::mt19937 engine(n);
    const auto drawn = [&](int size) {
      std::vector<Real> values(size);
      for (Real& value : values) value = std::uniform_real_distribution<Real>(-1, 1)(engine);
      return values;
    };
    matrices = drawn(count * n * n);
    vectors = drawn(count * n);
    right_sides = drawn(count * n * columns);
    numbers = drawn(count);
    const auto at = [&](int k, int i, int j) -> Real& { return matrices[(k * n + j) * n + i]; };
    for (int k = 0; k < count && structure == Structure::positive_definite; ++k) {
      for (int j = 0; j < n; ++j) {
        for (int i = 0; i < j; ++i) at(k, i, j) = at(k, j, i);
        at(k, j, j) += n + 2;
      }
    }
    for (int i = 0; i < n; ++i) {
      at(1, i, n / 2) = at(1, n / 2, i) = 0;
      at(3, i, 0) *= Real(1e-9);
      at(3, 0, i) *= Real(1e-9);
    }
    at(2, n - 1, 0) = NAN;
  }
};

}  // namespace isokern::linalg::test
