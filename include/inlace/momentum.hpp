#pragma once

// Loop integrals of field theory, as the functional renormalisation group has them. A kernel is a
// struct with two member templates, static or not: kernel() is integrated, and constant() is added.

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "inlace/detail/quadrature_job.hpp"
#include "inlace/source.hpp"

namespace inlace {

using dynamic::MomentumSpace;

/// A kernel may declare k and T with these types in place of `auto`. They are Reals, but only the
/// first argument converts to the one and the second to the other, so a kernel that takes its
/// arguments in another order does not compile.
struct RunningScale : math::Real {
  explicit RunningScale(math::Real k) : Real(k) {}
};
struct Temperature : math::Real {
  explicit Temperature(math::Real temperature) : Real(temperature) {}
};

/// A kernel that is a class of a Source, as DiFfRG generates them. It takes its arguments in its
/// own order, and their names tell which are k and T.
class FlowKernel {
 public:
  /// As in `FlowKernel(source, "ZA_kernel<DiFfRG::LitimRegulator<>>")`. Throws InputError.
  FlowKernel(const Source& source, std::string_view name);

  const Source::Function& kernel() const { return kernel_; }
  const Source::Function& constant() const { return constant_; }

  /// The positions of k and, if `is_thermal`, of T among the inputs. Throws InputError unless the
  /// kernel has these, and takes that many angles and inputs.
  std::vector<std::size_t> scales(int angles, bool is_thermal, std::size_t inputs) const;

 private:
  std::string name_;
  Source::Function kernel_;
  Source::Function constant_;
};

namespace detail {

/// Calls a member of a kernel, whose parameter `First` is k.
template <std::size_t First, bool IsThermal, class Member, class... Parameters>
auto call_with_scales(const Member& member, const Parameters&... parameters) {
  const auto typed = [&]<std::size_t K>(const auto& parameter) -> decltype(auto) {
    if constexpr (K == First) {
      return RunningScale(parameter);
    } else if constexpr (IsThermal && K == First + 1) {
      return Temperature(parameter);
    } else {
      return parameter;
    }
  };
  // Plain Reals first, for a kernel whose parameters are all of one template type.
  if constexpr (std::is_invocable_v<const Member&, const Parameters&...>) {
    return member(parameters...);
  } else {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      static_assert(
          std::is_invocable_v<const Member&, decltype(typed.template operator()<K>(parameters))...>,
          "after its variables a kernel takes k, then T if there is one, then the other inputs, "
          "and so does its constant; each is auto, and not double");
      return member(typed.template operator()<K>(parameters)...);
    }
    (std::index_sequence_for<Parameters...>());
  }
}

template <int Angles, bool IsThermal, class Kernel, class... Inputs>
auto momentum_job(const Options& options, const MomentumSpace& space, const Kernel& flow,
                  Inputs&&... inputs) {
  static_assert(Angles >= 0 && Angles <= 3, "a momentum integral has 0 to 3 angles");
  auto integrand = [flow](const auto&... parameters) {
    const auto kernel = [&](const auto&... each) -> decltype(flow.kernel(each...)) {
      return flow.kernel(each...);
    };
    return call_with_scales<1 + Angles + IsThermal, IsThermal>(kernel, parameters...);
  };
  const auto constant = [flow](const auto&... parameters) {
    const auto member = [&](const auto&... each) -> decltype(flow.constant(each...)) {
      return flow.constant(each...);
    };
    return results_of(call_with_scales<0, IsThermal>(member, parameters...));
  };
  const auto define = [space, constant](dynamic::Integrand kernel, const auto& call) {
    dynamic::Quadrature quadrature =
        dynamic::momentum_quadrature(space, Angles, IsThermal, std::move(kernel));
    quadrature.constant = [&](std::span<const dynamic::Values> arguments) {
      return std::apply(constant, call.parameters(arguments));
    };
    return quadrature;
  };
  return QuadratureJob<1 + Angles + IsThermal, decltype(integrand), decltype(define), Inputs...>(
      options, std::move(integrand), define, std::forward<Inputs>(inputs)...);
}

/// Makes the axes take k and T from these arguments, and not from the first two.
void move_scales(dynamic::Quadrature& quadrature, const std::vector<std::size_t>& positions);

template <int Angles, bool IsThermal, class... Inputs>
auto flow_job(const Options& options, const MomentumSpace& space, const FlowKernel& flow,
              Inputs&&... inputs) {
  auto integrand = [flow](const auto&... parameters) { return flow.kernel()(parameters...); };
  const auto define = [space, flow, scales = flow.scales(Angles, IsThermal, sizeof...(Inputs))](
                          dynamic::Integrand kernel, const auto& call) {
    dynamic::Quadrature quadrature =
        dynamic::momentum_quadrature(space, Angles, IsThermal, std::move(kernel));
    move_scales(quadrature, scales);
    quadrature.constant = [&](std::span<const dynamic::Values> arguments) {
      return results_of(std::apply(flow.constant(), call.parameters(arguments)));
    };
    return quadrature;
  };
  return QuadratureJob<1 + Angles + IsThermal, decltype(integrand), decltype(define), Inputs...>(
      options, std::move(integrand), define, std::forward<Inputs>(inputs)...);
}

}  // namespace detail

