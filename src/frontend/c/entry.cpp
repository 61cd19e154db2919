// Calls from a formula or from C++, which pass only numbers and get only numbers back.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "frontend/c/evaluator.hpp"
#include "inlace/math/functions.hpp"

namespace inlace::frontend::c {

using math::Bool;
using math::Real;

/// A parameter as a caller from outside sees it.
struct Evaluator::Port {
  const Variable* parameter;
  const Type* element;
  bool is_array;      ///< or a pointer
  std::size_t count;  ///< of elements; 0 if it is not stated
  bool is_output;

  std::size_t inputs() const { return is_output ? 0 : count * element->cells.size(); }
};

namespace {

/// For an output whose size is not stated.
constexpr std::size_t most_output_cells = 1024;

/// Between overloads, the one that takes the numbers most plainly is meant.
constexpr int cost_of_float = 2;
constexpr int cost_of_output = 8;
constexpr int cost_of_packing = 16;
constexpr int cost_of_other_kind = 32;

const Type* widest_type_of(math::Traced value) {
  if (kind_of(value) == ir::Type::boolean) return types::boolean();
  return kind_of(value) == ir::Type::real ? types::real() : types::integer(8);
}

bool is_real(const Source::Argument& argument) {
  const auto* number = std::get_if<math::Traced>(&argument);
  return number == nullptr || widest_type_of(*number)->is_real();
}

/// Gives the arguments that no other port takes to the first array of unstated size, for choice a
/// const one, and next one that is only read. Returns whether the ports then take exactly
/// `arguments`.
template <class Ports>
bool share_out(Ports& ports, std::size_t arguments) {
  std::size_t taken = 0;
  for (const auto& port : ports) taken += port.inputs();
  const auto is_open_input = [](const auto& port) { return port.count == 0 && !port.is_output; };
  auto open = std::ranges::find_if(ports, is_open_input);
  if (open == ports.end() && taken < arguments) {
    const auto may_take = [](const auto& port) { return port.is_array && port.is_output; };
    open = std::ranges::find_if(
        ports, [&](const auto& port) { return may_take(port) && port.parameter->is_only_read; });
    if (open == ports.end()) open = std::ranges::find_if(ports, may_take);
  }
  if (open != ports.end() && taken < arguments) {
    open->is_output = false;
    if (open->count == 0) open->count = (arguments - taken) / open->element->cells.size();
    taken += open->inputs();
  }
  while (taken > arguments && ports.back().parameter->initialiser != nullptr) {
    taken -= ports.back().inputs();
    ports.pop_back();
  }
  return taken == arguments && std::ranges::none_of(ports, is_open_input);
}

}  // namespace

/// In the function's frame. A template is taken for reals.
std::vector<Evaluator::Port> Evaluator::ports(const Values& template_arguments) {
  const Function& function = *frame_->function;
  if (template_arguments.size() > function.template_parameters.size()) {
    throw Mistake(function.name, "too many arguments are given for this template");
  }
  for (std::size_t k = 0; k < function.template_parameters.size(); ++k) {
    const Variable& parameter = function.template_parameters[k];
    Value argument{types::real()};
    if (parameter.type != nullptr && parameter.initialiser != nullptr)
      argument = evaluate(*parameter.initialiser);
    if (!settle(parameter, k < template_arguments.size() ? template_arguments[k] : argument)) {
      throw Mistake(
          parameter.name,
          fmt::format("give this a value with the function's name, as in {}<...>", function.name));
    }
  }
  std::vector<Port> list;
  for (const Variable& parameter : function.parameters) {
    const TypeName& name = *parameter.type;
    const Type* type = parameter_type(parameter, types::real());
    Port port{&parameter, type, false, 1,
              parameter.is_reference && !parameter.binds_temporaries && !name.is_const};
    if (type->is_pointer()) {
      const bool is_const =
          name.base().is_const || (name.kind == TypeName::Kind::array && name.is_const);
      port = {&parameter, type->element, true, 0, !is_const};
      if (name.kind == TypeName::Kind::array && name.operand != nullptr &&
          name.operand->kind != Expression::Kind::local) {
        port.count = resolve(name)->count;
      }
    }
    if (port.element->is_pointer() || port.element->cells.empty()) {
      throw Mistake(parameter.name, "only another function of the source can give this a value");
    }
    list.push_back(port);
  }
  return list;
}

/// Field by field, without constructors.
void Evaluator::take_fields(const Type* type, std::span<const Value>& inputs,
                            std::vector<Cell>& cells, std::string_view where) {
  if (type->is_array()) {
    for (std::size_t k = 0; k < type->count; ++k) take_fields(type->element, inputs, cells, where);
  } else if (!type->fields.empty()) {
    for (const Type::Field& field : type->fields) take_fields(field.type, inputs, cells, where);
  } else {
    fill(type, inputs, cells, where);
  }
}

/// What to pass for a port. An input takes its numbers off `inputs`.
Value Evaluator::connect(Frame& frame, const Port& port, std::span<const Value>& inputs) {
  const std::string_view name = port.parameter->name;
  if (!port.is_output && !inputs.empty() && inputs.front().type->is_function()) {
    const TypeName& declared = *port.parameter->type;
    if (declared.kind == TypeName::Kind::parameter) {
      frame.slots[declared.slot] = {inputs.front().type};
    } else if (declared.kind != TypeName::Kind::automatic) {
      throw Mistake(name, "this takes numbers, and is given a table or a function");
    }
    return std::exchange(inputs, inputs.subspan(1)).front();
  }
  const std::size_t count =
      port.count > 0 ? port.count
                     : std::max<std::size_t>(1, most_output_cells / port.element->cells.size());
  Value value{port.is_array ? array_of(port.element, static_cast<std::int64_t>(count), name)
                            : port.element};
  if (port.is_output) {
    value.cells = machine_.blank(*value.type, false);
  } else {
    take_fields(value.type, inputs, value.cells, name);
  }
  return in_memory(value, name);
}

Evaluator::Results Evaluator::call_from_outside(const Entry& entry,
                                                std::span<const Source::Argument> arguments) {
  const Callee callee = callee_of(entry);
  const auto cost_in = [&](Frame& /*frame*/) -> std::optional<int> {
    std::vector<Port> list = ports(callee.template_arguments);
    if (!share_out(list, arguments.size())) return {};
    int cost = 0;
    auto next = arguments.begin();
    for (const Port& port : list) {
      if (port.element == types::real(4)) cost += cost_of_float;
      if (port.is_output) {
        cost += cost_of_output;
      } else if (port.is_array || !port.element->is_number()) {
        cost += cost_of_packing;
      } else if (port.element->is_real() != is_real(*next)) {
        cost += cost_of_other_kind;
      }
      next += static_cast<std::ptrdiff_t>(port.inputs());
    }
    return cost;
  };
  const std::string_view where = place_of(callee.overloads);
  std::optional<Candidate> best = best_overload(callee.overloads, where, cost_in);
  if (!best) {
    throw Mistake(where, fmt::format("'{}' cannot be called with {} argument{}", entry.name,
                                     arguments.size(), arguments.size() == 1 ? "" : "s"));
  }
  std::vector<Port> list = ports_in(best->frame, callee.template_arguments);
  share_out(list, arguments.size());
  Values numbers;
  for (const Source::Argument& argument : arguments) {
    const auto* x = std::get_if<math::Traced>(&argument);
    numbers.push_back(x != nullptr
                          ? Value::of({widest_type_of(*x), *x})
                          : function_value({.callback = &std::get<Source::Callback>(argument)}));
  }
  Values passed;
  for (const Port& port : list)
    passed.push_back({port.is_array ? pointer_to(port.element) : port.element});
  specialise(best->frame, callee.overloads, passed);
  return run_from_outside(best->frame, list, numbers);
}

std::vector<Real> Evaluator::basis(const Entry& entry, Real x, std::size_t terms) {
  const Callee callee = callee_of(entry);
  const auto is_x = [](const Port& port) { return port.inputs() == 1 && port.element->is_real(); };
  const auto is_n = [](const Port& port) { return port.inputs() == 1 && port.element->is_whole(); };
  const auto is_out = [](const Port& port) {
    return port.is_array && port.is_output && port.element->is_real();
  };
  const auto cost_in = [&](Frame& /*frame*/) -> std::optional<int> {
    const std::vector<Port> list = ports(callee.template_arguments);
    const auto counts = std::ranges::count_if(list, is_n);
    const auto xs = std::ranges::find_if(list, is_x);
    const bool fits = xs != list.end() && std::ranges::any_of(list, is_out) && counts <= 1 &&
                      std::ssize(list) == 2 + counts;
    if (!fits) return {};
    return (xs->element == types::real() ? 0 : cost_of_float) + (counts == 1 ? 0 : cost_of_output);
  };
  const std::string_view where = place_of(callee.overloads);
  std::optional<Candidate> best = best_overload(callee.overloads, where, cost_in);
  if (!best) {
    throw Mistake(
        where, fmt::format("a basis must be like void {}(real x, real* out, int n)", entry.name));
  }
  std::vector<Port> list = ports_in(best->frame, callee.template_arguments);
  Values numbers;
  for (Port& port : list) {
    if (is_x(port)) numbers.push_back(Value::of({types::real(), x}));
    if (is_n(port)) numbers.push_back(Value::of({types::integer(8), math::Int(terms)}));
    if (is_out(port)) port.count = terms;
  }
  return run_from_outside(best->frame, list, numbers).outputs;
}

/// A plain name means what it does at the end of the file, or else a function of any namespace.
Evaluator::Callee Evaluator::callee_of(const Entry& entry) {
  const Program& program = *outside_.program;
  if (entry.expression == nullptr) {
    return {
        overloads_in(program, entry.name, program.namespaces.find_from(global_scope, entry.name))};
  }
  const Value value = evaluate(*entry.expression);
  if (value.type->is_function()) return callees_.at(value.type);
  if (auto call_operator = members_named(value, "operator()")) return {*std::move(call_operator)};
  throw Mistake(entry.name, fmt::format("'{}' is no function", entry.name));
}

const Function& Evaluator::first_overload(const Entry& entry) {
  const Overloads overloads = callee_of(entry).overloads;
  place_of(overloads);
  return overloads.functions->front();
}

std::vector<Evaluator::Port> Evaluator::ports_in(Frame& frame, const Values& template_arguments) {
  const InFrame inside(*this, frame);
  return ports(template_arguments);
}

std::string_view Evaluator::place_of(const Overloads& overloads) {
  if (overloads.functions != nullptr) return overloads.functions->front().name;
  const Mistake* mistake = overloads.spoiled != nullptr
                               ? overloads.spoiled
                               : Lookup().find(overloads.program->spoiled, overloads.name);
  throw mistake != nullptr
      ? Mistake(*mistake)
      : Mistake(overloads.name, fmt::format("'{}' is not defined here", overloads.name));
}

Evaluator::Results Evaluator::run_from_outside(Frame& frame, std::span<const Port> ports,
                                               std::span<const Value> inputs) {
  const std::string_view name = frame.function->name;
  Values arguments;
  for (const Port& port : ports) arguments.push_back(connect(frame, port, inputs));
  Value returned = run(frame, arguments, name);
  if (returned.place) returned = read(returned, name);
  if (returned.type->is_pointer()) throw Mistake(name, "a pointer cannot be a result");
  if (machine_.undefined) throw Mistake(*machine_.undefined);

  Results results{reals_of(returned.cells, returned.type)};
  for (std::size_t k = 0; k < ports.size(); ++k) {
    const Port& port = ports[k];
    if (!port.is_output) continue;
    std::vector<Cell> cells = machine_.load(*arguments[k].place, *arguments[k].type, name);
    const auto is_unset = [](const Cell& cell) { return surely_not(Bool(cell.is_set)); };
    while (port.count == 0 && !cells.empty() && is_unset(cells.back())) cells.pop_back();
    if (const auto unset = std::ranges::find_if(cells, is_unset); unset != cells.end()) {
      const std::string_view output = port.parameter->name;
      const std::string element = port.is_array ? fmt::format("[{}]", unset - cells.begin()) : "";
      throw Mistake(output, fmt::format("'{}' leaves {}{} unset", name, output, element));
    }
    std::ranges::copy(reals_of(cells, port.element), std::back_inserter(results.outputs));
  }
  return results;
}

/// NaN, with derivatives of NaN, where a cell is unset or the run has met a fault.
std::vector<Real> Evaluator::reals_of(std::span<const Cell> cells, const Type* element) const {
  const Bool has_fault(machine_.flow.cells[Machine::fault_cell].value);
  std::vector<Real> reals;
  for (const Cell& cell : cells) {
    const Type* type = element->is_number() ? element : widest_type_of(cell.value);
    const Real value(converted({type, cell.value}, types::real()).value);
    reals.push_back(value * select(has_fault || !Bool(cell.is_set), NAN, 1.0));
  }
  return reals;
}

}  // namespace inlace::frontend::c
