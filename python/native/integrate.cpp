#include "bindings.hpp"
#include "inlace/integrate_on_host.hpp"

namespace inlace::python {
namespace {

using dynamic::Argument;
using dynamic::Values;

/// The program's arguments are the variables, and then each argument of the job.
dynamic::Integrand integrand_of(const Replay& replay) {
  return [replay](std::span<const math::Real> variables, std::span<const Values> given) {
    std::vector<Values> arguments{{variables.begin(), variables.end()}};
    arguments.insert(arguments.end(), given.begin(), given.end());
    return replay(std::move(arguments));
  };
}

dynamic::Limit limit_of(const Replay& replay) {
  return [function = integrand_of(replay)](auto earlier, auto arguments) {
    return math::Real(function(earlier, arguments).at(0).at(0));
  };
}

class IntegralPlan {
 public:
  IntegralPlan(const Replay& integrand, const std::vector<std::tuple<Replay, Replay>>& limits,
               const std::vector<Kind>& kinds, const Options& options)
      : kinds_(arguments_of(kinds)), plan_(define(integrand, limits), kinds_, options) {}

  /// The values, the errors, why it has not converged, the evaluations, the method and the map.
  nb::tuple run(const nb::list& values, const IntegrationOptions& options) const {
    const Integration one = std::move(integrals_for(values, options).at(0));
    return nb::make_tuple(one.values, one.errors, one.converged ? "" : one.reason(),
                          one.evaluations, static_cast<int>(one.method), one.map.edges);
  }

  /// By field, not by integral, since a sweep may have millions.
  nb::dict sweep(const nb::list& values, const IntegrationOptions& options) const {
    const std::vector<Integration> integrals = integrals_for(values, options);
    std::vector<double> numbers;
    std::vector<std::uint64_t> facts;
    nb::dict reasons;
    for (const Integration& each : integrals) {
      if (!each.converged) reasons[nb::int_(&each - integrals.data())] = each.reason();
      numbers.insert(numbers.end(), each.values.begin(), each.values.end());
      numbers.insert(numbers.end(), each.errors.begin(), each.errors.end());
      facts.insert(facts.end(), {each.evaluations, static_cast<std::uint64_t>(each.method)});
    }
    nb::dict fields;
    fields["numbers"] = bytes_from(numbers);
    fields["facts"] = bytes_from(facts);
    fields["reasons"] = reasons;
    fields["map"] = integrals.size() == 1 ? integrals.front().map.edges : VegasMap().edges;
    return fields;
  }

 private:
  std::vector<Integration> integrals_for(const nb::list& values,
                                         const IntegrationOptions& options) const {
    const std::vector<Argument> arguments = filled(kinds_, values);
    return unlocked([&] { return plan_.run(arguments, options); });
  }

  static dynamic::IntegralDefinition define(const Replay& integrand,
                                            const std::vector<std::tuple<Replay, Replay>>& limits) {
    dynamic::IntegralDefinition definition{integrand_of(integrand)};
    for (const auto& [low, high] : limits) {
      definition.ranges.push_back({limit_of(low), limit_of(high)});
    }
    return definition;
  }

  std::vector<Argument> kinds_;
  dynamic::IntegrationPlan plan_;
};

/// The values, the errors, and why it has not converged. It keeps the GIL for the function.
nb::tuple integrate_callable(const nb::callable& function, std::size_t components, int regions,
                             double low, double high, const IntegrationOptions& options) {
  const auto call = [&](double x, std::span<double> values) {
    const nb::object found = function(x);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = nb::cast<double>(found[k]);
  };
  const Integration result = integrate_on_host({call, components, regions}, low, high, options);
  return nb::make_tuple(result.values, result.errors, result.converged ? "" : result.reason());
}

void bind_adaptive(nb::module_& module) {
  using Lists = std::vector<std::vector<double>>;
  nb::enum_<IntegrationMethod>(module, "Method")
      .value("auto", IntegrationMethod::automatic)
      .value("adaptive", IntegrationMethod::adaptive)
      .value("qmc", IntegrationMethod::qmc)
      .value("vegas", IntegrationMethod::vegas);
  nb::class_<IntegrationOptions>(module, "IntegrationOptions")
      .def("__init__",
           [](IntegrationOptions* self, std::vector<double> rtol, std::vector<double> atol,
              IntegrationMethod method, std::uint64_t seed, Lists points, Lists map) {
             new (self) IntegrationOptions{.rtol = std::move(rtol),
                                           .atol = std::move(atol),
                                           .method = method,
                                           .seed = seed,
                                           .points = std::move(points),
                                           .map = {std::move(map)}};
           })
      .def_rw("max_evaluations", &IntegrationOptions::max_evaluations)
      .def_rw("max_regions", &IntegrationOptions::max_regions);
  module.def("integrate_on_host", integrate_callable);
  nb::class_<IntegralPlan>(module, "IntegralPlan")
      .def(nb::init<const Replay&, const std::vector<std::tuple<Replay, Replay>>&,
                    const std::vector<Kind>&, const Options&>())
      .def("run", &IntegralPlan::run)
      .def("sweep", &IntegralPlan::sweep);
}

void bind_product_rules(nb::module_& module) {
  using dynamic::Quadrature;
  nb::class_<Rule>(module, "Rule")
      .def(nb::init<std::vector<double>, std::vector<double>>())
      .def_static("parse", [](const std::string& text) { return Rule::parse(text); });

  nb::class_<Quadrature>(module, "Quadrature")
      .def("__init__",
           [](Quadrature* self, const Replay& integrand) {
             new (self) Quadrature{integrand_of(integrand)};
           })
      .def_static("over_momenta",
                  [](const Replay& kernel, int angles, bool is_thermal, int dimensions,
                     double x_extent, std::size_t radial_order, std::size_t angular_order,
                     bool is_even, std::size_t matsubara_order) {
                    return dynamic::momentum_quadrature({dimensions, x_extent, radial_order,
                                                         angular_order, is_even, matsubara_order},
                                                        angles, is_thermal, integrand_of(kernel));
                  })
      .def("add_axis",
           [](Quadrature& self, const Rule& rule, const Replay& low, const Replay& high) {
             self.axes.push_back({rule, limit_of(low), limit_of(high)});
           })
      .def("add_constant",
           [](Quadrature& self, const Replay& constant) {
             self.constant = [function = integrand_of(constant)](auto arguments) {
               return function({}, arguments);
             };
           })
      .def_rw("derivatives_by", &Quadrature::derivatives_by)
      .def_rw("derivative_order", &Quadrature::derivative_order)
      .def_rw("estimates_error", &Quadrature::estimates_error)
      .def("plan",
           [](const Quadrature& self, const std::vector<Kind>& kinds, const Options& options) {
             const std::vector<Argument> arguments = arguments_of(kinds);
             return JobPlan{arguments, dynamic::quadrature_plan(self, arguments, options)};
           });
}

}  // namespace

void bind_integration(nb::module_& module) {
  bind_adaptive(module);
  bind_product_rules(module);
}

}  // namespace inlace::python
