#pragma once

// The second axis where the program or Python is given none, as in DESI's analyses.

#include <cstdint>

namespace isokern::runtime {

/// Twice as many if mu is signed.
inline constexpr std::int64_t usual_mu_bins = 100;
/// The default edges of pi.
inline constexpr const char* usual_pi = "lin:0:40:40";
/// The default edges of pi if it is signed.
inline constexpr const char* usual_signed_pi = "lin:-40:40:80";

}  // namespace isokern::runtime
