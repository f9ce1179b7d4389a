#include "checks/family.hpp"

namespace isokern::checks {

// Family sky();

std::vector<Family> families() {
  return {
      // sky(),
  };
}

}  // namespace isokern::checks
