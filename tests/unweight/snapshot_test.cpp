#include <gmock/gmock.h>

#include <isokern/unweight/snapshot.hpp>

#include "unweight/expect.hpp"
#include "unweight/stream_fixture.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern::unweight {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_P(Stream, GoesOnFromItsBytesAsItWouldHave) {
  const auto weights = generators::event_weights(9000, {.sigma = 1.5, .negative = 0.2}, 1);
  std::vector<Options> all{{EarlyCut{0.3}, 1}, {LargestWeight{}, 2, false}};
  for (const Rule& rule : test::sample_rules()) all.push_back({rule, 3});
  for (const Options& options : all) {
    const auto stream = open(options);
    stream->push_weights(std::span(weights).first(3000));
    stream->skip_to(5000);
    const auto copy = open({.seed = 0});
    copy->push_weights(weights);
    copy->restore(snapshot_from_bytes(to_bytes(stream->snapshot())));

    const Survivors expected = stream->push_weights(std::span(weights).subspan(3000));
    const Survivors found = copy->push_weights(std::span(weights).subspan(3000));
    EXPECT_THAT(std::vector(found.index.begin(), found.index.end()),
                ElementsAreArray(expected.index));
    EXPECT_EQ(found.threshold, expected.threshold);
    EXPECT_EQ(copy->snapshot().events.options, options);
    EXPECT_EQ(copy->next_index(), 11'000);
    EXPECT_EQ(copy->statistics().sum.value(), reference::rounded_sum(weights));
    EXPECT_TRUE(to_bytes(copy->snapshot()) == to_bytes(stream->snapshot()));
  }
}

TEST_P(Stream, StoresItsSumsUnrounded) {
  const auto stream = open({.seed = 0});
  stream->push_weights(std::vector{1e100, -3.0, 0x1p-1074});
  stream->restore(snapshot_from_bytes(to_bytes(stream->snapshot())));
  stream->push_weights(std::vector{-1e100, 3.0});
  EXPECT_EQ(stream->statistics().sum.value(), 0x1p-1074);
}

TEST_P(Stream, RefusesADamagedSnapshotAndStaysAsItWas) {
  const auto stream = open({.seed = 0});
  stream->push_weights(std::vector(3, 1.0));
  const std::string bytes = to_bytes(stream->snapshot());
  const auto is_damaged = ThrowsMessage<InvalidArgument>(HasSubstr("damaged"));
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    std::string flipped = bytes;
    flipped[place] ^= 4;
    EXPECT_THAT([&] { snapshot_from_bytes(flipped); }, is_damaged);
    EXPECT_THAT([&] { snapshot_from_bytes(bytes.substr(0, place)); }, is_damaged);
  }
  std::vector damaged(3, stream->snapshot());
  damaged[0].next_index = 2;
  damaged[1].events.weight.pop_back();
  damaged[2].events.options.rule = ExactCount{0};
  for (const Snapshot& snapshot : damaged) EXPECT_THROW(stream->restore(snapshot), InvalidArgument);
  EXPECT_TRUE(to_bytes(stream->snapshot()) == bytes);
}

}  // namespace
}  // namespace isokern::unweight
