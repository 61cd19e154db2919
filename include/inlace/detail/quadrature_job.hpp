#pragma once

// Turns a typed product rule into a dynamic::Quadrature, and chooses the types of its results.

#include <cstddef>
#include <tuple>
#include <utility>

#include "inlace/complex.hpp"
#include "inlace/dynamic_quadrature.hpp"
#include "inlace/interpolator.hpp"
#include "inlace/plan.hpp"

namespace inlace {

// What a quadrature's plan gives. Results come in blocks of the integrand's type, in one tuple.

/// The integral alone.
struct Integral {
  static constexpr std::size_t blocks = 1;
  static void define(dynamic::Quadrature& /*quadrature*/) {}
};

/// The integral; its derivative by each input at `Positions`; and at order 2 the upper triangle of
/// its second derivatives, row by row.
template <int Order, std::size_t... Positions>
struct WithDerivatives {
  static_assert((Order == 1 || Order == 2) && sizeof...(Positions) > 0,
                "write the order, 1 or 2, and then the positions of the parameters");
  static constexpr std::size_t count = sizeof...(Positions);
  static constexpr std::size_t blocks = 1 + count + (Order - 1) * count * (count + 1) / 2;
  static void define(dynamic::Quadrature& quadrature) {
    quadrature.derivatives_by = {Positions...};
    quadrature.derivative_order = Order;
  }
};

/// What `Wanted` gives, and then the estimated error of each part.
template <class Wanted = Integral>
struct WithError {
  static constexpr std::size_t blocks = 2 * Wanted::blocks;
  static void define(dynamic::Quadrature& quadrature) {
    Wanted::define(quadrature);
    quadrature.estimates_error = true;
  }
};

namespace detail {

template <class Limit, class... Parameters>
math::Real limit_at(const Limit& limit, const Parameters&... parameters) {
  if constexpr (math::Number<Limit>) {
    return limit;
  } else {
    static_assert(std::is_invocable_v<const Limit&, const Parameters&...>,
                  "a limit is a number, or a function of the earlier variables and all arguments");
    return limit(parameters...);
  }
}

template <std::size_t Count, class Call>
auto variables_and_parameters(std::span<const math::Real> variables, const Call& call,
                              std::span<const dynamic::Values> arguments) {
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return std::tuple_cat(std::make_tuple(variables[K]...), call.parameters(arguments));
  }
  (std::make_index_sequence<Count>());
}

/// The result refers to the limit and the call.
template <std::size_t Earlier, class Limit, class Call>
dynamic::Limit erase_limit(const Limit& limit, const Call& call) {
  return [&](std::span<const math::Real> earlier, std::span<const dynamic::Values> arguments) {
    return std::apply([&](const auto&... each) { return limit_at(limit, each...); },
                      variables_and_parameters<Earlier>(earlier, call, arguments));
  };
}

template <class T>
inline constexpr bool gives_rows = !math::Number<T> && !std::same_as<T, Interpolator>;
template <class Source>
inline constexpr bool gives_rows<Lookup<Source>> = false;

template <class Block, std::size_t Count>
struct Repeated {
  using Parts = std::conditional_t<is_tuple<Block>, Block, std::tuple<Block>>;
  template <std::size_t... K>
  static auto join(std::index_sequence<K...>)
      -> decltype(std::tuple_cat((static_cast<void>(K), std::declval<Parts>())...));
  using Type =
      std::conditional_t<Count == 1, Block, decltype(join(std::make_index_sequence<Count>()))>;
};

}  // namespace detail

/// An integrand with its axes and inputs, waiting to be told what to give. quadrature() and
/// momentum_integral() make one. Results are as map() gives them, or one value on the host if no
/// input is an array.
template <std::size_t Variables, class Function, class Define, class... Inputs>
class [[nodiscard]] QuadratureJob {
 public:
  QuadratureJob(Options options, Function function, const Define& define, Inputs&&... inputs)
      : options_(std::move(options)),
        function_(std::move(function)),
        define_(std::move(define)),
        inputs_(std::forward<Inputs>(inputs)...) {}

  /// Keeps the job as a Plan, to be called with inputs like this one's.
  template <class Wanted = Integral>
  auto plan(Wanted /*wanted*/ = {}) const {
    constexpr auto role = dynamic::Role::row;
    const auto call = std::apply(
        [&](const auto&... inputs) { return detail::first_call(options_, role, inputs...); },
        inputs_);
    using Call = std::remove_const_t<decltype(call)>;
    const auto evaluate = [&](std::span<const math::Real> variables,
                              std::span<const dynamic::Values> arguments) {
      auto parameters = detail::variables_and_parameters<Variables>(variables, call, arguments);
      return std::apply(function_, parameters);
    };
    dynamic::Quadrature quadrature =
        define_([&](auto variables,
                    auto arguments) { return detail::results_of(evaluate(variables, arguments)); },
                call);
    Wanted::define(quadrature);

    constexpr bool has_rows = (detail::gives_rows<std::remove_cvref_t<Inputs>> || ...);
    using Real = typename Call::Real;
    using Block =
        typename detail::Holder<decltype(evaluate({}, {})), Real, Real,
                                has_rows ? detail::place_of<Call> : detail::Place::single>::Type;
    return Plan<typename detail::Repeated<Block, Wanted::blocks>::Type, role>(
        dynamic::quadrature_plan(quadrature, call.arguments, options_));
  }

  template <class Wanted>
  auto run(Wanted wanted) const {
    return std::apply(plan(wanted), inputs_);
  }

  auto value() const { return run(Integral()); }
  auto with_error() const { return run(WithError<>()); }
  template <int Order, std::size_t... Positions>
  auto with_derivatives() const {
    return run(WithDerivatives<Order, Positions...>());
  }

 private:
  Options options_;
  Function function_;
  Define define_;
  std::tuple<Inputs...> inputs_;
};

}  // namespace inlace
