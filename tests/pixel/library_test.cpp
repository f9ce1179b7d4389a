// What only a direct caller of the library sees.

#include <gmock/gmock.h>

#include <isokern/core/error.hpp>
#include <isokern/pixel/association.hpp>
#include <isokern/pixel/doublets.hpp>

#include "support/backends.hpp"
#include "validation/generators/pixel.hpp"

namespace isokern::pixel {
namespace {

ISOKERN_BACKEND_SUITE(PixelLibrary);

TYPED_TEST(PixelLibrary, QuantizesChargesOrNamesTheFirstThatDoesNotFit) {
  const auto quantize = [&](const std::vector<double>& values) {
    const auto charge = allocate<std::uint32_t>(this->exec, "charge", values.size());
    quantize_charges(this->exec, to_device(this->exec, values), 1e6, charge, this->workspace);
    return to_host(this->exec, charge);
  };
  EXPECT_THAT(quantize({0.295811, 0, 4294.967295}), testing::ElementsAre(295811, 0, 4294967295));
  for (const double bad : {-1.0, 4295.0, std::nan("")}) {
    const auto call = [&] { quantize({1, bad, -2}); };
    EXPECT_THAT(call, testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("values(1) is")));
  }
}

TYPED_TEST(PixelLibrary, ARepeatedCallTakesNoMoreMemory) {
  const TypeParam& exec = this->exec;
  const auto events = generators::BarrelCollisions{.particles = 50}.draw(2, 1);
  const Detector<TypeParam> detector(exec, generators::barrel());
  const auto digis = upload(exec, events.digis);
  const auto links = upload(exec, events.links);
  Clusters<TypeParam> clusters;
  Association<TypeParam> association;
  Hits<TypeParam> hits;
  Doublets<TypeParam> doublets;
  const auto run = [&] {
    EXPECT_TRUE(find_clusters(exec, digis, detector, {}, clusters, this->workspace).ok());
    associate(exec, digis, clusters, links, association, this->workspace);
    find_hits(exec, digis, clusters, detector, {}, hits, this->workspace);
    find_doublets(exec, hits, generators::barrel_pairs(), {}, doublets, this->workspace);
    return std::tuple(this->workspace.bytes(), clusters.box.data(), association.shares.data(),
                      hits.x.data(), doublets.list.data());
  };
  const auto first = run();
  EXPECT_TRUE(run() == first);
}

}  // namespace
}  // namespace isokern::pixel
