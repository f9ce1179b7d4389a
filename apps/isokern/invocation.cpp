#include "invocation.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iostream>
#include <isokern/core/error.hpp>

namespace isokern::cli {
namespace {

/// File and sensor names need not be UTF-8.
std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// A line for each member and for each object in a list; long lists are cut short.
void show(const Json& summary) {
  constexpr std::size_t most_items = 24;
  for (const auto& [key, value] : summary.items()) {
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      std::cerr << fmt::format("{}: {}\n", key,
                               value.is_string() ? value.get<std::string>() : to_text(value));
      continue;
    }
    std::cerr << fmt::format("{}:\n", key);
    for (std::size_t k = 0; k < std::min(value.size(), most_items); ++k) {
      std::cerr << fmt::format("  {}\n", to_text(value[k]));
    }
    if (value.size() > most_items) {
      std::cerr << fmt::format("  and {} more, which --summary stores\n",
                               value.size() - most_items);
    }
  }
}

}  // namespace

std::string printable(const std::string& text) {
  return Json::parse(to_text(text)).get<std::string>();
}

Invocation::Invocation(const std::string& command, const CommonArguments& arguments,
                       const distributed::Communicator& ranks, int threads)
    : ranks_(ranks),
      arguments_(arguments),
      workers_(threads, {ranks.rank(), ranks.size(),
                         [&ranks](const std::string& bytes) { return ranks.join(bytes); }}) {
  open(arguments.output);
  if (!arguments.summary.empty()) summary_file_ = &open(arguments.summary);
  summary_["command"] = command;
  summary_["backend"] = runtime::name(backend());
  (ranks.size() > 1 ? summary_ : stored_summary_)["ranks"] = ranks.size();
  stored_summary_["warnings"] = Json::array();
}

io::Output& Invocation::open(const std::string& path) {
  const std::optional<int> descriptor = io::descriptor_named(path);
  detail::require(!descriptor || descriptors_.insert(*descriptor).second,
                  "two outputs would be mixed in '", path,
                  "'; give one a file, the results with -o");
  return leads() ? outputs_.emplace_back(path, workers_.threads()) : outputs_.emplace_back();
}

runtime::Backend Invocation::backend() const {
  return arguments_.backend.value_or(runtime::fastest());
}

void Invocation::collect_outputs() {
  for (io::Output& output : outputs_) {
    std::string text = output.take();
    const std::vector<std::int64_t> sizes = ranks_.each(std::ssize(text));
    for (int from = 1; from < ranks_.size(); ++from) {
      if (leads()) text.resize(sizes[from]);
      ranks_.collect(std::span(text), from);
      if (leads()) output.write(text);
    }
  }
}

void Invocation::drop_other_ranks_outputs() {
  for (io::Output& output : outputs_) output.take();
}

void Invocation::warn(const std::string& message) {
  if (!leads()) return;
  std::cerr << fmt::format("isokern: warning: {}\n", printable(message));
  stored_summary_["warnings"].push_back(message);
}

void Invocation::finish() {
  if (!leads()) return;
  summary_["seconds"] = std::round(stopwatch_.seconds() * 1000) / 1000;
  if (summary_file_ != nullptr) {
    Json stored = summary_;
    stored.update(stored_summary_);
    summary_file_->write(to_text(stored, 2) + "\n");
  }
  io::commit_all(outputs_);
  show(summary_);
}

}  // namespace isokern::cli
