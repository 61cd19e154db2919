#include "solvers/fit/global/errors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace inlace::fitting::global {

JointErrors::JointErrors(const Problem& problem, const Fit& whole, const Linearization& at,
                         const Factor& factor, std::size_t sets)
    : whole_(whole),
      at_(at),
      factor_(factor),
      scatter_(whole.is_covariance_absolute ? 1
               : whole.dof > 0              ? std::sqrt(whole.rss / static_cast<double>(whole.dof))
                                            : NAN),
      smallest_drift_(problem.epsilon() / static_cast<double>(std::max<std::size_t>(sets, 1))) {
  const std::size_t count = factor.moving().size();
  for (std::size_t k = 0; k < count * count; ++k) {
    inverse_.push_back(factor.pseudo_inverse(k / count, k % count));
  }
}

void JointErrors::widen(std::span<double> sd, const Block& block,
                        const FreeParameters& free) const {
  for (const std::size_t k : free.shared) sd[k] = whole_.sd[k];
  const std::vector<std::size_t>& moving = factor_.moving();
  for (std::size_t j = 0; j < free.local.size(); ++j) {
    double& error = sd[free.local[j]];
    if (!std::isfinite(error)) continue;
    // In units of its own error, per unit length of each shared column.
    std::array<double, most_batch_parameters> response{};
    for (std::size_t i = 0; i < moving.size(); ++i) {
      const double length = at_.lengths[moving[i]];
      if (length > 0)
        response[i] = block.responses[moving[i] * free.local.size() + j] / error / length;
    }
    const auto along = [&](std::span<const double> vectors, std::size_t k) {
      const std::span vector = vectors.subspan(k * moving.size(), moving.size());
      return std::inner_product(vector.begin(), vector.end(), response.begin(), 0.0);
    };
    double growth = 1;
    for (std::size_t i = 0; i < moving.size(); ++i) growth += response[i] * along(inverse_, i);
    double drift = 0;
    for (std::size_t k = 0; k < moving.size() - factor_.rank(); ++k) {
      drift += math::square(along(factor_.null_space(), k));
    }
    error = drift > smallest_drift_ ? HUGE_VAL : error * std::sqrt(growth) * scatter_;
  }
}

Fit restricted(const Fit& fit, std::span<const std::size_t> kept) {
  const auto entries = [&]<class T>(const std::vector<T>& all) {
    std::vector<T> some;
    for (const std::size_t k : kept) some.push_back(all[k]);
    return some;
  };
  Fit part = fit;
  part.params = entries(fit.params);
  part.sd = entries(fit.sd);
  part.states = entries(fit.states);
  for (const auto matrix : {&Fit::covariance, &Fit::absolute_covariance, &Fit::scaled_covariance}) {
    (part.*matrix).clear();
    for (const std::size_t i : kept) {
      for (const std::size_t j : kept)
        (part.*matrix).push_back((fit.*matrix)[i * fit.params.size() + j]);
    }
  }
  return part;
}

}  // namespace inlace::fitting::global
