#include "correlate_bins.hpp"

#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/runtime/usual_bins.hpp>

#include "io/table/cells.hpp"

namespace isokern::cli {
namespace {

using detail::require;
using runtime::usual_mu_bins;
using runtime::usual_pi;
using runtime::usual_signed_pi;
using sky::Mode;

constexpr const char* forms_of_edges = "lin:LO:HI:N|log:LO:HI:N|E0,E1,...";
constexpr const char* usual_angles = "lin:0:180:720";

/// Either the edges themselves, or LO, HI and N.
struct Edges {
  bool is_spaced;
  bool is_linear;
  std::vector<double> numbers = {};

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(numbers[2]); }
};

Edges parse_edges(const char* option, const std::string& text) {
  Edges edges{text.starts_with("lin:") || text.starts_with("log:"), text.starts_with("lin:")};
  std::vector<double>& numbers = edges.numbers;
  std::string list = text.substr(edges.is_spaced ? 4 : 0);
  std::vector<std::string_view> cells;
  io::split(list, edges.is_spaced ? ':' : ',', cells);
  bool valid = !edges.is_spaced || cells.size() == 3;
  for (const std::string_view cell : cells) {
    valid &= std::isfinite(numbers.emplace_back(io::parse_number(cell).value_or(NAN)));
  }
  valid = valid && (!edges.is_spaced ||
                    (numbers[2] == std::floor(numbers[2]) && std::abs(numbers[2]) < 1e18));
  require(valid, option, " is '", text.substr(0, 80),
          "', expected lin:LO:HI:N, log:LO:HI:N or E0,E1,...");
  return edges;
}

sky::Bins bins_of_angle(const std::string& text) {
  const Edges edges = parse_edges("--bins", text);
  if (!edges.is_spaced) return sky::Bins(edges.numbers);
  const auto make = edges.is_linear ? sky::Bins::linear : sky::Bins::logarithmic;
  return make(edges.numbers[0], edges.numbers[1], edges.size());
}

std::vector<double> edges_in_space(const char* option, const std::string& text) {
  const Edges edges = parse_edges(option, text);
  if (!edges.is_spaced) return edges.numbers;
  const auto make = edges.is_linear ? sky::linear_edges : sky::logarithmic_edges;
  try {
    return make(edges.numbers[0], edges.numbers[1], edges.size());
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{} is '{}': {}", option, text, error.what()));
  }
}

}  // namespace

void CorrelateBins::declare(Options& options) {
  options.add(mode_, {"mode",
                      "Bin pairs by their angle on the sky (theta), by their distance (r), by "
                      "their distance and its cosine with the line of sight (smu), or by their "
                      "distances across and along that line (rppi)"});
  options
      .value("--bins", edges_,
             fmt::format("Set the bin edges of theta, in degrees (default: {}), or those of r, s "
                         "or rp, in the unit of the positions, which for redshifts is Mpc/h",
                         usual_angles))
      .shown_as(forms_of_edges);
  options
      .value("--mu-bins", mu_bins_,
             fmt::format("With --mode smu, use this many equal bins of the cosine mu (default: {}, "
                         "or {} with --signed)",
                         usual_mu_bins, 2 * usual_mu_bins))
      .shown_as("N");
  options
      .value("--pi-bins", pi_edges_,
             fmt::format("With --mode rppi, set the bin edges of pi, the distance along the line "
                         "of sight (default: {}, or {} with --signed)",
                         usual_pi, usual_signed_pi))
      .shown_as(forms_of_edges);
  options.flag(
      "--signed", is_signed_,
      "Keep the sign of mu or pi; each pair within one catalogue is then counted in both orders");
  options.add(line_of_sight_, {"los",
                               "Take the line of sight towards a pair's midpoint or its first "
                               "point, or along an axis (default: z in a box, and else midpoint)"});
  options
      .value("--box", box_,
             "Treat the points as filling a periodic box with these sides; it needs no randoms, "
             "since RR follows from its volume")
      .shown_as("L[,LY,LZ]");
}

void CorrelateBins::check_usage() const {
  const std::string_view mode = runtime::word_for(mode_);
  require(!mu_bins_ || mode_ == Mode::smu, "--mu-bins needs --mode smu, not ", mode);
  require(mu_bins_.value_or(1) >= 1, "--mu-bins is ", mu_bins_.value_or(1),
          ", expected at least 1");
  require(!pi_edges_ || mode_ == Mode::rppi, "--pi-bins needs --mode rppi, not ", mode);
  require((!is_signed_ && !line_of_sight_) || mode_ == Mode::smu || mode_ == Mode::rppi,
          is_signed_ ? "--signed" : "--los", " needs --mode smu or rppi, not ", mode);
  require(box_.empty() || mode_ != Mode::theta, "--box needs --mode r, smu or rppi, not theta");
  require(box_.size() <= 1 || box_.size() == 3, "--box has ", box_.size(),
          " sides, expected L or LX,LY,LZ");
  require(edges_ || mode_ == Mode::theta, "--mode ", mode,
          " needs --bins, such as lin:0:200:50, in the unit of the positions");
}

sky::Space CorrelateBins::space() const {
  sky::Space space{.line_of_sight = line_of_sight_, .is_signed = is_signed_};
  if (!box_.empty()) space.box = {box_.front(), box_[box_.size() / 2], box_.back()};
  return space;
}

sky::Bins CorrelateBins::make() const {
  check_usage();
  if (mode_ == Mode::theta) return bins_of_angle(edges_.value_or(usual_angles));
  const std::vector<double> edges = edges_in_space("--bins", edges_.value_or(""));
  if (mode_ == Mode::r) return sky::Bins::r(edges, space());
  if (mode_ == Mode::smu)
    return sky::Bins::smu(edges, mu_bins_.value_or(usual_mu_bins * (is_signed_ ? 2 : 1)), space());
  const std::string pi = pi_edges_.value_or(is_signed_ ? usual_signed_pi : usual_pi);
  const std::vector<double> pi_edges = edges_in_space("--pi-bins", pi);
  try {
    return sky::Bins::rppi(edges, pi_edges, space());
  } catch (const InvalidArgument& error) {
    if (pi_edges_) throw;
    throw InvalidArgument(fmt::format("{} (--pi-bins is {} by default)", error.what(), pi));
  }
}

void summarise_bins(const sky::Bins& bins, Json& summary) {
  summary["mode"] = runtime::word_for(bins.mode());
  summary["bins"] = bins.size();
  if (const auto second = bins.second_edges(); !second.empty()) {
    summary[bins.mode() == Mode::smu ? "mu_bins" : "pi_bins"] =
        fmt::format("{} from {} to {}", bins.columns(), second.front(), second.back());
  }
  const sky::Space& space = bins.space();
  if (space.line_of_sight) summary["line_of_sight"] = runtime::word_for(*space.line_of_sight);
  if (space.box) summary["box"] = *space.box;
  if (bins.is_oriented()) summary["pairs_within_a_catalogue"] = "in both orders";
}

}  // namespace isokern::cli
