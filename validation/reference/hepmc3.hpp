#pragma once

// A Les Houches file as HepMC3's own reader sees it.

#include <string>
#include <vector>

namespace isokern::reference {

struct HepMC3File {
  int strategy = 0;                    ///< IDWTUP.
  std::vector<double> cross_sections;  ///< XSECUP.
  std::vector<double> largest;         ///< XMAXUP.
  std::vector<double> weights;         ///< XWGTUP.
};

/// The file may be plain or gzip.
HepMC3File read_with_hepmc3(const std::string& path);

}  // namespace isokern::reference
