#include "codegen/gpu/c_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "codegen/job.hpp"
#include "ir/features.hpp"
#include "ir/loop.hpp"
#include "ir/operations.hpp"
#include "ir/pieces.hpp"

namespace inlace::codegen {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::Step;
using ir::Type;

/// Of a function's body, loops and branches together. A warp has 12 registers to reconverge by, and
/// a skeleton and the math functions need some. Beyond them ptxas 13.0 moves those registers to
/// ordinary ones, and such kernels have read wild addresses on Hopper.
constexpr int deepest_nesting = 8;

/// Of the copies of a loop's body together. Left to itself the compiler unrolls a short loop whole,
/// and then spills what it has hoisted out of the loop around it.
constexpr std::int64_t most_unrolled_cost = 600;
constexpr std::int64_t most_copies = 16;
/// Longer pieces take more registers, which each call must save. More of them take longer to
/// compile.
constexpr std::size_t shortest_piece = 300;
constexpr std::size_t usual_pieces = 48;

/// A number that divides the turns needs no second loop for the rest.
static std::int64_t copies_of(std::optional<std::int64_t> turns, std::int64_t cost) {
  const std::int64_t most = std::clamp<std::int64_t>(most_unrolled_cost / cost, 1, most_copies);
  if (!turns) return std::min<std::int64_t>(most, 2);
  for (std::int64_t copies = most; 3 * copies > most; --copies) {
    if (*turns % copies == 0) return copies;
  }
  return std::min(most, *turns);
}

CWriter::CWriter(const ir::Graph& graph, Style style, Input input)
    : graph_(graph), style_(std::move(style)), input_(std::move(input)) {}

void CWriter::name(NodeId id, std::string expression) {
  given_.push_back(id);
  names_[id] = std::move(expression);
}

void CWriter::line(std::string_view statement) {
  text_.append(2 * depth_, ' ').append(statement).push_back('\n');
}

std::string_view CWriter::type_name(dynamic::Element element) const {
  switch (element) {
    case dynamic::Element::f32:
      return "float";
    case dynamic::Element::f64:
      return "double";
    case dynamic::Element::i32:
      return "int";
    case dynamic::Element::f16:
    case dynamic::Element::bf16:
      return "unsigned short";
    default:
      return style_.language == Language::cuda ? "long long" : "long";
  }
}

std::string CWriter::value_of(dynamic::Element element, std::string stored) {
  if (bytes_of(element) != 2) return stored;
  return fmt::format("unpack_{}({})", element == dynamic::Element::f16 ? "f16" : "bf16", stored);
}

std::string_view CWriter::type_name(Type type) const {
  return type == Type::boolean ? "bool" : type_name(element_of(type, style_.precision));
}

std::vector<std::string> CWriter::compute(std::span<const NodeId> roots) {
  for (const Step& step :
       ir::schedule(graph_, roots, given_, style_.approximates, deepest_nesting - depth_)) {
    write_step(step);
  }
  return names_of(roots);
}

std::vector<std::string> CWriter::compute_in_pieces(std::span<const NodeId> roots,
                                                    std::string_view name,
                                                    std::string_view parameters,
                                                    std::string& definitions) {
  if (!ir::needs_pieces(graph_, roots, given_)) return compute(roots);
  const std::vector<Step> steps =
      ir::schedule(graph_, roots, given_, style_.approximates, deepest_nesting - depth_);
  const ir::Pieces pieces = ir::cut_into_pieces(
      graph_, steps, roots, given_, std::max(shortest_piece, steps.size() / usual_pieces));
  const std::string_view real = type_name(Type::real);
  const std::string_view integer = type_name(Type::integer);
  line(fmt::format("{} reals[{}];", real, pieces.real_slots + 1));
  line(fmt::format("{} others[{}];", integer, pieces.other_slots + 1));
  std::string arguments;
  for (std::string_view rest = parameters; !rest.empty();) {
    const std::string_view first = rest.substr(0, std::min(rest.find(','), rest.size() - 1) + 1);
    arguments += first.substr(first.rfind(' ') + (arguments.empty() ? 1 : 0));
    rest.remove_prefix(first.size());
  }

  const auto outermost = depth_;
  std::size_t k = 0;
  for (const std::size_t& end : pieces.ends) {
    std::string caller = std::exchange(text_, {});
    std::vector<std::pair<NodeId, std::string>> places;
    for (; k < end; ++k) {
      const Step& step = pieces.steps[k];
      // An earlier piece may have had it too.
      if (step.kind == Step::Kind::compute && depth_ == outermost) names_.erase(step.node);
      write_step(step);
      for (const auto& [id, slot] : pieces.kept[k]) {
        places.emplace_back(
            id, fmt::format("{}[{}]", graph_[id].type == Type::real ? "reals" : "others", slot));
        line(fmt::format("{} = {};", places.back().second, names_.at(id)));
      }
    }
    for (const auto& [id, place] : places) names_[id] = place;
    const std::string piece = fmt::format("{}{}", name, &end - pieces.ends.data());
    definitions += fmt::format("PIECE void {}({}, {}* reals, {}* others) {{\n{}}}\n\n", piece,
                               parameters, real, integer, std::exchange(text_, std::move(caller)));
    line(fmt::format("{}({}, reals, others);", piece, arguments));
  }
  return names_of(roots);
}

std::vector<std::string> CWriter::names_of(std::span<const NodeId> ids) const {
  std::vector<std::string> expressions;
  for (const NodeId id : ids) expressions.push_back(names_.at(id));
  return expressions;
}

void CWriter::write_step(const Step& step) {
  if (step.kind == Step::Kind::compute) {
    compute_node(step.node);
  } else if (step.kind == Step::Kind::end) {
    for (const NodeId id : step.settled) {
      line(fmt::format("{} = {};", names_.at(id), names_.at(graph_[id].slots[step.side])));
    }
    --depth_;
    line("}");
  } else {
    for (const NodeId id : step.escaping) {
      line(fmt::format("{} {};", type_name(graph_[id].type), names_[id] = new_name()));
    }
    for (const NodeId id : step.settled) assign(id, names_.at(graph_[id].slots[3 - step.side]), "");
    line(fmt::format("if ({}{}) {{", step.kind == Step::Kind::if_true ? "" : "!",
                     names_.at(step.node)));
    ++depth_;
  }
}

void CWriter::compute_node(NodeId id) {
  const Node node = graph_[id];
  if (node.op == Op::loop) {
    write_loop(id);
  } else if (node.op == Op::turn && open_loops_[node.payload]) {
    names_[id] = loops_.at(*open_loops_[node.payload]).back();
  } else if (node.op == Op::carried) {
    names_[id] = loops_.at(open_loops_[node.carried().level].value())[node.carried().field];
  } else if (node.operands().empty()) {
    names_[id] = node.op == Op::literal ? literal(node) : input_(node, {});
  } else {
    assign(id, expression(node), "const ");
  }
}

void CWriter::write_loop(NodeId id) {
  const ir::Loop loop = ir::parts_of(graph_, id);
  open_loops_[loop.level] = id;
  std::vector<std::string>& variables = loops_[id] = {};
  for (const NodeId start : loop.starts) {
    line(fmt::format("{} {} = {};", type_name(graph_[start].type),
                     variables.emplace_back(new_name()), names_.at(start)));
  }
  // One chain of additions would lose digits in proportion to a record's width.
  const std::optional<ir::FeatureReduction> sum = ir::as_feature_reduction(graph_, id);
  const std::string total = sum && sum->combine == Op::add ? new_name() : "";
  if (!total.empty()) line(fmt::format("{} {} = {};", type_name(Type::real), total, variables[1]));
  const std::string& turn = variables.emplace_back(new_name());
  const std::optional<std::int64_t> turns = known_turns(graph_, loop);
  line(fmt::format("#pragma unroll {}",
                   copies_of(turns, cost_of_turn(graph_, loop, style_.approximates))));
  line(turns ? fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{", turn, *turns)
             : fmt::format("for ({0} {1} = 0; {2}; ++{1}) {{", type_name(Type::integer), turn,
                           variables.front()));

  // Another loop may have the same nodes in its body, so their names end with this one.
  ++depth_;
  ir::Nodes outer = std::exchange(given_, loop.inputs);
  std::vector<std::string> nexts = compute(loop.nexts);
  given_ = std::move(outer);
  for (const NodeId inner : loop.body) names_.erase(inner);
  for (std::size_t k = 0; k < nexts.size(); ++k) {
    if (graph_[loop.nexts[k]].op != Op::carried || nexts[k] == variables[k]) continue;
    const std::string field = std::exchange(nexts[k], new_name());
    line(fmt::format("const {} {} = {};", type_name(graph_[loop.nexts[k]].type), nexts[k], field));
  }
  for (std::size_t k = 0; k < nexts.size(); ++k) {
    if (nexts[k] != variables[k]) line(fmt::format("{} = {};", variables[k], nexts[k]));
  }
  if (!total.empty()) {
    line(fmt::format("if (({} + 1) % {} == 0) {{ {} += {}; {} = {}; }}", turn, style_.feature_block,
                     total, variables[1], variables[1], real_literal(-0.0)));
  }
  --depth_;
  line("}");
  if (!total.empty()) line(fmt::format("{} += {};", variables[1], total));
  open_loops_[loop.level].reset();
}

/// A value that leaves a branch has been declared before it.
void CWriter::assign(NodeId id, const std::string& value, std::string_view qualifier) {
  if (names_.contains(id)) return line(fmt::format("{} = {};", names_[id], value));
  line(fmt::format("{}{} {} = {};", qualifier, type_name(graph_[id].type), names_[id] = new_name(),
                   value));
}

std::string CWriter::expression(const Node& node) const {
  if (node.op == Op::field) return loops_.at(node.slots[0])[node.payload];
  std::array<std::string_view, 3> operands;
  const std::size_t arity = node.operands().size();
  for (std::size_t k = 0; k < arity; ++k) operands[k] = names_.at(node.slots[k]);
  if (node.is_load()) return input_(node, operands);

  const ir::Operation& row = ir::operation(node.op);
  const bool has_estimate = node.op == Op::div || node.op == Op::sqrt || node.op == Op::rsqrt;
  const bool approximates =
      (style_.approximates && !row.gpu_fast.empty()) || (style_.refines_estimates && has_estimate);
  if (approximates || row.gpu.empty()) {
    return fmt::format("{}({})", approximates ? row.gpu_fast : row.name,
                       fmt::join(std::span(operands).first(arity), ", "));
  }
  return fmt::format(fmt::runtime(row.gpu), operands[0], operands[1], operands[2],
                     fmt::arg("real", type_name(Type::real)),
                     fmt::arg("integer", type_name(Type::integer)));
}

std::string CWriter::literal(const Node& node) const {
  if (node.type == Type::boolean) return node.value().boolean() ? "true" : "false";
  const std::int64_t whole = node.value().integer();
  const std::string text = node.type == Type::real ? real_literal(node.value().real())
                           : whole == INT64_MIN    ? fmt::format("{}L - 1", whole + 1)
                                                   : fmt::format("{}L", whole);
  return text.starts_with('-') ? "(" + text + ")" : text;
}

std::string CWriter::real_literal(double value) const {
  const bool is_float = style_.precision == Precision::f32;
  const auto narrowed = static_cast<float>(value);
  if (!std::isfinite(is_float ? narrowed : value)) {
    // NVRTC has no INFINITY or NAN without headers.
    return fmt::format("{}({}){}({})", value < 0 ? "-" : "", type_name(Type::real),
                       style_.language == Language::cuda ? "__int_as_float" : "as_float",
                       std::isnan(value) ? "0x7fc00000" : "0x7f800000");
  }
  std::string text = is_float ? fmt::to_string(narrowed) : fmt::to_string(value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return is_float ? text + 'f' : text;
}

}  // namespace inlace::codegen
