#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/c/nesting.hpp"
#include "frontend/c/scanner.hpp"
#include "frontend/c/syntax.hpp"

namespace inlace::frontend::c {

/// Preprocesses `texts`, which lie in the program's files, and adds what they declare. A
/// declaration that cannot be read spoils only its own names. They may use the types of `library`.
/// Throws a Mistake.
void parse(std::span<const std::string_view> texts, Program& program,
           const Program* library = nullptr, std::string_view definitions = {});

/// Reads a name such as `Flow<Litim>::kernel` as if it stood at the end of `program`. The nodes go
/// into `scratch`, and the text lies in its files. Throws a Mistake.
const Expression& parse_name(std::string_view text, const Program& program, Program& scratch);

/// The number of tokens in the first declaration of a file or a class.
std::size_t declaration_length(std::span<const Token> tokens);
/// The names that a declaration seems to declare, judged by their neighbours.
std::vector<std::string> apparent_names(std::span<const Token> tokens);

/// Recursive descent over one declaration of a file at a time. Members throw a Mistake.
class Parser {
 public:
  explicit Parser(Program& program);

  /// Makes the types and templates of another program known. Its namespaces must be this one's, or
  /// the standard one.
  void import(const Program& other);
  void parse_declaration(std::span<const Token> tokens, Scope scope);
  /// Takes all the tokens, which follow `before`.
  const Expression& parse_expression(std::span<const Token> tokens, std::string_view before);
  /// Makes using `name` a mistake.
  void spoil(std::string_view name, Scope scope, const Mistake& mistake);

 private:
  /// A name in scope: a type, what a function's `using` leads to, a member, or else a local
  /// variable.
  struct Meaning {
    const TypeName* type = nullptr;
    std::size_t slot = 0;
    bool is_jumped_over = false;  ///< declared under an earlier label of this switch
    std::optional<Scope> scope;   ///< none inside a function
    const Lookup* used = nullptr;
    bool is_member = false;
    bool is_static = false;
    /// Uses that might write through it, less those that turned out to be plain reads.
    int other_uses = 0;
    bool is_used = false;
  };
  /// The name under which a function's using-directives are declared, so that they end with their
  /// block.
  static constexpr std::string_view used_namespaces = "using namespace";
  struct Specifiers {
    const TypeName* type = nullptr;
    bool is_static = false;
    bool is_typedef = false;
    bool is_explicit = false;
    bool is_friend = false;
    bool is_constexpr = false;
  };
  /// Where the parser stands. Inner constructs change it, and put it back when they end.
  struct Context {
    Scope scope = global_scope;
    Record* record = nullptr;  ///< the nearest class around it
    bool is_in_function = false;
    bool is_in_angles = false;
    std::size_t slots = 0;
    int open_loops = 0;
    int open_switches = 0;
    /// The lambdas around it that copy what they use.
    std::vector<Record*> copying;
    /// Those of a function, until their statement takes them.
    std::vector<Variable> enumerators;
  };
  /// Restores the context when it ends, and forgets the local names since its start.
  class Excursion;

  // parser.cpp: tokens and names.
  void start(std::span<const Token> tokens, std::string_view last);
  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  bool accept(std::string_view text);
  const Token& expect(std::string_view text);
  const Token& expect_name();
  [[noreturn]] void fail_expecting(std::string_view expected) const;
  [[nodiscard]] Nesting nest();
  Lookup look_up(const Token& name) const;
  /// Null for a name that is neither a type nor a local variable.
  const Meaning* meaning_of(const Token& token) const;
  /// Until the end of the block, template or class.
  void declare(std::string_view name, Meaning meaning);
  void declare_local(Variable& variable);
  /// In the function, class or namespace that the parser is in.
  void declare_type(std::string_view name, const TypeName* type);
  void forget_since(std::size_t declared);
  bool is_in_class() const { return here_.record != nullptr && !here_.is_in_function; }

  // parse_types.cpp
  bool is_qualifier(std::size_t ahead) const;
  bool starts_type(std::size_t ahead = 0) const;
  /// Unlike in `T(x)` and `T::f`, which start expressions.
  bool starts_lone_type(std::size_t ahead = 0) const;
  Specifiers specifiers();
  const TypeName* base_type();
  const TypeName* named_type();
  const TypeName* worded_type();
  const TypeName* type_of_expression();
  /// The stars and the ampersand of a declarator, and then the rest of it.
  Variable indirections(const Specifiers& base);
  Variable declarator(Variable variable, bool needs_name);
  Variable declarator(const Specifiers& base, bool needs_name) {
    return declarator(indirections(base), needs_name);
  }
  const TypeName* array_suffixes(const TypeName* element);
  const TypeName* abstract_type(bool may_be_reference = false);
  const TypeName* add(const TypeName& type);
  const TypeName* fixed(const Type* type, std::string_view text);

