// The whole TrackML event, with the cuts that docs/tracks.md gives.

#include <set>
#include <sstream>

#include "command.hpp"

namespace isokern::test {
namespace {

class WholeTrackMl : public PixelCommand {
 protected:
  void SetUp() override {
    ISOKERN_SKIP_WITHOUT_DATA("pixel");
    ISOKERN_SKIP_WITHOUT_DATA("tracks");
  }

  static std::string hits() { return track_data("trackml_full_hits.csv.gz"); }
  static std::string particles() { return track_data("trackml_full_particles.csv.gz"); }

  json expect_good_tracking(const std::string& input) {
    json summary = on_every_backend(
        input + " --geometry " + pixel_data("trackml_modules.csv.gz") +
        " --layer-pairs " ISOKERN_EXAMPLES "/trackml_pairs.csv" +
        " --field 2 --max-z0 25 --min-radius 500 --min-hits 4 --particles " + particles() +
        " --particle-min-pt 1 --particle-min-layers 4 --tracks c_tracks.csv --efficiency "
        "c_rates.csv");
    EXPECT_EQ(summary["efficiency"]["total"], 1215);
    EXPECT_GT(summary["efficiency"]["rate"], 0.97);
    EXPECT_LT(summary["fake_rate"]["rate"], 0.01);
    EXPECT_LT(summary["duplicate_rate"]["rate"], 0.02);
    return summary;
  }

  /// Of the hits in c.csv, the particles of 1 GeV or more that are in four layers or more.
  [[nodiscard]] std::set<std::string> selected_particles() const {
    auto written = cells_of("c.csv");
    std::map<std::string, std::set<std::string>> layers;
    for (std::size_t k = 0; k < written["layer"].size(); ++k)
      layers[written["particle_id"][k]].insert(written["layer"][k]);
    auto listed = read_cells(particles());
    std::set<std::string> selected;
    for (std::size_t k = 0; k < listed["particle_id"].size(); ++k) {
      const std::string& id = listed["particle_id"][k];
      const std::string& pt = listed["pt_estimate"][k];
      if (!pt.empty() && std::stod(pt) >= 1 && layers[id].size() >= 4) selected.insert(id);
    }
    return selected;
  }

  /// For each particle, its good tracks; those of particle 0 are the fakes.
  [[nodiscard]] std::map<std::string, int> count_tracks() const {
    const std::vector<std::string> particle_of = cells_of("c.csv")["particle_id"];
    auto tracks = cells_of("c_tracks.csv");
    std::map<std::string, int> counts;
    for (std::size_t k = 0; k < tracks["fate"].size(); ++k) {
      if (tracks["fate"][k] != "good") continue;
      std::istringstream list(tracks["hit_list"][k]);
      std::map<std::string, int> votes;
      for (std::size_t hit = 0; list >> hit;) ++votes[particle_of.at(hit)];
      std::string owner = "0";
      for (const auto& [id, own] : votes) {
        if (4 * own >= 3 * std::stoi(tracks["hits"][k])) owner = id;
      }
      EXPECT_EQ(tracks["particle"][k], owner) << "track " << k;
      ++counts[owner];
    }
    return counts;
  }
};

TEST_F(WholeTrackMl, IsTrackedFromItsDigis) {
  expect_good_tracking(hits() + " --links " + hits() + " --duplicates sum");
}

TEST_F(WholeTrackMl, IsTrackedFromItsHitsAndRatedAsARecountRatesIt) {
  const json summary = expect_good_tracking(hits() + " --input-is hits");
  std::map<std::string, int> tracks = count_tracks();
  const std::set<std::string> selected = selected_particles();
  int found = 0, good = 0, duplicates = 0;
  for (const auto& [id, count] : tracks) {
    found += selected.contains(id) ? 1 : 0;
    good += count;
    duplicates += id != "0" && count > 1 ? count : 0;
  }
  EXPECT_EQ(summary["efficiency"]["total"], selected.size());
  EXPECT_EQ(summary["efficiency"]["count"], found);
  EXPECT_EQ(summary["fake_rate"]["total"], good);
  EXPECT_EQ(summary["fake_rate"]["count"], tracks["0"]);
  EXPECT_EQ(summary["duplicate_rate"]["count"], duplicates);
}

}  // namespace
}  // namespace isokern::test
