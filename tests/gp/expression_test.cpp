// Kernels as text, and banks that have them: predictions, means alone, and states.

#include <gmock/gmock.h>

#include "gp/kernels.hpp"

namespace isokern::gp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> names_of(const std::string& text) {
  const Expression kernel(text);
  std::vector<std::string> names;
  for (const Parameter& parameter : kernel.parameters()) names.push_back(parameter.name);
  return names;
}

TEST(GpExpression, NamesItsParametersAndGivesAProductOneVariance) {
  EXPECT_THAT(names_of("Matern32"), ElementsAre("variance", "length", "noise", "mean"));
  EXPECT_THAT(names_of("rbf + rbf(length=[1, 2]) * periodic"),
              ElementsAre("rbf_1.variance", "rbf_1.length", "rbf_2.variance", "rbf_2.length_x",
                          "rbf_2.length_y", "periodic.length", "periodic.period", "noise", "mean"));
  EXPECT_THAT(names_of("rbf * linear(variance=2)"),
              ElementsAre("rbf.length", "linear.variance", "linear.origin", "noise", "mean"));
  const Expression kernel("rbf + 1e+2 * rbf(length=[1, ?]) * periodic(period = 24)");
  EXPECT_THAT(kernel.find("length"), ElementsAre(1, 3, 4, 5));
  EXPECT_THAT(kernel.find("rbf.length"), ElementsAre(1, 3, 4));
  EXPECT_THAT(kernel.find("periodic"), ElementsAre(5, 6));
  EXPECT_THAT(kernel.find("rbf_2.length_y"), ElementsAre(4));
  const auto left_out = testing::IsNan();
  EXPECT_THAT(kernel.stated(),
              ElementsAre(left_out, left_out, 100, 1, left_out, left_out, 24, left_out, left_out));
}

TEST(GpExpression, ItsTextHasItsForm) {
  EXPECT_EQ(Expression("rq(alpha=2)*(rbf+ (matern12))").text(),
            "rational_quadratic * (rbf + matern12)");
  for (const char* text : {"rbf * periodic(variance=3)", "(rbf + rq) * (linear(length=2) + 4)",
                           "rbf(variance=1) * rbf(variance=2)", "linear(origin=[0,0]) * (2 + 3)"}) {
    EXPECT_EQ(names_of(Expression(text).text()), names_of(text)) << text;
    EXPECT_TRUE(Expression(Expression(text).text()) == Expression(text)) << text;
  }
  EXPECT_FALSE(Expression("rbf * periodic") == Expression("rbf + periodic"));
}

TEST(GpExpression, SaysWhereATextIsAtFault) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "one of rbf, matern12"},
           {"rbf + matern", "at 'matern'"},
           {"rbf +", "at its end"},
           {"rbf(period=1)", "variance= or length= at 'period=1)'"},
           {"rbf(length=1, length=2)", "length only once"},
           {"rbf(length=1", "a comma or )"},
           {"rbf(length=[1,2,3,4])", "at most three axes"},
           {"rbf(length=[1,2]) + rbf(length=[1])", "lists of 2 and of 1"},
           {"rbf - rbf", "+, * or the end at '- rbf'"},
           {"1+1+1+1+1+1+1+1+1", "more than 8"},
           {"(1+1+1)*(1+1+1)", "more than 8 products"},
           {std::string(100, '(') + "rbf", "fewer brackets"},
           {"rbf(length=6h)", "length is '6h', expected a plain number"}}) {
    const std::string own = text;
    EXPECT_THAT([&] { return Expression(own).stated(); },
                ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  }
}

TEST(GpExpression, OnlySumsOfMaternsInOneDimensionAreFiltered) {
  for (const KernelCase& each : markov_cases()) {
    EXPECT_GT(filter_states(Expression(each.text), {}), 0);
    EXPECT_EQ(filter_states(Expression(each.text), {.dimensions = 2}), 0);
    EXPECT_EQ(filter_states(Expression(each.text), {.method = Method::dense}), 0);
  }
  EXPECT_EQ(filter_states(Expression("matern52 + matern32 + 1"), {}), 6);
  EXPECT_EQ(filter_states(Expression("matern32 * matern32"), {}), 0);
  EXPECT_EQ(filter_states(Expression("matern32 + rbf"), {}), 0);
}

class GpKernels : public OnEachRoute {};
INSTANTIATE_TEST_SUITE_P(, GpKernels, testing::ValuesIn(routes()),
                         testing::PrintToStringParamName());

