#pragma once

// One least-squares fit to any number of points. docs/fit.md has the conventions.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inlace/fit_model.hpp"
#include "inlace/options.hpp"

namespace inlace {

/// The work on the host grows with the cube of their number.
inline constexpr std::size_t most_fit_parameters = 500;

/// The sum of parameter k times element k of `basis(predictors, terms, constants)`.
Model linear_model(
    std::function<std::vector<math::Real>(Model::Reals, std::size_t, Model::Constants)> basis,
    std::size_t terms);

/// Linear models of one predictor, of degree `terms - 1`. The last two are at their best in [-1,
/// 1].
Model polynomial_model(std::size_t terms);
Model chebyshev_model(std::size_t terms);
Model legendre_model(std::size_t terms);

/// Arrays of one length and any element type, on the host or on a device. It owns nothing.
struct FitData {
  /// The predictors are the elements of a record of each of these.
  std::vector<dynamic::ArrayRef> x;
  dynamic::ArrayRef y;
  std::optional<dynamic::ArrayRef> sigma;
  /// Numbers and lookups, for Model::Constants.
  std::vector<dynamic::Argument> constants;
  /// What messages call the predictors, if not x or x0, x1...
  std::vector<std::string> x_names;
};

/// Refers to contiguous arrays, which must outlive the result.
template <detail::Contiguous X, detail::Contiguous Y, detail::Contiguous... Sigma>
requires(sizeof...(Sigma) <= 1) FitData fit_data(const X& x, const Y& y, const Sigma&... sigma) {
  return {{detail::refer_to(x)}, detail::refer_to(y), {detail::refer_to(sigma)...}};
}

/// `start`, `bounds`, `fixed` and `shared` are empty or have one entry per parameter.
struct FitOptions {
  /// A model that is linear in its free parameters needs none. If some are fixed, the others
  /// may be NaN.
  std::vector<double> start;
  std::vector<Bounds> bounds;
  /// These stay at their start.
  std::vector<bool> fixed;
  Loss loss = Loss::squares;
  /// Where a robust loss departs from squares, in sigmas.
  double loss_scale = 1;
  ZeroSigma zero_sigma = ZeroSigma::error;
  /// Believes the sigmas, instead of scaling the covariance by rss / dof. Loss::poisson always
  /// does.
  bool absolute_sigma = false;
  /// Singular values of the column-scaled Jacobian below this share of the largest count as zero.
  /// By default it is near the rounding of the precision.
  std::optional<double> rank_cutoff;
  /// The fit has converged once a full step would change the fitted values by less than this share
  /// of the residuals, or by rounding alone.
  double tolerance = 1e-10;
  /// Each iteration is one pass over the data.
  int max_iterations = 2000;
  /// Unlike in other jobs, arrays of float are fitted in f64 too, unless this asks for f32 or the
  /// device has nothing else.
  Options compute;
  /// For a batch: a fit that fails in the kernel gets a second try as a single fit on the host.
  bool retry = true;
  /// For a batch: these have one value for all its data sets, which makes it one global fit. That
  /// takes the precision of a single fit.
  std::vector<bool> shared;
};

enum class ParameterState {
  free,
  fixed,
  at_lower_bound,
  at_upper_bound,
  undetermined,  ///< it can change, together with others, without changing the fitted values
};

struct Fit {
  std::vector<double> params;
  /// The roots of the diagonal of `covariance`, except that it is NaN for a parameter on a bound
  /// and infinite for an undetermined one.
  std::vector<double> sd;
  std::vector<ParameterState> states;
  /// Row by row, one of the two below. Rows and columns of fixed and bound parameters are 0.
  std::vector<double> covariance;
  std::vector<double> absolute_covariance;  ///< the pseudo-inverse of J'J
  std::vector<double> scaled_covariance;    ///< that times rss / dof; NaN if dof is 0
  bool is_covariance_absolute = false;
  /// The minimised sum: chi-square under Loss::squares.
  double rss = 0;
  std::size_t points = 0;  ///< without those that their sigma drops
  std::size_t rank = 0;    ///< of the parameters that are neither fixed nor on a bound
  std::size_t dof = 0;     ///< points - rank
  double condition = 1;    ///< of the Jacobian with columns of unit length
  bool is_linear = false;
  int iterations = 0;
  FitStatus status = FitStatus::converged;

  bool converged() const { return status == FitStatus::converged; }
};

/// A fit kept with its kernels and scratch memory. Threads may share one.
class FitPlan {
 public:
  /// Traces the model. The data only show their kinds and are not kept. Throws InputError.
  FitPlan(Model model, const FitData& data, FitOptions options = {});

  /// Fits data of the same kinds and any length, from `start` if it is given and else from the
  /// options' start. It waits for the device. Bad input throws InputError, which names the row or
  /// the parameter; a fit that does not converge returns the best that it found.
  Fit operator()(const FitData& data, std::span<const double> start = {}) const;

  /// The model's value at each point. It does not look at y and sigma.
  std::vector<double> fitted_values(const FitData& data, std::span<const double> params) const;

  /// The derivatives of the model by each parameter, divided by sigma: a row per point, of zeros
  /// for a dropped one. A linear model needs no `params`.
  std::vector<double> design_matrix(const FitData& data, std::span<const double> params = {}) const;

  /// Whether the model is linear in the parameters that are not fixed.
  bool is_linear() const;
  const Device& device() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

namespace detail {

template <class X, class Function>
Model as_model(Function function) {
  if constexpr (std::is_same_v<Function, Model>) {
    return function;
  } else {
    return make_model<std::remove_cvref_t<decltype(*std::data(std::declval<X&>()))>>(function);
  }
}

}  // namespace detail

/// Fits a Model, or a `function(x, parameters...)`, to contiguous arrays on the host or a device.
template <class Function, detail::Contiguous X, detail::Contiguous Y>
Fit fit(Function function, const X& x, const Y& y, const FitOptions& options = {}) {
  const FitData data = fit_data(x, y);
  return FitPlan(detail::as_model<X>(std::move(function)), data, options)(data);
}

template <class Function, detail::Contiguous X, detail::Contiguous Y, detail::Contiguous Sigma>
Fit fit(Function function, const X& x, const Y& y, const Sigma& sigma,
        const FitOptions& options = {}) {
  const FitData data = fit_data(x, y, sigma);
  return FitPlan(detail::as_model<X>(std::move(function)), data, options)(data);
}

/// FitPlan::design_matrix() at the options' start.
template <class Function, detail::Contiguous X, detail::Contiguous Sigma>
std::vector<double> design_matrix(Function function, const X& x, const Sigma& sigma,
                                  const FitOptions& options = {}) {
  // The matrix does not depend on y, so any array of that length will do.
  const FitData data = fit_data(x, sigma, sigma);
  return FitPlan(detail::as_model<X>(std::move(function)), data, options).design_matrix(data);
}

}  // namespace inlace
