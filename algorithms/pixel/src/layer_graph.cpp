#include "layer_graph.hpp"

#include <algorithm>
#include <array>
#include <isokern/core/error.hpp>

namespace isokern::pixel::detail {

int barrel_rank(std::span<const int> barrel_layers, int layer) {
  const auto found = std::ranges::find(barrel_layers, layer);
  return found == barrel_layers.end() ? -1 : static_cast<int>(found - barrel_layers.begin());
}

bool has_cms_layers(std::span<const int> barrel_layers, int layers) {
  return layers == 10 && std::ranges::equal(barrel_layers, std::array{0, 1, 2, 3});
}

std::vector<int> pairs_by_inner_layer(std::span<const LayerPair> pairs, int layers) {
  std::vector<int> counts(layers);
  for (const LayerPair& pair : pairs) ++counts[pair.inner];
  return counts;
}

int runs_per_hit(std::span<const LayerPair> pairs, int layers) {
  return pairs.empty() ? 0 : std::ranges::max(pairs_by_inner_layer(pairs, layers));
}

std::vector<int> layer_heights(std::span<const LayerPair> pairs, int layers) {
  std::vector<int> heights(layers);
  for (bool changed = true; changed;) {
    changed = false;
    for (const LayerPair& pair : pairs) {
      if (heights[pair.inner] > heights[pair.outer]) continue;
      heights[pair.inner] = heights[pair.outer] + 1;
      require(heights[pair.inner] < layers, "the layer pairs from layer ", pair.inner,
              " on lead into a loop; tracks need pairs that only lead outward");
      changed = true;
    }
  }
  return heights;
}

std::vector<bool> start_layers(std::span<const int> listed, std::span<const int> barrel_layers,
                               int layers) {
  constexpr std::array cms_starts{0, 1, 4, 7};
  if (listed.empty() && has_cms_layers(barrel_layers, layers)) listed = cms_starts;
  std::vector<bool> starts(layers, listed.empty());
  for (const int layer : listed) {
    require(layer >= 0 && layer < layers, "start_layers names layer ", layer,
            ", but the layers run from 0 to ", layers - 1);
    starts[layer] = true;
  }
  return starts;
}

}  // namespace isokern::pixel::detail