TEST_P(GpKernels, MatchTheirFormulasWithTheBitsOfTheFirstBackend) {
  for (const KernelCase& each : all_cases()) {
    SCOPED_TRACE(each.text);
    const Options options{.dimensions = each.dimensions, .own_noise = true};
    const Items readings = noisy_items({53, 0, 7}, each.dimensions, 1);
    const Items queries = random_items({5, 2, 5}, each.dimensions, 11, 2);
    const auto bank = GetParam().make(each.models(3), options);
    const auto first = routes()[0].make(each.models(3), options);
    EXPECT_TRUE(same_bits(bank->append(readings), first->append(readings)));
    EXPECT_TRUE(same_bits(bank->predict(queries), first->predict(queries)));
    EXPECT_TRUE(same_bits(bank->means(queries), first->means(queries)));
    for (int s = 0; s < 3; ++s) {
      const reference::Posterior expected = each.refit(readings.of(s), queries.of(s));
      expect_near(bank->predict(queries.of(s)), expected, 1e-11);
      EXPECT_THAT(bank->means(queries.of(s)),
                  testing::Pointwise(testing::DoubleNear(1e-11), expected.means));
    }
  }
}

TEST_P(GpKernels, AGridHasTheBitsOfItsQueriesOneByOne) {
  for (const KernelCase& each :
       {dense_cases()[0], dense_cases()[1], dense_cases()[3], markov_cases()[3]}) {
    for (const int count : {0, 5, 48, scaled(131, 49)}) {
      const auto bank = GetParam().make(each.models(1), {.dimensions = each.dimensions});
      bank->add(random_items({count}, each.dimensions, 40, 3));
      Items grid = random_items({scaled(205, 9)}, each.dimensions, 45, 4);
      grid.inputs[0] = NAN;
      std::vector<Prediction> predictions;
      std::vector<double> means;
      for (std::size_t k = 0; k < grid.size(); ++k) {
        predictions.push_back(bank->predict(grid.slice(k, k + 1))[0]);
        means.push_back(bank->means(grid.slice(k, k + 1))[0]);
      }
      EXPECT_TRUE(std::isnan(means[0]));
      EXPECT_TRUE(same_bits(bank->predict(grid), predictions)) << each.text << count;
      EXPECT_TRUE(same_bits(bank->means(grid), means)) << each.text << count;
    }
  }
}

TEST_P(GpKernels, ABankFromAStateGoesOnWithTheSameBitsOnAnotherBackend) {
  const std::vector<Model> mixed{
      {Kernel::rbf, 1, 1, 0.1, 0}, {Kernel::matern52, 2, 3, 0.1, 1}, {Kernel::rbf, 1, 2, 0.2, 0}};
  for (const Models& models :
       {Models(mixed), markov_cases()[3].models(3), dense_cases()[2].models(3)}) {
    for (const int window : {0, 33}) {
      Items readings = noisy_items({70, 75, 4}, 1, 5);
      readings.values[30] = INFINITY;
      readings.values[31] = NAN;
      readings.inputs[33] = NAN;
      const auto unbroken = routes()[0].make(models, {.window = window, .own_noise = true});
      for (std::size_t k = 0; k < readings.size(); k += 17) {
        const auto resumed = GetParam().restore(unbroken->state());
        EXPECT_TRUE(same_bits(resumed->fits(), unbroken->fits()));
        const Items next = readings.slice(k, k + 17);
        EXPECT_TRUE(same_bits(resumed->append(next), unbroken->append(next))) << window << ' ' << k;
        const BankState own = resumed->state();
        const BankState other = unbroken->state();
        EXPECT_TRUE(same_bits(own.inputs, other.inputs) && same_bits(own.factors, other.factors));
      }
    }
  }
}

TEST_P(GpKernels, AStateWhosePartsDoNotFitIsRefused) {
  const auto bank = GetParam().make(dense_cases()[0].models(2), {.window = 4});
  bank->add(random_items({6, 2}, 1, 9, 6));
  const auto refuses = [&](const char* message, void (*damage)(BankState&)) {
    BankState state = bank->state();
    damage(state);
    EXPECT_THAT([&] { GetParam().restore(state); },
                ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  };
  refuses("starts must rise", [](BankState& state) { state.starts[1] = 9; });
  refuses("factors has", [](BankState& state) { state.factors.pop_back(); });
  refuses("a factor of 3 rows", [](BankState& state) { state.factor_rows[1] = 3; });
  refuses("more than the window", [](BankState& state) { state.options.window = 3; });
  refuses("length is -1", [](BankState& state) { state.models.parameters[1] = -1; });
}

}  // namespace
}  // namespace isokern::gp
