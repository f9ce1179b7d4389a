#include "checks/family.hpp"

namespace isokern::checks {

Family galaxy_pairs();
Family pixel();
Family linear_algebra();
Family gaussian_processes();
Family unweight();

std::vector<Family> families() {
  return {
      galaxy_pairs(), pixel(), linear_algebra(), gaussian_processes(), unweight(),
  };
}

}  // namespace isokern::checks
