#pragma once

#include <isokern/runtime/sky.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "io/catalogue/catalogue.hpp"
#include "options.hpp"

namespace isokern::cli {

/// What the user said of where a catalogue has its positions.
struct PositionOptions {
  std::string ra = {};
  std::string dec = {};
  std::optional<io::AngleUnit> unit = {};
  /// The values of --xyz, --distance, --redshift and --cz, of which one may be given.
  std::map<io::Coordinates, std::vector<std::string>> space = {};

  [[nodiscard]] bool has_angles() const { return !ra.empty() || !dec.empty(); }
};

/// One catalogue of `correlate`: what the user said of it, and then its rows.
struct CatalogueFile {
  std::string role;    ///< Its name in the summary and among the patch labels.
  std::string prefix;  ///< Of its own options.
  std::string whose;   ///< For their help.
  std::vector<std::string> paths = {};
  PositionOptions positions = {};
  std::string patch = {};
  std::string weight = {};
  std::vector<std::string> select = {};
  io::Catalogue rows = {};

  [[nodiscard]] bool given() const { return !paths.empty(); }
  /// For messages.
  [[nodiscard]] const std::string& path() const { return paths.front(); }

  /// `followed` says whose weights and selection it takes by default; null for the data.
  void declare(Options& options, const char* followed);
  /// Those of its own option. Throws InvalidArgument for a bad one.
  [[nodiscard]] std::vector<io::Selection> selections() const;
  /// Says in the summary how its rows were read, and warns of a file that gave none.
  void summarise(const io::CatalogueChoices& choices, Invocation& invocation) const;

  /// These refer to `rows`: to all of them, and to those of each file. `split` throws
  /// InvalidArgument if a file gave none.
  [[nodiscard]] runtime::SkyRows joined(std::optional<double> omega_m) const;
  [[nodiscard]] std::vector<runtime::SkyRows> by_file(std::optional<double> omega_m) const;
  [[nodiscard]] std::vector<runtime::SkyRows> split(std::optional<double> omega_m) const;
};

}  // namespace isokern::cli
