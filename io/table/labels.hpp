#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace isokern::io {

/// Numbers different texts from 0, in the order in which they first come.
class Labels {
 public:
  std::uint32_t number(std::string_view text) {
    if (last_ >= size() || (*this)[last_] != text) last_ = find_or_add(text);
    return last_;
  }
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view text) const;

  [[nodiscard]] std::uint32_t size() const {
    return static_cast<std::uint32_t>(starts_.size() - 1);
  }
  [[nodiscard]] std::string_view operator[](std::uint32_t k) const {
    return {bytes_.data() + starts_[k], starts_[k + 1] - starts_[k]};
  }
  void clear();

  /// For a record of numbers in place of a text.
  template <class Key>
  static std::string_view bytes_of(const Key& key) {
    static_assert(std::has_unique_object_representations_v<Key>);
    return {reinterpret_cast<const char*>(&key), sizeof(Key)};
  }
  template <class Key>
  [[nodiscard]] Key key(std::uint32_t k) const {
    Key found;
    (*this)[k].copy(reinterpret_cast<char*>(&found), sizeof(Key));
    return found;
  }
  template <class Key>
  [[nodiscard]] std::vector<Key> keys() const {
    std::vector<Key> all;
    all.reserve(size());
    for (std::uint32_t k = 0; k < size(); ++k) all.push_back(key<Key>(k));
    return all;
  }

 private:
  std::uint32_t find_or_add(std::string_view text);
  [[nodiscard]] std::size_t slot_of(std::string_view text) const;

  std::string bytes_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(8);  ///< A number plus 1, or 0.
  std::uint32_t last_ = 0;
};

}  // namespace isokern::io
