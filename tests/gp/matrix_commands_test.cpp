#include <algorithm>
#include <cmath>

#include "gp/commands.hpp"

namespace isokern::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

/// The numbers of a .mats text, after its header.
std::vector<double> numbers(const std::string& text) {
  std::istringstream stream(text);
  std::vector<double> values;
  std::string word;
  for (stream >> word >> word >> word; stream >> word;) values.push_back(std::stod(word));
  return values;
}

void expect_file(const std::vector<double>& actual, const std::string& file, double tolerance) {
  const auto expected = numbers(unzip(file + ".mats.gz"));
  ASSERT_FALSE(expected.empty()) << file;
  ASSERT_EQ(actual.size(), expected.size()) << file;
  for (std::size_t k = 0; k < actual.size(); ++k) {
    ASSERT_NEAR(actual[k], expected[k], tolerance) << file << ", number " << k;
  }
}

/// A file as numpy.save writes it.
template <class T>
std::string npy(const std::string& type, const std::string& order, const std::string& shape,
                const std::vector<T>& values) {
  std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }";
  header.resize(117, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n' +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

void write_gaussian_folder(const TemporaryFolder& folder) {
  folder.write("a.mats", "2 2 1\n1 2\n1 1\n");
  folder.write("b.mats", "2 2 2\n1 1 1 2\n1 0 0 1\n");
  folder.write("c.npy", npy<double>("<f8", "False", "(2, 2)", {1, 0.5, 1, 3}));
  folder.write("d.mats", "2 1 2\n2 1\n4 4\n");
  folder.write("e.mats", "2 1 1\n2\n0\n");
}

TEST(Invert, ReproducesTheExpectedInverses) {
  ISOKERN_SKIP_WITHOUT_DATA("gp/inverse_100_8x8");
  for (const std::string folder :
       {"inverse_100_8x8", "inverse_100_16x16", "square_5_32_32", "square_5_128_128"}) {
    const bool symmetric = folder.starts_with("inverse");
    for (const std::string option : {"", " --method kokkos-kernels", " --spd", " --float32"}) {
      if (!symmetric && (option == " --spd" || option == " --float32")) continue;
      SCOPED_TRACE(option);
      const auto inverses = numbers(on_every_backend(
          TemporaryFolder(), "isokern invert " + data(folder + "/a.mats.gz").append(option)));
      expect_file(inverses, folder + "/aInv_f64", option == " --float32" ? 1e-6 : 1e-10);
      if (symmetric) expect_file(inverses, folder + "/aInv", 2e-4);
    }
  }
}

TEST(GpMean, ReproducesTheExpectedForms) {
  ISOKERN_SKIP_WITHOUT_DATA("gp/gaussian_100_8x8");
  for (const std::string folder :
       {"gaussian_100_8x8", "gaussian_100_16x16", "gaussian_100_64x64"}) {
    std::vector<double> means;
    std::vector<double> variances;
    for (const Row& row :
         csv_rows(on_every_backend(TemporaryFolder(), "isokern gp-mean " + data(folder)))) {
      means.push_back(std::stod(row[1]));
      variances.push_back(std::stod(row[2]));
    }
    expect_file(means, folder + "/means_f64", 1e-10);
    expect_file(means, folder + "/means", 2e-4);
    expect_file(variances, folder + "/variances_f64", 1e-10);
    expect_file(variances, folder + "/variances", 2e-4);
  }
}

TEST(Invert, PivotsAndLetsAMatrixFailAlone) {
  const TemporaryFolder folder;
  folder.write("m.mats", "3 2 2\n1 1\n1 1\n0 2\n-3 0\nnan nan\nnan nan\n");
  for (const std::string method : {"auto", "kokkos-kernels"}) {
    const auto x = numbers(
        on_every_backend(folder, "isokern invert m.mats --status s.csv --method " + method, 3));
    EXPECT_THAT(x, ElementsAre(IsNan(), IsNan(), IsNan(), IsNan(), 0, -1.0 / 3, 0.5, 0, IsNan(),
                               IsNan(), IsNan(), IsNan()));
    EXPECT_EQ(read_file(folder.path() / "s.csv"),
              "index,status,condition\n0,singular,nan\n1,ok,3\n2,not_finite,nan\n");
  }
}

TEST(Invert, FlagsANearlySingularMatrixAndAnAsymmetricOneCalledSpd) {
  const TemporaryFolder folder;
  folder.write("m.mats", "2 2 2\n1 1 1 1.0000000000000002\n2 1 0 2\n");
  const Outcome outcome = run(folder, "isokern invert m.mats --spd");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.errors, HasSubstr(R"({"index":0,"status":"nearly_singular"})"));
  EXPECT_THAT(outcome.errors, HasSubstr(R"({"index":1,"status":"not_symmetric"})"));
  EXPECT_EQ(numbers(outcome.output).at(3), 0x1p52);
  EXPECT_THAT(numbers(outcome.output).at(4), IsNan());
}

