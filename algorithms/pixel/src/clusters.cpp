#include <algorithm>
#include <isokern/core/detail/scan.hpp>
#include <isokern/core/detail/sort.hpp>
#include <isokern/pixel/clusters.hpp>

#include "batch.hpp"
#include "cpu/label_sequential.hpp"
#include "label.hpp"
#include "label_finish.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

struct LabelShape {
  int tile;      ///< A team labels the modules that start in this many digis.
  int capacity;  ///< The most digis that it holds in scratch; longer spans use global memory.
  int threads;
};

/// A few events cannot fill a GPU, so there large teams cut the latency of the fullest module.
/// A batch goes faster in many small teams.
template <class Exec>
LabelShape label_shape(int digis) {
  constexpr int few_digis = 200'000;
  const LabelShape best =
      is_gpu<Exec> && digis < few_digis ? LabelShape{384, 1000, 1024} : LabelShape{256, 400, 128};
  const auto fitting =
      static_cast<int>(scratch_limit<Exec>() / words_per_digi / sizeof(std::uint32_t));
  return {min(best.tile, 3 * fitting), min(best.capacity, fitting), best.threads};
}

struct LabelStretch {
  LabelJob job;
  int stretches;
  std::uint32_t* grids;

  void operator()(std::int64_t stretch) const {
    const Range digis = part_of<1>({0, job.events.items}, static_cast<int>(stretch), stretches);
    if (digis.size() == 0) return;
    ISOKERN_CALL_FOR_LEVEL(label_sequentially(job, digis, grids + stretch * grid_cells));
  }
};

/// One call of find_duplicates (without `clusters`) or find_clusters.
template <class Exec>
class Labelling {
 public:
  Labelling(Pipeline<Exec>& pipeline, Duplicates<Exec>& duplicates, Clusters<Exec>* clusters)
      : pipeline_(pipeline),
        exec_(pipeline.exec()),
        duplicates_(duplicates),
        clusters_(clusters),
        workspace_(pipeline.workspace()),
        scope_(pipeline.scope()) {}

  /// Assumes that each module's digis are together; labelling itself finds out if they are not.
  const LabelReport& run(const Digis<Exec>& digis, const Detector<Exec>& detector,
                         const ClusterOptions& options) {
    check_digis(digis);
    check_table("modules", std::ssize(digis.event_offsets) - 1, detector.size());
    prepare(digis, detector, options);
    label(digis.event_offsets);
    if (pipeline_.bets()) {
      resize(exec_, *clusters_, pipeline_.room(cluster_list));
      publish();
      return *report_;
    }
    publish_and_wait();
    if (report_->scattered != 0) {
      sort_by_module();
      clear_counters();
      label(digis.event_offsets);
      publish_and_wait();
    }
    if (clusters_ != nullptr) {
      const bool fitted = report_->clusters <= cluster_capacity();
      resize(exec_, *clusters_, report_->clusters);
      if (!fitted) publish_and_wait();
    }
    return *report_;
  }

 private:
  template <class T>
  T* take(std::size_t size) {
    return scope_.template take<T>(size).data();
  }

  void prepare(const Digis<Exec>& digis, const Detector<Exec>& detector,
               const ClusterOptions& options) {
    const std::size_t size = digis.module.size();
    job_.events = take_events(digis.event_offsets, scope_);
    const PackedDigis<Exec> columns(digis, scope_);
    job_.module = columns.module.data();
    job_.row = columns.row.data();
    job_.col = columns.col.data();
    job_.charge = columns.charge.data();
    job_.outlines = Access::outlines(detector);
    job_.modules = detector.size();
    job_.policy = options.duplicates;
    job_.diagonal = options.connectivity == Connectivity::eight;
    job_.mask_only = clusters_ == nullptr;
    job_.cuts = static_cast<int>(options.min_charge.size());
    job_.staged_of_digi = take<std::uint32_t>(size);
    job_.slot_of_staged = take<std::uint32_t>(size);
    job_.staged = take<StagedCluster>(size);
    job_.words = take<std::uint32_t>(words_per_digi * size);

    slots_ = job_.events.count * job_.modules;
    clear_counters();
    report_ = scope_.template take_pinned<LabelReport>(1).data();

    duplicates_.keep.resize(exec_, size);
    duplicates_.repeats.resize(exec_, slots_);
    job_.keep = duplicates_.keep.data();
    if (clusters_ == nullptr) return;
    job_.min_charge = clusters_->plans.hold(exec_, options.min_charge);
    clusters_->events = job_.events.count;
    clusters_->modules = job_.modules;
    clusters_->of_digi.resize(exec_, size);
    clusters_->module_offsets.resize(exec_, slots_ + 1);
  }

