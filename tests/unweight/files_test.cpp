#include "files.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "io/output.hpp"
#include "support/program.hpp"
#include "validation/generators/unweight.hpp"
#include "validation/reference/unweight.hpp"

namespace isokern::event_files {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct RealFile {
  std::string name;
  std::int64_t events;
  std::int64_t negative;
  double sum;
  double sum_abs;
  double largest;
  std::optional<Norm> norm;  ///< Unless the file does not show it.
  double cross_section;
};

const std::vector<RealFile> real_files = {
    {"powheg_directphoton_rwgt", 1000, 0, 8032275787.56, 8032275787.56, 1922060000, Norm::average,
     8.0323e6},
    {"powheg_trijet", 100, 22, 1.23838707696e13, 1.24553932652e13, 5.69392e12, Norm::average,
     1.2384e11},
    {"powheg_hj_minnlo_1", 50, 7, 4004.9337, 4844.2461, 1476.46, Norm::average, 80.10},
    {"powheg_hj_minnlo_2", 50, 8, 3409.6429, 4439.4183, 697.901, Norm::average, 68.19},
    {"powheg_gghh_unclosed", 665, 31, 22.34718, 24.6449, 0.03706, Norm::average, 0.03360},
    {"gibuu_weighted", 791, 2, 11.5678798964, 11.6045538784, 0.1452609, {}, 11.568},
    {"hej_fog", 10, 0, 0.0054619959, 0.0054619959, 0.00098642556, Norm::sum, 0.0054620},
    {"mg5_2j_partial", 1628, 0, 120588124.02, 120588124.02, 94290.49, Norm::sum, 1.20588e8},
    {"mg5_channel_fragment", 160, 0, 132.779078, 132.779078, 1.416288, {}, 132.78},
    {"mg5_hj_fxfx_rwgt", 1000, 198, 64372.07312, 106576.28, 106.57628, Norm::average, 64.37},
    {"mg5_z_fxfx", 10000, 1852, 33963334.428, 53944305, 5394.4305, Norm::average, 3396.3},
    {"mg5_wbj_lhef3", 59, 0, 2956.436487, 2956.436487, 50.109093, Norm::average, 50.109},
    {"sherpa_eejjj", 100, 0, 67565.396236, 67565.396236, 675.65396236, Norm::trials, 206.62},
    {"whizard_eeww", 10, 0, 10, 10, 1, Norm::unit, 7.19887},
    {"pythia6_ttbar", 100, 0, 100, 100, 1, Norm::unit, 5.48036}};

TEST_F(Files, OfRealGeneratorsGiveTheirKnownFiguresAndOneOutputOnAllBackends) {
  ISOKERN_SKIP_WITHOUT_DATA("lhe");
  for (const RealFile& real : real_files) {
    SCOPED_TRACE(real.name);
    const std::vector<std::string> path = {data_path("lhe/" + real.name + ".lhe.gz")};
    request = {};
    request.allow_truncated = real.name == "powheg_gghh_unclosed";
    if (!real.norm) {
      EXPECT_THAT([&] { run_on(path); },
                  testing::ThrowsMessage<InvalidArgument>(HasSubstr("--input-norm")));
      request.input_norm = Norm::sum;
    }
    for (const auto events : {std::optional<std::int64_t>(), std::optional(real.events / 2)}) {
      request.events = events;
      request.backend = runtime::backends().front();
      request.batch = 37;
      const std::string first = run_on(path);
      request.batch = 1 << 16;
      for (const runtime::Backend backend : runtime::backends()) {
        request.backend = backend;
        EXPECT_TRUE(run_on(path) == first) << runtime::name(backend);
      }
    }
    const InputReport& input = report.inputs.at(0);
    EXPECT_EQ(input.events, real.events);
    EXPECT_EQ(input.negative, real.negative);
    EXPECT_NEAR(input.sum / real.sum, 1, 1e-11);
    EXPECT_NEAR(input.sum_abs / real.sum_abs, 1, 1e-11);
    EXPECT_EQ(input.largest, real.largest);
    EXPECT_EQ(input.norm, real.norm.value_or(Norm::sum));
    EXPECT_NEAR(report.from_events.value / real.cross_section, 1, 2e-4);

    const reference::HepMC3File read = written();
    ASSERT_EQ(std::ssize(read.weights), real.events / 2);
    // HepMC3 passes over an <init> with attributes, in the input too.
    if (real.name != "hej_fog") {
      EXPECT_EQ(std::abs(read.strategy), 4);
      EXPECT_EQ(reference::largest_magnitude(read.largest),
                reference::largest_magnitude(read.weights));
    }
    const double mean = reference::rounded_sum(read.weights) / read.weights.size();
    EXPECT_NEAR(mean / report.from_written.value, 1, 1e-12);
    EXPECT_NEAR(mean, report.from_events.value, 5 * report.from_written.error + 1e-12 * mean);

    request = {};
    run_on({folder.write("again.lhe", test::read_file(out))});
    EXPECT_EQ(report.inputs.at(0).norm, Norm::average);
  }
}

TEST_F(Files, HoldTheTwoPassSampleInEachNormalisationIfNotRescaled) {
  const auto weights =
      generators::event_weights(3000, {.sigma = 1, .negative = 0.2, .zero = 0.1}, 1);
  const std::string text = generators::les_houches_text(weights);
  request.seed = 5;
  request.rescale = false;
  const auto expected = reference::unweight_at(weights, 5, reference::largest_magnitude(weights));
  const auto kept = static_cast<double>(expected.index.size());
  for (const auto& [norm, strategy, factor] :
       {std::tuple(Norm::average, -4, kept / 3000), std::tuple(Norm::sum, -2, 1 / 3000.0),
        std::tuple(Norm::unit, -2, 1 / expected.threshold)}) {
    request.norm = norm;
    run(text);
    const reference::HepMC3File read = written();
    EXPECT_EQ(read.strategy, strategy);
    ASSERT_EQ(read.weights.size(), kept);
    for (std::size_t k = 0; k < read.weights.size(); ++k) {
      EXPECT_DOUBLE_EQ(read.weights[k], expected.weight[k] * factor);
    }
  }
}

TEST_F(Files, KeepOverweightsWithinTheFractionAskedFor) {
  const std::string text = file("13", {"1", "1", "1", "10"});
  request.max_overweight = 0.7;
  request.norm = Norm::sum;
  run(text);
  EXPECT_THAT(written().weights, ElementsAre(1, 1, 1, 10));
  EXPECT_EQ(report.overweights, 1);
  request.max_overweight = 0.5;
  run(text);
  EXPECT_DOUBLE_EQ(report.threshold, 3.5 * 4);
  EXPECT_LE(report.overweight_fraction, 0.5);
  request.norm = Norm::unit;
  EXPECT_THAT(refusal(text), HasSubstr("1 overweights"));
}

TEST_F(Files, ShowTheirNormalisationThroughXsecup) {
  for (const auto& [stated, weight] : {std::pair("5", "5"), {"10", "5"}, {"5.48", "1"}}) {
    run(file(stated, {weight, weight}));
    EXPECT_THAT(written().weights, ElementsAre(std::stod(stated), std::stod(stated)));
    EXPECT_THAT(written().cross_sections, ElementsAre(std::stod(stated)));
    EXPECT_THAT(warnings, IsEmpty());
  }
  run(replaced(file("-1", {"5", "5"}), "0.001", "-1"));
  EXPECT_THAT(written().cross_sections, ElementsAre(5));
  request.input_norm = Norm::average;
  run(file("10", {"5", "5"}));
  EXPECT_THAT(written().weights, Each(5));
  EXPECT_THAT(written().cross_sections, ElementsAre(10));
  EXPECT_THAT(warnings, Contains(HasSubstr("disagree")));
}

TEST_F(Files, ChangeOnlyWhereTheyMust) {
  const auto text = [](const std::string& norm, const std::string& weight,
                       const std::string& variation, const std::string& listed) {
    const std::string header =
        "<header>\n " + norm + " = event_norm ! how\n<!-- <event> -->\n</header>\n";
    const std::string blocks = "# 0.50109E+02\n<weights> " + listed +
                               " </weights>\n<rwgt>\n<wgt id='1'> " + variation +
                               " </wgt>\n</rwgt>\n";
    return opening("100.218", header) + event(weight, blocks) + "<!-- between -->\n" +
           event(weight, blocks) + closing + "after 1 2\n";
  };
  const auto expected = [&](const std::string& listed) {
    return replaced(text("average", "1.00218e+02", "1.00218e+02", listed), "0.001 5",
                    "0.001 1.00218e+02");
  };
  const std::string absolute = text("sum", "0.50109D+02", "0.50109E+02", "50.109 -100.218");
  EXPECT_EQ(run(absolute), expected("1.00218e+02 -2.00436e+02"));
  EXPECT_EQ(run("\xEF\xBB\xBF" + replaced(absolute, "\n", "\r\n")),
            replaced(expected("1.00218e+02 -2.00436e+02"), "\n", "\r\n"));
  EXPECT_EQ(run(text("sum", "50.109", "50.109", "1 0.9")), expected("1 0.9"));
}

TEST_F(Files, CutAtAnyByteAreRefusedOrGiveTheirWholeEvents) {
  const std::string whole = opening("5") + event("5");
  const std::string text = whole + event("5") + closing;
  const std::size_t second_end = text.size() - closing.size() - 1;
  for (std::size_t size = whole.size(); size + 1 < text.size(); ++size) {
    SCOPED_TRACE(size);
    request.allow_truncated = false;
    // A lone '<' may as well begin the closing tag.
    if (size > whole.size() + 1 && size < second_end) {
      EXPECT_THAT(refusal(text.substr(0, size)),
                  testing::ContainsRegex("lhe:10: .*--allow-truncated"));
      request.allow_truncated = true;
    }
    EXPECT_TRUE(run(text.substr(0, size)).ends_with("</event>\n" + closing));
    EXPECT_EQ(report.events_read, size < second_end ? 1 : 2);
    EXPECT_EQ(warnings.size(), 1);
  }
}

TEST_F(Files, WithAStretchOfNulBytesAreRefusedOrEndThere) {
  std::string text = file("5", {"5", "5", "5"});
  run(text + std::string(9, '\0'));
  EXPECT_EQ(report.events_read, 3);
  text.replace(text.rfind("<event>") - 20, 40, 40, '\0');
  EXPECT_THAT(refusal(text), HasSubstr("NUL bytes stand here"));
  request.allow_truncated = true;
  EXPECT_EQ(run(text).find('\0'), std::string::npos);
  EXPECT_EQ(report.events_read, 1);
}

TEST_F(Files, WithAnUnclosedWeightTagAreRefused) {
  request.input_norm = Norm::sum;
  for (const char* tags : {"<wgt id='a' 4 </wgt>\n", "<wgt id='a' <wgt id='b'> 4 </wgt>\n"}) {
    EXPECT_THAT(refusal(opening("10") + event("5", tags) + event("5", tags) + closing),
                HasSubstr("lhe:9: a weight's tag is '<wgt id='a'"));
  }
}

TEST_F(Files, LongerThanAnyBufferKeepTheirOrder) {
  std::vector<double> weights;
  std::string text;
  for (int k = 0; k < 150'000; ++k) {
    weights.push_back(1 + k % 7);
    text += event(std::to_string(1 + k % 7), "#" + std::to_string(k) + "\n");
  }
  request.input_norm = Norm::average;
  const std::string output = run(text);
  std::vector<std::int64_t> index;
  for (std::size_t at = 0; (at = output.find('#', at)) != std::string::npos;) {
    index.push_back(std::stoll(output.substr(++at, 8)));
  }
  EXPECT_TRUE(index == reference::unweight_at(weights, report.seed, 7).index);
}

TEST_F(Files, GiveTheSameOutputPlainAndPacked) {
  std::vector<std::string> plain;
  std::vector<std::string> packed;
  for (const std::uint64_t seed : {1, 2}) {
    const std::string text = replaced(
        generators::les_houches_text(generators::event_weights(2000, {.negative = 0.1}, seed)),
        "<event>\n 6 1 -1", "<!-- stays -->\n<event>\n 6 1 -1");
    plain.push_back(folder.write(std::to_string(seed) + ".lhe", text));
    io::Output output(packed.emplace_back(plain.back() + ".gz"));
    output.write(text);
    output.commit();
  }
  // The events that can be among 1500 are too many to be set aside; those among 60 are not.
  for (const std::optional<std::int64_t> events : {std::optional<int>(), {60}, {1500}}) {
    request.events = events;
    const std::string expected = run_on(plain);
    EXPECT_TRUE(run_on(packed) == expected);
    EXPECT_THAT(expected, HasSubstr("<!-- stays -->\n<!-- stays -->"));
  }
}

TEST_F(Files, ThatAreWrongAreRefusedWithTheCause) {
  EXPECT_THAT(refusal(file("5", {"5", "NaN"})), HasSubstr("in.lhe:11: XWGTUP is 'NaN'"));
  EXPECT_THAT(refusal(file("5", {"5,0"})), HasSubstr("XWGTUP is '5,0'"));
  EXPECT_THAT(refusal(replaced(file("5", {"5"}), "\n 1 1 5", "\n 2 1 5")),
              HasSubstr("NUP is 2, but this event lists 1"));
  EXPECT_THAT(refusal(file("five", {"5"})), HasSubstr("in.lhe:4: XSECUP"));
  EXPECT_THAT(refusal(file("5", {"0", "0"})), HasSubstr("weight 0"));
  EXPECT_THAT(refusal(file("5", {})), HasSubstr("no <event>"));
  EXPECT_THAT(refusal(file("5", {"5"}) + file("5", {"5"})), HasSubstr("second Les Houches file"));
  EXPECT_THAT(refusal(opening("5") + "<eventgroup>\n" + event("5") + "</eventgroup>\n" + closing),
              HasSubstr("<eventgroup>"));
  request.events = 3;
  EXPECT_THAT(refusal(file("5", {"5", "0", "10"})), HasSubstr("only 2 events"));
}

TEST_F(Files, MayBreakTheirParticleLinesAnywhere) {
  const std::string text = file("5", {"5"});
  EXPECT_EQ(refusal(replaced(text, "0.1\n 23", "0.1 23")), "accepted");
  EXPECT_EQ(refusal(replaced(text, "0.1\n 23 1", "0.1 # scales\n 23\n 1")), "accepted");
}

TEST_F(Files, WithOneHugeWeightGetAdvice) {
  std::vector<std::string> weights(99, "1");
  weights.emplace_back("9901");
  run(file("100", weights));
  EXPECT_THAT(warnings, ElementsAre(testing::ContainsRegex("--events.*--max-overweight")));
}

TEST(UnweightCommand, WritesGzipAndASummaryOrNothing) {
  const test::TemporaryFolder folder;
  const std::string text = generators::les_houches_text(generators::event_weights(500, {}, 2));
  folder.write("in.lhe", text);
  folder.write("cut.lhe", text.substr(0, text.size() - 100));
  const auto done = test::run(
      folder, "isokern unweight in.lhe -o out.lhe.gz --events 50 --seed 7 --summary s.json");
  ASSERT_EQ(done.status, 0) << done.errors;
  EXPECT_EQ(reference::read_with_hepmc3(folder.path() / "out.lhe.gz").weights.size(), 50);
  EXPECT_THAT(test::read_file(folder.path() / "s.json"), HasSubstr("\"events_written\": 50"));

  for (const std::string input : {"cut.lhe", "cut.gz"}) {
    const auto cut = test::run(
        folder, "head -c 5000 out.lhe.gz > cut.gz; isokern unweight " + input + " -o none.lhe");
    EXPECT_EQ(cut.status, 2);
    EXPECT_THAT(cut.errors, HasSubstr("--allow-truncated"));
    EXPECT_FALSE(std::filesystem::exists(folder.path() / "none.lhe"));
  }
}

}  // namespace
}  // namespace isokern::event_files
