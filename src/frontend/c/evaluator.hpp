#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/c/machine.hpp"
#include "frontend/c/nesting.hpp"
#include "frontend/c/numbers.hpp"
#include "frontend/c/syntax.hpp"
#include "inlace/source.hpp"

namespace inlace::frontend::c {

/// What an expression gives: a place in memory that is yet to be read, or else cells.
struct Value {
  const Type* type = nullptr;
  std::vector<Cell> cells;
  std::optional<Address> place;
  std::vector<Value> items;  ///< of a list, or the places of a swizzle
  /// Of a pointer, whether what it leads to is. It only chooses among overloads and
  /// specialisations.
  bool is_const = false;
  std::string_view designator;  ///< of an item, the field that it is for
  /// Of what an assignment, std::max and their kin give, where a reference to it leads. Reading it
  /// from there could cost a comparison for each element of an array.
  std::optional<Address> origin;
  /// Of a type, or of a variable as it is declared.
  bool is_reference = false;
  /// Of a comparison or a test. OpenCL fills a vector with -1 for a bool, and with 1 for these.
  bool is_int_to_c = false;
  bool points_to_one = false;  ///< as `&x` does, and not to the start of several

  static Value of(Number number) { return {number.type, {{number.value, math::Bool(true)}}}; }
  Number number() const { return {type, cells.front().value}; }
  Value at_origin() const { return origin ? Value{type, {}, origin, {}, is_const} : *this; }
  /// As the argument of a template.
  bool is_type() const { return cells.empty() && !place; }
  Value only_type() const {
    return {.type = type, .is_const = is_const, .is_reference = is_reference};
  }
  /// Whether it can stand for a null pointer.
  bool is_zero() const { return type->is_whole() && !place && known(cells.front().value) == 0; }
};

using Values = std::vector<Value>;

/// The functions and constants of CUDA and OpenCL that are no operation of the graph.
const Program& library();
bool is_builtin(std::string_view name);
/// std::complex, std::array and their kin.
const Program& standard_classes();

/// Whether it has the name of a function of <cmath> and takes reals, unlike a max(int, int).
bool stands_for_builtin(const Function& function);
/// For a use that comes before every declaration of its name, what the whole file shows.
Lookup completed(const Lookup& lookup, std::string_view name, const Program& program);
/// Throws a Mistake if that is too much for one variable.
void check_size(std::size_t count, std::size_t cells_each, std::string_view where);
/// Throws a Mistake for a type that no variable can have.
const Type* with_cells(const Type* type, std::string_view where);

/// What passing an argument costs, in the order that C++ prefers. Unlike there, double to float is
/// nearly free, as both are the one real.
namespace costs {
inline constexpr int being_less_special = 1;
inline constexpr int being_a_template = 32;
inline constexpr int promotion = 64;
inline constexpr int double_to_float = 96;
inline constexpr int conversion = 3200;
inline constexpr int each_base = 4;          ///< on the way from a class to the one that is wanted
inline constexpr int losing_the_type = 400;  ///< of a pointer; twice that for a bool
inline constexpr int user_conversion = 100'000;
inline constexpr int conversion_of_c = 10 * user_conversion;  ///< one that C++ does not have
}  // namespace costs

/// Runs functions on traced values, and so records them with every call inlined. It serves one call
/// from outside, under one Recording. Members throw a Mistake.
class Evaluator {
 public:
  explicit Evaluator(const Program& program) : machine_(program.tables), outside_{&program} {}
  Evaluator(const Evaluator&) = delete;

  struct Results {
    std::vector<math::Real> returned;
    std::vector<math::Real> outputs;
  };

  /// A plain name of one of the program's functions or spoiled names, or else an expression.
  struct Entry {
    std::string_view name;
    const Expression* expression = nullptr;
  };

