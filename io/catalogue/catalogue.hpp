#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/catalogue/angles.hpp"
#include "io/column.hpp"
#include "io/table/options.hpp"
#include "io/table/roles.hpp"

namespace isokern::io {

struct Catalogue;

/// What the user said of a catalogue. Columns are names, or numbers from 1; empty if not chosen.
struct CatalogueChoices {
  std::optional<AngleUnit> unit;
  std::string ra;
  std::string dec;
  std::string weight;  ///< May be "none".
  std::string patch;
  /// For messages: the option that gives `unit`, and the start of this catalogue's own options.
  std::string unit_option = "--unit";
  std::string prefix = "--";
  /// The catalogue for which the positions, or the patch, were chosen, if that is another. This one
  /// may have those columns at other numbers, and its positions under the usual names.
  const Catalogue* positions_like = nullptr;
  const Catalogue* patch_like = nullptr;
  /// If `weight` is not chosen, this catalogue is weighed as these are; see `choose_weight_column`.
  std::vector<const Catalogue*> weighed_like = {};
};

struct Catalogue {
  Column<double> ra;  ///< Degrees.
  Column<double> dec;
  Column<double> weight;            ///< Empty unless `weight_column` is set.
  std::vector<std::int32_t> patch;  ///< Indices into `patch_names`.
  std::vector<std::string> patch_names;
  std::vector<std::int64_t> skipped_rows;  ///< Counted through all its files, from 0.
  std::vector<FileReport> files;

  // These are of its first file.
  AngleUnit unit = AngleUnit::deg;  ///< That of Dec.
  bool named = false;  ///< Whether the columns below have names, not numbers or a title's words.
  std::vector<std::string> position_columns;
  std::string patch_column;
  std::string weight_column;
  std::string unused_weight_column;
};

/// Joins the rows of text tables, FITS, HDF5 and .npy files. Throws InputError.
Catalogue read_catalogue(std::span<const InputFile> files, const CatalogueChoices& choices);
inline Catalogue read_catalogue(const InputFile& file, const CatalogueChoices& choices) {
  return read_catalogue(std::span(&file, 1), choices);
}

/// Gives all the catalogues one list of patch names: whole numbers by value, and then other text.
void share_patch_names(std::span<Catalogue* const> catalogues);

}  // namespace isokern::io
