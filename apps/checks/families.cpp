#include "checks/family.hpp"

namespace isokern::checks {

// Family sky();
Family linear_algebra();
Family gaussian_processes();

std::vector<Family> families() {
  return {
      // sky(),
      linear_algebra(),
      gaussian_processes(),
  };
}

}  // namespace isokern::checks
