#include "io/lheh5/table_reader.hpp"

#include <algorithm>

#include "io/hdf5/library.hpp"

namespace isokern::io::lheh5 {
namespace {

using hdf5::checked;
using hdf5::Handle;

constexpr hsize_t most_columns = 100'000;

Handle open(const std::string& path, hid_t file, const char* name) {
  // A chunk that the cache cannot hold is unpacked again for every window.
  constexpr std::size_t chunk_cache = std::size_t{64} << 20;
  const Handle access(path, H5Pcreate(H5P_DATASET_ACCESS));
  checked(path, H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, chunk_cache, 1));
  return {path, H5Dopen2(file, name, access)};
}

}  // namespace

TableReader::TableReader(const std::string& path, hid_t file, const char* name,
                         std::span<const char* const> columns, Others others)
    : path_(path), name_(name), dataset_(open(path, file, name)) {
  hdf5::require_filters(path, dataset_);
  const std::vector<hsize_t> extents = hdf5::extents_of(path, dataset_);
  if (extents.empty() || extents.size() > 2 || extents.back() < columns.size() ||
      extents.back() > most_columns) {
    throw InputError(path, fmt::format("`{}` is no table of {} to {} columns", name, columns.size(),
                                       most_columns));
  }
  width_ = static_cast<std::int64_t>(extents.back());
  if (extents.size() == 2) rows_ = static_cast<std::int64_t>(extents.front());
  const Handle creation(path, H5Dget_create_plist(dataset_));
  if (rows_ > 0 && H5Pget_layout(creation) != H5D_VIRTUAL && H5Dget_storage_size(dataset_) == 0) {
    throw InputError(path, fmt::format("the rows of `{}` were never written; check the run", name));
  }

  const std::vector<std::string> names = column_names(columns);
  for (const char* column : columns.first(columns.size() - (others == Others::weights ? 1 : 0))) {
    places_.push_back(std::ranges::find(names, column) - names.begin());
    if (places_.back() < names.size()) continue;
    throw InputError(path, fmt::format("`{}` has no column named {}", name, column));
  }
  if (others == Others::ignored) return;
  const std::size_t nominal = places_.size();
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (std::count(places_.begin(), places_.begin() + nominal, k) > 0) continue;
    if (places_.size() > nominal) other_names_.push_back(names[k]);
    places_.push_back(k);
  }
}

std::vector<std::string> TableReader::column_names(std::span<const char* const> usual) const {
  for (const char* attribute_name : {"properties", name_.c_str()}) {
    if (H5Aexists(dataset_, attribute_name) <= 0) continue;
    const Handle attribute(path_, H5Aopen(dataset_, attribute_name, H5P_DEFAULT));
    const Handle type(path_, H5Aget_type(attribute));
    if (H5Tget_class(type) != H5T_STRING ||
        H5Sget_simple_extent_npoints(Handle(path_, H5Aget_space(attribute))) != width_) {
      throw InputError(path_, fmt::format("the attribute `{}` of `{}` does not name its {} columns",
                                          attribute_name, name_, width_));
    }
    std::vector<std::string> names(width_);
    hdf5::read_strings(path_, type, names,
                       [&](hid_t as, void* room) { checked(path_, H5Aread(attribute, as, room)); });
    return names;
  }
  std::vector<std::string> names(usual.begin(), usual.end());
  while (std::ssize(names) < width_) names.push_back(fmt::format("column_{}", names.size()));
  return names;
}

void TableReader::load(std::int64_t first, std::int64_t count) {
  if (first + count > rows_) {
    throw InputError(path_, fmt::format("`{}` has {} rows, but the events need {}", name_, rows_,
                                        first + count));
  }
  // Rows far from the last ones may be all that is wanted there.
  constexpr std::int64_t values_ahead = 1 << 14;
  const std::int64_t ahead = values_ahead / width_;
  if (first >= window_begin_ && first <= window_end_ + ahead / 16) {
    count = std::min(std::max(count, ahead), rows_ - first);
  }
  window_.resize(count * width_);
  window_begin_ = window_end_ = first;

  const hdf5::Quiet quiet;
  const Handle stored(path_, H5Dget_space(dataset_));
  const std::array<hsize_t, 2> corner{static_cast<hsize_t>(first), 0};
  const std::array<hsize_t, 2> extents{static_cast<hsize_t>(count), static_cast<hsize_t>(width_)};
  if (H5Sget_simple_extent_ndims(stored) == 2) {
    checked(path_, H5Sselect_hyperslab(stored, H5S_SELECT_SET, corner.data(), nullptr,
                                       extents.data(), nullptr));
  }
  const Handle memory(path_, H5Screate_simple(2, extents.data(), nullptr));
  checked(path_, H5Dread(dataset_, H5T_NATIVE_DOUBLE, memory, stored, H5P_DEFAULT, window_.data()));
  window_end_ += count;
}

void TableReader::read(std::int64_t first, std::int64_t count, std::vector<double>& values) {
  values.resize(count * places_.size());
  if (count == 0) return;
  if (first < window_begin_ || first + count > window_end_) load(first, count);
  auto value = values.begin();
  for (std::int64_t row = first; row < first + count; ++row) {
    for (const std::size_t place : places_)
      *value++ = window_[(row - window_begin_) * width_ + place];
  }
}

}  // namespace isokern::io::lheh5
