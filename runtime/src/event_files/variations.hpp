#pragma once

// The further weights of an input's events: whether they can follow XWGTUP, and whether they must.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "input.hpp"

namespace isokern::event_files {

/// Finds what the variations of an input mean, from its first events that have a weight.
class VariationScan {
 public:
  explicit VariationScan(const Input& input)
      : input_(input), columns_(input.variation_ids.size() + 1) {}

  [[nodiscard]] bool wants_more() const { return events_ < 200; }
  void add(const io::lhe::Event& event, const io::lhe::EventHead& head);

  [[nodiscard]] std::vector<Meaning> meanings() const;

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

  const Input& input_;
  std::vector<Evidence> columns_;  ///< As `Input::meanings`.
  std::int64_t events_ = 0;
};

/// Why an event of weight 0 is refused if it has a share of a variation.
inline constexpr const char* zero_nominal_fault =
    "XWGTUP is 0 but a variation is not, and would lose its share with the event; "
    "if only the nominal weight is needed, give --allow-zero-nominal";

/// Checks the events of an input whose `meanings` are known.
class VariationCheck {
 public:
  VariationCheck(const Request& request, const Input& input) : request_(request), input_(input) {}

  /// Throws InputError if the event's weight ids are not those of the input's first, if its list
  /// of weights has another length, or if it cannot be kept and has a share of a variation.
  void add(const io::lhe::Event& event, const io::lhe::EventHead& head);

 private:
  void check_ids(const io::lhe::Event& event) const;
  void check_zero_nominal(const io::lhe::Event& event) const;

  const Request& request_;
  const Input& input_;
  std::optional<io::lhe::VariationLayout> layout_;
};

/// The variations that some input shows to be factors. Throws InputError if another shows that they
/// are weights, or if lists of weights differ in length.
io::lhe::Factors common_factors(std::span<const Input> inputs);

}  // namespace isokern::event_files
