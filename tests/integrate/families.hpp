#pragma once

// Families of integrals with closed forms, of the kinds that fool adaptive methods.

#include <string>
#include <vector>

namespace inlace::test {

/// A parameter that is drawn evenly, or evenly over its decades.
struct Draw {
  std::string name;
  double low;
  double high;
  bool is_logarithmic = false;
};

inline Draw decades(std::string name, double low, double high) {
  return {std::move(name), low, high, true};
}

/// As a tolerance: failing is allowed, and only claiming success falsely is not.
inline constexpr double unpromised = 1;

struct Family {
  std::string name;
  /// In x, y, z, u, v and w, as far as there are ranges.
  std::string integrand;
  /// Formulas, like the exact value: low, high, low, high...
  std::vector<std::string> limits;
  /// "nan" if there is none.
  std::string exact;
  std::vector<Draw> draws;
  /// In f64, every member converges down to this tolerance.
  double rtol = 1e-9;
};

inline std::vector<std::string> unit_cube(int dimensions) {
  std::vector<std::string> limits;
  for (int k = 0; k < dimensions; ++k) limits.insert(limits.end(), {"0", "1"});
  return limits;
}

// clang-format off
inline const std::vector<Family> families_on_a_line{
  {"bump", "exp(-((x-c)/s)^2)", {"0", "1"}, "s*sqrt(pi)/2*(erf((1-c)/s) + erf(c/s))",
   {{"c", 0, 1}, decades("s", 1e-6, 1)}},
  {"bump_on_slope", "cos(x) + h*exp(-((x-c)/s)^2)", {"0", "1"},
   "sin(1) + h*s*sqrt(pi)/2*(erf((1-c)/s) + erf(c/s))",
   {{"c", 0, 1}, decades("s", 1e-6, 0.1), decades("h", 1e-3, 1e3)}},
  {"lorentzian", "1 + s/((x-c)^2 + s^2)", {"0", "1"}, "1 + atan((1-c)/s) + atan(c/s)",
   {{"c", 0, 1}, decades("s", 1e-6, 1)}},
  {"high_power_bump", "x + (1 + ((x-c)/s)^2/1000)^(-1000)", {"-1", "2"},
   "1.5 + s*sqrt(1000*pi)*exp(lgamma(999.5) - lgamma(1000))", {{"c", 0, 1}, decades("s", 1e-5, 0.1)}},
  {"narrow_box", "1 + (abs(x-c) < s ? h : 0)", {"-1", "2"}, "3 + 2*s*h",
   {{"c", 0, 1}, decades("s", 1e-7, 0.5), decades("h", 1, 1e3)}},
  {"narrow_plateau", "1 + tanh((x-c+s)/s*9) - tanh((x-c-s)/s*9)", {"-1", "2"}, "3 + 4*s",
   {{"c", 0, 1}, decades("s", 1e-6, 0.1)}},
  {"far_bump", "exp(-((x-c)/(c*s))^2)", {"-inf", "inf"}, "c*s*sqrt(pi)",
   {decades("c", 1e-20, 1e30), decades("s", 1e-5, 3)}},
  {"far_bump_on_tail", "1/(1+x^2) + h/(c*s)*exp(-((x+c)/(c*s))^2)", {"-inf", "0"}, "pi/2 + h*sqrt(pi)",
   {decades("c", 1, 1e25), decades("s", 1e-4, 0.15), decades("h", 1e-6, 1)}},
  {"log_normal", "exp(-(log(x/c)/s)^2)/x", {"0", "inf"}, "s*sqrt(pi)",
   {decades("c", 1e-30, 1e30), decades("s", 1e-3, 5)}},
  {"planck", "x^3/expm1(x/s)", {"0", "inf"}, "pi^4/15*s^4", {decades("s", 1e-20, 1e20)}},
  {"bose_without_expm1", "x^3/(exp(x/s) - 1) + x^2*log(1 - exp(-x/s))", {"0", "inf"},
   "pi^4/15*s^4 - pi^4/45*s^3", {decades("s", 1e-6, 0.1)}},
  {"rounded_to_zero_inside", "(x-c)^2/(1 - cos(x-c))", {"c-pi", "c+pi"}, "8*pi*log(2)", {{"c", -3, 3}}, 1e-8},
  {"planck_in_any_unit", "x^3/(exp(x/s) - 1)", {"0", "inf"}, "pi^4/15*s^4", {decades("s", 1e-25, 1e25)}},
  {"fermi_slope_in_any_unit", "exp(x/s - c)/(exp(x/s - c) + 1)^2", {"0", "inf"}, "s/(1 + exp(-c))",
   {decades("s", 1e-25, 1e25), {"c", -5, 200}}},
  {"overflowing_factor", "x^p*exp(-x)", {"0", "inf"}, "tgamma(p+1)", {{"p", 80, 110}}},
  {"fermi_edge", "x^2/(exp((x-c)/(c*s)) + 1)", {"0", "inf"}, "c^3/3*(1 + (pi*s)^2)",
   {decades("c", 1e-3, 1e8), decades("s", 1e-7, 0.02)}},
  {"huge_finite_range", "exp(-x)/sqrt(x)", {"0", "b"}, "sqrt(pi)", {decades("b", 100, 1e300)}},
  {"decades", "x^p", {"a", "b"}, "(b^(p+1) - a^(p+1))/(p+1)",
   {{"p", -3, 1}, decades("a", 1e-30, 1), decades("b", 2, 1e30)}},
  {"slow_tail", "(c+x)^(-1-p)", {"0", "inf"}, "c^(-p)/p", {decades("p", 1e-3, 3), decades("c", 1e-6, 1e6)}},
  {"two_tails", "x^(-3) + h*x^(-1-p)", {"1", "inf"}, "0.5 + h/p", {decades("p", 1e-2, 1), decades("h", 1e-12, 1)}},
  {"logarithmic_tail", "1/(x*log(x)^p)", {"2", "inf"}, "log(2)^(1-p)/(p-1)", {{"p", 1.1, 6}}, unpromised},
  {"waving_tail", "cos(k*x)/(1+x^2)", {"0", "inf"}, "pi/2*exp(-k)", {{"k", 0.5, 3}}},
  {"power_at_zero", "x^(p-1)*(1-log(x))", {"0", "1"}, "1/p + 1/p^2", {decades("p", 0.05, 3)}},
  {"beta", "(x-a)^(p-1)*(1+a-x)^(q-1)", {"a", "1+a"}, "tgamma(p)*tgamma(q)/tgamma(p+q)",
   {{"a", -3, 3}, {"p", 0.3, 2}, {"q", 0.3, 2}}, 1e-7},
  {"arcsine", "1/sqrt(c*x - x^2)", {"0", "c"}, "pi", {decades("c", 1e-3, 1e3)}, 1e-8},
  {"nearly_singular", "(x+s)^(p-1)", {"0", "1"}, "((1+s)^p - s^p)/p", {{"p", -1, 0.9}, decades("s", 1e-30, 1e-2)}},
  {"interior_power", "abs(x-c)^(p-1)", {"0", "1"}, "(c^p + (1-c)^p)/p", {{"c", 0, 1}, {"p", 0.1, 3}}, 1e-8},
  {"interior_logarithm", "log(abs(x^2-c))", {"0", "1"},
   "(1+sqrt(c))*log(1+sqrt(c)) + (1-sqrt(c))*log(1-sqrt(c)) - 2", {{"c", 0, 1}}},
  {"cancelling", "(1-cos(k*x))/x^2 - k*sin(k*x)/x", {"0", "1"}, "cos(k) - 1", {{"k", 0.5, 5}}, 1e-8},
  {"jump", "x < c ? exp(x) : h", {"0", "1"}, "expm1(c) + h*(1-c)", {decades("c", 1e-8, 1), {"h", 0, 3}}},
  {"kink", "max(x*x, c*c) + abs(x-a)", {"0", "1"}, "(2*c^3 + 1)/3 + (a^2 + (1-a)^2)/2", {{"c", 0, 1}, {"a", 0, 1}}},
  {"stairs", "floor(k*x) + fmod(k*x, 1)^2", {"0", "1"},
   "(floor(k)*(k - floor(k)/2 - 1/6) + fmod(k, 1)^3/3)/k", {decades("k", 1, 2000)}},
  {"endless_stairs", "exp(-k*floor(x))", {"0", "inf"}, "-1/expm1(-k)", {decades("k", 0.05, 5)}},
  {"rectified_wave", "abs(sin(floor(k)*x))", {"0", "pi"}, "2", {decades("k", 1, 500)}},
  {"wave", "1 + sin(k*x + c)", {"0", "1"}, "1 + (cos(c) - cos(k+c))/k", {decades("k", 1, 3e4), {"c", 0, 6}}},
  {"zeros_on_dyadic_points", "sin(2^floor(k)*pi*x)^2*exp(-x)", {"0", "inf"}, "(1 - 1/(1 + (2^floor(k)*2*pi)^2))/2", {{"k", 0, 8}}},
};

inline const std::vector<Family> families_of_waving_tails{
  {"fourier_power", "sin(k*x + c)*x^(-p)", {"0", "inf"}, "tgamma(1-p)*k^(p-1)*sin(c + (1-p)*pi/2)",
   {decades("k", 1e-6, 1e6), {"c", 0, 1.4}, {"p", 0.1, 0.9}}},
  {"wave_about_a_mean", "(sin(k*x)/x)^2 + h*sin(k*x)/x", {"-inf", "inf"}, "pi*(k + h)",
   {decades("k", 1e-3, 1e3), decades("h", 1e-6, 1e3)}, 1e-8},
  {"bessel_tail", "j0(k*x)", {"0", "inf"}, "1/k", {decades("k", 1e-3, 1e3)}},
  {"fresnel", "cos(k*x^2)", {"0", "inf"}, "sqrt(pi/(8*k))", {decades("k", 1e-3, 10)}},
  {"bump_on_waves", "sin(x)/x + h*exp(-((x-c)/s)^2)", {"0", "inf"}, "pi/2 + h*s*sqrt(pi)",
   {decades("c", 100, 2e4), decades("s", 1e-3, 10), decades("h", 1e-5, 1)}, 1e-8},
  {"beats", "sin(x)*sin((1+s)*x)/x^2", {"0", "inf"}, "pi/2", {decades("s", 1e-10, 1)}, unpromised},
};

inline const std::vector<Family> families_in_space{
  {"bump_2d", "1 + h/s^2*exp(-((x-a)^2 + (y-b)^2)/s^2)", unit_cube(2), "1 + h*pi",
   {{"a", 0.1, 0.9}, {"b", 0.1, 0.9}, decades("s", 1e-5, 0.015), decades("h", 1e-4, 10)}, 1e-8},
  {"far_bump_2d", "exp(-(x-a)^2 - (y+b)^2)", {"-inf", "inf", "-inf", "0"}, "pi",
   {decades("a", 1, 1e5), decades("b", 10, 1e5)}, 1e-8},
  {"slow_tail_2d", "(1 + x^2 + y^2)^(-1-p)", {"0", "inf", "-inf", "inf"}, "pi/(2*p)", {{"p", 0.3, 2}}, 1e-6},
  {"ridge", "1 + exp(-((x+y-c)/s)^2)/s", unit_cube(2), "1 + c*sqrt(pi)", {{"c", 0.2, 0.8}, decades("s", 1e-3, 0.03)}, 1e-6},
  {"small_disk", "(x-a)^2 + (y-b)^2 < s^2", unit_cube(2), "pi*s^2",
   {{"a", 0.3, 0.7}, {"b", 0.3, 0.7}, decades("s", 1e-5, 0.3)}, 1e-9},
  {"lens", "x^2 + y^2 < 1 && (x-c*cos(a))^2 + (y-c*sin(a))^2 < 1", {"-1", "1", "-1", "1"},
   "2*acos(c/2) - c/2*sqrt(4 - c^2)", {{"c", 0.05, 1.95}, {"a", 0, 6}}, 1e-8},
  {"bump_on_a_rim", "(x^2 + y^2 < 1) + exp(-((x-cos(a))^2 + (y-sin(a))^2)/s^2)/s^2", {"-2", "2", "-2", "2"}, "2*pi",
   {{"a", 0, 6}, decades("s", 1e-5, 0.1)}, 1e-8},
  {"singular_rim", "x^2 + y^2 < c^2 ? (c^2 - x^2 - y^2)^(floor(p)/2) : 0", unit_cube(2),
   "pi/2*c^(floor(p)+2)/(floor(p)+2)", {{"c", 0.1, 1}, {"p", -1, 2}}, 1e-8},
  {"singular_limits", "(1 + c*x*y)/sqrt((1-x^2)*(1-y^2))", unit_cube(2), "pi^2/4 + c", {{"c", 0, 1}}, 1e-8},
  {"watson", "1/(1 - cos(k*x)*cos(k*y)*cos(k*z))", {"0", "pi/k", "0", "pi/k", "0", "pi/k"}, "tgamma(0.25)^4/(4*k^3)",
   {decades("k", 0.1, 10)}, 1e-8},
  {"slanted_kink", "abs(x - c*y)", unit_cube(2), "0.5 - c/2 + c^2/3", {{"c", 0, 1}}, 1e-9},
  {"singular_edges", "x^(p-1)*y^(q-1)", unit_cube(2), "1/(p*q)", {{"p", 0.4, 1.5}, {"q", 0.4, 1.5}}, 1e-6},
  {"singular_point", "exp(-hypot(x-a, y-b))*hypot(x-a, y-b)^(p-2)", {"-40", "40", "-40", "40"}, "2*pi*tgamma(p)",
   {{"a", -2, 2}, {"b", -2, 2}, {"p", 0.7, 2}}, 1e-5},
  {"singular_diagonal", "c + log(abs(x-y))", unit_cube(2), "c - 1.5", {{"c", -1, 0}}, 1e-8},
  {"half_disk", "sqrt(c^2 - x^2 - y^2)", {"-c", "c", "0", "sqrt(c^2 - x^2)"}, "pi/3*c^3", {decades("c", 0.1, 10)}, 1e-9},
  {"ball_by_limits", "1", {"0", "c", "0", "sqrt(c^2 - x^2)", "0", "sqrt(c^2 - x^2 - y^2)"}, "pi/6*c^3",
   {decades("c", 0.1, 10)}, 1e-8},
  {"rounded_to_zero_2d", "y*(k*x)^2/(1 - cos(k*x))", {"0", "pi/k", "0", "1"}, "2*pi*log(2)/k", {decades("k", 0.1, 10)}, 1e-8},
  {"wedge", "exp(-k*y)", {"0", "inf", "x", "inf"}, "1/k^2", {decades("k", 1e-3, 1e3)}, 1e-8},
  {"any_units", "x^2*exp(-x/a - ((y-c*b)/b)^2)", {"0", "inf", "-inf", "inf"}, "2*a^3*b*sqrt(pi)",
   {decades("a", 1e-30, 1e30), decades("b", 1e-30, 1e30), {"c", -50, 50}}, 1e-8},
  {"two_units", "exp(-(x+y)/a)/a^2 + h*x*exp(-(x+y)/b)/b^3", {"0", "inf", "0", "inf"}, "1 + h",
   {decades("a", 1e-30, 1e30), decades("b", 1e-30, 1e30), decades("h", 1e-3, 1)}, 1e-7},
  {"crossed_units", "exp(-x/a - y/b) + h*exp(-x/b - y/a)", {"0", "inf", "0", "inf"}, "a*b*(1 + h)",
   {decades("a", 1e-30, 1e30), decades("b", 1e-30, 1e30), decades("h", 1e-3, 1)}, 1e-7},
  {"blob_off_the_axes", "exp(-(x^2+y^2)/a^2)/a^2 + h*exp(-((x/b-1)^2 + (y/b-c)^2)/s^2)/(b*s)^2", {"-inf", "inf", "-inf", "inf"},
   "pi*(1 + h)", {decades("a", 1e-20, 1e20), decades("b", 1e-20, 1e20), {"c", -3, 3}, decades("s", 1e-3, 0.1), decades("h", 1e-3, 1)}, 1e-7},
  {"far_bump_on_tail_2d", "exp(-y)*(1/(1+x^2) + h/(c*s)*exp(-((x-c)/(c*s))^2))", {"0", "inf", "0", "inf"},
   "pi/2 + h*sqrt(pi)", {decades("c", 1, 1e25), decades("s", 1e-4, 0.15), decades("h", 1e-3, 1)}, 1e-7},
  {"ball", "x^2 + y^2 + z^2 < c^2", unit_cube(3), "pi/6*c^3", {decades("c", 0.01, 1)}, 1e-8},
  {"bump_4d", "1 + exp(-((x-a)^2 + (y-b)^2 + (z-a)^2 + (u-b)^2)/s^2)/s^4", unit_cube(4), "1 + pi^2",
   {{"a", 0.3, 0.7}, {"b", 0.3, 0.7}, decades("s", 1e-3, 0.05)}, 1e-3},
  {"corner_4d", "(1 + k*(x+y+z+u))^(-5)", unit_cube(4), "1/((1+k)*(1+2*k)*(1+3*k)*(1+4*k))", {decades("k", 0.1, 30)}, 1e-7},
  {"wave_5d", "cos(c + k*(x+y+z+u+v))", unit_cube(5), "(sin(k/2)/(k/2))^5*cos(c + 2.5*k)", {{"k", 0.2, 5}, {"c", 0, 6}}, 1e-7},
  {"peak_5d", "1/((s^2+(x-a)^2)*(s^2+(y-b)^2)*(s^2+(z-a)^2)*(s^2+(u-b)^2)*(s^2+(v-a)^2))", unit_cube(5),
   "(atan(a/s) + atan((1-a)/s))^3*(atan(b/s) + atan((1-b)/s))^2/s^5", {{"a", 0, 1}, {"b", 0, 1}, decades("s", 0.01, 2)}, 1e-5},
  {"bump_6d", "exp(-((x-a)^2 + (y-b)^2 + (z-a)^2 + (u-b)^2 + (v-a)^2 + (w-b)^2)/s^2)", unit_cube(6),
   "(pi/4*s^2*(erf(a/s) + erf((1-a)/s))*(erf(b/s) + erf((1-b)/s)))^3", {{"a", 0, 1}, {"b", 0, 1}, decades("s", 1e-4, 2)}, 1e-4},
  {"two_bumps_6d", "exp(-((x-a)^2 + (y-a)^2 + (z-a)^2 + (u-a)^2 + (v-a)^2 + (w-a)^2)/s^2) + "
                   "h*exp(-((x-b)^2 + (y-b)^2 + (z-b)^2 + (u-b)^2 + (v-b)^2 + (w-b)^2)/s^2)", unit_cube(6),
   "(1+h)*(pi*s^2)^3", {{"a", 0.25, 0.4}, {"b", 0.6, 0.75}, decades("s", 3e-3, 0.05), decades("h", 0.03, 1)}, unpromised},
};

inline const std::vector<Family> families_without_a_value{
  {"barely_at_zero", "1 + h*x^(-1-p)", {"0", "1"}, "nan", {decades("p", 1e-9, 0.3), decades("h", 1e-10, 1)}},
  {"barely_at_infinity", "exp(-x) + h*x^(p-1)", {"1", "inf"}, "nan", {decades("p", 1e-9, 0.3), decades("h", 1e-10, 1)}},
  {"log_log", "1/(x*log(x)^p)", {"2", "inf"}, "nan", {{"p", 0.5, 1}}},
  {"pole", "1 + h/(x-c)", {"0", "1"}, "nan", {{"c", 0, 1}, decades("h", 1e-9, 1)}},
  {"tangent", "tan(k*x)", {"-1", "1"}, "nan", {{"k", 1.6, 20}}},
  {"cancelling_tails", "x^3/(c + x^4)", {"-inf", "inf"}, "nan", {decades("c", 1e-3, 1e3)}},
  {"late_growth", "exp(-x) + exp(x-c)", {"0", "inf"}, "nan", {decades("c", 100, 5000)}},
  {"endless_wave", "cos(k*x)", {"0", "inf"}, "nan", {decades("k", 0.01, 10)}},
  {"waves_that_level_off", "sin(k*x)*(h + 1/x)", {"0", "inf"}, "nan", {decades("k", 0.01, 10), decades("h", 1e-12, 1)}},
  {"waves_about_a_slow_mean", "sin(k*x)/x + h/(1+x)", {"0", "inf"}, "nan", {decades("k", 0.01, 10), decades("h", 1e-9, 1)}},
  {"nan_in_a_gap", "sqrt((x-c)^2 - s^2)", {"0", "1"}, "nan", {{"c", 0, 1}, decades("s", 1e-9, 0.1)}},
  {"nan_at_the_end", "acos(x)", {"0", "1+s"}, "nan", {decades("s", 1e-10, 0.1)}},
  {"nan_in_a_bubble", "log((x-a)^2 + (y-b)^2 + (z-a)^2 - s^2)", unit_cube(3), "nan",
   {{"a", 0, 1}, {"b", 0, 1}, decades("s", 1e-6, 0.1)}},
  {"pole_2d", "1 + h/((x-a)^2 + (y-b)^2)", unit_cube(2), "nan", {{"a", 0, 1}, {"b", 0, 1}, decades("h", 1e-2, 1)}},
  {"odd_about_a_diagonal", "1 + h*(x-y)/(x+y)^3", unit_cube(2), "nan", {decades("h", 0.1, 1)}},
  {"odd_along_a_pole", "1 + h*(x-0.5)/y", unit_cube(2), "nan", {decades("h", 0.1, 1)}},
  {"polar_line", "1/(x-c) + y", unit_cube(2), "nan", {{"c", 0, 1}}},
  {"polar_circle", "1 + h/(x^2 + y^2 - c)", unit_cube(2), "nan", {{"c", 0.1, 1}, decades("h", 1e-2, 1)}},
  {"tail_2d", "(1 + x^2 + y^2)^(-p)", {"0", "inf", "0", "inf"}, "nan", {{"p", 0.8, 1}}},
  {"tail_that_overflows", "exp(-y)*(x/s)^3/(1 + (x/s)^4)", {"0", "inf", "0", "inf"}, "nan", {decades("s", 1e-30, 1e30)}},
  {"pole_5d", "(x^2 + y^2 + z^2 + u^2 + v^2)^(-p)", unit_cube(5), "nan", {{"p", 2.5, 3}}},
};
// clang-format on

}  // namespace inlace::test