  // parse_enums.cpp
  const TypeName* enumeration();
  const Type* enumerators(const TypeName* type);

  // parse_classes.cpp
  Record& new_record(std::string_view name);
  Record& declare_record(const Token& name);
  const TypeName* record();
  void class_template(std::size_t keyword);
  void class_body(Record& record);
  void member_declaration(std::span<const Token> tokens, bool is_function);
  void declare_members(Record& record, const TypeName* seen_through = nullptr);
  bool starts_special_member() const;
  Record* enter_owner();
  const Expression* lambda();
  void captures(Record& closure);

  // parse_declarations.cpp
  void declaration();
  void functions_or_variables(Function function);
  void template_parameters(std::vector<Variable>& parameters);
  void alias_template();
  bool alias();
  Scope namespace_named(const Token& name) const;
  void use_namespace(const Token& name);
  void use_name(const Token& name);
  std::vector<Variable> variables(const Specifiers& base, Variable first);
  std::vector<std::string_view> bound_names(Variable& whole);
  std::vector<Variable> with_parts(Variable whole, std::span<const std::string_view> names);
  std::vector<Variable> structured_binding(Variable whole);
  void add_variable(Variable variable);

  // parse_functions.cpp
  std::string_view function_name(Function& function);
  void parameters(Function& function);
  /// Returns whether there is one.
  bool function_body(Function& function);
  void member_initialisers(Function& function);
  void function_rest(Function function, std::string_view name, const Specifiers& base,
                     bool is_outside_class);

  // parse_statements.cpp
  const Statement* statement();
  const Statement* scoped_statement();
  const Statement* block();
  const Statement* simple_statement();
  bool choice_declares() const;
  const Statement* choice();
  const Statement* choice_after(const Expression* condition);
  const Statement* for_loop();
  const Statement* range_loop(Statement loop);
  const Statement* while_loop();
  const Statement* dispatch();
  const Statement* jump();
  const Expression* parenthesised();
  const Statement* add(Statement statement);

  // parse_expressions.cpp
  const Expression* expression();
  const Expression* assignment();
  const Expression* chain(int outer);
  const Expression* unary();
  const Expression* cast();
  const Expression* named_cast();
  const Expression* postfix();
  const Expression* primary();
  const Expression* named();
  const Expression* local(const Token& name, const Meaning& meaning);
  const Expression* member(const Expression* owner);
  /// `change` counts towards the other uses of `p`, if the expression is like `p[k]` or `*p`.
  void count_use_through(const Expression* expression, int change);
  bool starts_template_arguments(std::string_view name) const;
  const Expression* type_operand();
  const Expression* template_argument();
  const Expression* template_arguments();
  const Expression* literal(std::string_view text, const Type* type, ir::Value value);
  std::vector<const Expression*> arguments(std::string_view closing);
  const Expression* add(Expression::Kind kind, std::string_view text,
                        std::vector<const Expression*> operands = {},
                        const TypeName* type = nullptr);
  const Expression* add(Expression expression);

  Program& program_;
  std::span<const Token> tokens_;
  Token end_;
  std::size_t position_ = 0;
  int depth_ = 0;

  std::unordered_map<std::string_view, std::vector<Meaning>> meanings_;
  std::vector<std::string_view> declared_;
  std::unordered_map<std::string_view, const TypeName*> tags_;
  std::set<const TypeName*> announced_enums_;
  std::size_t functions_seen_ = 0;
  /// Declarations of free functions without a body, for their default arguments.
  ByName<std::deque<Function>> prototypes_;
  Context here_;
};

class Parser::Excursion {
 public:
  explicit Excursion(Parser& parser)
      : parser_(parser), before_(parser.here_), declared_(parser.declared_.size()) {}
  ~Excursion() {
    parser_.here_ = std::move(before_);
    parser_.forget_since(declared_);
  }
  Excursion(const Excursion&) = delete;

 private:
  Parser& parser_;
  Context before_;
  std::size_t declared_;
};

}  // namespace inlace::frontend::c
