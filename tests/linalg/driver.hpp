#pragma once

// Runs isokern::linalg on host arrays.

#include <functional>
#include <isokern/linalg/types.hpp>
#include <string>
#include <vector>

namespace isokern::linalg::test {

enum class Operation {
  invert,
  factor,  ///< And then solve and log_determinant.
  gaussian_forms,
};

template <class Real>
struct Job {
  Operation operation = Operation::invert;
  InvertOptions options = {};
  std::vector<int> sizes = {};
  std::vector<Real> matrices = {};
  Storage storage = {};  ///< Also that of the output.
  bool in_place = false;
  int columns = 0;
  std::vector<Real> right_sides = {};
  Storage right_storage = {};
  std::vector<int> row_order = {};  ///< If given, replaces the factors' own.
  std::vector<Real> a = {}, c = {}, d = {}, e = {};
};

/// What an output holds before the call.
inline constexpr double unwritten = -77;

template <class Real>
struct Results {
  std::vector<Status> status;
  std::vector<Real> matrices, condition;
  std::vector<int> row_order;
  std::vector<Real> solutions, log_magnitude, sign;
  std::vector<Real> mean, variance;
  std::size_t workspace_bytes = 0;
};

/// A way to run jobs, with a workspace that it keeps between them.
template <class Real>
struct Runner {
  std::string name;
  std::function<Results<Real>(const Job<Real>&)> run;
};

/// The public functions on each backend.
template <class Real>
std::vector<Runner<Real>> backends();

/// The same with the plain schedule: as it is, and on a host also by teams of two whose scratch is
/// too small for all but the least matrices.
template <class Real>
std::vector<Runner<Real>> plain_backends(bool with_small_teams);

/// The GPU's kernels, in tiny size classes on two OpenMP threads; none if there are not two. They
/// take packed column-major jobs, in both triangles or the lower.
std::vector<Runner<double>> team_schedules_on_host();

}  // namespace isokern::linalg::test
