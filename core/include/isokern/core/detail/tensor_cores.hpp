#pragma once

// Whether WarpTile may use a card's float64 tensor cores. Those measured give the bits of the fma
// chain, but NVIDIA does not promise that order, so the card is tried first.

#include <isokern/core/detail/random.hpp>
#include <isokern/core/detail/warp_tasks.hpp>
#include <isokern/core/detail/warp_tile.hpp>
#include <isokern/core/workspace.hpp>

namespace isokern::detail {

/// Compares `Product` with the fma chain, a tile to a warp.
template <class Product>
struct ProductTrial {
  static constexpr int side = 16;
  static constexpr int depth = 16;
  static constexpr int kinds = 4;

  Product product;
  std::uint32_t* disagreements;

  /// Any other order or rounding shows in some kind: exponents that are equal, that spread over 60
  /// binades, or that make the sums subnormal; or half of the numbers being zeros.
  ISOKERN_INLINE static double draw(int tile, int matrix, int k, int i) {
    const RandomBits bits = philox(tile, matrix, k * side + i);
    const int kind = tile % kinds;
    const std::uint64_t exponent = kind == 1   ? 993 + bits.second % 60
                                   : kind == 2 ? (matrix == 0 ? 0 : 503 + bits.second % 8)
                                               : 1023;
    const std::uint64_t sign = bits.first & std::uint64_t{1} << 63;
    if (kind == 3 && bits.second % 2 == 0) return bit_cast<double>(sign);
    return bit_cast<double>(sign | exponent << 52 | bits.first << 12 >> 12);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int number) const {
    WarpTile<double, Team::lanes, side> tile(team.lane());
    tile.for_each([&](int i, int j, double& sum) { sum = draw(number, 0, i, j); });
    const auto side_of = [number](int matrix) {
      return [number, matrix](int k, int i) {
        return Neighbours<double>{{draw(number, matrix, k, i), draw(number, matrix, k, i + 1)}};
      };
    };
    product(tile, depth, side_of(1), side_of(2));
    tile.for_each([&](int i, int j, double found) {
      double sum = draw(number, 0, i, j);
      ISOKERN_NO_UNROLL
      for (int k = 0; k < depth; ++k) sum = fma(draw(number, 1, k, i), draw(number, 2, k, j), sum);
      if (sum != found) {
        atomic_add(disagreements, 1);
      }
    });
  }
};

/// How many entries of so many generated tiles differ from the fma chain after
/// `product(tile, depth, left, right)`. Waits for `exec`.
template <int Lanes, class Exec, class Product>
std::uint32_t disagreements_with_fma(const Exec& exec, int tiles, const Product& product) {
  const auto count = to_device(exec, std::vector<std::uint32_t>{0});
  launch_warp_tasks<Lanes, TeamBounds<128>>("isokern::core::try_tensor_cores", exec, tiles, 0,
                                            ProductTrial<Product>{product, count.data()});
  return to_host(exec, count)[0];
}

/// WarpTile's own product.
struct TileProduct {
  bool use_tensor_cores;

  template <class Tile, class Side>
  ISOKERN_INLINE void operator()(Tile& tile, int depth, const Side& left, const Side& right) const {
    tile.add_products(use_tensor_cores, 0, depth, left, right);
  }
};

/// Whether the card has fast ones that pass the trial, which the first call of a process makes.
/// ISOKERN_TENSOR_CORES=off in the environment says that it has none.
template <class Exec>
bool has_exact_tensor_cores(const Exec& /*exec*/) {
  return false;
}
ISOKERN_IF_CUDA(bool has_exact_tensor_cores(const Kokkos::Cuda& exec);)

/// The argument for WarpTile::add_products.
template <class Real, class Exec>
bool may_use_tensor_cores(const Exec& exec) {
  return std::is_same_v<Real, double> && has_exact_tensor_cores(exec);
}

}  // namespace isokern::detail
