#include <isokern/linalg/growing.hpp>
#include <isokern/runtime/growing.hpp>

#include "call.hpp"
#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Real, class Exec>
class GrowingMatricesOn final : public GrowingMatrices<Real> {
 public:
  using List = typename GrowingMatrices<Real>::List;
  using Numbers = typename GrowingMatrices<Real>::Numbers;

  GrowingMatricesOn(const Exec& exec, Schedule schedule, std::int64_t count, int reserve)
      : exec_(exec), schedule_(schedule), matrices_(exec, count, reserve) {}
  GrowingMatricesOn(const GrowingMatricesOn&) = delete;
  GrowingMatricesOn& operator=(const GrowingMatricesOn&) = delete;
  ~GrowingMatricesOn() override { detail::fence("isokern::runtime::growing::free", exec_); }

  void append(List matrices, const Numbers& rows, const Numbers& c,
              const Confirm& confirm) override {
    Call call(exec_, schedule_);
    const auto of_b = input<3>(call, "rows", rows);
    const auto of_c = input<2>(call, "c", c);
    matrices_.append(exec_, matrices, of_b, of_c, call.workspace(), [&] {
      call.finish();
      if (confirm) confirm();
    });
  }

  void gaussian_forms(List matrices, const Numbers& a, const Numbers& d, std::span<const Real> e,
                      std::span<Real> mean, std::span<Real> variance,
                      std::span<linalg::Status> status) override {
    Call call(exec_, schedule_);
    const auto of_a = input<2>(call, "a", a);
    const auto of_d = input<2>(call, "d", d);
    const auto of_e = call.input(e);
    const auto means = call.output(mean);
    const auto variances = call.output(variance);
    const auto statuses = call.output(status);
    matrices_.gaussian_forms(exec_, matrices, of_a, of_d, of_e, means, variances, statuses,
                             call.workspace());
    call.finish();
  }

  void clear(List matrices, const Confirm& confirm) override { matrices_.clear(matrices, confirm); }

  [[nodiscard]] std::span<const int> sizes() const override { return matrices_.sizes(); }

 private:
  template <int MostRank>
  static linalg::ViewOf<const Real, Exec, 1, MostRank> input(Call<Exec>& call, const char* name,
                                                             const Numbers& numbers) {
    detail::require(numbers.shape.size() <= MostRank, name, " has ", numbers.shape.size(),
                    " axes, expected at most ", MostRank);
    linalg::ViewOf<const Real, Exec, 1, MostRank> view = call.input(numbers.values);
    if (numbers.shape.empty()) return view;
    view.rank = static_cast<int>(numbers.shape.size());
    std::int64_t size = 1;
    for (int axis = view.rank - 1; axis >= 0; --axis) {
      const std::int64_t extent = numbers.shape[axis];
      view.extents[axis] = extent;
      view.strides[axis] = size;
      detail::require(extent >= 0 && !__builtin_mul_overflow(size, extent, &size), name, " has ",
                      extent, " entries along axis ", axis);
    }
    detail::require_size(name, numbers.values.size(), size);
    return view;
  }

  Exec exec_;
  Schedule schedule_;
  linalg::GrowingMatrices<Real, Exec> matrices_;
};

}  // namespace

template <class Real>
std::unique_ptr<GrowingMatrices<Real>> growing_matrices(Backend backend, std::int64_t count,
                                                        int reserve) {
  using Made = std::unique_ptr<GrowingMatrices<Real>>;
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> Made {
    return std::make_unique<GrowingMatricesOn<Real, Exec>>(exec, backend.schedule, count, reserve);
  });
}

template std::unique_ptr<GrowingMatrices<float>> growing_matrices(Backend, std::int64_t, int);
template std::unique_ptr<GrowingMatrices<double>> growing_matrices(Backend, std::int64_t, int);

}  // namespace isokern::runtime
