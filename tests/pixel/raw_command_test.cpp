// Raw events and conditions: their readers, and `isokern pixel` on them.

#include "io/error.hpp"
#include "io/pixel/conditions.hpp"
#include "io/pixel/raw.hpp"
#include "pixel/binary_files.hpp"
#include "pixel/command.hpp"

namespace isokern::test {
namespace {

/// In the innermost layer, and at the first place along z in the second.
constexpr std::uint32_t inner_det_id = 303042564, turned_det_id = 304091140;

std::uint32_t usual_word(std::uint32_t link, std::uint32_t roc, std::uint32_t r, std::uint32_t c,
                         std::uint32_t adc) {
  return link << 26 | roc << 21 | c / 2 << 16 | (2 * (80 - r) + c % 2) << 8 | adc;
}

std::uint32_t inner_word(std::uint32_t link, std::uint32_t roc, std::uint32_t r, std::uint32_t c,
                         std::uint32_t adc) {
  return link << 26 | roc << 21 | c << 15 | r << 8 | adc;
}

/// Empty if `read` succeeds.
std::string refusal_of(const std::function<void()>& read) {
  try {
    read();
  } catch (const io::InputError& error) {
    return error.what();
  }
  return "";
}

class RawCommand : public PixelCommand {
 protected:
  RawCommand() {
    folder.write("general.csv",
                 "fed,link,roc,module,row0,row_step,col0,col_step,layout\n"
                 "5,1,1,3,0,1,0,1,double_column\n5,2,8,9,159,-1,103,-1,row_and_column\n");
    folder.write("a.bin", events[0] + events[1] + events[2]);
  }

  std::string refusal_of_raw(const std::string& bytes) {
    return refusal_of([&] {
      io::RawReader reader({folder.write("bad.bin", bytes)});
      for (pixel::RawTable batch; reader.read(batch, 1);) EXPECT_EQ(batch.events(), 1);
    });
  }

