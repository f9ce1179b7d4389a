#include "io/pixel/raw_events.hpp"

#include <numeric>

#include "io/error.hpp"

namespace isokern::io {
namespace {

std::vector<std::string> paths_of(const std::vector<InputFile>& files) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const InputFile& file : files) paths.push_back(file.path);
  return paths;
}

}  // namespace

RawEvents::RawEvents(const PixelFiles& files, const Geometry* geometry, std::size_t modules)
    : reader_(paths_of(files.digis)),
      links_(PixelRows::Kind::links, files.link_options, geometry),
      module_ids_(geometry != nullptr ? geometry->ids : std::vector<std::uint64_t>(modules)),
      most_events_(most_events(module_ids_.size() +
                               (geometry != nullptr ? geometry->layers * pixel::phi_bins : 0))) {
  if (geometry == nullptr) std::iota(module_ids_.begin(), module_ids_.end(), 0);
  for (const InputFile& file : files.links) {
    Table table(file);
    links_.read(table, std::nullopt, nullptr);
    if (links_.has_packed_channels) {
      throw InputError(table.path(),
                       "its pixels are packed channels; give --channel-bits, which is 10 in "
                       "today's CMSSW and was 11");
    }
  }
  links_.store.close();
  if (has_links()) link_events_.emplace(links_);
  for (std::uint32_t k = 0; k < links_.modules.size(); ++k) {
    const auto key = links_.modules.key<ModuleKey>(k);
    const auto place =
        geometry != nullptr ? geometry->index_of(key) : place_in(module_ids_, key.module);
    link_modules_.push_back(place.value_or(pixel::invalid_module));
  }
}

bool RawEvents::next(std::int64_t words, PixelBatch& batch) {
  const auto first = static_cast<std::uint64_t>(reader_.events());
  const bool has_more = reader_.read(batch.raw, words, static_cast<std::int64_t>(most_events_));
  batch.module_ids = module_ids_;
  batch.events.assign(batch.raw.events(), {});
  for (std::size_t k = 0; k < batch.events.size(); ++k) {
    batch.events[k].key[event_field] = first + k;
    if (link_events_) batch.events[k].links = link_events_->of(first + k);
  }
  return has_more;
}

void RawEvents::load_links(bool with_pt, PixelBatch& batch) const {
  batch.pt.assign(batch.events.size(), {});
  if (!has_links()) return;
  pixel::LinkTable& table = batch.links.emplace();
  Column<PixelRow> links;
  for (std::size_t k = 0; k < batch.events.size(); ++k) {
    links.clear();
    for (const std::uint32_t each : batch.events[k].links) links_.store.read(each, links);
    for (const PixelRow& link : links) {
      table.add(link_modules_[link.module], link.row, link.col, link.tag);
      if (with_pt) batch.pt[k].try_emplace(link.tag, link.value);
    }
    table.end_event();
  }
}

}  // namespace isokern::io
