#include "command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "inlace/error.hpp"
#include "io/text.hpp"
#include "world.hpp"

namespace inlace::cli {
namespace {

/// CLI11 would read the formula -omega*x as -o mega*x, but takes no word for an option that starts
/// with a space. So a short option and its value must be two words.
void shield_formula(std::string& word, const CLI::App& command) {
  if (!word.starts_with('-') || word == "--") return;
  const bool is_option = word.starts_with("--") ? io::is_letter(word[2])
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

}  // namespace

const Command* parse_command_line(std::vector<std::string> words,
                                  std::span<const std::unique_ptr<Command>> commands) {
  CLI::App app("Runs a formula over tables of numbers, on a GPU or the CPU.", "inlace");
  app.set_version_flag("--version", "inlace " INLACE_VERSION);
  app.footer("Example:\n  inlace pairs glycine.pqr '332.0636*q_j/r'");
  app.require_subcommand(1);

  const Command* chosen = nullptr;
  std::string invocation = "inlace";
  std::vector<std::string> names;
  for (const auto& command : commands) {
    const CLI::App* added = add_command(app, command->usage());
    names.push_back(added->get_name());
    if (words.empty() || words.front() != added->get_name()) continue;
    chosen = command.get();
    invocation += " " + words.front();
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
      throw InputError(fmt::format("{}\nSee '{} --help'.", error.what(), invocation));
    }
  }
  if (chosen == nullptr) {
    throw InputError(fmt::format("the first word must be a command: {}\nSee 'inlace --help'.",
                                 fmt::join(names, ", ")));
  }
  return chosen;
}

}  // namespace inlace::cli
