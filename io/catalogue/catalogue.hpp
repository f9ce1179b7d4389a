#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/catalogue/angles.hpp"
#include "io/catalogue/selection.hpp"
#include "io/column.hpp"
#include "io/table/options.hpp"
#include "io/table/roles.hpp"

namespace isokern::io {

struct Catalogue;

/// How a catalogue places its points: by RA and Dec alone, by x, y and z, or by RA, Dec and one of
/// the last three.
enum class Coordinates { angles, xyz, distance, redshift, cz };

/// As the end of the option that chooses it.
std::string_view name(Coordinates coordinates);

/// What the user said of a catalogue. Columns are names, or numbers from 1; empty if not chosen.
struct CatalogueChoices {
  std::optional<AngleUnit> unit;
  std::string ra;
  std::string dec;
  std::string weight;  ///< May be a product, A*B, or "none".
  std::string patch;
  Coordinates coordinates = Coordinates::angles;
  /// The columns of x, y and z, which need not be chosen; or the one that goes with RA and Dec.
  std::vector<std::string> space = {};
  bool is_in_box = false;
  /// A row is read only if it meets all of these.
  std::vector<Selection> selections = {};
  /// For messages: the option that gives `unit`, and the start of this catalogue's own options.
  std::string unit_option = "--unit";
  std::string prefix = "--";
  /// The catalogue for which RA and Dec, `space`, the patch or the selections were chosen, if that
  /// is another. This one may have those columns at other numbers, and its positions under the
  /// usual names.
  const Catalogue* angles_like = nullptr;
  const Catalogue* space_like = nullptr;
  const Catalogue* patch_like = nullptr;
  const Catalogue* selected_like = nullptr;
  /// If `weight` is not chosen, this catalogue is weighed as these are; see
  /// `choose_weight_columns`.
  std::vector<const Catalogue*> weighed_like = {};
  /// Whether `weight` has the names that an earlier file was read by, which are not judged again.
  bool weight_is_settled = false;
};

/// Of the columns of position, those that its coordinates lack are empty.
struct Catalogue {
  Column<double> ra;  ///< Degrees.
  Column<double> dec;
  Column<double> distance;
  Column<double> redshift;  ///< Also from cz.
  Column<double> x;
  Column<double> y;
  Column<double> z;
  Column<double> weight;            ///< Empty unless there are `weight_columns`.
  std::vector<std::int32_t> patch;  ///< Indices into `patch_names`.
  std::vector<std::string> patch_names;
  /// For each row of all its files, whether it became a point.
  std::vector<bool> is_kept;
  std::vector<std::size_t> file_ends;  ///< The number of points after each file.
  /// These two have an entry for each table, of which a file may have several.
  std::vector<FileReport> files;
  std::vector<std::int64_t> unselected_rows;

  // These are of its first file.
  AngleUnit unit = AngleUnit::deg;  ///< That of Dec.
  bool named = false;  ///< Whether the columns below have names, not numbers or a title's words.
  std::size_t columns = 0;
  std::vector<std::string> angle_columns;
  std::vector<std::string> space_columns;
  std::vector<std::string> selected_columns;  ///< One for each selection.
  std::string patch_column;
  std::vector<std::string> weight_columns;  ///< The factors.
  std::string unused_weight_column;

  [[nodiscard]] std::size_t size() const { return ra.size() + x.size(); }
};

/// Joins the rows of text tables, FITS, HDF5 and .npy files. Throws InputError, also if the
/// selections leave no row.
Catalogue read_catalogue(std::span<const InputFile> files, const CatalogueChoices& choices);
inline Catalogue read_catalogue(const InputFile& file, const CatalogueChoices& choices) {
  return read_catalogue(std::span(&file, 1), choices);
}

/// Gives all the catalogues one list of patch names: whole numbers by value, and then other text.
void share_patch_names(std::span<Catalogue* const> catalogues);

}  // namespace isokern::io