  // entry.cpp
  Results call_from_outside(const Entry& entry, std::span<const Source::Argument> arguments);
  std::vector<math::Real> basis(const Entry& entry, math::Real x, std::size_t terms);
  /// The function that it names, or the first of several.
  const Function& first_overload(const Entry& entry);
  /// For the condition of an #if.
  bool holds(const Expression& condition) { return surely(test(condition)); }
  /// For an enumerator: its value, and whether that has no sign.
  std::pair<std::int64_t, bool> whole_constant(const Expression& value) {
    return {known_whole(value, "this"), type_of(value)->is_unsigned};
  }

 private:
  /// One call in progress.
  struct Frame {
    const Program* program;
    const Function* function = nullptr;
    Frame* caller = nullptr;
    /// The place of each local variable, and the type of each type parameter.
    Values slots;
    const Type* owner = nullptr;  ///< the class whose members are in scope
    Value self;
    const Type* closure = nullptr;
    bool is_constructing = false;
    PathId path = Paths::root;  ///< at its start
    /// What is known of its arguments while tracing. Recursion ends only if that changes.
    std::vector<std::pair<const Type*, std::optional<std::int64_t>>> signature;
    Value result;
    bool is_deducing = false;  ///< the type of an `auto` result
    /// Flows that wait for the end of the innermost construct of each kind.
    std::vector<Flow> breaks;
    std::vector<Flow> continues;
    std::vector<Flow> returns;
    const Variable* constant = nullptr;  ///< whose initialiser runs, in place of a function

    bool may_be_template() const {
      const bool is_in_template = owner != nullptr && owner->record->slots > 0;
      return is_in_template || closure != nullptr ||
             (function != nullptr && function->is_template());
    }
  };
  /// Makes a frame the current one while it lives.
  class InFrame;
  struct Candidate {
    Frame frame;
    int cost;
  };
  /// The functions that a name may stand for.
  struct Overloads {
    const Program* program;
    std::string_view name;
    const std::deque<Function>* functions = nullptr;
    const Mistake* spoiled = nullptr;
    Lookup lookup;  ///< without scopes it admits every namespace
    const Type* owner = nullptr;
    Value self;
    bool skips_explicit = false;
    bool needs_template = false;  ///< as after `f<>`
    std::size_t declared_before = std::numeric_limits<std::size_t>::max();
  };
  /// What a value of a function's type stands for.
  struct Callee {
    Overloads overloads;
    Values template_arguments;
    const Expression* free_name = nullptr;  ///< which may also be that of a built-in function
    const Source::Callback* callback = nullptr;
  };
  /// What a class has beside its layout.
  struct Instance {
    Values slots;
    Values arguments;  ///< of its primary template
    const Type* outer = nullptr;
    Value self;  ///< of a lambda, the object around it
    ByName<Mistake> unusable_fields;
    bool has_checked_copies = false;
  };
  using CostIn = std::function<std::optional<int>(Frame&)>;
  /// What has to be put back to undo an evaluation.
  struct Attempt {
    Flow flow;
    std::optional<Mistake> undefined;
    std::size_t operations;
    std::size_t returns;
  };
  struct Port;
  class GraphLoop;

  [[nodiscard]] Nesting enter(std::string_view where);
  bool is_opencl() const { return frame_->program->is_opencl(); }
  Attempt begin_attempt();
  void discard(const Attempt& attempt);

  // resolve.cpp: the names of types.
  const Type* resolve(const TypeName& name);
  Value qualified(const TypeName& name);
  Value spelled(const TypeName& name);
  Value declared_type(const Expression& operand);
  Value qualifiers_of(const TypeName& name);
  const Type* counted(const Type& made);
  const Type* pointer_to(const Type* element);
  const Type* array_of(const Type* element, std::int64_t count, std::string_view where);
  const Type* vector_of(const Type* element, std::size_t count) const;
  std::int64_t known_whole(const Expression& expression, std::string_view what);

  // variables.cpp: what they start with, and those that outlast a call.
  Value global(const Expression& use);
  Value lasting(const Variable& variable, Frame frame);
  Value initial_value(const Variable& variable);
  Value constant(const Variable& variable);
  [[noreturn]] void fail_unknown(std::string_view kind, std::string_view name);

