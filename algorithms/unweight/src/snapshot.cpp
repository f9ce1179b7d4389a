// A snapshot is a row of 64-bit words in the machine's byte order: a signature, a version, the
// fields, and a checksum of all these.

#include <bit>
#include <cmath>
#include <cstring>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/hash.hpp>
#include <isokern/core/error.hpp>
#include <isokern/unweight/snapshot.hpp>
#include <type_traits>
#include <utility>

namespace isokern::unweight {
namespace {

using detail::require;
using Word = std::uint64_t;

constexpr Word signature = 0x7468676965776e75;  // "unweight"
constexpr Word version = 1;
constexpr const char* damaged = "the stored stream is damaged";

Word checksum(std::span<const Word> words) {
  Word sum = 0;
  for (const Word word : words) sum = detail::hashed(sum, word);
  return sum;
}

/// Doubles whose exact sum is `sum`, largest first.
std::vector<double> terms_of(ExactSum sum) {
  std::vector<double> terms;
  while (sum.value() != 0) {
    terms.push_back(sum.value());
    sum += -terms.back();
  }
  return terms;
}

struct Writer {
  std::vector<Word> words{signature, version};

  template <class Number>
  void operator()(const Number& number) {
    words.push_back(std::bit_cast<Word>(number));
  }
  void operator()(const bool& flag) { words.push_back(flag ? 1 : 0); }
  void operator()(const IndexRange& range) {
    (*this)(range.begin);
    (*this)(range.end);
  }
  void operator()(const ExactSum& sum) { (*this)(terms_of(sum)); }

  template <class T>
  void operator()(const std::vector<T>& list) {
    words.push_back(list.size());
    for (const T& entry : list) (*this)(entry);
  }

  /// Each rule has one parameter or none.
  void operator()(const Rule& rule) {
    words.push_back(rule.index());
    std::visit(
        [&]<class Kind>(const Kind& kind) {
          if constexpr (!std::is_empty_v<Kind>) (*this)(kind);
        },
        rule);
  }
};

struct Reader {
  std::span<const Word> words;

  Word next() {
    require(!words.empty(), damaged);
    return std::exchange(words, words.subspan(1)).front();
  }

  template <class Number>
  void operator()(Number& number) {
    number = std::bit_cast<Number>(next());
  }
  void operator()(bool& flag) { flag = next() != 0; }
  void operator()(IndexRange& range) {
    (*this)(range.begin);
    (*this)(range.end);
  }
  void operator()(ExactSum& sum) {
    std::vector<double> terms;
    (*this)(terms);
    for (const double term : terms) {
      require(std::isfinite(term), damaged);
      sum += term;
    }
  }

  template <class T>
  void operator()(std::vector<T>& list) {
    const Word size = next();
    require(size <= words.size(), damaged);
    list.resize(size);
    for (T& entry : list) (*this)(entry);
  }

  void operator()(Rule& rule) { read_rule(next(), rule); }

  template <std::size_t Index = 0>
  void read_rule(Word index, Rule& rule) {
    require(Index < std::variant_size_v<Rule>, "the stored stream has an unknown rule");
    if constexpr (Index < std::variant_size_v<Rule>) {
      if (index != Index) return read_rule<Index + 1>(index, rule);
      [[maybe_unused]] auto& kind = rule.emplace<Index>();
      if constexpr (!std::is_empty_v<std::variant_alternative_t<Index, Rule>>) (*this)(kind);
    }
  }
};

template <class MaybeConstSnapshot, class Visitor>
void visit_fields(MaybeConstSnapshot& snapshot, Visitor& visitor) {
  const auto each = [&](auto&... fields) { (visitor(fields), ...); };
  auto& [options, ranges, index, weight, threshold, statistics] = snapshot.events;
  auto& [rule, seed, keep_sample] = options;
  auto& [trials, nonzero, negative, largest, sum, sum_abs, sum_squares] = statistics;
  each(rule, seed, keep_sample, snapshot.next_index, ranges, index, weight, threshold);
  each(trials, nonzero, negative, largest, sum, sum_abs, sum_squares);
}

}  // namespace

std::string to_bytes(const Snapshot& snapshot) {
  const detail::DefaultFloatingPoint mode;
  Writer writer;
  visit_fields(snapshot, writer);
  writer(checksum(writer.words));
  return {reinterpret_cast<const char*>(writer.words.data()), writer.words.size() * sizeof(Word)};
}

Snapshot snapshot_from_bytes(std::string_view bytes) {
  const detail::DefaultFloatingPoint mode;
  require(bytes.size() % sizeof(Word) == 0 && bytes.size() > 2 * sizeof(Word), damaged);
  std::vector<Word> words(bytes.size() / sizeof(Word));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  Reader reader{std::span(words).first(words.size() - 1)};
  require(checksum(reader.words) == words.back() && reader.next() == signature, damaged);
  const Word found = reader.next();
  require(found == version, "the stored stream is of version ", found, ", expected ", version);
  Snapshot snapshot;
  visit_fields(snapshot, reader);
  require(reader.words.empty(), damaged);
  return snapshot;
}

}  // namespace isokern::unweight
