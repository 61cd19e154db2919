#include "runtime/trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/recording.hpp"
#include "runtime/factors.hpp"
#include "runtime/reducers.hpp"

namespace inlace::runtime {
namespace {

using dynamic::Argument;
using dynamic::Element;
using dynamic::Role;
using dynamic::Values;
using ir::Op;
using ir::Type;
using math::Real;

ir::Graph& current_graph() { return ir::Recording::current().graph(); }

math::Traced leaf(Op op, Type type, std::uint64_t payload) {
  return ir::traced(current_graph().leaf(op, type, payload));
}

Values receive(const Argument& argument, std::size_t position) {
  if (argument.role == Role::number) {
    const bool is_real = std::holds_alternative<double>(argument.number);
    return {leaf(Op::scalar, is_real ? Type::real : Type::integer, position)};
  }
  const dynamic::ArrayRef& array = argument.array;
  if (array.width < 1 || array.width > dynamic::widest_record) {
    throw InputError(fmt::format("argument {} has {} features per record, and 1 to {} are possible",
                                 position + 1, array.width, dynamic::widest_record));
  }
  if (argument.role == Role::lookup) return {leaf(Op::scalar, Type::integer, position)};
  const auto axis = argument.role == Role::row ? codegen::row_axis : codegen::column_axis;
  return record_at(position, leaf(Op::axis, Type::integer, axis), array.element, array.width);
}

/// Turns the values of the arguments that gradients are wanted by into variables, and lists them.
std::vector<Real> make_variables(const dynamic::Definition& definition,
                                 std::span<const Argument> arguments, std::vector<Values>& values) {
  std::vector<Real> variables;
  for (const std::size_t position : definition.gradient_by) {
    if (position >= arguments.size() || arguments[position].role != Role::row ||
        codegen::type_of(arguments[position].array.element) != Type::real) {
      throw InputError(fmt::format(
          "a gradient is taken by a row array of reals, which argument {} is not", position + 1));
    }
    for (math::Traced& value : values[position]) {
      value = variables.emplace_back(math::detail::variable(Real(value)));
    }
  }
  return variables;
}

void append_gradients(const dynamic::Definition& definition, std::span<const Argument> arguments,
                      std::span<const Real> variables, std::vector<Values>& terms) {
  if (terms.size() != 1 || terms[0].size() != 1 ||
      current_graph()[ir::node_of(terms[0][0])].type != Type::real) {
    throw InputError("a gradient needs a function that returns one real number");
  }
  const std::vector<Real> slopes =
      math::detail::differentiate_reverse(Real(terms[0][0]), variables);
  auto next = slopes.begin();
  for (const std::size_t position : definition.gradient_by) {
    const auto width = static_cast<std::ptrdiff_t>(arguments[position].array.width);
    terms.emplace_back(next, next + width);
    next += width;
  }
}

Geometry::Pair call(const dynamic::Definition& definition, std::span<const Argument> arguments,
                    std::vector<Values> values, const TracedJob& traced) {
  const std::vector<Real> variables = make_variables(definition, arguments, values);
  auto [terms, counts] = traced.geometry ? traced.geometry->record(values, definition.function)
                                         : Geometry::Pair{definition.function(values), true};
  if (definition.skip_self && !traced.job.skips_diagonal) {
    counts = counts && math::Int(leaf(Op::axis, Type::integer, codegen::row_axis)) !=
                           math::Int(leaf(Op::axis, Type::integer, codegen::column_axis));
  }
  if (terms.empty() || std::ranges::any_of(terms, &Values::empty)) {
    throw InputError("the function returned nothing, or an empty vector");
  }
  if (!variables.empty()) append_gradients(definition, arguments, variables, terms);
  return {terms, counts};
}

void add_result(TracedJob& traced, const Values& values) {
  codegen::Job& job = traced.job;
  const ir::Nodes nodes = ir::nodes_of(values);
  const Type type = job.graph[nodes.front()].type;
  for (std::uint32_t component = 0; component < nodes.size(); ++component) {
    if (job.graph[nodes[component]].type != type || type == Type::boolean) {
      throw InputError("the elements of one result must be all Real or all Int");
    }
    job.results.push_back(nodes[component]);
    job.destinations.push_back({static_cast<std::uint32_t>(job.arrays.size()), component});
  }
  const std::size_t width = job.has_shortlist() ? job.fold->shortlist : nodes.size();
  job.arrays.push_back({codegen::element_of(type, job.arithmetic.precision), width});
  traced.results.push_back({type == Type::integer, width});
}

}  // namespace

Values record_at(std::size_t array, math::Traced index, Element element, std::size_t width) {
  if (element == Element::position) return {index};
  Values values;
  for (std::uint32_t component = 0; component < width; ++component) {
    const ir::Load load{static_cast<std::uint32_t>(array), component};
    values.push_back(ir::traced(current_graph().add({Op::load,
                                                     codegen::type_of(element),
                                                     {ir::node_of(index)},
                                                     std::bit_cast<std::uint64_t>(load)})));
  }
  return values;
}

std::vector<Values> receive(codegen::Job& job, std::span<const Argument> arguments) {
  std::vector<Values> values;
  for (const Argument& argument : arguments) {
    job.arrays.push_back({argument.array.element, argument.array.width});
    ir::Recording::current().holds_float.push_back(argument.array.element == Element::f32);
    values.push_back(receive(argument, values.size()));
  }
  return values;
}

Real as_real(math::Traced value) {
  const Type type = current_graph()[ir::node_of(value)].type;
  if (type == Type::boolean) return math::Bool(value);
  return type == Type::real ? Real(value) : Real(math::Int(value));
}

TracedJob trace(const dynamic::Definition& definition, std::span<const Argument> arguments,
                ir::Arithmetic arithmetic) {
  // A skeleton cannot tell where the diagonal is once a list has reordered the points, and it
  // tallies only in the loop that does not look for it.
  const bool hides_diagonal =
      definition.cutoff || definition.reducer == dynamic::Reducer::histogram;
  TracedJob traced{
      {.arithmetic = arithmetic, .skips_diagonal = definition.skip_self && !hides_diagonal}};
  const ir::Recording recording(traced.job.graph);
  const std::vector<Values> values = receive(traced.job, arguments);
  if (definition.cutoff)
    traced.geometry.emplace(*definition.cutoff, definition, arguments, arithmetic.precision);
  auto [results, counts] = call(definition, arguments, values, traced);
  if (definition.reducer != dynamic::Reducer::none) {
    const bool is_sum = definition.reducer == dynamic::Reducer::sum;
    const auto factors = is_sum ? take_factors(results) : std::vector<std::optional<Real>>();
    for (const Values& term : results) traced.terms.push_back(ir::nodes_of(term));
    Reduced reduced = reduce(definition, results, counts);
    traced.job.fold = std::move(reduced.fold);
    results = std::move(reduced.results);
    if (is_sum) apply_factors(factors, results);
  }
  for (const Values& values : results) add_result(traced, values);
  return traced;
}

}  // namespace inlace::runtime

namespace inlace::dynamic {

Values look_up(std::size_t argument, math::Int index, Element element, std::size_t width) {
  const math::Int length(runtime::leaf(ir::Op::scalar, ir::Type::integer, argument));
  return runtime::record_at(argument, math::clamp(index, 0, length - 1), element, width);
}

}  // namespace inlace::dynamic
