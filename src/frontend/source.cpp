#include "inlace/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/parser.hpp"
#include "frontend/lexer.hpp"
#include "inlace/text.hpp"
#include "io/text.hpp"
#include "ir/recording.hpp"

namespace inlace {

/// A function's name as the caller wrote it, and unless it is plain, what it says.
struct frontend::c::Name {
  Evaluator::Entry entry;
  Program nodes;
};

namespace {

using frontend::c::Evaluator;
using frontend::c::Mistake;
using frontend::c::Program;

template <class Work>
auto reporting_mistakes(const Program& program, Work work) {
  try {
    return work();
  } catch (const Mistake& mistake) {
    program.files.report(mistake);
  }
}

Evaluator::Results trace_call(const Program& program, const Evaluator::Entry& entry,
                              std::span<const Source::Argument> arguments) {
  return reporting_mistakes(program,
                            [&] { return Evaluator(program).call_from_outside(entry, arguments); });
}

/// Finding it may take evaluating the arguments of templates, for which any graph will do.
const frontend::c::Function& first_overload(const Program& program, const Evaluator::Entry& entry) {
  ir::Graph graph;
  const ir::Recording recording(graph);
  return *reporting_mistakes(program, [&] { return &Evaluator(program).first_overload(entry); });
}

void parse_into(Program& program, std::span<const std::string_view> texts,
                const SourceOptions& options) {
  for (const std::filesystem::path& folder : options.include) {
    if (std::error_code absent; !std::filesystem::is_directory(folder, absent)) {
      throw InputError(fmt::format("there is no folder {} to include from", folder.string()));
    }
  }
  program.files.folders = options.include;
  std::string directives;
  for (const std::string_view macro : options.define) {
    const std::size_t equals = macro.find('=');
    const std::string_view name = macro.substr(0, equals);
    if (!frontend::is_name(name.substr(0, name.find('('))) ||
        macro.find('\n') != std::string_view::npos) {
      throw InputError(
          fmt::format("a macro is defined as NAME or NAME=VALUE, not {}", io::excerpt(macro)));
    }
    directives += fmt::format("#define {} {}\n", name,
                              equals == std::string_view::npos ? "1" : macro.substr(equals + 1));
  }
  reporting_mistakes(program, [&] {
    frontend::c::parse(texts, program, &frontend::c::standard_classes(), directives);
  });
}

/// Neither a file's max(int, int) nor its fast::exp may hide the built-in function from a formula.
bool replaces_builtin(const Program& program, std::string_view name) {
  const std::set<frontend::c::Scope> seen =
      program.namespaces.find_from(frontend::c::global_scope, name).scopes;
  const auto found = program.functions.find(name);
  return found != program.functions.end() &&
         std::ranges::any_of(found->second, [&](const frontend::c::Function& function) {
           return seen.contains(function.scope) && stands_for_builtin(function);
         });
}

/// Those that could not be read count too, so that calling one gives the reason.
std::vector<std::string> function_names(const Program& program) {
  std::set<std::string> names;
  for (const auto& entry : program.functions) names.insert(entry.first);
  for (const auto& entry : program.spoiled) names.insert(entry.first);
  std::erase_if(names, [](const std::string& name) { return !frontend::is_name(name); });
  return {names.begin(), names.end()};
}

}  // namespace

Source::Source(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

Source::Source(std::string_view text, std::string name, const SourceOptions& options) {
  const auto program = std::make_shared<Program>();
  const std::string_view kept = program->files.add(std::move(name), text);
  parse_into(*program, {&kept, 1}, options);
  program_ = program;
}

Source Source::read(const std::filesystem::path& file, const SourceOptions& options) {
  return read(std::span(&file, 1), options);
}

Source Source::read(std::span<const std::filesystem::path> files, const SourceOptions& options) {
  const auto program = std::make_shared<Program>();
  std::vector<std::string_view> texts;
  texts.reserve(files.size());
  for (const std::filesystem::path& path : files) texts.push_back(program->files.read(path));
  parse_into(*program, texts, options);
  return Source(program);
}

Source::Function Source::operator[](std::string_view name) const {
  const auto read = std::make_shared<frontend::c::Name>();
  read->entry.name = read->nodes.files.add("name", name);
  if (program_->functions.contains(name) || program_->spoiled.contains(name))
    return {program_, read};
  if (!frontend::is_name(name) || program_->globals.contains(name)) {
    read->entry.expression = reporting_mistakes(*program_, [&] {
      return &frontend::c::parse_name(read->entry.name, *program_, read->nodes);
    });
    first_overload(*program_, read->entry);
    return {program_, read};
  }
  const auto nearest = frontend::nearest_name(name, function_names(*program_));
  throw InputError(fmt::format("there is no function {} in {}{}", io::excerpt(name),
                               program_->files.names(),
                               nearest ? fmt::format("; did you mean '{}'?", *nearest) : ""));
}

std::vector<NamedFunction> Source::functions() const {
  std::vector<NamedFunction> all;
  for (const std::string& name : function_names(*program_)) {
    if (frontend::is_standard_function(name) && !replaces_builtin(*program_, name)) continue;
    const auto call = [function = (*this)[name]](std::span<const math::Real> arguments) {
      return function(std::vector<math::Traced>(arguments.begin(), arguments.end()));
    };
    all.push_back({name, std::nullopt, call});
  }
  return all;
}

math::Real Source::Function::operator()(std::span<const Argument> arguments) const {
  const Evaluator::Results results = trace_call(*program_, name_->entry, arguments);
  const std::vector<math::Real>& values =
      results.returned.empty() ? results.outputs : results.returned;
  if (values.size() == 1) return values.front();
  program_->files.report({first_overload(*program_, name_->entry).name,
                          fmt::format("'{}' gives {} numbers where one is needed; call it from a "
                                      "function that returns the one you want",
                                      name_->entry.name, values.size())});
}

math::Real Source::Function::operator()(std::span<const math::Traced> arguments) const {
  return (*this)(std::vector<Argument>(arguments.begin(), arguments.end()));
}

std::vector<math::Real> Source::Function::results(std::span<const math::Traced> arguments) const {
  return results(std::vector<Argument>(arguments.begin(), arguments.end()));
}

std::vector<std::string> Source::Function::parameters() const {
  std::vector<std::string> names;
  for (const auto& parameter : first_overload(*program_, name_->entry).parameters)
    names.emplace_back(parameter.name);
  return names;
}

std::vector<math::Real> Source::Function::results(std::span<const Argument> arguments) const {
  auto [all, outputs] = trace_call(*program_, name_->entry, arguments);
  all.insert(all.end(), outputs.begin(), outputs.end());
  return all;
}

math::Vec<math::Real, math::dynamic_size> Source::Function::basis(math::Real x,
                                                                  std::size_t terms) const {
  if (terms == 0) throw InputError("a basis needs at least one term");
  return {reporting_mistakes(*program_,
                             [&] { return Evaluator(*program_).basis(name_->entry, x, terms); })};
}

}  // namespace inlace
