#include <algorithm>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/linalg.hpp>
#include <utility>

#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

using detail::require_size;

/// The matrices in a group, unless one alone has more. Results do not depend on it.
constexpr std::size_t group_bytes = std::size_t{1} << 30;

struct Range {
  std::size_t first = 0;
  std::size_t size = 0;

  [[nodiscard]] std::size_t end() const { return first + size; }
  /// An array that was left out stays empty.
  template <class T>
  [[nodiscard]] std::span<T> of(std::span<T> all) const {
    return all.empty() ? all : all.subspan(first, size);
  }
};

/// Consecutive matrices, and their parts of the packed vectors and matrices.
struct Group {
  Range items;
  Range rows;
  Range entries;
  linalg::Storage storage = {};
};

/// At least one group, which may be empty.
std::vector<Group> split(const MatrixShapes& shapes, std::size_t most_entries) {
  std::vector<Group> groups(1);
  for (const int size : shapes.sizes) {
    detail::require(size >= 0 && size <= linalg::max_size, "a matrix has ", size,
                    " rows, expected 0 to ", linalg::max_size);
    const Group last = groups.back();
    if (last.items.size > 0 && last.entries.size + size * size > most_entries) {
      groups.push_back({{last.items.end()}, {last.rows.end()}, {last.entries.end()}});
    }
    groups.back().items.size += 1;
    groups.back().rows.size += size;
    groups.back().entries.size += size * size;
  }
  for (Group& group : groups)
    group.storage = {.layout = shapes.layout, .triangle = shapes.triangle};
  return groups;
}

template <class Exec>
linalg::Sizes<Exec> describe_sizes(const Exec& exec, std::span<const int> sizes) {
  if (std::ranges::adjacent_find(sizes, std::not_equal_to()) != sizes.end()) return {exec, sizes};
  return {std::ssize(sizes), sizes.empty() ? 0 : sizes.front()};
}

/// Adds the time since the last lap, and until `exec` is idle, to `seconds`.
template <class Exec>
void lap(const Exec& exec, Stopwatch& stopwatch, double& seconds) {
  detail::fence("isokern::runtime::linalg::lap", exec);
  seconds += std::exchange(stopwatch, {}).seconds();
}

template <class Real, class Exec>
void invert_group(const Exec& exec, const Group& group, std::span<const int> sizes,
                  std::span<const Real> matrices, const linalg::InvertOptions& options,
                  const InverseArrays<Real>& all, PhaseSeconds& seconds,
                  Workspace<Exec>& workspace) {
  detail::WorkspaceScope<Exec> scope(exec, workspace);
  const auto shape = describe_sizes(exec, group.items.of(sizes));
  const InverseArrays<Real> own{group.entries.of(all.matrices), group.items.of(all.status),
                                group.items.of(all.condition)};
  const linalg::Inverses<Real, Exec> inverses{{room_for(own.matrices, scope), group.storage},
                                              room_for(own.status, scope),
                                              room_for(own.condition, scope)};
  Stopwatch stopwatch;
  const auto given = group.entries.of(matrices);
  Array<const Real, Exec> input(given.data(), given.size());
  if (!in_reach<Exec>(given)) {
    detail::upload(exec, given, inverses.matrices.values);
    input = inverses.matrices.values;
  }
  lap(exec, stopwatch, seconds.upload);
  linalg::invert<Real>(exec, shape, {input, group.storage}, options, inverses, workspace);
  lap(exec, stopwatch, seconds.compute);
  deliver(exec, inverses.matrices.values, own.matrices);
  deliver(exec, inverses.status, own.status);
  deliver(exec, inverses.condition, own.condition);
  lap(exec, stopwatch, seconds.download);
}

