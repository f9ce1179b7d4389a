#pragma once

// The text of a kernel expression as a tree.

#include <isokern/gp/model.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::gp::detail {

struct Node {
  enum class Kind { kernel, sum, product };

  /// What the text gives for one name. A value that it leaves out with `?` is empty.
  struct Argument {
    std::vector<std::string> values;
    bool is_list = false;
  };

  Kind kind = Kind::kernel;
  std::vector<Node> operands = {};
  Kernel kernel = Kernel::constant;
  std::map<std::string, Argument> arguments = {};
};

/// The name of a kernel's third parameter; empty if it has none.
std::string_view shape_name(Kernel kernel);

/// Throws InvalidArgument, which quotes the text from where it is at fault.
Node parse_expression(std::string_view text);

}  // namespace isokern::gp::detail
