#include "pixel_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace isokern::cli {
namespace {

constexpr const char* hit_details = ",sigma_x,sigma_y,length,least_row,least_col";

}  // namespace

std::string PixelLayout::digi_columns() const {
  return std::string("event,module,row,col,adc") + (setup.gains ? ",electrons" : "");
}

std::string PixelLayout::cluster_columns() const {
  return std::string("event,module,cluster,size,charge") +
         (source.has_truth() ? ",particle1,n1,particle2,n2,particles" : "");
}

std::string PixelLayout::hit_columns() const {
  std::string plain = "event,hit,layer,module,cluster,size,charge,x_local,y_local,x,y,z,r,iphi";
  if (!has_hit_details) return plain;
  return plain + hit_details + ",first_digi" + (source.has_truth() ? ",particle_id" : "");
}

std::string PixelLayout::measured_hit_columns() const {
  return fmt::format("event,hit,layer{},hit_id,x,y,z,r,iphi{}{}",
                     source.hit_fields.module ? ",module" : "", hit_details,
                     source.has_truth() ? ",particle_id" : "");
}

std::string PixelLayout::track_columns() const {
  return std::string(
             "event,track,hits,fate,charge,pt,eta,phi,d0,z0,chi2,var_phi,var_d0,var_qpt,cov_phi_d0,"
             "cov_phi_qpt,cov_d0_qpt,var_cot,var_z0,cov_cot_z0,hit_list") +
         (source.has_truth() ? ",particle,particle_hits" : "");
}

EventRows::EventRows(const PixelLayout& layout, const io::PixelBatch& batch,
                     const runtime::PixelResultsInPlace& results,
                     std::span<const pixel::TrackMatch> matches, std::size_t event)
    : layout_(layout),
      batch_(batch),
      results_(results),
      clusters_(results.clusters),
      hits_(results.hits),
      matches_(matches),
      event_(static_cast<std::int64_t>(event)),
      id_(batch.events[event].key[io::event_field]) {
  const auto first_of = [&](std::int64_t k) {
    return layout.source.kind == InputKind::hits
               ? static_cast<std::uint32_t>(batch.hits.event_offsets[k])
               : clusters_.first_of(k);
  };
  first_ = first_of(event_);
  end_ = first_of(event_ + 1);
  for (const io::EventField field : layout.source.further_fields)
    further_keys_.push_back(static_cast<std::int64_t>(batch.events[event].key[field]));
}

template <class... Cells>
void EventRows::end_row(io::CsvWriter& csv, const Cells&... cells) const {
  csv.add(cells...);
  for (const std::int64_t key : further_keys_) csv.add(key);
  csv.row();
}

EventRows::Digis EventRows::own_digis() const {
  if (layout_.source.kind == InputKind::raw) {
    const auto& words = results_.words;
    const auto& offsets = batch_.raw.event_offsets;
    return {offsets[event_], offsets[event_ + 1], words.module, words.row, words.col};
  }
  const pixel::DigiTable& table = batch_.digis;
  return {table.event_offsets[event_], table.event_offsets[event_ + 1], table.module, table.row,
          table.col};
}

std::uint64_t EventRows::module_of(std::uint32_t cluster) const {
  return batch_.module_ids[clusters_.module[cluster]];
}

std::string EventRows::charge_of(std::uint32_t cluster) const {
  const std::int64_t charge = clusters_.charge[cluster];
  if (layout_.source.charge_scale == 1) return std::to_string(charge);
  return fmt::format("{}", static_cast<double>(charge) / layout_.source.charge_scale);
}

double EventRows::pt_of(std::uint64_t particle) const {
  const auto known = batch_.pt[event_].find(particle);
  return known == batch_.pt[event_].end() ? 0 : known->second;
}

void EventRows::digis(std::string& text) const {
  io::CsvWriter csv(text);
  const Digis own = own_digis();
  for (std::int64_t k = own.begin; k < own.end; ++k) {
    if (own.module[k] == pixel::invalid_module) continue;
    csv.add(id_, batch_.module_ids[own.module[k]], own.row[k], own.col[k], results_.words.adc[k]);
    if (layout_.setup.gains) csv.add(results_.words.charge[k]);
    end_row(csv);
  }
}

