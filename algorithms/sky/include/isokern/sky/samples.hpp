#pragma once

#include <isokern/sky/catalogue.hpp>
#include <isokern/sky/mismatch.hpp>
#include <string>
#include <vector>

namespace isokern::sky {

/// Compares where the catalogues of a cross-correlation lie, on the host and from a few thousand
/// rows of each. Throws the Mismatch that `omega` or `Jackknife` would after the count. Returns a
/// warning for each doubtful case: a sample that lies partly outside its randoms, that leaves much
/// of them bare, or that few patches hold. In a periodic box, give the `space()` of the bins.
template <class Exec>
[[nodiscard]] std::vector<std::string> check_samples(const Catalogue<Exec>& data,
                                                     const Catalogue<Exec>& randoms,
                                                     const Catalogue<Exec>& cross,
                                                     const Catalogue<Exec>& cross_randoms,
                                                     const Space& space = {}) {
  return detail::check(
      {&data.summary(), &randoms.summary(), &cross.summary(), &cross_randoms.summary(), space.box});
}

/// The same for one sample.
template <class Exec>
[[nodiscard]] std::vector<std::string> check_samples(const Catalogue<Exec>& data,
                                                     const Catalogue<Exec>& randoms,
                                                     const Space& space = {}) {
  return check_samples(data, randoms, data, randoms, space);
}

}  // namespace isokern::sky
