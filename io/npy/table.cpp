#include "io/npy/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/npy/header.hpp"

namespace isokern::io {
namespace {

class NpyTable final : public BinaryTable {
 public:
  NpyTable(const std::string& path, const Source::Extent& extent) : extent_(extent) {
    std::string start(std::min<std::int64_t>(extent.size, 1 << 21), '\0');
    read_at(path, extent, 0, start);
    const std::size_t size = start.size();
    Source source(path, std::move(start));
    const NpyHeader header = read_npy_header(source);
    const auto header_bytes = static_cast<std::int64_t>(size - source.peek(size).size());
    extent_.offset += header_bytes;
    const std::int64_t bytes = count_values(path, header.shape) * header.item_bytes;
    if (header_bytes + bytes > extent.size) refuse_cut_off(path);
    if (header_bytes + bytes < extent.size)
      throw InputError(path, "more follows its array; save one array to a file");

    const bool has_records = !header.fields.front().name.empty();
    if (header.shape.size() != (has_records ? 1 : 2) || header.item_bytes == 0) {
      throw InputError(path,
                       fmt::format("it is {}, expected a list of records, or an array of two axes",
                                   describe(header.shape)));
    }
    has_records ? take_records(path, header) : take_array(path, header);
    rows_at_a_time = std::max<std::int64_t>((1 << 20) / std::max<std::int64_t>(stride_, 8), 1);
  }

  [[nodiscard]] std::int64_t rows(std::size_t /*column*/) const override { return rows_; }

  void read_numbers(std::size_t column, std::int64_t first, std::span<double> values) override {
    const NpyField& field = fields_[column];
    if (!field.is_number()) {
      throw InputError(columns.path(),
                       fmt::format("column {} has the type {}, expected one number a row",
                                   columns.name(column), field.type));
    }
    load(field, first, values.size());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = field.number(&bytes_[k * stride_]);
  }

  void read_texts(std::size_t column, std::int64_t first, std::span<std::string> texts) override {
    if (fields_[column].is_array) read_numbers(column, first, {});
    load(fields_[column], first, texts.size());
    for (std::size_t k = 0; k < texts.size(); ++k)
      texts[k] = fields_[column].text(&bytes_[k * stride_]);
  }

 private:
  void take_records(const std::string& path, const NpyHeader& header) {
    fields_ = header.fields;
    rows_ = header.shape[0];
    stride_ = header.item_bytes;
    std::vector<std::string> members;
    members.reserve(fields_.size());
    for (const NpyField& field : fields_) members.push_back(field.name);
    columns = Columns(path, fields_.size(), std::move(members));
  }

  void take_array(const std::string& path, const NpyHeader& header) {
    const int axis = holds_a_column_in_each_row(header.shape[0], header.shape[1]) ? 1 : 0;
    const std::int64_t count = header.shape[1 - axis];
    if (count > 1 << 16) throw InputError(path, "it has more columns than the limit of 65,536");
    rows_ = header.shape[axis];
    const bool rows_adjoin = (axis == 0) == header.fortran_order;
    stride_ = header.item_bytes * (rows_adjoin ? 1 : count);
    for (std::int64_t k = 0; k < count; ++k) {
      fields_.emplace_back(header.fields.front()).offset =
          k * header.item_bytes * (rows_adjoin ? rows_ : 1);
    }
    columns = Columns(path, count, {});
  }

  void load(const NpyField& field, std::int64_t first, std::size_t count) {
    bytes_.resize((count - 1) * stride_ + field.bytes);
    read_at(columns.path(), extent_, first * stride_ + field.offset, bytes_);
  }

  Source::Extent extent_;  ///< Starts at the values.
  std::vector<NpyField> fields_;
  std::int64_t rows_ = 0;
  std::int64_t stride_ = 0;
  std::string bytes_;
};

}  // namespace

BinaryTables npy_tables(const std::string& path, const Source::Extent& extent) {
  BinaryTables tables;
  tables.push_back(std::make_unique<NpyTable>(path, extent));
  return tables;
}

}  // namespace isokern::io
