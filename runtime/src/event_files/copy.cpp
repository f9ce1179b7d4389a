#include "copy.hpp"

#include "io/error.hpp"
#include "io/lhe/event.hpp"
#include "io/lhe/text.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;

/// Calls `visit(index, event)` for at least the events of `input` that are kept or follow other
/// text.
template <class Visit>
void revisit(const Request& request, const Survey& survey, const Input& input, std::int64_t first,
             const Visit& visit) {
  if (input.shortlist) return replay(survey.shortlists, *input.shortlist, input.path, visit);
  lhe::Reader reader(input.path, request.allow_truncated);
  lhe::Event event;
  // A generator may still be adding events; those that the first pass did not see are left out.
  for (std::int64_t index = first; index < first + input.scan.events(); ++index) {
    if (!reader.next(event)) throw io::InputError(input.path, "the file changed while being read");
    visit(index, event);
  }
}

void collect(const distributed::Communicator& ranks, const io::Spool<char>& waiting,
             io::Output& output) {
  constexpr std::int64_t piece = 1 << 22;
  const std::vector<std::int64_t> sizes = ranks.each(static_cast<std::int64_t>(waiting.size()));
  std::string text;
  for (int from = 1; from < ranks.size(); ++from) {
    for (std::int64_t first = 0; first < sizes[from]; first += piece) {
      text.resize(std::min(piece, sizes[from] - first));
      if (from == ranks.rank()) waiting.read(first, text);
      ranks.collect(std::span(text), from);
      if (ranks.rank() == 0) output.write(text);
    }
  }
}

}  // namespace

void copy_events(const Request& request, const Survey& survey, const io::Spool<KeptRecord>& records,
                 const std::function<double(double)>& scale, io::Output& output) {
  io::Spool<char> waiting;
  const auto write = [&](std::string_view bytes) {
    request.ranks->rank() == 0 ? output.write(bytes) : waiting.append(bytes);
  };
  io::Spool<KeptRecord>::Cursor cursor(records);
  const KeptRecord* kept = cursor.next();
  std::int64_t first = survey.first_event;
  std::string text;
  for (const Input& input : survey.own_inputs()) {
    text.clear();
    revisit(request, survey, input, first, [&](std::int64_t index, const lhe::Event& event) {
      const bool keep = kept != nullptr && kept->index == index && !event.text.empty();
      if (keep || !lhe::is_blank(event.before)) write(event.before);
      if (!keep) return;
      text.clear();
      lhe::append_reweighted(event, lhe::read_head(event), scale(kept->weight), survey.factors,
                             text);
      write(text);
      kept = cursor.next();
      request.progress(0.5 +
                       0.5 * double(index - survey.first_event) / double(survey.records.size()));
    });
    if (!text.empty() && !text.ends_with('\n')) write("\n");
    first += input.scan.events();
  }
  // Only keys that have lost their precision can escape a shortlist.
  detail::require(kept == nullptr, "normalised weights underflow; check the inputs' XSECUP");
  collect(*request.ranks, waiting, output);
}

}  // namespace isokern::event_files
