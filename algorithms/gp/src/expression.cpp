#include <algorithm>
#include <charconv>
#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/gp/expression.hpp>

#include "expression_parser.hpp"
#include "terms.hpp"

namespace isokern::gp {

using detail::Node;
using isokern::detail::require;

// NOLINTBEGIN(misc-no-recursion): the parser limits the depth of a tree.

/// Gives the kernels of a tree their parameters, and multiplies its brackets out.
class ExpressionBuilder {
 public:
  static Expression build(const Node& tree) {
    ExpressionBuilder builder;
    Expression& made = builder.made_;
    made.terms_ = builder.add(tree, Variance::own);
    builder.name_kernels();
    made.parameters_.push_back({"noise", Role::noise, -1, -1, ""});
    made.parameters_.push_back({"mean", Role::mean, -1, -1, ""});
    require(made.size() <= max_parameters, "the kernel has ", made.size(),
            " parameters with the noise and the mean, and the limit is ", max_parameters);
    return made;
  }

  /// With `variances`, every variance is named, and so none is left to a default.
  static std::string text_of(const Expression& made, const Node& node, bool variances, int& next) {
    if (node.kind == Node::Kind::kernel) return text_of(made, made.factors_[next++], variances);
    std::string text;
    for (const Node& operand : node.operands) {
      if (!text.empty()) text += node.kind == Node::Kind::sum ? " + " : " * ";
      const std::string part = text_of(made, operand, variances, next);
      text += operand.kind == Node::Kind::sum ? "(" + part + ")" : part;
    }
    return text;
  }

 private:
  using Terms = std::vector<std::uint32_t>;

  /// The variance that an operand has even if it states none.
  enum class Variance { own, relative, none };

  static std::string text_of(const Expression& made, const Expression::Factor& factor,
                             bool variances) {
    const std::string list = std::array{"", "[?]", "[?, ?]", "[?, ?, ?]"}.at(made.dimensions_);
    std::string arguments;
    const auto add = [&](const std::string& argument) {
      arguments += (arguments.empty() ? "" : ", ") + argument;
    };
    if (variances && factor.variance >= 0) add("variance=?");
    if (factor.length_by_axis) {
      add("length=" + list);
    } else if (factor.kernel == Kernel::linear && factor.length >= 0) {
      add("length=?");
    }
    if (factor.shape_by_axis) add("origin=" + list);
    return std::string(name(factor.kernel)) + (arguments.empty() ? "" : "(" + arguments + ")");
  }

  /// Whether each of its terms has a variance that the text names.
  static bool states_variance(const Node& node) {
    if (node.kind == Node::Kind::kernel) return node.arguments.contains("variance");
    return node.kind == Node::Kind::sum ? std::ranges::all_of(node.operands, states_variance)
                                        : std::ranges::any_of(node.operands, states_variance);
  }

  Terms add(const Node& node, Variance variance) {
    if (node.kind == Node::Kind::kernel) return {1U << add_kernel(node, variance)};
    Terms terms =
        node.kind == Node::Kind::sum ? add_sum(node, variance) : add_product(node, variance);
    require(terms.size() <= max_terms, "the kernel has more than ", max_terms,
            " products once its brackets are multiplied out");
    return terms;
  }

  /// A sum that is scaled from outside needs the ratios of its operands alone.
  Terms add_sum(const Node& node, Variance variance) {
    Terms terms;
    for (const Node& operand : node.operands) {
      const bool is_ratio = variance == Variance::none && !terms.empty();
      std::ranges::copy(add(operand, is_ratio ? Variance::relative : variance),
                        std::back_inserter(terms));
    }
    return terms;
  }

  Terms add_product(const Node& node, Variance variance) {
    const auto stating = std::ranges::find_if(node.operands, states_variance);
    const Node& scale = stating != node.operands.end() ? *stating : node.operands.front();
    Terms terms{0};
    for (const Node& operand : node.operands) {
      Terms longer;
      for (const std::uint32_t right :
           add(operand, &operand == &scale ? variance : Variance::none)) {
        for (const std::uint32_t left : terms) longer.push_back(left | right);
      }
      terms = std::move(longer);
    }
    return terms;
  }

  int add_kernel(const Node& node, Variance variance) {
    require(made_.factors_.size() < max_factors, "the kernel has more than ", max_factors,
            " parts");
    const Kernel kernel = node.kernel;
    Expression::Factor factor{kernel};
    if (variance != Variance::none || node.arguments.contains("variance")) {
      factor.variance = add_parameters(node, "variance", Role::variance);
      made_.parameters_.back().is_relative = variance != Variance::own;
    }
    if (kernel < Kernel::linear || node.arguments.contains("length")) {
      factor.length = add_parameters(
          node, "length", kernel == Kernel::periodic ? Role::periodic_length : Role::length);
      factor.length_by_axis = made_.parameters_.back().axis >= 0;
    }
    if (const std::string shape(detail::shape_name(kernel)); !shape.empty()) {
      const Role role = kernel == Kernel::periodic ? Role::period
                        : kernel == Kernel::linear ? Role::origin
                                                   : Role::alpha;
      factor.shape = add_parameters(node, shape, role);
      factor.shape_by_axis = made_.parameters_.back().axis >= 0;
    }
    made_.factors_.push_back(factor);
    return static_cast<int>(made_.factors_.size()) - 1;
  }