  static constexpr std::uint32_t timeout = 1U << 26 | 29U << 21;
  const std::vector<std::string> events{
      raw_event({fed_block(5, {usual_word(1, 1, 4, 7, 10), timeout, usual_word(1, 1, 5, 7, 20),
                               usual_word(1, 2, 0, 0, 1), inner_word(2, 8, 9, 3, 30)}),
                 fed_block(6, {})}),
      raw_event({}),
      raw_event({fed_block(5, {usual_word(1, 9, 0, 0, 1), usual_word(1, 1, 79, 51, 255)})})};
};

TEST_F(RawCommand, ListsDigisAndErrors) {
  const json summary = on_every_backend(
      "a.bin --cabling general.csv --digis c1.csv --errors c2.csv --labels c3.csv");
  EXPECT_EQ(output_of("cat c.csv c[1-3].csv"),
            "event,module,cluster,size,charge\n0,3,0,2,30\n0,9,1,1,30\n2,3,0,1,255\n"
            "event,module,row,col,adc\n0,3,4,7,10\n0,3,5,7,20\n0,9,150,100,30\n2,3,79,51,255\n"
            "event,fed,index,word,kind\n0,5,3,0x07a00000,timeout\n2,5,2,0x0520a001,bad_roc\n"
            "event,module,row,col,kept,cluster\n"
            "0,3,4,7,1,0\n0,3,5,7,1,0\n0,9,150,100,1,1\n2,3,79,51,1,0\n");
  EXPECT_EQ(summary["words"], json::parse(R"({"digi": 4, "frame": 12, "filler": 1,
                                              "not_cabled": 1, "bad_roc": 1, "timeout": 1})"));
  EXPECT_EQ(summary["errors"], 2);
  EXPECT_EQ(summary["events"], 3);
  EXPECT_EQ(summary["charges"], "ADC counts");
}

TEST_F(RawCommand, GivesOneResultForFilesPipesGzipAndAnyBatch) {
  folder.write("first.bin", events[0]);
  folder.write("rest.bin", events[1] + events[2]);
  const std::string whole = output_of("isokern pixel a.bin --cabling general.csv");
  for (const std::string command :
       {"isokern pixel a.bin --batch 1", "gzip <a.bin | isokern pixel -",
        "gzip rest.bin && isokern pixel first.bin rest.bin.gz"}) {
    EXPECT_EQ(output_of(command + " --cabling general.csv"), whole) << command;
  }
}

TEST_F(RawCommand, JoinsLinksByTheNumberOfTheEvent) {
  folder.write("l.csv",
               "event,module,row,col,particle_id\n2,3,79,51,8\n0,9,150,100,7\n0,4,0,0,1\n");
  EXPECT_EQ(output_of("isokern pixel a.bin --cabling general.csv --links l.csv --batch 1 | "
                      "cut -d, -f1,2,6"),
            "event,module,particle1\n0,3,0\n0,9,7\n2,3,8\n");
  folder.write("l.csv", "module,row,col,particle_id\n3,79,51,8\n");
  expect_refusal("a.bin --cabling general.csv --links l.csv", "l.csv: it has no column 'event'");
}

TEST_F(RawCommand, RefusesAFileThatIsCutOffAnywhere) {
  const std::string whole = events[0] + events[2];
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::string refusal = refusal_of_raw(whole.substr(0, size));
    if (size == events[0].size()) {
      EXPECT_EQ(refusal, "");
    } else {
      EXPECT_THAT(refusal, HasSubstr(fmt::format("bad.bin: at byte {}: ", size)));
    }
  }
  output_of("gzip <a.bin | head -c -9 >cut.gz");
  expect_refusal("cut.gz --cabling general.csv", "of the unpacked data: the gzip stream is cut");
}

TEST_F(RawCommand, RefusesDamageWithItsOffset) {
  const std::string& good = events[0];
  EXPECT_THAT(refusal_of_raw(good + patched(good, 0, 0xfffffff0U)),
              HasSubstr(fmt::format("at byte {}: event 1 has 4294967280 FEDs", good.size())));
  EXPECT_THAT(refusal_of_raw(patched(good, 4, 4096)), HasSubstr("byte 4: event 0 has FED 4096"));
  EXPECT_THAT(refusal_of_raw(patched(good, 4, 6)), HasSubstr("byte 52: event 0 has FED 6 twice"));
  EXPECT_THAT(refusal_of_raw(patched(good, 8, 44)), HasSubstr("byte 8: FED 5 of event 0 has 44"));
  EXPECT_THAT(refusal_of_raw(patched(good, 8, 0xfffffff8U)), HasSubstr("limit of 256 MiB"));
  EXPECT_THAT(refusal_of_raw(patched(good, 8, 1 << 27)), HasSubstr("byte 76: the file ends"));
  EXPECT_THAT(refusal_of_raw(good + std::string(4096, 0)), HasSubstr("byte 76: zeros stand"));
}

TEST_F(RawCommand, NamesWhatIsWrongOrMisleading) {
  const std::string general = "fed,link,roc,module,row0,row_step,col0,col_step\n5,1,1,3,0,1,0,1\n";
  const std::string cms =
      fmt::format("fed,link,roc,det_id,chip,module\n5,1,1,{},0,3\n", inner_det_id);
  for (const auto& [table, options, words] : std::initializer_list<std::array<std::string, 3>>{
           {general, "--min-charge 2000", "looks like electrons"},
           {general, "--gains general.csv", "--gains needs the modules' layers"},
           {general, "--gain-step 1", "--gain-step needs --gains"},
           {general, "--tracks t.csv", "--tracks needs --geometry"},
           {general + "5,1,1,4,0,1,0,1", "", "k.csv:3: FED 5, link 1, roc 1 is listed twice"},
           {general + "5,1,2,3,0,1,0,1", "", "lies where another chip of module 3 does"},
           {general + "5,49,1,4,0,1,0,1", "", "'49' is not from 1 to 48"},
           {general + "5,2,1,4,0,2,0,1", "", "'2' is not 1 or -1"},
           {cms + "5,1,2,12,1,4", "", "'12' is the id of no pixel module"},
           {cms + fmt::format("5,1,2,{},1,3", turned_det_id), "", "module 3 a second det_id"},
           {"fed,link,roc,module\n5,1,1,3\n", "", "a cabling has CMS's det_id and chip, or"}}) {
    folder.write("k.csv", table);
    expect_refusal("a.bin --cabling k.csv " + options, words);
  }
  expect_refusal("a.bin", "it holds raw events, which need --cabling");
  expect_refusal("general.csv --cabling general.csv", "is not in the format of raw.bin");
  expect_refusal("a.bin absent.bin --cabling general.csv", "absent.bin: No such file");
  EXPECT_EQ(
      summary_of("a.bin --cabling general.csv --min-charge 256 --charge-column adc")["clusters"],
      0);
}

/// Two modules, in tables and in Patatrack's files.
class Conditions : public PixelCommand {
 protected:
  Conditions() {
    folder.write(
        "a.bin",
        raw_event({fed_block(1200, {inner_word(1, 1, 2, 3, 100), inner_word(1, 2, 2, 3, 100),
                                    usual_word(2, 1, 2, 3, 100), usual_word(2, 2, 2, 3, 100),
                                    usual_word(2, 1, 2, 4, 100), usual_word(2, 1, 2, 5, 100)})}));
    folder.write("cabling.csv",
                 fmt::format("fed,link,roc,det_id,chip,module,bad\n1200,1,1,{0},1,0,0\n"
                             "1200,1,2,{0},2,0,1\n1200,2,1,{1},1,1,0\n1200,2,2,{1},2,1,true\n",
                             inner_det_id, turned_det_id));
    folder.write("gains.csv", gains);
    folder.write(
        "geometry.csv",
        "module,layer,cx,cy,cz,ux,uy,uz,vx,vy,vz,shift_x,shift_y,charge_width_x,"
        "charge_width_y\n0,0,3,0,0,0,1,0,0,0,1,0.125,0,0,0\n1,1,7,0,0,0,1,0,0,0,1,0,0.5,0,0\n");
    folder.write("errors.csv",
                 "module,sx_many,sx_one,sx_one_big,sy_many,sy_one,sy_one_big\n"
                 "1,0.11,0.12,0.13,0.14,0.15,0.16\n0,0.01,0.02,0.03,0.04,0.05,0.06\n");
    for (const auto& [name, bytes] : binaries) folder.write(name, bytes);
  }

