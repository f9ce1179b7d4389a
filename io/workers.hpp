#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace isokern::io {

/// The cores that this process may run on, or what OMP_NUM_THREADS says.
int usable_cores();

/// Processes that read the same files at the same time.
struct Ranks {
  int rank = 0;
  int count = 1;
  /// Gives every rank the bytes of all, in order of rank.
  std::function<std::vector<char>(const std::string&)> join = {};
};

/// The threads and ranks that share parsing and printing. Threads start when there is work for
/// them.
class Workers {
 public:
  explicit Workers(int threads = 1, Ranks ranks = {});
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// The calling thread alone. Any number of threads may use this at once.
  static Workers& one();

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  [[nodiscard]] int threads() const { return static_cast<int>(threads_); }
  [[nodiscard]] bool is_one_thread() const { return threads_ == 1; }
  /// So many tasks at a time keep all threads busy.
  [[nodiscard]] std::size_t round() const { return 4 * threads_; }

  /// Calls `task` with each number below `count`, and starts them in order. If some throw, this
  /// throws what the lowest did. A task must not call this.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  void start_threads(std::size_t count);
  void run_tasks(std::unique_lock<std::mutex>& lock);

  std::size_t threads_;
  Ranks ranks_;
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable has_tasks_;
  std::condition_variable all_done_;
  const std::function<void(std::size_t)>* task_ = nullptr;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  std::size_t running_ = 0;
  std::vector<std::exception_ptr> failures_;
  bool ending_ = false;
};

}  // namespace isokern::io
