#include "fit/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "command_line/lists.hpp"
#include "inlace/text.hpp"
#include "inputs/column_names.hpp"

namespace inlace::cli {
namespace {

const std::map<std::string, Loss> losses{{"squares", Loss::squares}, {"poisson", Loss::poisson},
                                         {"huber", Loss::huber},     {"soft_l1", Loss::soft_l1},
                                         {"cauchy", Loss::cauchy},   {"arctan", Loss::arctan}};
const std::map<std::string, ZeroSigma> zero_sigmas{
    {"error", ZeroSigma::error}, {"skip", ZeroSigma::skip}, {"one", ZeroSigma::one}};
const std::map<std::string, Model (*)(std::size_t)> builtin_bases{
    {"poly", polynomial_model}, {"chebyshev", chebyshev_model}, {"legendre", legendre_model}};

Names keys_of(const auto& map) {
  Names keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

BoundModel formula_model(const Formula& formula, const Constants& constants,
                         const io::Table& table) {
  Names columns = formula.names();
  std::erase_if(columns, [&](const std::string& name) { return !table.has(name); });
  Names parameters = formula.parameters();
  std::erase_if(parameters,
                [&](const std::string& name) { return table.has(name) || constants.find(name); });
  if (parameters.empty()) {
    throw InputError("the formula has no parameter to fit: every name in it is a column of " +
                     table.source() + " or a constant");
  }
  Names all = columns;
  all.insert(all.end(), parameters.begin(), parameters.end());
  all.insert(all.end(), constants.names().begin(), constants.names().end());
  const auto function = [bound = formula.over(all), all](Model::Reals x, Model::Reals fitted,
                                                         Model::Constants given) {
    std::vector<math::Real> values(x.begin(), x.end());
    values.insert(values.end(), fitted.begin(), fitted.end());
    for (const dynamic::Values& constant : given) values.emplace_back(constant[0]);
    std::vector<math::Real> used;
    for (const std::string& name : bound.parameters()) {
      used.push_back(values[std::ranges::find(all, name) - all.begin()]);
    }
    return bound(used);
  };
  return {.model = {function, parameters.size(), parameters},
          .predictors = columns,
          .formula = formula};
}

/// A function of --source hides a built-in basis of the same name.
Model basis_model(const std::string& name, std::size_t terms, const CodeOptions& code) {
  const std::vector<NamedFunction> functions = code.functions();
  if (std::ranges::count(functions, name, &NamedFunction::name) > 0) {
    return linear_model(
        [function = code.source()[name]](Model::Reals x, std::size_t count, Model::Constants) {
          return function.basis(x[0], count).elements;
        },
        terms);
  }
  if (builtin_bases.contains(name)) return builtin_bases.at(name)(terms);
  throw InputError(fmt::format("--basis {} is not a function of --source, nor one of {}",
                               io::excerpt(name), fmt::join(keys_of(builtin_bases), ", ")));
}

/// Calls `take(parameter, text after the =)` for each item of a repeatable list option.
void for_each_assignment(std::string_view option, const std::vector<std::string>& lists,
                         const Names& names,
                         const std::function<void(std::size_t, const std::string&)>& take) {
  std::set<std::string> seen;
  for (const std::string& list : lists) {
    for (const std::string& item : split_list(list)) {
      const std::size_t equals = std::min(item.find('='), item.size());
      const std::string name(io::trim(item.substr(0, equals)));
      const auto found = std::ranges::find(names, name);
      try {
        if (found == names.end()) {
          throw InputError(fmt::format("{} is not a parameter; the model's are {}",
                                       io::excerpt(name), fmt::join(names, ", ")));
        }
        if (!seen.insert(name).second) throw InputError(fmt::format("'{}' comes twice", name));
        take(found - names.begin(), item.substr(std::min(equals + 1, item.size())));
      } catch (const InputError& error) {
        throw InputError(fmt::format("{} {}: {}", option, io::excerpt(item), error.what()));
      }
    }
  }
}

double value_of(const std::string& text, const Constants& constants) {
  if (io::trim(text).empty()) throw InputError("the value is missing");
  const double value = Formula(text, constants.names()).evaluate(constants.values());
  if (std::isnan(value)) throw InputError("the value is NaN");
  return value;
}

}  // namespace

OptionList ModelOptions::describe() {
  return {{"FORMULA", &formula, "The model: each name but columns and constants is a parameter"},
          {"--basis NAME", &basis,
           "In place of FORMULA: poly, chebyshev, legendre, or a void f(real x, real* out, int n) "
           "of --source"},
          {"--terms N", &terms, "How many terms the basis has"},
          {"--x COL", &x, "What the basis is a function of: a column or a formula of columns"}};
}

BoundModel ModelOptions::bind(const CodeOptions& code, const Constants& constants,
                              const io::Table& table) const {
  constants.require_distinct_from(table.names(), "a column of " + table.source());
  if (formula && !basis && !terms && !x) {
    const Formula parsed = code.formula(*formula);
    check_columns(parsed, table, constants, code.precision());
    BoundModel bound = formula_model(parsed, constants, table);
    bound.title = *formula;
    return bound;
  }
  if (formula || !basis || !terms || !x) {
    throw InputError("give either a FORMULA, or all of --basis NAME, --terms N and --x COL");
  }
  if (*terms < 1 || *terms > static_cast<std::int64_t>(most_fit_parameters)) {
    throw InputError(
        fmt::format("--terms is {}, and 1 to {} are possible", *terms, most_fit_parameters));
  }
  Model model = basis_model(*basis, *terms, code);
  for (std::size_t k = 0; k < model.parameters; ++k) model.names.push_back(model.name(k));
  return {model, {*x}, fmt::format("{} terms of {}({})", *terms, *basis, *x)};
}

OptionList SolverOptions::describe() {
  return {
      {"--start NAME=VALUE,...", &starts, "Where a nonlinear fit begins; may be repeated"},
      {"--bounds NAME=LO:HI,...", &bounds, "Limits of parameters; either may be inf or left out"},
      {"--fix NAME[=VALUE],...", &fixed, "Parameters that are held, by default at their start"},
      {"--shared NAME,...", &shared, "Parameters that have one value for all groups of --by"},
      {"--loss L", &loss, "What is minimised", keys_of(losses)},
      {"--loss-scale K", &loss_scale,
       "The residual, in sigmas, where a robust loss sets in; default 1"},
      {"--zero-sigma WHAT", &zero_sigma, "What becomes of a point whose sigma is 0",
       keys_of(zero_sigmas)},
      {"--absolute-sigma", &absolute_sigma, "Believe the sigmas: do not scale errors by rss/dof"},
      {"--rank-cutoff C", &rank_cutoff,
       "Singular values below this share of the largest count as 0; default: near rounding"},
      {"--tolerance T", &tolerance,
       "Stop once a step changes the fit by this share of the residuals"},
      {"--max-iterations N", &max_iterations, "Give up after this many passes over the data"}};
}

FitOptions SolverOptions::for_parameters(const Names& names, const Constants& constants) const {
  FitOptions options{.start = std::vector<double>(names.size(), NAN),
                     .bounds = std::vector<Bounds>(names.size()),
                     .fixed = std::vector<bool>(names.size()),
                     .loss = losses.at(loss),
                     .zero_sigma = zero_sigmas.at(zero_sigma),
                     .absolute_sigma = absolute_sigma};
  if (loss_scale) {
    if (options.loss == Loss::squares || options.loss == Loss::poisson) {
      throw InputError("--loss-scale needs a robust loss, such as --loss huber");
    }
    options.loss_scale = parse_real("--loss-scale", *loss_scale);
  }
  if (rank_cutoff) options.rank_cutoff = parse_real("--rank-cutoff", *rank_cutoff);
  if (tolerance) options.tolerance = parse_real("--tolerance", *tolerance);
  if (max_iterations) {
    options.max_iterations =
        static_cast<int>(std::clamp<std::int64_t>(*max_iterations, -1, INT_MAX));
  }
  for_each_assignment("--start", starts, names, [&](std::size_t k, const std::string& text) {
    options.start[k] = value_of(text, constants);
  });
  for_each_assignment("--fix", fixed, names, [&](std::size_t k, const std::string& text) {
    if (!text.empty() || std::isnan(options.start[k])) options.start[k] = value_of(text, constants);
    options.fixed[k] = true;
  });
  options.shared.resize(names.size());
  for_each_assignment("--shared", shared, names, [&](std::size_t k, const std::string& text) {
    if (!text.empty()) throw InputError("give its value with --start or --fix");
    options.shared[k] = !options.fixed[k];
  });
  for_each_assignment("--bounds", bounds, names, [&](std::size_t k, const std::string& text) {
    const std::vector<std::string> ends = split_list(text, ':');
    if (ends.size() != 2) throw InputError("expected NAME=LO:HI, as in --bounds a=0:inf");
    if (!ends[0].empty()) options.bounds[k].lower = value_of(ends[0], constants);
    if (!ends[1].empty()) options.bounds[k].upper = value_of(ends[1], constants);
  });
  return options;
}

void require_starts(const BoundModel& bound, const FitOptions& options, const io::Table& table) {
  Names missing;
  for (std::size_t k = 0; k < options.start.size(); ++k) {
    if (std::isnan(options.start[k])) missing.push_back(bound.model.name(k));
  }
  if (missing.empty()) return;
  std::string message = fmt::format(
      "the model is not linear, so each parameter needs a start, as in --start {}=1. The columns "
      "of {} are {}",
      fmt::join(missing, "=1,"), table.source(), fmt::join(table.names(), ", "));
  // Any one letter is near any other, so only longer names are taken for misspelt columns.
  const auto typo = std::ranges::find_if(missing, [&](const std::string& name) {
    return name.size() > 1 && frontend::nearest_name(name, table.names());
  });
  if (!bound.formula) throw InputError(message);
  bound.formula->reject(typo != missing.end() ? *typo : missing.front(), message);
}

}  // namespace inlace::cli
