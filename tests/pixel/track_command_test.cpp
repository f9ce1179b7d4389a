// `isokern pixel --tracks`, from tables of hits and on the public CMS event.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "pixel/command.hpp"

namespace isokern::test {
namespace {

struct Helix {
  double pt;  ///< Signed by the charge.
  double phi;
  double cot_theta;
};

/// Where a particle from the origin, in a field of 2 T, crosses a cylinder. In cm.
std::array<double, 3> crossing(const Helix& helix, double r) {
  const double radius = helix.pt / (2 * 0.00299792458);
  const double half_turn = std::asin(r / (2 * radius));
  return {r * std::cos(helix.phi - half_turn), r * std::sin(helix.phi - half_turn),
          2 * radius * half_turn * helix.cot_theta};
}

const std::array<double, 4> radii{3, 7, 11, 16};
const std::vector<Helix> helices{{2.5, 0.5, 0.25}, {-1.2, 2, -0.5}, {8, -2.5, 1}};

/// For each of so many helices and each layer, a line of `pattern`: {0} is the particle, from 1,
/// {1} the layer, {2} the position and {3} a number for the hit.
std::string hit_lines(const std::string& pattern, std::size_t count = 3, double unit = 1) {
  std::string text;
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t layer = 0; layer < radii.size(); ++layer) {
      const auto [x, y, z] = crossing(helices[k], radii[layer]);
      text +=
          fmt::format(fmt::runtime(pattern + "\n"), k + 1, layer,
                      fmt::format("{},{},{}", unit * x, unit * y, unit * z), 10 * k + layer + 1);
    }
  }
  return text;
}

class HitCommand : public PixelCommand {
 protected:
  HitCommand() { folder.write("h.csv", "particle_id,layer,x,y,z\n" + hit_lines("{0},{1},{2}")); }

  /// The good tracks in c1.csv are the helices.
  void expect_helices() {
    auto tracks = cells_of("c1.csv");
    std::size_t good = 0;
    for (std::size_t k = 0; k < tracks["fate"].size(); ++k) {
      if (tracks["fate"][k] == "shorter") {
        EXPECT_EQ(tracks["charge"][k] + tracks["pt"][k] + tracks["cov_cot_z0"][k], "");
      }
      if (tracks["fate"][k] != "good") continue;
      ++good;
      const Helix& helix = helices.at(std::stoul(tracks["particle"][k]) - 1);
      const auto value = [&](const char* name) { return std::stod(tracks[name][k]); };
      EXPECT_EQ(tracks["hits"][k], "4");
      EXPECT_NEAR(value("charge") * value("pt") / helix.pt, 1, 1e-3);
      EXPECT_NEAR(value("phi"), helix.phi, 1e-5);
      EXPECT_NEAR(value("eta"), std::asinh(helix.cot_theta), 1e-5);
    }
    EXPECT_EQ(good, helices.size());
  }

  const std::string options = " --layer-pairs cms-phase1 --field 2 --tracks c1.csv";
};

TEST_F(HitCommand, RefusesThePresetInOtherLayersOrUnits) {
  folder.write("mm.csv", "layer,x,y,z\n" + hit_lines("{1},{2}", 3, 10));
  expect_refusal("mm.csv" + options, "give --geometry-unit mm");
  output_of("awk -F, -v OFS=, 'NR > 1 { ++$2 } 1' h.csv > from1.csv");
  for (const char* barrel : {"", " --barrel-layers 0,1,2,3,4"})
    expect_refusal("from1.csv" + options + barrel, "layer 0 has no hits, and layers count from 0");
  folder.write("um.csv", "layer,x,y,z,sigma_x,sigma_y\n" + hit_lines("{1},{2},15,30"));
  expect_refusal("um.csv" + options, "as in sigma_x[um]");
  EXPECT_EQ(summary_of("h.csv --material 0" + options)["warnings"], json::array());
  expect_helices();
}