  const std::string gains =
      "module,col,half,gain_byte,pedestal_byte\n0,55,1,4,10\n1,360,0,6,20\n1,359,0,1,255\n"
      "1,358,0,1,254\n";
  const std::map<std::string, std::string> binaries{
      {"cablingMap.bin", cabling_map({{1200, 1, 1, inner_det_id, 1, 0, 0},
                                      {1200, 1, 2, inner_det_id, 2, 0, 1},
                                      {1200, 2, 1, turned_det_id, 1, 1, 0},
                                      {1200, 2, 2, turned_det_id, 2, 1, 2}})},
      {"gain.bin",
       gain_file(2,
                 {{0, 55, 1, 4, 10}, {1, 360, 0, 6, 20}, {1, 359, 0, 1, 255}, {1, 358, 0, 1, 254}},
                 0.5F, 2)},
      {"cpefast.bin", cpe_fast({{inner_det_id,
                                 {0.125F, 0, 0, 0},
                                 {0.01F, 0.02F, 0.03F, 0.04F, 0.05F, 0.06F},
                                 {3, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0}},
                                {turned_det_id,
                                 {0, 0.5F, 0, 0},
                                 {0.11F, 0.12F, 0.13F, 0.14F, 0.15F, 0.16F},
                                 {7, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0}}})},
      {"beamspot.bin", bytes_of(0.25F, -0.5F, 1.F, std::array<float, 8>{})}};
  const std::string tables =
      "a.bin --cabling cabling.csv --gains gains.csv --gain-step 0.5 --pedestal-step 2 ";
};

TEST_F(Conditions, PatatracksFilesActAsTheTablesDo) {
  const std::string outputs = " --digis d.csv --hits h.csv";
  const json summary = summary_of(
      tables + "--geometry geometry.csv --hit-errors errors.csv --beam 0.25,-0.5,1" + outputs);
  // (100 - 20) x 2 x 50 - 670, and (100 - 40) x 3 x 47 - 60.
  EXPECT_EQ(text_of("d.csv"),
            "event,module,row,col,adc,electrons\n0,0,157,55,100,7330\n0,1,2,360,100,8400\n");
  EXPECT_EQ(summary["words"], json::parse(R"({"digi": 2, "frame": 4, "not_cabled": 2,
                                              "dead_column": 1, "noisy_column": 1})"));
  EXPECT_EQ(output_of("cut -d, -f3,10,15- h.csv"),
            "layer,x,sigma_x,sigma_y,length,least_row,least_col,first_digi\n"
            "0,2.75,0.02,0.05,8,157,55,0\n1,6.75,0.12,0.15,8,2,360,1\n");
  const std::string of_tables = output_of("cat d.csv h.csv");
  summary_of(
      "a.bin --cabling cablingMap.bin --gains gain.bin --geometry cpefast.bin --beam beamspot.bin" +
      outputs);
  EXPECT_EQ(output_of("cat d.csv h.csv"), of_tables);
  // CMS's ids tell the layers without a geometry.
  EXPECT_EQ(output_of("isokern pixel " + tables + "--min-charge 7330,8401"),
            "event,module,cluster,size,charge\n0,0,0,1,7330\n");
}

TEST_F(Conditions, NamesAPixelWithoutAGainAndAModuleWithoutErrors) {
  output_of("sed -i /360/d gains.csv && sed -i /^1,/d errors.csv");
  expect_refusal(tables, "event 0 fires row 2, column 360 of module 1, for which --gains has no");
  expect_refusal(tables + "--geometry geometry.csv --hit-errors errors.csv", "it lacks module 1");
  folder.write("gains.csv", gains + "0,55,1,5,10\n");
  expect_refusal(tables, "gains.csv:6: column half: '1' is listed twice");
}

TEST_F(Conditions, HitErrorsHaveUnitsAndEdges) {
  io::Geometry geometry = io::read_geometry((folder.path() / "geometry.csv").string());
  io::read_hit_errors(folder.write("e.csv",
                                   "module,sx_many[um],sx_one,sx_one_big,sy_many,sy_one,sy_one_big,"
                                   "sy_edge[mm]\n0,25,.1,.1,.1,.1,.1,2\n1,1,.1,.1,.1,.1,.1,1\n"),
                      geometry);
  EXPECT_EQ(geometry.modules[0].row_errors.many, 0.0025F);
  EXPECT_EQ(geometry.modules[0].row_errors.at_edge, 0.005F);
  EXPECT_EQ(geometry.modules[0].col_errors.at_edge, 0.2F);
}

TEST_F(Conditions, DamagedFilesAreRefusedWithTheirOffset) {
  const auto refusal = [&](const std::string& name, const std::string& bytes) {
    const std::string path = folder.write("bad.bin", bytes);
    return refusal_of([&] {
      if (name == "cablingMap.bin") io::read_cabling(path, nullptr);
      if (name == "gain.bin") io::read_gains(path, nullptr);
      if (name == "cpefast.bin") io::read_geometry(path);
      if (name == "beamspot.bin") io::read_beam_spot(path);
    });
  };
  for (const auto& [name, bytes] : binaries) {
    EXPECT_EQ(refusal(name, bytes), "");
    const std::size_t half = bytes.size() / 2;
    EXPECT_THAT(refusal(name, bytes.substr(0, half)),
                HasSubstr(fmt::format("at byte {}: the file ends", half)));
  }
  struct Damage {
    const char* name;
    std::size_t offset;
    std::uint32_t value;
    const char* words;
  };
  constexpr std::uint32_t nan = 0x7fc00000;
  for (const auto& [name, offset, value, words] : std::initializer_list<Damage>{
           {"cablingMap.bin", 4, 1201, "byte 4: FED 1201, link 1, roc 1 is in the place"},
           {"cablingMap.bin", 921604, 16, "byte 921604: FED 1200, link 1, roc 1 is chip 16"},
           {"cablingMap.bin", 1440128, ~0U, "byte 1440128: "},
           {"gain.bin", 12, 1U << 30, "byte 8: module 0 has 416 columns"},
           {"gain.bin", 24028, nan, "byte 24008: the scale"},
           {"gain.bin", 24048, ~0U, "byte 24048: the gains have 4294967295 bytes"},
           {"cpefast.bin", 16, ~0U, "byte 16: there are 4294967295 modules"},
           {"cpefast.bin", 132 + 76, nan, "byte 132: module 1 has a value that is not finite"},
           {"cpefast.bin", 132 + 80, 0, "byte 132: module 1 has axes that are no rotation"},
           {"beamspot.bin", 4, nan, "byte 0: the beam spot"}}) {
    EXPECT_THAT(refusal(name, patched(binaries.at(name), offset, value)), HasSubstr(words));
  }
}

TEST_F(PixelCommand, UnpacksTheCmsEventAsPatatrackDoes) {
  ISOKERN_SKIP_WITHOUT_DATA("tracks");
  const json summary = on_every_backend(track_data("cms_ttbar_raw.bin") + " --cabling " +
                                        track_data("cms_cabling.csv.gz") + " --gains " +
                                        track_data("cms_ttbar_gains.csv.gz") +
                                        " --min-charge 2000,4000 --digis c1.csv");
  EXPECT_TRUE(output_of("cut -d, -f2- c1.csv") ==
              output_of("gzip -dc " + track_data("cms_ttbar_digis_from_raw.csv.gz")));
  const json expected = json::parse(read_file(track_data("expected.json")))["raw"];
  EXPECT_EQ(summary["digis"], expected["digis"]);
  EXPECT_EQ(summary["words"]["filler"], expected["filler_words"]);
  EXPECT_EQ(summary["words"]["frame"], 4 * expected["feds"].get<int>());
  EXPECT_EQ(summary["clusters"], expected["hits"]);
  EXPECT_EQ(summary["errors"], 0);
}

TEST_F(PixelCommand, TakesEdgeAndErrorWordsAsPatatrackDoes) {
  ISOKERN_SKIP_WITHOUT_DATA("tracks");
  auto cases = read_cells(track_data("made_up_words.csv"));
  std::string raw;
  for (std::size_t k = 0; k < cases["word"].size(); ++k) {
    const auto word = static_cast<std::uint32_t>(std::stoul(cases["word"][k], nullptr, 16));
    raw += raw_event({fed_block(std::stoul(cases["fed"][k]), {word})});
    // Patatrack reads its neighbour's entry, and so makes a digi of this one.
    if (cases["case"][k] == "chip 9") cases["patatrack"][k] = "error";
  }
  folder.write("a.bin", raw);
  summary_of("a.bin --digis d.csv --errors e.csv --cabling " + track_data("cms_cabling.csv.gz"));
  std::vector<std::string> found(cases["word"].size(), "skipped");
  auto digis = cells_of("d.csv"), errors = cells_of("e.csv");
  for (std::size_t k = 0; k < digis["event"].size(); ++k) {
    found.at(std::stoul(digis["event"][k])) = fmt::format(
        "{} {} {} {}", digis["module"][k], digis["row"][k], digis["col"][k], digis["adc"][k]);
  }
  for (const std::string& event : errors["event"]) found.at(std::stoul(event)) = "error";
  EXPECT_EQ(found.size(), 15);
  EXPECT_EQ(found, cases["patatrack"]);
}

}  // namespace
}  // namespace isokern::test
