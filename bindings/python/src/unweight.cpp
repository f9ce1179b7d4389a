#include <isokern/runtime/unweight.hpp>

#include "calls.hpp"

namespace isokern::python {
namespace {

using runtime::UnweightStream;
using namespace unweight;
using Unweighter = Resident<UnweightStream>;
using Arrays = std::vector<nb::ndarray<nb::ro, nb::c_contig>>;

std::unique_ptr<Unweighter> make_stream(runtime::Backend backend, const std::string& rule,
                                        std::int64_t events, double value, std::uint64_t seed) {
  Options options{.seed = seed};
  if (rule == "events") options.rule = ExactCount{events};
  if (rule == "budget") options.rule = OverweightBudget{value};
  if (rule == "max_overweight") options.rule = OverweightFraction{value};
  if (rule == "threshold") options.rule = FixedThreshold{value};
  if (rule == "fudge") options.rule = EarlyCut{value};
  return Unweighter::made_by([&] { return runtime::unweight_stream(backend, options); });
}

std::unique_ptr<Unweighter> restore_stream(runtime::Backend backend, const nb::bytes& image) {
  const Snapshot snapshot = snapshot_from_bytes({image.c_str(), image.size()});
  return Unweighter::made_by([&] {
    auto stream = runtime::unweight_stream(backend, snapshot.events.options);
    stream->restore(snapshot);
    return stream;
  });
}

nb::bytes image(Unweighter& unweighter) {
  const std::string bytes =
      unweighter.use({}, [](UnweightStream& own) { return to_bytes(own.snapshot()); });
  return nb::bytes(bytes.data(), bytes.size());
}

/// Only within `run`.
std::vector<Factor> factors_of(const Arrays& arrays) {
  std::vector<Factor> factors;
  factors.reserve(arrays.size());
  for (const auto& array : arrays) {
    factors.push_back({array.data(), array.size(),
                       array.itemsize() == 4 ? Precision::float32 : Precision::float64,
                       runtime::is_on_gpu(array.data()) ? Memory::gpu : Memory::host});
  }
  return factors;
}

/// Fills `fields` with those of the survivors.
void push(Unweighter& unweighter, Stream stream, const Arrays& arrays, double constant,
          const nb::dict& fields) {
  Survivors found;
  std::vector<std::int64_t> index;
  std::vector<double> weight;
  std::vector<double> to_write;
  const auto copy = [&] {
    index.assign(found.index.begin(), found.index.end());
    weight.assign(found.weight.begin(), found.weight.end());
    to_write.resize(weight.size());
    for (std::size_t k = 0; k < to_write.size(); ++k) to_write[k] = found.weight_to_write(k);
  };
  unweighter.change(stream, [&](UnweightStream& own, const Confirm& confirm) {
    own.push({factors_of(arrays), constant}, found, [&] {
      copy();
      if (confirm) confirm();
    });
  });
  fields["index"] = to_numpy(std::move(index));
  fields["weight"] = to_numpy(std::move(weight));
  fields["largest"] = found.largest;
  fields["threshold"] = found.threshold;
  fields["weight_to_write"] = to_numpy(std::move(to_write));
}

/// Adds a stream's only batch, and selects its sample.
void sample(Unweighter& unweighter, Stream stream, const Arrays& arrays) {
  unweighter.use(stream, [&](UnweightStream& own) {
    own.add({factors_of(arrays)});
    own.settle();
  });
}

void skip_to(Unweighter& unweighter, std::int64_t index) {
  unweighter.change({}, [&](UnweightStream& own, const Confirm& confirm) {
    if (confirm && index >= own.next_index()) confirm();  // Otherwise the stream refuses.
    own.skip_to(index);
  });
}

/// A capsule, since the stream that merges it may be of the other module.
nb::capsule partial(Unweighter& unweighter) {
  auto* events = new Partial(unweighter.use({}, [](UnweightStream& own) { return own.partial(); }));
  return {events, [](void* held) noexcept { delete static_cast<Partial*>(held); }};
}

void merge(Unweighter& unweighter, const nb::capsule& other) {
  const Partial& events = *static_cast<const Partial*>(other.data());
  unweighter.change(
      {}, [&](UnweightStream& own, const Confirm& confirm) { own.merge(events, confirm); });
}

nb::tuple to_tuple(const Statistics& all) {
  const detail::DefaultFloatingPoint mode;
  return nb::make_tuple(all.trials, all.nonzero, all.negative, all.largest, all.sum.value(),
                        all.sum_abs.value(), all.sum_squares.value(), all.cross_section(),
                        all.error(), all.efficiency(), all.effective_size());
}

nb::tuple statistics(Unweighter& unweighter) {
  return to_tuple(unweighter.use({}, [](UnweightStream& own) { return own.statistics(); }));
}

nb::tuple finish(Unweighter& unweighter) {
  auto [kept, all] = unweighter.use(
      {}, [](UnweightStream& own) { return std::pair{own.finish(), own.statistics()}; });
  return nb::make_tuple(to_numpy(std::move(kept.index)), to_numpy(std::move(kept.weight)),
                        kept.threshold, kept.overweights, kept.excess, to_tuple(all));
}

}  // namespace

void bind_unweight(nb::module_& core, BackendClass& backend) {
  nb::class_<Unweighter>(core, "Stream")
      .def("push", push, nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("sample", sample, nb::arg().none(), nb::arg())
      .def("skip_to", skip_to)
      .def("partial", partial)
      .def("image", image)
      .def("merge", merge)
      .def("statistics", statistics)
      .def("finish", finish);
  backend.def("make_stream", make_stream);
  core.def("check_stream_image",
           [](const nb::bytes& image) { snapshot_from_bytes({image.c_str(), image.size()}); });
  backend.def("restore_stream", restore_stream);
}

}  // namespace isokern::python