  /// Returns the place of the first.
  int add_parameters(const Node& node, const std::string& key, Role role) {
    const auto given = node.arguments.find(key);
    const auto [values, is_list] =
        given != node.arguments.end() ? given->second : Node::Argument{{""}};
    const int first = made_.size();
    const auto count = static_cast<int>(values.size());
    if (is_list) {
      require(made_.dimensions_ == 0 || made_.dimensions_ == count, "the kernel has lists of ",
              made_.dimensions_, " and of ", count, " values, expected one for each axis");
      made_.dimensions_ = count;
    }
    for (int axis = 0; axis < count; ++axis) {
      made_.parameters_.push_back({is_list ? key + '_' + "xyz"[axis] : key, role,
                                   static_cast<int>(made_.factors_.size()), is_list ? axis : -1,
                                   values[axis]});
    }
    return first;
  }

  void name_kernels() {
    const auto& factors = made_.factors_;
    if (factors.size() == 1) return;
    for (Parameter& parameter : made_.parameters_) {
      const Kernel kernel = factors[parameter.factor].kernel;
      const auto alike = [&](auto end) {
        return std::ranges::count(factors.begin(), end, kernel, &Expression::Factor::kernel);
      };
      std::string prefix(name(kernel));
      if (alike(factors.end()) > 1)
        prefix += '_' + std::to_string(alike(factors.begin() + parameter.factor) + 1);
      parameter.name = prefix + '.' + parameter.name;
    }
  }

  Expression made_;
};

// NOLINTEND(misc-no-recursion)

Expression::Expression(std::string_view text) {
  const Node tree = detail::parse_expression(text);
  *this = ExpressionBuilder::build(tree);
  for (const bool variances : {false, true}) {
    int next = 0;
    text_ = ExpressionBuilder::text_of(*this, tree, variances, next);
    if (ExpressionBuilder::build(detail::parse_expression(text_)) == *this) break;
  }
}

bool Expression::is_simple() const {
  return factors_.size() == 1 && factors_.front().kernel <= Kernel::matern52 && dimensions_ == 0;
}

std::vector<double> Expression::stated(const Reader& read) const {
  const isokern::detail::DefaultFloatingPoint mode;
  std::vector<double> values(parameters_.size(), NAN);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Parameter& parameter = parameters_[k];
    const std::string& text = parameter.stated;
    if (text.empty()) continue;
    if (read && parameter.has_unit()) {
      values[k] = read(parameter);
      continue;
    }
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), values[k]);
    require(error == std::errc() && end == text.data() + text.size() && std::isfinite(values[k]),
            parameter.name, " is '", text, "', expected a plain number",
            parameter.role == Role::periodic_length
                ? "; that of a periodic kernel has no unit, and 1 suits a smooth cycle"
                : "");
  }
  return values;
}

std::vector<int> Expression::find(std::string_view name) const {
  std::vector<int> found;
  std::string known;
  for (int k = 0; k < size(); ++k) {
    const Parameter& parameter = parameters_[k];
    const std::string_view whole = parameter.name;
    const std::string_view any_axis = whole.substr(0, whole.size() - (parameter.axis < 0 ? 0 : 2));
    const std::size_t dot = whole.find('.');
    const std::size_t own = dot == std::string_view::npos ? 0 : dot + 1;
    const std::string kernel(parameter.factor < 0 ? whole
                                                  : gp::name(factors_[parameter.factor].kernel));
    if (name == whole || name == any_axis || name == whole.substr(own) ||
        name == any_axis.substr(own) || name == whole.substr(0, dot) || name == kernel ||
        name == kernel + '.' + std::string(any_axis.substr(own))) {
      found.push_back(k);
    }
    known += (k == 0 ? "" : ", ") + parameter.name;
  }
  require(!found.empty(), "the model has no parameter '", name, "'; it has ", known);
  return found;
}

void Expression::validate(std::span<const double> values) const {
  const isokern::detail::DefaultFloatingPoint mode;
  isokern::detail::require_size("a row of parameters", values.size(), parameters_.size());
  for (int k = 0; k < size(); ++k) {
    const Role role = parameters_[k].role;
    require(detail::is_within_limits(role, values[k]), parameters_[k].name, " is ", values[k],
            role == Role::noise         ? ", expected a variance from 0 to 1e100"
            : detail::is_positive(role) ? ", expected a positive number from 1e-100 to 1e100"
                                        : ", expected a finite number");
  }
}

int filter_states(const Expression& kernel, const Options& options) {
  if (options.method == Method::dense || options.dimensions != 1) return 0;
  if (kernel.terms().size() > detail::max_filtered_terms) return 0;
  const detail::Form form = detail::form_of(kernel, 1);
  int states = 0;
  for (int term = 0; term < form.terms; ++term) {
    const int order = detail::markov_part(form, term).order;
    if (order == 0) return 0;
    states += order;
  }
  // A full window runs the filter over all its readings at each step.
  const std::int64_t shortest_window = kernel.is_simple() ? 32 : 64 * states;
  return options.window > 0 && options.window < shortest_window ? 0 : states;
}

}  // namespace isokern::gp