TEST(Invert, JudgesAMatrixWhateverItsUnits) {
  const TemporaryFolder folder;
  std::string laplacian = "1 13 13\n";
  for (int i = 0; i < 13 * 13; ++i) laplacian += i % 14 == 0 ? "12 " : "-1 ";
  folder.write("laplacian.mats", laplacian);
  folder.write("scaled.mats", "1 2 2\n1e4 0\n0 1e-12\n");
  folder.write("pose.mats", "1 4 4\n1 0 0 2000\n0 1 0 0\n0 0 1 0\n0 0 0 1\n");
  for (const std::string option : {"", " --spd", " --method kokkos-kernels"}) {
    on_every_backend(folder, "isokern invert laplacian.mats" + option, 3);
    EXPECT_THAT(numbers(on_every_backend(folder, "isokern invert scaled.mats" + option)),
                ElementsAre(1 / 1e4, 0, 0, 1 / 1e-12));
  }
  EXPECT_THAT(numbers(on_every_backend(folder, "isokern invert pose.mats --float32")),
              ElementsAre(1, 0, 0, -2000, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1));
}

TEST(Invert, ReadsOneTriangleWhenAskedTo) {
  const TemporaryFolder folder;
  folder.write("m.mats", "1 2 2\n1 1\n0 2\n");
  EXPECT_THAT(numbers(on_every_backend(folder, "isokern invert m.mats --spd --triangle upper")),
              ElementsAre(2, -1, -1, 1));
  EXPECT_THAT(numbers(on_every_backend(folder, "isokern invert m.mats --spd --triangle lower")),
              ElementsAre(1, 0, 0, 0.5));
  expect_refusal(folder, "isokern invert m.mats --triangle lower", "needs --spd");
}

TEST(Invert, ReadsEveryFormOfOneMatrix) {
  const TemporaryFolder folder;
  const std::pair<std::string, std::string> files[] = {
      {"windows.mats", "\xEF\xBB\xBF# note\r\n1 2 2\r\n\r\n +1.0D0\t2\r\n4 4e0"},
      {"c.npy", npy<double>("<f8", "False", "(1, 2, 2)", {1, 2, 4, 4})},
      {"fortran.npy", npy<float>("<f4", "True", "(2, 2)", {1, 4, 2, 4})},
      {"big.npy", npy<std::int16_t>(">i2", "False", "(2, 2)", {0x100, 0x200, 0x400, 0x400})},
  };
  for (const auto& [name, bytes] : files) {
    folder.write(name, bytes);
    EXPECT_EQ(run(folder, "isokern invert " + name).output, "1\t2\t2\n-1\t0.5\n1\t-0.25\n") << name;
  }
  EXPECT_EQ(run(folder, "isokern invert fortran.npy --float32 -o x.npy && cat x.npy").output,
            npy<float>("<f4", "False", "(2, 2)", {-1, 0.5, 1, -0.25}));
  EXPECT_EQ(run(folder, "isokern invert c.npy -o x.npy.gz && isokern invert x.npy.gz").output,
            "1\t2\t2\n1\t2\n4\t4\n");
  folder.write("none.mats", "0 3 3\n");
  EXPECT_EQ(on_every_backend(folder, "isokern invert none.mats"), "0\t3\t3\n");
}

TEST(Invert, RefusesBadFilesAndWritesNothing) {
  const TemporaryFolder folder;
  const std::string good = npy<double>("<f8", "False", "(1, 1)", {1});
  const Row cases[] = {
      {"m.mats", "", "ends too soon"},
      {"m.mats", "1.5 2\n3 4\n", "'1.5' is not a size"},
      {"m.mats", "1 1 2\n1 2\n", "expected square"},
      {"m.mats", "1 2 2\n1 2 3\n", "4 numbers but 3 follow"},
      {"m.mats", "1 1 1\n1\n2\n", "m.mats:3: '2' follows"},
      {"m.mats", "1 1 1\n1,5\n", "use decimal points"},
      {"m.mats", "999999999999 99 99\n", "more than the limit"},
      {"m.mats", good.substr(1), "NUL bytes"},
      {"m.npy", "1 1 1\n1\n", "not a .npy file"},
      {"m.npy", good.substr(0, good.size() - 1), "cut off"},
      {"m.npy", good + good, "one array to a file"},
      {"m.npy", npy<double>("<c16", "False", "(1, 1)", {1, 0}), "its type is '<c16'"},
  };
  for (const Row& bad : cases) {
    folder.write(bad[0], bad[1]);
    expect_refusal(folder, "isokern invert -o out " + bad[0], bad[2]);
    EXPECT_FALSE(std::filesystem::exists(folder.path() / "out"));
  }
}

