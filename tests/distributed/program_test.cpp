#include "support/program.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "validation/generators/sky.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern::test {
namespace {

using testing::HasSubstr;

class UnderMpirun : public testing::Test {
 public:
  TemporaryFolder inputs;

  static std::string data(const std::string& name) { return data_path(name).string() + " "; }

  std::string write_sky(const std::string& name, const generators::SkyPoints& points) const {
    std::string text = "ra,dec,w\n";
    for (std::size_t i = 0; i < points.ra.size(); ++i) {
      text += fmt::format("{},{},{}\n", points.ra[i], points.dec[i], points.ra[i] / 100 - 1);
    }
    return inputs.write(name, text) + " ";
  }

  /// The exit status and every file, but for the lines of the summary that may differ.
  static std::map<std::string, std::string> results(int ranks, const std::string& arguments) {
    const TemporaryFolder folder;
    const Outcome outcome =
        run(folder, fmt::format("{} isokern {} --summary summary.json",
                                ranks == 0 ? "" : fmt::format("mpirun -n {}", ranks), arguments));
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 3)) << outcome.errors;
    std::map<std::string, std::string> all{{"status", std::to_string(outcome.status)},
                                           {"output", outcome.output}};
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      all[file.path().filename()] = read_file(file);
    }
    std::string& summary = all["summary.json"];
    EXPECT_THAT(summary, HasSubstr(fmt::format("\"ranks\": {}", std::max(ranks, 1))));
    summary = std::regex_replace(summary, std::regex(" *\"(ranks|[a-z_]*seconds)\": .*\n"), "");
    std::erase(summary, ',');
    return all;
  }

  static void expect_same_bytes(const std::string& arguments,
                                const std::vector<int>& counts = {2, 4}) {
    const auto alone = results(0, arguments);
    for (const int ranks : counts) {
      auto found = results(ranks, arguments);
      for (const auto& [name, bytes] : alone) {
        EXPECT_TRUE(found[name] == bytes) << name << " on " << ranks << " ranks of " << arguments;
      }
    }
  }
};

TEST_F(UnderMpirun, Correlate) {
  expect_same_bytes(
      "correlate " + write_sky("d", generators::ClusteredSky{300, 10, 1}.draw(1)) +
          write_sky("r", generators::uniform_sky(5000, 2)) +
          "--weight w --jackknife 8 --bins lin:0:20:10 --covariance c --patch-labels l",
      {1, 2, 3, 4});
  // The cross sample is a part of the data, and the randoms are shared.
  expect_same_bytes("correlate " + write_sky("all", generators::uniform_sky(3000, 3)) +
                        write_sky("r", generators::uniform_sky(5000, 2)) + "--cross " +
                        write_sky("part", generators::uniform_sky(1000, 3)) +
                        "--weight w --jackknife 8 --bins lin:0:20:10",
                    {3});
  expect_same_bytes("correlate --self-pairs " + write_sky("two", generators::uniform_sky(2, 1)),
                    {4});
}

TEST_F(UnderMpirun, CorrelateInSpace) {
  // Several blocks of text, so that the ranks exchange the rows that are not selected.
  const auto write_survey = [&](const std::string& name, std::int64_t rows, std::uint64_t seed) {
    const generators::SkyPoints points = generators::uniform_sky(rows, seed);
    std::string text = "ra,dec,z,a,b\n";
    for (std::size_t i = 0; i < points.ra.size(); ++i) {
      text += fmt::format("{},{},{},{},{}\n", points.ra[i], points.dec[i], double(i % 997) / 1e4,
                          1 + i % 3, points.ra[i] / 100);
    }
    return inputs.write(name, text) + " ";
  };
  const std::string data = write_survey("d", 4000, 1);
  const std::string job =
      write_survey("r1", 9000, 2) + write_survey("r2", 9000, 3) +
      "--mode smu --bins lin:0:60:6 --mu-bins 4 --signed --redshift z --omega-m 0.3 --weight 'a*b' "
      "--select z:0.05:0.08 --split-randoms --jackknife 6 --mean-separation --rebin 2 "
      "--multipoles m --covariance c --patch-labels l --save saved.h5";
  expect_same_bytes("correlate " + data + job, {2});
  ASSERT_EQ(run(inputs, "isokern correlate " + data + job).status, 0);
  expect_same_bytes("correlate " + write_survey("e", 4000, 4) + job + " --reuse " +
                        (inputs.path() / "saved.h5").string(),
                    {2});
}

