#pragma once

// Matrices that a test feeds to GrowingMatrices row by row, and to gaussian_forms whole.

#include <gtest/gtest.h>

#include <algorithm>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/growing.hpp>
#include <numeric>
#include <vector>

#include "validation/generators/splitmix.hpp"

namespace isokern::linalg::test {

struct WholeMatrix {
  std::vector<double> b;  ///< By rows.
  std::vector<double> c;

  [[nodiscard]] int size() const { return static_cast<int>(c.size()); }
};

inline WholeMatrix well_conditioned(int n, std::uint64_t seed) {
  generators::SplitMix draw(seed);
  WholeMatrix matrix{std::vector<double>(n * n), {}};
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) matrix.b[i * n + j] = matrix.b[j * n + i] = 2 * draw() - 1;
    matrix.b[i * n + i] += n + 1;
    matrix.c.push_back(draw());
  }
  return matrix;
}

/// B has rank `rank`, and c is `ridge`.
inline WholeMatrix of_low_rank(int n, int rank, double ridge, std::uint64_t seed) {
  generators::SplitMix draw(seed);
  WholeMatrix matrix{std::vector<double>(n * n), std::vector<double>(n, ridge)};
  std::vector<double> vector(n);
  for (int term = 0; term < rank; ++term) {
    for (double& entry : vector) entry = 2 * draw() - 1;
    for (int k = 0; k < n * n; ++k) matrix.b[k] += vector[k / n] * vector[k % n];
  }
  return matrix;
}

template <class Real, class Exec>
class GrowingBatch {
 public:
  struct Results {
    std::vector<Real> mean, variance;
    std::vector<Status> status;

    /// By their bits.
    bool operator==(const Results& other) const {
      const auto same = [](const std::vector<Real>& x, const std::vector<Real>& y) {
        return std::ranges::equal(std::as_bytes(std::span(x)), std::as_bytes(std::span(y)));
      };
      return same(mean, other.mean) && same(variance, other.variance) && status == other.status;
    }
  };

  GrowingMatrices<Real, Exec> growing;
  struct {
    std::vector<Real> a, d, e;
  } terms;

  GrowingBatch(const Exec& exec, std::vector<WholeMatrix> matrices)
      : growing(exec, std::ssize(matrices)),
        exec_(exec),
        matrices_(std::move(matrices)),
        sizes_(matrices_.size()) {}

  [[nodiscard]] bool is_whole() const {
    return std::ranges::equal(sizes_, matrices_, {}, {}, &WholeMatrix::size);
  }

  /// Up to `items` matrices that lack a row, with repeats.
  std::vector<std::int64_t> draw_unfinished(int items) {
    std::vector<int> sizes = sizes_;
    std::vector<std::int64_t> list;
    for (int tries = 0; tries < 20 * items && std::ssize(list) < items; ++tries) {
      const auto k = static_cast<std::int64_t>(draw_() * sizes.size());
      if (sizes[k] == matrices_[k].size()) continue;
      ++sizes[k];
      list.push_back(k);
    }
    return list;
  }

  void append(const std::vector<std::int64_t>& list) {
    std::vector<Real> rows;
    std::vector<Real> c;
    for (const std::int64_t k : list) {
      const int i = sizes_[k]++;
      const auto row = matrices_[k].b.begin() + i * matrices_[k].size();
      rows.insert(rows.end(), row, row + i + 1);
      c.push_back(static_cast<Real>(matrices_[k].c[i]));
    }
    growing.append(exec_, list, to_device(exec_, rows), to_device(exec_, c), workspace_);
  }

  void replace(std::int64_t k, WholeMatrix matrix) {
    growing.clear({&k, 1});
    matrices_[k] = std::move(matrix);
    sizes_[k] = 0;
  }

  /// With new terms.
  testing::AssertionResult has_fused_bits() {
    const int rows = std::accumulate(sizes_.begin(), sizes_.end(), 0);
    terms = {drawn(rows), drawn(rows), drawn(sizes_.size())};
    if (std::ranges::equal(growing.sizes(), sizes_) && forms() == fused_forms())
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "at the sizes " << testing::PrintToString(sizes_);
  }

  Results forms() {
    std::vector<std::int64_t> all(sizes_.size());
    std::iota(all.begin(), all.end(), 0);
    const auto out = room();
    growing.gaussian_forms(exec_, all, to_device(exec_, terms.a), to_device(exec_, terms.d),
                           to_device(exec_, terms.e), out.mean, out.variance, out.status,
                           workspace_);
    return fetched(out);
  }

  /// Of the rows so far.
  Results fused_forms() {
    std::vector<Real> b;
    std::vector<Real> c;
    for (std::size_t k = 0; k < sizes_.size(); ++k) {
      for (int i = 0; i < sizes_[k]; ++i) {
        const auto row = matrices_[k].b.begin() + i * matrices_[k].size();
        b.insert(b.end(), row, row + sizes_[k]);
        c.push_back(static_cast<Real>(matrices_[k].c[i]));
      }
    }
    const auto out = room();
    const Storage lower{.layout = Layout::row_major, .triangle = Triangle::lower};
    gaussian_forms<Real>(exec_, Sizes<Exec>(exec_, sizes_),
                         {to_device(exec_, terms.a),
                          {to_device(exec_, b), lower},
                          to_device(exec_, c),
                          to_device(exec_, terms.d),
                          to_device(exec_, terms.e)},
                         out, workspace_);
    return fetched(out);
  }

 private:
  std::vector<Real> drawn(std::size_t size) {
    std::vector<Real> values(size);
    for (Real& value : values) value = static_cast<Real>(2 * draw_() - 1);
    return values;
  }

  [[nodiscard]] GaussianForms<Real, Exec> room() const {
    return {allocate<Real>(exec_, "mean", sizes_.size()),
            allocate<Real>(exec_, "variance", sizes_.size()),
            allocate<Status>(exec_, "status", sizes_.size())};
  }

  [[nodiscard]] Results fetched(const GaussianForms<Real, Exec>& out) const {
    return {to_host(exec_, out.mean), to_host(exec_, out.variance), to_host(exec_, out.status)};
  }

  Exec exec_;
  Workspace<Exec> workspace_;
  std::vector<WholeMatrix> matrices_;
  std::vector<int> sizes_;
  generators::SplitMix draw_{99};
};

}  // namespace isokern::linalg::test