TEST_F(HitCommand, TakesTrackMLsFieldOrSaysThatItAssumesCMSs) {
  folder.write("pairs.csv",
               "inner,outer,max_diphi,min_z,max_z,max_dr\n"
               "0,1,900,-400,400,200\n1,2,900,-400,400,200\n2,3,900,-400,400,200\n");
  const std::string own = " --layer-pairs pairs.csv --tracks c1.csv";
  folder.write("v.csv",
               "particle_id,volume_id,layer_id,x,y,z\n" + hit_lines("{0},8,{1},{2}", 3, 10));
  const json trackml = summary_of("v.csv" + own);
  EXPECT_EQ(trackml["field_tesla"], 2);
  EXPECT_EQ(trackml["warnings"], json::array());
  expect_helices();
  folder.write("wide.csv", "layer,x,y,z\n" + hit_lines("{1},{2}", 3, 3));
  const json other = summary_of("wide.csv" + own);
  EXPECT_EQ(other["field_tesla"], 3.8112);
  EXPECT_THAT(other["warnings"].dump(), HasSubstr("give --field"));
}

TEST_F(HitCommand, FitsHelicesAndRatesThem) {
  folder.write("p.csv", "particle_id,pt[MeV]\n1,2500\n2,1200\n3,\n4,9000\n");
  const json summary = on_every_backend(
      "h.csv --particles p.csv --particle-min-pt 2 --efficiency c2.csv --pt-bins 1,2,4" + options);
  expect_helices();
  EXPECT_EQ(summary["efficiency"], json::parse(R"({"count": 1, "total": 1, "rate": 1})"));
  EXPECT_EQ(summary["fake_rate"], json::parse(R"({"count": 0, "total": 3, "rate": 0})"));
  EXPECT_EQ(summary["particles_without_pt"], 1);
  EXPECT_EQ(summary["layer_pairs"][0]["particles"], 1);
  EXPECT_EQ(output_of("grep -v eta c2.csv | head -7 | cut -d, -f1-7"),
            "quantity,axis,lo,hi,count,total,rate\nefficiency,all,,,1,1,1\nefficiency,pt,1,2,0,0,\n"
            "efficiency,pt,2,4,1,1,1\nfake_rate,all,,,0,3,0\nfake_rate,pt,1,2,0,1,0\n"
            "fake_rate,pt,2,4,0,1,0\n");
  // The list of hits is in the numbers of the main output, which reads back to the same tracks.
  auto hits = cells_of("c.csv"), tracks = cells_of("c1.csv");
  for (std::size_t k = 0; k < tracks["hit_list"].size(); ++k) {
    std::istringstream list(tracks["hit_list"][k]);
    for (std::size_t hit = 0; list >> hit;)
      EXPECT_EQ(hits["particle_id"].at(hit), tracks["particle"][k]);
  }
  const std::string first = output_of("cat c.csv c1.csv");
  output_of("cat c.csv | isokern pixel - -o again.csv" + options);
  EXPECT_EQ(output_of("cat again.csv c1.csv"), first);
}

TEST_F(HitCommand, ReadsTrackMlFilesAsTheyAreDistributed) {
  folder.write("event000000007-hits.csv", "hit_id,x,y,z,volume_id,layer_id,module_id\n" +
                                              hit_lines("{3},{2},8,{1}0,{0}", 3, 10));
  folder.write("event000000007-truth.csv", "hit_id,particle_id\n" + hit_lines("{3},{0}"));
  folder.write("event000000007-particles.csv",
               "particle_id,px,py,pz\n1,2,1,0\n2,0,1,0\n3,8,0,99\n");
  folder.write("pairs.csv",
               "inner_volume,inner,outer_volume,outer,max_diphi,min_z,max_z,max_dr\n"
               "8,0,8,10,900,-500,500,99\n8,10,8,20,900,-500,500,99\n8,20,8,30,900,-500,500,99\n");
  const json summary = summary_of(
      "event*.csv --layer-pairs pairs.csv --field 2 --tracks c1.csv --particle-min-pt 2 "
      "--particle-max-eta 2");
  expect_helices();
  EXPECT_EQ(summary["unit"], "mm");
  EXPECT_EQ(summary["efficiency"]["total"], 1);
  EXPECT_THAT(output_of("cut -d, -f1,3-5 c.csv"), HasSubstr("\n7,3,8030000002,14\n"));
}

