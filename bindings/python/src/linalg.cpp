#include <isokern/runtime/linalg.hpp>

#include "calls.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

/// The matrices of one call: `count` of one size, or else one of each of `sizes`.
struct Batch {
  runtime::Backend backend;
  Stream stream;
  bool is_float32;
  std::int64_t count;
  int size;
  Buffer<const int> sizes;
  runtime::MatrixOptions options;

  /// Calls `work(jobs, inputs, outputs, statuses)`, with the arrays as spans of the precision.
  template <class Work>
  void with(const nb::tuple& inputs, const nb::tuple& outputs, const Buffer<std::int32_t>& status,
            const Work& work) const {
    const auto in_precision = [&]<class Real>(Real) {
      std::vector<Buffer<const Real>> in;
      std::vector<Buffer<Real>> out;
      for (const nb::handle array : inputs) in.push_back(buffer<const Real>(array));
      for (const nb::handle array : outputs) out.push_back(buffer<Real>(array));
      const runtime::MatrixJobs<Real> jobs{backend,
                                           sizes.is_valid() ? runtime::MatrixShapes(view(sizes))
                                                            : runtime::MatrixShapes(count, size),
                                           options};
      run(stream, [&] {
        work(
            jobs, [&](int k) { return view(in.at(k)); }, [&](int k) { return view(out.at(k)); },
            records<linalg::Status>(status));
      });
    };
    is_float32 ? in_precision(float{}) : in_precision(double{});
  }
};

Batch make_batch(runtime::Backend backend, Stream stream, bool is_float32, std::int64_t count,
                 int size, nb::handle sizes, const nb::dict& options) {
  return Batch{backend,
               stream,
               is_float32,
               count,
               size,
               buffer<const int>(sizes),
               options_from<runtime::MatrixOptions>(options)};
}

/// Adds `work` as a method that takes the inputs, the outputs, the statuses and a number.
template <class Work>
void add_job(nb::class_<Batch>& batch, const char* name, Work work) {
  batch.def(name, [work](const Batch& self, const nb::tuple& inputs, const nb::tuple& outputs,
                         const Buffer<std::int32_t>& status, std::int64_t number) {
    self.with(inputs, outputs, status, [&](const auto& jobs, auto in, auto out, auto statuses) {
      work(jobs, in, out, statuses, number);
    });
  });
}

}  // namespace

void bind_linalg(nb::module_& core, BackendClass& backend) {
  core.attr("options")["matrices"] = describe_options<runtime::MatrixOptions>();
  nb::class_<Batch> batch(core, "Matrices");
  backend.def("make_matrices", make_batch, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
              nb::arg().none(), nb::arg());
  add_job(batch, "invert", [](const auto& jobs, auto in, auto out, auto status, auto /*unused*/) {
    jobs.invert(in(0), out(0), status, out(1));
  });
  add_job(batch, "solve", [](const auto& jobs, auto in, auto out, auto status, auto columns) {
    jobs.solve(in(0), columns, in(1), out(0), status);
  });
  add_job(batch, "cholesky", [](const auto& jobs, auto in, auto out, auto status, auto /*unused*/) {
    jobs.cholesky(in(0), out(0), status);
  });
  add_job(batch, "slogdet", [](const auto& jobs, auto in, auto out, auto status, auto /*unused*/) {
    jobs.log_determinant(in(0), out(1), out(0), status);
  });
  add_job(batch, "gaussian_forms",
          [](const auto& jobs, auto in, auto out, auto status, auto shares_b) {
            jobs.gaussian_forms({in(1), in(0), in(2), in(3), in(4), shares_b != 0}, out(0), out(1),
                                status);
          });
}

}  // namespace isokern::python