  // classes.cpp: instances of classes, and their members.
  Value record_type(const TypeName& name);
  const Type* instance_of(const Record& primary, Values slots, const Type* outer);
  std::optional<Values> matched(const Record& special, const Values& arguments, const Type* outer);
  void lay_out(Type& type);
  Value member_type(const TypeName& name);
  Frame frame_in(const Type* owner, const Value& self = {});
  const Type* holder_of(const Type* type, std::string_view name);
  std::optional<Overloads> members_named(const Value& object, std::string_view name);
  std::optional<Value> member_of(const Value& owner, const Expression& use);
  Value own_member(const Expression& use);
  Value field_of(const Value& object, const Type::Field& field);
  Value swizzle(const Value& vector, std::string_view letters);
  Value closure(const Expression& lambda);

  // objects.cpp: making objects of classes.
  static bool has_constructors(const Type* type);
  Value default_value(const Type* type, bool is_zeroed, std::string_view where);
  Value constructed(const Type* type, const Values& arguments, std::string_view where,
                    bool may_be_explicit = true);
  Value aggregate(const Type* type, std::span<const Value>& items, bool is_zeroed,
                  std::string_view where);
  void initialise_fields(std::span<const Value>& items, bool is_zeroed, std::string_view where);
  void check_lifetime(const Type* type, std::string_view where);
  std::optional<Candidate> conversion_of(const Value& object, const Type* to, bool may_be_explicit,
                                         std::string_view where);
  bool converts_by_user(const Value& value, const Type* to);

  // templates.cpp
  bool settle(const Variable& parameter, const Value& argument);
  bool settle_defaults(std::span<const Variable> parameters);
  void deduce(const TypeName* name, Value actual, std::size_t first_open);
  void deduce_argument(const Expression& pattern, const Value& argument, std::size_t first_open);
  bool are_same_arguments(const Expression& patterns, std::span<const Value> arguments);
  void specialise(Frame& frame, const Overloads& overloads, const Values& arguments);

  // conversions.cpp
  /// Reads it, unless it is an object whose operators may want its place.
  Value operand(Value value, std::string_view where);
  Value cast_pointer(const Value& pointer, const Type* type, std::string_view where);
  Value read(Value value, std::string_view where);
  Value in_memory(Value value, std::string_view where);
  Value convert(Value value, const Type* type, std::string_view where,
                bool may_be_explicit = false);
  Value referred_to(Value value, const Type* type, bool is_const, std::string_view where);
  Value from_list(const Values& items, const Type* type, std::string_view where);
  void fill(const Type* type, std::span<const Value>& items, std::vector<Cell>& cells,
            std::string_view where);
  /// Whether the next item is for this field, and not for a later one that it names.
  static bool is_next(std::span<const Value> items, const Type::Field& field);
  void fill_parts(const Type* type, std::span<const Value>& items, std::vector<Cell>& cells,
                  std::string_view where);
  Value construct(const Type* type, Values operands, std::string_view where);
  Value from_elements(const Type* type, const Values& operands, std::string_view where);
  Number number(Value value, std::string_view where);
  math::Bool truth(Value value, std::string_view where);

  // expressions.cpp
  Value evaluate(const Expression& expression);
  Values evaluate_operands(const Expression& expression);
  math::Bool test(const Expression& condition);
  Value leaf(const Expression& expression);
  Value prefix(const Expression& expression);
  std::optional<Value> count_of_elements(const Expression& chain);
  Value chain(const Expression& expression);
  Value short_circuit(std::string_view symbol, Value left, const Expression& right);
  Value conditional(const Expression& expression);
  Value assignment(const Expression& expression);
  Value index(const Expression& expression, bool may_be_past_end);
  Value member(const Expression& expression);
  Value reference_cast(const Expression& expression);
  Value part(const Expression& expression);
  Value end_of_range(const Expression& expression);
  Value address_of(const Expression& expression);
  Value size_of(const Expression& expression);
  Value lvalue(const Expression& expression);
  Value probe(const Expression& expression);
  const Type* type_of(const Expression& expression) { return probe(expression).type; }
  /// Evaluates and reads it, and releases what that allocated.
  Value evaluate_alone(const Expression& expression);

