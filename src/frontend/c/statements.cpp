#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"

namespace inlace::frontend::c {

void Evaluator::execute(const Statement& statement) {
  const Nesting nesting = enter(statement.text);
  switch (statement.kind) {
    case Statement::Kind::block:
    case Statement::Kind::label:
      return execute_all(statement.bodies);
    case Statement::Kind::expression:
      return perform(*statement.expressions[0]);
    case Statement::Kind::declaration:
      for (const Variable& variable : statement.variables) declare(variable);
      return;
    case Statement::Kind::choice:
      return choice(statement);
    case Statement::Kind::while_loop:
    case Statement::Kind::do_loop:
      return loop(statement);
    case Statement::Kind::dispatch:
      return dispatch(statement);
    case Statement::Kind::leave:
      return frame_->breaks.push_back(machine_.suspend());
    case Statement::Kind::next_turn:
      return frame_->continues.push_back(machine_.suspend());
    case Statement::Kind::give_back:
      return give_back(statement);
  }
}

void Evaluator::execute_all(std::span<const Statement* const> statements) {
  const std::size_t mark = machine_.mark();
  for (const Statement* statement : statements) {
    if (!machine_.flow.is_live) break;
    execute(*statement);
  }
  machine_.release(mark);
}

void Evaluator::perform(const Expression& expression) {
  const std::size_t mark = machine_.mark();
  evaluate(expression);
  machine_.release(mark);
}

void Evaluator::declare(const Variable& variable) {
  // An earlier turn's variable must not show through in this one's initialiser.
  frame_->slots[variable.slot] = {};
  Value value = variable.is_static ? constant(variable) : initial_value(variable);
  const auto is_known = [](const Cell& cell) {
    return cell.object == no_object && known(cell.value) && surely(math::Bool(cell.is_set));
  };
  // A table is no less one for standing in a function.
  if (!value.place && variable.type->is_const && value.cells.size() > 1 &&
      std::ranges::all_of(value.cells, is_known)) {
    value = {value.type, {}, machine_.allocate_constant(value.cells, variable.name)};
  }
  value = in_memory(std::move(value), variable.name);
  const Value declared = qualifiers_of(*variable.type);
  value.is_const |= declared.is_const;
  const bool is_binding =
      variable.initialiser != nullptr && variable.initialiser->kind == Expression::Kind::part;
  value.is_reference = (variable.is_reference && !is_binding) || declared.is_reference;
  frame_->slots[variable.slot] = std::move(value);
}

void Evaluator::choice(const Statement& statement) {
  std::vector<Flow> finished;
  for (std::size_t k = 0; k < statement.bodies.size() && machine_.flow.is_live; ++k) {
    Flow rest;
    if (k < statement.expressions.size()) rest = machine_.split(test(*statement.expressions[k]));
    execute(*statement.bodies[k]);
    finished.push_back(std::exchange(machine_.flow, std::move(rest)));
  }
  machine_.join(finished);
}

void Evaluator::dispatch(const Statement& statement) {
  const Expression& subject = *statement.expressions[0];
  const Number value = number(evaluate_alone(subject), subject.text);
  if (!value.type->is_whole()) throw Mistake(subject.text, "a switch needs an integer");

  std::vector<math::Bool> matches;
  for (const Statement* label : statement.bodies) {
    if (label->expressions.empty()) {
      matches.emplace_back(false);
      continue;
    }
    const Number wanted{types::integer(8),
                        math::Int(known_whole(*label->expressions[0], "a case"))};
    matches.emplace_back(operate("==", value, converted(wanted, promoted(value.type))).value);
  }
  std::vector<Flow> entries;
  entries.reserve(matches.size());
  for (const math::Bool matched : matches) entries.push_back(machine_.split(!matched));
  Flow unmatched = machine_.suspend();

  std::vector<Flow> outer_breaks = std::exchange(frame_->breaks, {});
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const Statement& label = *statement.bodies[k];
    machine_.join(label.expressions.empty() ? std::exchange(unmatched, {}) : std::move(entries[k]));
    execute(label);
  }
  machine_.join(std::move(unmatched));
  machine_.join(frame_->breaks);
  frame_->breaks = std::move(outer_breaks);
}

void Evaluator::give_back(const Statement& statement) {
  Value& result = frame_->result;
  const std::string_view where = statement.text;
  Value value{types::nothing()};
  if (!statement.expressions.empty()) {
    const Expression& given = *statement.expressions[0];
    value = frame_->function->returns_reference ? address_of(given) : evaluate_alone(given);
  }
  if (frame_->is_deducing) {
    if (result.type != nullptr && !interchangeable(result.type, value.type)) {
      throw Mistake(
          where,
          fmt::format("this returns {}, and an earlier line {}; name the type in place of 'auto'",
                      value.type->name, result.type->name));
    }
    const bool is_certain =
        frame_->returns.empty() &&
        (machine_.flow.path == frame_->path || &statement == frame_->function->body->bodies.back());
    // Without cells it tells run_body() to start again with a place for the result.
    if (!is_certain) value.cells.clear();
    result = std::move(value);
    return frame_->returns.push_back(machine_.suspend());
  }
  if ((value.type == types::nothing()) != (result.type == types::nothing())) {
    throw Mistake(where, fmt::format("'{}' must return {}", frame_->function->name,
                                     result.place ? result.type->name : "nothing"));
  }
  if (result.place) {
    machine_.store(*result.place, *result.type, convert(value, result.type, where).cells, where);
  }
  frame_->returns.push_back(machine_.suspend());
}

}  // namespace inlace::frontend::c
