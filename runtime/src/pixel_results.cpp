#include "pixel_columns.hpp"

namespace isokern::runtime {

PixelResultsInPlace in_place(const PixelResults& results) {
  return with_each_column<PixelResultsInPlace>(results, {}, point_to);
}

}  // namespace isokern::runtime
