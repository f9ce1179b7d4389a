#include "runtime/src/event_files/unweight.hpp"

#include <isokern/runtime/unweight.hpp>

#include "binding.hpp"

namespace isokern::python {
namespace {

using runtime::UnweightStream;
using namespace unweight;

std::unique_ptr<UnweightStream> make_stream(const std::string& backend, const std::string& rule,
                                            std::int64_t events, double value, std::uint64_t seed) {
  Options options{.seed = seed};
  if (rule == "events") options.rule = ExactCount{events};
  if (rule == "budget") options.rule = OverweightBudget{value};
  if (rule == "threshold") options.rule = FixedThreshold{value};
  if (rule == "fudge") options.rule = EarlyCut{value};
  return runtime::unweight_stream(runtime::parse_backend(backend), options);
}

/// Gives `offer` the survivors; if it raises, the batch is taken back.
void push(UnweightStream& stream, const std::vector<nb::ndarray<nb::ro, nb::c_contig>>& arrays,
          double constant, const nb::callable& offer) {
  std::vector<Factor> factors;
  factors.reserve(arrays.size());
  for (const auto& array : arrays) {
    factors.push_back({array.data(), array.size(),
                       array.itemsize() == 4 ? Precision::float32 : Precision::float64,
                       runtime::is_on_gpu(array.data()) ? Memory::device : Memory::host});
  }
  Survivors found;
  const nb::gil_scoped_release released;
  stream.push({factors, constant}, found, [&] {
    const nb::gil_scoped_acquire acquired;
    std::vector<double> to_write(found.weight.size());
    for (std::size_t k = 0; k < to_write.size(); ++k) to_write[k] = found.weight_to_write(k);
    offer(to_numpy(std::vector(found.index.begin(), found.index.end())),
          to_numpy(std::vector(found.weight.begin(), found.weight.end())), found.largest,
          found.threshold, to_numpy(std::move(to_write)));
  });
}

void skip_to(UnweightStream& stream, std::int64_t index, const Confirm& confirm) {
  if (index >= stream.next_index()) confirm();  // Otherwise the stream refuses.
  stream.skip_to(index);
}

nb::tuple statistics(UnweightStream& stream) {
  const Statistics all = without_gil([&] { return stream.statistics(); });
  return nb::make_tuple(all.trials, all.nonzero, all.negative, all.largest, all.sum.value(),
                        all.sum_abs.value(), all.sum_squares.value(), all.cross_section(),
                        all.error(), all.efficiency(), all.effective_size());
}

nb::tuple finish(UnweightStream& stream) {
  Sample sample = without_gil([&] { return stream.finish(); });
  return nb::make_tuple(to_numpy(std::move(sample.index)), to_numpy(std::move(sample.weight)),
                        sample.threshold, sample.overweights, sample.excess);
}

nb::dict unweight_files(const std::string& backend, const std::vector<std::string>& inputs,
                        const std::string& path, std::optional<std::uint64_t> seed,
                        std::optional<std::int64_t> events, std::optional<double> max_overweight,
                        int norm, std::optional<int> input_norm, std::optional<int> combine,
                        bool rescale, bool allow_truncated, bool allow_zero_nominal,
                        const Stop& stop) {
  using event_files::Combine;
  using event_files::Norm;
  std::vector<std::string> warnings;
  const event_files::Report report = without_gil([&] {
    io::Output output(path);
    auto written = event_files::unweight_files(
        {.inputs = inputs,
         .backend = runtime::parse_backend(backend),
         .seed = seed,
         .events = events,
         .max_overweight = max_overweight,
         .norm = static_cast<Norm>(norm),
         .input_norm = input_norm ? std::optional(static_cast<Norm>(*input_norm)) : std::nullopt,
         .combine = combine ? std::optional(static_cast<Combine>(*combine)) : std::nullopt,
         .rescale = rescale,
         .allow_truncated = allow_truncated,
         .allow_zero_nominal = allow_zero_nominal,
         .warn = [&](const std::string& message) { warnings.push_back(message); },
         .progress = [&](double /*done*/) { stop.check(); }},
        output);
    output.close();
    stop.check();
    output.commit();
    return written;
  });
  nb::dict result;
  result["events_read"] = report.events_read;
  result["events_written"] = report.events_written;
  result["overweights"] = report.overweights;
  result["threshold"] = report.threshold;
  result["cross_section"] = report.from_events.value;
  result["cross_section_error"] = report.from_events.error;
  result["written_cross_section"] = report.from_written.value;
  result["written_cross_section_error"] = report.from_written.error;
  result["seed"] = report.seed;
  result["warnings"] = warnings;
  return result;
}

}  // namespace

void bind_unweight(nb::module_& core) {
  nb::class_<UnweightStream>(core, "Stream")
      .def("push", push)
      .def("skip_to", skip_to)
      .def(
          "merge",
          [](UnweightStream& stream, UnweightStream& other, const Confirm& confirm) {
            stream.merge(other.partial(), confirm);
          },
          WithoutGil())
      .def("statistics", statistics)
      .def("finish", finish);
  core.def("make_stream", make_stream, WithoutGil());
  core.def("unweight_files", unweight_files, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace isokern::python
