#include "io/lheh5/conversion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/lhe/text.hpp"
#include "io/table/cells.hpp"

namespace isokern::io::lheh5 {
namespace {

using lhe::none;

constexpr std::pair<char, std::string_view> entities[] = {
    {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}};

std::string init_numbers(const lhe::Header& header) {
  const auto whole = [](double value) { return static_cast<std::int64_t>(value); };
  const auto& [beam_a, beam_b, energy_a, energy_b] = header.beams;
  std::string text = fmt::format("\n {} {} {} {}", whole(beam_a), whole(beam_b),
                                 lhe::format_real(energy_a), lhe::format_real(energy_b));
  for (const double pdf : header.pdfs) text += fmt::format(" {}", whole(pdf));
  text += fmt::format(" {} {}", header.strategy, header.processes.size());
  for (const lhe::Process& process : header.processes) text += lhe::process_line(process);
  return text + "\n";
}

/// False unless it lists as many processes.
bool take_process_ids(std::string_view prologue, lhe::Header& header) {
  constexpr int run_words = 10;
  const std::size_t init = lhe::find_outside_header(prologue, "init");
  if (init == none) return false;
  std::vector<std::int64_t> ids;
  std::string_view words = lhe::content_at(prologue, init);
  std::string_view word;
  for (int k = 1; ids.size() < header.processes.size() && !(word = lhe::take_word(words)).empty();
       ++k) {
    if (k == run_words && parse_integer<std::size_t>(word) != header.processes.size()) break;
    if (k > run_words && (k - run_words) % 4 == 0)
      ids.push_back(parse_integer<std::int32_t>(word).value_or(0));
  }
  if (std::set(ids.begin(), ids.end()).size() != header.processes.size()) return false;
  for (std::size_t k = 0; k < ids.size(); ++k) header.processes[k].id = ids[k];
  return true;
}

void declare_variations(std::span<const std::string> variations, std::string& prologue) {
  if (variations.empty() || prologue.find("<weight ") != none ||
      prologue.find("<weightinfo") != none)
    return;
  std::string block = "<initrwgt>\n";
  for (const std::string& name : variations)
    block += fmt::format("<weight id=\"{}\"></weight>\n", name);
  block += "</initrwgt>\n";
  if (const std::size_t end = prologue.find("</header"); end != none) {
    prologue.insert(end, block);
  } else {
    prologue.insert(lhe::find_outside_header(prologue, "init"),
                    "<header>\n" + block + "</header>\n");
  }
}

void append_real(double value, std::string& out) {
  out.append(" ").append(lhe::format_real(value));
}

void append_particles(const Event& event, std::string& out) {
  using namespace particle_column;
  constexpr std::size_t width = particle_columns.size();
  const std::span<const double> all = event.particles;
  const bool swapped = all.size() >= 2 * width && all[status] == -1 && all[width + status] == -1 &&
                       all[pz] < 0 && all[width + pz] > 0;
  for (std::size_t k = 0; k < all.size() / width; ++k) {
    const std::span<const double> row = all.subspan((swapped && k < 2 ? 1 - k : k) * width, width);
    std::array<std::int64_t, px> whole{};
    std::ranges::transform(row.first(px), whole.begin(),
                           [](double x) { return static_cast<std::int64_t>(x); });
    // A particle that comes from both keeps them in order.
    if (swapped && (whole[mother1] != 1 || whole[mother2] != 2)) {
      for (const std::size_t mother : {mother1, mother2}) {
        if (whole[mother] == 1 || whole[mother] == 2) whole[mother] = 3 - whole[mother];
      }
    }
    for (const std::int64_t value : whole) out.append(" ").append(fmt::format_int(value).c_str());
    for (const double value : row.subspan(px)) append_real(value, out);
    out += '\n';
  }
}

[[noreturn]] void refuse(const lhe::Event& event, const std::string& fault) {
  lhe::fail_at(std::string(event.path), event.offset, fault);
}

/// An attribute of `<scales>` by either of its names, or else the root of one of `<event>`.
double scale_of(std::string_view text, std::array<std::string_view, 3> names, double usual) {
  const auto number = [](std::string_view tag, std::string_view name) {
    return lhe::parse_real(trim(lhe::attribute(tag, name).value_or("")));
  };
  if (const std::size_t at = text.find("<scales"); at != none) {
    for (const std::string_view name : {names[0], names[1]}) {
      if (const auto value = number(lhe::tag_at(text, at), name)) return *value;
    }
  }
  const auto square = number(lhe::tag_at(text, text.find('<')), names[2]);
  return square && *square >= 0 ? std::sqrt(*square) : usual;
}

void read_variations(const lhe::Event& event, double weight, const VariationColumns& columns,
                     const lhe::Factors& factors, std::span<double> values) {
  const std::vector<std::string>& ids = columns.named;
  std::vector<bool> filled(ids.size());
  std::size_t named = 0;
  std::size_t listed = ids.size();
  for (const lhe::Variation& variation : lhe::variations(event)) {
    const double unit = factors.include(variation.tag, variation.id) ? weight : 1;
    if (variation.tag == lhe::VariationTag::weights) {
      if (factors.list && columns.list_length == 0) continue;
      for (const double value : variation.values) {
        if (listed < values.size()) values[listed] = value * unit;
        ++listed;
      }
      continue;
    }
    const auto fits = [&](std::size_t k) {
      return k < ids.size() && !filled[k] && ids[k] == variation.id;
    };
    std::size_t place = named++;
    for (std::size_t k = 0; k < ids.size() && !fits(place); ++k) place = k;
    if (!fits(place) || variation.values.size() != 1) {
      refuse(event, fmt::format("the weight '{:.100}' holds {} numbers, and LHEH5 has one column "
                                "for it; write Les Houches text",
                                variation.id, variation.values.size()));
    }
    filled[place] = true;
    values[place] = variation.values.front() * unit;
  }
  if (named == ids.size() && listed == values.size()) return;
  refuse(event,
         "this event has another number of weights than the first, and LHEH5 has the same "
         "columns for all; write Les Houches text");
}

}  // namespace

std::string escaped(std::string_view name) {
  std::string value;
  for (const char c : name) {
    const auto* entity = std::ranges::find(entities, c, &std::pair<char, std::string_view>::first);
    entity == std::end(entities) ? value += c : value += entity->second;
  }
  return value;
}

std::string unescaped(std::string_view value) {
  std::string name;
  while (!value.empty()) {
    const auto* entity = std::ranges::find_if(
        entities, [&](const auto& own) { return value.starts_with(own.second); });
    const bool plain = entity == std::end(entities);
    name += plain ? value.front() : entity->first;
    value.remove_prefix(plain ? 1 : entity->second.size());
  }
  return name;
}

std::string prologue_of(lhe::Header header, std::span<const std::string> variations,
                        std::string stored, std::string_view xml_header) {
  if (!take_process_ids(stored, header)) {
    const bool is_closed = xml_header.starts_with("<header") && xml_header.find("</header") != none;
    stored = "<LesHouchesEvents version=\"3.0\">\n";
    if (is_closed)
      stored.append(xml_header.substr(0, xml_header.find("</header"))).append("</header>\n");
    stored += "<init></init>\n";
  }
  const std::string_view old = lhe::content_at(stored, lhe::find_outside_header(stored, "init"));
  stored.replace(old.data() - stored.data(), old.size(), init_numbers(header));
  declare_variations(variations, stored);
  return stored;
}

void append_text(const Event& event, std::int64_t process, std::span<const std::string> variations,
                 std::string& out) {
  using namespace event_column;
  const auto known = [&](std::size_t column) { return std::isfinite(event.row[column]); };
  fmt::format_to(std::back_inserter(out), "<event trials=\"1\">\n {} {}", event.particle_count(),
                 process);
  for (const std::size_t column : {nominal, scale, aqed, aqcd})
    append_real(known(column) ? event.row[column] : -1, out);
  out += '\n';
  append_particles(event, out);
  const auto differs = [&](std::size_t column) {
    return known(column) && event.row[column] != event.row[scale];
  };
  if (differs(fscale) || differs(rscale)) {
    out += "<scales";
    for (const auto& [name, column] :
         {std::pair{"muf", fscale}, {"mur", rscale}, {"mups", scale}}) {
      if (known(column))
        out += fmt::format(" {}=\"{}\"", name, lhe::format_real(event.row[column]));
    }
    out += "></scales>\n";
  }
  if (!variations.empty()) {
    out += "<rwgt>\n";
    for (std::size_t k = 0; k < variations.size(); ++k) {
      out.append("<wgt id=\"").append(variations[k]).append("\">");
      append_real(event.variations()[k], out);
      out += " </wgt>\n";
    }
    out += "</rwgt>\n";
  }
  out += "</event>\n";
}

std::vector<lhe::Particle> particles_of(const Event& event) {
  using namespace particle_column;
  std::vector<lhe::Particle> particles;
  for (std::span<const double> row = event.particles; !row.empty();
       row = row.subspan(particle_columns.size())) {
    particles.push_back(
        {static_cast<std::int64_t>(row[id]), row[status] == 1, {row[px], row[py], row[pz]}});
  }
  return particles;
}

VariationColumns::VariationColumns(const lhe::Event& event) {
  for (const lhe::Variation& variation : lhe::variations(event)) {
    if (variation.tag == lhe::VariationTag::weights) {
      list_length += std::ssize(variation.values);
    } else {
      named.emplace_back(variation.id);
    }
  }
}

std::vector<std::string> VariationColumns::names(const lhe::Header& header) const {
  if (named.empty() && std::ssize(header.weight_ids) == list_length) return header.weight_ids;
  std::vector<std::string> all = named;
  for (std::int64_t k = 1; k <= list_length; ++k) all.push_back(fmt::format("weights_{}", k));
  return all;
}

void read_text(const lhe::Event& event, const lhe::EventHead& head, const VariationColumns& columns,
               const lhe::Factors& factors, Event& to) {
  using namespace event_column;
  std::string_view words = event.text.substr(head.weight_text.data() - event.text.data());
  words = words.substr(0, lhe::next_tag(words, 0)).substr(head.weight_text.size());
  const auto take = [&](const char* name) {
    const std::string_view word = lhe::take_word(words);
    const std::optional<double> value = lhe::parse_real(word);
    if (!value)
      refuse(event, fmt::format("{} is '{:.40}', expected a number; mend or remove this event",
                                name, word));
    return *value;
  };
  if (head.particles < 0 || head.particles > most_particles) {
    refuse(event,
           fmt::format("NUP is {}, expected a count up to {}", head.particles, most_particles));
  }
  to.row.assign(variations + columns.named.size() + columns.list_length, 0);
  to.row[nparticles] = static_cast<double>(head.particles);
  to.row[nominal] = head.weight;
  to.row[scale] = take("SCALUP");
  to.row[aqed] = take("AQEDUP");
  to.row[aqcd] = take("AQCDUP");
  to.row[fscale] = scale_of(event.text, {"muf", "fscale", "muf2"}, to.row[scale]);
  to.row[rscale] = scale_of(event.text, {"mur", "rscale", "mur2"}, to.row[scale]);
  to.particles.clear();
  for (std::int64_t k = 0; k < head.particles; ++k) {
    for (const char* name : particle_columns) to.particles.push_back(take(name));
  }
  to.counter_event.clear();
  to.counter_particles.clear();
  read_variations(event, head.weight, columns, factors, std::span(to.row).subspan(variations));
}

void add_losses(const lhe::Event& event, std::set<std::string>& losses) {
  constexpr std::string_view kept[] = {"event", "rwgt", "wgt", "weights", "weight", "scales"};
  const std::string_view text = event.text;
  for (std::size_t at = 0; (at = lhe::next_tag(text, at)) != none; ++at) {
    const std::string_view name = text.substr(at + 1, text.find_first_of(" \t\r\n/>", at) - at - 1);
    if (!name.empty() && std::ranges::count(kept, name) == 0)
      losses.insert(fmt::format("<{:.40}>", name));
  }
  for (const char* name : {"npLO", "npNLO"}) {
    if (lhe::attribute(lhe::tag_at(text, text.find('<')), name)) losses.insert(name);
  }
  if (text.find("pt_clust") != none) losses.insert("pt_clust");
  if (text.find("sqme") != none) losses.insert("sqme");
  if (text.find('#') != none) losses.insert("lines after #");
}

}  // namespace isokern::io::lheh5
