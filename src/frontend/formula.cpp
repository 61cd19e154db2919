#include "inlace/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "frontend/builtins.hpp"
#include "frontend/expression.hpp"
#include "frontend/formula_hints.hpp"
#include "frontend/long_literals.hpp"
#include "frontend/message.hpp"
#include "inlace/interpret.hpp"
#include "io/text.hpp"

namespace inlace {
namespace {

using frontend::Step;
using frontend::Token;
using NameSet = std::unordered_set<std::string_view>;
using Functions = std::map<std::string, NamedFunction, std::less<>>;

constexpr std::size_t longest_formula = 4'000'000;

Functions index_functions(std::vector<NamedFunction> list) {
  Functions functions;
  for (NamedFunction& function : list) {
    const std::string name = function.name;
    if (!frontend::is_name(name)) {
      throw InputError(fmt::format("{} cannot be the name of a function", io::excerpt(name)));
    }
    if (!functions.emplace(name, std::move(function)).second) {
      throw InputError(fmt::format("there are two functions named '{}'", name));
    }
  }
  return functions;
}

frontend::Arity arity_of(const frontend::TokenStream& tokens, const Token& name,
                         const Functions& functions) {
  if (const auto own = functions.find(name.text); own != functions.end()) {
    const std::optional<std::size_t> arity = own->second.arity;
    return {arity.value_or(0), arity.value_or(frontend::Arity::unlimited)};
  }
  const auto builtin = frontend::builtin_functions().find(name.text);
  if (builtin != frontend::builtin_functions().end()) return builtin->second;
  std::vector<std::string> names;
  for (const auto& function : functions) names.push_back(function.first);
  tokens.fail(name, frontend::unknown_function_message(name.text, names));
}

void check_call(const frontend::TokenStream& tokens, const Step& call, const Functions& functions) {
  const frontend::Arity arity = arity_of(tokens, call.token, functions);
  if (call.operands < arity.least || call.operands > arity.most) {
    tokens.fail(call.token,
                frontend::argument_count_message(call.token.text, arity, call.operands));
  }
}

frontend::Expression parse_formula(std::string_view source, const Functions& functions) {
  if (source.size() > longest_formula) {
    throw InputError(fmt::format("the formula has {} characters, and the limit is {}",
                                 source.size(), longest_formula));
  }
  frontend::TokenStream tokens(source, frontend::advise_on_formula);
  if (tokens.peek().kind == Token::Kind::end) throw InputError("the formula is empty");
  frontend::Expression steps = frontend::parse_expression(tokens);
  if (tokens.peek().text == ")") tokens.fail(tokens.peek(), "this ')' has no '(' before it");
  if (tokens.peek().kind != Token::Kind::end) tokens.fail_expecting("an operator");
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::call) check_call(tokens, step, functions);
  }
  check_long_literals(source, steps,
                      [&](std::string_view name) { return functions.contains(name); });
  return steps;
}

std::vector<std::string> names_in(const frontend::Expression& steps) {
  std::vector<std::string> names;
  NameSet seen;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::name && seen.insert(step.token.text).second) {
      names.emplace_back(step.token.text);
    }
  }
  return names;
}

void check_parameters(std::span<const std::string> parameters) {
  NameSet seen;
  for (const std::string& name : parameters) {
    if (!frontend::is_name(name)) {
      throw InputError(fmt::format("{} cannot be the name of a parameter", io::excerpt(name)));
    }
    if (!seen.insert(name).second) {
      throw InputError(fmt::format("there are two parameters named '{}'", name));
    }
  }
}

/// In k1(1 - x), where k1 is a rate constant, a * is missing, and no Bessel function is meant.
void check_special_calls(std::string_view source, const frontend::Expression& steps,
                         const Functions& functions, std::span<const std::string> available) {
  for (const Step& step : steps) {
    const std::string_view name = step.token.text;
    if (step.kind == Step::Kind::call && !functions.contains(name) &&
        !frontend::is_standard_function(name) && std::ranges::count(available, name) > 0) {
      frontend::fail_at(
          source, name,
          fmt::format("'{}' is both a value and a special function here; to multiply, "
                      "write * before the '(', and to call it, rename the value",
                      name));
    }
  }
}

/// The names of `available` that the formula uses, in the order of first use.
std::vector<std::string> resolve_names(const Formula& formula,
                                       std::span<const std::string> available) {
  const NameSet offered(available.begin(), available.end());
  std::vector<std::string> used;
  for (const std::string& name : formula.names()) {
    if (offered.contains(name)) {
      used.push_back(name);
    } else if (!frontend::builtin_constants().contains(name)) {
      formula.reject(name, frontend::unknown_name_message(name, available));
    }
  }
  return used;
}

