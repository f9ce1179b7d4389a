#pragma once

#include <hdf5.h>

#include <string>
#include <utility>

#include "io/error.hpp"

namespace isokern::io::hdf5 {

/// Throws InputError with the library's own reason if `status` is one of failure.
template <class Status>
Status checked(const std::string& path, Status status) {
  if (status >= 0) return status;
  std::string reason;
  const auto take_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0) *static_cast<std::string*>(text) = error->desc;
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &reason);
  throw InputError(path, "cannot read it as HDF5: " + reason);
}

/// Owns any identifier of the library.
class Handle {
 public:
  Handle(const std::string& path, hid_t id) : id_(checked(path, id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace isokern::io::hdf5
