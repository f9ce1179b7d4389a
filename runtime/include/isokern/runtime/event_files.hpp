#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::event_files {

/// How the weights of a file give its cross section.
enum class Norm {
  average,         ///< Their mean.
  sum,             ///< Their sum.
  unit,            ///< Not at all: only XSECUP does.
  trials,          ///< Their sum over that of the events' `trials`; for inputs only.
  process_average  ///< The sum of the processes' own means, as under IDWTUP 1; for inputs only.
};

/// What several inputs are to each other.
enum class Combine {
  average,  ///< Runs of one process, which count by the attempts behind their events.
  add       ///< Channels or different processes, whose cross sections add up.
};

}  // namespace isokern::event_files

namespace isokern::runtime {

template <>
inline constexpr auto words_for<event_files::Norm> = std::to_array<Word<event_files::Norm>>(
    {{"average", event_files::Norm::average},
     {"sum", event_files::Norm::sum},
     {"unit", event_files::Norm::unit},
     {"trials", event_files::Norm::trials},
     {"process-average", event_files::Norm::process_average}});
template <>
inline constexpr auto words_for<event_files::Combine> = std::to_array<Word<event_files::Combine>>(
    {{"average", event_files::Combine::average}, {"add", event_files::Combine::add}});

}  // namespace isokern::runtime

namespace isokern::event_files {

/// The word by which users choose `norm`.
inline std::string_view name(Norm norm) { return runtime::word_for(norm); }

/// A cross section and its error, in picobarns.
struct CrossSection {
  double value = 0;
  double error = 0;
};

/// The inputs and options of `unweight_files`. `each_option` describes the options.
struct Request {
  /// Les Houches text, plain or gzip; LHEH5; or folders of such files.
  std::vector<std::string> inputs;
  runtime::Backend backend = runtime::fastest();
  std::optional<std::uint64_t> seed = {};
  std::optional<std::int64_t> events = {};
  std::optional<double> max_overweight = {};
  Norm norm = Norm::average;
  std::optional<Norm> input_norm = {};
  std::optional<Combine> combine = {};
  bool rescale = true;
  bool allow_truncated = false;
  bool allow_zero_nominal = false;
  std::optional<std::string> banner = {};
  bool shuffle = false;
  std::optional<std::int64_t> split = {};
  /// No result depends on these three: the weights that are taken at a time; the bytes of a file
  /// that a thread takes at a time; and the threads that read and compress, 0 for all.
  std::int64_t batch = 1 << 16;
  std::int64_t piece_bytes = 1 << 21;
  int threads = 0;
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// Gets the share of the work that is done. This and `warn` are called on the caller's thread.
  std::function<void(double)> progress = [](double) {};
  /// They share the files; only rank 0 writes.
  const distributed::Communicator* ranks = &distributed::alone();

  void each_option(const auto& visit) {
    using runtime::Option;
    visit(
        seed,
        Option{
            "seed",
            "Seed the random numbers with this integer (default: derived from the inputs' content)",
            "S"});
    visit(events, Option{"events",
                         "Keep exactly this many events; any whose weight is above the threshold "
                         "keep that larger weight",
                         "N"});
    visit(max_overweight, Option{"max_overweight",
                                 "Lower the threshold, to keep more events, until this fraction of "
                                 "the sum of all |weights| lies above it (default: 0)",
                                 "EPS"});
    visit(norm, Option{.name = "norm",
                       .help = "Scale the output's weights so that their mean (average) or their "
                               "sum is the cross section, or to +-1 (unit)",
                       .choices = 3});
    visit(input_norm, Option{.name = "input_norm",
                             .help = "Say how the inputs' weights give their cross section; auto "
                                     "finds that from each file's header and events",
                             .word_for_none = "auto"});
    visit(
        combine,
        Option{"combine",
               "Average the inputs as runs of one process, or add them as channels or different "
               "processes (default: average, but refuse inputs that are plainly not one process)"});
    visit(banner, Option{"banner",
                         "Take the output's header from this Les Houches file, which needs no "
                         "events; the inputs still give the cross section",
                         "FILE"});
    visit(shuffle, Option{"shuffle", "Write the events in a random order, which the seed decides"});
    visit(split, Option{"split",
                        "Shuffle the events into files of this many, such as out_0001.lhe for "
                        "out.lhe; each gives the whole cross section",
                        "N"});
    visit(rescale,
          Option{"rescale",
                 "Scale the kept weights so that their mean magnitude is exactly the inputs'; "
                 "without that scaling they are unbiased, but their cross section fluctuates"});
    visit(allow_truncated,
          Option{"allow_truncated",
                 "Accept a file that is cut off, and use the complete events before the cut"});
    visit(allow_zero_nominal,
          Option{"allow_zero_nominal",
                 "Drop events of weight 0 even if their alternative weights (variations) are not "
                 "0; those variations then lack these events' share"});
  }
};

/// What was found in one input.
struct InputReport {
  std::string path;
  Norm norm = Norm::average;
  std::int64_t events = 0;
  std::int64_t negative = 0;
  double sum = 0;  ///< These three are of XWGTUP as the file has it.
  double sum_abs = 0;
  double largest = 0;
  double cross_section = 0;
  std::optional<CrossSection> from_header;  ///< Unless it holds placeholders.
};

/// What `unweight_files` read and wrote.
struct Report {
  std::vector<InputReport> inputs;  ///< Those that have events.
  std::vector<std::string> outputs;
  std::int64_t events_read = 0;
  std::int64_t events_written = 0;
  std::int64_t negative_written = 0;
  double effective_size = 0;  ///< Of the input.
  double threshold = 0;       ///< On the scale where the mean weight is the cross section.
  std::int64_t overweights = 0;
  double overweight_fraction = 0;
  CrossSection from_events;                 ///< All that were read.
  std::optional<CrossSection> from_header;  ///< Unless it holds placeholders.
  /// What the written weights give; a shower that takes XSECUP reads `from_events` instead. Its
  /// error is the scatter about `from_events` that comes from the choice of events.
  CrossSection from_written;
  /// The variations that are copied as factors of XWGTUP: "<weights>", or a `<weight>`'s name.
  std::vector<std::string> factors;
  std::uint64_t seed = 0;
};

/// Writes the unweighted events of the inputs to `path`, as LHEH5 if that ends in .h5, .hdf5 or
/// .lheh5, and else as Les Houches text. Files appear only if the call returns. Needs a
/// runtime::ScopeGuard. Bad arguments or files throw InvalidArgument. The last report of progress,
/// 1, comes just before they appear.
Report unweight_files(const Request& request, const std::string& path);

}  // namespace isokern::event_files