math::Real record(const frontend::Expression& steps, const Functions& functions,
                  const std::unordered_map<std::string_view, math::Real>& arguments) {
  std::vector<math::Traced> stack;
  const auto value_of = [&](const Step& step) -> math::Traced {
    if (step.kind == Step::Kind::number) return math::Real(step.token.number);
    const auto operands = std::span(stack).last(step.operands);
    if (step.kind == Step::Kind::call && functions.contains(step.token.text)) {
      std::vector<math::Real> reals(operands.size());
      std::transform(operands.begin(), operands.end(), reals.begin(), frontend::as_real);
      return functions.find(step.token.text)->second.call(reals);
    }
    if (step.kind != Step::Kind::name) return frontend::apply_builtin(step, operands);
    const auto argument = arguments.find(step.token.text);
    if (argument != arguments.end()) return argument->second;
    return math::Real(frontend::builtin_constants().at(step.token.text));
  };
  for (const Step& step : steps) {
    const math::Traced value = value_of(step);
    stack.resize(stack.size() - step.operands);
    stack.push_back(value);
  }
  return frontend::as_real(stack.back());
}

}  // namespace

/// The steps point into `source`, so this stays where it was made.
struct Formula::Parsed {
  Parsed(std::vector<NamedFunction> list, std::string text)
      : functions(index_functions(std::move(list))), source(std::move(text)) {}
  Parsed(const Parsed&) = delete;

  Functions functions;
  std::string source;
  frontend::Expression steps = parse_formula(source, functions);
  std::vector<std::string> names = names_in(steps);
};

Formula::Formula(std::string text) : Formula(std::vector<NamedFunction>(), std::move(text)) {}

Formula::Formula(std::string text, std::vector<std::string> parameters)
    : Formula({}, std::move(text), std::move(parameters)) {}

Formula::Formula(std::vector<NamedFunction> functions, std::string text)
    : parsed_(std::make_shared<Parsed>(std::move(functions), std::move(text))) {
  std::copy_if(
      names().begin(), names().end(), std::back_inserter(parameters_),
      [](const std::string& name) { return !frontend::builtin_constants().contains(name); });
  check_special_calls(parsed_->source, parsed_->steps, parsed_->functions, parameters_);
}

Formula::Formula(std::vector<NamedFunction> functions, std::string text,
                 std::vector<std::string> parameters)
    : parsed_(std::make_shared<Parsed>(std::move(functions), std::move(text))),
      parameters_(std::move(parameters)) {
  check_parameters(parameters_);
  check_special_calls(parsed_->source, parsed_->steps, parsed_->functions, parameters_);
  resolve_names(*this, parameters_);
}

const std::vector<std::string>& Formula::names() const { return parsed_->names; }

std::vector<std::string> Formula::numbers() const {
  std::vector<std::string> numbers;
  for (const Step& step : parsed_->steps) {
    if (step.kind == Step::Kind::number) numbers.emplace_back(step.token.text);
  }
  return numbers;
}

Formula Formula::over(std::span<const std::string> available) const {
  check_special_calls(parsed_->source, parsed_->steps, parsed_->functions, available);
  Formula narrowed = *this;
  narrowed.parameters_ = resolve_names(*this, available);
  return narrowed;
}

void Formula::reject(std::string_view name, std::string_view message) const {
  for (const Step& step : parsed_->steps) {
    if (step.kind == Step::Kind::name && step.token.text == name) {
      frontend::fail_at(parsed_->source, step.token.text, message);
    }
  }
  throw InputError(std::string(message));
}

math::Real Formula::operator()(std::span<const math::Real> arguments) const {
  if (arguments.size() != parameters_.size()) {
    throw InputError(fmt::format("the formula takes one argument for each of ({}), but got {}",
                                 fmt::join(parameters_, ", "), arguments.size()));
  }
  std::unordered_map<std::string_view, math::Real> by_name;
  for (std::size_t k = 0; k < arguments.size(); ++k) by_name.emplace(parameters_[k], arguments[k]);
  return record(parsed_->steps, parsed_->functions, by_name);
}

double Formula::evaluate(std::span<const double> arguments) const {
  // As literals, so that a source function knows its counts and reports what is certain to fail.
  const auto call = [&](std::span<const math::Real> /*none*/) {
    return std::vector{(*this)(std::vector<math::Real>(arguments.begin(), arguments.end()))};
  };
  return Interpreted(call, 0)({}).front();
}

}  // namespace inlace
