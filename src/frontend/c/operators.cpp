// What operators do with operands that have been evaluated.

#include <fmt/core.h>

#include <utility>

#include "frontend/c/evaluator.hpp"
#include "frontend/c/scanner.hpp"
#include "inlace/math/functions.hpp"

namespace inlace::frontend::c {
namespace {

using math::Bool;
using math::Int;

Value whole_value(std::int64_t value) { return Value::of({types::integer(), Int(value)}); }

[[noreturn]] void fail_operands(const Value& a, const Value& b, std::string_view where) {
  throw Mistake(where,
                fmt::format("'{}' cannot join {} and {}", where, a.type->name, b.type->name));
}

}  // namespace

std::optional<Value> Evaluator::overloaded(std::string_view symbol, const Values& operands,
                                           std::string_view where) {
  const bool has_record = operands.front().type->is_record() || operands.back().type->is_record();
  if (!has_record && !operands.front().type->is_enum() && !operands.back().type->is_enum())
    return {};
  const std::string name = fmt::format("operator{}", symbol);
  if (!has_record) {
    auto best = best_for_enums(name, operands, where);
    return best ? std::optional(run(best->frame, operands, where)) : std::nullopt;
  }
  const Values further(operands.begin() + 1, operands.end());
  std::optional<Candidate> member;
  if (const auto members = members_named(operands.front(), name)) {
    member = best_for(*members, further, {}, where);
  }
  // The assignment that every class has takes an object of that class best.
  if (symbol == "=" && (!member || (member->cost >= costs::user_conversion &&
                                    offset_of_base(operands[1].type, operands[0].type)))) {
    return {};
  }
  std::optional<Candidate> free =
      symbol == "=" ? std::nullopt : best_by_arguments(name, operands, {}, where);
  for (std::optional<Candidate>* candidate : {&member, &free}) {
    if (*candidate && (*candidate)->cost >= costs::conversion_of_c) candidate->reset();
  }
  if (member && (!free || member->cost <= free->cost)) return run(member->frame, further, where);
  if (free) return run(free->frame, operands, where);
  return {};
}

Value Evaluator::unary(std::string_view symbol, const Value& operand) {
  if (auto result = overloaded(symbol, {operand}, symbol)) return *std::move(result);
  if (operand.type->is_vector()) {
    return elementwise({operand}, symbol, [&](const Values& x) { return unary(symbol, x[0]); });
  }
  if (symbol == "!") return Value::of({types::boolean(), !truth(operand, symbol)});
  const Number x = number(operand, symbol);
  if (symbol == "+") return Value::of(converted(x, promoted(x.type)));
  if (symbol == "-" && x.type->is_real()) return Value::of({x.type, -math::Real(x.value)});
  if (x.type->is_real()) throw Mistake(symbol, "'~' needs an integer");
  return on_numbers("-", whole_value(symbol == "~" ? -1 : 0).number(), x, symbol);
}

Value Evaluator::binary(std::string_view symbol, const Value& left, const Value& right,
                        std::string_view where) {
  const bool are_numbers = left.type->is_number() && right.type->is_number();
  if (!are_numbers || left.type->is_enum() || right.type->is_enum()) {
    if (auto result = overloaded(symbol, {left, right}, where)) return *std::move(result);
  }
  if (are_numbers) return on_numbers(symbol, left.number(), right.number(), where);
  const Value a = operand(left, where);
  const Value b = operand(right, where);
  if (a.type->is_class() || b.type->is_class()) {
    const auto converts = [&](const Value& x) {
      return x.type->is_number() || conversion_of(x, nullptr, false, where).has_value();
    };
    if (!converts(a) || !converts(b)) fail_operands(a, b, where);
    const Number first = number(a, where);
    return on_numbers(symbol, first, number(b, where), where);
  }
  if (a.type->is_pointer() || b.type->is_pointer()) return on_pointers(symbol, a, b, where);
  if (!a.type->is_vector() && !b.type->is_vector()) fail_operands(a, b, where);
  return elementwise({a, b}, where,
                     [&](const Values& x) { return binary(symbol, x[0], x[1], where); });
}

Value Evaluator::on_numbers(std::string_view symbol, Number a, Number b, std::string_view where) {
  const bool shifts = symbol == "<<" || symbol == ">>";
  if (a.type->is_real() || b.type->is_real()) {
    if (symbol == "^") throw Mistake(where, "in C, ^ is not a power; write pow(a, b) or a*a");
    if (symbol == "%") throw Mistake(where, "'%' needs integers; for reals, write fmod(a, b)");
    if (shifts || symbol == "&" || symbol == "|") {
      throw Mistake(where, fmt::format("'{}' needs integers", symbol));
    }
  } else if (symbol == "/" || symbol == "%") {
    machine_.require(Bool(converted(b, types::boolean()).value), where,
                     [] { return "this divides an integer by zero"; });
  } else if (shifts && is_opencl()) {
    b = operate("&", b, whole_value(promoted(a.type)->bits() - 1).number());
  } else if (shifts) {
    const Int count(converted(b, types::integer(8)).value);
    const int bits = promoted(a.type)->bits();
    machine_.require(count >= 0 && count < bits, where,
                     [&] { return fmt::format("this must shift by 0 to {} bits", bits - 1); });
  }
  const Number result = operate(symbol, a, b);
  if (!known(result.value)) ++operations_;
  return Value::of(result);
}

Value Evaluator::on_pointers(std::string_view symbol, const Value& a, const Value& b,
                             std::string_view where) {
  if (!a.type->is_pointer()) {
    if (!is_one_of(symbol, {"+", "==", "!="})) fail_operands(a, b, where);
    return on_pointers(symbol, b, a, where);
  }
  const bool equates = symbol == "==" || symbol == "!=";
  if (equates && b.is_zero()) {
    return Value::of({types::boolean(), symbol == "==" ? !truth(a, where) : truth(a, where)});
  }
  const std::size_t stride = with_cells(a.type->element, where)->cells.size();
  if (b.type->is_whole() && (symbol == "+" || symbol == "-")) {
    const Int k(converted(b.number(), types::integer(8)).value);
    return {a.type,
            {Address::in(a.cells[0]).plus(symbol == "+" ? k : -k, stride).as_pointer()},
            {},
            {},
            a.is_const};
  }
  if (!interchangeable(a.type, b.type)) fail_operands(a, b, where);
  if (!equates && !is_one_of(symbol, {"-", "<", ">", "<=", ">="})) fail_operands(a, b, where);
  if (a.cells[0].object != b.cells[0].object) {
    const auto is_certain = [&](const Value& pointer) {
      const ObjectId object = pointer.cells[0].object;
      const auto targets = machine_.targets_of(object);
      return targets.size() == 1 && targets[0].object == object &&
             machine_.erased_in(object) == nullptr;
    };
    if (equates && is_certain(a) && is_certain(b))
      return Value::of({types::boolean(), Bool(symbol == "!=")});
    throw Mistake(where, "these pointers must be known to point into the same array");
  }
  const Number first{types::integer(8), a.cells[0].value};
  const Number result = operate(symbol, first, {first.type, b.cells[0].value});
  return Value::of(symbol == "-" ? operate("/", result, {first.type, Int(stride)}) : result);
}

Value Evaluator::increment(std::string_view symbol, const Value& target, bool gives_old) {
  if (auto result =
          overloaded(symbol, gives_old ? Values{target, whole_value(0)} : Values{target}, symbol)) {
    return *std::move(result);
  }
  const Value old = read(target, symbol);
  const Value changed =
      assign(target, binary(symbol.substr(1), old, whole_value(1), symbol), symbol);
  return gives_old ? old : changed;
}

Value Evaluator::assign(const Value& target, Value value, std::string_view where) {
  if (target.type->is_vector() && !target.items.empty()) {
    value = convert(std::move(value), target.type, where);
    for (std::size_t k = 0; k < target.items.size(); ++k) {
      assign(target.items[k], {target.type->element, {value.cells[k]}}, where);
    }
    return value;
  }
  if (!target.place || target.type->is_array()) {
    throw Mistake(where, "only a variable, an element or a field can be assigned to");
  }
  value = convert(std::move(value), target.type, where);
  machine_.store(*target.place, *target.type, value.cells, where);
  if (value.type->is_class()) return target;
  value.origin = target.place;
  return value;
}

Value Evaluator::pointed_to(const Value& pointer, std::string_view where) {
  if (!pointer.type->is_pointer()) {
    throw Mistake(
        where, fmt::format("'{}' needs a pointer or an array, not {}", where, pointer.type->name));
  }
  return {pointer.type->element, {}, Address::in(pointer.cells.front()), {}, pointer.is_const};
}

Value Evaluator::chosen(Bool condition, const Value& a, const Value& b, std::string_view where) {
  const Type* type = a.type->is_number() ? b.type : a.type;
  if (a.type != b.type && type->is_number()) type = common_type(a.type, b.type);
  Value result = convert(a, type, where);
  const Value other = convert(b, type, where);
  for (std::size_t k = 0; k < result.cells.size(); ++k) {
    result.cells[k] = machine_.choose(condition, result.cells[k], other.cells[k]);
  }
  return result;
}

}  // namespace inlace::frontend::c