void EventRows::errors(std::string& text) const {
  io::CsvWriter csv(text);
  for (const pixel::FedBlock& block : std::ranges::equal_range(
           batch_.raw.blocks, static_cast<std::uint32_t>(event_), {}, &pixel::FedBlock::event)) {
    for (std::uint32_t k = block.begin; k < block.end; ++k) {
      const pixel::WordKind kind = results_.words.kind[k];
      if (!is_error(kind)) continue;
      end_row(csv, id_, block.fed, k - block.begin, fmt::format("{:#010x}", batch_.raw.words[k]),
              pixel::word_kind_names[static_cast<int>(kind)]);
    }
  }
}

void EventRows::clusters(std::string& text) const {
  io::CsvWriter csv(text);
  const auto& truth = results_.association;
  for (std::uint32_t cluster = first_; cluster < end_; ++cluster) {
    csv.add(id_, module_of(cluster), cluster - first_, clusters_.size[cluster]);
    layout_.source.charge_scale == 1 ? csv.add(clusters_.charge[cluster])
                                     : csv.add(charge_of(cluster));
    if (batch_.links) {
      const auto [particle1, particle2, n1, n2] = truth.leaders[cluster];
      csv.add(particle1, n1, particle2, n2, truth.offsets[cluster + 1] - truth.offsets[cluster]);
    }
    end_row(csv);
  }
}

void EventRows::repeats(std::string& text) const {
  io::CsvWriter csv(text);
  for (std::int64_t module = 0; module < clusters_.modules; ++module) {
    const auto [pixels, digis] = results_.duplicates.repeats[event_ * clusters_.modules + module];
    if (pixels != 0) end_row(csv, id_, batch_.module_ids[module], pixels, digis);
  }
}

void EventRows::labels(std::string& text) const {
  io::CsvWriter csv(text);
  const Digis own = own_digis();
  for (std::int64_t k = own.begin; k < own.end; ++k) {
    if (own.module[k] == pixel::invalid_module) continue;
    const std::int64_t cluster = clusters_.of_digi[k];
    end_row(csv, id_, batch_.module_ids[own.module[k]], own.row[k], own.col[k],
            results_.duplicates.keep[k], cluster < 0 ? cluster : cluster - first_);
  }
}

void EventRows::shares(std::string& text) const {
  io::CsvWriter csv(text);
  const auto& truth = results_.association;
  for (std::uint32_t k = truth.offsets[first_]; k < truth.offsets[end_]; ++k) {
    const auto [particle, cluster, pixels] = truth.by_particle[k];
    end_row(csv, id_, particle, module_of(cluster), cluster - first_, pixels);
  }
}

void EventRows::add_hit_details(io::CsvWriter& csv, std::uint32_t hit) const {
  const std::uint32_t least = hits_.least_pixel[hit];
  csv.add(hits_.sigma_x[hit], hits_.sigma_y[hit], hits_.length[hit], least >> 16, least & 0xffff);
}

void EventRows::hits(std::string& text) const {
  io::CsvWriter csv(text);
  const Digis own = own_digis();
  // Words that are no digis, and invalid digis, have no numbers.
  std::vector<std::uint32_t> digi_numbers{0};
  for (std::int64_t k = own.begin; layout_.has_hit_details && k < own.end; ++k)
    digi_numbers.push_back(digi_numbers.back() + (own.module[k] != pixel::invalid_module ? 1 : 0));
  for (std::uint32_t k = first_; k < end_; ++k) {
    const std::uint32_t cluster = hits_.cluster[k];
    csv.add(id_, k - first_, hits_.layer[k], module_of(cluster), cluster - first_,
            clusters_.size[cluster], charge_of(cluster), hits_.local_x[k], hits_.local_y[k],
            hits_.x[k], hits_.y[k], hits_.z[k], hits_.r[k], hits_.iphi[k]);
    if (layout_.has_hit_details) {
      add_hit_details(csv, k);
      csv.add(digi_numbers[clusters_.first_digi[cluster] - own.begin]);
      if (batch_.links) csv.add(results_.association.leaders[cluster].particle1);
    }
    end_row(csv);
  }
}