TEST_F(UnderMpirun, CorrelatePublicCatalogues) {
  ISOKERN_SKIP_WITHOUT_DATA("sky");
  expect_same_bytes(
      "correlate --weight WEIGHT --bins log:0.01:10:20 " + data("sky/mr19_mock_north.fits"), {4});
  expect_same_bytes("correlate --unit arcmin --jackknife 20 --bins lin:0:5:20 " +
                        data("sky/data_100k_arcmin.txt.gz") + data("sky/flat_100k_arcmin.txt.gz"),
                    {4});
}

TEST_F(UnderMpirun, RanksShareTheParsingOfManyBlocks) {
  std::string digis = "event,module,row,col,charge,note\n";
  for (int k = 0; k < 60000; ++k) {
    digis += fmt::format("{},{},{},{},{},{}\n", k / 700, k % 31, k * 7 % 19, k % 17, k,
                         k % 5 == 4 && k > 300 ? "\"a\n1,1,1,1,1,b\"" : "c");
  }
  const std::string path = inputs.write("many.csv", digis);
  ASSERT_EQ(run(inputs, "gzip -k many.csv").status, 0);
  expect_same_bytes("pixel --duplicates sum " + path, {3});
  expect_same_bytes("pixel --duplicates sum " + path + ".gz", {2});
  inputs.write("many.csv", digis + "1,1,1,1,x,c\n" + digis + "1,1,1,1,y,c\n");
  EXPECT_THAT(run(inputs, "mpirun -n 3 isokern pixel many.csv").errors,
              HasSubstr(fmt::format("many.csv:{}: column charge: 'x'",
                                    std::ranges::count(digis, '\n') + 1)));
}

TEST_F(UnderMpirun, Pixel) {
  std::string digis = "event,module,row,col,charge,particle_id\n";
  for (int k = 0; k < 3000; ++k) {
    digis += fmt::format("{},{},{},{},{},{}\n", k * k % 23, k % 3, k * 7 % 19, k % 17, k, k % 5);
  }
  const std::string file = inputs.write("digis", digis);
  const std::string job =
      "pixel " + file + " --links " + file + " --labels l --repeats r --shares s";
  expect_same_bytes(job);
  expect_same_bytes(job + " --batch 1", {3});
  ISOKERN_SKIP_WITHOUT_DATA("tracks");
  expect_same_bytes("pixel " + data("tracks/cms_ttbar_digis_from_raw.csv.gz") + "--geometry " +
                        data("pixel/cms_modules.csv.gz") + "--layer-pairs " +
                        data("pixel/cms_layer_pairs.csv") + "--hits h --doublets d --dump u",
                    {2});
}

TEST_F(UnderMpirun, Tracks) {
  // Straight tracks, of which every third event has too many.
  std::string hits = "event,particle_id,pt,layer,x,y,z\n";
  for (int event = 0; event < 7; ++event) {
    for (int k = 1; k <= 1 + event % 3; ++k) {
      for (const int layer : {0, 1, 2}) {
        const double r = 3 + 4 * layer;
        hits += fmt::format("{},{},{},{},{},{},{}\n", event, k, k, layer, r * std::cos(k),
                            r * std::sin(k), 0.1 * event * r);
      }
    }
  }
  const std::string job = "pixel " + inputs.write("hits", hits) +
                          " --layer-pairs cms-phase1 --beam 0,0,1 --field 0 --max-ntuplets 2"
                          " --tracks t --efficiency e";
  expect_same_bytes(job + " --batch 1", {3});
  EXPECT_EQ(results(2, job)["status"], "3");
  ISOKERN_SKIP_WITHOUT_DATA("tracks");
  const std::string event = read_file(data_path("tracks/cms_ttbar_raw.bin"));
  expect_same_bytes("pixel " + inputs.write("raw", event + event + event) + " --cabling " +
                        data("tracks/cms_cabling.csv.gz") + "--gains " +
                        data("tracks/cms_ttbar_gains.csv.gz") + "--geometry " +
                        data("pixel/cms_modules.csv.gz") + "--hit-errors " +
                        data("tracks/cms_hit_sigmas.csv.gz") +
                        "--size-cuts --digis d --errors e --hits h --tracks t",
                    {2});
}