  // operators.cpp
  Value unary(std::string_view symbol, const Value& operand);
  /// Two numbers must have been read. Beside a record, an operand may keep its place.
  Value binary(std::string_view symbol, const Value& left, const Value& right,
               std::string_view where);
  Value on_numbers(std::string_view symbol, Number a, Number b, std::string_view where);
  Value on_pointers(std::string_view symbol, const Value& a, const Value& b,
                    std::string_view where);
  Value increment(std::string_view symbol, const Value& target, bool gives_old);
  Value assign(const Value& target, Value value, std::string_view where);
  Value pointed_to(const Value& pointer, std::string_view where);
  Value chosen(math::Bool condition, const Value& a, const Value& b, std::string_view where);
  std::optional<Value> overloaded(std::string_view symbol, const Values& operands,
                                  std::string_view where);
  template <class Apply>
  Value elementwise(const Values& operands, std::string_view where, Apply apply);

  // statements.cpp
  void execute(const Statement& statement);
  void execute_all(std::span<const Statement* const> statements);
  void perform(const Expression& expression);
  void declare(const Variable& variable);
  void choice(const Statement& statement);
  void dispatch(const Statement& statement);
  void give_back(const Statement& statement);

  // loops.cpp
  void loop(const Statement& loop);
  bool unroll(const Statement& loop, math::Bool goes_on);
  math::Bool turn(const Statement& loop);

  // overloads.cpp
  static Overloads overloads_in(const Program& program, std::string_view name, Lookup lookup);
  /// `cost_in` is asked in each overload's frame, and gives nothing for one that does not fit.
  std::optional<Candidate> best_overload(const Overloads& overloads, std::string_view where,
                                         const CostIn& cost_in);
  std::optional<Candidate> best_for(const Overloads& overloads, const Values& arguments,
                                    const Values& template_arguments, std::string_view where);
  /// Also looks where the classes among the arguments are defined.
  std::optional<Candidate> best_by_arguments(std::string_view name, const Values& arguments,
                                             const Values& template_arguments,
                                             std::string_view where);
  /// The operator of the program's own that operands without a class reach, if any.
  std::optional<Candidate> best_for_enums(std::string_view name, const Values& operands,
                                          std::string_view where);
  static void keep_better(std::optional<Candidate>& best, std::optional<Candidate> other);
  std::optional<int> cost_of_call(const Values& arguments, const Values& template_arguments);
  std::optional<int> cost_of_passing(const Value& argument, const Type* to);
  const Type* decayed(const Type* type);
  Value passed_type(const Variable& parameter, const Value& argument);
  const Type* parameter_type(const Variable& parameter, const Type* argument);

  // calls.cpp
  Values template_arguments_of(const Expression& use);
  Value function_value(Callee callee);
  std::optional<Candidate> best_at(const Expression& use, const Overloads& overloads,
                                   const Values& arguments, const Values& template_arguments);
  static bool yields_to_builtin(const Expression& use, const Candidate& own,
                                const Values& arguments);
  Value call(const Expression& use, const Values& arguments, const Values& template_arguments);
  Value invoke(const Value& value, const Values& arguments, std::string_view where);
  [[noreturn]] void fail_call(std::string_view name, std::string_view where,
                              const Values& arguments);
  Value run(Frame& frame, const Values& arguments, std::string_view where);
  Value inline_call(Frame& frame, const Values& arguments, std::string_view where);
  void bind(const Values& arguments, std::string_view where);
  void refuse_recursion(std::string_view where);
  void run_body(const Type* result);

