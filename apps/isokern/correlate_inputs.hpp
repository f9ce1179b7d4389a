#pragma once

#include <array>
#include <isokern/runtime/sky.hpp>
#include <optional>
#include <span>
#include <string>

#include "correlate_catalogue.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {

/// The catalogues of `correlate`, and the rules by which each follows the options of another.
class CorrelateInputs {
 public:
  enum Role { data, randoms, cross, cross_randoms, roles };

  void declare(Options& options);
  /// Throws InvalidArgument if the files and options given do not go together, or with `bins`.
  void check_usage(const sky::Bins& bins) const;
  /// Also puts each file's columns in the summary.
  void read(const sky::Bins& bins, Invocation& invocation);
  /// Throws InvalidArgument if the randoms are too few for so many patches.
  void require_rows_for(std::int64_t patches) const;
  /// Gives the rows of the files, in their order, the patches that a job has cut, if it has.
  void take_patches(std::vector<std::vector<std::int32_t>> patches);

  [[nodiscard]] bool given(Role role) const { return files_[role].given(); }
  [[nodiscard]] bool has_randoms() const { return given(randoms) || given(cross_randoms); }
  [[nodiscard]] bool has_patch_column() const { return !files_[data].patch.empty(); }
  /// Whether any catalogue is placed by RA and Dec.
  [[nodiscard]] bool has_angles() const;
  [[nodiscard]] std::span<const CatalogueFile> files() const { return files_; }
  /// A job that refers to the rows.
  [[nodiscard]] runtime::CorrelationJob job(const runtime::CorrelateOptions& options) const;

 private:
  void check_own_options(Role role) const;
  void check_positions(Role role, const sky::Bins& bins) const;
  void check_omega_m(const sky::Bins& bins) const;
  [[nodiscard]] io::CatalogueChoices choices_for(Role role, const sky::Bins& bins) const;
  /// The catalogues that `role` follows if it lacks an option of its own.
  [[nodiscard]] std::vector<Role> leaders(Role role, bool randoms_have_it, bool cross_has_it) const;
  [[nodiscard]] Role selected_like(Role role) const;
  [[nodiscard]] bool shares_randoms() const {
    return given(cross) && given(randoms) && !given(cross_randoms);
  }
  /// Makes the randoms' files those of the cross randoms too, if these take other rows or weights
  /// from them.
  void read_shared_randoms(const sky::Bins& bins, Invocation& invocation);
  void require_no_lost_weights(Role footprint, Role points) const;
  void share_patches();

  std::array<CatalogueFile, roles> files_ = {
      {{"data", "--", "the data"},
       {"randoms", "--random-", "the randoms"},
       {"cross", "--cross-", "the cross sample"},
       {"cross_randoms", "--cross-random-", "the cross randoms"}}};
  std::string first_data_;
  std::optional<double> omega_m_;
  TableArguments tables_;
};

}  // namespace isokern::cli