TEST_F(UnderMpirun, MatricesAndSensors) {
  const std::string one_singular = "3 2 2\n2 1\n1 2\n0 2\n-3 0\n1 1\n1 1\n";
  expect_same_bytes("invert --status s " + inputs.write("a.mats", one_singular));
  ISOKERN_SKIP_WITHOUT_DATA("gp");
  expect_same_bytes("gp-mean " + data("gp/gaussian_100_16x16"), {3});
  const std::string job = "gp --kernel matern32 --variance 100 --length 3 --noise 9 --to 100 " +
                          data("gp/pm10/readings.csv.gz");
  expect_same_bytes(job + "--at 10,20.5", {4});
  expect_same_bytes(job + "--one-step --window 30", {3});
}

TEST_F(UnderMpirun, Unweight) {
  ISOKERN_SKIP_WITHOUT_DATA("lhe");
  const std::string first = data("lhe/powheg_hj_minnlo_1.lhe.gz");
  const std::string runs = "unweight -o out " + first + data("lhe/powheg_hj_minnlo_2.lhe.gz");
  expect_same_bytes(runs);
  expect_same_bytes(runs + "--events 11");
  expect_same_bytes(runs + "--max-overweight 0.2", {3});
  expect_same_bytes(
      "unweight --combine add --input-norm sum " + data("lhe_merge/madevent_channel_1.lhe.gz") +
      data("lhe_merge/madevent_channel_2.lhe.gz") + data("lhe_merge/madevent_channel_3.lhe.gz"));
  expect_same_bytes("unweight " + data("lhe/mg5_z_fxfx.lhe.gz"), {2});
}

TEST_F(UnderMpirun, SharesOneLargeEventFile) {
  std::string text = generators::les_houches_text(generators::event_weights(6000, {.sigma = 1}, 1));
  const std::string large = inputs.write("large.lhe", text);
  expect_same_bytes("unweight -o out.lhe.gz --events 900 --split 400 " + large, {3});
  // Few are kept, so that trials pass from rank to rank.
  expect_same_bytes("unweight -o out.h5 --events 2 " + large, {4});
  // A comment hides the middle, where a rank takes its events to begin.
  text.insert(text.find("<event", 5 * text.size() / 6), "-->\n");
  text.insert(text.find("<event", text.size() / 6), "<!--\n");
  expect_same_bytes("unweight -o out.lhe --input-norm average " + inputs.write("hidden.lhe", text),
                    {3});
}

TEST_F(UnderMpirun, OneRanksErrorEndsAllWithOneMessageAndNoFile) {
  const std::string event = "<event>\n 1 1 2.0 1 1 1\n 21 -1 0 0 0 0 0 0 1 1 0 0 9\n</event>\n";
  const std::string good = inputs.write("good", event + event);
  const std::string cut = inputs.write("cut", event + event.substr(0, 30));
  const std::pair<std::string, std::string> cases[] = {
      {"unweight --input-norm average " + good + " " + good + " " + cut, "--allow-truncated"},
      {"unweight --input-norm average " + good + " " + good, "repeats events"},
      {"correlate absent", "absent"},
      {"correlate /dev/stdin", "several ranks cannot all read"},
      {"info --summary absent/file", "cannot write"}};
  for (const auto& [arguments, message] : cases) {
    const TemporaryFolder folder;
    const Outcome outcome = run(folder, "timeout 60 mpirun -n 3 isokern " + arguments + " -o out");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(message));
    EXPECT_EQ(outcome.errors.find("isokern: "), outcome.errors.rfind("isokern: "));
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }
}

}  // namespace
}  // namespace isokern::test
