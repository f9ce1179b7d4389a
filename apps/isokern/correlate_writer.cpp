#include "correlate_writer.hpp"

#include "io/table/csv.hpp"

namespace isokern::cli {

void write_correlation(io::Output& output, const sky::Bins& bins,
                       const runtime::Correlation& totals, bool cross,
                       std::span<const double> omega, std::span<const double> errors) {
  std::vector<std::pair<std::string, const sky::PairTotals*>> terms{{"DD", &totals.dd}};
  if (totals.has_randoms()) {
    terms.emplace_back("DR", &totals.dr);
    if (cross) terms.emplace_back("RD", &totals.rd);
    terms.emplace_back("RR", &totals.rr);
  }
  const auto weighted_terms = std::span(terms).first(totals.weighted() ? terms.size() : 0);

  io::CsvWriter csv(output);
  csv.add("lo_deg", "hi_deg");
  for (const auto& [name, term] : terms) csv.add(name);
  if (!omega.empty()) csv.add("omega");
  for (const auto& [name, term] : weighted_terms) csv.add(name + "_w");
  if (!errors.empty()) csv.add("omega_err");
  csv.row();
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    csv.add(bins.edges()[bin], bins.edges()[bin + 1]);
    for (const auto& [name, term] : terms) csv.add(term->count(bin));
    if (!omega.empty()) csv.add(omega[bin]);
    for (const auto& [name, term] : weighted_terms) csv.add(term->weight(bin));
    if (!errors.empty()) csv.add(errors[bin]);
    csv.row();
  }
}

void write_covariance(io::Output& output, std::size_t bins, std::span<const double> matrix) {
  io::CsvWriter csv(output);
  for (std::size_t bin = 0; bin < bins; ++bin) csv.add("bin" + std::to_string(bin));
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    if (k % bins == 0) csv.row();
    csv.add(matrix[k]);
  }
  csv.row();
}

void write_patch_labels(io::Output& output, std::span<const CatalogueFile> files) {
  io::CsvWriter csv(output);
  csv.row("catalogue", "row", "patch");
  for (const CatalogueFile& file : files) {
    const io::Catalogue& rows = file.rows;
    auto skipped = rows.skipped_rows.begin();
    std::int64_t row_in_files = 0;
    for (std::size_t row = 0; row < rows.patch.size(); ++row) {
      for (; skipped != rows.skipped_rows.end() && *skipped == row_in_files; ++skipped)
        ++row_in_files;
      csv.add(file.role, row_in_files++);
      const std::int32_t patch = rows.patch[row];
      rows.patch_names.empty() ? csv.row(patch) : csv.row(io::UserText{rows.patch_names[patch]});
    }
  }
}

}  // namespace isokern::cli
