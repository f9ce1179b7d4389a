#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/table/angles.hpp"

namespace isokern::io {

struct Catalogue;

/// What the user said of a catalogue. Columns are names, or numbers from 1; empty if not chosen.
struct CatalogueChoices {
  std::optional<AngleUnit> unit;
  std::string ra;
  std::string dec;
  std::string weight;  ///< May be "none".
  std::string patch;
  /// The options that give this file's `unit` and `weight`, for messages.
  std::string unit_option = "--unit";
  std::string weight_option = "--weight";
  /// For a further file of a command: the first, for which `ra`, `dec` and `patch` were chosen.
  /// This file may have those columns at other numbers, and its positions under the usual names.
  const Catalogue* first = nullptr;
  /// If `weight` is not chosen, this file is weighed as these are; see `choose_weight_column`.
  std::vector<const Catalogue*> weighed_like = {};
};

struct Catalogue {
  std::vector<double> ra;  ///< Degrees.
  std::vector<double> dec;
  std::vector<double> weight;       ///< Empty unless `weight_column` is set.
  std::vector<std::int32_t> patch;  ///< Indices into `patch_names`.
  std::vector<std::string> patch_names;

  AngleUnit unit = AngleUnit::deg;  ///< That of Dec in the file.
  bool named = false;  ///< Whether the columns below have names, not numbers or a title's words.
  std::vector<std::string> position_columns;
  std::string patch_column;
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
