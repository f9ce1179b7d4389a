#include "jobs/linalg.hpp"

#include <algorithm>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <utility>

#include "jobs/dispatch.hpp"
#include "jobs/stopwatch.hpp"

namespace isokern::jobs {
namespace {

using detail::require_size;

constexpr linalg::Storage row_major{.layout = linalg::Layout::row_major};

struct Range {
  std::size_t first = 0;
  std::size_t size = 0;

  [[nodiscard]] std::size_t end() const { return first + size; }
  template <class T>
  [[nodiscard]] std::span<T> of(std::span<T> all) const {
    return all.subspan(first, size);
  }
};

/// Consecutive matrices, and their parts of the packed vectors and matrices.
struct Group {
  Range items;
  Range rows;
  Range entries;
};

/// At least one group, which may be empty.
std::vector<Group> split(std::span<const int> sizes, std::size_t most_entries) {
  std::vector<Group> groups(1);
  for (const int size : sizes) {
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
  detail::fence("isokern::jobs::linalg::lap", exec);
  seconds += std::exchange(stopwatch, {}).seconds();
}

template <class Real, class Exec>
void invert_group(const Exec& exec, const Group& group, std::span<const int> sizes,
                  const linalg::InvertOptions& options, Inverted<Real>& result,
                  Workspace<Exec>& workspace) {
  detail::Frame<Exec> frame(exec, workspace);
  const auto shape = describe_sizes(exec, group.items.of(sizes));
  const linalg::Inverses<Real, Exec> inverses{
      {frame.template take<Real>(group.entries.size), row_major},
      frame.template take<linalg::Status>(group.items.size),
      frame.template take<Real>(group.items.size)};
  const auto host = group.entries.of(std::span(result.matrices));
  Stopwatch stopwatch;
  detail::upload(exec, host, inverses.matrices.values);
  lap(exec, stopwatch, result.seconds.upload);
  linalg::invert<Real>(exec, shape, inverses.matrices, options, inverses, workspace);
  lap(exec, stopwatch, result.seconds.compute);
  detail::download(exec, inverses.matrices.values, host.data());
  detail::download(exec, inverses.status, result.status.data() + group.items.first);
  detail::download(exec, inverses.condition, result.condition.data() + group.items.first);
  lap(exec, stopwatch, result.seconds.download);
}

template <class Real, class Exec>
void form_group(const Exec& exec, const Group& group, std::span<const int> sizes,
                const GaussianTerms<Real>& terms, GaussianForms<Real>& result,
                Workspace<Exec>& workspace) {
  detail::Frame<Exec> frame(exec, workspace);
  const auto shape = describe_sizes(exec, group.items.of(sizes));
  const auto take = [&](const Range& range) { return frame.template take<Real>(range.size); };
  const auto a = take(group.rows);
  const auto b = take(group.entries);
  const auto c = take(group.rows);
  const auto d = take(group.rows);
  const auto e = take(group.items);
  const linalg::GaussianForms<Real, Exec> forms{
      take(group.items), take(group.items), frame.template take<linalg::Status>(group.items.size)};
  Stopwatch stopwatch;
  detail::upload(exec, group.rows.of(terms.a), a);
  detail::upload(exec, group.entries.of(terms.b), b);
  detail::upload(exec, group.rows.of(terms.c), c);
  detail::upload(exec, group.rows.of(terms.d), d);
  detail::upload(exec, group.items.of(terms.e), e);
  lap(exec, stopwatch, result.seconds.upload);
  linalg::gaussian_forms<Real>(exec, shape, {a, {b, row_major}, c, d, e}, forms, workspace);
  lap(exec, stopwatch, result.seconds.compute);
  detail::download(exec, forms.mean, result.mean.data() + group.items.first);
  detail::download(exec, forms.variance, result.variance.data() + group.items.first);
  detail::download(exec, forms.status, result.status.data() + group.items.first);
  lap(exec, stopwatch, result.seconds.download);
}

}  // namespace

template <class Real>
Inverted<Real> invert(Backend backend, std::span<const int> sizes, std::vector<Real> matrices,
                      const linalg::InvertOptions& options, std::int64_t group_bytes) {
  const auto groups = split(sizes, group_bytes / sizeof(Real));
  require_size("matrices", matrices.size(), groups.back().entries.end());
  Inverted<Real> result{std::move(matrices),
                        std::vector<linalg::Status>(sizes.size()),
                        std::vector<Real>(sizes.size()),
                        {}};
  on_backend(backend, [&]<class Exec>(const Exec& exec) {
    Workspace<Exec> workspace;
    for (const Group& group : groups) invert_group(exec, group, sizes, options, result, workspace);
  });
  return result;
}

template <class Real>
GaussianForms<Real> gaussian_forms(Backend backend, std::span<const int> sizes,
                                   const GaussianTerms<Real>& terms, std::int64_t group_bytes) {
  const auto groups = split(sizes, group_bytes / sizeof(Real));
  require_size("a", terms.a.size(), groups.back().rows.end());
  require_size("b", terms.b.size(), groups.back().entries.end());
  require_size("c", terms.c.size(), terms.a.size());
  require_size("d", terms.d.size(), terms.a.size());
  require_size("e", terms.e.size(), sizes.size());
  GaussianForms<Real> result{std::vector<Real>(sizes.size()),
                             std::vector<Real>(sizes.size()),
                             std::vector<linalg::Status>(sizes.size()),
                             {}};
  on_backend(backend, [&]<class Exec>(const Exec& exec) {
    Workspace<Exec> workspace;
    for (const Group& group : groups) form_group(exec, group, sizes, terms, result, workspace);
  });
  return result;
}

#define ISOKERN_INSTANTIATE(Real)                                                  \
  template Inverted<Real> invert(Backend, std::span<const int>, std::vector<Real>, \
                                 const linalg::InvertOptions&, std::int64_t);      \
  template GaussianForms<Real> gaussian_forms(Backend, std::span<const int>,       \
                                              const GaussianTerms<Real>&, std::int64_t);
ISOKERN_INSTANTIATE(float)
ISOKERN_INSTANTIATE(double)

}  // namespace isokern::jobs