  /// They share one array, so that they are cleared at once.
  void clear_counters() {
    const std::size_t record_words = slots_ * (sizeof(SlotRecord) / sizeof(std::uint32_t));
    auto* zeros = pipeline_.template zeros<std::uint32_t>(record_words + slots_ + 3);
    job_.slots = reinterpret_cast<SlotRecord*>(zeros);
    job_.cluster_counts = zeros + record_words;
    job_.first_fault = job_.cluster_counts + slots_ + 1;
    scattered_ = job_.first_fault + 1;
  }

  void label(const std::vector<std::int64_t>& event_offsets) {
    if (!is_gpu<Exec> && has_tuned_schedule<Exec> && workspace_.schedule() == Schedule::tuned)
      return label_by_threads();
    const LabelShape shape = label_shape<Exec>(job_.events.items);
    std::vector<std::int64_t> tiles{0};
    for (std::size_t event = 1; event < event_offsets.size(); ++event) {
      tiles.push_back(tiles.back() +
                      ceil_div(event_offsets[event] - event_offsets[event - 1], shape.tile));
    }
    const auto launch = [&](const auto& kernel) {
      launch_teams<TeamBounds<1024, 1>>("isokern::pixel::find_clusters::label", exec_,
                                        {kernel.tiles.items, shape.threads, kernel.scratch_bytes()},
                                        kernel);
    };
    const Events teams = take_events(tiles, scope_);
    job_.mask_only ? launch(LabelByTeams<true>{job_, teams, shape.tile, shape.capacity})
                   : launch(LabelByTeams<false>{job_, teams, shape.tile, shape.capacity});

    sum_when_publishing_ = !job_.mask_only && slots_ <= SumAndPublish::most_slots &&
                           SumAndPublish::scratch_bytes(slots_) <= scratch_limit<Exec>();
    if (!sum_when_publishing_) sum_counts();
  }

  void label_by_threads() {
    if constexpr (!is_gpu<Exec>) {
      constexpr int least_stretch = 2048;
      const int stretches = std::clamp(job_.events.items / least_stretch, 1, concurrency(exec_));
      WorkspaceScope<Exec> scope(exec_, workspace_);
      const auto grids = scope.template take<std::uint32_t>(stretches * grid_cells);
      for_each("isokern::pixel::find_clusters::label", exec_, stretches,
               LabelStretch{job_, stretches, grids.data()});
      sum_counts();
    }
  }

  void sum_counts() {
    if (job_.mask_only) return;
    exclusive_sum<std::uint32_t>(exec_,
                                 Array<std::uint32_t, Exec>(job_.cluster_counts, slots_ + 1));
  }

  void publish_and_wait() {
    publish();
    fence("isokern::pixel::find_clusters::report", exec_);
  }

  void publish() {
    ClusterArrays out{};
    if (clusters_ != nullptr) {
      const Clusters<Exec>& to = *clusters_;
      out = {to.of_digi.data(), to.module_offsets.data(), to.module.data(), to.first_digi.data(),
             to.size.data(),    to.charge.data(),         to.box.data(),    cluster_capacity()};
    }
    const Publish kernel{job_,       slots_,  duplicates_.repeats.data(),    out,
                         scattered_, report_, pipeline_.report(cluster_list)};
    *report_ = {};
    if (sum_when_publishing_) {
      sum_and_publish(kernel);
    } else {
      for_each("isokern::pixel::find_clusters::publish", exec_, kernel.items(), kernel);
    }
  }

