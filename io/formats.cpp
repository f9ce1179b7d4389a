#include "io/formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view name;
  std::string_view cure;  ///< {0} stands for the file.
};

constexpr Signature foreign[] = {
    {0, "PAR1\x15", "Parquet",
     "in Python, pandas.read_parquet(\"{0}\") is a table that isokern takes, and its "
     ".to_csv(\"table.csv\") writes one for this program"},
    {0, "ARROW1\0"sv, "Arrow (Feather)",
     "pandas.read_feather(\"{0}\").to_csv(\"table.csv\") converts it"},
    {0, "root\0"sv, "ROOT",
     "read it with uproot, and save awkward.to_dataframe(arrays) with to_csv"},
    {0,
     "\xFD"
     "7zXZ",
     "xz", "unpack it with `xz -d`, or pipe `xzcat` into the input -"},
    {4, "1AY&SY", "bzip2", "unpack it with `bzip2 -d`, or pipe `bzcat` into the input -"},
    {0, "\x28\xB5\x2F\xFD", "Zstandard",
     "unpack it with `zstd -d`, or pipe `zstdcat` into the input -"},
    {0, "\x04\x22\x4D\x18", "LZ4", "unpack it with `lz4 -d`"},
    {0, "\x1F\x9D", "compress (.Z)", "unpack it with `gzip -d`"},
    {0, "7z\xBC\xAF", "7-Zip", "unpack it"},
    {257, "ustar\0"sv, "tar", "unpack it"},
    {257, "ustar  \0"sv, "tar", "unpack it"},
    {0, "PK\x03\x04", "zip (as .xlsx, .ods and .npz are)", "unpack it, or save the table as CSV"},
    {0, "\xD0\xCF\x11\xE0", "Excel (.xls)", "save the sheet as CSV"},
    {0, "SQLite format 3\0"sv, "SQLite", "export the table with `sqlite3 -header -csv`"},
    {0, "CDF\x01", "netCDF",
     "xarray.open_dataset(\"{0}\").to_dataframe().to_csv(\"table.csv\") converts it"},
    {0, "CDF\x02", "netCDF",
     "xarray.open_dataset(\"{0}\").to_dataframe().to_csv(\"table.csv\") converts it"},
    {0, "\x80\x04\x95", "Python's pickle", "save the table with to_csv"},
    {0, "\x80\x05\x95", "Python's pickle", "save the table with to_csv"},
    {0, "MATLAB 5.0 MAT", "MATLAB's", "save the table with writetable"},
    {0, "MATLAB 7.3 MAT", "MATLAB's", "save the table with writetable"}};

constexpr std::string_view known_extensions[] = {
    "7z",  "arrow", "bz2",  "csv",   "db",     "ecsv", "feather", "fit",     "fits", "fz",
    "h5",  "hdf",   "hdf5", "hepmc", "html",   "jpg",  "json",    "jsonl",   "lhe",  "lheh5",
    "lz4", "mat",   "mats", "nc",    "npy",    "npz",  "ods",     "parquet", "pdf",  "pickle",
    "pkl", "png",   "pq",   "root",  "sqlite", "svg",  "tar",     "tgz",     "tsv",  "vot",
    "xls", "xlsx",  "xml",  "xz",    "yaml",   "yml",  "zip",     "zst"};

[[noreturn]] void refuse(const std::string& path, std::string_view format, std::string_view cure) {
  throw InputError(path, fmt::format("its format is {}, which is not read here; {}", format, cure));
}

}  // namespace

Format recognise(const std::string& path, std::string_view start) {
  for (const auto& [offset, bytes, name, cure] : foreign) {
    if (start.size() < offset || !start.substr(offset).starts_with(bytes)) continue;
    refuse(path, name, fmt::format(fmt::runtime(cure), path));
  }
  if (start.starts_with("SIMPLE  =")) return Format::fits;
  if (start.starts_with("\x89HDF\r\n")) return Format::hdf5;
  return start.starts_with("\x93NUMPY") ? Format::npy : Format::text;
}

void require_plain_text(const std::string& path, std::string_view start) {
  constexpr std::string_view cure = "save the table as CSV";
  switch (recognise(path, start)) {
    case Format::fits: refuse(path, "FITS", cure);
    case Format::hdf5: refuse(path, "HDF5", cure);
    case Format::npy: refuse(path, "NumPy's .npy", cure);
    case Format::text: break;
  }
  std::string visible(start);
  std::erase_if(visible, [](unsigned char c) { return c <= ' ' || c >= 0x80; });
  if (visible.starts_with("<?xml") || visible.starts_with("<VOTABLE")) {
    refuse(path, "XML, such as a VOTable", cure);
  }
  if (visible.starts_with("{\"") || visible.starts_with("[{\"")) refuse(path, "JSON", cure);
  if (visible.starts_with("<!") || visible.starts_with("<html")) refuse(path, "HTML", cure);
  if (visible.starts_with("<LesHouches")) refuse(path, "Les Houches events", "unweight reads it");
}

void require_fitting_name(const std::string& path, std::span<const std::string_view> written) {
  std::filesystem::path name = path;
  if (name.extension() == ".gz") name = name.stem();
  const std::string extension = name_key(name.extension().string());
  detail::require(
      std::ranges::count(known_extensions, extension) == 0 ||
          std::ranges::count(written, extension) > 0,
      "the name ", path, " promises .", extension, ", which is not written here; end it in .",
      fmt::format("{}", fmt::join(written, " or .")), ", with .gz after that to compress it");
}

}  // namespace isokern::io
