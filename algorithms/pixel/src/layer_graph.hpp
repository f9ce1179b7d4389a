#pragma once

// What the host works out from the layers and their pairs.

#include <isokern/pixel/types.hpp>
#include <span>
#include <vector>

namespace isokern::pixel::detail {

/// The place of `layer` among the barrel's, from 0; -1 for a disc.
int barrel_rank(std::span<const int> barrel_layers, int layer);

/// Whether the layers are those of CMS's Phase-1 detector: four in the barrel, and then six discs.
bool has_cms_layers(std::span<const int> barrel_layers, int layers);

/// For each layer, how many of the pairs start in it.
std::vector<int> pairs_by_inner_layer(std::span<const LayerPair> pairs, int layers);

/// The greatest of those numbers: the length of each hit's row in Doublets::runs.
int runs_per_hit(std::span<const LayerPair> pairs, int layers);

/// For each layer, the most pairs that can follow one another from it.
/// Throws InvalidArgument if the pairs form a loop.
std::vector<int> layer_heights(std::span<const LayerPair> pairs, int layers);

/// For each layer, whether it is `listed`, or else is one by NtupletOptions' default.
/// Throws InvalidArgument for a listed layer that does not exist.
std::vector<bool> start_layers(std::span<const int> listed, std::span<const int> barrel_layers,
                               int layers);

}  // namespace isokern::pixel::detail
