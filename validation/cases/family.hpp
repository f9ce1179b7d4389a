#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <isokern/runtime/backend.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace isokern::cases {

/// FNV-1a over the bytes of results.
class Digest {
 public:
  /// Adds a number, or a contiguous range of numbers. Structs are left out: padding has no value.
  template <class T>
  Digest& add(const T& values) {
    if constexpr (std::is_scalar_v<T>) {
      return add(std::span(&values, 1));
    } else {
      static_assert(std::is_scalar_v<typename T::value_type>);
      for (const std::byte byte : std::as_bytes(std::span(values))) {
        value_ = (value_ ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
      }
      return *this;
    }
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xcbf29ce484222325;
};

struct Answer {
  Digest digest;
  bool matches_reference = false;
};

/// One generated job of `isokern validate`; it should take a fraction of a second.
struct Validation {
  std::string name;
  std::uint64_t recorded_digest = 0;  ///< What every backend of every machine must give.
  std::function<Answer(runtime::Backend)> run;
};

/// What `isokern demo` shows of a family.
struct Demonstration {
  std::string job;                 ///< One line.
  std::vector<std::string> lines;  ///< The results beside the known answer.
  std::string check;               ///< What `passed` means.
  bool passed = false;
  double seconds = 0;  ///< In the library, copies included.
};

struct Family {
  std::string name;
  std::vector<Validation> (*validations)();
  Demonstration (*demonstrate)(runtime::Backend);
};

/// Each is defined in the file of its name.
std::vector<Family> families();

}  // namespace isokern::cases