void EventRows::measured_hits(std::string& text) const {
  io::CsvWriter csv(text);
  const io::MeasuredHitTable& table = batch_.hits;
  for (std::uint32_t k = first_; k < end_; ++k) {
    const std::uint32_t row = hits_.cluster[k];
    csv.add(id_, k - first_, hits_.layer[k]);
    if (!table.module.empty()) csv.add(batch_.module_ids[table.module[row]]);
    csv.add(table.id[row], hits_.x[k], hits_.y[k], hits_.z[k], hits_.r[k], hits_.iphi[k]);
    add_hit_details(csv, k);
    if (!table.particle.empty()) csv.add(table.particle[row]);
    end_row(csv);
  }
}

void EventRows::doublets(std::string& text) const {
  io::CsvWriter csv(text);
  const std::vector<pixel::LayerPair>& pairs = layout_.setup.pairs;
  const std::int64_t* offset = &results_.doublets.pair_offsets[event_ * pairs.size()];
  for (const pixel::LayerPair& pair : pairs) {
    for (std::int64_t k = offset[0]; k < offset[1]; ++k) {
      const auto [inner, outer] = results_.doublets.list[k];
      end_row(csv, id_, pair.inner, pair.outer, inner - first_, outer - first_);
    }
    ++offset;
  }
}

void EventRows::dump(std::string& text) const {
  for (std::uint32_t k = first_; k < end_; ++k) {
    const std::uint32_t cluster = hits_.cluster[k];
    const auto [particle1, particle2, n1, n2] =
        batch_.links ? results_.association.leaders[cluster] : pixel::Leaders{};
    fmt::format_to(std::back_inserter(text), "{} {} {} {} {} {} {} {} {} {} {} {} {} {}", id_,
                   module_of(cluster), charge_of(cluster), hits_.x[k], hits_.y[k], hits_.z[k],
                   hits_.r[k], hits_.iphi[k], particle1, pt_of(particle1), n1, particle2,
                   pt_of(particle2), n2);
    for (const std::int64_t key : further_keys_) text += fmt::format(" {}", key);
    text += '\n';
  }
}

void EventRows::tracks(std::string& text) const {
  io::CsvWriter csv(text);
  const auto& tracks = results_.tracks;
  const std::uint32_t first_track = tracks.event_offsets[event_];
  std::vector<std::uint32_t> hits;
  for (std::uint32_t k = first_track; k < tracks.event_offsets[event_ + 1]; ++k) {
    const pixel::TrackFit& fit = tracks.fit[k];
    csv.add(id_, k - first_track, tracks.length[k],
            pixel::fate_names[static_cast<int>(tracks.fate[k])]);
    std::isnan(fit.pt) ? csv.add("") : csv.add(fit.charge);
    for (const double value : {fit.pt, fit.eta, fit.phi, fit.d0, fit.z0, fit.chi2, fit.var_phi,
                               fit.var_d0, fit.var_qpt, fit.cov_phi_d0, fit.cov_phi_qpt,
                               fit.cov_d0_qpt, fit.var_cot, fit.var_z0, fit.cov_cot_z0}) {
      std::isnan(value) ? csv.add("") : csv.add(value);
    }
    hits.clear();
    for (const std::uint32_t hit :
         tracks.hits.subspan(std::size_t{k} * tracks.width, tracks.length[k]))
      hits.push_back(hit - first_);
    csv.add(fmt::to_string(fmt::join(hits, " ")));
    if (layout_.source.has_truth()) csv.add(matches_[k].particle, matches_[k].hits);
    end_row(csv);
  }
}

}  // namespace isokern::cli
