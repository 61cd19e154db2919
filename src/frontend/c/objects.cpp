// Making objects of classes: constructors, initialisers of fields, and conversions.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"
#include "ir/recording.hpp"

namespace inlace::frontend::c {

bool Evaluator::has_constructors(const Type* type) {
  if (!type->is_class()) return false;
  const Record& record = *type->record;
  const auto found = record.functions.find(constructors);
  return record.spoiled.contains(constructors) ||
         (found != record.functions.end() &&
          !std::ranges::all_of(found->second, &Function::is_default));
}

/// What `T x;` holds, or with `is_zeroed` what `T x{};` does.
Value Evaluator::default_value(const Type* type, bool is_zeroed, std::string_view where) {
  if (type->is_plain) return {type, machine_.blank(*type, is_zeroed)};
  const Nesting nesting = enter(where);
  if (has_constructors(type)) return constructed(type, {}, where);
  std::span<const Value> none;
  if (type->is_class()) return aggregate(type, none, is_zeroed, where);
  Value array{type};
  for (std::size_t k = 0; k < type->count; ++k) {
    std::ranges::copy(default_value(type->element, is_zeroed, where).cells,
                      std::back_inserter(array.cells));
  }
  return array;
}

Value Evaluator::constructed(const Type* type, const Values& arguments, std::string_view where,
                             bool may_be_explicit) {
  check_lifetime(type, where);
  const std::size_t mark = machine_.mark();
  const Value object = in_memory({type, machine_.blank(*type, false)}, where);
  std::optional<Overloads> overloads = members_named(object, constructors);
  if (!overloads) throw Mistake(type->record->spoiled.find(constructors)->second);
  overloads->skips_explicit = !may_be_explicit;
  std::optional<Candidate> best = best_for(*overloads, arguments, {}, where);
  if (!best) fail_call(type->name, where, arguments);
  best->frame.is_constructing = true;
  run(best->frame, arguments, where);
  Value value = read(object, where);
  machine_.release(mark);
  return value;
}

/// An object of a class without constructors, which takes its first fields off `items`.
Value Evaluator::aggregate(const Type* type, std::span<const Value>& items, bool is_zeroed,
                           std::string_view where) {
  check_lifetime(type, where);
  if (!items.empty()) {
    // The items could not be matched with the fields.
    const ByName<Mistake>& unusable = instances_.at(type).unusable_fields;
    if (type->record->unread_field) throw Mistake(*type->record->unread_field);
    if (!unusable.empty()) throw Mistake(unusable.begin()->second);
  }
  const std::size_t mark = machine_.mark();
  Frame frame = frame_in(type, in_memory({type, machine_.blank(*type, false)}, where));
  const InFrame inside(*this, frame);
  initialise_fields(items, is_zeroed, where);
  Value value = read(frame.self, where);
  machine_.release(mark);
  return value;
}

/// Of the frame's object: by its constructor's list, by `items`, or by what the class says.
void Evaluator::initialise_fields(std::span<const Value>& items, bool is_zeroed,
                                  std::string_view where) {
  const Value self = frame_->self;
  const auto initialiser_of = [&](const Type::Field& field) -> const Expression* {
    if (frame_->function == nullptr) return nullptr;
    for (const Variable& given : frame_->function->member_initialisers) {
      const bool is_meant = given.type != nullptr
                                ? field.is_base && resolve(*given.type) == field.type
                                : given.name == field.name;
      if (is_meant) return given.initialiser;
    }
    return nullptr;
  };
  // One constructor may leave all the work to another.
  const Type::Field whole{.type = self.type, .is_base = true};
  const std::span fields =
      initialiser_of(whole) != nullptr ? std::span(&whole, 1) : self.type->fields;
  for (const Type::Field& field : fields) {
    const std::size_t mark = machine_.mark();
    const Expression* given = initialiser_of(field);
    Value value{field.type};
    if (field.declared != nullptr && field.declared->is_reference) {
      Values bound = given != nullptr ? evaluate_operands(*given) : Values();
      if (given == nullptr && is_next(items, field))
        bound = {std::exchange(items, items.subspan(1)).front()};
      if (bound.size() == 1 && bound[0].type == types::list()) bound = Values(bound[0].items);
      if (bound.size() != 1 || !bound[0].place)
        throw Mistake(where, fmt::format("'{}' must refer to a variable", field.name));
      value.cells = {referred_to(bound[0], field.type->element, false, where).place->as_pointer()};
    } else if (given != nullptr) {
      value = construct(field.type, evaluate_operands(*given), given->text);
    } else if (is_next(items, field)) {
      fill(field.type, items, value.cells, where);
    } else if (field.declared != nullptr && field.declared->initialiser != nullptr) {
      value = convert(evaluate(*field.declared->initialiser), field.type, field.name,
                      field.declared->is_braced);
    } else {
      value = default_value(field.type, is_zeroed, where);
    }
    machine_.store(self.place->plus(field.offset, 1), *field.type, value.cells, where);
    machine_.release(mark);
  }
}

/// Objects are copied field by field, and end without a call. This refuses a class for which that
/// would make a difference, by trying its own ways of copying on fields that are unknown.
void Evaluator::check_lifetime(const Type* type, std::string_view where) {
  const Record& record = *type->record;
  if (record.flaw) throw Mistake(*record.flaw);
  if (const auto spoiled = record.spoiled.find(destructors); spoiled != record.spoiled.end())
    throw Mistake(spoiled->second);
  if (const auto found = record.functions.find(destructors); found != record.functions.end()) {
    for (const Function& destructor : found->second) {
      if (destructor.mistake) throw Mistake(*destructor.mistake);
      if (!destructor.body->bodies.empty())
        throw Mistake(destructor.name, "a destructor must be empty");
    }
  }
  if (open_probes_ > 0 || std::exchange(instances_.at(type).has_checked_copies, true)) return;

  const Attempt attempt = begin_attempt();
  const std::size_t mark = machine_.mark();
  Value original{type, machine_.blank(*type, true)};
  for (std::size_t k = 0; k < original.cells.size(); ++k) {
    original.cells[k].value =
        ir::traced(ir::Recording::current().graph().leaf(ir::Op::state, type->cells[k], k));
  }
  for (const std::string_view name : {constructors, std::string_view("operator=")}) {
    const Value copy = in_memory({type, machine_.blank(*type, false)}, where);
    const Values arguments{in_memory(original, where)};
    const std::optional<Overloads> overloads = members_named(copy, name);
    const Nesting without_conversions(open_conversions_);
    std::optional<Candidate> best =
        overloads ? best_for(*overloads, arguments, {}, where) : std::nullopt;
    if (!best || best->cost >= costs::being_a_template || best->frame.function->body == nullptr)
      continue;
    best->frame.is_constructing = name == constructors;
    run(best->frame, arguments, where);
    if (!type->fields.empty() && read(copy, where).cells != original.cells) {
      throw Mistake(best->frame.function->name,
                    "this does more or less than copy the fields, which is not supported");
    }
  }
  machine_.release(mark);
  discard(attempt);
}

/// Its `operator T()` that suits `to` best, or any that gives a number if `to` is null.
std::optional<Evaluator::Candidate> Evaluator::conversion_of(const Value& object, const Type* to,
                                                             bool may_be_explicit,
                                                             std::string_view where) {
  const std::optional<Overloads> overloads = members_named(object, conversions);
  if (!overloads) return {};
  const Nesting weighing(open_conversions_);
  return best_overload(*overloads, where, [&](Frame& frame) -> std::optional<int> {
    const Function& function = *frame.function;
    if (!function.template_parameters.empty()) return {};
    const Type* given = resolve(*function.result);
    if (function.is_explicit && !(may_be_explicit && interchangeable(given, to))) return {};
    if (to == nullptr) return given->is_number() ? std::optional(0) : std::nullopt;
    return cost_of_passing({given, {}, Address{no_object, 0}}, to);
  });
}

bool Evaluator::converts_by_user(const Value& value, const Type* to) {
  if (open_conversions_ > 0) return false;
  if (conversion_of(value, to, false, value.type->name)) return true;
  const auto overloads = has_constructors(to) ? members_named({to}, constructors) : std::nullopt;
  const Nesting weighing(open_conversions_);
  return overloads && best_overload(*overloads, to->record->name, [&](Frame& frame) {
           return frame.function->is_explicit ? std::nullopt : cost_of_call({value}, {});
         });
}

}  // namespace inlace::frontend::c
