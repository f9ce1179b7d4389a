#include "io/pixel/events.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <set>

#include "io/error.hpp"
#include "io/pixel/column_names.hpp"

namespace isokern::io {
namespace {

constexpr double max_charge = 4294967295;
constexpr double max_scale = 1e22;  ///< The last power of ten that a double holds exactly.

void unpack(PixelRow& link, int bits) {
  const std::uint32_t channel = std::uint32_t{link.row} << 16 | link.col;
  link.row = static_cast<std::uint16_t>(channel >> bits);
  link.col = static_cast<std::uint16_t>(channel & ((1U << bits) - 1));
}

void sort_distinct(std::vector<std::uint64_t>& codes) {
  std::ranges::sort(codes);
  codes.erase(std::unique(codes.begin(), codes.end()), codes.end());
}

/// Gives a batch's modules their numbers: places in the geometry, or else in the sorted `fired`.
class ModuleNumbers {
 public:
  ModuleNumbers(const std::vector<std::uint64_t>& codes, const std::vector<std::uint64_t>* fired)
      : codes_(codes), fired_(fired) {}

  std::uint32_t operator()(std::uint32_t key) {
    if (std::exchange(key_, key) == key) return number_;
    if (key == pixel::invalid_module) return number_ = key;
    return number_ = fired_ != nullptr
                         ? place_in(*fired_, codes_[key]).value_or(pixel::invalid_module)
                         : static_cast<std::uint32_t>(codes_[key]);
  }