TEST_F(HitCommand, TakesTheUnitFromAGeometryThoughHitsNameNoModule) {
  folder.write("g.csv",
               "module,layer,cx[mm],cy,cz,ux,uy,uz,vx,vy,vz,pitch_x,pitch_y,rows,cols\n"
               "7,0,30,0,0,0,1,0,0,0,1,0.1,0.1,100,100\n");
  folder.write("h.csv", "layer,x[cm],y[cm],z[cm]\n0,3,4,1\n");
  EXPECT_THAT(output_of("isokern pixel h.csv --geometry g.csv"),
              HasSubstr(",30,40,10,50,9672,0.015,0.03,"));
}

TEST_F(HitCommand, AnEventPastTheLimitFailsAlone) {
  folder.write("h.csv", "run,event,layer,x,y,z\n" + hit_lines("1,4,{1},{2}", 1) +
                            hit_lines("2,4,{1},{2}", 3) + hit_lines("2,5,{1},{2}", 1));
  summary_of("h.csv" + options);
  const int each = 4;  // A helix's four hits, and the triplets 0 1 3, 0 2 3 and 1 2 3.
  const std::string others = output_of("grep -v '^4,.*,2$' c1.csv");
  for (const std::string batch : {"", " --batch 1"}) {
    const Outcome outcome =
        run(folder, fmt::format("isokern pixel h.csv --summary s.json --max-ntuplets {}{}{}", each,
                                batch, options));
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.errors, HasSubstr(fmt::format("event 4 (run 2) has more than {} ", each)));
    EXPECT_EQ(text_of("c1.csv"), others);
    EXPECT_EQ(json::parse(text_of("s.json"))["failed_events"],
              json::parse(R"([{"event": 4, "run": 2}])"));
  }
}

TEST_F(HitCommand, TellsHitsFromDigis) {
  folder.write("both.csv", "layer,module,row,col,charge,x,y,z\n0,1,2,3,4,5,6,7\n");
  EXPECT_THAT(output_of("isokern pixel both.csv"), HasSubstr("cluster,size"));
  EXPECT_THAT(output_of("isokern pixel both.csv --input-is hits"), HasSubstr("\n0,0,0,1,0,5,6,7,"));
  folder.write("own.csv", "layer,a[mm],b[mm],c[um],r[mm]\n0,4,8,7000,8.94\n");
  EXPECT_THAT(
      output_of("isokern pixel own.csv --x-column a --y-column b --z-column c --beam 1,4,0"),
      HasSubstr("\n0,0,0,0,3,4,7,5,"));
}

TEST_F(HitCommand, NamesWhatIsWrongOrMisleading) {
  folder.write("g.csv",
               "module,layer,cx,cy,cz,ux,uy,uz,vx,vy,vz,pitch_x,pitch_y,rows,cols\n"
               "7,0,3,0,0,0,1,0,0,0,1,0.01,0.01,100,100\n");
  std::string disc = "layer,x,y,z\n";
  for (int k = 0; k < 20; ++k) disc += fmt::format("1,{},0,30\n", 4 + k);
  const std::string plain = "layer,x,y,z\n0,3,0,0\n";
  for (const auto& [table, more, words] : std::initializer_list<std::array<std::string, 3>>{
           {"x,y,z\n1,2,3\n", "", "a hit needs a layer, or a module and --geometry"},
           {"layer,x,y,z\n-1,1,2,3\n", "", "'-1' is not from 0 to 1023"},
           {"layer,x,y,z\n0,1e39,2,3\n", "", "outside the range of float32"},
           {"layer,x,y,z,r\n0,3,4,12,13\n", "", "is not the root of x^2 + y^2"},
           {"layer,x,y,z,iphi\n0,0,4,1,90\n", "", "is not phi x 32768 / pi"},
           {"layer,x,y,z,iphi\n0,3,0,0,0\n", "--beam 0.1,0,0", "measured from the beam already"},
           {"layer,x,y,z,sigma_x\n0,3,0,0,1\n", "", "column sigma_x has no partner"},
           {"layer,x,y,z,sigma_x,sigma_y\n0,3,0,0,1,0\n", "", "'0' must be positive"},
           {"spill,layer,x,y,z\n1,0,3,0,0\n1,0,3,0,1\n2,0,3,0,2\n", "", "spill tells apart hits"},
           {"module,x,y,z\n8,3,0,0\n", "--geometry g.csv", "'8' is a module that g.csv does not"},
           {"module,x,y,z\n7,30,0,0\n", "--geometry g.csv", "has its centre 27 from the hit"},
           {"module,layer,x,y,z\n7,1,3,0,0\n", "--geometry g.csv", "is not the layer of module 7"},
           {disc, options, "is a disc"},
           {plain, "--geometry g.csv" + options, "cms-phase1 is for 4 barrel layers"},
           {plain, "--tracks t.csv", "--tracks needs --layer-pairs"},
           {plain, "--size-cuts" + options, "--size-cuts needs the hits' lengths"},
           {plain, "--efficiency e.csv" + options, "--efficiency needs --links, or hits with"},
           {plain, "--min-charge 3", "--min-charge needs digis or raw events"},
           {plain, "--no-fishbone", "--no-fishbone needs --tracks"},
           {text_of("h.csv"), "--particle-min-pt 1" + options, "needs --particles, or a column"}}) {
    folder.write("bad.csv", table);
    expect_refusal("bad.csv " + more, words);
  }
}

