#include "linalg/uncontracted.hpp"

namespace isokern::linalg::test {

std::vector<double> uncontracted_values(int size) {
  std::vector<double> values(size);
  for (int i = 0; i < size; ++i) values[i] = elementary_value(i);
  return values;
}

}  // namespace isokern::linalg::test