 private:
  const std::vector<std::uint64_t>& codes_;
  const std::vector<std::uint64_t>* fired_;
  std::uint32_t key_ = pixel::invalid_module;
  std::uint32_t number_ = pixel::invalid_module;
};

/// Sizes the columns that digis and links have in common.
template <class Table>
void make_room(Table& table, std::span<const Event> events, const auto& size_of) {
  table.event_offsets.assign(1, 0);
  for (const Event& event : events)
    table.event_offsets.push_back(table.event_offsets.back() + size_of(event));
  table.module.resize(table.event_offsets.back());
  table.row.resize(table.module.size());
  table.col.resize(table.module.size());
}

template <class Table>
void fill_places(Table& table, std::size_t event, std::span<const PixelRow> rows,
                 ModuleNumbers numbers) {
  std::int64_t to = table.event_offsets[event];
  for (const PixelRow& row : rows) {
    table.module[to] = numbers(row.module);
    table.row[to] = row.row;
    table.col[to++] = row.col;
  }
}

}  // namespace

PixelEvents::PixelEvents(const PixelFiles& files, const Geometry* geometry)
    : workers_(*files.digis.front().workers),
      geometry_(geometry),
      digis_(PixelRows::Kind::digis, files.digi_options, geometry),
      links_(PixelRows::Kind::links, files.link_options, geometry) {
  read_files(files);
  digis_.store.close();
  links_.store.close();
  list_ = list_events(digis_, has_links() ? &links_ : nullptr);
  codes_ = code_modules(digis_, links_, geometry);
  check_other_columns();
  if (links_.has_packed_channels) channel_bits_ = find_channel_bits();
  while (!digis_.has_whole_charges && charge_scale_ < max_scale &&
         digis_.largest_value * (10 * charge_scale_) <= max_charge) {
    charge_scale_ *= 10;
  }
}

void PixelEvents::read_files(const PixelFiles& files) {
  const auto numbers = files.numbers_in_names();
  std::size_t joined = 0;
  for (std::size_t k = 0; k < files.digis.size(); ++k) {
    const std::shared_ptr<Table> table = files.open(k);
    if (digis_.needs_hits(*table)) {
      read_trackml(files, k, *table, numbers[k]);
      ++joined;
    } else {
      digis_.read(*table, numbers[k], nullptr);
    }
  }
  if (joined != 0 &&
      (joined != files.digis.size() || (has_links() && links_.files.size() != joined))) {
    throw InputError(files.digis.front().path,
                     "only some of the events have TrackML's files of hits, or of truth, beside "
                     "them; give those that are alike");
  }
  for (std::size_t k = 0; joined == 0 && k < files.links.size(); ++k) {
    Table table(files.links[k]);
    links_.read(table, files.links.size() == numbers.size() ? numbers[k] : std::nullopt, nullptr);
  }
}

void PixelEvents::read_trackml(const PixelFiles& files, std::size_t k, Table& cells,
                               std::optional<std::uint64_t> number) {
  const auto found = files.beside.find(files.digis[k].path);
  if (found == files.beside.end() || !found->second.hits) {
    throw InputError(cells.path(),
                     "it names hits and no modules, as TrackML's NAME-cells.csv does, but there is "
                     "no NAME-hits.csv beside it; give --trackml-hits, or --module-column");
  }
  const PixelFiles::Beside& beside = found->second;
  HitTable hits;
  const auto join = [&](const std::optional<InputFile>& file,
                        FileReport (HitTable::*read)(Table&)) {
    if (!file) return;
    Table table(*file);
    joined_files_.push_back((hits.*read)(table));
  };
  join(beside.hits, &HitTable::read_hits);
  digis_.read(cells, number, &hits);

  detail::require(files.links.empty() || files.links.size() == files.digis.size(),
                  "give --links once for each file of cells");
  if (!files.links.empty() && files.links[k].path != files.digis[k].path) {
    Table given(files.links[k]);
    const bool is_truth = given.columns().find({"hit_id"}) && !given.columns().find(row_names);
    if (!is_truth) return links_.read(given, number, links_.needs_hits(given) ? &hits : nullptr);
    joined_files_.push_back(hits.read_truth(given));
  } else {
    join(beside.truth, &HitTable::read_truth);
  }
  if (!hits.has_truth() && files.links.empty()) return;
  if (hits.has_truth()) join(beside.particles, &HitTable::read_particles);
  if (!std::filesystem::is_regular_file(files.digis[k].path)) {
    throw InputError(cells.path(),
                     "it is read again for its truth, which a pipe cannot be; save it as a file");
  }
  Table again(files.digis[k]);
  links_.read(again, number, &hits);
}

void PixelEvents::read_event(const Event& event, Rows& rows) const {
  rows.digis.clear();
  rows.links.clear();
  digis_.store.read(event.digis, rows.digis);
  for (const std::uint32_t each : event.links) links_.store.read(each, rows.links);
}

void PixelEvents::each_event(std::span<const Event> events,
                             const std::function<void(std::size_t, Rows&)>& visit) const {
  const std::size_t tasks =
      digis_.store.size() < 1 << 14 ? 1 : std::min(events.size(), workers_.round());
  workers_.for_each(tasks, [&](std::size_t task) {
    thread_local Rows rows;
    for (std::size_t k = events.size() * task / tasks; k < events.size() * (task + 1) / tasks;
         ++k) {
      read_event(events[k], rows);
      visit(k, rows);
    }
  });
}

void PixelEvents::check_other_columns() const {
  if (digis_.others.empty()) return;
  each_event(list_.events, [&](std::size_t, Rows& rows) {
    std::erase_if(rows.digis,
                  [](const PixelRow& digi) { return digi.module == pixel::invalid_module; });
    digis_.others.check(rows.digis);
  });
}

/// CMSSW has had both packings. The right one puts the links on fired pixels.
int PixelEvents::find_channel_bits() const {
  std::map<int, std::int64_t> matches;
  Rows rows;
  for (const Event& event : list_.events) {
    read_event(event, rows);
    std::set<std::tuple<std::uint64_t, int, int>> fired;
    for (const PixelRow& digi : rows.digis) {
      if (digi.module != pixel::invalid_module)
        fired.emplace(codes_.of_digis[digi.module], digi.row, digi.col);
    }
    for (const int bits : {10, 11}) {
      for (PixelRow link : rows.links) {
        unpack(link, bits);
        matches[bits] += fired.contains({codes_.of_links[link.module], link.row, link.col}) ? 1 : 0;
      }
    }
    if (std::abs(matches[10] - matches[11]) > 1000) break;
  }
  const auto [few, many] = std::minmax(matches[10], matches[11]);
  if (many > 2 * few || links_.store.size() == 0) return matches[10] > matches[11] ? 10 : 11;
  throw InputError(links_.files.front().path,
                   "the digis do not show how its channels are packed; give --channel-bits, which "
                   "is 10 in today's CMSSW and was 11");
}

std::int64_t PixelEvents::size_of_links(const Event& event) const {
  std::int64_t count = 0;
  for (const std::uint32_t each : event.links) count += links_.store.size_of(each);
  return count;
}

std::span<const Event> PixelEvents::next(std::int64_t rows) {
  const auto rest = list_.rest();
  std::size_t count = 0;
  std::size_t taken = 0;
  const auto entries_per_event = [&] {
    return geometry_ == nullptr ? std::min(taken, codes_.of_digis.size())
                                : geometry_->ids.size() + geometry_->layers * pixel::phi_bins;
  };
  for (; std::cmp_less(taken, rows) &&
         count < std::min(rest.size(), most_events(entries_per_event()));
       ++count) {
    taken += digis_.store.size_of(rest[count].digis) + size_of_links(rest[count]);
  }
  return list_.take(count);
}

std::vector<std::uint64_t> PixelEvents::fired_modules(std::span<const Event> events) const {
  std::vector<std::vector<std::uint64_t>> by_event(events.size());
  each_event(events, [&](std::size_t k, Rows& rows) {
    std::uint32_t last = pixel::invalid_module;
    for (const PixelRow& digi : rows.digis) {
      if (std::exchange(last, digi.module) != digi.module)
        by_event[k].push_back(codes_.of_digis[digi.module]);
    }
    sort_distinct(by_event[k]);
  });
  std::vector<std::uint64_t> fired;
  for (const auto& own : by_event) fired.insert(fired.end(), own.begin(), own.end());
  sort_distinct(fired);
  return fired;
}

void PixelEvents::load(std::span<const Event> events, bool with_pt, PixelBatch& batch) const {
  batch.events.assign(events.begin(), events.end());
  batch.module_ids = geometry_ != nullptr ? codes_.shown_ids : fired_modules(events);
  const std::vector<std::uint64_t>* fired = geometry_ != nullptr ? nullptr : &batch.module_ids;
  make_room(batch.digis, events,
            [&](const Event& event) { return digis_.store.size_of(event.digis); });
  batch.digis.charge.resize(batch.digis.module.size());
  if (has_links()) {
    pixel::LinkTable& links = batch.links ? *batch.links : batch.links.emplace();
    make_room(links, events, [&](const Event& event) { return size_of_links(event); });
    links.particle.resize(links.module.size());
  }
  batch.pt.assign(events.size(), {});
  std::vector<std::int64_t> rounded(events.size());
  each_event(events, [&](std::size_t k, Rows& rows) {
    fill_places(batch.digis, k, rows.digis, {codes_.of_digis, fired});
    std::uint32_t* charges = batch.digis.charge.data() + batch.digis.event_offsets[k];
    for (const PixelRow& digi : rows.digis) {
      const double charge =
          digis_.has_whole_charges ? digi.value : std::rint(digi.value * charge_scale_);
      if (!digis_.has_whole_charges && charge / charge_scale_ != digi.value) ++rounded[k];
      *charges++ = static_cast<std::uint32_t>(charge);
    }
    if (!batch.links) return;
    std::uint64_t* particles = batch.links->particle.data() + batch.links->event_offsets[k];
    for (PixelRow& link : rows.links) {
      if (channel_bits_) unpack(link, *channel_bits_);
      *particles++ = link.tag;
      if (with_pt) batch.pt[k].try_emplace(link.tag, link.value);
    }
    fill_places(*batch.links, k, rows.links, {codes_.of_links, fired});
  });
  batch.rounded_charges = std::reduce(rounded.begin(), rounded.end());
}

}  // namespace isokern::io
