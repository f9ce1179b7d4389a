#pragma once

#include <array>
#include <isokern/runtime/sky.hpp>
#include <optional>
#include <span>
#include <string>

#include "invocation.hpp"
#include "io/catalogue/catalogue.hpp"
#include "options.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {

/// One catalogue of `correlate`: what the user said of it, and then its rows.
struct CatalogueFile {
  std::string role;    ///< Its name in the summary and among the patch labels.
  std::string prefix;  ///< Of its own options.
  std::string whose;   ///< For their help.
  std::vector<std::string> paths = {};
  std::string ra = {};
  std::string dec = {};
  std::string patch = {};
  std::string weight = {};
  std::optional<io::AngleUnit> unit = {};
  io::Catalogue rows = {};

  [[nodiscard]] bool given() const { return !paths.empty(); }
  /// For messages.
  [[nodiscard]] const std::string& path() const { return paths.front(); }
};

/// The catalogues of `correlate`, and the options that say how each is read.
class CorrelateInputs {
 public:
  enum Role { data, randoms, cross, cross_randoms, roles };

  void declare(Options& options);
  /// Throws InvalidArgument if the files and options given do not go together.
  void check_usage() const;
  /// Also puts each file's columns in the summary.
  void read(Invocation& invocation);
  /// Throws InvalidArgument if the randoms are too few for so many patches.
  void require_rows_for(std::int64_t patches) const;
  /// Gives the rows of the files, in their order, the patches that a job has cut, if it has.
  void take_patches(std::vector<std::vector<std::int32_t>> patches);

  [[nodiscard]] bool given(Role role) const { return files_[role].given(); }
  [[nodiscard]] bool has_patch_column() const { return !files_[data].patch.empty(); }
  [[nodiscard]] std::span<const CatalogueFile> files() const { return files_; }
  /// A job that refers to the rows.
  [[nodiscard]] runtime::CorrelationJob job() const;

 private:
  [[nodiscard]] io::CatalogueChoices choices_for(Role role) const;
  [[nodiscard]] std::vector<const io::Catalogue*> weighed_like(Role role) const;
  [[nodiscard]] bool shares_randoms() const {
    return given(cross) && given(randoms) && !given(cross_randoms);
  }
  /// Makes the randoms' file that of the cross randoms too, if these take other weights from it.
  void weigh_shared_randoms(Invocation& invocation);
  void require_no_lost_weights(Role footprint, Role points) const;
  void share_patches();

  std::array<CatalogueFile, roles> files_ = {
      {{"data", "--", "the data"},
       {"randoms", "--random-", "the randoms"},
       {"cross", "--cross-", "the cross sample"},
       {"cross_randoms", "--cross-random-", "the cross randoms"}}};
  std::string first_data_;
  TableArguments tables_;
};

}  // namespace isokern::cli
