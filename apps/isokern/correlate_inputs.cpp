#include "correlate_inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <isokern/core/error.hpp>

namespace isokern::cli {
namespace {

using detail::require;
using io::Coordinates;

constexpr std::array all_roles{CorrelateInputs::data, CorrelateInputs::randoms,
                               CorrelateInputs::cross, CorrelateInputs::cross_randoms};

std::string option_of(const CatalogueFile& file, Coordinates coordinates) {
  return file.prefix + std::string(name(coordinates));
}

}  // namespace

void CorrelateInputs::declare(Options& options) {
  options
      .input("data", first_data_,
             "Read the positions from this table, which may be text, FITS, HDF5 or .npy; - is "
             "standard input")
      .required();
  options.inputs("randoms", files_[randoms].paths,
                 "Compare with these random points, which must cover the same region as the data; "
                 "several files are joined");
  options.inputs("--more-data", files_[data].paths,
                 "Join this further file to the data; may be repeated");
  options.inputs("--cross", files_[cross].paths,
                 "Cross-correlate the data with this second sample; may be repeated");
  options.inputs(
      "--cross-randoms", files_[cross_randoms].paths,
      "Use these randoms for the sample of --cross (default: those of the data); may be repeated");
  options
      .value("--omega-m", omega_m_,
             "Turn redshifts into distances in Mpc/h for a flat universe with this density of "
             "matter, such as 0.315")
      .shown_as("M");
  files_[data].declare(options, nullptr);
  files_[randoms].declare(options, "the data");
  files_[cross].declare(options, "the data");
  files_[cross_randoms].declare(options, "the randoms or the cross sample");
  tables_.declare(options);
  tables_.declare_hdu(options);
}

void CorrelateInputs::check_usage(const sky::Bins& bins) const {
  require(!given(cross_randoms) || given(cross), "--cross-randoms needs --cross");
  for (const Role role : all_roles) {
    if (role != data) check_own_options(role);
    if (role == data || given(role)) check_positions(role, bins);
  }
  if (shares_randoms()) static_cast<void>(choices_for(cross_randoms, bins));
  check_omega_m(bins);
}

void CorrelateInputs::check_own_options(Role role) const {
  const CatalogueFile& file = files_[role];
  const PositionOptions& positions = file.positions;
  const auto require_file = [&](bool is_fine, std::string_view option) {
    require(is_fine || file.given(), file.prefix, option, " needs a file of ", file.whose);
  };
  require_file(positions.ra.empty(), "ra");
  require_file(positions.dec.empty(), "dec");
  require_file(!positions.unit, "unit");
  for (const auto& choice : positions.space) require_file(false, name(choice.first));
  require_file(file.patch.empty(), "patch");
  require(file.patch.empty() || has_patch_column(), file.prefix, "patch needs --patch");
  const bool is_read_from_randoms = role == cross_randoms && shares_randoms();
  require_file(is_read_from_randoms || file.weight.empty(), "weight");
  require_file(is_read_from_randoms || file.select.empty(), "select");
}

void CorrelateInputs::check_positions(Role role, const sky::Bins& bins) const {
  const CatalogueFile& file = files_[role];
  const PositionOptions& own = file.positions;
  for (const auto& [coordinates, columns] : own.space) {
    const std::string option = option_of(file, coordinates);
    require(bins.mode() != sky::Mode::theta, option,
            " places points in space, but --mode theta takes only RA and Dec; give --mode r, smu "
            "or rppi");
    require(coordinates == own.space.begin()->first, "give ",
            option_of(file, own.space.begin()->first), " or ", option, ", not both");
    require(coordinates != Coordinates::xyz || columns.size() == 3, option, " names ",
            columns.size(), " columns, expected X,Y,Z");
    require(std::ranges::none_of(columns, &std::string::empty), option, " has an empty name");
    require(coordinates == Coordinates::xyz || !bins.space().box, "--box takes x, y and z, not ",
            option, "; leave --box out for a survey");
  }
  if (choices_for(role, bins).coordinates != Coordinates::xyz) return;
  require(!own.has_angles() && !own.unit, file.prefix,
          !own.ra.empty()    ? "ra"
          : !own.dec.empty() ? "dec"
                             : "unit",
          " is for RA and Dec, which in space need one of ", file.prefix, "redshift, ", file.prefix,
          "cz and ", file.prefix, "distance, and do not go with x, y and z");
}

void CorrelateInputs::check_omega_m(const sky::Bins& bins) const {
  bool is_needed = false;
  for (const CatalogueFile& file : files_) {
    for (const Coordinates coordinates : {Coordinates::redshift, Coordinates::cz}) {
      if (!file.positions.space.contains(coordinates)) continue;
      is_needed = true;
      require(omega_m_.has_value(), option_of(file, coordinates),
              " needs --omega-m, the Omega_m of the flat universe that gives the distances, such "
              "as 0.315");
    }
  }
  if (!omega_m_) return;
  require(is_needed, "--omega-m needs ",
          bins.mode() == sky::Mode::theta ? "--mode r, smu or rppi, and " : "",
          "--redshift or --cz");
  require(*omega_m_ >= 0 && *omega_m_ <= 1, "--omega-m is ", *omega_m_,
          ", expected Omega_m from 0 to 1, such as 0.315");
}

std::vector<CorrelateInputs::Role> CorrelateInputs::leaders(Role role, bool randoms_have_it,
                                                            bool cross_has_it) const {
  if (role == data) return {};
  if (role != cross_randoms || (!randoms_have_it && !cross_has_it)) return {data};
  // An option given for just one of the two is the one that speaks for the cross randoms.
  if (randoms_have_it != cross_has_it) return {randoms_have_it ? randoms : cross};
  return {randoms, cross};
}

CorrelateInputs::Role CorrelateInputs::selected_like(Role role) const {
  if (role == data || !files_[role].select.empty()) return role;
  const auto roles = leaders(role, !files_[randoms].select.empty(), !files_[cross].select.empty());
  require(files_[roles.front()].selections() == files_[roles.back()].selections(),
          "the cross randoms could follow --random-select or --cross-select; give "
          "--cross-random-select COL:LO:HI, or --cross-random-select none");
  return roles.front();
}

io::CatalogueChoices CorrelateInputs::choices_for(Role role, const sky::Bins& bins) const {
  const CatalogueFile& file = files_[role];
  const auto giver = [&](bool has_own) -> const CatalogueFile& {
    return has_own ? file : files_[data];
  };
  const auto like = [&](const CatalogueFile& other) {
    return &other == &file ? nullptr : &other.rows;
  };
  const CatalogueFile& unit = giver(file.positions.unit.has_value());
  const CatalogueFile& angles = giver(file.positions.has_angles());
  const CatalogueFile& space = giver(!file.positions.space.empty());
  const CatalogueFile& patch = giver(!file.patch.empty());
  const CatalogueFile& selection = files_[selected_like(role)];
  io::CatalogueChoices choices{
      .unit = unit.positions.unit,
      .ra = angles.positions.ra,
      .dec = angles.positions.dec,
      .weight = file.weight,
      .patch = patch.patch,
      .coordinates = bins.mode() == sky::Mode::theta ? Coordinates::angles : Coordinates::xyz,
      .is_in_box = bins.space().box.has_value(),
      .selections = selection.selections(),
      .unit_option = unit.prefix + "unit",
      .prefix = file.prefix,
      .angles_like = like(angles),
      .space_like = like(space),
      .patch_like = like(patch),
      .selected_like = like(selection)};
  if (!space.positions.space.empty())
    std::tie(choices.coordinates, choices.space) = *space.positions.space.begin();
  for (const Role leader :
       leaders(role, !files_[randoms].weight.empty(), !files_[cross].weight.empty()))
    choices.weighed_like.push_back(&files_[leader].rows);
  return choices;
}

void CorrelateInputs::read_shared_randoms(const sky::Bins& bins, Invocation& invocation) {
  CatalogueFile& own = files_[cross_randoms];
  const CatalogueFile& shared = files_[randoms];
  own.positions = shared.positions;
  own.patch = shared.patch;
  const bool is_weighed_alike = files_[cross].weight.empty() && own.weight.empty();
  if (is_weighed_alike) own.weight = shared.weight;
  const io::CatalogueChoices choices = choices_for(cross_randoms, bins);
  const bool is_cut_alike = choices.selections == choices_for(randoms, bins).selections;
  if (is_cut_alike && is_weighed_alike) return;
  for (const std::string& path : shared.paths) {
    require(std::filesystem::is_regular_file(path), path, " is read again for the ",
            is_cut_alike ? "weights" : "rows",
            " of the cross randoms, which a pipe cannot be; save it as a file");
  }
  io::Catalogue rows = io::read_catalogue(tables_.files(shared.paths, invocation), choices);
  if (rows.is_kept == shared.rows.is_kept && rows.weight == shared.rows.weight) {
    for (std::size_t k = 0; k < rows.files.size(); ++k) {
      for (const std::string& doubt : rows.files[k].doubts) {
        if (std::ranges::count(shared.rows.files.at(k).doubts, doubt) == 0) invocation.warn(doubt);
      }
    }
    return;
  }
  own.paths = shared.paths;
  own.rows = std::move(rows);
}

void CorrelateInputs::require_no_lost_weights(Role footprint, Role points) const {
  const CatalogueFile& file = files_[footprint];
  const CatalogueFile& sample = files_[points];
  if (!file.given()) return;
  // Where both have such a column, leaving both out is a choice.
  const bool only_these =
      sample.rows.weight_columns.empty() && sample.rows.unused_weight_column.empty();
  require(!only_these || !file.weight.empty() || file.rows.unused_weight_column.empty(),
          file.path(), " has weights in column ", file.rows.unused_weight_column, " and ",
          sample.path(), " has none; give ", file.prefix, "weight ", file.rows.unused_weight_column,
          ", or ", file.prefix, "weight none for weights of 1");
}

void CorrelateInputs::read(const sky::Bins& bins, Invocation& invocation) {
  files_[data].paths.insert(files_[data].paths.begin(), first_data_);
  for (const Role role : all_roles) {
    CatalogueFile& file = files_[role];
    if (file.given()) {
      file.rows =
          io::read_catalogue(tables_.files(file.paths, invocation), choices_for(role, bins));
      runtime::require_no_copies(file.by_file(omega_m_));
    } else if (role == cross_randoms && shares_randoms()) {
      read_shared_randoms(bins, invocation);
    }
    if (file.given()) file.summarise(choices_for(role, bins), invocation);
  }
  for (const CatalogueFile& file : files_) summarise_files(file.rows.files, file.role, invocation);
  if (omega_m_) invocation.summary()["omega_m"] = *omega_m_;
  require_no_lost_weights(randoms, data);
  require_no_lost_weights(cross_randoms, cross);
  if (has_patch_column()) share_patches();
}

bool CorrelateInputs::has_angles() const {
  return std::ranges::any_of(files_, [](const auto& file) { return !file.rows.ra.empty(); });
}

void CorrelateInputs::require_rows_for(std::int64_t patches) const {
  const CatalogueFile& file = files_[given(randoms) ? randoms : cross_randoms];
  if (!file.given()) return;
  require(std::cmp_less_equal(patches, file.rows.size()), "--jackknife is ", patches, ", but ",
          file.path(), " has only ", file.rows.size(), " rows");
}

void CorrelateInputs::take_patches(std::vector<std::vector<std::int32_t>> patches) {
  for (std::size_t role = 0; role < patches.size(); ++role) {
    files_.at(role).rows.patch = std::move(patches[role]);
  }
}

void CorrelateInputs::share_patches() {
  std::vector<io::Catalogue*> all;
  all.reserve(files_.size());
  for (CatalogueFile& file : files_) all.push_back(&file.rows);
  io::share_patch_names(all);
  require(all.front()->patch_names.size() >= 2, "column ", files_[data].patch,
          " must name at least 2 patches");
}

runtime::CorrelationJob CorrelateInputs::job(const runtime::CorrelateOptions& options) const {
  const auto sample = [&](Role points, Role footprint) {
    runtime::SkySample made{files_[points].joined(omega_m_)};
    if (!given(footprint)) return made;
    const CatalogueFile& file = files_[footprint];
    const auto parts =
        options.split_randoms ? file.split(omega_m_) : std::vector{file.joined(omega_m_)};
    made.randoms = parts.front();
    made.more_randoms.assign(parts.begin() + 1, parts.end());
    return made;
  };
  runtime::CorrelationJob job{.first = sample(data, randoms),
                              .options = options,
                              .patch_names = files_[data].rows.patch_names};
  if (given(cross)) job.second = sample(cross, cross_randoms);
  return job;
}

}  // namespace isokern::cli
