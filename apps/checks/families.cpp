#include "checks/family.hpp"

namespace isokern::checks {

// Family sky();
Family pixel();
Family linear_algebra();
Family gaussian_processes();
Family unweight();

std::vector<Family> families() {
  return {
      // sky(),
      pixel(),
      linear_algebra(),
      gaussian_processes(),
      unweight(),
  };
}

}  // namespace isokern::checks