TEST(GpMean, DoesNotClampAndChecksItsFolder) {
  const TemporaryFolder folder;
  write_gaussian_folder(folder);
  EXPECT_EQ(on_every_backend(folder, "isokern gp-mean ."),
            "index,mean,variance,status\n0,1,0.375,ok\n1,3,-0.75,ok\n");
  expect_refusal(folder, "isokern gp-mean . -o a.mats", "would replace");
  expect_refusal(folder, "isokern gp-mean . -o a.npy", "would replace");
  EXPECT_EQ(run(folder, "isokern gp-mean . -o out.csv && isokern gp-mean . -o out.csv").status, 0);
  folder.write("b.mats", "2 2 2\n1 9 9 2\n1 0 1 1\n");
  EXPECT_THAT(on_every_backend(folder, "isokern gp-mean .", 3),
              HasSubstr("0,nan,nan,not_positive_definite\n1,nan,nan,not_symmetric\n"));
  folder.write("e.mats", "1 1 1\n2\n");
  expect_refusal(folder, "isokern gp-mean .", "it is 1 x 1 x 1, expected 2 x 1 x 1");
  expect_refusal(folder, "rm a.mats && isokern gp-mean .", "it has no a.mats");
}

TEST(GpMean, FlagsASingularMatrixAndReadsOneTriangleWhenAskedTo) {
  const TemporaryFolder folder;
  write_gaussian_folder(folder);
  folder.write("c.npy", npy<double>("<f8", "False", "(2, 2)", {0, 0, 1, 3}));
  folder.write("b.mats", "2 2 2\n49 49 49 49\n1 0 7 1\n");
  const auto rows = csv_rows(on_every_backend(folder, "isokern gp-mean . --triangle upper", 3));
  EXPECT_EQ(rows.at(0).at(3), "nearly_singular");
  EXPECT_THAT(rows.at(1), ElementsAre("1", "3", "-0.75", "ok"));
}

TEST(GaussBench, TimesEveryMethodAndFailsOnALargeError) {
  const TemporaryFolder folder;
  write_gaussian_folder(folder);
  expect_refusal(folder, "gauss_bench . 2", "no means.mats");
  folder.write("means.mats", "2 1 1\n1.0001 3\n");
  folder.write("variances_f64.mats", "2 1 1\n0.375 -0.75\n");
  const Outcome outcome = run(folder, "gauss_bench . 2 -d");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  for (const std::string& backend : backend_names()) {
    for (const char* method : {"/fused", "/inverse", "/kokkos-kernels"}) {
      EXPECT_THAT(outcome.output, HasSubstr(backend + method));
    }
  }
  EXPECT_THAT(outcome.output, HasSubstr("  download"));
  folder.write("variances_f64.mats", "2 1 1\n0.375 -0.750001\n");
  EXPECT_EQ(run(folder, "gauss_bench . 1").status, 3);
  expect_refusal(folder, "gauss_bench . 0", "NUM_REPLICATIONS is '0'");
}

TEST(InverseBench, TilesTheBatchAndFailsOnALargeError) {
  const TemporaryFolder folder;
  folder.write("a.mats", "2 2 2\n2 1 1 1\n4 0 0 2\n");
  const Outcome outcome = run(folder, "inverse_bench . 3 5 -csv");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  const Row lines = split(outcome.output, '\n');
  EXPECT_EQ(lines.size(), 3 * backend_names().size());
  for (const std::string& line : lines) {
    const Row cells = split(line, ' ');
    ASSERT_EQ(cells.size(), 8);
    EXPECT_THAT(line, testing::StartsWith("10 2 3 "));
    EXPECT_NEAR(std::stod(cells[4]) / std::stod(cells[5]), 3, 1e-5);
    EXPECT_EQ(std::stod(cells[7]), 0);
  }
  folder.write("aInv.mats", "2 2 2\n1 -1 -1 2\n0.25 0 0 0.51\n");
  EXPECT_EQ(run(folder, "inverse_bench . 1 2").status, 3);
  expect_refusal(folder, "inverse_bench . 1 1000000000", "are more than");
  expect_refusal(folder, "inverse_bench . 1", "usage: inverse_bench");
  folder.write("a.mats", "1 2 2\n1 1 1 1\n");
  EXPECT_EQ(run(folder, "rm aInv.mats && inverse_bench . 1 1").status, 3);
}

TEST(BenchPrograms, PassOnThePublicFolders) {
  ISOKERN_SKIP_WITHOUT_DATA("gp/gaussian_100_8x8");
  const Outcome outcome =
      run(TemporaryFolder(), "gauss_bench " + data("gaussian_100_16x16") + " 1 && inverse_bench " +
                                 data("square_5_32_32") + " 1 2");
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
}

}  // namespace
}  // namespace isokern::test
