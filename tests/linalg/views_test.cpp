// The calls on Views, against those on flat arrays, which the other tests hold to references.

#include <gmock/gmock.h>

#include "linalg/view_batch.hpp"
#include "support/backends.hpp"

namespace isokern::linalg::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class Make, class Real, class Exec>
void expect_flat_bits(const Exec& exec, const FlatBatch<Real>& flat, Workspace<Exec>& workspace) {
  const int count = flat.count;
  const int n = flat.n;
  const auto a = Make::template of<Real***>(count, n, n);
  const auto out = Make::template of<Real***>(count, n, n);
  const auto x = Make::template of<Real***>(count, n, flat.columns);
  const auto v = Make::template of<Real**>(count, n);
  const auto order = Make::template of<int**>(count, n);
  const auto e = Make::template of<Real*>(count);
  const auto first = Make::template of<Real*>(count);
  const auto second = Make::template of<Real*>(count);
  const auto status = Make::template of<Status*>(count);
  a.fill(flat.matrices);
  x.fill(flat.right_sides);
  v.fill(flat.vectors);
  e.fill(flat.numbers);

  gaussian_forms(exec, v.view(), a.view(), v.view(), v.view(), e.view(), first.view(),
                 second.view(), status.view(), workspace);
  EXPECT_TRUE(same_bits(first.packed(), flat.mean));
  EXPECT_TRUE(same_bits(second.packed(), flat.variance));
  EXPECT_EQ(status.packed(), flat.form_status);

  factor(exec, a.view(), flat.structure, out.view(), order.view(), status.view(), workspace);
  solve(exec, out.view(), order.view(), x.view(), workspace);
  log_determinant(exec, out.view(), order.view(), first.view(), second.view(), workspace);
  EXPECT_TRUE(same_bits(out.packed(), flat.lu));
  EXPECT_EQ(status.packed(), flat.factor_status);
  EXPECT_TRUE(same_bits(x.packed(), flat.solutions));
  EXPECT_TRUE(same_bits(first.packed(), flat.log_magnitude));
  EXPECT_TRUE(same_bits(second.packed(), flat.sign));

  invert(exec, a.view(), {flat.structure}, a.view(), status.view(), first.view(), workspace);
  EXPECT_TRUE(same_bits(a.packed(), flat.inverses));
  EXPECT_TRUE(same_bits(first.packed(), flat.condition));
  EXPECT_EQ(status.packed(), flat.inverse_status);
}

ISOKERN_BACKEND_SUITE(Views);

TYPED_TEST(Views, OfAnyLayoutGiveTheBitsOfFlatArrays) {
  using Kokkos::LayoutLeft, Kokkos::LayoutRight;
  for (const int n : {1, 5, 16, 17, 33, 70, 130}) {
    for (const Structure structure : {Structure::general, Structure::positive_definite}) {
      SCOPED_TRACE(n);
      const FlatBatch<double> flat(this->exec, 37, n, structure);
      expect_flat_bits<Windows<TypeParam, LayoutLeft, false>>(this->exec, flat, this->workspace);
      expect_flat_bits<Windows<TypeParam, LayoutRight, false>>(this->exec, flat, this->workspace);
      expect_flat_bits<Windows<TypeParam, LayoutLeft, true>>(this->exec, flat, this->workspace);
      expect_flat_bits<Windows<TypeParam, LayoutRight, true>>(this->exec, flat, this->workspace);
      const FlatBatch<float> singles(this->exec, 9, n, structure);
      expect_flat_bits<Windows<TypeParam, LayoutLeft, false>>(this->exec, singles, this->workspace);
    }
  }
}

TYPED_TEST(Views, NothingOutsideASubviewIsWritten) {
  using Make = Windows<TypeParam, Kokkos::LayoutLeft, true>;
  for (const int n : {4, 40}) {
    const auto a = Make::template of<double***>(5, n, n);
    a.fill(FlatBatch<double>(this->exec, 5, n, {}).matrices);
    invert(this->exec, a.view(), a.view(), allocate<Status>(this->exec, "status", 5),
           this->workspace);
    a.fill(std::vector<double>(5 * n * n));
    EXPECT_THAT(to_host(this->exec, a.whole), testing::Each(0));
  }
}

TYPED_TEST(Views, AnOutputMayOverlapTheInputInAnyWay) {
  for (const int n : {3, 40}) {
    const FlatBatch<double> flat(this->exec, 50, n, {});
    const Kokkos::View<double***, Kokkos::LayoutRight, TypeParam> all("all", 51, n, n);
    const auto from = [&](int first) {
      const auto cut = [=](const auto& view) {
        return Kokkos::subview(view, std::pair(first, first + 50), Kokkos::ALL, Kokkos::ALL);
      };
      return Window<std::remove_const_t<decltype(all)>, decltype(cut)>{all, cut};
    };
    from(0).fill(flat.matrices);
    invert(this->exec, from(0).view(), from(1).view(), allocate<Status>(this->exec, "status", 50),
           this->workspace);
    EXPECT_TRUE(same_bits(from(1).packed(), flat.inverses));
  }
}

TYPED_TEST(Views, CholeskyReadsTheTriangleThatItIsGiven) {
  using Make = Windows<TypeParam, Kokkos::LayoutLeft, false>;
  const auto a = Make::template of<double***>(2, 2, 2);
  const auto status = Make::template of<Status*>(2);
  a.fill({4, NAN, 6, 25, 1, NAN, 2, 1});
  cholesky(this->exec, upper_triangle(a.view()), a.view(), status.view(), this->workspace);
  const auto nan = testing::IsNan();
  EXPECT_THAT(a.packed(), ElementsAre(2, 3, 0, 4, nan, nan, nan, nan));
  EXPECT_THAT(status.packed(),
              ElementsAre(Status{Outcome::ok, 0}, Status{Outcome::not_positive_definite, 1}));
}

TYPED_TEST(Views, AWrongExtentThrows) {
  using Matrices = Kokkos::View<double***, TypeParam>;
  const auto inverting = [&](const Matrices& a, const Matrices& out, int statuses) {
    return [=, this] {
      invert(this->exec, a, out, allocate<Status>(this->exec, "status", statuses), this->workspace);
    };
  };
  const Matrices a("a", 3, 4, 4);
  const Matrices oblong("oblong", 3, 4, 5);
  EXPECT_THAT(inverting(oblong, oblong, 3), ThrowsMessage<InvalidArgument>(HasSubstr("(3, 4, 5)")));
  EXPECT_THAT(inverting(a, oblong, 3),
              ThrowsMessage<InvalidArgument>(HasSubstr("inverses.extent(2) is 5")));
  EXPECT_THAT(inverting(a, a, 2),
              ThrowsMessage<InvalidArgument>(HasSubstr("status.extent(0) is 2")));
  EXPECT_NO_THROW(inverting(Matrices("none", 0, 4, 4), Matrices("none", 0, 4, 4), 0)());
}

}  // namespace
}  // namespace isokern::linalg::test