/// `constant(k, inputs...)` plus the integral of `kernel(q, angles..., k, inputs...)` over
/// d^dq / (2 pi)^d. The angles are cosines, but the second of 3 dimensions and the third of 4 is
/// the azimuth. The inputs, k included, are as for quadrature().
template <int Angles, class Kernel, class Scale, class... Inputs>
requires(!std::same_as<Kernel, FlowKernel>) auto momentum_integral(const Options& options,
                                                                   const MomentumSpace& space,
                                                                   const Kernel& kernel, Scale&& k,
                                                                   Inputs&&... inputs) {
  return detail::momentum_job<Angles, false>(options, space, kernel, std::forward<Scale>(k),
                                             std::forward<Inputs>(inputs)...);
}

/// The same at a temperature T, where one dimension is a sum over the frequencies 2 pi n T, or at
/// T = 0 an integral. It calls `kernel(q, angles..., frequency, k, T, inputs...)` and
/// `constant(k, T, inputs...)`.
template <int Angles, class Kernel, class... Inputs>
requires(!std::same_as<Kernel, FlowKernel>) auto thermal_integral(const Options& options,
                                                                  const MomentumSpace& space,
                                                                  const Kernel& kernel, double k,
                                                                  double temperature,
                                                                  Inputs&&... inputs) {
  return detail::momentum_job<Angles, true>(options, space, kernel, +k, +temperature,
                                            std::forward<Inputs>(inputs)...);
}

/// Both for a kernel of a Source, with all the inputs in its order.
template <int Angles, class... Inputs>
auto momentum_integral(const Options& options, const MomentumSpace& space, const FlowKernel& kernel,
                       Inputs&&... inputs) {
  return detail::flow_job<Angles, false>(options, space, kernel, std::forward<Inputs>(inputs)...);
}
template <int Angles, class... Inputs>
auto thermal_integral(const Options& options, const MomentumSpace& space, const FlowKernel& kernel,
                      Inputs&&... inputs) {
  return detail::flow_job<Angles, true>(options, space, kernel, std::forward<Inputs>(inputs)...);
}

/// The smallest power of 1.15 beyond which a regulator's flow is negligible: the integral of
/// x dot(x) / (x + regulator(x)) changes by less than `tolerance` of itself from there to twice as
/// far, and from twice to ten times. Both functions are of x = q^2 at k = 1. Throws InputError if
/// the flow does not die away.
double x_extent_of(const std::function<double(double)>& regulator,
                   const std::function<double(double)>& dot, double tolerance = 1e-5);

}  // namespace inlace
