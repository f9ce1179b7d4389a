#include "io/fits/fits.hpp"

#include <fitsio.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <filesystem>

#include "io/error.hpp"
#include "io/source.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {

bool is_fits(const std::string& path) {
  constexpr std::string_view signature = "SIMPLE  =";
  std::array<char, signature.size()> start{};
  std::error_code absent;
  if (std::filesystem::is_regular_file(path, absent)) Source(path).read(start);
  return std::string_view(start.data(), start.size()) == signature;
}

struct FitsTable::Handle {
  fitsfile* file = nullptr;

  ~Handle() {
    int ignored = 0;
    if (file != nullptr) fits_close_file(file, &ignored);
  }
};

FitsTable::FitsTable(std::string path, const std::function<bool(const Columns&)>& wanted)
    : path_(std::move(path)), handle_(std::make_shared<Handle>()) {
  int status = 0;
  // Unlike fits_open_file, this takes brackets and "://" in a name literally.
  check(fits_open_diskfile(&handle_->file, path_.c_str(), READONLY, &status));
  int units = 0;
  check(fits_get_num_hdus(handle_->file, &units, &status));
  int first_table = 0;
  for (int number = 2; number <= units; ++number) {
    if (!enter(number)) continue;
    if (wanted(columns_)) return;
    if (first_table == 0) first_table = number;
  }
  if (first_table == 0) throw InputError(path_, "this FITS file holds no table, or is cut short");
  enter(first_table);
}

bool FitsTable::enter(int number) {
  int status = 0;
  int type = 0;
  check(fits_movabs_hdu(handle_->file, number, &type, &status));
  if (type == IMAGE_HDU) return false;
  int count = 0;
  LONGLONG rows = 0;
  fits_get_num_cols(handle_->file, &count, &status);
  check(fits_get_num_rowsll(handle_->file, &rows, &status));
  std::vector<std::string> names(count);
  for (int column = 0; column < count; ++column) names[column] = keyword("TTYPE", column);
  columns_ = Columns(path_, count, std::move(names));
  rows_ = rows;
  return true;
}

void FitsTable::check(int status) const {
  if (status == 0) return;
  char message[FLEN_STATUS];
  fits_get_errstatus(status, message);
  const bool short_file = status == END_OF_FILE || status == READ_ERROR;
  throw InputError(path_, fmt::format("cannot read it as FITS: {}{}", message,
                                      short_file ? "; it may be cut short, so copy it again" : ""));
}

std::string FitsTable::keyword(const char* stem, std::size_t column) const {
  char value[FLEN_VALUE] = "";
  int absent = 0;
  fits_read_key_str(handle_->file, fmt::format("{}{}", stem, column + 1).c_str(), value, nullptr,
                    &absent);
  return std::string(trim(value));
}

double FitsTable::number(std::size_t column) {
  Chunk& chunk = chunks_[column];
  if (row_ >= chunk.first_row + std::ssize(chunk.values)) {
    const int number = static_cast<int>(column) + 1;
    int status = 0;
    int type = 0;
    long repeat = 0;
    long buffered_rows = 0;
    fits_get_coltype(handle_->file, number, &type, &repeat, nullptr, &status);
    check(fits_get_rowsize(handle_->file, &buffered_rows, &status));
    if (repeat != 1 || type < 0 || type == TSTRING || type == TCOMPLEX || type == TDBLCOMPLEX) {
      throw InputError(path_, fmt::format("column {} has format {}, expected one number a row",
                                          columns_.name(column), keyword("TFORM", column)));
    }
    chunk.first_row = row_;
    chunk.values.resize(std::min<std::int64_t>(buffered_rows, rows_ - row_));
    double undefined = NAN;
    int any_undefined = 0;
    check(fits_read_col(handle_->file, TDOUBLE, number, row_ + 1, 1, std::ssize(chunk.values),
                        &undefined, chunk.values.data(), &any_undefined, &status));
  }
  const double value = chunk.values[row_ - chunk.first_row];
  if (!std::isfinite(value)) fail(column, "is not a finite number; remove the row");
  return value;
}

std::string FitsTable::text(std::size_t column) const {
  const int number = static_cast<int>(column) + 1;
  int status = 0;
  int type = 0;
  int any_undefined = 0;
  check(fits_get_eqcoltype(handle_->file, number, &type, nullptr, nullptr, &status));
  // As text, cfitsio would give a number in its display format, which may round it or show stars.
  const auto exact = [&](int as, auto value) {
    check(fits_read_col(handle_->file, as, number, row_ + 1, 1, 1, nullptr, &value, &any_undefined,
                        &status));
    return fmt::format("{}", value);
  };
  if (type == TLONGLONG) return exact(type, LONGLONG{});
  if (type == TULONGLONG) return exact(type, ULONGLONG{});
  if (type != TSTRING && type != TLOGICAL && type > 0 && type <= TDOUBLE)
    return exact(TDOUBLE, 0.0);
  int width = 0;
  check(fits_get_col_display_width(handle_->file, number, &width, &status));
  std::string value(width + FLEN_VALUE, '\0');
  char* cell = value.data();
  check(fits_read_col(handle_->file, TSTRING, number, row_ + 1, 1, 1, nullptr,
                      static_cast<void*>(&cell), &any_undefined, &status));
  return std::string(trim(cell));
}

void FitsTable::fail(std::size_t column, std::string_view complaint) const {
  throw InputError(path_, fmt::format("row {}: column {}: '{}' {}", row_ + 1, columns_.name(column),
                                      text(column), complaint));
}

}  // namespace isokern::io
