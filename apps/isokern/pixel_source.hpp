#pragma once

#include <isokern/runtime/pixel.hpp>
#include <memory>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "io/pixel/batch.hpp"
#include "io/pixel/files.hpp"
#include "io/pixel/hit_events.hpp"
#include "pixel_inputs.hpp"

namespace isokern::cli {

/// What holds for all the events of an input.
struct SourceTraits {
  InputKind kind = InputKind::digis;
  std::string path;  ///< Of the first file.
  /// The digis and links, hits or words; for raw events, an estimate.
  std::int64_t size = 0;
  std::vector<io::EventField> further_fields = {};
  std::string truth_path = {};  ///< Of the first file that names particles; empty if none does.
  bool has_pt = false;          ///< Whether those files state any.

  double charge_scale = 1;
  double largest_charge = 0;
  bool has_adc_counts = false;  ///< And the user has not said that they are meant as charges.
  bool has_acts_cells = false;
  io::HitFields hit_fields = {};

  [[nodiscard]] bool has_truth() const { return !truth_path.empty(); }
};

/// Digis, hits or raw events, in batches.
class PixelSource {
 public:
  virtual ~PixelSource() = default;

  [[nodiscard]] const SourceTraits& traits() const { return traits_; }
  /// Null for raw events, which have only their numbers.
  [[nodiscard]] virtual const io::EventKeys* keys() const = 0;
  /// Null unless the input is hits.
  [[nodiscard]] virtual const io::HitEvents* hits() const { return nullptr; }

  [[nodiscard]] virtual bool at_end() = 0;
  /// The part of the input that has been passed.
  [[nodiscard]] virtual double done() = 0;
  /// Passes the next events, which have about so many rows, and returns how many they are. Unless
  /// `batch` is null, that then holds them.
  virtual std::size_t next(std::int64_t rows, bool with_pt, io::PixelBatch* batch) = 0;
  [[nodiscard]] virtual std::unique_ptr<runtime::PixelOutputs> run(
      const runtime::PixelChain& chain, const io::PixelBatch& batch) const = 0;

  /// Says how the files were read. Call it at the end.
  virtual void summarise(Invocation& invocation) = 0;

 protected:
  SourceTraits traits_;
};

/// `geometry` may be null, and must outlive the source.
std::unique_ptr<PixelSource> digi_source(const io::PixelFiles& files, const io::Geometry* geometry,
                                         Invocation& invocation);
std::unique_ptr<PixelSource> hit_source(const io::PixelFiles& files, const io::Geometry* geometry,
                                        std::optional<double> units_per_cm, Invocation& invocation);
/// Without a geometry the detector has so many `modules`.
std::unique_ptr<PixelSource> raw_source(const io::PixelFiles& files, const io::Geometry* geometry,
                                        std::size_t modules, bool has_adc_counts,
                                        Invocation& invocation);

}  // namespace isokern::cli
