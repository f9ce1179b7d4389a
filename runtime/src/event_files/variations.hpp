#pragma once

// The further weights of an input's events: whether they can follow XWGTUP, and whether they must.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "input.hpp"

namespace isokern::event_files {

class VariationScan {
 public:
  explicit VariationScan(const Input& input)
      : input_(input), columns_(input.variation_ids.size() + 1) {}

  /// Throws InputError if the event's weight ids are not those of the input's first.
  void add(const io::lhe::Event& event, const io::lhe::EventHead& head);

  /// Returns the input's `meanings`. Throws InputError if an event that cannot be kept has a share
  /// of a variation, or if a list of weights changes its length.
  [[nodiscard]] std::vector<Meaning> finish(const Request& request) const;

  [[nodiscard]] std::int64_t list_length() const { return list_length_; }

 private:
  /// How far some numbers lie from 1, and from each other, on a logarithmic scale.
  class Logarithms {
   public:
    void add(double value);
    [[nodiscard]] double mean_square() const { return squares_ / count_; }
    [[nodiscard]] double variance() const;

   private:
    double count_ = 0;
    double sum_ = 0;
    double squares_ = 0;
  };

  /// What the first events show about the list, or about one named weight.
  class Evidence {
   public:
    void add(std::vector<double> values, double weight);
    /// Whether one place always holds XWGTUP, or always an exact 1.
    [[nodiscard]] bool has_nominal() const;
    [[nodiscard]] bool has_one() const;
    /// The arguments say whether it, or a named weight beside it, has those.
    [[nodiscard]] Meaning meaning(bool beside_nominal, bool beside_one) const;

   private:
    struct Place {
      bool always_nominal = true;
      bool always_one = true;
    };

    Logarithms medians_;
    Logarithms ratios_;  ///< Of each median to its XWGTUP.
    std::vector<Place> places_;
    bool some_weight_is_not_one_ = false;
  };

  struct Column {
    Evidence evidence;
    /// The offset of the first event of weight 0 with another value here.
    std::optional<std::int64_t> zero_nominal;
  };

  /// Null for what is always a weight.
  Column* column_of(const io::lhe::Variation& variation);
  void check_ids(const io::lhe::Event& event);

  const Input& input_;
  std::vector<Column> columns_;               ///< As `Input::meanings`.
  std::optional<std::int64_t> zero_nominal_;  ///< The same for what has no column.
  io::lhe::VariationLayout layout_;
  std::int64_t events_weighed_ = 0;
  std::int64_t list_length_ = 0;
  std::optional<std::int64_t> other_length_;  ///< The offset of the first event with another.
};

/// The variations that some input shows to be factors. Throws InputError if another shows that they
/// are weights, or if lists of weights differ in length.
io::lhe::Factors common_factors(std::span<const Input> inputs);

}  // namespace isokern::event_files
