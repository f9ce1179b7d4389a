#include "expression_parser.hpp"

#include <algorithm>
#include <cctype>
#include <isokern/core/error.hpp>
#include <isokern/gp/expression.hpp>

namespace isokern::gp::detail {
namespace {

constexpr std::size_t longest_text = 4096;
constexpr int deepest_brackets = 16;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// sum      = product {"+" product}
// product  = operand {"*" operand}
// operand  = "(" sum ")" | number | kernel ["(" [argument {"," argument}] ")"]
// argument = name "=" (value | "[" value {"," value} "]")
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Node whole() {
    Node tree = sum(0);
    if (!at_end()) refuse("+, * or the end");
    return tree;
  }

 private:
  [[noreturn]] void refuse(const std::string& expected) const {
    throw InvalidArgument("kernel is '" + std::string(text_) + "', expected " + expected +
                          (rest_.empty() ? " at its end" : " at '" + std::string(rest_) + "'"));
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool takes(char sign) {
    if (at_end() || rest_.front() != sign) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char sign, const std::string& expected) {
    if (!takes(sign)) refuse(expected);
  }

  /// The next word in lower case, which is not yet taken.
  std::string word() {
    at_end();
    std::string found;
    for (const unsigned char c : rest_) {
      if (std::isalnum(c) == 0 && c != '_') break;
      found += static_cast<char>(std::tolower(c));
    }
    return found;
  }

  // NOLINTBEGIN(misc-no-recursion): brackets nest, to a limit.
  Node joined(Node::Kind kind, int depth) {
    const bool is_sum = kind == Node::Kind::sum;
    Node node{kind};
    for (bool more = true; more; more = takes(is_sum ? '+' : '*')) {
      Node next = is_sum ? joined(Node::Kind::product, depth) : operand(depth);
      if (next.kind == kind) {
        std::ranges::move(next.operands, std::back_inserter(node.operands));
      } else {
        node.operands.push_back(std::move(next));
      }
    }
    if (node.operands.size() == 1) return std::move(node.operands.front());
    return node;
  }

  Node sum(int depth) { return joined(Node::Kind::sum, depth); }

  Node operand(int depth) {
    if (!takes('('))
      return !at_end() && (is_digit(rest_[0]) || rest_[0] == '.') ? number() : kernel();
    if (depth == deepest_brackets) refuse("fewer brackets");
    Node inner = sum(depth + 1);
    expect(')', "+, * or )");
    return inner;
  }
  // NOLINTEND(misc-no-recursion)

  Node number() {
    std::size_t end = 0;
    for (; end < rest_.size(); ++end) {
      const char c = rest_[end];
      const bool signs_exponent = (c == '+' || c == '-') && std::tolower(rest_[end - 1]) == 'e';
      if (!is_digit(c) && c != '.' && c != 'e' && c != 'E' && !signs_exponent) break;
    }
    Node node;
    node.arguments["variance"].values.emplace_back(rest_.substr(0, end));
    rest_.remove_prefix(end);
    return node;
  }

  Node kernel() {
    const std::string given = word();
    Node node;
    std::string known;
    for (int k = 0;; ++k) {
      if (k > static_cast<int>(Kernel::constant)) refuse("one of " + known);
      node.kernel = static_cast<Kernel>(k);
      if (given == name(node.kernel)) break;
      if (given == "rq" && node.kernel == Kernel::rational_quadratic) break;
      known += (k == 0 ? "" : ", ") + std::string(name(node.kernel));
    }
    rest_.remove_prefix(given.size());
    if (!takes('(') || takes(')')) return node;
    for (bool more = true; more; more = takes(',')) argument(node);
    expect(')', "a comma or )");
    return node;
  }

  void argument(Node& node) {
    const std::string key = word();
    const std::string shape(shape_name(node.kernel));
    const bool has_length = node.kernel != Kernel::constant;
    if (key != "variance" && (key != "length" || !has_length) && (key != shape || key.empty())) {
      refuse(std::string("variance=") + (has_length ? " or length=" : "") +
             (shape.empty() ? "" : " or " + shape + "="));
    }
    if (node.arguments.contains(key)) refuse(key + " only once");
    rest_.remove_prefix(key.size());
    expect('=', "=");
    Node::Argument& argument = node.arguments[key];
    argument.is_list = (key == "length" || key == "origin") && takes('[');
    for (bool more = true; more; more = argument.is_list && takes(',')) {
      if (argument.values.size() == max_dimensions) refuse("at most three axes");
      argument.values.push_back(value());
    }
    if (argument.is_list) expect(']', "a comma or ]");
  }

  std::string value() {
    at_end();
    std::string_view found = rest_.substr(0, rest_.find_first_of(",()[]=*"));
    found = found.substr(0, found.find_last_not_of(" \t\r\n") + 1);
    if (found.empty()) refuse("one value, or ?");
    rest_.remove_prefix(found.size());
    return found == "?" ? "" : std::string(found);
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

std::string_view shape_name(Kernel kernel) {
  switch (kernel) {
    case Kernel::periodic: return "period";
    case Kernel::rational_quadratic: return "alpha";
    case Kernel::linear: return "origin";
    default: return "";
  }
}

Node parse_expression(std::string_view text) {
  isokern::detail::require(text.size() <= longest_text, "kernel has ", text.size(),
                           " characters, and the limit is ", longest_text);
  return Parser(text).whole();
}

}  // namespace isokern::gp::detail
