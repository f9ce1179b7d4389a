#include "validation/generators/unweight.hpp"

#include <cstdio>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>
#include <numeric>

namespace isokern::generators {
namespace {

template <class... Values>
void append(std::string& text, const char* format, Values... values) {
  char line[256];
  text.append(line, std::snprintf(line, sizeof(line), format, values...));
}

void append_particle(std::string& text, std::uint64_t seed, std::size_t event, int particle) {
  const auto momentum = [&](int axis) {
    return 400 * detail::uniform(seed, 3 * particle + axis, event) - 200;
  };
  const bool incoming = particle < 2;
  const double px = incoming ? 0 : momentum(0);
  const double py = incoming ? 0 : momentum(1);
  const double pz = momentum(2);
  append(text, " %8d %2d %4d %4d %4d %4d %+.10e %+.10e %+.10e %.10e %.10e 0.0000e+00 9.0000e+00\n",
         21, incoming ? -1 : 1, incoming ? 0 : 1, incoming ? 0 : 2, 501 + particle,
         501 + (particle + 1) % 6, px, py, pz, detail::sqrt(px * px + py * py + pz * pz), 0.0);
}

}  // namespace

double WeightModel::cross_section() const {
  return (1 - zero) * (1 - 2 * negative) * detail::exp(sigma * sigma / 2);
}

std::vector<double> event_weights(std::size_t count, const WeightModel& model, std::uint64_t seed) {
  std::vector<double> weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    const detail::RandomBits size = detail::philox(seed, 0, i);
    const detail::RandomBits kind = detail::philox(seed, 1, i);
    if (detail::to_uniform(kind.first) < model.zero) continue;
    const double normal = detail::sqrt(-2 * detail::log(detail::to_uniform(size.first))) *
                          detail::sincos_degrees(360 * detail::to_uniform(size.second)).cos;
    const double sign = detail::to_uniform(kind.second) < model.negative ? -1 : 1;
    weights[i] = sign * detail::exp(model.sigma * normal);
  }
  return weights;
}

std::string les_houches_text(std::span<const double> weights) {
  constexpr int variations = 9;
  const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / weights.size();
  // Files of other weights are other runs, with other particles.
  const auto seed = detail::bit_cast<std::uint64_t>(mean);
  std::string text = "<LesHouchesEvents version=\"3.0\">\n<header>\n<initrwgt>\n";
  for (int id = 1; id <= variations; ++id) append(text, "<weight id='%d'> scale </weight>\n", id);
  text += "</initrwgt>\n</header>\n<init>\n2212 2212 6.5e+03 6.5e+03 0 0 247000 247000 -4 1\n";
  append(text, "%e %e %e 1\n</init>\n", mean, mean / 100, 1.0);
  for (std::size_t event = 0; event < weights.size(); ++event) {
    append(text, "<event>\n 6 1 %+.16e %.8e 7.54677100e-03 1.18000000e-01\n", weights[event],
           100 + static_cast<double>(event));
    for (int particle = 0; particle < 6; ++particle) append_particle(text, seed, event, particle);
    text += "<rwgt>\n";
    for (int id = 1; id <= variations; ++id) {
      append(text, "<wgt id='%d'> %+.7e </wgt>\n", id, weights[event] * (0.9 + 0.1 * id));
    }
    text += "</rwgt>\n</event>\n";
  }
  return text + "</LesHouchesEvents>\n";
}

}  // namespace isokern::generators
