#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/angles.hpp"

namespace isokern::io {

/// What the user said of a catalogue. Columns are names, or numbers from 1; empty if not chosen.
struct CatalogueChoices {
  std::optional<AngleUnit> unit;
  std::string ra;
  std::string dec;
  std::string weight;
  std::string patch;
  /// A further file of a command may lack the chosen `ra` and `dec`, and randoms `weight` too.
  bool positions_optional = false;
  bool weight_optional = false;
};

struct Catalogue {
  std::vector<double> ra;  ///< Degrees.
  std::vector<double> dec;
  std::vector<double> weight;       ///< Empty unless `weight_column` is set.
  std::vector<std::int32_t> patch;  ///< Indices into `patch_names`.
  std::vector<std::string> patch_names;

  AngleUnit unit = AngleUnit::deg;  ///< That of Dec in the file.
  std::vector<std::string> position_columns;
  std::string weight_column;
  std::string unused_weight_column;
  std::vector<std::string>
      doubts;  ///< Signs that the file was misread, each with its file and cure.
};

/// Reads a text table or a FITS file. Throws InputError.
Catalogue read_catalogue(const std::string& path, const CatalogueChoices& choices);

/// Gives all the catalogues one list of patch names: whole numbers by value, and then other text.
void share_patch_names(std::span<Catalogue* const> catalogues);

}  // namespace isokern::io
