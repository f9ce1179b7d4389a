#pragma once

// How a call leaves Python: on the caller's thread, without the GIL, while Kokkos runs.

#include <exception>
#include <functional>
#include <isokern/core/confirm.hpp>
#include <isokern/core/detail/floating_point.hpp>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "binding.hpp"

namespace isokern::python {

/// The caller's stream on the GPU, if all its arrays there follow one.
using Stream = std::optional<std::uintptr_t>;

/// The scope of a call. Starts Kokkos at the first, and throws once there can be none.
/// It needs the GIL, which guards all state of this file.
class Running {
 public:
  Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();
};

/// Returns `work()`, during which other Python threads run.
template <class Work>
auto run(const Stream& stream, const Work& work) {
  const Running running;
  const nb::gil_scoped_release released;
  const detail::DefaultFloatingPoint mode;
  std::optional<runtime::OnStream> ordered;
  if (stream) ordered.emplace(*stream);
  return work();
}

template <class Work>
auto run(const Work& work) {
  return run(std::nullopt, work);
}

/// For a long job's reports of progress, made where the job begins. Now and then, and at the end,
/// it runs Python's signal handlers, and throws what they raise.
std::function<void(double)> signal_check();

/// Waits for all calls to end, frees every Resident, and stops Kokkos.
void shut_down();
/// In the child of a fork, which has neither the threads nor the card of a Kokkos that was running.
void after_fork();

/// An object in a backend's memory. Python may keep its holder beyond the end of Kokkos.
class ResidentBase {
 public:
  explicit ResidentBase(std::shared_ptr<void> object);
  ResidentBase(const ResidentBase&) = delete;
  ResidentBase& operator=(const ResidentBase&) = delete;
  ~ResidentBase();

 protected:
  friend void shut_down();
  std::shared_ptr<void> object_;
};

template <class T>
class Resident : public ResidentBase {
 public:
  /// Holds what `make()` returns.
  template <class Make>
  static std::unique_ptr<Resident> made_by(const Make& make, const Stream& stream = {}) {
    return std::make_unique<Resident>(std::shared_ptr<T>(run(stream, make)));
  }
  using ResidentBase::ResidentBase;

  /// Only within `run`.
  [[nodiscard]] T& get() const { return *static_cast<T*>(object_.get()); }

  /// For what needs no Kokkos, while the GIL is held. Throws once the object is freed.
  [[nodiscard]] const T& peek() const {
    if (!object_) throw std::runtime_error("isokern has shut down, as the interpreter is exiting");
    return get();
  }

  /// Runs `work(object)`; calls on one object take turns.
  template <class Work>
  auto use(const Stream& stream, const Work& work) {
    return run(stream, [&] {
      const std::scoped_lock lock(in_use_);
      return work(get());
    });
  }

  /// Runs `work(object, confirm)`, which takes its change back if `confirm` throws. That does on
  /// Ctrl-C. The handler runs afterwards, so that it may use the object; if it raises nothing, the
  /// work is done again.
  template <class Work>
  void change(const Stream& stream, const Work& work);

 private:
  std::mutex in_use_;
};

struct Interrupted : std::exception {};

/// Throws Interrupted if SIGINT has come; empty on a thread that gets no signals.
Confirm interrupt_check();
/// Runs the handler that `interrupt_check` held back, and throws what it raises.
void handle_interrupt();

template <class T>
template <class Work>
void Resident<T>::change(const Stream& stream, const Work& work) {
  for (Confirm confirm = interrupt_check();; confirm = nullptr) {
    try {
      return use(stream, [&](T& object) { work(object, confirm); });
    } catch (const Interrupted&) {
      handle_interrupt();
    }
  }
}

/// Notes which thread Python's signal handlers run on.
void set_main_thread(unsigned long ident);

}  // namespace isokern::python
