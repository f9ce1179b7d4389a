// Several inputs: averaged, added or refused.

#include <cmath>

#include "files.hpp"

namespace isokern::event_files {
namespace {

using testing::AllOf;
using testing::DoubleEq;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

/// Twenty events of one weight, which is the cross section.
RunText channel(double cross_section, double error, int seed) {
  return {.cycle = {{cross_section}},
          .processes = {fmt::format("{} {} 1 1", cross_section, error)},
          .seed = seed};
}

std::string bare(const std::string& text) {
  const std::size_t first = text.find("<event>");
  return text.substr(first, text.size() - closing.size() - first);
}

TEST_F(Files, OfOneProcessMergeByEventCount) {
  run(file("10", {"5", "5"}), file("10", {"2.5", "2.5", "2.5", "2.5"}));
  EXPECT_EQ(report.from_events.value, 10);
  EXPECT_THAT(written().weights, ElementsAre(10, 10, 10, 10, 10, 10));
  RunText longer = channel(14, 1, 2);
  longer.events = 60;
  run(text_of(channel(10, 1, 1)), text_of(longer));
  EXPECT_THAT(written().cross_sections, ElementsAre(13));
  EXPECT_THAT(written().weights, Each(DoubleEq(13)));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Files, WithTrialsGiveTheSumOfWeightsOverTheSumOfTrials) {
  const auto sherpa = [](int trials, int seed) {
    return text_of(
        {.cycle = {{60, 1, "", fmt::format(" trials='{}'", trials)}, {60, 1, "", " trials='1'"}},
         .events = 4,
         .strategy = 3,
         .seed = seed});
  };
  run(sherpa(3, 1), sherpa(7, 2));
  EXPECT_THAT(written().weights, AllOf(testing::SizeIs(8), Each(DoubleEq(8 * 60.0 / (8 + 16)))));
}

TEST_F(Files, ThatWereUnweightedApartGiveTheCrossSectionOfTheirInputs) {
  // The run that meets the large weight keeps a few events, and the other nearly all.
  RunText lucky{.cycle = std::vector<Entry>(100), .events = 100};
  lucky.cycle[7].weight = 101;
  const RunText plain{.cycle = {{0.9}, {1.1}}, .events = 300, .seed = 2};
  for (const Norm norm : {Norm::average, Norm::sum, Norm::unit}) {
    request.norm = norm;
    const std::string first = run(text_of(lucky));
    const std::string second = run(text_of(plain));
    request.norm = Norm::average;
    const std::string merged = run(first, second);
    EXPECT_THAT(written().weights, Each(DoubleNear(500.0 / 400, 1e-12)));
    EXPECT_THAT(written().cross_sections, ElementsAre(DoubleNear(500.0 / 400, 1e-12)));
    EXPECT_EQ(run(merged), merged);
    request.combine = Combine::average;
    run(merged, text_of({.cycle = {{1.5}}, .events = 100, .seed = 3}));
    EXPECT_THAT(written().weights, Each(DoubleNear(650.0 / 500, 1e-12)));
    request.combine.reset();
  }
}

TEST_F(Files, OfAChosenSizeMergeByEventCount) {
  const std::string thinned = run(text_of({.cycle = {{1}, {3}}, .events = 400}));
  request.events = 30;
  const std::string first = run(thinned);
  request.events = 10;
  const std::string second = run(text_of({.cycle = {{1}, {3.2}}, .events = 400, .seed = 2}));
  request.events.reset();
  run(first, second);
  EXPECT_THAT(written().weights, Each(DoubleNear((30 * 2 + 10 * 2.1) / 40, 1e-12)));
}

TEST_F(Files, ThatAreSlicesAreRefusedHoweverUncertainTheLargerIs) {
  RunText low{.cycle = std::vector<Entry>(10, {1e3}), .events = 100};
  low.cycle[0].weight = 1e5;  // Its error is 27%.
  const auto beside = [&](double weight, int events) {
    return refusal(
        text_of(low),
        text_of({.cycle = {{0.9 * weight}, {1.1 * weight}}, .events = events, .seed = 2}));
  };
  EXPECT_THAT(beside(100, 100), HasSubstr("ten errors on a logarithmic scale"));
  EXPECT_EQ(beside(1000, 100), "accepted");
  EXPECT_EQ(beside(100, 20), "accepted");
}

TEST_F(Files, ThatCannotShareAHeaderAreRefused) {
  const std::string one = file("5", {"5"});
  request.combine = Combine::add;
  EXPECT_THAT(refusal(one, replaced(one, "45 45", "46 46")), HasSubstr("beams"));
  EXPECT_THAT(refusal(one, opening("5") + event("5", "<wgt id='a'>1</wgt>") + closing),
              HasSubstr("weight ids"));
}

TEST_F(Files, ThatArePlainlyNotOneProcessAreRefusedUnlessToldHowToCombine) {
  const std::string a = text_of(channel(10, 0.01, 1));
  const std::string b = text_of(channel(10.5, 0.01, 2));
  const auto asks = [](const std::string& cause) {
    return AllOf(HasSubstr(cause), HasSubstr("--combine add"));
  };
  EXPECT_THAT(refusal(a, b), asks("ten errors"));
  EXPECT_THAT(
      refusal(text_of({.cycle = {{9.9}, {10.1}}}), text_of({.cycle = {{10.4}, {10.6}}, .seed = 2})),
      asks("ten errors"));
  EXPECT_THAT(refusal(a, text_of({.cycle = {{10, 2}}, .processes = {"10 0.01 1 2"}, .seed = 2})),
              asks("processes"));
  EXPECT_THAT(refusal(a, replaced(text_of(channel(10, 0.01, 2)), "<event>\n 1 1 10 91 0.007 0.1\n",
                                  "<event>\n 2 1 10 91 0.007 0.1\n 21 1 0 0 0 0 0 0 1 1 0 0 9\n")),
              asks("outgoing particles"));
  request.input_norm = Norm::average;
  EXPECT_THAT(refusal(bare(a), bare(text_of(channel(10, 0.01, 2)))), asks("bare events"));

  request.combine = Combine::average;
  run(a, b);
  EXPECT_THAT(written().weights, Each(DoubleEq(10.25)));
  request.combine = Combine::add;
  run(a, b);
  EXPECT_THAT(written().weights, Each(DoubleEq(20.5)));
  EXPECT_THAT(written().cross_sections, ElementsAre(20.5));
  EXPECT_DOUBLE_EQ(report.from_header.value_or(CrossSection()).error, std::sqrt(2) * 0.01);
  EXPECT_EQ(report.from_events.error, 0);
}

TEST_F(Files, ThatAreAddedGiveEventsInProportionToTheirCrossSections) {
  request.combine = Combine::add;
  request.input_norm = Norm::sum;
  const std::string output =
      run(bare(text_of({.cycle = {{0.03, 1}}, .events = 1000})),
          bare(text_of({.cycle = {{0.0025, 2}}, .events = 4000, .seed = 2})));
  EXPECT_THAT(written().weights, Each(DoubleNear(40, 1e-12)));
  EXPECT_THAT(written().cross_sections, ElementsAre(DoubleNear(30, 1e-12), DoubleNear(10, 1e-12)));
  EXPECT_EQ(numbers_after(output, "<event>\n 1 1 ").size(), 1000);
  EXPECT_NEAR(numbers_after(output, "<event>\n 1 2 ").size(), 333,
              70);  // Four standard deviations.
}

TEST_F(Files, OfTheSameRunAreRefusedInAnyForm) {
  RunText text{.cycle = {{1}, {2}, {3}}, .events = 90};
  const std::string whole = text_of(text);
  const std::string unweighted = run(whole);
  text.header = "<!-- made on another day -->\n";
  text.events = 30;
  const std::string shorter = text_of(text);
  const std::string tail = whole.substr(0, whole.find("<event>")) +
                           whole.substr(whole.find("<event>", whole.size() / 2));
  for (const auto combine : {std::optional<Combine>(), {Combine::average}, {Combine::add}}) {
    request.combine = combine;
    for (const std::string& again : {whole, unweighted, shorter, tail}) {
      EXPECT_THAT(refusal(whole, again), HasSubstr("repeats events of"));
      EXPECT_THAT(refusal(again, whole), HasSubstr("repeats events of"));
    }
  }
  EXPECT_THAT(refusal(file("5", {"5", "5"}), file("5", {"5", "5"})), HasSubstr("repeats events"));
  // Another term of the amplitude, at the same points.
  run(whole, text_of({.cycle = {{-0.5}}, .events = 90}));
  EXPECT_DOUBLE_EQ(report.from_events.value, 1.5);
}

TEST_F(Files, ThatListDifferentProcessesGiveTheirUnion) {
  run(text_of({.cycle = {{10, 0}, {10, 1}}, .processes = {"7 0.1 10 0", "3 0.1 10 1"}}),
      text_of({.cycle = {{10, 2}, {10, 0}},
               .processes = {"0.1 0.1 10 2", "6.9 0.1 10 0", "3 0.1 10 1"},
               .seed = 2}));
  EXPECT_THAT(written().cross_sections, ElementsAre(DoubleEq(6.95), 3, DoubleEq(0.05)));
  EXPECT_THAT(written().weights, AllOf(testing::SizeIs(40), Each(10)));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Files, ThatAreMergedStateTheirCrossSectionThroughoutTheHeader) {
  const auto stating = [](double value, int seed) {
    RunText text = channel(value, 1, seed);
    text.header = fmt::format(
        "#  Integrated weight (pb)  : {0}\n<xsecinfo neve='20' totxsec='{0}' xsecerr='1'/>\n",
        value);
    return text_of(text);
  };
  const std::string output = run(stating(10, 1), stating(11, 2));
  EXPECT_THAT(numbers_after(output, "(pb)  : "), ElementsAre(10.5));
  EXPECT_THAT(numbers_after(output, "totxsec='"), ElementsAre(10.5));
  EXPECT_THAT(numbers_after(output, "xsecerr='"), ElementsAre(DoubleEq(std::sqrt(0.5))));
}

TEST_F(Files, OfRealProductionsGiveTheirKnownSums) {
  ISOKERN_SKIP_WITHOUT_DATA("lhe_merge");
  const auto paths = [](std::vector<std::string> names) {
    for (std::string& name : names) name = data_path(fmt::format("lhe_merge/{}.lhe.gz", name));
    return names;
  };
  // MadEvent's own total has digits that the weights in its files lack.
  const auto expect_total = [&](double total) {
    EXPECT_NEAR(sum_of(written().cross_sections), total, 1.1e-5 * total);
    EXPECT_NEAR(mean_of(written().weights), total, 1.1e-5 * total);
  };
  run_on(paths({"cms_wjets_1", "cms_wjets_2"}));
  EXPECT_EQ(written().cross_sections.size(), 9);
  EXPECT_NEAR(sum_of(written().cross_sections), 111411.94, 0.01);
  expect_total(111411.94);

  const auto expect_refused_or_added = [&](const std::vector<std::string>& names, double total) {
    request.combine.reset();
    EXPECT_THAT([&] { run_on(paths(names)); },
                ThrowsMessage<InvalidArgument>(HasSubstr("--combine add")));
    request.combine = Combine::add;
    run_on(paths(names));
    expect_total(total);
  };
  expect_refused_or_added({"mg5_wplus_0j", "mg5_wplus_1j", "mg5_wplus_2j"}, 5517.72);
  expect_refused_or_added({"mg5_wplus_1j", "mg5_wplus_2j"}, 595.12);
  request.input_norm = Norm::sum;
  expect_refused_or_added({"madevent_channel_1", "madevent_channel_2", "madevent_channel_3"},
                          3172.72);
}

TEST_F(Files, WithOtherFinalStatesAreRefusedButRareOnesAreNot) {
  const auto of = [](const std::string& id, int events, int seed) {
    return replaced(text_of({.cycle = {{10}}, .events = events, .seed = seed}), "\n 23 1",
                    "\n " + id + " 1");
  };
  const auto with_one = [](const std::string& id, std::string text) {
    return text.replace(text.find("\n 11 1") + 2, 2, id);
  };
  EXPECT_THAT(refusal(of("11", 20, 1), of("13", 20, 2)),
              AllOf(HasSubstr("final states"), HasSubstr("--combine add")));
  EXPECT_EQ(refusal(with_one("13", of("11", 20, 1)), with_one("15", of("11", 20, 2))), "accepted");
  EXPECT_EQ(refusal(of("11", 3, 1), of("13", 3, 2)), "accepted");
  EXPECT_EQ(refusal(of("11", 200, 1), of("13", 1, 2)), "accepted");
  request.combine = Combine::add;
  run(of("11", 20, 1), of("13", 20, 2));
  EXPECT_THAT(written().weights, Each(20));
}

TEST_F(Files, ThatGiveAWeightIdAnotherMeaningAreRefused) {
  const auto merge = [&](const std::string& first, const std::string& second) {
    const auto declaring = [](const std::string& weight, int seed) {
      const std::string header = "<initrwgt>\n<weight " + weight + "</weight>\n</initrwgt>\n";
      return text_of({.cycle = {{10, 1, "<wgt id='1'>8</wgt>\n"}}, .header = header, .seed = seed});
    };
    return refusal(declaring(first, 1), declaring(second, 2));
  };
  for (const auto combine : {std::optional<Combine>(), {Combine::add}}) {
    request.combine = combine;
    EXPECT_THAT(merge("id='1'> muR=2 ", "id='1'> muR=0.5 "), HasSubstr("weight 1 is 'muR=0.5'"));
    EXPECT_THAT(merge("MUR='2' id='1'>", "id='1' MUR='0.5'>"), HasSubstr("its weight 1 is"));
    EXPECT_THAT(merge("id='1'>scale up", "id='1'>scale down"), HasSubstr("its weight 1 is"));
    EXPECT_EQ(merge("id='1'> muR=2 ", "id=\"1\" MUR=\"0.2E+01\"> dyn= -1 "), "accepted");
    EXPECT_EQ(merge("id='1'>Scale  up", "id='1'> scale up\r\n"), "accepted");
    EXPECT_EQ(merge("id='1'>scale up", "id='1'>"), "accepted");
  }
}

TEST_F(Files, WithOtherPdfsAreNotOneProcess) {
  const auto with = [](const std::string& pdfs, int seed) {
    return replaced(text_of(channel(10, 0.1, seed)), "45 45 0 0 0 0", "45 45 " + pdfs);
  };
  const std::string first = with("0 0 303400 303400", 1);
  const std::string second = with("0 0 14000 14000", 2);
  EXPECT_THAT(refusal(first, second), AllOf(HasSubstr("PDFs"), HasSubstr("--combine add")));
  EXPECT_EQ(refusal(first, with("-1 -1 -1 -1", 2)), "accepted");
  request.combine = Combine::add;
  run(first, second);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("PDFs")));
}

