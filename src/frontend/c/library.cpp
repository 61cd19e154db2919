// Calls of what a file may use without defining it, under all its C spellings.

#include <algorithm>
#include <memory>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/headers.hpp"
#include "frontend/c/parser.hpp"

namespace inlace::frontend::c {
namespace {

bool is_plain_builtin(std::string_view name) {
  return library().functions.contains(name) || builtin_functions().contains(name);
}

/// `exp` for expf, __expf, native_exp and so on. Approximations are left to `fast`.
std::string_view plain_name(std::string_view name) {
  static const std::map<std::string_view, std::string_view> intrinsics{
      {"fdivide", "divide"}, {"fdiv", "divide"}, {"ddiv", "divide"}, {"frcp", "recip"},
      {"drcp", "recip"},     {"fsqrt", "sqrt"},  {"dsqrt", "sqrt"},  {"frsqrt", "rsqrt"},
      {"dadd", "fadd"},      {"dsub", "fsub"},   {"dmul", "fmul"}};
  for (const std::string_view prefix : {"__", "native_", "half_", "fast_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"", "_rn", "f", "l"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    if (intrinsics.contains(name)) return intrinsics.at(name);
    if (is_plain_builtin(name)) return name;
  }
  return {};
}

/// The type that make_float3 or convert_int builds, or null.
const Type* type_built_by(std::string_view name, const TypesByName& types) {
  if (!name.starts_with("make_") && !name.starts_with("convert_")) return nullptr;
  const auto found = types.find(name.substr(name.find('_') + 1));
  return found == types.end() ? nullptr : found->second;
}

std::unique_ptr<Program> built_in(std::string name, std::string_view text) {
  auto program = std::make_unique<Program>();
  program->is_built_in = true;
  const std::string_view kept = program->files.add(std::move(name), text);
  parse({&kept, 1}, *program);
  return program;
}

const Program& opencl_library() {
  static const auto program = built_in("built-in functions of OpenCL", opencl_library_text);
  return *program;
}

}  // namespace

const Program& library() {
  static const auto program = built_in("built-in functions", library_text);
  return *program;
}

const Program& standard_classes() {
  static const auto program = built_in("standard classes", standard_classes_text);
  return *program;
}

bool is_builtin(std::string_view name) { return !plain_name(name).empty(); }

std::optional<Value> Evaluator::call_builtin(const Expression& call, Values arguments,
                                             const Values& template_arguments) {
  const std::string_view where = call.text;
  if (const Type* type = type_built_by(where, builtin_types(is_opencl()))) {
    const bool converts = where.starts_with("convert_") && arguments.size() == 1;
    return converts && type->is_vector() ? from_elements(type, arguments, where)
                                         : construct(type, arguments, where);
  }
  if (where == "swap" && arguments.size() == 2) {
    const Value first = read(arguments[0], where);
    assign(arguments[0], arguments[1], where);
    assign(arguments[1], first, where);
    return Value{types::nothing()};
  }
  const bool has_list =
      arguments.size() == 1 && arguments[0].items.size() > 1 && arguments[0].type == types::list();
  if (has_list && is_one_of(where, {"min", "max"})) {
    std::optional<Value> extreme = arguments[0].items.front();
    for (const Value& item : std::span(arguments[0].items).subspan(1)) {
      if (extreme) extreme = call_builtin(call, {*extreme, item}, template_arguments);
    }
    return extreme ? std::optional(read(*extreme, where)) : std::nullopt;
  }
  const auto is_number = [](const Value& x) { return x.type->is_number(); };
  if (is_one_of(where, {"min", "max", "clamp"}) && call.lookup->is_standard() &&
      arguments.size() == (where == "clamp" ? 3 : 2) && std::ranges::all_of(arguments, is_number)) {
    for (Value& argument : arguments) {
      if (!template_arguments.empty() && argument.type != template_arguments[0].type)
        argument = convert(argument, template_arguments[0].type, where);
    }
    if (where != "clamp") return standard_extreme(where, arguments[0], arguments[1], where);
    return standard_extreme("min", standard_extreme("max", arguments[0], arguments[1], where),
                            arguments[2], where);
  }
  if (is_one_of(where, {"move", "forward"}) && arguments.size() == 1) {
    const Value& x = arguments[0];
    const bool is_kept = !template_arguments.empty() && template_arguments[0].is_reference;
    if (is_kept || !x.place || x.type->is_array()) return x;
    return Value{.type = x.type,
                 .cells = machine_.load(*x.place, *x.type, where),
                 .is_const = x.is_const,
                 .origin = x.place};
  }
  if (where == "assert" && arguments.size() == 1) {
    const math::Bool holds(convert(arguments[0], types::boolean(), where, true).number().value);
    // An assert(false) usually stands where the arguments should never lead.
    if (surely(machine_.is_taken(machine_.flow))) {
      machine_.require(holds, where, [] { return "this assertion always fails"; });
    } else {
      machine_.fault_if(!holds);
    }
    return Value{types::nothing()};
  }
  const std::string_view name = plain_name(where);
  if (name.empty()) return {};
  for (Value& argument : arguments) {
    if (conversion_of(argument, nullptr, false, where))
      argument = Value::of(number(argument, where));
    argument = template_arguments.empty() ? read(argument, where)
                                          : convert(argument, template_arguments[0].type, where);
  }
  std::optional<Value> result = call_library(name, arguments, call);
  const bool is_for_floats = where != name && where.ends_with('f') && !name.ends_with('f');
  if (result && result->type->is_real() && is_for_floats) {
    return convert(*result, types::real(4), where);
  }
  return result;
}

/// std::min keeps its first argument unless the second beats it. That of a GPU is fmin.
Value Evaluator::standard_extreme(std::string_view name, const Value& a, const Value& b,
                                  std::string_view where) {
  const Value first = read(a, where);
  const Value second = read(b, where);
  const math::Bool beats(binary(name == "min" ? "<" : ">", second, first, where).number().value);
  Value result = chosen(beats, second, first, where);
  if (a.type == b.type && (a.at_origin().place || b.at_origin().place)) {
    const auto pointer = [&](const Value& x) {
      return in_memory(x.at_origin(), where).place->as_pointer();
    };
    const Cell to_first = pointer(a);
    result.origin = Address::in(machine_.choose(beats, pointer(b), to_first));
    result.is_const = true;
  }
  return result;
}

std::optional<Value> Evaluator::call_library(std::string_view name, const Values& arguments,
                                             const Expression& call) {
  const std::string_view where = call.text;
  if (is_opencl() && opencl_library().functions.contains(where)) {
    auto best = best_for(overloads_in(opencl_library(), where, {}), arguments, {}, where);
    if (best) return run(best->frame, arguments, where);
  }
  if (library().functions.contains(name)) {
    auto best = best_for(overloads_in(library(), name, {}), arguments, {}, where);
    if (best) return run(best->frame, arguments, where);
  } else if (std::ranges::all_of(arguments, [](const Value& x) { return x.type->is_number(); })) {
    return call_operation(name, arguments, call);
  }
  if (std::ranges::none_of(arguments, [](const Value& x) { return x.type->is_vector(); }))
    return {};
  return elementwise(arguments, where, [&](const Values& parts) {
    const std::optional<Value> part = call_library(name, parts, call);
    if (!part) fail_call(where, where, arguments);
    return *part;
  });
}

std::optional<Value> Evaluator::call_operation(std::string_view name, const Values& arguments,
                                               const Expression& call) {
  const bool is_extreme = name == "min" || name == "max";
  const Arity arity = builtin_functions().at(name);
  if (arguments.size() < arity.least || arguments.size() > (is_extreme ? 2 : arity.most)) return {};
  const Type* type = types::integer();
  for (const Value& argument : arguments) type = common_type(type, argument.type);

  if (name == "abs" && type->is_whole()) {
    const Value& x = arguments[0];
    const Number is_negative = operate("<", x.number(), {types::integer(), math::Int(0)});
    return chosen(math::Bool(is_negative.value), unary("-", x), x, call.text);
  }
  if (is_extreme && (type->is_whole() || call.lookup->is_standard())) {
    return standard_extreme(name, arguments[0], arguments[1], call.text);
  }
  if (is_extreme) name = name == "min" ? "fmin" : "fmax";

  // <cmath> takes an integer for a double, unless the parameter is one.
  const bool widens =
      !is_extreme &&
      is_one_of(name, {"pow", "atan2", "fmin", "fmax", "fmod", "fdim", "fma", "hypot", "remainder",
                       "copysign", "nextafter"}) &&
      std::ranges::any_of(arguments, [](const Value& x) { return x.type->is_whole(); });
  if (type->is_whole() || widens) type = common_type(type, types::real());
  std::vector<math::Traced> reals;
  for (const Value& argument : arguments) reals.push_back(converted(argument.number(), type).value);
  const math::Traced result = apply_builtin({Step::Kind::call, {.text = name}}, reals);
  if (!known(result)) ++operations_;
  Value value = Value::of({kind_of(result) == ir::Type::boolean ? types::boolean() : type, result});
  value.is_int_to_c = true;
  return value;
}

}  // namespace inlace::frontend::c