class CmsEvent : public PixelCommand {
 protected:
  void SetUp() override { ISOKERN_SKIP_WITHOUT_DATA("tracks"); }

  static json expected(const char* name) {
    return json::parse(read_file(track_data("expected.json")))[name];
  }

  /// The rows of c1.csv by their hits, each of which is named by its columns `naming` in c2.csv.
  std::map<std::string, std::size_t> tracks_by_hits(const std::vector<std::string>& naming) {
    auto hits = cells_of("c2.csv"), tracks = cells_of("c1.csv");
    std::map<std::string, std::size_t> rows;
    for (const std::string& numbers : tracks["hit_list"]) {
      std::istringstream list(numbers);
      std::string names;
      for (std::size_t hit = 0; list >> hit;) {
        for (const std::string& column : naming) names += hits[column].at(hit) + " ";
      }
      rows.emplace(names, rows.size());
    }
    return rows;
  }

  const std::string to_tracks =
      " --geometry " + pixel_data("cms_modules.csv.gz") + " --tracks c1.csv --hits c2.csv";
  const std::string errors = " --hit-errors " + track_data("cms_hit_sigmas.csv.gz");
  const std::string from_digis =
      to_tracks + errors + " --size-cuts --min-charge 2000,4000 --beam 0,0,0.00005";
  const std::string digis = track_data("cms_ttbar_digis_from_raw.csv.gz");
};

TEST_F(CmsEvent, GoesFromRawWordsToTheReferenceTracks) {
  const json summary = on_every_backend(track_data("cms_ttbar_raw.bin") + " --cabling " +
                                        track_data("cms_cabling.csv.gz") + " --gains " +
                                        track_data("cms_ttbar_gains.csv.gz") + from_digis);
  const json figures = expected("order_free_float64_on_isokern_hits");
  for (const char* name : {"doublets", "killed_by_fishbone", "ntuplets", "fates"})
    EXPECT_EQ(summary[name], figures[name]) << name;
  EXPECT_EQ(summary["connections"], figures["links"]);
  EXPECT_EQ(summary["warnings"], json::array());

  auto found = cells_of("c1.csv");
  auto reference = read_cells(track_data("cms_ttbar_order_free_tracks.csv.gz"));
  const auto rows = tracks_by_hits({"first_digi"});
  ASSERT_EQ(rows.size(), reference["fate"].size());
  // The reference has one track, of 30 GeV, whose hits run backward and whose eta is positive: it
  // takes the sense of turning from other hits than the circle. With the other sense that track has
  // the lower |d0|, and so changes places with its rival.
  const std::string turned = "15875 39841 40123 40334 ", rival = "15875 39841 40123 40398 ";
  for (std::size_t k = 0; k < rows.size(); ++k) {
    std::string names;
    for (const char* column : {"h0", "h1", "h2", "h3", "h4"}) {
      if (reference[column][k] != "-1") names += reference[column][k] + " ";
    }
    ASSERT_TRUE(rows.contains(names)) << names;
    const std::size_t row = rows.at(names);
    const std::string& other = names == turned ? rival : names == rival ? turned : names;
    EXPECT_EQ(found["fate"][rows.at(other)], reference["fate"][k]) << names;
    if (names == turned) {
      EXPECT_NEAR(std::stod(found["eta"][row]), -std::stod(reference["eta"][k]), 1e-6);
      continue;
    }
    EXPECT_EQ(found["charge"][row], reference["q"][k]) << names;
    for (const char* name : {"pt", "eta", "phi", "d0", "z0", "chi2", "var_z0"}) {
      ASSERT_EQ(found[name][row].empty(), reference[name][k].empty()) << names << name;
      if (reference[name][k].empty()) continue;
      const double value = std::stod(reference[name][k]);
      EXPECT_NEAR(std::stod(found[name][row]), value, 1e-6 * std::abs(value)) << names << name;
    }
  }

  const std::string of_raw = output_of("cksum c.csv c1.csv c2.csv");
  summary_of(digis + from_digis);
  EXPECT_EQ(output_of("cksum c.csv c1.csv c2.csv"), of_raw);
  const std::string tracks = text_of("c1.csv");
  output_of("mv c2.csv hits.csv");
  summary_of("hits.csv --size-cuts" + to_tracks);
  EXPECT_TRUE(text_of("c1.csv") == tracks);
}