TEST_F(Files, ThatStateNoErrorMayDifferAsIntegrationsDo) {
  const auto placeholder = [](double weight, int seed) {
    return text_of({.cycle = {{weight}}, .events = 200, .seed = seed});
  };
  const auto unit = [](const std::string& line, int seed) {
    return text_of(
        {.cycle = {{1}}, .events = 200, .strategy = 3, .processes = {line}, .seed = seed});
  };
  run(placeholder(1900, 1), placeholder(1920, 2));
  EXPECT_THAT(written().weights, Each(DoubleEq(1910)));
  run(unit("5.48 0 1 1", 1), unit("5.5 0 1 1", 2));
  EXPECT_THAT(written().weights, Each(DoubleEq(5.49)));
  EXPECT_THAT(refusal(placeholder(1900, 1), placeholder(2300, 2)),
              testing::ContainsRegex("ten errors; give --combine average .* --combine add"));
  EXPECT_THAT(refusal(unit("5.48 0 1 1", 1), unit("7 0 1 1", 2)), HasSubstr("ten errors"));
}

TEST_F(Files, ThatAreEmptyAreChannelsOfCrossSectionZero) {
  const std::string empty = folder.write("empty.lhe", "");
  const std::string full = folder.write("full.lhe", text_of({.cycle = {{5}, {15}}}));
  const std::string alone = run_on({full});
  EXPECT_THAT(
      [&] { run_on({full, empty}); },
      ThrowsMessage<InvalidArgument>(HasSubstr("empty; leave it out, or give --combine add")));
  request.combine = Combine::add;
  EXPECT_EQ(run_on({empty, full, empty}), alone);
  EXPECT_THAT([&] { run_on({empty}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("every input is empty")));
}

}  // namespace
}  // namespace isokern::event_files
