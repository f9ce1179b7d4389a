// `isokern pixel` as a user runs it, on small files and on the public data.

#include "pixel/command.hpp"

#include <algorithm>
#include <cmath>

#include "io/pixel/events.hpp"
#include "validation/reference/pixel.hpp"

namespace isokern::test {
namespace {

using Columns = std::map<std::string, std::vector<double>>;

const std::string two_modules =
    "module,layer,cx,cy,cz,ux,uy,uz,vx,vy,vz,wx,wy,wz,shift_x,shift_y,charge_width_x,"
    "charge_width_y\n"
    "303042564,0,3,0,0,0,1,0,0,0,1,1,0,0,0,0,0,0\n7,1,7,0,0,0,1,0,0,0,1,1,0,0,0,0,0,0\n";

Columns read_columns(const std::string& path) {
  Columns columns;
  for (const auto& [name, cells] : read_cells(path)) {
    for (const std::string& cell : cells) columns[name].push_back(std::stod(cell));
  }
  return columns;
}

class PublicDigis : public PixelCommand {
 protected:
  void SetUp() override {
    ISOKERN_SKIP_WITHOUT_DATA("pixel");
    ISOKERN_SKIP_WITHOUT_DATA("tracks");
  }

  void expect_cluster_figures(const std::string& digis, const json& expected) {
    for (const auto& [key, options] :
         {std::pair{"drop_all_copies", ""},
          {"keep_one_copy", " --duplicates keep-first"},
          {"keep_one_copy_4_connected", " --duplicates sum --connectivity 4"}}) {
      const json summary = on_every_backend(digis + options);
      for (const char* name : {"digis", "repeated_pixels", "digis_on_repeated_pixels"}) {
        EXPECT_EQ(summary[name], expected[name]) << name;
      }
      const std::vector<double> sizes = read_columns(folder.path() / "c.csv")["size"];
      std::vector<int> counts(16);
      for (const double size : sizes) ++counts[std::min(static_cast<int>(size), 16) - 1];
      const json found{{"clusters", sizes.size()},
                       {"largest", std::ranges::max(sizes)},
                       {"sizes_1_to_15_then_16plus", counts}};
      EXPECT_EQ(found, expected[key]) << digis << options;
    }
  }

  static json expected(const char* sample) {
    return json::parse(read_file(pixel_data("expected.json")))[sample];
  }

