#include "command_line/parser.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>
#include <utility>

#include "inlace/error.hpp"
#include "inlace/text.hpp"
#include "mpi/world.hpp"

namespace inlace::cli {
namespace {

/// CLI11 would read the formula -omega*x as -o mega*x, but takes no word for an option that starts
/// with a space. So a short option and its value must be two words.
void shield_formula(std::string& word, const CLI::App& command) {
  if (!word.starts_with('-') || word == "--") return;
  const bool is_option = word.starts_with("--")
                             ? std::isalpha(static_cast<unsigned char>(word[2])) != 0
                             : command.get_option_no_throw(word) != nullptr;
  if (!is_option) word.insert(0, " ");
}

std::string unshield(const std::string& word) {
  return word.starts_with(" -") ? word.substr(1) : word;
}

/// CLI11 cannot spell an optional operand before a required one, as in ROWS [COLS] FORMULA.
class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string operands) : operands_(std::move(operands)) {}

  std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
    return fmt::format("\nUsage: {} [OPTIONS] {}\n", name, operands_);
  }

 private:
  std::string operands_;
};

void add_option(CLI::App& app, const Option& option) {
  const std::size_t space = option.spelling.find(' ');
  const std::string name = option.spelling.substr(0, space);
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(name, **flag, option.help);
    return;
  }
  const auto add = [&](auto* target) { return app.add_option(name, *target, option.help); };
  const bool is_ignored = option.is_output && world().rank() != 0;
  CLI::Option* added = is_ignored ? app.add_option(name) : std::visit(add, option.target);
  // Otherwise a repeatable option swallows the formula after it.
  added->allow_extra_args(false);
  added->type_name(space == std::string::npos ? "" : option.spelling.substr(space + 1));
  added->transform(unshield);
  if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
  if (std::string* const* text = std::get_if<std::string*>(&option.target)) {
    added->required((*text)->empty())->default_str(**text);
  }
}

CLI::App* add_command(CLI::App& app, const Usage& usage) {
  CLI::App* command = app.add_subcommand(usage.name, usage.summary);
  command->formatter(std::make_shared<HelpFormatter>(usage.operands));
  command->footer(fmt::format("Examples:\n  {}", fmt::join(usage.examples, "\n  ")));
  for (const OptionList& options : usage.options) {
    for (const Option& option : options) add_option(*command, option);
  }
  return command;
}

std::string advise_on_extra_words(const CLI::App& command) {
  const std::vector<std::string> extras = command.remaining();
  if (extras.empty()) return "there is a word too many";
  const auto unknown = std::ranges::find_if(
      extras, [](const std::string& word) { return word.starts_with("--") && word != "--"; });
  if (unknown == extras.end()) {
    return fmt::format(
        "{} is a word too many; put a formula in quotes, and write a list as a=1,b=2, without "
        "spaces",
        io::excerpt(unshield(extras.back())));
  }
  std::vector<std::string> options;
  for (const CLI::Option* option : command.get_options()) options.push_back(option->get_name());
  const std::string name = unknown->substr(0, unknown->find('='));
  const auto nearest = frontend::nearest_name(name, options);
  return fmt::format("unknown option {}{}", io::excerpt(name),
                     nearest ? fmt::format("; did you mean '{}'?", *nearest) : "");
}

/// Otherwise the file's name would be refused as a formula, which does not say what is wrong.
void require_file_before_formula(const CLI::App& command, const Usage& usage) {
  if (command.get_option_no_throw("FORMULA") == nullptr) return;
  std::vector<std::string> operands;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional() && !option->empty()) operands.push_back(option->results().front());
  }
  const auto is_there = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  };
  if (operands.size() < 2 || is_there(operands.front()) || !is_there(operands.back()) ||
      !std::filesystem::path(operands.back()).has_extension()) {
    return;
  }
  throw InputError(fmt::format("{} is no file, and {} is one; the order is 'inlace {} {}'",
                               io::excerpt(unshield(operands.front())),
                               io::excerpt(operands.back()), usage.name, usage.operands));
}

void require_distinct_outputs(const CLI::App& command, const Usage& usage) {
  std::set<std::filesystem::path> paths;
  for (const OptionList& options : usage.options) {
    for (const Option& option : options) {
      if (!option.is_output) continue;
      const CLI::Option* given =
          command.get_option(option.spelling.substr(0, option.spelling.find_first_of(" ,")));
      if (given->empty() || given->results().front().empty()) continue;
      const std::string& name = given->results().front();
      if (!paths.insert(std::filesystem::absolute(name).lexically_normal()).second)
        throw InputError(fmt::format("two results would go to {}; give each a file", name));
    }
  }
}

}  // namespace

const Command* parse_command_line(std::vector<std::string> words,
                                  std::span<const std::unique_ptr<Command>> commands) {
  CLI::App app("Runs a formula over tables of numbers, on a GPU or the CPU.", "inlace");
  app.set_version_flag("--version", "inlace " INLACE_VERSION);
  app.footer("Example:\n  inlace pairs glycine.pqr '332.0636*q_j/r'");
  app.require_subcommand(1);

  const Command* chosen = nullptr;
  Usage usage;
  std::vector<std::string> names;
  for (const auto& command : commands) {
    const Usage own = command->usage();
    const CLI::App* added = add_command(app, own);
    names.push_back(added->get_name());
    if (words.empty() || words.front() != added->get_name()) continue;
    chosen = command.get();
    usage = own;
    for (std::string& word : words) shield_formula(word, *added);
  }

  try {
    std::reverse(words.begin(), words.end());  // as CLI11 wants them
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    if (chosen != nullptr) {
      const bool has_extras =
          error.get_exit_code() == static_cast<int>(CLI::ExitCodes::ExtrasError);
      const std::string cause =
          has_extras ? advise_on_extra_words(*app.get_subcommand(usage.name)) : error.what();
      throw InputError(fmt::format("{}\nSee 'inlace {} --help'.", cause, usage.name));
    }
  }
  if (chosen == nullptr) {
    throw InputError(fmt::format("the first word must be a command: {}\nSee 'inlace --help'.",
                                 fmt::join(names, ", ")));
  }
  require_file_before_formula(*app.get_subcommand(usage.name), usage);
  require_distinct_outputs(*app.get_subcommand(usage.name), usage);
  return chosen;
}

}  // namespace inlace::cli
