// The type that a class or a lambda is for given template arguments, and finding its members.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"
#include "ir/recording.hpp"

namespace inlace::frontend::c {
namespace {

std::string name_with_arguments(std::string_view name, std::span<const Value> arguments) {
  constexpr std::size_t longest = 200;
  std::string list;
  for (const Value& argument : arguments) {
    if (!list.empty()) list += ", ";
    const bool is_whole = !argument.is_type() && argument.type->is_whole();
    list += is_whole ? std::to_string(*known(argument.cells[0].value)) : argument.type->name;
  }
  if (list.empty()) return std::string(name);
  return fmt::format("{}<{}>", name, list.size() > longest ? "..." : list);
}

/// The elements that OpenCL means by "xy", "s01" or "hi", or none.
std::vector<std::size_t> swizzled(std::string_view letters, std::size_t count) {
  static const std::map<std::string_view, std::pair<std::string_view, std::string_view>> halves{
      {"lo", {"x", "xy"}}, {"hi", {"y", "zw"}}, {"even", {"x", "xz"}}, {"odd", {"y", "yw"}}};
  if (const auto half = halves.find(letters); half != halves.end()) {
    letters = count == 2 ? half->second.first : half->second.second;
  }
  const bool has_digits = letters.starts_with('s');
  std::vector<std::size_t> elements;
  for (const char letter : letters.substr(has_digits ? 1 : 0)) {
    elements.push_back(std::string_view(has_digits ? "0123" : "xyzw").find(letter));
    if (elements.back() >= count || elements.size() > 4) return {};
  }
  return elements;
}

}  // namespace

Value Evaluator::record_type(const TypeName& name) {
  const Record& record = *name.record;
  const Type* outer = frame_->owner;
  while (outer != nullptr && outer->record != record.outer) outer = instances_.at(outer).outer;
  // Inside a template, its plain name means it with the present arguments.
  for (const Type* open = frame_->owner; open != nullptr && name.operand == nullptr;
       open = instances_.at(open).outer) {
    if (open->record == &record) return {open};
  }

  machine_.charge(record.slots, name.text);
  Frame frame{.program = record.program, .slots = Values(record.slots), .owner = outer};
  std::copy_n(frame_->slots.begin(), std::min(record.outer_slots, frame_->slots.size()),
              frame.slots.begin());
  const Values given = name.operand != nullptr ? evaluate_operands(*name.operand) : Values();
  const InFrame inside(*this, frame);
  bool fits = given.size() <= record.template_parameters.size();
  for (std::size_t k = 0; fits && k < given.size(); ++k)
    fits = settle(record.template_parameters[k], given[k]);
  if (!fits || !settle_defaults(record.template_parameters)) {
    throw Mistake(name.text,
                  fmt::format("these arguments do not fit the template '{}'", record.name));
  }
  if (record.aliased != nullptr) return qualified(*record.aliased);
  const Type* type = instance_of(record, frame.slots, outer);
  // Whether a pointer itself is const is not kept, and it could rule the specialisation out.
  const bool heeds_const = !record.program->is_built_in || record.name == "is_same";
  const auto is_pointer = [](const Value& argument) { return argument.type->is_pointer(); };
  if (heeds_const && type->record != &record && std::ranges::any_of(given, is_pointer)) {
    throw Mistake(name.text, "a specialisation cannot be chosen for a pointer");
  }
  return {type};
}

const Type* Evaluator::instance_of(const Record& primary, Values slots, const Type* outer) {
  if (primary.unread_specialisation) throw Mistake(*primary.unread_specialisation);
  InstanceKey key{{&primary, 0}, {outer, 0}};
  for (const Value& slot : slots) {
    key.emplace_back(slot.type, slot.place ? slot.place->object : 0);
    if (slot.is_type()) key.emplace_back(nullptr, 2 * slot.is_const + slot.is_reference);
    for (const Cell& cell : slot.cells) key.emplace_back(nullptr, ir::node_of(cell.value));
  }
  if (const auto found = classes_.find(key); found != classes_.end()) return found->second;

  Instance instance{.slots = slots, .outer = outer};
  instance.arguments.assign(slots.begin() + primary.outer_slots, slots.end());
  const Record* record = &primary;
  bool is_ambiguous = false;
  for (const Record* special : primary.specialisations) {
    std::optional<Values> own = matched(*special, instance.arguments, outer);
    if (!own) continue;
    // A full specialisation goes before the partial ones, among which there is no order here.
    if (record != &primary && record->template_parameters.empty()) break;
    is_ambiguous = record != &primary && !special->template_parameters.empty();
    record = special;
    instance.slots = *std::move(own);
  }
  if (is_ambiguous) throw Mistake(record->name, "this and another partial specialisation both fit");

  Type& type =
      made_types_.emplace_back(Type{.kind = Type::Kind::record,
                                    .name = name_with_arguments(primary.name, instance.arguments),
                                    .record = record});
  instances_.emplace(&type, std::move(instance));
  // It is there before its fields are, which may point to it.
  classes_.emplace(key, &type);
  try {
    if (record->is_defined) lay_out(type);
  } catch (const Mistake&) {
    classes_.erase(key);
    throw;
  }
  return counted(type);
}

/// The slots of a specialisation, if it is for these arguments. The frame is its primary's.
std::optional<Values> Evaluator::matched(const Record& special, const Values& arguments,
                                         const Type* outer) {
  Frame frame{.program = special.program, .slots = frame_->slots, .owner = outer};
  frame.slots.resize(special.outer_slots);
  frame.slots.resize(special.slots);
  const InFrame inside(*this, frame);
  const std::vector<const Expression*>& patterns = special.specialises->operands;
  for (std::size_t k = 0; k < std::min(patterns.size(), arguments.size()); ++k) {
    deduce_argument(*patterns[k], arguments[k], special.outer_slots);
  }
  if (!settle_defaults(special.template_parameters) ||
      !are_same_arguments(*special.specialises, arguments))
    return {};
  return frame.slots;
}

void Evaluator::lay_out(Type& type) {
  const Record& record = *type.record;
  Frame frame = frame_in(&type);
  const InFrame inside(*this, frame);
  Type laid = type;
  const auto add = [&](const Type::Field& field) {
    machine_.charge(laid.fields.size(), field.name);
    laid.add_field(field);
    check_size(laid.cells.size(), 1, field.name);
  };
  for (const TypeName* name : record.bases) {
    const Type* base = with_cells(resolve(*name), name->text);
    if (!base->is_class()) throw Mistake(name->text, "a base must be a class");
    add({.name = name->text, .type = base, .is_base = true});
  }
  for (const Variable& field : record.fields) {
    const Type* held = nullptr;
    try {
      held = field.is_reference ? pointer_to(qualified(*field.type).type)
                                : with_cells(resolve(*field.type), field.name);
    } catch (const Mistake& mistake) {
      // Such as the std::string of a class that the host uses too.
      instances_.at(&type).unusable_fields.emplace(field.name, mistake);
      continue;
    }
    add({.name = field.name,
         .type = held,
         .declared = &field,
         .is_const = qualifiers_of(*field.type).is_const});
    laid.is_plain &= field.initialiser == nullptr && !field.is_reference;
  }
  if (record.unread_field || !instances_.at(&type).unusable_fields.empty() || laid.fields.empty()) {
    laid.has_known_size = laid.is_plain = false;
  }
  laid.has_known_size &= !record.has_own_layout;
  // A value without cells would be taken for a type.
  if (laid.fields.empty()) laid.cells = {ir::Type::boolean};
  laid.is_plain &= !record.flaw && !has_constructors(&type) &&
                   !record.functions.contains(destructors) &&
                   !record.functions.contains("operator=");
  // So that complex<float> and complex<double> are as alike as their parts.
  const Values& arguments = instances_.at(&type).arguments;
  if (record.program->is_built_in && !arguments.empty() && record.name != "pair") {
    laid.element = arguments.front().type;
    laid.count = laid.cells.size();
  }
  type = std::move(laid);
}

Value Evaluator::member_type(const TypeName& name) {
  const Type* owner = resolve(*name.element);
  if (owner->is_enum() && name.text == "__underlying") return {owner->underlying};
  const Type* holder = holder_of(owner, name.text);
  if (holder != nullptr) {
    const Record& record = *holder->record;
    if (const auto mistake = record.spoiled.find(name.text); mistake != record.spoiled.end())
      throw Mistake(mistake->second);
    if (const auto found = record.types.find(name.text); found != record.types.end()) {
      Frame frame = frame_in(holder);
      const InFrame inside(*this, frame);
      return qualified(*found->second);
    }
  }
  throw Mistake(name.text, fmt::format("{} has no type '{}'", owner->name, name.text));
}

/// For a member of `owner`. That of a lambda continues the frame in which it was made.
Evaluator::Frame Evaluator::frame_in(const Type* owner, const Value& self) {
  const Instance& instance = instances_.at(owner);
  machine_.count(instance.slots.size() / 4);
  Frame frame{
      .program = owner->record->program, .slots = instance.slots, .owner = owner, .self = self};
  if (!owner->record->is_lambda) return frame;
  for (const Type::Field& field : owner->fields) {
    if (!self.place) break;
    frame.slots[field.declared->slot] = {
        field.type, {}, self.place->plus(field.offset, 1), {}, field.is_const};
  }
  frame.closure = owner;
  frame.owner = instance.outer;
  frame.self = instance.self;
  return frame;
}

/// The class or the base of it that declares this name, or null.
const Type* Evaluator::holder_of(const Type* type, std::string_view name) {
  if (!type->is_class()) return nullptr;
  machine_.charge(1 + type->fields.size() / 16, name);
  const Record& record = *type->record;
  if (record.functions.contains(name) || record.constants.contains(name) ||
      record.types.contains(name) || record.spoiled.contains(name) ||
      std::ranges::count(record.fields, name, &Variable::name) > 0) {
    return type;
  }
  for (const Type::Field& field : type->fields) {
    const Type* holder =
        field.is_base && name != "operator=" ? holder_of(field.type, name) : nullptr;
    if (holder != nullptr) return holder;
  }
  return nullptr;
}

/// `object` may be a type alone, for static functions.
std::optional<Evaluator::Overloads> Evaluator::members_named(const Value& object,
                                                             std::string_view name) {
  const Type* holder = holder_of(object.type, name);
  if (holder == nullptr) return {};
  const Record& record = *holder->record;
  const auto functions = record.functions.find(name);
  const auto mistake = record.spoiled.find(name);
  if (functions == record.functions.end()) return {};
  Overloads overloads{.program = record.program, .name = functions->first, .owner = holder};
  if (!functions->second.empty()) overloads.functions = &functions->second;
  if (mistake != record.spoiled.end()) overloads.spoiled = &mistake->second;
  if (!object.is_type()) {
    overloads.self = field_of(in_memory(object, functions->first),
                              {{}, holder, *offset_of_base(object.type, holder)});
  }
  return overloads;
}

std::optional<Value> Evaluator::member_of(const Value& owner, const Expression& use) {
  const std::string_view name = use.text;
  const Type* holder = holder_of(owner.type, name);
  if (holder == nullptr) return {};
  // As in `Base::f()`.
  const Value& self = frame_->self;
  const Value& object =
      owner.is_type() && self.place && offset_of_base(self.type, holder) ? self : owner;
  const Record& record = *holder->record;
  if (record.functions.contains(name)) {
    Value part{holder};
    if (!object.is_type()) {
      part = field_of(in_memory(object, name), {{}, holder, *offset_of_base(object.type, holder)});
    }
    Overloads overloads = *members_named(part, name);
    overloads.needs_template = use.template_arguments != nullptr;
    return function_value({std::move(overloads), template_arguments_of(use)});
  }
  for (const ByName<Mistake>* mistakes :
       {&record.spoiled, &std::as_const(instances_.at(holder).unusable_fields)}) {
    if (const auto found = mistakes->find(name); found != mistakes->end())
      throw Mistake(found->second);
  }
  if (const auto found = record.constants.find(name); found != record.constants.end()) {
    return lasting(found->second, frame_in(holder));
  }
  for (Type::Field field : holder->fields) {
    if (field.name != name || field.is_base) continue;
    if (object.is_type()) throw Mistake(name, "this field needs an object");
    field.offset += *offset_of_base(object.type, holder);
    Value value = field_of(object, field);
    return field.declared->is_reference ? pointed_to(read(std::move(value), name), name) : value;
  }
  return {};
}

Value Evaluator::own_member(const Expression& use) {
  for (const Type* type = frame_->owner; type != nullptr; type = instances_.at(type).outer) {
    if (auto found = member_of({type}, use)) return *std::move(found);
  }
  throw Mistake(use.text, fmt::format("'{}' cannot be used here", use.text));
}

Value Evaluator::field_of(const Value& object, const Type::Field& field) {
  Value value{.type = field.type, .is_const = object.is_const};
  if (field.declared != nullptr && field.declared->type != nullptr) {
    value.is_const = field.is_const || (object.is_const && !field.type->is_pointer());
  }
  if (object.place) {
    value.place = object.place->plus(field.offset, 1);
  } else {
    const auto first = object.cells.begin() + static_cast<std::ptrdiff_t>(field.offset);
    value.cells.assign(first, first + std::ssize(field.type->cells));
  }
  return value;
}

Value Evaluator::swizzle(const Value& vector, std::string_view letters) {
  const std::vector<std::size_t> elements = swizzled(letters, vector.type->count);
  if (elements.empty() || vector.is_type()) {
    throw Mistake(letters, fmt::format("{} has no field '{}'", vector.type->name, letters));
  }
  const auto element = [&](std::size_t k) {
    return vector.items.empty() ? field_of(vector, vector.type->fields[k]) : vector.items[k];
  };
  if (elements.size() == 1) return element(elements.front());
  Value value{vector_of(vector.type->element, elements.size())};
  for (const std::size_t k : elements) {
    const Value part = element(k);
    value.cells.push_back(part.place ? machine_.load(*part.place, *part.type, letters)[0]
                                     : part.cells[0]);
    if (part.place) value.items.push_back(part);
  }
  return value;
}

Value Evaluator::closure(const Expression& lambda) {
  const Record& record = *lambda.type->record;
  machine_.charge(4 + record.slots, lambda.text);
  Type& type = made_types_.emplace_back(Type{
      .kind = Type::Kind::record, .name = "lambda", .record = &record, .has_known_size = false});
  Instance instance{.slots = frame_->slots, .outer = frame_->owner, .self = frame_->self};
  instance.slots.resize(record.slots);
  Value value{&type};
  const bool is_mutable = !record.functions.find("operator()")->second.front().is_const;
  for (const Variable& capture : record.fields) {
    Value taken = evaluate(*capture.initialiser);
    if (capture.is_reference) taken = taken.at_origin();
    // What cannot change needs no copy, and a table stays one.
    const bool is_shared =
        taken.place ? machine_.is_constant(taken.place->object) : capture.type == nullptr;
    if (capture.is_reference || is_shared) {
      instance.slots[capture.slot] = std::move(taken);
      continue;
    }
    if (taken.place) taken.cells = machine_.load(*taken.place, *taken.type, capture.name);
    type.add_field({.name = capture.name,
                    .type = with_cells(taken.type, capture.name),
                    .declared = &capture,
                    .is_const = taken.is_const || (!is_mutable && !taken.type->is_pointer())});
    check_size(type.cells.size(), 1, capture.name);
    value.cells.insert(value.cells.end(), taken.cells.begin(), taken.cells.end());
  }
  if (type.cells.empty()) {
    type.cells = {ir::Type::boolean};
    value.cells = machine_.blank(type, true);
  }
  instances_.emplace(&type, std::move(instance));
  return value;
}

}  // namespace inlace::frontend::c
