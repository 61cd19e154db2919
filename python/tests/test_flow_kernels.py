"""Kernels in the form that DiFfRG generates, read as they are."""

import inlace
import numpy as np
import pytest
from inlace import FlowKernel, Grid, InputError, Interpolator, Source
from numpy.testing import assert_allclose

HEAD = '#include "DiFfRG/physics/physics.hh"\n'
KERNELS = """
namespace DiFfRG {
template <typename Chosen> class Z_kernel {
 public:
  using Regulator = Chosen;
  using Table = SplineInterpolator1D<double, LogarithmicCoordinates1D<double>>;
  static KOKKOS_FORCEINLINE_FUNCTION auto kernel(const double& l, const double& c, const double& p,
                                                 const Table& Z, const double& k) {
    using namespace DiFfRG::compute;
    const auto far = Z(sqrt(powr<2>(l) + powr<2>(p) - 2. * c * l * p));
    using Sum = decltype(far + l);
    return fma(Sum(2), dot(powr<2>(k), powr<2>(l)) * powr<-3>(far), 0.);
  }
  static auto constant(const double& p, const Table& Z, const double& k) { return p * Z(k); }

 private:
  static auto dot(const auto& k2, const auto& p2) { return Regulator::RBdot(k2, p2); }
};

struct Quark_kernel {
  template <class A, class B>
  static auto kernel(const double l, const double l0, const A mu, const B T, const double k) {
    const auto frequency = l0 + M_PI * T + complex<double>(0., 1.) * mu;
    return real(powr<-1>(powr<2>(frequency) + k * k));
  }
  static auto constant(auto mu, auto T, auto k) { return 0.; }
};
struct Summed_kernel {
  static auto kernel(double l, double mu, double T, double k) {
    return (TanhFiniteT(k + mu, T) + 1 / CothFiniteT(k - mu, T)) / (4 * k);
  }
  static auto constant(auto mu, auto T, auto k) { return 0.; }
};
}
using DiFfRG::Z_kernel;
"""


@pytest.fixture(scope="module")
def source():
    return Source(HEAD + KERNELS)


def test_inputs_come_in_the_kernels_order(source):
    flow = FlowKernel(source, "Z_kernel<DiFfRG::LitimRegulator<>>")
    table, p = Interpolator([Grid.linear(5, 0, 4)], [1, 3, 2, 5, 4]), np.array([0.5, 1.25])

    def kernel(q, c, k, p):
        return 4 * k**2 / table(np.sqrt(q**2 + p**2 - 2 * c * q * p)) ** 3

    for values in ([1, 3, 2, 5, 4], [2, 2, 7, 1, 3]):
        table.assign(values)
        expected = inlace.momentum_integral(kernel, 1.5, p, angles=1) + p * table(1.5)
        assert_allclose(inlace.momentum_integral(flow, p, table, 1.5, angles=1), expected, 1e-13)
    with pytest.raises(InputError, match=r"takes 3 inputs \(p, Z, k\), and is given 2"):
        inlace.momentum_integral(flow, p, 1.5, angles=1)
    with pytest.raises(InputError, match=r"variables \(l, c\)"):
        inlace.momentum_integral(flow, p, table, 1.5)
    with pytest.raises(InputError, match="no input that is named T"):
        inlace.momentum_integral(flow, p, table, 1.5, is_thermal=True)


def test_a_sum_over_complex_frequencies(source):
    quark, summed = (FlowKernel(source, f"DiFfRG::{x}_kernel") for x in ("Quark", "Summed"))
    inputs = np.array([0.1, 0.7]), 0.2, 1.5
    closed_form = inlace.momentum_integral(summed, *inputs, dimensions=3)
    assert_allclose(inlace.momentum_integral(quark, *inputs, is_thermal=True), closed_form, 1e-11)


def series(x):
    return sum(x**j / j for j in range(1, 9))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("LitimRegulator<>", lambda x: np.where(x.real < 1, 1 - x, 0)),
        ("SmoothedLitimRegulator<Own>", lambda x: (1 - x) / (1 + np.exp((x - 1) / 0.1))),
        ("BosonicRegulator<>", lambda x: x**2 / np.expm1(x**2)),
        ("ExponentialRegulator<Own>", lambda x: np.exp(-(x**3))),
        ("PolynomialExpRegulator<>", lambda x: np.exp(-series(x))),
        ("RationalExpRegulator<>", lambda x: np.exp(-(series(x) + x**8 / 8) / (1 + x**7 / 8))),
    ],
)
def test_a_regulator(name, shape):
    source = Source(HEAD + "struct Own { static constexpr double b = 3, alpha = 0.1; };")
    names = "RB", "RBdot", "dq2RB", "RF", "RFdot", "dq2RF"
    functions = [source[f"DiFfRG::{name}::{x}"] for x in names]
    k2, q2, step = 1.5, np.array([0.2, 0.9, 1.4, 1.7]), 1e-30
    found = inlace.map(lambda q2: np.stack([f(k2, q2) for f in functions]), q2)

    def bosonic(k2, q2):
        return k2 * shape(q2 / k2)

    def fermionic(k2, q2):
        return np.sqrt(q2 + bosonic(k2, q2)) - np.sqrt(q2)

    # A complex step differentiates without cancelling.
    expected = []
    for R in bosonic, fermionic:
        by_k2, by_q2 = R(k2 + step * 1j, q2).imag / step, R(k2, q2 + step * 1j).imag / step
        expected += [R(k2, q2), 2 * k2 * by_k2, by_q2]
    assert_allclose(found.T, expected, atol=1e-13)
