#include "bindings.hpp"
#include "inlace/math/complex.hpp"
#include "inlace/math/derivative.hpp"
#include "inlace/math/special.hpp"

namespace inlace::python {
namespace {

using dynamic::Values;
using math::Real;
using math::Traced;
using Complex = math::Complex<Real>;

/// Each operand, and the result, is a real part and then an imaginary part.
std::optional<Values> apply_complex(const std::string& operation, const Values& parts) {
  const Complex z(Real(parts.at(0)), Real(parts.at(1)));
  const Complex w(Real(parts.at(parts.size() - 2)), Real(parts.back()));
  const auto of = [](Complex result) { return Values{result.re, result.im}; };
  if (operation == "mul") return of(z * w);
  if (operation == "div") return of(z / w);
  if (operation == "pow") return of(math::pow(z, w));
  if (operation == "exp") return of(math::exp(z));
  if (operation == "log") return of(math::log(z));
  if (operation == "sqrt") return of(math::sqrt(z));
  if (operation == "sin") return of(math::sin(z));
  if (operation == "cos") return of(math::cos(z));
  if (operation == "tan") return of(math::tan(z));
  if (operation == "sinh") return of(math::sinh(z));
  if (operation == "cosh") return of(math::cosh(z));
  if (operation == "tanh") return of(math::tanh(z));
  return {};
}

}  // namespace

void bind_tracing(nb::module_& module) {
  const nb::class_<Traced> node(module, "Node");
  module.def("real", math::detail::real_literal);
  module.def("integer", math::detail::integer_literal);
  module.def("boolean", math::detail::boolean_literal);
  module.def("apply", [](const char* operation, const Values& operands) {
    return math::detail::apply(operation, operands);
  });
  module.def("special_functions", [] {
    std::vector<std::string> names;
    for (const auto& [name, arity] : math::detail::special_functions()) names.emplace_back(name);
    return names;
  });
  module.def("apply_complex", apply_complex);
  module.def("look_up",
             [](std::size_t argument, Traced index, dynamic::Element element, std::size_t width) {
               return dynamic::look_up(argument, math::Int(index), element, width);
             });
  module.def("subscript",
             [](std::size_t argument, Traced index, dynamic::Element element, std::size_t width) {
               return dynamic::subscript(argument, math::Int(index), element, width);
             });

  module.def("variable", [](Traced x) -> Traced { return math::detail::variable(Real(x)); });
  module.def("forward", [](const Values& results, Traced variable) {
    return values_of(math::detail::differentiate_forward(reals_of(results), Real(variable)));
  });
  module.def("reverse", [](Traced result, const Values& variables) {
    return values_of(math::detail::differentiate_reverse(Real(result), reals_of(variables)));
  });
}

}  // namespace inlace::python
