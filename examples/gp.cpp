// A thousand sensors. One gets a reading, and two are asked for their value at that time.
#include <iostream>
#include <isokern/gp/bank.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Workspace<Exec> workspace;

  const gp::Model model{gp::Kernel::matern32, /*variance*/ 3, /*length*/ 2.5, /*noise*/ 1,
                        /*mean*/ 18};
  gp::Bank<Exec> bank(exec, std::vector(1000, model), {.window = 256});
  bank.append(exec, std::vector<std::int64_t>{7}, to_device(exec, std::vector{0.0}),
              to_device(exec, std::vector{22.0}), workspace);

  const auto predictions = allocate<gp::Prediction>(exec, "predictions", 2);
  bank.predict(exec, std::vector<std::int64_t>{7, 8}, to_device(exec, std::vector{0.0, 0.0}),
               predictions, workspace);
  for (const auto& p : to_host(exec, predictions)) std::cout << p.mean << ' ' << p.variance << ' ';
  std::cout << '\n';  // Prints: 21 0.75 18 3
}