template <class Real, class Exec>
void form_group(const Exec& exec, const Group& group, std::span<const int> sizes,
                const GaussianTerms<Real>& terms, const FormArrays<Real>& all,
                PhaseSeconds& seconds, Workspace<Exec>& workspace) {
  detail::WorkspaceScope<Exec> scope(exec, workspace);
  const auto shape = describe_sizes(exec, group.items.of(sizes));
  const FormArrays<Real> own{group.items.of(all.mean), group.items.of(all.variance),
                             group.items.of(all.status)};
  const linalg::GaussianForms<Real, Exec> forms{
      room_for(own.mean, scope), room_for(own.variance, scope), room_for(own.status, scope)};
  Stopwatch stopwatch;
  const linalg::GaussianTerms<Real, Exec> reached{
      reach(group.rows.of(terms.a), scope),
      {reach(group.entries.of(terms.b), scope), group.storage},
      reach(group.rows.of(terms.c), scope),
      reach(group.rows.of(terms.d), scope),
      reach(group.items.of(terms.e), scope)};
  lap(exec, stopwatch, seconds.upload);
  linalg::gaussian_forms<Real>(exec, shape, reached, forms, workspace);
  lap(exec, stopwatch, seconds.compute);
  deliver(exec, forms.mean, own.mean);
  deliver(exec, forms.variance, own.variance);
  deliver(exec, forms.status, own.status);
  lap(exec, stopwatch, seconds.download);
}

void require_size_or_empty(const char* name, std::size_t size, std::size_t expected) {
  if (size != 0) require_size(name, size, expected);
}

}  // namespace

template <class Real>
PhaseSeconds invert_into(Backend backend, const MatrixShapes& shapes,
                         std::span<const Real> matrices, const linalg::InvertOptions& options,
                         const InverseArrays<Real>& inverses) {
  const auto groups = split(shapes, group_bytes / sizeof(Real));
  require_size("matrices", matrices.size(), groups.back().entries.end());
  require_size("inverses", inverses.matrices.size(), matrices.size());
  require_size("status", inverses.status.size(), shapes.sizes.size());
  require_size_or_empty("condition", inverses.condition.size(), shapes.sizes.size());
  PhaseSeconds seconds;
  on_backend(backend, [&]<class Exec>(const Exec& exec) {
    Workspace<Exec> workspace;
    for (const Group& group : groups) {
      invert_group(exec, group, shapes.sizes, matrices, options, inverses, seconds, workspace);
    }
  });
  return seconds;
}

template <class Real>
PhaseSeconds gaussian_forms_into(Backend backend, const MatrixShapes& shapes,
                                 const GaussianTerms<Real>& terms, const FormArrays<Real>& forms) {
  const auto groups = split(shapes, group_bytes / sizeof(Real));
  require_size("a", terms.a.size(), groups.back().rows.end());
  require_size("b", terms.b.size(), groups.back().entries.end());
  require_size_or_empty("c", terms.c.size(), terms.a.size());
  require_size_or_empty("d", terms.d.size(), terms.a.size());
  require_size_or_empty("e", terms.e.size(), shapes.sizes.size());
  require_size_or_empty("mean", forms.mean.size(), shapes.sizes.size());
  require_size_or_empty("variance", forms.variance.size(), shapes.sizes.size());
  require_size("status", forms.status.size(), shapes.sizes.size());
  PhaseSeconds seconds;
  on_backend(backend, [&]<class Exec>(const Exec& exec) {
    Workspace<Exec> workspace;
    for (const Group& group : groups) {
      form_group(exec, group, shapes.sizes, terms, forms, seconds, workspace);
    }
  });
  return seconds;
}

#define ISOKERN_INSTANTIATE(Real)                                                              \
  template PhaseSeconds invert_into(Backend, const MatrixShapes&, std::span<const Real>,       \
                                    const linalg::InvertOptions&, const InverseArrays<Real>&); \
  template PhaseSeconds gaussian_forms_into(Backend, const MatrixShapes&,                      \
                                            const GaussianTerms<Real>&, const FormArrays<Real>&);
ISOKERN_INSTANTIATE(float)
ISOKERN_INSTANTIATE(double)

}  // namespace isokern::runtime
