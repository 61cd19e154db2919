#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"
#include "ir/recording.hpp"

namespace inlace::frontend::c {
namespace {

using math::Bool;
using math::Int;

Value from_operator(Value value) {
  value.is_int_to_c = !value.place;
  return value;
}

bool takes_references(const Program& program, std::string_view name) {
  const auto found = program.functions.find(name);
  if (found == program.functions.end()) return name == "swap";
  return std::ranges::any_of(found->second, [](const Function& function) {
    return std::ranges::any_of(function.parameters, &Variable::is_reference);
  });
}

}  // namespace

Value Evaluator::evaluate(const Expression& expression) {
  const Nesting nesting = enter(expression.text);
  switch (expression.kind) {
    case Expression::Kind::list:
      return {.type = types::list(), .items = evaluate_operands(expression)};
    case Expression::Kind::construct:
      return construct(resolve(*expression.type), evaluate_operands(expression), expression.text);
    case Expression::Kind::call:
      return call(expression, evaluate_operands(expression), template_arguments_of(expression));
    case Expression::Kind::invoke: {
      const Values operands = evaluate_operands(expression);
      return invoke(operands.front(), {operands.begin() + 1, operands.end()}, expression.text);
    }
    case Expression::Kind::reference_cast:
      return reference_cast(expression);
    case Expression::Kind::designated: {
      Value item = read(evaluate(*expression.operands[0]), expression.text);
      item.designator = expression.text;
      return item;
    }
    case Expression::Kind::lambda:
      return closure(expression);
    case Expression::Kind::part:
      return part(expression);
    case Expression::Kind::end_of_range:
      return end_of_range(expression);
    case Expression::Kind::prefix:
      return from_operator(prefix(expression));
    case Expression::Kind::postfix:
      return increment(expression.text, evaluate(*expression.operands[0]), true);
    case Expression::Kind::chain:
      return from_operator(chain(expression));
    case Expression::Kind::assignment:
      return assignment(expression);
    case Expression::Kind::conditional:
      return from_operator(conditional(expression));
    case Expression::Kind::index:
      return index(expression, false);
    case Expression::Kind::member:
      return member(expression);
    case Expression::Kind::size_of:
      return size_of(expression);
    default:
      return leaf(expression);
  }
}

Values Evaluator::evaluate_operands(const Expression& expression) {
  // A function may want a place for a reference. The items of a list are read in their order,
  // unless the order cannot matter.
  const bool keeps_places = expression.kind != Expression::Kind::list ||
                            std::ranges::all_of(expression.operands, [](const Expression* operand) {
                              return operand->kind == Expression::Kind::local;
                            });
  const auto may_bind = [&] {
    return expression.kind == Expression::Kind::invoke ||
           (expression.kind == Expression::Kind::call &&
            takes_references(*frame_->program, expression.text));
  };
  Values values;
  values.reserve(expression.operands.size());
  for (const Expression* operand : expression.operands) {
    const bool is_choice = operand->kind == Expression::Kind::conditional;
    Value value = is_choice && may_bind() ? lvalue(*operand) : evaluate(*operand);
    const bool keeps_place = keeps_places || !value.place;
    values.push_back(keeps_place ? std::move(value) : read(std::move(value), operand->text));
  }
  return values;
}

Value Evaluator::evaluate_alone(const Expression& expression) {
  const std::size_t mark = machine_.mark();
  Value value = read(evaluate(expression), expression.text);
  machine_.release(mark);
  return value;
}

Bool Evaluator::test(const Expression& condition) {
  const std::size_t mark = machine_.mark();
  const Bool holds = truth(operand(evaluate(condition), condition.text), condition.text);
  machine_.release(mark);
  return holds;
}

Value Evaluator::leaf(const Expression& expression) {
  if (expression.kind == Expression::Kind::global) return global(expression);
  if (expression.kind == Expression::Kind::own_member) return own_member(expression);
  if (expression.kind == Expression::Kind::self) {
    const Value& self = frame_->self;
    if (!self.place) throw Mistake(expression.text, "there is no object here");
    return {pointer_to(self.type), {self.place->as_pointer()}, {}, {}, self.is_const};
  }
  if (expression.kind == Expression::Kind::local) {
    const Value& variable = frame_->slots[expression.slot];
    machine_.count(variable.cells.size() / 4);
    if (variable.type != nullptr) return variable;
    throw Mistake(expression.text,
                  fmt::format("'{}' is read before it is given a value", expression.text));
  }
  if (expression.kind == Expression::Kind::type) return qualified(*expression.type);
  const Type* type = resolve(*expression.type);
  ir::Graph& graph = ir::Recording::current().graph();
  return Value::of({type, ir::traced(graph.leaf(ir::Op::literal, type->cells.front(),
                                                expression.literal.bits))});
}

Value Evaluator::prefix(const Expression& expression) {
  const std::string_view symbol = expression.text;
  const Expression& inner = *expression.operands[0];
  const bool is_address = symbol == "&";
  Value value =
      is_address && inner.kind == Expression::Kind::index ? index(inner, true) : evaluate(inner);
  if (value.type->is_function() && (is_address || symbol == "*")) return value;
  if (is_address) {
    value = value.at_origin();
    if (!value.place) throw Mistake(symbol, "only a variable or a part of one has an address");
    const bool is_start = inner.kind == Expression::Kind::index && inner.operands[1]->text == "0";
    return {.type = pointer_to(value.type),
            .cells = {value.place->as_pointer()},
            .is_const = value.is_const,
            .points_to_one = !is_start && !value.type->is_array()};
  }
  if (symbol == "++" || symbol == "--") return increment(symbol, value, false);
  value = operand(std::move(value), inner.text);
  if (symbol != "*" && symbol != "->") return unary(symbol, value);
  std::optional<Value> result = overloaded(symbol, {value}, symbol);
  if (result && symbol == "*") return *std::move(result);
  return pointed_to(result ? read(*result, symbol) : value, symbol);
}

/// sizeof(a) / sizeof(a[0]), if the chain starts so. That needs no size.
std::optional<Value> Evaluator::count_of_elements(const Expression& chain) {
  const auto sized = [&](std::size_t k) { return type_of(*chain.operands[k]->operands[0]); };
  if (chain.operators[0] != "/" || chain.operands[0]->kind != Expression::Kind::size_of ||
      chain.operands[1]->kind != Expression::Kind::size_of) {
    return {};
  }
  const Type* array = sized(0);
  if (!array->is_array() || array->element != sized(1)) return {};
  return Value::of({types::integer(8, true), Int(array->count)});
}

Value Evaluator::chain(const Expression& expression) {
  const std::optional<Value> count = count_of_elements(expression);
  Value left = count ? *count : evaluate(*expression.operands[0]);
  for (std::size_t k = count ? 1 : 0; k < expression.operators.size(); ++k) {
    const std::string_view symbol = expression.operators[k];
    const Expression& right = *expression.operands[k + 1];
    if (symbol == ",") {
      left = evaluate(right);
      continue;
    }
    Value first = operand(left, expression.operands[k]->text);
    if (symbol == "&&" || symbol == "||") {
      left = short_circuit(symbol, std::move(first), right);
      continue;
    }
    Value second = evaluate(right);
    // An overloaded operator may take either by reference.
    left = first.type->is_record() || second.type->is_record()
               ? binary(symbol, left, second, symbol)
               : binary(symbol, first, operand(std::move(second), right.text), symbol);
  }
  return left;
}

Value Evaluator::short_circuit(std::string_view symbol, Value left, const Expression& right) {
  const Bool first = truth(std::move(left), symbol);
  const bool is_and = symbol == "&&";
  const PathId path = machine_.flow.path;
  Flow settled = machine_.split(is_and ? first : !first);
  const Bool second = machine_.flow.is_live ? test(right) : first;
  machine_.join(std::move(settled));
  machine_.flow.path = path;
  return Value::of({types::boolean(), is_and ? first && second : first || second});
}

Value Evaluator::conditional(const Expression& expression) {
  const Bool condition = test(*expression.operands[0]);
  const Expression& if_true = *expression.operands[1];
  const Expression& if_false = *expression.operands[2];
  if (known(condition)) {
    // The side not taken still has its say in the type: (1 ? 1 : 2.0) / 2 is 0.5.
    Value taken = evaluate_alone(surely(condition) ? if_true : if_false);
    if (!taken.type->is_whole()) return taken;
    const Type* other = type_of(surely(condition) ? if_false : if_true);
    return other->is_number()
               ? chosen(true, taken, {other, machine_.blank(*other, true)}, expression.text)
               : taken;
  }
  Flow otherwise = machine_.split(condition);
  const Value first = evaluate_alone(if_true);
  std::swap(otherwise, machine_.flow);
  const Value second = evaluate_alone(if_false);
  machine_.join(std::move(otherwise));
  return chosen(condition, first, second, expression.text);
}

Value Evaluator::assignment(const Expression& expression) {
  const std::string_view symbol = expression.text;
  const Value given = evaluate(*expression.operands[1]);
  Value value = operand(given, expression.operands[1]->text);
  const Value target = lvalue(*expression.operands[0]);
  // A parameter would see the old value or the new, as it is a copy or a reference.
  if (target.type->is_class() && given.type->is_number() &&
      read(given, symbol).cells != value.cells) {
    throw Mistake(symbol, "the left side changes the right side; write two statements");
  }
  if (auto result = overloaded(symbol, {target, given}, symbol)) return *std::move(result);
  if (symbol == "=") return assign(target, std::move(value), symbol);
  const Value old = operand(target, expression.operands[0]->text);
  return assign(target, binary(symbol.substr(0, symbol.size() - 1), old, value, symbol), symbol);
}

Value Evaluator::index(const Expression& expression, bool may_be_past_end) {
  const std::string_view where = expression.text;
  Value base = lvalue(*expression.operands[0]);
  const Expression& inside = *expression.operands[1];
  if (base.type->is_class()) {
    const Values operands{base, evaluate(inside)};
    if (auto element = overloaded("[]", operands, where)) return *std::move(element);
    fail_call("operator[]", where, {operands[1]});
  }
  const Number position = number(evaluate(inside), inside.text);
  if (!position.type->is_whole()) throw Mistake(where, "an index must be an integer");
  const Int k(converted(position, types::integer(8)).value);
  if (!base.type->is_array()) {
    base = pointed_to(read(std::move(base), expression.operands[0]->text), where);
    return {base.type, {}, base.place->plus(k, base.type->cells.size()), {}, base.is_const};
  }
  base = in_memory(std::move(base), where);
  const std::size_t count = base.type->count;
  machine_.require(k >= 0 && k < count + (may_be_past_end ? 1 : 0), inside.text, [&] {
    return fmt::format("element {} is outside '{}', which has {}", known(k).value_or(0),
                       machine_.name_of(base.place->object), count);
  });
  const Type* element = base.type->element;
  return {element, {}, base.place->plus(k, element->cells.size()), {}, base.is_const};
}

Value Evaluator::member(const Expression& expression) {
  const Value owner = lvalue(*expression.operands[0]);
  const std::string_view name = expression.text;
  if (owner.type->is_vector()) return swizzle(owner, name);
  if (auto found = member_of(owner, expression)) return *std::move(found);
  throw Mistake(name, fmt::format("{} has no member '{}'", owner.type->name, name));
}

Value Evaluator::reference_cast(const Expression& expression) {
  const std::string_view where = expression.text;
  const Value to = qualified(*expression.type);
  const Value object = in_memory(lvalue(*expression.operands[0]), where);
  const Value pointer{pointer_to(object.type), {object.place->as_pointer()}};
  Value cast = pointed_to(convert(pointer, pointer_to(to.type), where), where);
  cast.is_const = to.is_const;
  return cast;
}

Value Evaluator::part(const Expression& expression) {
  Value whole = evaluate(*expression.operands[0]);
  const auto is_array_of_std = [](const Type* type) {
    return type->is_class() && type->record->program->is_built_in && type->record->name == "array";
  };
  if (is_array_of_std(whole.type)) whole = field_of(whole, whole.type->fields.front());
  const Type* type = whole.type;
  const std::size_t k = expression.slot;
  if (k < type->fields.size()) return field_of(whole, type->fields[k]);
  if (!type->is_array() || k >= type->count) {
    throw Mistake(expression.text, fmt::format("{} has no part for this name", type->name));
  }
  return field_of(whole, {{}, type->element, k * type->element->cells.size()});
}

Value Evaluator::end_of_range(const Expression& expression) {
  const std::string_view where = expression.text;
  const Value range = evaluate(*expression.operands[0]);
  if (range.type->is_array()) {
    const Number length{types::integer(8), Int(expression.slot * range.type->count)};
    return on_pointers("+", read(range, where), Value::of(length), where);
  }
  const auto members = members_named(range, expression.slot == 0 ? "begin" : "end");
  if (!members) throw Mistake(where, fmt::format("{} has no begin() and end()", range.type->name));
  return invoke(function_value({*members}), {}, where);
}

/// Like evaluate(), but `c ? a : b` between two variables gives their place, and no copy.
Value Evaluator::lvalue(const Expression& expression) {
  if (expression.kind != Expression::Kind::conditional) return evaluate(expression).at_origin();
  const Nesting nesting = enter(expression.text);
  const Value a = probe(*expression.operands[1]);
  const Value b = a.place ? probe(*expression.operands[2]) : Value();
  if (!a.place || !b.place || a.type != b.type) return evaluate(expression);
  return open_probes_ > 0 ? a : pointed_to(address_of(expression), expression.text);
}

/// A pointer to what a function returns by reference.
Value Evaluator::address_of(const Expression& expression) {
  const Nesting nesting = enter(expression.text);
  if (expression.kind != Expression::Kind::conditional) {
    const std::size_t mark = machine_.mark();
    const Value value = lvalue(expression);
    machine_.release(mark);
    if (!value.place) throw Mistake(expression.text, "this returns a reference to a temporary");
    return {pointer_to(value.type), {value.place->as_pointer()}, {}, {}, value.is_const};
  }
  const Bool condition = test(*expression.operands[0]);
  if (known(condition)) return address_of(*expression.operands[surely(condition) ? 1 : 2]);
  Flow otherwise = machine_.split(condition);
  const Value first = address_of(*expression.operands[1]);
  std::swap(otherwise, machine_.flow);
  const Value second = address_of(*expression.operands[2]);
  machine_.join(std::move(otherwise));
  return chosen(condition, first, second, expression.text);
}

Value Evaluator::size_of(const Expression& expression) {
  const Type* type = type_of(*expression.operands[0]);
  if (!type->has_known_size) {
    throw Mistake(expression.text, fmt::format("the size of {} is not known", type->name));
  }
  return Value::of({types::integer(8, true), Int(type->bytes)});
}

/// Evaluates it and forgets the effects.
Value Evaluator::probe(const Expression& expression) {
  const Nesting probing(open_probes_);
  const Attempt attempt = begin_attempt();
  const std::size_t mark = machine_.mark();
  Value value = lvalue(expression);
  machine_.release(mark);
  discard(attempt);
  return value;
}

}  // namespace inlace::frontend::c
