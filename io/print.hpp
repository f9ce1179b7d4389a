#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "io/output.hpp"
#include "io/workers.hpp"

namespace isokern::io {

/// Writes items 0 to `count` in order. `print(text, begin, end)` appends some to `text`; it runs on
/// several threads at once, each time for at most `each` items.
void print_in_order(Workers& workers, Output& output, std::size_t count, std::size_t each,
                    const std::function<void(std::string&, std::size_t, std::size_t)>& print);

}  // namespace isokern::io
