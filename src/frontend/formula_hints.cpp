#include "frontend/formula_hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "inlace/text.hpp"
#include "io/text.hpp"

namespace inlace::frontend {
namespace {

using Spellings = std::map<std::string_view, std::string_view>;

constexpr std::size_t most_names_listed = 16;

/// Most come from pasting a formula out of a paper.
const Spellings ascii_spellings{
    {"−", "-"},  {"–", "-"},   {"—", "-"},  {"‐", "-"},  {"×", "*"},  {"·", "*"},
    {"⋅", "*"},  {"∗", "*"},   {"÷", "/"},  {"²", "^2"}, {"³", "^3"}, {"√", "sqrt(x)"},
    {"π", "pi"}, {"∞", "inf"}, {"≤", "<="}, {"≥", ">="}, {"≠", "!="}, {"\u00A0", "a plain space"}};

const Spellings advice_by_token{{"=", "to compare, write ==; a formula has no left-hand side"},
                                {"&", "write &&"},
                                {"and", "write &&"},
                                {"|", "write || for or, and abs(x) for |x|"},
                                {"or", "write ||"},
                                {"if", "write c ? a : b"},
                                {"%", "for a remainder, write fmod(a, b)"},
                                {"!", "for a factorial, write tgamma(n + 1)"},
                                {"[", "only ( and ) group"},
                                {"{", "only ( and ) group"},
                                {".", "a name has no dots: write exp(x), not np.exp(x)"}};

const Spellings function_spellings{
    {"ln", "log(x)"},          {"lg", "log10(x)"},       {"arcsin", "asin(x)"},
    {"arccos", "acos(x)"},     {"arctan", "atan(x)"},    {"arctan2", "atan2(y, x)"},
    {"gamma", "tgamma(x)"},    {"mod", "fmod(a, b)"},    {"power", "a^b"},
    {"sqr", "x^2 or sqrt(x)"}, {"square", "x^2"},        {"sign", "(x > 0) - (x < 0)"},
    {"if", "c ? a : b"},       {"where", "c ? a : b"},   {"not", "!c"},
    {"minimum", "min(a, b)"},  {"maximum", "max(a, b)"}, {"cot", "1/tan(x)"}};

const Spellings constant_spellings{{"e", "exp(1)"}, {"M_PI", "pi"}, {"infinity", "inf"}};

std::optional<std::string_view> look_up(const Spellings& spellings, std::string_view key) {
  const auto found = spellings.find(key);
  return found == spellings.end() ? std::nullopt : std::optional(found->second);
}

template <class Map>
void append_keys(std::vector<std::string>& names, const Map& map) {
  for (const auto& entry : map) names.emplace_back(entry.first);
}

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; });
}

bool starts_operand(const Token& token) {
  return token.kind == Token::Kind::number || token.kind == Token::Kind::name || token.text == "(";
}

std::string advise_on_adjacent_operands(const Token& previous, const Token& next) {
  if (previous.text == "not") return "write ! for not";
  if (is_standard_function(previous.text)) {
    return fmt::format("a call needs parentheses: {}(x)", previous.text);
  }
  return fmt::format("to multiply, write {}",
                     io::excerpt(fmt::format("{}*{}", previous.text, next.text)));
}

std::string advise_on_name(std::string_view name, std::span<const std::string> available) {
  std::vector<std::string> candidates(available.begin(), available.end());
  append_keys(candidates, builtin_constants());
  if (is_standard_function(name)) return fmt::format("to call it, write {}(x)", name);
  if (const auto nearest = nearest_name(name, candidates)) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  if (const auto spelling = look_up(constant_spellings, name)) {
    return fmt::format("did you mean {}?", *spelling);
  }
  if (available.empty()) return "no names are defined here";
  const auto listed = available.first(std::min(available.size(), most_names_listed));
  return fmt::format("the names here are {}{}", fmt::join(listed, ", "),
                     listed.size() < available.size() ? "..." : "");
}

std::string advise_on_function(std::string_view name, std::span<const std::string> defined) {
  if (const auto spelling = look_up(function_spellings, io::lower_case(name))) {
    return fmt::format("write {}", *spelling);
  }
  std::vector<std::string> candidates(defined.begin(), defined.end());
  std::ranges::copy(functions_to_suggest(), std::back_inserter(candidates));
  if (const auto nearest = nearest_name(name, candidates)) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return "to multiply, write * before the '('";
}

}  // namespace

std::string advise_on_formula(const Token& previous, const Token& unexpected) {
  const std::string_view text = unexpected.text;
  if (const auto spelling = look_up(ascii_spellings, text)) {
    return fmt::format("that is not ASCII: write {}", *spelling);
  }
  if (!is_ascii(text)) return "a formula is written in ASCII";
  if (const auto advice = look_up(advice_by_token, text)) return std::string(*advice);
  if (text == "," && previous.kind == Token::Kind::number) return "decimals take a point: 1.5";
  return starts_operand(unexpected) ? advise_on_adjacent_operands(previous, unexpected) : "";
}

std::string unknown_name_message(std::string_view name, std::span<const std::string> available) {
  return fmt::format("unknown name {}; {}", io::excerpt(name), advise_on_name(name, available));
}

std::string unknown_function_message(std::string_view name, std::span<const std::string> defined) {
  return fmt::format("unknown function {}; {}", io::excerpt(name),
                     advise_on_function(name, defined));
}

std::string argument_count_message(std::string_view function, Arity arity, std::size_t given) {
  std::string count = std::to_string(arity.least);
  if (arity.most == Arity::unlimited) {
    count += " or more";
  } else if (arity.most > arity.least) {
    count += fmt::format(" or {}", arity.most);
  }
  return fmt::format("{} takes {} argument{}, not {}", function, count, arity.most == 1 ? "" : "s",
                     given);
}

}  // namespace inlace::frontend