TEST_F(CmsEvent, ShufflingTheDigisChangesNoTrack) {
  const auto tracks_of = [&](const std::string& input) {
    summary_of(input + from_digis);
    auto cells = cells_of("c1.csv");
    cells.erase("track");
    cells.erase("hit_list");
    std::map<std::string, std::string> tracks;
    for (const auto& [hits, row] : tracks_by_hits({"module", "least_row", "least_col"})) {
      for (const auto& column : cells) tracks[hits] += column.second[row] + ",";
    }
    return tracks;
  };
  std::istringstream text(output_of("gzip -dc " + digis));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  std::shuffle(lines.begin() + 1, lines.end(), std::mt19937(17));
  folder.write("shuffled.csv", fmt::format("{}\n", fmt::join(lines, "\n")));
  const auto in_order = tracks_of(digis);
  EXPECT_EQ(in_order.size(), expected("order_free_float64_on_isokern_hits")["ntuplets"]);
  EXPECT_TRUE(tracks_of("shuffled.csv") == in_order);
}

TEST_F(CmsEvent, GivesPatatracksCountsInEachVariant) {
  const json patatrack = expected("patatrack_serial");
  const std::string hits = track_data("cms_ttbar_patatrack_hits.csv.gz") + to_tracks + errors;
  const json usual = summary_of(hits + " --size-cuts");
  EXPECT_EQ(usual["doublets"], patatrack["doublets"]);
  for (std::size_t k = 0; k < patatrack["doublets_per_pair"].size(); ++k)
    EXPECT_EQ(usual["layer_pairs"][k]["doublets"], patatrack["doublets_per_pair"][k]) << k;
  // The file has no r, and one candidate's dr is 2e-7 cm from a cut.
  EXPECT_NEAR(summary_of(hits)["doublets"], patatrack["doublets_without_size_cuts"], 1);

  // Its fishbone and its selection depend on the order, for which it allows itself 1.2%.
  output_of("head -14 " + pixel_data("cms_layer_pairs.csv") + " >13.csv");
  for (const auto& [name, options] :
       {std::pair{"no_size_cuts", ""},
        {"no_fishbone", " --size-cuts --no-fishbone"},
        {"at_least_4_hits", " --size-cuts --min-hits 4 --layer-pairs 13.csv --start-layers 0"}}) {
    const json summary = summary_of(digis + to_tracks + errors +
                                    " --min-charge 2000,4000 --beam 0,0,0.00005" + options);
    const json& variant = patatrack["variants"][name];
    const auto expect_near = [&](const json& found, const char* key) {
      if (!variant.contains(key)) return;
      EXPECT_NEAR(found.get<double>() / variant[key].get<double>(), 1, 0.012) << name << ' ' << key;
    };
    expect_near(summary["doublets"], "doublets");
    expect_near(summary["connections"], "links");
    expect_near(summary["ntuplets"], "ntuplets");
    expect_near(summary["fates"]["good"], "good");
  }
}

TEST_F(CmsEvent, SaysThatHitErrorsAreGuessed) {
  const json summary = summary_of(digis + to_tracks);
  EXPECT_EQ(summary["hit_errors"], "a pixel's width over the root of 12");
  EXPECT_THAT(summary["warnings"].dump(), HasSubstr("without --hit-errors"));
}

}  // namespace
}  // namespace isokern::test
