#include "validation/cases/family.hpp"

namespace isokern::cases {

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

}  // namespace isokern::cases
