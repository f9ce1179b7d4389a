#include "io/fits/fits.hpp"

#include <fitsio.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/table/cells.hpp"
#include "io/temporary.hpp"

namespace isokern::io {
namespace {

class FitsFile {
 public:
  /// cfitsio reads meanings into a name, such as those of `~`, `[1]` and `.Z`, so it never sees
  /// one.
  FitsFile(std::string path, int descriptor) : path_(std::move(path)) {
    int status = 0;
    check(fits_open_diskfile(&file_, name_of_descriptor(descriptor).c_str(), READONLY, &status));
  }
  FitsFile(const FitsFile&) = delete;
  FitsFile& operator=(const FitsFile&) = delete;
  ~FitsFile() {
    int ignored = 0;
    fits_close_file(file_, &ignored);
  }

  [[nodiscard]] fitsfile* get() const { return file_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  void check(int status) const {
    if (status == 0) return;
    char message[FLEN_STATUS];
    fits_get_errstatus(status, message);
    const bool short_file = status == END_OF_FILE || status == READ_ERROR;
    throw InputError(path_,
                     fmt::format("cannot read it as FITS: {}{}", message,
                                 short_file ? "; it may be cut short, so copy it again" : ""));
  }

  /// Goes to a header-data unit, of which the primary one is 0. False if it is no table.
  bool enter(int unit) const {  // NOLINT(*-nodiscard)
    int status = 0;
    int type = 0;
    check(fits_movabs_hdu(file_, unit + 1, &type, &status));
    return type != IMAGE_HDU;
  }

  /// Empty if the unit lacks it.
  [[nodiscard]] std::string keyword(const std::string& name) const {
    char value[FLEN_VALUE] = "";
    int absent = 0;
    fits_read_key_str(file_, name.c_str(), value, nullptr, &absent);
    return std::string(trim(value));
  }
  [[nodiscard]] std::string keyword(const char* stem, std::size_t column) const {
    return keyword(fmt::format("{}{}", stem, column + 1));
  }

 private:
  std::string path_;
  fitsfile* file_ = nullptr;
};

class FitsTable final : public BinaryTable {
 public:
  FitsTable(std::shared_ptr<FitsFile> file, int unit) : file_(std::move(file)), unit_(unit) {
    int status = 0;
    int count = 0;
    long buffered_rows = 0;
    fits_get_num_cols(file_->get(), &count, &status);
    fits_get_rowsize(file_->get(), &buffered_rows, &status);
    file_->check(fits_get_num_rowsll(file_->get(), &rows_, &status));
    rows_at_a_time = std::max(buffered_rows, 1L);
    std::vector<std::string> types(count);
    std::vector<std::string> units(count);
    for (int k = 0; k < count; ++k) {
      types[k] = file_->keyword("TTYPE", k);
      units[k] = file_->keyword("TUNIT", k);
      if (units[k].empty()) units[k] = file_->keyword("TCUNI", k);
    }
    columns = Columns(file_->path(), count, std::move(types), std::move(units));
    names = {std::to_string(unit)};
    if (std::string name = file_->keyword("EXTNAME"); !name.empty())
      names.push_back(std::move(name));
  }

  [[nodiscard]] std::int64_t rows(std::size_t /*column*/) const override { return rows_; }

  void read_numbers(std::size_t column, std::int64_t first, std::span<double> values) override {
    const int type = type_of(column);
    if (type == TSTRING || type == TLOGICAL) refuse(column, "one number");
    double undefined = NAN;
    int any_undefined = 0;
    int status = 0;
    file_->check(fits_read_col(file_->get(), TDOUBLE, static_cast<int>(column) + 1, first + 1, 1,
                               std::ssize(values), &undefined, values.data(), &any_undefined,
                               &status));
  }