  const std::string cms_digis = track_data("cms_ttbar_digis_from_raw.csv.gz");
};

TEST_F(PixelCommand, GivesOneResultForAnyOrderOfEventsAndAnyBatch) {
  folder.write("grouped.csv",
               "event,module,row,col,charge\n9,4,1,1,5\n9,4,2,2,6\n2,70,0,0,1\n2,3,0,0,2\n");
  folder.write("mixed.txt", "2 70 0 0 1\n9 4 1 1 5\n2 3 0 0 2\n9 4 2 2 6\n");
  const std::string result =
      "event,module,cluster,size,charge\n2,3,0,1,2\n2,70,1,1,1\n9,4,0,2,11\n";
  EXPECT_EQ(output_of("isokern pixel grouped.csv"), result);
  EXPECT_EQ(output_of("isokern pixel grouped.csv --batch 1"), result);
  EXPECT_EQ(output_of("cat mixed.txt | isokern pixel /dev/stdin"), result);
  EXPECT_EQ(output_of("head -1 grouped.csv | isokern pixel /dev/stdin"),
            "event,module,cluster,size,charge\n");
}

TEST_F(PixelCommand, SumsAndCutsFractionalChargesExactly) {
  folder.write("d.csv", "module,ch0,ch1,adc,value\n0,0,0,9,0.1\n0,0,1,9,0.2\n0,5,5,9,0.29999\n");
  EXPECT_EQ(output_of("isokern pixel d.csv --min-charge 0.3"),
            "event,module,cluster,size,charge\n0,0,0,2,0.3\n");
}

TEST_F(PixelCommand, WritesEveryTable) {
  folder.write("g.csv", two_modules);
  folder.write("p.csv", "inner,outer,max_diphi,min_z,max_z,max_dr\n0,1,500,-9,9,9\n");
  folder.write("d.csv",
               "module,row,col,charge\n303042564,80,208,50\n7,80,208,60\n7,1,1,1\n7,1,1,1\n");
  folder.write("l.csv",
               "event,module,row,col,particle_id,pt\n5,7,80,208,18446744073709551615,1.5\n"
               "5,7,80,208,3,0.25\n5,303042564,80,208,3,0.25\n5,99,0,0,4,1\n");
  const json summary = on_every_backend(
      "d.csv --links l.csv --geometry g.csv --layer-pairs p.csv --beam 0,0.01,0 --dump c1.csv "
      "--hits c2.csv --doublets c3.csv --shares c4.csv --repeats c5.csv --labels c6.csv");
  EXPECT_EQ(summary["layer_pairs"][0]["purity"], 1);
  EXPECT_EQ(summary["layer_pairs"][0]["efficiency"], 1);
  EXPECT_EQ(output_of("cat c.csv c[3-6].csv"),
            "event,module,cluster,size,charge,particle1,n1,particle2,n2,particles\n"
            "0,7,0,1,60,3,1,18446744073709551615,1,2\n0,303042564,1,1,50,3,1,0,0,1\n"
            "event,inner_layer,outer_layer,inner,outer\n0,0,1,0,1\n"
            "event,particle,module,cluster,pixels\n"
            "0,3,7,0,1\n0,3,303042564,1,1\n0,18446744073709551615,7,0,1\n"
            "event,module,pixels,digis\n0,7,1,2\n"
            "event,module,row,col,kept,cluster\n"
            "0,303042564,80,208,1,1\n0,7,80,208,1,0\n0,7,1,1,0,-1\n0,7,1,1,0,-1\n");
  // The centre of the double pixel (80, 208) is one pitch from the centre of the module.
  EXPECT_EQ(output_of("cut -d' ' -f1-4,6- c1.csv"),
            "0 303042564 50 3 0.015 3 0 3 0.25 1 0 0 0\n"
            "0 7 60 7 0.015 7 0 3 0.25 1 18446744073709551615 1.5 1\n");
  EXPECT_THAT(output_of("cat c2.csv"), HasSubstr("\n0,1,1,7,0,1,60,0.01,0.015,7,"));
}

TEST_F(PixelCommand, NamesWhatIsWrongAndWritesNothing) {
  folder.write("g.csv", two_modules);
  folder.write("twice.csv", two_modules + "7,1,7,0,0,0,1,0,0,0,1,1,0,0,0,0,0,0\n");
  folder.write("p.csv", "inner,outer,max_diphi,min_z,max_z,max_dr\n0,2,500,-9,9,9\n");
  folder.write("l.csv", "module,row,col,particle_id\n7,0,0,1\n");
  folder.write("bare.csv", "0,7,0,0,1\n");
  for (const auto& [row, options, words] : std::initializer_list<std::array<std::string, 3>>{
           {"0,7,160,0,1", "--geometry g.csv", "d.csv:3: column row: '160' is outside module 7"},
           {"0,8,0,0,1", "--geometry g.csv", "'8' is a module that g.csv does not list"},
           {"0,7,0,65535,1", "", "'65535' is outside module 7"},
           {"0,7,-1,0,1", "", "'-1' is outside module 7"},
           {"0,7,0,0,-5", "", "'-5' is not a charge"},
           {"0,7,0,0,4294967296", "", "is not a charge"},
           {"1,7,0,0,1", "--links l.csv", "l.csv: it has no column 'event'"},
           {"", "--links bare.csv", "5 columns and no header"},
           {"", "--geometry twice.csv", "twice.csv:4: column module: '7' is listed twice"},
           {"", "--geometry l.csv", "a geometry has CMS's column"},
           {"", "--geometry g.csv --layer-pairs p.csv", "'2' is not from 0 to 1"},
           {"", "--hits h.csv", "--hits needs --geometry"},
           {"", "--min-charge 1,2", "needs --geometry"}}) {
    folder.write("d.csv", "event,module,row,col,charge\n0,7,1,1,1\n" + row);
    const Outcome outcome = run(folder, "isokern pixel d.csv -o out.csv " + options);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr(words));
    EXPECT_FALSE(std::filesystem::exists(folder.path() / "out.csv"));
  }
}

TEST_F(PixelCommand, NeverMergesEventsThatItCannotTellApart) {
  for (const auto& [text, words] :
       {std::pair("EventNumber,module,row,col,adc\n1,0,1,1,2\n2,0,1,1,3\n", "events: 2"),
        std::pair("# run one of CMS\n0 1 1 2\n", "clusters: 1"),
        std::pair(" module row col charge\n0 7 10 10 500\n1 7 10 11 600\n", "events: 1"),
        std::pair("layer_id,module_id,ch0,ch1,value\n2,1,1,1,2\n4,1,1,2,2\n", "clusters: 2"),
        std::pair("layer_id,module_id,ch0,ch1,value\n2,1,1,1,2\n4,2,1,2,2\n", "clusters: 2"),
        std::pair("0,1,2,3\n7,1,1,2\n", "pandas' header"),
        std::pair("iEvent,module,row,col,adc\n1,0,1,1,2\n2,5,9,9,2\n", "column iEvent tells apart"),
        std::pair("run,event,module,row,col,adc\n1,1,0,1,1,2\n2,1,0,1,1,3\n", "events: 2")}) {
    folder.write("d.csv", text);
    EXPECT_THAT(run(folder, "isokern pixel d.csv").errors, HasSubstr(words));
  }
}

TEST_F(PixelCommand, TakesARareFlagForNoKey) {
  std::string flagged = "module,row,col,charge,tied\n", framed = "module,row,col,charge,frame\n";
  for (int k = 0; k < 4000; ++k) {
    flagged += fmt::format("0,{},0,1,{}\n", k % 3000, k > 3000 && k % 50 == 0 ? 1 : 0);
    framed += fmt::format("0,{},0,1,{}\n", k % 3000, k > 3900 ? 1 : 0);
  }
  folder.write("flagged.csv", flagged);
  folder.write("framed.csv", framed);
  EXPECT_EQ(summary_of("flagged.csv")["repeated_pixels"], 1000);
  expect_refusal("framed.csv", "column frame tells apart digis");
}

TEST_F(PixelCommand, NeverMatchesModulesByTheOrderOfRows) {
  folder.write("d.csv", "module,row,col,adc\n7,1,1,2\n");
  const std::string command = "isokern pixel d.csv --geometry g.csv";
  folder.write("g.csv", "module_id" + two_modules.substr(6));
  EXPECT_THAT(run(folder, command).errors, HasSubstr("hits_per_layer: [0,1]"));
  folder.write("g.csv", "number" + two_modules.substr(6));
  EXPECT_THAT(run(folder, command).errors, HasSubstr("no column is called 'module'"));
}

TEST(EventStore, KeepsEachEventsOrderThroughItsFile) {
  io::EventStore<io::PixelRow> store(7);
  for (std::uint32_t k = 0; k < 100; ++k)
    store.extend(1, io::Workers::one()).front() = {(100 - k) % 3 * 10, 0, 0, 0, 0, k};
  store.close();
  io::Column<io::PixelRow> rows;
  store.read(10, rows);
  ASSERT_EQ(rows.size(), 34);
  for (std::size_t k = 0; k < rows.size(); ++k) EXPECT_EQ(rows[k].tag, 3 * k);
  EXPECT_EQ(store.size_of(5), 0);
}

TEST_F(PublicDigis, ReproducesThePublishedClusterFigures) {
  // One of the extra digis repeats a pixel that was once put in the wrong module.
  output_of("cp " + cms_digis + " plus.gz && gzip -dc " +
            pixel_data("cms_ttbar_extra_digis.csv.gz") +
            " | sed 's/^583,23,1,/60,23,1,/' | gzip >> plus.gz && gzip -dc " +
            pixel_data("trackml_cells.csv.gz") + " | sed 's/^[0-9]*,/0,/' > folded.csv");
  expect_cluster_figures(cms_digis, expected("cms_ttbar"));
  expect_cluster_figures("plus.gz --parts joined", expected("cms_ttbar_plus_extra_digis"));
  expect_cluster_figures(pixel_data("trackml_cells.csv.gz"), expected("trackml"));
  expect_cluster_figures("folded.csv", expected("trackml_folded"));

  const json summary = on_every_backend("folded.csv --links folded.csv --duplicates keep-first");
  std::map<std::string, std::uint64_t> sums;
  io::Table((folder.path() / "c.csv").string()).for_each([&](io::Row& row) {
    sums["sum_first_particle_id_mod_1000003"] += row.id(5) % 1000003;
    sums["sum_n1"] += row.id(6);
    sums["sum_second_particle_id_mod_1000003"] += row.id(7) % 1000003;
    sums["sum_n2"] += row.id(8);
    sums["first_place_ties"] += row.id(6) != 0 && row.id(6) == row.id(8) ? 1 : 0;
  });
  const json folded = expected("trackml_folded");
  ASSERT_EQ(sums.size(), 5);
  for (const auto& [name, sum] : sums) EXPECT_EQ(folded[name], sum) << name;
  const char* name = "clusters_with_0_1_2_3plus_particles";
  EXPECT_EQ(summary[name], folded[name]);
}

/// For each hit of `found`, the distance to the nearest in its module of `published`; sorted.
std::vector<double> misses(Columns found, Columns published) {
  std::multimap<double, std::size_t> of_module;
  for (const double module : published["module"]) of_module.emplace(module, of_module.size());
  std::vector<double> distances(found["x"].size(), INFINITY);
  for (std::size_t k = 0; k < distances.size(); ++k) {
    for (auto [other, end] = of_module.equal_range(found["module"][k]); other != end; ++other) {
      const auto apart = [&](const char* axis) {
        return found[axis][k] - published[axis][other->second];
      };
      distances[k] = std::min(distances[k], std::hypot(apart("x"), apart("y"), apart("z")));
    }
  }
  std::ranges::sort(distances);
  return distances;
}

TEST_F(PublicDigis, TakesTheCmsEventToDoublets) {
  const json summary = on_every_backend(
      cms_digis + " --geometry " + pixel_data("cms_modules.csv.gz") + " --layer-pairs " +
      pixel_data("cms_layer_pairs.csv") +
      " --min-charge 2000,4000 --beam 0,0,0.00005 --hits c_hits.csv --doublets c_doublets.csv");
  const json cms = expected("cms_ttbar");
  EXPECT_EQ(summary["clusters"], cms["clusters_charge_at_or_above_cut"]);
  EXPECT_EQ(summary["hits_per_layer"], cms["hits_per_layer"]);
  const json figures = json::parse(read_file(track_data("expected.json")));
  EXPECT_EQ(summary["doublets"],
            figures["order_free_float64_on_isokern_hits"]["doublets_without_size_cuts"]);
  Columns hits = read_columns(folder.path() / "c_hits.csv");
  const std::vector<double> cm =
      misses(hits, read_columns(track_data("cms_ttbar_patatrack_hits.csv.gz")));
  EXPECT_LT(cm.at(cm.size() * 99 / 100), 1e-4);

  const io::Geometry geometry = io::read_geometry(pixel_data("cms_modules.csv.gz"));
  std::vector<reference::Hit> plain;
  for (std::size_t k = 0; k < hits["z"].size(); ++k) {
    plain.push_back({static_cast<int>(hits["layer"][k]), static_cast<float>(hits["z"][k]),
                     static_cast<float>(hits["r"][k]), static_cast<int>(hits["iphi"][k])});
  }
  Columns brute_force;
  for (const auto& pair : io::read_layer_pairs(pixel_data("cms_layer_pairs.csv"), geometry)) {
    for (const auto [inner, outer] : reference::try_every_pair(plain, pair, {})) {
      brute_force["inner"].push_back(inner);
      brute_force["outer"].push_back(outer);
    }
  }
  Columns doublets = read_columns(folder.path() / "c_doublets.csv");
  EXPECT_TRUE(doublets["inner"] == brute_force["inner"] &&
              doublets["outer"] == brute_force["outer"]);
}

TEST_F(PublicDigis, PlacesTrackMlHitsAndRatesBarrelPairs) {
  const std::string cells = pixel_data("trackml_cells.csv.gz");
  const json summary = on_every_backend(
      cells + " --links " + cells + " --geometry " + pixel_data("trackml_modules.csv.gz") +
      " --layer-pairs " ISOKERN_EXAMPLES "/trackml_barrel_pairs.csv --max-z0 200 --min-radius 250" +
      " --duplicates sum --hits c_hits.csv");
  EXPECT_EQ(summary["clusters_with_0_1_2_3plus_particles"], json({152, 2631, 0, 0}));
  const std::vector<double> mm = misses(read_columns(folder.path() / "c_hits.csv"),
                                        read_columns(pixel_data("trackml_hits.csv.gz")));
  const json um = expected("trackml")["centroid_to_published_hit_um_p50_p95_max"];
  EXPECT_NEAR(1000 * mm.at(mm.size() / 2), um[0], 0.06);
  EXPECT_NEAR(1000 * mm.at(mm.size() * 95 / 100), um[1], 0.06);
  EXPECT_NEAR(1000 * mm.back(), um[2], 0.06);
  ASSERT_EQ(summary["layer_pairs"].size(), 3);
  for (const json& pair : summary["layer_pairs"]) {
    EXPECT_GT(pair["efficiency"], 0.9);
    EXPECT_GT(pair["purity"], 0.15);
  }
}

}  // namespace
}  // namespace isokern::test
