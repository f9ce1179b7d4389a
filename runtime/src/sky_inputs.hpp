#pragma once

// A correlation's catalogues as they are to be sorted: files joined, and patches numbered alike.

#include <deque>
#include <isokern/runtime/sky.hpp>

namespace isokern::runtime {

/// Several files of rows as one. It keeps a copy on the host, unless there is only one.
class JoinedRows {
 public:
  explicit JoinedRows(std::span<const SkyRows> files);
  JoinedRows(const JoinedRows&) = delete;
  JoinedRows& operator=(const JoinedRows&) = delete;

  [[nodiscard]] const SkyRows& rows() const { return rows_; }

 private:
  SkyRows rows_;
  std::deque<std::vector<double>> columns_;
  std::vector<std::int32_t> patches_;
};

class SkyInputs {
 public:
  /// Throws InvalidArgument for a job whose parts do not go together.
  SkyInputs(const CorrelationJob& job, const sky::Bins& bins);

  /// The files of the first data, of its randoms, and of the second sample likewise. Only split
  /// randoms have several, and a part that the job lacks has none.
  enum Role { data, randoms, cross, cross_randoms };
  std::array<std::vector<SkyRows>, 4> files;
  /// Of each patch number; empty if the numbers are the labels.
  std::vector<std::string> labels;

 private:
  void add_sample(const SkySample& sample, Role points, Role footprint, bool split);
  void add_files(Role role, const SkyRows& first, std::span<const SkyRows> more, bool split);
  void number_patches(const std::vector<std::string>& names);

  std::deque<JoinedRows> joined_;
  std::deque<std::vector<std::int32_t>> numbers_;
};

}  // namespace isokern::runtime
