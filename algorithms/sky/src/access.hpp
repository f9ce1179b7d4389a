#pragma once

#include <isokern/sky/bins.hpp>
#include <isokern/sky/catalogue.hpp>

namespace isokern::sky::detail {

struct Access {
  static const EdgeTable& table(const Bins& bins) { return bins.table_; }
  template <class Exec>
  static const Tree& tree(const Catalogue<Exec>& catalogue) {
    return catalogue.tree_;
  }
  template <class Exec>
  static std::span<const GroupBounds> groups(const Catalogue<Exec>& catalogue) {
    return catalogue.groups_;
  }
};

}  // namespace isokern::sky::detail
