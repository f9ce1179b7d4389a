#include "correlate_writer.hpp"

#include "io/table/cells.hpp"
#include "io/table/csv.hpp"

namespace isokern::cli {
namespace {

using sky::Mode;
using sky::Term;

/// The names of the columns that go with a mode.
struct Names {
  const char* first_edges;
  const char* second_edges;
  const char* mean;
  std::string correlation;
};

Names names_for(Mode mode) {
  switch (mode) {
    case Mode::r: return {"r_lo,r_hi", nullptr, "mean_r", "xi"};
    case Mode::smu: return {"s_lo,s_hi", "mu_lo,mu_hi", "mean_s", "xi"};
    case Mode::rppi: return {"rp_lo,rp_hi", "pi_lo,pi_hi", "mean_rp", "xi"};
    case Mode::theta: break;
  }
  return {"lo_deg,hi_deg", nullptr, "mean_deg", "omega"};
}

/// Those that were counted. Of one sample RD is DR again, or DR mirrored, unless the line of sight
/// is the first point's.
std::vector<Term> shown_terms(const sky::Counts& counts) {
  const bool rd_differs =
      counts.recipe().is_cross || counts.bins().space().line_of_sight == sky::LineOfSight::first;
  std::vector<Term> terms;
  for (const Term term : sky::all_terms) {
    if (counts.has(term) && !counts.pairs(term).is_analytic() && (term != Term::rd || rd_differs))
      terms.push_back(term);
  }
  return terms;
}

std::vector<double> errors_of(const sky::Statistic& statistic) {
  return statistic.patches.empty() ? std::vector<double>() : statistic.errors();
}

/// As text, a negative number would get the apostrophe that guards against formulas.
void end_with_label(io::CsvWriter& csv, std::string_view label) {
  const std::int64_t number = io::parse_integer<std::int64_t>(label).value_or(0);
  number < 0 ? csv.row(number) : csv.row(io::UserText{label});
}

}  // namespace

void write_bins(io::Output& output, const sky::Counts& counts, const sky::Statistic& xi) {
  const sky::Bins& bins = counts.bins();
  const Names names = names_for(bins.mode());
  const std::vector<Term> terms = shown_terms(counts);
  const auto weighted_terms = std::span(terms).first(counts.weighted() ? terms.size() : 0);
  const std::vector<double> errors = errors_of(xi);
  const auto means = counts.has_separations() ? counts.mean_separations() : std::vector<double>();

  io::CsvWriter csv(output);
  csv.add(names.first_edges);
  if (names.second_edges != nullptr) csv.add(names.second_edges);
  for (const Term term : terms) csv.add(sky::name_of(term));
  if (!xi.values.empty()) csv.add(names.correlation);
  for (const Term term : weighted_terms) csv.add(sky::name_of(term) + std::string("_w"));
  if (!errors.empty()) csv.add(names.correlation + "_err");
  if (!means.empty()) csv.add(names.mean);
  csv.row();
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    const std::size_t row = bin / bins.columns();
    const std::size_t column = bin % bins.columns();
    csv.add(bins.edges()[row], bins.edges()[row + 1]);
    if (names.second_edges != nullptr)
      csv.add(bins.second_edges()[column], bins.second_edges()[column + 1]);
    for (const Term term : terms) csv.add(counts.pairs(term).counts[bin]);
    if (!xi.values.empty()) csv.add(xi.values[bin]);
    for (const Term term : weighted_terms) csv.add(counts.pairs(term).weights[bin]);
    if (!errors.empty()) csv.add(errors[bin]);
    if (!means.empty()) csv.add(means[bin]);
    csv.row();
  }
}

void write_projection(io::Output& output, const sky::Counts& counts,
                      const NamedStatistic& projection) {
  const sky::Bins& bins = counts.bins();
  const Names names = names_for(bins.mode());
  const std::vector<double>& values = projection.statistic.values;
  const std::vector<double> errors = errors_of(projection.statistic);
  const auto means =
      counts.has_separations() ? counts.mean_row_separations() : std::vector<double>();

  io::CsvWriter csv(output);
  csv.add(names.first_edges);
  for (const std::string& name : projection.names) csv.add(name);
  if (!errors.empty()) {
    for (const std::string& name : projection.names) csv.add(name + "_err");
  }
  if (!means.empty()) csv.add(names.mean);
  csv.row();
  for (std::size_t row = 0; row < bins.rows(); ++row) {
    csv.add(bins.edges()[row], bins.edges()[row + 1]);
    for (const std::vector<double>* runs : {&values, &errors, &means}) {
      for (std::size_t k = row; k < runs->size(); k += bins.rows()) csv.add((*runs)[k]);
    }
    csv.row();
  }
}

void write_covariance(io::Output& output, const NamedStatistic& of) {
  const std::vector<double> matrix = of.statistic.covariance();
  const std::size_t size = of.statistic.values.size();
  const std::size_t run = size / std::max<std::size_t>(of.names.size(), 1);
  io::CsvWriter csv(output);
  for (std::size_t k = 0; k < size; ++k)
    csv.add((of.names.empty() ? "" : of.names[k / run] + "_") + "bin" + std::to_string(k % run));
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    if (k % size == 0) csv.row();
    csv.add(matrix[k]);
  }
  csv.row();
}

void write_patch_labels(io::Output& output, std::span<const CatalogueFile> files) {
  io::CsvWriter csv(output);
  csv.row("catalogue", "row", "patch");
  for (const CatalogueFile& file : files) {
    const io::Catalogue& rows = file.rows;
    std::size_t row_in_files = 0;
    for (const std::int32_t patch : rows.patch) {
      while (!rows.is_kept[row_in_files]) ++row_in_files;
      csv.add(file.role, row_in_files++);
      rows.patch_names.empty() ? csv.row(patch) : end_with_label(csv, rows.patch_names[patch]);
    }
  }
}

}  // namespace isokern::cli
