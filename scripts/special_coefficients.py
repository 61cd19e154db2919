"""Prints src/ir/special/coefficients.hpp: Chebyshev series of the special functions' smooth parts.

Each interpolates mpmath's values at Chebyshev nodes, and ends where its terms fall below a
hundredth of a double's rounding.
"""

import textwrap
from collections.abc import Callable, Iterator

import mpmath as mp

mp.mp.dps = 40
NODES = 48
SMALLEST = mp.mpf(2) ** -59

Function = Callable[[mp.mpf], mp.mpf]
Part = tuple[str, str, float, float, Function]


def of_square(function: Function) -> Function:
    return lambda u: function(mp.sqrt(u))


def of_inverse(function: Function) -> Function:
    return lambda u: function(1 / u)


def amplitude(n: int, x: mp.mpf) -> mp.mpc:
    return mp.hankel1(n, x) * mp.sqrt(mp.pi * x / 2) * mp.expj((2 * n + 1) * mp.pi / 4 - x)


def bessel_parts(n: int) -> Iterator[Part]:
    def j_near(x: mp.mpf) -> mp.mpf:
        return (mp.besselj(n, x) / (x / 2) ** n - 1) / x**2

    def y_near(x: mp.mpf) -> mp.mpf:
        return (mp.bessely(n, x) - 2 / mp.pi * (mp.log(x / 2) * mp.besselj(n, x) - n / x)) / x**n

    def k_near(x: mp.mpf) -> mp.mpf:
        return (mp.besselk(n, x) + (-1) ** n * mp.log(x / 2) * mp.besseli(n, x) - n / x) / x**n

    def i_far(x: mp.mpf) -> mp.mpf:
        return mp.besseli(n, x) * mp.exp(-x) * mp.sqrt(x)

    def k_far(x: mp.mpf) -> mp.mpf:
        return mp.besselk(n, x) * mp.exp(x) * mp.sqrt(x)

    rest = "without its logarithm and its pole, over x^n, by x^2"
    yield f"j{n}_near", "(J_n / (x/2)^n - 1) / x^2, by x^2", 0, 16, of_square(j_near)
    yield f"y{n}_near", f"Y_n {rest}", 0, 16, of_square(y_near)
    yield f"k{n}_near", f"K_n {rest}", 0, 4, of_square(k_near)
    p, q = (
        of_inverse(lambda x: amplitude(n, x).real),
        of_inverse(lambda x: amplitude(n, x).imag * x),
    )
    yield f"p{n}_far", "Hankel's P, by 1/x^2", 0, 1 / 16, of_square(p)
    yield f"q{n}_far", "x times Hankel's Q, by 1/x^2", 0, 1 / 16, of_square(q)
    yield f"i{n}_far", "sqrt(x) exp(-x) I_n, by 1/x", 0, 1 / 8, of_inverse(i_far)
    yield f"k{n}_far", "sqrt(x) exp(x) K_n, by 1/x", 0, 1 / 2, of_inverse(k_far)


def other_parts() -> Iterator[Part]:
    def erfcx_all(u: mp.mpf) -> mp.mpf:
        x = 4 / u - 4
        return (x + 0.5) * mp.exp(x * x) * mp.erfc(x)

    def erfinv_near(w: mp.mpf) -> mp.mpf:
        y = mp.sqrt(-mp.expm1(-w))
        return mp.erfinv(y) / y

    def erfinv_far(log_w: mp.mpf) -> mp.mpf:
        w = mp.exp(log_w)
        log_tail = -w - mp.log1p(mp.sqrt(-mp.expm1(-w)))
        return mp.findroot(lambda x: mp.log(mp.erfc(x)) - log_tail, mp.sqrt(w)) / mp.sqrt(w)

    yield "erfcx_all", "(x + 1/2) erfcx(x), by 4 / (x + 4)", 0, 1, erfcx_all
    yield "erfinv_near", "erfinv(y) / y, by w = -log(1 - y^2)", 0, 5, erfinv_near
    yield "erfinv_far", "erfinv(y) / sqrt(w), by log(w)", 1.5, 3.5, erfinv_far
    yield "erfinv_farthest", "the same", 3.5, 6.75, erfinv_far
    yield (
        "rgamma_near",
        "(1 / gamma(1 + x) - 1) / x",
        -0.5,
        0.5,
        lambda x: (mp.rgamma(1 + x) - 1) / x,
    )


def chebyshev(low: float, high: float, function: Function) -> list[str]:
    angles = [mp.pi * (k + 0.5) / NODES for k in range(NODES)]
    values = [function(low + (high - low) * (1 + mp.cos(angle)) / 2) for angle in angles]
    series = [
        mp.fdot(values, [mp.cos(n * angle) for angle in angles]) * (2 if n else 1) / NODES
        for n in range(NODES)
    ]
    smallest = SMALLEST * max(map(abs, values))
    while abs(series[-1]) < smallest:
        series.pop()
    assert len(series) < NODES - 4, "it has not converged"
    digits = [min(16, max(0, int(mp.log10(abs(c) / smallest)) + 1)) for c in series]
    return [f"{float(c):.{count}e}" for c, count in zip(series, digits)]


if __name__ == "__main__":
    print("#pragma once\n\n// Written by scripts/special_coefficients.py.\n")
    print('#include <array>\n\n#include "ir/special/numerics.hpp"\n')
    print("namespace inlace::ir::special {\n\n// clang-format off")
    for name, meaning, low, high, function in (*bessel_parts(0), *bessel_parts(1), *other_parts()):
        terms = textwrap.fill(", ".join(chebyshev(low, high, function)) + "};", 96)
        print(f"/// {meaning}\ninline constexpr std::array {name}_terms{{")
        print(textwrap.indent(terms, "    "))
        print(f"inline constexpr Chebyshev {name}{{{low}, {high}, {name}_terms}};")
    print("// clang-format on\n\n}  // namespace inlace::ir::special")
