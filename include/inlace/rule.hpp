#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace inlace {

/// The nodes and weights of a one-dimensional rule for the limits 0 and 1. Other limits shift and
/// stretch it. Copies share the numbers. Whatever makes a rule throws InputError for a bad order.
class Rule {
 public:
  /// The caller's own. With the limits 0 and 1 they are used as they are, wherever they lie.
  Rule(std::vector<double> nodes, std::vector<double> weights);
  /// The same, with a rule that error estimates compare it with.
  Rule(std::vector<double> nodes, std::vector<double> weights, const Rule& coarser);

  /// Gauss-Legendre, exact for polynomials of degree 2n - 1.
  static Rule legendre(std::size_t n);
  /// Gauss-Jacobi. The rule supplies the factor |high - x|^alpha |x - low|^beta.
  static Rule jacobi(std::size_t n, double alpha, double beta);
  /// Jacobi with alpha = beta = -1/2 for the first kind, and 1/2 for the second.
  static Rule chebyshev(std::size_t n, int kind = 1);
  /// n intervals, so n + 1 nodes.
  static Rule trapezoid(std::size_t n);
  /// The trapezoid rule for one period, with n nodes: the upper limit is left out.
  static Rule periodic(std::size_t n);

  /// T times the sum over all frequencies, by Monien's Gauss rule with 2n + 1 nodes. The limits are
  /// two neighbouring frequencies, such as 0 and 2 pi T. A function that `is_even` about the first
  /// is evaluated at n + 1 nodes.
  static Rule matsubara(std::size_t n, bool is_even = false);
  /// 1 / (n a) times the sum over the momenta of n sites. The limits are 0 and 2 pi / a.
  static Rule lattice(std::size_t n);

  /// From text like "legendre:32", "jacobi:8:0.5:0.5" or "chebyshev:16:2": the name of one of the
  /// functions above, and its arguments.
  static Rule parse(std::string_view text);

  std::size_t size() const;
  std::span<const double> nodes() const;
  std::span<const double> weights() const;
  /// Stretching by s multiplies the weights by s |s|^extra_power().
  double extra_power() const;

  /// What an error estimate compares with: the same kind at half the order. A lattice sum is exact,
  /// and gives itself. Throws InputError for the caller's own nodes without one.
  Rule coarser() const;

  /// Whether one is a copy of the other.
  bool is(const Rule& other) const { return data_ == other.data_; }

 private:
  struct Data;
  explicit Rule(Data data);

  std::shared_ptr<const Data> data_;
};

}  // namespace inlace
