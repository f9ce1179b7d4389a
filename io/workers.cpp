#include "io/workers.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace isokern::io {

// Beyond these, memory is the limit, and each further thread only adds its buffers.
constexpr int most_threads = 32;

int usable_cores() {
  const char* asked = std::getenv("OMP_NUM_THREADS");
  if (const long count = asked != nullptr ? std::strtol(asked, nullptr, 10) : 0; count > 0)
    return static_cast<int>(std::min(count, 4096L));
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  return CPU_COUNT(&allowed);
}

Workers::Workers(int threads, Ranks ranks)
    : threads_(std::clamp(threads, 1, most_threads)), ranks_(std::move(ranks)) {}

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  has_tasks_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

Workers& Workers::one() {
  static Workers alone;
  return alone;
}

void Workers::start_threads(std::size_t count) {
  try {
    while (helpers_.size() + 1 < count) {
      helpers_.emplace_back([this] {
        for (std::unique_lock lock(mutex_); !ending_; run_tasks(lock)) {
          has_tasks_.wait(lock, [this] { return ending_ || next_ < count_; });
        }
      });
    }
  } catch (const std::system_error&) {
    threads_ = helpers_.size() + 1;  // The system allows no more.
  }
}

void Workers::run_tasks(std::unique_lock<std::mutex>& lock) {
  while (next_ < count_) {
    const std::size_t k = next_++;
    ++running_;
    lock.unlock();
    try {
      (*task_)(k);
    } catch (...) {
      failures_[k] = std::current_exception();
    }
    lock.lock();
    --running_;
  }
  if (running_ == 0) all_done_.notify_one();
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (threads_ == 1 || count == 1) {
    for (std::size_t k = 0; k < count; ++k) task(k);
    return;
  }
  start_threads(std::min(threads_, count));
  std::unique_lock lock(mutex_);
  failures_.assign(count, nullptr);
  task_ = &task;
  count_ = count;
  next_ = 0;
  has_tasks_.notify_all();
  run_tasks(lock);
  all_done_.wait(lock, [this] { return running_ == 0; });
  for (const std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace isokern::io
