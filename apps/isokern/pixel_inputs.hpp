#pragma once

#include <optional>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "io/pixel/files.hpp"
#include "io/pixel/particles.hpp"
#include "options.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {

enum class InputKind { digis, hits, raw };

/// The events of `pixel` and their truth, and the options that say how each file is read.
class PixelInputs {
 public:
  /// `tables` must outlive this.
  explicit PixelInputs(const TableArguments& tables) : tables_(tables) {}

  void declare(Options& options);

  [[nodiscard]] bool has_particles() const { return !particles_.empty(); }
  /// Whether the user has said that ADC counts are meant as charges.
  [[nodiscard]] bool chooses_adc() const;

  [[nodiscard]] io::PixelFiles files(Invocation& invocation) const;
  /// Unless they are raw, it opens the first of them.
  [[nodiscard]] InputKind kind_of(io::PixelFiles& files, bool has_cabling) const;
  /// Those of --particles, or else TrackML's beside each file; nothing if there are none.
  [[nodiscard]] std::unique_ptr<io::ParticleFiles> read_particles(const io::PixelFiles& files,
                                                                  Invocation& invocation) const;

 private:
  void declare_columns(Options& options);
  /// The files that lie beside those of cells or hits under TrackML's names.
  [[nodiscard]] std::vector<std::string> files_beside() const;

  const TableArguments& tables_;
  std::vector<std::string> inputs_;
  std::vector<std::string> links_;
  std::vector<std::string> particles_;
  std::vector<std::string> trackml_hits_;
  std::vector<std::string> trackml_particles_;
  std::optional<InputKind> kind_;
  io::RowOptions row_options_;
  io::ColumnChoices link_columns_{"--link-{}-column"};
  io::ColumnChoices particle_columns_;
  std::optional<std::int64_t> channel_bits_;
};

}  // namespace isokern::cli
