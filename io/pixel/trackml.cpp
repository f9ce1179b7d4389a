#include "io/pixel/trackml.hpp"

#include <cmath>
#include <filesystem>
#include <unordered_set>

#include "io/pixel/column_names.hpp"

namespace isokern::io {

std::optional<std::string> file_beside(const std::string& own, std::string_view kind,
                                       std::string_view own_kind) {
  const std::size_t at = own.rfind(own_kind);
  if (at == std::string::npos || own.find('/', at) != std::string::npos) return std::nullopt;
  const std::string name = std::string(own).replace(at, own_kind.size(), kind);
  for (const std::string& path :
       {name, name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name + ".gz"}) {
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) return path;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> event_in_name(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  const std::size_t end = name.find(name.find("-cells") != std::string::npos ? "-cells" : "-hits");
  if (!name.starts_with("event") || end == std::string::npos) return std::nullopt;
  return parse_integer<std::uint64_t>(name.substr(5, end - 5));
}

const HitTable::Hit& HitTable::of(Row& row, std::size_t column) const {
  const auto found = hits_.find(row.id(column));
  if (found == hits_.end()) row.fail(column, "is a hit that " + path_ + " does not list");
  return found->second;
}

FileReport HitTable::read_hits(Table& table) {
  path_ = table.path();
  Roles roles(table.columns(), {"", {}});
  const std::size_t hit = roles.require("hit", {"hit_id"});
  const std::size_t module = roles.require("module", module_names);
  const bool is_local = !is_among(table.columns().key(module), global_module_names);
  const auto layer = roles.find("layer", is_local ? layer_names : Aliases{});
  const auto volume = roles.find("volume", is_local ? volume_names : Aliases{});
  const std::uint64_t traits = ModuleKey::traits_of(layer.has_value(), volume.has_value(),
                                                    table.columns().key(module) == "module");
  hits_.reserve(table.expected_rows());
  table.for_each([&](Row& row) {
    const ModuleKey key{row.id(module), layer ? row.id(*layer) : 0, volume ? row.id(*volume) : 0,
                        traits};
    if (!hits_.try_emplace(row.id(hit), Hit{key}).second)
      row.fail(hit, "is listed twice; give each event its own files");
  });
  return table.report(roles);
}

FileReport HitTable::read_truth(Table& table) {
  Roles roles(table.columns(), {"", {}});
  const std::size_t hit = roles.require("hit", {"hit_id"});
  const std::size_t particle = roles.require("particle", particle_names);
  std::unordered_set<std::uint64_t> seen;
  table.for_each([&](Row& row) {
    static_cast<void>(of(row, hit));
    if (!seen.insert(row.id(hit)).second)
      row.fail(hit, "is listed twice; give each event its own files");
    hits_[row.id(hit)].particle = row.id(particle);
  });
  has_truth_ = true;
  return table.report(roles);
}

FileReport HitTable::read_particles(Table& table) {
  Roles roles(table.columns(), {"", {}});
  const std::size_t particle = roles.require("particle", particle_names);
  const std::size_t px = roles.require("px", {"px"});
  const std::size_t py = roles.require("py", {"py"});
  std::unordered_map<std::uint64_t, double> pt;
  table.for_each([&](Row& row) {
    pt.try_emplace(row.id(particle),
                   std::sqrt(row.number(px) * row.number(px) + row.number(py) * row.number(py)));
  });
  for (auto& [id, hit] : hits_) {
    if (const auto found = pt.find(hit.particle); found != pt.end()) hit.pt = found->second;
  }
  return table.report(roles);
}

}  // namespace isokern::io