  // library.cpp
  std::optional<Value> call_builtin(const Expression& call, Values arguments,
                                    const Values& template_arguments);
  Value standard_extreme(std::string_view name, const Value& a, const Value& b,
                         std::string_view where);
  std::optional<Value> call_library(std::string_view name, const Values& arguments,
                                    const Expression& call);
  std::optional<Value> call_operation(std::string_view name, const Values& arguments,
                                      const Expression& call);

  // entry.cpp
  Callee callee_of(const Entry& entry);
  std::vector<Port> ports(const Values& template_arguments);
  std::vector<Port> ports_in(Frame& frame, const Values& template_arguments);
  void take_fields(const Type* type, std::span<const Value>& inputs, std::vector<Cell>& cells,
                   std::string_view where);
  Value connect(Frame& frame, const Port& port, std::span<const Value>& inputs);
  static std::string_view place_of(const Overloads& overloads);
  Results run_from_outside(Frame& frame, std::span<const Port> ports,
                           std::span<const Value> inputs);
  std::vector<math::Real> reals_of(std::span<const Cell> cells, const Type* element) const;

  Machine machine_;
  Frame outside_;
  Frame* frame_ = &outside_;
  int depth_ = 0;
  /// While only the type of an expression is wanted, calls are not entered.
  int open_probes_ = 0;

  std::map<const Type*, Type> pointers_;
  std::map<std::pair<const Type*, std::size_t>, Type> arrays_;
  std::deque<Type> made_types_;
  /// By the type and the node or object of each slot.
  using InstanceKey = std::vector<std::pair<const void*, std::uint64_t>>;
  std::map<InstanceKey, const Type*> classes_;
  std::map<const Type*, Instance> instances_;
  std::map<const Type*, Callee> callees_;
  /// By the variable, and the class that it belongs to.
  std::map<std::pair<const Variable*, const Type*>, Value> constants_;
  /// While one conversion by a constructor or an operator is weighed, no second one is.
  int open_conversions_ = 0;

  /// How many operations on run-time values there have been.
  std::size_t operations_ = 0;
  int open_loops_ = 0;
  int open_graph_loops_ = 0;
  /// Loops inside the open ones that have proved too long to unroll.
  std::set<const Statement*> long_loops_;
};

class Evaluator::InFrame {
 public:
  InFrame(Evaluator& evaluator, Frame& frame) : current_(evaluator.frame_) {
    frame.caller = current_;
    current_ = &frame;
  }
  ~InFrame() { current_ = current_->caller; }
  InFrame(const InFrame&) = delete;

 private:
  Frame*& current_;
};

/// Applies a function of numbers to each element of the vectors among `operands`, which have been
/// read. The others serve every element.
template <class Apply>
Value Evaluator::elementwise(const Values& operands, std::string_view where, Apply apply) {
  Value result;
  for (const Value& operand : operands) {
    if (operand.type->is_vector()) result.type = operand.type;
  }
  Values vectors;
  for (const Value& operand : operands) {
    if (operand.type->is_real() && !result.type->element->is_real()) {
      throw Mistake(where, "a real cannot be combined with a vector of integers");
    }
    const bool is_number = operand.type->is_number();
    vectors.push_back(convert(is_number ? convert(operand, result.type->element, where) : operand,
                              result.type, where));
  }
  const Type* element = result.type->element;
  for (std::size_t k = 0; k < result.type->count; ++k) {
    Values parts;
    for (const Value& vector : vectors) parts.push_back(read({element, {vector.cells[k]}}, where));
    const Value part = apply(parts);
    if (part.type == types::boolean()) throw Mistake(where, "vectors cannot be compared or tested");
    // As from ilogb, or OpenCL's abs.
    const bool is_other_integer = part.type != element && part.type->is_whole();
    if (is_other_integer)
      result.type = vector_of(types::integer(4, part.type->is_unsigned), result.type->count);
    result.cells.push_back(convert(part, result.type->element, where).cells.front());
  }
  return result;
}

}  // namespace inlace::frontend::c
