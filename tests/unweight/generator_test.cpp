// The example generator, against a quadrature that shares no code with it.

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <sstream>

#include "support/program.hpp"
#include "validation/reference/hepmc3.hpp"

namespace isokern {
namespace {

template <class Function>
double simpson(double low, double high, int steps, const Function& f) {
  const double h = (high - low) / steps;
  double sum = f(low) + f(high);
  for (int k = 1; k < steps; ++k) sum += (k % 2 == 1 ? 4 : 2) * f(low + k * h);
  return sum * h / 3;
}

/// In picobarns a GeV, from the four helicity amplitudes.
double cross_section_by_mass(double mass) {
  const double s = mass * mass;
  const double sin2 = 0.231;
  const std::complex z = s / std::complex(s - 91.1876 * 91.1876, 91.1876 * 2.4952);
  double amplitudes = 0;
  for (const double quark : {0.5 - 2 * sin2 / 3, -2 * sin2 / 3}) {
    for (const double muon : {-0.5 + sin2, sin2}) {
      amplitudes += std::norm(-2.0 / 3 + quark * muon / (sin2 * (1 - sin2)) * z);
    }
  }
  const double c = std::sqrt(1 - 50 * 50 / s);  // The largest cos theta with 25 GeV across.
  const double partonic =
      std::numbers::pi / (128 * 128) / (24 * s) * amplitudes * (2 * c + 2 * c * c * c / 3);
  const double tau = s / (13'000.0 * 13'000);
  const auto sea = [](double x) { return 0.15 * std::pow(x, -0.2) * std::pow(1 - x, 7); };
  const double luminosity = simpson(std::log(tau), 0, 200, [&](double log_x) {
    const double x = std::exp(log_x);
    return 2 * (2.1875 * std::sqrt(x) * std::pow(1 - x, 3) + sea(x)) * sea(tau / x);
  });
  return 0.3893794e9 * partonic * luminosity * 2 / mass;
}

double printed(const std::string& output, const std::string& name) {
  return std::stod(output.substr(output.find(name) + name.size()));
}

/// In 20 bins from 60 to 120 GeV, where the generator writes the mass as each event's scale.
std::array<double, 20> mass_spectrum(const std::string& file) {
  std::array<double, 20> counts{};
  std::istringstream words(file);
  for (std::string word; words >> word;) {
    double mass = 0;
    if (word == "<event>" && words >> word >> word >> word >> mass) {
      ++counts.at(static_cast<int>((mass - 60) / 3));
    }
  }
  return counts;
}

TEST(Generator, GivesTheCrossSectionAndTheMassSpectrumOfAQuadrature) {
  const double total = simpson(60, 120, 600, cross_section_by_mass);
  EXPECT_NEAR(total, 199.75, 0.01);
  const test::TemporaryFolder folder;
  const std::vector<std::string> methods = {test::backend_names().back(), "two-stage", "plain"};
  for (const std::string& method : methods) {
    const auto outcome = test::run(folder, "drell_yan 2000000 16384 " + method + " out.lhe");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    const double error = printed(outcome.output, "error_pb");
    EXPECT_NEAR(printed(outcome.output, "cross_section_pb"), total, 4 * error);
    EXPECT_LT(error, 0.003 * total);

    const double kept = printed(outcome.output, "kept");
    EXPECT_GT(kept, 20'000);
    EXPECT_EQ(reference::read_with_hepmc3(folder.path() / "out.lhe").weights.size(), kept);
    double chi2 = 0;
    double low = 60;
    for (const double count : mass_spectrum(test::read_file(folder.path() / "out.lhe"))) {
      const double expected = kept * simpson(low, low + 3, 30, cross_section_by_mass) / total;
      chi2 += std::pow(count - expected, 2) / expected;
      low += 3;
    }
    EXPECT_LT(chi2, 43.8) << method;  // Exceeded once in a thousand, with 19 degrees of freedom.
  }
}

TEST(Generator, WritesOneFileForEveryBackendAndVectorSize) {
  const test::TemporaryFolder folder;
  const auto generate = [&](const std::string& arguments) {
    return test::run(folder, "drell_yan 50001 " + arguments + " out.lhe >&2 && cat out.lhe").output;
  };
  const auto backends = test::backend_names();
  const std::string first = generate("32 " + backends.front());
  EXPECT_TRUE(first.ends_with("</event>\n</LesHouchesEvents>\n"));
  for (const std::string& backend : backends) {
    EXPECT_TRUE(generate("16384 " + backend) == first) << backend;
    EXPECT_TRUE(generate("5000 device-" + backend) == first) << backend;
  }

  const auto refused = test::run(folder, "drell_yan 100 16 abacus");
  EXPECT_EQ(refused.status, 1);
  EXPECT_NE(refused.errors.find("no backend 'abacus'"), std::string::npos);
}

TEST(Generator, KeepsTheSameEventsWithAScratchFileOfText) {
  const test::TemporaryFolder folder;
  const auto kept = [&](const std::string& method) {
    const auto outcome = test::run(folder, "drell_yan 50000 32 " + method + " out.lhe");
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_GT(printed(outcome.output, "stored"), printed(outcome.output, "kept"));
    return mass_spectrum(test::read_file(folder.path() / "out.lhe"));
  };
  EXPECT_EQ(kept("plain-text"), kept("plain"));
}

// Weights spread evenly up to 1000 have 1% of their sum above 900.
TEST(Generator, TheLinesForMadEventAllowAFractionAboveTheThreshold) {
  const test::TemporaryFolder folder;
  EXPECT_EQ(test::run(folder, "example_madevent").output, "900.0\n");
}

}  // namespace
}  // namespace isokern
