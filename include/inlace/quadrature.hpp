#pragma once

#include <cstddef>
#include <numbers>
#include <tuple>
#include <utility>

#include "inlace/detail/quadrature_job.hpp"
#include "inlace/rule.hpp"

namespace inlace {

/// One variable of a product rule. A limit is a number, or a function of the earlier variables and
/// then the arguments.
template <class Low = double, class High = double>
struct Axis {
  Rule rule;
  Low low = 0;
  High high = 1;
};

template <class Low = double, class High = double>
Axis<Low, High> over(Rule rule, Low low = 0, High high = 1) {
  return {std::move(rule), std::move(low), std::move(high)};
}

/// T times the sum over the frequencies 2 pi n T. The temperature is given like a limit.
template <class Temperature>
auto matsubara_sum(std::size_t order, Temperature temperature) {
  return over(Rule::matsubara(order), 0.0, [temperature](const auto&... parameters) {
    return 2 * std::numbers::pi * detail::limit_at(temperature, parameters...);
  });
}

/// 1 / (N a) times the sum over the momenta 2 pi n / (N a). The spacing a is given like a limit.
template <class Spacing>
auto lattice_sum(std::size_t sites, Spacing spacing) {
  return over(Rule::lattice(sites), 0.0, [spacing](const auto&... parameters) {
    return 2 * std::numbers::pi / detail::limit_at(spacing, parameters...);
  });
}

template <class... Each>
struct Axes {
  std::tuple<Each...> each;
};

/// The axes of a product rule, the outermost first.
template <class... Each>
Axes<Each...> axes(Each... each) {
  return {{std::move(each)...}};
}

/// The integral of `function(variables..., inputs[i]...)` by a product rule, for each record i of
/// the arrays among the inputs. Without arrays it is one integral.
template <class Function, class... Each, class... Inputs>
auto quadrature(const Options& options, Function function, Axes<Each...> axes, Inputs&&... inputs) {
  const auto define = [axes = std::move(axes)](dynamic::Integrand integrand, const auto& call) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return dynamic::Quadrature{
          std::move(integrand),
          {{std::get<K>(axes.each).rule, detail::erase_limit<K>(std::get<K>(axes.each).low, call),
            detail::erase_limit<K>(std::get<K>(axes.each).high, call)}...}};
    }
    (std::index_sequence_for<Each...>());
  };
  return QuadratureJob<sizeof...(Each), Function, decltype(define), Inputs...>(
      options, std::move(function), define, std::forward<Inputs>(inputs)...);
}

template <detail::NotOptions Function, class... Each, class... Inputs>
auto quadrature(Function function, Axes<Each...> axes, Inputs&&... inputs) {
  return inlace::quadrature(Options{}, std::move(function), std::move(axes),
                            std::forward<Inputs>(inputs)...);
}

}  // namespace inlace
