#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/lhe/reader.hpp"

namespace isokern::io::lhe {

/// Leaves room for any normalisation below the library's own limit.
inline constexpr double largest_weight = 1e100;

/// What the first line of an event says about its weight.
struct EventHead {
  std::int64_t particles = 0;    ///< NUP.
  std::int64_t process = 0;      ///< IDPRUP.
  double weight = 0;             ///< XWGTUP.
  std::string_view weight_text;  ///< Its place in the event.
  /// The attempts since the previous event: Sherpa's `trials`, or `ntries` of version 3.
  std::optional<double> trials;
  std::string_view trials_text;
};

/// Throws InputError, as all that follow do, if a part of the event that it needs is malformed.
EventHead read_head(const Event& event);

/// The lines of the event's particles. Throws InputError if they hold fewer than NUP.
std::string_view particle_lines(const Event& event, const EventHead& head);

/// A number that is malformed is 0.
struct Particle {
  std::int64_t id = 0;  ///< IDUP.
  bool outgoing = false;
  std::array<double, 3> momentum{};
};

/// `lines` are the event's particle_lines.
std::vector<Particle> read_particles(std::string_view lines, const EventHead& head);
/// The pz of the last, which is far quicker to find.
double read_last_pz(std::string_view lines, const EventHead& head);

/// The forms in which an event carries further weights.
enum class VariationTag {
  wgt,      ///< `<wgt id=...>`.
  weights,  ///< One list without names.
  weight    ///< `<weight name=...>`.
};

/// One element of those forms.
struct Variation {
  VariationTag tag = VariationTag::wgt;
  std::string_view id;  ///< Or its name; a list has none.
  std::vector<double> values;
};

/// The event's variations. Whizard's squared matrix elements, named `sqme...`, are none.
std::vector<Variation> variations(const Event& event);

/// The ids or names of those that have one, sorted.
std::vector<std::string> variation_ids(const Event& event);

/// The tags of an event's variations. Two events with the same layout have the same ids.
class VariationLayout {
 public:
  explicit VariationLayout(const Event& event);

  [[nodiscard]] bool fits(const Event& event) const;
  [[nodiscard]] bool has_list() const { return has_list_; }

 private:
  std::vector<std::string> tags_;
  bool has_list_ = false;
};

/// The number of values in its `<weights>`.
std::int64_t list_length(const Event& event);

/// The variations that are factors of XWGTUP, not weights.
struct Factors {
  bool list = false;                         ///< `<weights>`.
  std::set<std::string, std::less<>> names;  ///< Of `<weight>`.

  [[nodiscard]] bool include(VariationTag tag, std::string_view id) const {
    return tag == VariationTag::weights ? list : tag == VariationTag::weight && names.contains(id);
  }
};

/// Appends the event to `out` with `weight` as its XWGTUP, and as one trial. Its variations change
/// in proportion, but for the `factors`; every other byte is copied.
void append_reweighted(const Event& event, const EventHead& head, double weight,
                       const Factors& factors, std::string& out);

}  // namespace isokern::io::lhe
