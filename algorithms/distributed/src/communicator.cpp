#include <isokern/core/error.hpp>
#include <isokern/distributed/communicator.hpp>
#include <new>
#include <string>

namespace isokern::distributed {
namespace {

template <class Base>
class Shared : public Base, public detail::SharedFailure {
 public:
  Shared(const std::string& message, const Communicator* ranks)
      : Base(message), SharedFailure{ranks} {}
};

constexpr char invalid_argument = 1;
constexpr char other_failure = 2;

/// The kind of failure, and then its message.
std::string describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const InvalidArgument& error) {
    return invalid_argument + std::string(error.what());
  } catch (const std::bad_alloc&) {
    return other_failure + std::string("out of memory");
  } catch (const std::exception& error) {
    return other_failure + std::string(error.what());
  } catch (...) {
    return other_failure + std::string("an unknown exception");
  }
}

class Alone final : public Communicator {
 public:
  Alone() : Communicator(0, 1) {}

 protected:
  void sum_words(std::span<std::int64_t> /*values*/) const override {}
  void broadcast_bytes(std::span<std::byte> /*bytes*/, int /*from*/) const override {}
  void collect_bytes(std::span<std::byte> /*bytes*/, int /*from*/) const override {}
};

}  // namespace

void Communicator::check_rank(int rank) const {
  isokern::detail::require(rank >= 0 && rank < size_, "there is no rank ", rank, " among ", size_);
}

void Communicator::check_in(const std::exception_ptr& failure) const {
  std::int64_t failures = failure ? 1 : 0;
  sum_words({&failures, 1});
  if (failures == 0) return;

  std::string text = failure ? describe(failure) : "";
  std::vector<std::int64_t> lengths(size_);
  lengths[rank_] = std::ssize(text);
  sum_words(lengths);
  const auto first = std::ranges::find_if(lengths, [](std::int64_t length) { return length != 0; });
  text.resize(*first);
  broadcast_bytes(std::as_writable_bytes(std::span(text)),
                  static_cast<int>(first - lengths.begin()));
  if (text.front() == invalid_argument) throw Shared<InvalidArgument>(text.substr(1), this);
  throw Shared<std::runtime_error>(text.substr(1), this);
}

void Communicator::sum(std::span<std::int64_t> values) const {
  check_in();
  sum_words(values);
}

std::vector<std::int64_t> Communicator::each(std::int64_t value) const {
  std::vector<std::int64_t> values(size_);
  values[rank_] = value;
  sum(values);
  return values;
}

const Communicator& alone() noexcept {
  static const Alone instance;
  return instance;
}

}  // namespace isokern::distributed
