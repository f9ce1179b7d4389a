#include "stages.hpp"

namespace isokern::pixel {

template <class Exec>
Status find_duplicates(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
                       DuplicatePolicy policy, Duplicates<Exec>& duplicates,
                       Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::find_duplicates");
  return detail::find_duplicates_by_table(exec, digis, detector, policy, duplicates, workspace);
}

#define ISOKERN_INSTANTIATE(Exec)                                                         \
  template Status find_duplicates(const Exec&, const Digis<Exec>&, const Detector<Exec>&, \
                                  DuplicatePolicy, Duplicates<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
