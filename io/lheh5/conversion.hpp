#pragma once

// Between the tables of LHEH5 and Les Houches text.

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/lhe/event.hpp"
#include "io/lhe/header.hpp"
#include "io/lheh5/tables.hpp"

namespace isokern::io::lheh5 {

/// A name as the value of an XML attribute, and the reverse.
std::string escaped(std::string_view name);
std::string unescaped(std::string_view value);

/// A prologue with the `<init>` of `header`, which declares the `variations`. The rest of its text,
/// and the ids of the processes, are those of `stored` if that fits; else it has `xml_header`.
std::string prologue_of(lhe::Header header, std::span<const std::string> variations,
                        std::string stored, std::string_view xml_header);

/// Appends an event that has no counter-term, as one trial of `process`. Its first particle is then
/// the one that comes in along +z, as a shower takes it to be.
void append_text(const Event& event, std::int64_t process, std::span<const std::string> variations,
                 std::string& out);

std::vector<lhe::Particle> particles_of(const Event& event);

/// The columns that the variations of a text's events take.
struct VariationColumns {
  std::vector<std::string> named;
  std::int64_t list_length = 0;  ///< Of `<weights>`, whose values follow the named ones. With 0, a
                                 ///< list of factors is left out.

  VariationColumns() = default;
  /// In the order of this event.
  explicit VariationColumns(const lhe::Event& event);

  /// Of all. The list has the header's ids if those are as many, and no others are in use.
  [[nodiscard]] std::vector<std::string> names(const lhe::Header& header) const;
};

/// Sets `to`, but for its `pid`, `start` and `trials`; `factors` become weights. Throws InputError
/// if a number is malformed, or the variations are not those of `columns`.
void read_text(const lhe::Event& event, const lhe::EventHead& head, const VariationColumns& columns,
               const lhe::Factors& factors, Event& to);

/// Adds the names of the tags and attributes of `event` for which the tables have no place.
void add_losses(const lhe::Event& event, std::set<std::string>& losses);

}  // namespace isokern::io::lheh5
