#pragma once

// Kernels as text, and the models that give them values. This header does not need Kokkos.

#include <cstdint>
#include <functional>
#include <isokern/gp/model.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::gp {

/// The most kernels in an expression, and the most products once its brackets are multiplied out.
inline constexpr int max_factors = 8;
/// The most products in an expression once its brackets are multiplied out.
inline constexpr int max_terms = 8;
/// With the noise and the mean.
inline constexpr int max_parameters = 32;

/// What a parameter is. All but a noise, an origin and a mean lie from 1e-100 to 1e100.
enum class Role : std::int32_t {
  variance,
  length,
  periodic_length,  ///< A share of the period, and so without a unit.
  period,
  alpha,
  origin,  ///< Finite.
  noise,   ///< From 0 to 1e100.
  mean,    ///< Finite.
};

/// One number of a model, such as a kernel's length or the noise.
struct Parameter {
  /// `length`, or `rbf.length` among several kernels, or `rbf_2.length` for the second rbf. One of
  /// an axis ends in `_x`, `_y` or `_z`.
  std::string name;
  Role role;
  int factor = -1;     ///< Its kernel; -1 for the noise and the mean.
  int axis = -1;       ///< -1 if it serves all.
  std::string stated;  ///< Its value as the text gave it; empty if that left it out.
  /// A variance that multiplies another, which has the unit of the values.
  bool is_relative = false;

  /// Whether it is in the unit of the inputs.
  [[nodiscard]] bool has_unit() const {
    return role == Role::length || role == Role::period || role == Role::origin;
  }
};

/// The form of a covariance: sums and products of kernels, with brackets, such as
/// `matern32(variance=4, length=6) + rbf(length=[30, 2]) * periodic(period=24)`.
///
/// A list has a value for each axis, and `?` is a value that is left out. A number alone is a
/// constant kernel. A product has one variance: that of the factor which states one, or else of the
/// first. A linear kernel has a length only if the text names one.
class Expression {
 public:
  /// One kernel of the text. The numbers are places in `parameters()`, or -1.
  struct Factor {
    Kernel kernel;
    int variance = -1;
    int length = -1;
    int shape = -1;  ///< The period, alpha or origin.
    bool length_by_axis = false;
    bool shape_by_axis = false;

    bool operator==(const Factor&) const = default;
  };

  /// Gives the number that a parameter's `stated` text means.
  using Reader = std::function<double(const Parameter&)>;

  /// Throws InvalidArgument, which says where the text is at fault.
  explicit Expression(std::string_view text);
  explicit Expression(Kernel kernel) : Expression(name(kernel)) {}

  /// The kernels' in the order of the text, and then the noise and the mean.
  [[nodiscard]] std::span<const Parameter> parameters() const { return parameters_; }
  /// The number of parameters.
  [[nodiscard]] int size() const { return static_cast<int>(parameters_.size()); }
  /// The place of the noise among the parameters.
  [[nodiscard]] int noise() const { return size() - 2; }
  /// The place of the mean among the parameters.
  [[nodiscard]] int mean() const { return size() - 1; }

  [[nodiscard]] std::span<const Factor> factors() const { return factors_; }
  /// The covariance is a sum of these products, each of which has a bit for each of its factors.
  [[nodiscard]] std::span<const std::uint32_t> terms() const { return terms_; }
  /// The length of its lists; 0 if it has none, and so suits any inputs.
  [[nodiscard]] int dimensions() const { return dimensions_; }
  /// Whether it is a kernel that a Model can have, with the parameters of one.
  [[nodiscard]] bool is_simple() const;

  /// A text with this form and no values.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// A number for each parameter; NaN where the text has none. Without `read`, a value that is no
  /// plain number throws InvalidArgument.
  [[nodiscard]] std::vector<double> stated(const Reader& read = {}) const;

  /// The parameters that `name` stands for: one by its full name, or all that are named so but for
  /// their kernel, or their axis, or all of a kernel's. Throws InvalidArgument if there is none.
  [[nodiscard]] std::vector<int> find(std::string_view name) const;

  /// Throws InvalidArgument, naming the value, unless each is within the limits of its Role.
  void validate(std::span<const double> values) const;

  /// Whether the two have one form, whatever values they state.
  bool operator==(const Expression& other) const {
    return factors_ == other.factors_ && terms_ == other.terms_ && dimensions_ == other.dimensions_;
  }

 private:
  friend class ExpressionBuilder;
  Expression() = default;

  std::vector<Parameter> parameters_;
  std::vector<Factor> factors_;
  std::vector<std::uint32_t> terms_;
  int dimensions_ = 0;
  std::string text_;
};

/// The numbers in the state of the filter that runs `kernel` in a bank with `options`; 0 for the
/// dense form. A filter takes sums of up to four Matern and constant kernels in one dimension,
/// unless the window is so short that the dense form is faster.
int filter_states(const Expression& kernel, const Options& options);

/// The priors of some sensors.
struct Models {
  /// All have parameters of the same names.
  std::vector<Expression> kernels;
  /// Each sensor's place in `kernels`; empty if all have the first.
  std::vector<std::int32_t> kernel_of;
  /// A row for each sensor, with a value for each of its kernel's `parameters()`.
  std::vector<double> parameters;

  Models() = default;
  /// Sensors that all have `kernel`, with a row of parameters each.
  Models(Expression kernel, std::vector<double> rows);
  /// So many sensors with the values that the kernel's text states, and this noise and mean.
  Models(std::int64_t sensors, Expression kernel, double noise, double mean = 0);
  /// A sensor for each of `models`.
  explicit Models(std::span<const Model> models);

  /// The number of sensors.
  [[nodiscard]] std::int64_t size() const {
    return kernels.empty() ? 0 : std::ssize(parameters) / kernels.front().size();
  }
  [[nodiscard]] const Expression& kernel(std::int64_t sensor) const {
    return kernels[kernel_of.empty() ? 0 : kernel_of[sensor]];
  }
  /// One sensor's parameters.
  [[nodiscard]] std::span<const double> row(std::int64_t sensor) const {
    const int each = kernels.front().size();
    return std::span(parameters).subspan(sensor * each, each);
  }
  [[nodiscard]] double noise(std::int64_t sensor) const { return row(sensor).rbegin()[1]; }

  /// Those of `sensors`, in that order.
  [[nodiscard]] Models of(std::span<const std::int64_t> sensors) const;

  /// Throws InvalidArgument, naming the sensor and the value, unless all suit inputs of
  /// `dimensions`.
  void validate(int dimensions) const;
};

}  // namespace isokern::gp
