#include "calls.hpp"

#include <atomic>
#include <chrono>
#include <new>
#include <set>
#include <stdexcept>
#include <thread>

namespace isokern::python {
namespace {

// These are never destroyed at exit, when Kokkos' own statics may be gone.
runtime::ScopeGuard* guard = nullptr;
auto* const residents = new std::set<ResidentBase*>;

const char* refusal = nullptr;
bool is_forked = false;
int calls_running = 0;
unsigned long main_thread = 0;
/// Read without the GIL.
std::atomic<bool> is_stopping = false;

bool gets_signals() { return PyThread_get_thread_ident() == main_thread; }

}  // namespace

void set_main_thread(unsigned long ident) { main_thread = ident; }

Running::Running() {
  if (refusal != nullptr) throw std::runtime_error(refusal);
  if (guard == nullptr) guard = new runtime::ScopeGuard();
  ++calls_running;
}

Running::~Running() { --calls_running; }

std::function<void(double)> signal_check() {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL can cost as much as a switch between Python's threads.
  constexpr std::chrono::milliseconds pause(50);
  return [pause, next = Clock::now() + pause](double done) mutable {
    if (is_stopping) throw std::runtime_error(refusal);
    if (!gets_signals() || (done < 1 && Clock::now() < next)) return;
    next = Clock::now() + pause;
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
}

Confirm interrupt_check() {
  if (!gets_signals()) return nullptr;
  return [] {
    const nb::gil_scoped_acquire acquired;
    if (PyOS_InterruptOccurred() != 0) throw Interrupted();
  };
}

void handle_interrupt() {
  PyErr_SetInterrupt();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void shut_down() {
  if (is_forked) return;
  refusal = "isokern has shut down, as the interpreter is exiting";
  is_stopping = true;
  while (calls_running > 0) {
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  for (ResidentBase* resident : *residents) resident->object_.reset();
  delete std::exchange(guard, nullptr);
}

void after_fork() {
  main_thread = PyThread_get_thread_ident();
  if (guard == nullptr) return;
  is_forked = true;
  refusal = "isokern was in use before this process forked; use the 'spawn' start method";
}

ResidentBase::ResidentBase(std::shared_ptr<void> object) : object_(std::move(object)) {
  residents->insert(this);
}

ResidentBase::~ResidentBase() {
  residents->erase(this);
  // The memory is the parent's to free.
  if (is_forked) new (std::nothrow) std::shared_ptr<void>(std::move(object_));
}

}  // namespace isokern::python
