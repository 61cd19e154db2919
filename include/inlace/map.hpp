#pragma once

#include <cstdint>

#include "inlace/plan.hpp"

namespace inlace {

/// Keeps map() as a Plan. The inputs only show their kinds.
template <class Function, class... Inputs>
auto map_plan(const Options& options, Function function, const Inputs&... inputs) {
  auto call = detail::first_call(options, dynamic::Role::row, inputs...);
  using Call = decltype(call);
  using Holder = detail::Holder<detail::Returned<Function, Call>, typename Call::Real, std::int64_t,
                                detail::place_of<Call>>;
  return Plan<typename Holder::Type, dynamic::Role::row>(
      detail::trace(function, call, {}, options));
}

template <detail::NotOptions Function, class... Inputs>
auto map_plan(Function function, const Inputs&... inputs) {
  return inlace::map_plan(Options{}, function, inputs...);
}

/// `result[i] = function(inputs[i]...)`, where an input that is a number is the same for every i.
/// The result is an Array if an input lives on a device and a std::vector otherwise, or a tuple of
/// those if the function returns a tuple.
template <class Function, class... Inputs>
auto map(const Options& options, Function function, const Inputs&... inputs) {
  return inlace::map_plan(options, function, inputs...)(inputs...);
}

template <detail::NotOptions Function, class... Inputs>
auto map(Function function, const Inputs&... inputs) {
  return inlace::map(Options{}, function, inputs...);
}

}  // namespace inlace
