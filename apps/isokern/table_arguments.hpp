#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "io/table/options.hpp"
#include "io/table/roles.hpp"
#include "options.hpp"

namespace isokern::cli {

/// The options that overrule what is detected of a command's files. Each may be given several
/// times, and as FILE=VALUE for one file.
class TableArguments {
 public:
  /// Those that suit any text.
  void declare_for_text(Options& options);
  /// Those and the ones for tables with columns.
  void declare(Options& options);
  void declare_hdu(Options& options);
  void declare_date_format(Options& options);

  /// Throws InvalidArgument for a bad value.
  [[nodiscard]] io::InputFile file(const std::string& path, Invocation& invocation) const;
  /// For files whose rows are joined. Refuses one that is given twice.
  [[nodiscard]] std::vector<io::InputFile> files(std::span<const std::string> paths,
                                                 Invocation& invocation) const;

 private:
  void add(Options& options, const std::string& name, const std::string& placeholder,
           const std::string& help);
  /// The values of an option that hold for `path`: the general ones, and then its own.
  [[nodiscard]] std::vector<std::string> values(const std::string& name, const std::string& path,
                                                const Invocation& invocation) const;

  std::map<std::string, std::vector<std::string>> given_;
  bool skip_missing_ = false;
};

/// Declares the option that chooses the columns for `role`.
void declare_role(Options& options, io::ColumnChoices& choices, const std::string& role,
                  const std::string& help);
/// Declares one option, ROLE=COL,..., for all the roles of a table.
void declare_roles(Options& options, const std::string& name, io::ColumnChoices& choices,
                   const std::string& help);

/// Gives the files' warnings, and says in the summary which column took which role in each.
void summarise_files(std::span<const io::FileReport> files, const std::string& holding,
                     Invocation& invocation);

}  // namespace isokern::cli
