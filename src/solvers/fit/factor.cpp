#include "solvers/fit/factor.hpp"

#include <Eigen/SVD>
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <utility>

namespace inlace::fitting {
namespace {

using Eigen::Index;
using Eigen::VectorXd;
using Svd = Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::NoQRPreconditioner>;

/// Of R with its columns times `factors`. R is square once rows of zeros are added.
Svd decompose(const std::vector<std::vector<Wide>>& rows, const VectorXd& factors) {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(factors.size(), factors.size());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    for (Index j = 0; j < factors.size(); ++j) matrix(i, j) = rows[i][j].high * factors[j];
  }
  return Svd(matrix, Eigen::ComputeFullU | Eigen::ComputeFullV);
}

/// z - R * solution along each left singular vector.
VectorXd shortfall(const std::vector<std::vector<Wide>>& rows, const Svd& svd,
                   const VectorXd& solution) {
  VectorXd along = VectorXd::Zero(solution.size());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    Wide left = rows[i].back();
    for (Index j = 0; j < solution.size(); ++j) left = left - rows[i][j] * Wide{solution[j]};
    along += left.high * svd.matrixU().row(i).transpose();
  }
  return along;
}

}  // namespace

Factor::Factor(const Linearization& at, std::vector<std::size_t> moving, double rank_cutoff,
               double epsilon)
    : at_(at), moving_(std::move(moving)), rank_cutoff_(rank_cutoff), full_step_(at.parameters()) {
  eliminate(epsilon);
  if (!moving_.empty()) solve();
  // The sums do not resolve less, and rounding y to the precision leaves nearly as much.
  if (remainder_ < epsilon * epsilon) remainder_ = 0;
}

/// Cholesky's method, taking the largest pivot first and ending where only rounding is left.
void Factor::eliminate(double epsilon) {
  std::vector<std::size_t> columns = moving_;
  columns.push_back(at_.parameters());
  std::vector<std::vector<Wide>> rest;
  rest.reserve(columns.size());
  rows_.reserve(moving_.size());
  for (const std::size_t i : columns) {
    std::vector<Wide>& row = rest.emplace_back();
    row.reserve(columns.size());
    for (const std::size_t j : columns) row.push_back(at_.cosine(i, j));
  }
  std::vector<std::size_t> open(columns.size());
  std::iota(open.begin(), open.end(), 0);

  const double smallest_pivot = math::square(16 * epsilon);
  const auto diagonal = [&](std::size_t k) { return rest[k][k].high; };
  while (open.size() > 1) {
    const auto pivot = std::ranges::max_element(open.begin(), open.end() - 1, {}, diagonal);
    if (diagonal(*pivot) <= smallest_pivot) break;
    const Wide inverse = Wide{1} / square_root(rest[*pivot][*pivot]);
    std::vector<Wide>& row = rows_.emplace_back(columns.size());
    for (const std::size_t j : open) row[j] = rest[*pivot][j] * inverse;
    open.erase(pivot);
    for (auto i = open.begin(); i != open.end(); ++i) {
      for (auto j = i; j != open.end(); ++j) {
        rest[*j][*i] = rest[*i][*j] = rest[*i][*j] - row[*i] * row[*j];
      }
    }
  }
  remainder_ = std::max(diagonal(open.back()), 0.0);
}

void Factor::solve() {
  const auto size = std::ssize(moving_);
  const Svd svd = decompose(rows_, VectorXd::Ones(size));
  const VectorXd& values = svd.singularValues();
  singular_values_.assign(values.data(), values.data() + size);
  right_vectors_.assign(svd.matrixV().data(), svd.matrixV().data() + size * size);
  // Only columns from which others have been eliminated are all shorter than 1.
  const double smallest_kept = rank_cutoff_ * std::max(largest(), 1.0);
  while (rank_ < rows_.size() && singular_values_[rank_] > smallest_kept) ++rank_;
  const auto kept = static_cast<Index>(rank_);

  VectorXd solution = VectorXd::Zero(size);
  VectorXd along = shortfall(rows_, svd, solution);
  gain_ = along.head(kept).squaredNorm();
  // The SVD is in double, and each round wins back the digits that the condition cost it.
  constexpr int rounds = 3;
  for (int round = 0; round < rounds; ++round) {
    for (Index k = 0; k < kept; ++k) solution += along[k] / values[k] * svd.matrixV().col(k);
    along = shortfall(rows_, svd, solution);
  }
  remainder_ += along.tail(size - kept).squaredNorm();
  for (Index k = 0; k < size; ++k) {
    const double length = at_.lengths[moving_[k]];
    if (length > 0) full_step_[moving_[k]] = solution[k] * (at_.residual() / length);
  }
}

std::vector<double> Factor::damped_step(std::span<const double> metric, double radius) const {
  const auto size = std::ssize(moving_);
  VectorXd factors = VectorXd::Zero(size);
  for (Index k = 0; k < size; ++k) {
    if (metric[moving_[k]] > 0) factors[k] = at_.lengths[moving_[k]] / metric[moving_[k]];
  }
  const Svd svd = decompose(rows_, factors);
  const Eigen::ArrayXd values = svd.singularValues();
  const Eigen::ArrayXd gradient = values * shortfall(rows_, svd, VectorXd::Zero(size)).array();
  const auto step_for = [&](double damping) -> VectorXd {
    return gradient / (values.square() + damping);
  };

  // The step shortens as the damping grows, and each bisection halves the decades that are left.
  const double wanted = radius / at_.residual();
  double least = std::max(math::square(DBL_EPSILON * values[0]), DBL_MIN);
  double most = std::max(gradient.matrix().norm() / wanted, least);
  while (most > 1.01 * least && std::isfinite(most)) {
    const double middle = std::sqrt(least) * std::sqrt(most);
    (step_for(middle).norm() > wanted ? least : most) = middle;
  }
  const VectorXd along = step_for(most);
  std::vector<double> step(at_.parameters());
  for (Index k = 0; k < size; ++k) {
    const std::size_t own = moving_[k];
    if (factors[k] > 0)
      step[own] = svd.matrixV().row(k).dot(along) * (at_.residual() / metric[own]);
  }
  return step;
}

bool Factor::is_undetermined(std::size_t i) const {
  double share_in_null_space = 0;
  for (std::size_t k = rank_; k < moving_.size(); ++k) {
    share_in_null_space += math::square(right_vectors_[k * moving_.size() + i]);
  }
  // The shares add up to at least 1, so some parameter is flagged whatever the cutoff.
  return share_in_null_space > std::clamp(rank_cutoff_, DBL_EPSILON, 1e-4);
}

double Factor::pseudo_inverse(std::size_t i, std::size_t j) const {
  double sum = 0;
  for (std::size_t k = 0; k < rank_; ++k) {
    const double* vector = &right_vectors_[k * moving_.size()];
    sum += vector[i] * vector[j] / math::square(singular_values_[k]);
  }
  return sum;
}

}  // namespace inlace::fitting