  void sum_and_publish(const Publish& publish) {
    constexpr int items_a_team = 512;
    constexpr int most_teams = 512;
    const SumAndPublish kernel{publish,
                               min<int>(ceil_div(publish.items(), items_a_team), most_teams)};
    launch_teams<TeamBounds<SumAndPublish::threads>>(
        "isokern::pixel::find_clusters::publish", exec_,
        {kernel.teams, SumAndPublish::threads, SumAndPublish::scratch_bytes(slots_)}, kernel);
  }

  void sort_by_module() {
    const std::size_t size = job_.events.items;
    const auto keys = scope_.template take<std::uint32_t>(size);
    const auto origin = scope_.template take<std::uint32_t>(size);
    // The sorted keys are not needed, so the modules replace them.
    const GatherDigis gather{job_,
                             origin.data(),
                             keys.data(),
                             take<std::uint16_t>(size),
                             take<std::uint16_t>(size),
                             take<std::uint32_t>(size)};
    for_each("isokern::pixel::find_clusters::key", exec_, size,
             KeyByModule{job_, keys.data(), origin.data()});
    sort_by_key<std::uint32_t, std::uint32_t>(exec_, keys, origin,
                                              bit_width(slots_ + job_.events.count), workspace_);
    for_each("isokern::pixel::find_clusters::gather", exec_, size, gather);
    job_.origin = gather.origin;
    job_.module = gather.module;
    job_.row = gather.row;
    job_.col = gather.col;
    job_.charge = gather.charge;
  }

  [[nodiscard]] std::uint32_t cluster_capacity() const {
    const Clusters<Exec>& to = *clusters_;
    return std::min({to.module.capacity(), to.first_digi.capacity(), to.size.capacity(),
                     to.charge.capacity(), to.box.capacity()});
  }

  Pipeline<Exec>& pipeline_;
  const Exec& exec_;
  Duplicates<Exec>& duplicates_;
  Clusters<Exec>* clusters_;
  Workspace<Exec>& workspace_;
  WorkspaceScope<Exec>& scope_;

  LabelJob job_{};
  int slots_ = 0;
  bool sum_when_publishing_ = false;

  std::uint32_t* scattered_ = nullptr;
  LabelReport* report_ = nullptr;
};

}  // namespace

Status LabelReport::status() const { return LabelJob::decode_fault(first_fault); }

template <class Exec>
Status find_duplicates_by_table(const Exec& exec, const Digis<Exec>& digis,
                                const Detector<Exec>& detector, DuplicatePolicy policy,
                                Duplicates<Exec>& duplicates, Workspace<Exec>& workspace) {
  Pipeline pipeline(exec, workspace);
  return Labelling<Exec>(pipeline, duplicates, nullptr)
      .run(digis, detector, {policy, Connectivity::eight, {}})
      .status();
}

template <class Exec>
const LabelReport& queue_clusters(Pipeline<Exec>& pipeline, const Digis<Exec>& digis,
                                  const Detector<Exec>& detector, const ClusterOptions& options,
                                  Clusters<Exec>& clusters) {
  return Labelling<Exec>(pipeline, clusters.duplicates, &clusters).run(digis, detector, options);
}

}  // namespace detail

template <class Exec>
Status find_clusters(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
                     const ClusterOptions& options, Clusters<Exec>& clusters,
                     Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::find_clusters");
  detail::Pipeline pipeline(exec, workspace);
  return detail::queue_clusters(pipeline, digis, detector, options, clusters).status();
}

#define ISOKERN_INSTANTIATE(Exec)                                                          \
  template const detail::LabelReport& detail::queue_clusters(                              \
      Pipeline<Exec>&, const Digis<Exec>&, const Detector<Exec>&, const ClusterOptions&,   \
      Clusters<Exec>&);                                                                    \
  template Status detail::find_duplicates_by_table(const Exec&, const Digis<Exec>&,        \
                                                   const Detector<Exec>&, DuplicatePolicy, \
                                                   Duplicates<Exec>&, Workspace<Exec>&);   \
  template Status find_clusters(const Exec&, const Digis<Exec>&, const Detector<Exec>&,    \
                                const ClusterOptions&, Clusters<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
