#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "inlace/fit.hpp"
#include "solvers/fit/loss.hpp"
#include "solvers/fit/slopes.hpp"

namespace inlace::fitting {

/// The arrays of predictors, y, and sigma if there is one.
std::vector<dynamic::ArrayRef> arrays_of(const FitData& data);

std::size_t predictors_of(const FitData& data);

/// Throws InputError for options that do not suit the model or each other. It leaves out the start.
void check_fit_options(const Model& model, const FitOptions& options, bool has_sigma);

/// The positions of the parameters that are not fixed: those that each data set of a batch has for
/// itself, and those that all share.
struct FreeParameters {
  FreeParameters(const Model& model, const FitOptions& options);

  /// The local ones first.
  std::vector<std::size_t> all() const;

  std::vector<std::size_t> local;
  std::vector<std::size_t> shared;
};

/// One observation, inside a traced function.
struct Point {
  std::vector<math::Real> x;
  math::Real y;
  math::Real sigma;
  Weighting weighting;
};

/// A model with checked options, and the arguments that every kernel of its fit begins with: the
/// constants, the parameters, the arrays of predictors, y, and sigma if there is one.
class Problem {
 public:
  /// Throws InputError.
  Problem(Model model, const FitData& data, FitOptions options);

  const Model& model() const { return model_; }
  /// Its `bounds` are filled in, and so are the device, the precision and the rank cutoff.
  const FitOptions& options() const { return options_; }
  const Device& device() const { return device_; }
  Precision precision() const { return precision_; }
  double epsilon() const;
  /// The positions of the parameters that are not fixed.
  const std::vector<std::size_t>& free() const { return free_; }
  bool is_linear() const { return is_linear_; }
  /// See is_smooth_in().
  bool is_smooth() const { return is_smooth_; }
  /// Positions in free() of parameters that a nonlinear model is linear in, all together.
  const std::vector<std::size_t>& amplitudes() const { return amplitudes_; }

  /// One per parameter. No kernel depends on them.
  void set_bounds(std::vector<Bounds> bounds) { options_.bounds = std::move(bounds); }

  /// Makes the model stand for one that the host evaluates, of which nothing is known. `renew`
  /// brings the data up to date with the parameters, before each pass. The model's values may be
  /// off by the share `noise` of the data.
  using Renew = std::function<void(std::span<const double> params)>;
  void renew_by(Renew renew, double noise) {
    renew_ = std::move(renew);
    noise_ = noise;
    is_linear_ = false;
  }
  /// Empty for a traced model.
  const Renew& renew() const { return renew_; }
  double noise() const { return noise_; }

  /// Throws InputError unless the data are of the kinds that it was made for, and of one length.
  void check(const FitData& data) const;
  void check_start(std::span<const double> start) const;

  /// The arrays take `role`.
  std::vector<dynamic::Argument> arguments(const FitData& data, std::span<const double> params,
                                           dynamic::Role role) const;
  std::size_t first_array() const { return constants_ + model_.parameters; }
  std::size_t y_position() const { return first_array() + x_arrays_; }
  std::size_t end_of_arrays() const { return y_position() + (has_sigma_ ? 2 : 1); }

  // These take the traced values of the arguments.
  std::vector<math::Real> predictors(std::span<const dynamic::Values> values) const;
  Point point(std::span<const dynamic::Values> values) const;
  Tangent tangent(std::span<const dynamic::Values> values, std::span<const std::size_t> by) const;
  /// By the free parameters, as secant_of().
  Tangent secant(std::span<const dynamic::Values> values,
                 std::span<const dynamic::Values> ends) const;

 private:
  Model model_;
  FitOptions options_;
  Device device_;
  Precision precision_;
  std::size_t constants_;
  std::size_t x_arrays_;
  bool has_sigma_;
  std::vector<std::size_t> free_;
  bool is_linear_ = false;
  bool is_smooth_ = true;
  std::vector<std::size_t> amplitudes_;
  Renew renew_;
  double noise_ = 0;
};

}  // namespace inlace::fitting
