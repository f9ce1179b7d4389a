#include "sky_inputs.hpp"

#include <algorithm>
#include <bit>
#include <isokern/core/detail/hash.hpp>
#include <isokern/sky/mismatch.hpp>
#include <isokern/sky/patches.hpp>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

namespace isokern::runtime {
namespace {

using detail::require;

std::size_t size_of(const SkyRows& rows) { return std::max(rows.ra.size(), rows.x.size()); }

/// One column of all `files`. A file that lacks it gets `fill`, if there is one.
template <class T>
std::vector<T> join_column(std::span<const SkyRows> files, std::span<const T> SkyRows::* column,
                           const char* name, std::optional<T> fill = {}) {
  std::size_t size = 0;
  bool is_given = false;
  for (const SkyRows& file : files) {
    size += size_of(file);
    is_given |= !(file.*column).empty();
  }
  if (!is_given) return {};
  std::vector<T> all(size, fill.value_or(0));
  T* next = all.data();
  for (const SkyRows& file : files) {
    const std::span<const T> own = file.*column;
    require(own.size() == size_of(file) || (own.empty() && fill),
            "files cannot be joined: ", file.name, " has ", size_of(file), " rows, but ",
            own.size(), " of ", name);
    if (!own.empty()) fetch_bytes(std::as_bytes(own), next);
    next += size_of(file);
  }
  return all;
}

/// The order of the rows does not change it. They may be on a GPU, and are fetched in pieces.
std::uint64_t digest_of_positions(const SkyRows& rows) {
  constexpr std::size_t piece = 1 << 16;
  std::uint64_t sum = 0;
  std::vector<double> values;
  std::vector<std::uint64_t> hashes;
  for (std::size_t first = 0; first < size_of(rows); first += piece) {
    values.resize(std::min(piece, size_of(rows) - first));
    hashes.assign(values.size(), 0);
    for (const auto column :
         {rows.ra, rows.dec, rows.distance, rows.redshift, rows.x, rows.y, rows.z}) {
      if (column.size() != size_of(rows)) continue;
      fetch_bytes(std::as_bytes(column.subspan(first, values.size())), values.data());
      for (std::size_t k = 0; k < values.size(); ++k) {
        hashes[k] = detail::hashed(hashes[k], std::bit_cast<std::uint64_t>(values[k] + 0.0));
      }
    }
    sum = std::accumulate(hashes.begin(), hashes.end(), sum);
  }
  return sum;
}

void require_consistent(const CorrelationJob& job, const sky::Bins& bins) {
  const CorrelateOptions& options = job.options;
  require(!options.self_pairs || bins.mode() == sky::Mode::theta,
          "self_pairs is only for bins of angle");
  if (job.second) {
    require(job.first.randoms || !job.second->randoms ||
                options.estimator == sky::Estimator::davis_peebles,
            "the cross sample has randoms, but the first has none; only the estimator "
            "davis-peebles can do without them");
    require(!options.self_pairs, "a cross-correlation has no self-pairs");
  }
  if (options.jackknife) {
    require(*options.jackknife >= 2, "a jackknife needs at least 2 patches, not ",
            *options.jackknife);
  }
  const std::set<std::string> names(job.patch_names.begin(), job.patch_names.end());
  require(names.size() == job.patch_names.size(), "two patches have the same name");
}

}  // namespace

void require_no_copies(std::span<const SkyRows> files) {
  std::map<std::uint64_t, const SkyRows*> seen;
  for (const SkyRows& file : files) {
    if (size_of(file) == 0 || std::ranges::count(files, size_of(file), size_of) == 1) continue;
    const auto [known, is_new] = seen.try_emplace(digest_of_positions(file), &file);
    if (!is_new) sky::detail::refuse_copy(file.name, known->second->name);
  }
}

void require_randoms_for_jackknife(bool has_randoms, const sky::Bins& bins) {
  require(has_randoms, "a jackknife needs randoms",
          bins.space().box ? ", in a box too: against an analytic RR, the estimates that leave out "
                             "a patch scatter far too much"
                           : "");
}

JoinedRows::JoinedRows(std::span<const SkyRows> files) : rows_(files.front()) {
  if (files.size() == 1) return;
  for (const SkyRows& file : files) {
    require(file.sorted == nullptr,
            "sorted catalogues cannot be joined; give their columns, or for randoms split_randoms");
    require(file.omega_m == rows_.omega_m, "files cannot be joined: they differ in omega_m");
  }
  const auto join = [&](std::span<const double> SkyRows::* column, const char* name,
                        std::optional<double> fill = {}) {
    rows_.*column = columns_.emplace_back(join_column(files, column, name, fill));
  };
  join(&SkyRows::ra, "ra");
  join(&SkyRows::dec, "dec");
  join(&SkyRows::distance, "distance");
  join(&SkyRows::redshift, "redshift");
  join(&SkyRows::x, "x");
  join(&SkyRows::y, "y");
  join(&SkyRows::z, "z");
  join(&SkyRows::weight, "weight", 1);
  rows_.patch = patches_ = join_column(files, &SkyRows::patch, "patch");
}

SkyInputs::SkyInputs(const CorrelationJob& job, const sky::Bins& bins) {
  require_consistent(job, bins);
  add_sample(job.first, data, randoms, job.options.split_randoms);
  if (job.second) add_sample(*job.second, cross, cross_randoms, job.options.split_randoms);
  const std::size_t own = files[randoms].size();
  const std::size_t other = files[cross_randoms].size();
  require(own == other || std::min(own, other) <= 1, "split randoms are paired file by file, but ",
          "the first sample has ", own, " and the cross sample ", other);

  if (!job.options.jackknife) {
    number_patches(job.patch_names);
    return;
  }
  for (const std::vector<SkyRows>& role : files) {
    for (const SkyRows& rows : role) {
      require(rows.sorted == nullptr,
              "a sorted catalogue has the patches that it was made with; give each its `patch`, or "
              "give the columns themselves with `jackknife`");
      require(rows.patch.empty(), "give a number of patches or each row's patch, not both");
    }
  }
}

void SkyInputs::add_sample(const SkySample& sample, Role points, Role footprint, bool split) {
  require(sample.randoms || sample.more_randoms.empty(),
          "a sample has more_randoms, but no randoms");
  add_files(points, sample.data, sample.more_data, false);
  if (sample.randoms) add_files(footprint, *sample.randoms, sample.more_randoms, split);
}

void SkyInputs::add_files(Role role, const SkyRows& first, std::span<const SkyRows> more,
                          bool split) {
  constexpr std::array whose{"data", "randoms", "cross sample", "cross randoms"};
  std::vector<SkyRows>& own = files[role] = {first};
  own.insert(own.end(), more.begin(), more.end());
  for (std::size_t k = 0; k < own.size(); ++k) {
    if (own[k].name.empty())
      own[k].name = "file " + std::to_string(k + 1) + " of the " + whose[role];
  }
  if (split) return;  // Their digests come with sorting them.
  require_no_copies(own);
  own = {joined_.emplace_back(own).rows()};
}

void SkyInputs::number_patches(const std::vector<std::string>& names) {
  labels = names;
  std::vector<SkyRows*> labelled;
  for (std::vector<SkyRows>& role : files) {
    for (SkyRows& rows : role) {
      if (rows.sorted != nullptr) return;  // Its numbers stand, and so must the others'.
      if (!rows.patch.empty()) labelled.push_back(&rows);
    }
  }
  std::unordered_map<std::int32_t, std::int32_t> number_of;
  for (SkyRows* rows : labelled) {
    rows->patch = numbers_.emplace_back(fetch(rows->patch));
    for (const std::int32_t label : rows->patch) {
      if (!number_of.try_emplace(label).second) continue;
      require(number_of.size() <= sky::max_patches,
              "the rows have more different patches than the ", "limit of ", sky::max_patches);
      require(names.empty() || (label >= 0 && label < std::ssize(names)), "a row has patch ", label,
              ", but there are ", names.size(), " names");
    }
  }
  std::set<std::int32_t> in_order;
  for (const auto& entry : number_of) in_order.insert(entry.first);
  labels.clear();
  for (const std::int32_t label : in_order) {
    number_of[label] = static_cast<std::int32_t>(labels.size());
    labels.push_back(names.empty() ? std::to_string(label) : names[label]);
  }
  for (std::vector<std::int32_t>& column : numbers_) {
    for (std::int32_t& patch : column) patch = number_of[patch];
  }
}

}  // namespace isokern::runtime
