#pragma once

// Objects that hold memory, kept from one job for the next.

#include <isokern/core/schedule.hpp>
#include <memory>
#include <typeindex>

namespace isokern::runtime {

/// Null if none is kept.
std::shared_ptr<void> take_kept(std::type_index type, Schedule schedule);
/// Drops `object` if `most` such are kept already.
void keep(std::type_index type, Schedule schedule, std::shared_ptr<void> object, int most) noexcept;

/// Sole use of a T, which an earlier lease for the same schedule may have left in any state.
/// Its kernels may still be running; all jobs of a backend use one instance, and so queue behind.
template <class T, int MostKept = 64>
class Lease {
 public:
  /// `arguments` are for a new T.
  template <class... Arguments>
  explicit Lease(Schedule schedule, const Arguments&... arguments)
      : schedule_(schedule), object_(std::static_pointer_cast<T>(take_kept(typeid(T), schedule))) {
    if (!object_) object_ = std::make_shared<T>(arguments...);
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (is_kept_) keep(typeid(T), schedule_, std::move(object_), MostKept);
  }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_.get(); }

  /// Has the object freed when the lease ends.
  void discard() { is_kept_ = false; }

 private:
  Schedule schedule_;
  std::shared_ptr<T> object_;
  bool is_kept_ = true;
};

}  // namespace isokern::runtime
