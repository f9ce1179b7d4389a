#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace isokern::io::lheh5 {

/// One dataset of an LHEH5 file, through a window of its rows. One with a single axis is one row.
/// Make and destroy it in the scope of an hdf5::Quiet.
class TableReader {
 public:
  enum class Others {
    ignored,
    weights  ///< The last column that is asked for is the nominal weight, and the others follow.
  };

  /// The `columns` are found by name, or by place if the dataset has no names.
  TableReader(const std::string& path, hid_t file, const char* name,
              std::span<const char* const> columns, Others others = Others::ignored);

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<std::string>& other_names() const { return other_names_; }

  /// Sets `values` to those columns of `count` rows.
  void read(std::int64_t first, std::int64_t count, std::vector<double>& values);

 private:
  [[nodiscard]] std::vector<std::string> column_names(std::span<const char* const> usual) const;
  void load(std::int64_t first, std::int64_t count);

  std::string path_;
  std::string name_;
  hdf5::Handle dataset_;
  std::int64_t rows_ = 1;
  std::int64_t width_ = 0;
  std::vector<std::size_t> places_;
  std::vector<std::string> other_names_;
  std::vector<double> window_;
  std::int64_t window_begin_ = 0;
  std::int64_t window_end_ = 0;
};

}  // namespace isokern::io::lheh5