  void read_texts(std::size_t column, std::int64_t first, std::span<std::string> texts) override {
    // As text, cfitsio would give a number in its display format, which may round it or show stars.
    switch (const int type = type_of(column)) {
      case TLONGLONG: return read_as<LONGLONG>(type, column, first, texts);
      case TULONGLONG: return read_as<ULONGLONG>(type, column, first, texts);
      case TLOGICAL: return read_as<signed char>(type, column, first, texts);
      case TSTRING: return read_strings(column, first, texts);
      default: return read_as<double>(TDOUBLE, column, first, texts);
    }
  }

 private:
  [[noreturn]] void refuse(std::size_t column, std::string_view expected) const {
    throw InputError(file_->path(),
                     fmt::format("column {} has format {}, expected {} a row", columns.name(column),
                                 file_->keyword("TFORM", column), expected));
  }

  /// Refuses bits, complex numbers and arrays.
  [[nodiscard]] int type_of(std::size_t column) const {
    file_->enter(unit_);
    int status = 0;
    int stored = 0;
    int scaled = 0;
    long repeat = 0;
    long width = 0;
    fits_get_coltype(file_->get(), static_cast<int>(column) + 1, &stored, &repeat, &width, &status);
    file_->check(fits_get_eqcoltype(file_->get(), static_cast<int>(column) + 1, &scaled, nullptr,
                                    nullptr, &status));
    const bool is_one = repeat == 1 || (stored == TSTRING && repeat == width);
    if (!is_one || stored <= TBIT || stored == TCOMPLEX || stored == TDBLCOMPLEX)
      refuse(column, "one number or name");
    return scaled;
  }

  template <class T>
  void read_as(int type, std::size_t column, std::int64_t first, std::span<std::string> texts) {
    std::vector<T> values(texts.size());
    std::vector<char> is_null(texts.size());
    int any_null = 0;
    int status = 0;
    file_->check(fits_read_colnull(file_->get(), type, static_cast<int>(column) + 1, first + 1, 1,
                                   std::ssize(texts), values.data(), is_null.data(), &any_null,
                                   &status));
    for (std::size_t k = 0; k < texts.size(); ++k)
      texts[k] = is_null[k] != 0 ? "" : fmt::format("{}", values[k]);
  }

  void read_strings(std::size_t column, std::int64_t row, std::span<std::string> texts) {
    const int number = static_cast<int>(column) + 1;
    int status = 0;
    long width = 0;
    file_->check(fits_get_coltype(file_->get(), number, nullptr, nullptr, &width, &status));
    std::string room(width + FLEN_VALUE, '\0');
    for (std::string& text : texts) {
      char* cell = room.data();
      int any_null = 0;
      file_->check(fits_read_col(file_->get(), TSTRING, number, ++row, 1, 1, nullptr,
                                 static_cast<void*>(&cell), &any_null, &status));
      text = trim(cell);
    }
  }

  std::shared_ptr<FitsFile> file_;
  int unit_;
  LONGLONG rows_ = 0;
};

}  // namespace

BinaryTables fits_tables(const std::string& path, int descriptor) {
  const auto file = std::make_shared<FitsFile>(path, descriptor);
  int status = 0;
  int units = 0;
  file->check(fits_get_num_hdus(file->get(), &units, &status));
  BinaryTables tables;
  for (int unit = 1; unit < units; ++unit) {
    if (file->enter(unit)) tables.push_back(std::make_unique<FitsTable>(file, unit));
  }
  // cfitsio stops in silence at anything that is no whole extension.
  LONGLONG end = 0;
  file->check(fits_get_hduaddrll(file->get(), nullptr, nullptr, &end, &status));
  std::string next(8, '\0');
  if (pread(descriptor, next.data(), next.size(), end) > 0 &&
      (next == "SIMPLE  " || next == "XTENSION")) {
    throw InputError(path, next == "XTENSION"
                               ? "its last extension is cut short or damaged; copy it again"
                               : "it is several FITS files joined with cat; give them one by one");
  }
  if (tables.empty()) throw InputError(path, "this FITS file holds no table, or is cut short");
  return tables;
}

}  // namespace isokern::io
