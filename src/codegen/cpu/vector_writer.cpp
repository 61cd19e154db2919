#include "codegen/cpu/vector_writer.hpp"

#include "codegen/cpu/fission_loop.hpp"
#include "codegen/job.hpp"
#include "inlace/error.hpp"
#include "ir/schedule.hpp"

namespace inlace::codegen {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::Step;
using ir::Type;
using Kind = ir::CpuSpelling::Kind;

llvm_ir::Scalar VectorWriter::scalar_of(Type type) const {
  return type == Type::boolean ? llvm_ir::i1
                               : llvm_ir::scalar_of(element_of(type, machine_.precision));
}

std::vector<std::string> VectorWriter::compute(std::span<const NodeId> roots, Known known,
                                               const Input& input, ir::Dependence shared,
                                               const std::string& mask) const {
  llvm_ir::Function& function = lanes_.function();
  ir::Nodes given;
  for (const auto& [id, name] : known) given.push_back(id);

  struct OpenBranch {
    std::string before;
    std::string after;
    std::string takes;
  };
  std::vector<OpenBranch> open;
  std::unordered_map<NodeId, Operands> loops;
  for (const Step& step : ir::schedule(graph_, roots, given)) {
    const Node node = graph_[step.node];
    if (step.kind == Step::Kind::compute && node.op == Op::loop) {
      std::string arriving = mask;
      for (const OpenBranch& branch : open) arriving = both(arriving, branch.takes);
      const bool lanes_agree = (graph_.dependence(step.node) & ~shared) == 0;
      loops[step.node] = node.payload == ir::feature_level
                             ? Operands{"", reduce_(step.node, known, lanes_agree, arriving)}
                             : write_loop(step.node, known, input, shared, arriving);
    } else if (step.kind == Step::Kind::compute && node.op == Op::field) {
      known[step.node] = loops.at(node.slots[0])[node.payload];
    } else if (step.kind == Step::Kind::compute) {
      Operands operands;
      for (const NodeId operand : node.operands()) operands.push_back(known.at(operand));
      known[step.node] = node.op == Op::literal ? literal(node)
                         : operands.empty()     ? input(node, {})
                         : node.is_load() ? input(node, operands[node.op == Op::load_at ? 1 : 0])
                                          : operate(node, operands);
    } else if (step.kind == Step::Kind::end) {
      for (const NodeId id : step.settled) {
        const auto [condition, a, b] = graph_[id].slots;
        known[id] = operate(graph_[id], {known.at(condition), known.at(a), known.at(b)});
      }
      const std::string inside = function.current_label();
      function.fall_into(open.back().after);
      const auto join = [&](NodeId id, std::string_view if_skipped) {
        known[id] =
            function.value("phi {} [{}, %{}], [{}, %{}]", lanes_.type(scalar_of(graph_[id].type)),
                           known[id], inside, if_skipped, open.back().before);
      };
      for (const NodeId id : step.escaping) join(id, "poison");
      for (const NodeId id : step.settled) join(id, known.at(graph_[id].slots[3 - step.side]));
      open.pop_back();
    } else {
      std::string takes = known.at(step.node);
      if (step.kind == Step::Kind::if_false) takes = lanes_.negated(takes);
      open.push_back({function.current_label(), function.new_label(), takes});
      const std::string any_takes = lanes_.any(lanes_.fenced(takes));
      function.enter_if(any_takes, function.new_label(), open.back().after);
    }
  }

  std::vector<std::string> values;
  for (const NodeId id : roots) values.push_back(known.at(id));
  return values;
}

/// A loop turns until its last lane is done, and the others keep their fields meanwhile.
VectorWriter::Operands VectorWriter::write_loop(NodeId id, const Known& outer, const Input& input,
                                                ir::Dependence shared,
                                                const std::string& mask) const {
  llvm_ir::Function& function = lanes_.function();
  const ir::Loop loop = ir::parts_of(graph_, id);
  if ((graph_.dependence(id) & ~shared) == 0) shared |= ir::on_carried(loop.level);
  const bool lanes_agree =
      ((graph_.dependence(loop.starts[0]) | graph_.dependence(loop.nexts[0])) & ~shared) == 0;
  const auto scalar = [&](std::size_t k) { return scalar_of(graph_[loop.starts[k]].type); };
  Operands fields;
  Operands places;
  for (const NodeId start : loop.starts) {
    places.push_back(function.local(lanes_.type(scalar(fields.size()))));
    fields.push_back(outer.at(start));
  }
  const auto store_fields = [&] {
    for (std::size_t k = 0; k < fields.size(); ++k) lanes_.store(scalar(k), fields[k], places[k]);
  };
  // A lane that should not be here might never leave.
  if (!lanes_agree) fields[0] = both(mask, fields[0]);
  store_fields();
  const auto load_fields = [&] {
    for (std::size_t k = 0; k < fields.size(); ++k) fields[k] = lanes_.load(scalar(k), places[k]);
    return fields;
  };
  const auto known_in = [&](const llvm_ir::Index& turn) {
    Known known;
    for (const NodeId invariant : loop.inputs) known[invariant] = outer.at(invariant);
    for (const NodeId inner : loop.body) {
      if (graph_[inner].op == Op::turn) known[inner] = lanes_.splat(llvm_ir::i64, turn.text);
    }
    return known;
  };
  const auto advance = [&](Known known, const llvm_ir::Index& /*turn*/) {
    const Operands before = load_fields();
    for (const NodeId inner : loop.body) {
      const Node node = graph_[inner];
      if (node.op == Op::carried) known[inner] = before[node.carried().field];
    }
    fields = compute(loop.nexts, std::move(known), input, shared, lanes_agree ? mask : before[0]);
    for (std::size_t k = 0; k < fields.size() && !lanes_agree; ++k) {
      fields[k] = lanes_.select(before[0], scalar(k), fields[k], before[k]);
    }
    store_fields();
  };

  if (const std::optional<std::int64_t> turns = ir::known_turns(graph_, loop)) {
    const auto compute_subloop = [&](const ir::Nodes& roots, const Known& known,
                                     const llvm_ir::Index&) {
      return compute(roots, known, input, shared, mask);
    };
    FissionLoop(*this, fission_for(loop))
        .over_range(0, *turns, {known_in, compute_subloop, advance});
    return load_fields();
  }

  const std::string counter = function.local("i64");
  function.line("store i64 0, ptr {}", counter);
  const std::string top = function.new_label();
  const std::string after = function.new_label();
  function.fall_into(top);
  const llvm_ir::Index turn(function, function.value("load i64, ptr {}", counter));
  const std::string goes_on = lanes_.any(lanes_.load(scalar(0), places[0]));
  function.enter_if(goes_on, function.new_label(), after);
  advance(known_in(turn), turn);
  function.line("store i64 {}, ptr {}", (turn + 1).text, counter);
  function.jump_back(top, after);
  return load_fields();
}

Fission VectorWriter::fission_for(const ir::Loop& loop) const {
  constexpr std::int64_t fewest_turns = 8;
  const std::int64_t cost = ir::cost_of_turn(graph_, loop, false);
  if (!machine_.splits_loops || ir::known_turns(graph_, loop) < fewest_turns ||
      cost < smallest_fission_cost || cost > largest_fission_cost) {
    return {};
  }
  const Turn turn{loop.nexts, {}, loop.inputs, ir::on_carried(loop.level), cost};
  return plan_fission(graph_, turn, machine_.precision);
}

std::string VectorWriter::both(const std::string& mask, const std::string& other) const {
  return mask.empty() ? other : operate({Op::logical_and, Type::boolean}, {mask, other});
}

std::string VectorWriter::literal(const Node& node) const {
  std::string text = std::to_string(node.value().integer());
  if (node.type == Type::real) {
    // LLVM spells a float as the bits of the double that equals it.
    const double real = node.value().real();
    const double rounded = machine_.precision == Precision::f32 ? static_cast<float>(real) : real;
    text = fmt::format("0x{:016X}", ir::Value::of(rounded).bits);
  }
  return lanes_.constant(scalar_of(node.type), text);
}

std::string VectorWriter::operate(const Node& node, const Operands& operands) const {
  if (node.op == Op::select) {
    return lanes_.select(operands[0], scalar_of(node.type), operands[1], operands[2]);
  }
  if (node.op == Op::to_index) {
    // Before AVX-512, only the conversion to 32 bits is a vector instruction.
    const std::string narrow =
        instruction("fptosi {t} {0} to {result}", scalar_of(Type::real), llvm_ir::i32, operands);
    return lanes_.convert(narrow, llvm_ir::i32, llvm_ir::i64);
  }
  const ir::Operation& row = ir::operation(node.op);
  switch (row.cpu.kind) {
    case Kind::instruction:
      return instruction(row.cpu.text, scalar_of(row.operand), scalar_of(row.result), operands);
    case Kind::on_bits:
      return on_bits(row.cpu.text, operands);
    case Kind::intrinsic:
      return intrinsic(row, operands);
    case Kind::sleef:
    case Kind::libm:
      return library_call(row, operands);
    case Kind::estimate:
      return rsqrt_estimate(operands[0]);
    case Kind::avx512:
      return avx512(row.cpu, operands);
    default:
      throw InternalError(fmt::format("{} should have been expanded for the CPU", row.name));
  }
}

std::string VectorWriter::instruction(std::string_view text, llvm_ir::Scalar operand,
                                      llvm_ir::Scalar result, Operands operands) const {
  operands.resize(2);
  return lanes_.function().value(
      fmt::runtime(text), operands[0], operands[1], fmt::arg("t", lanes_.type(operand)),
      fmt::arg("result", lanes_.type(result)),
      fmt::arg("true", lanes_.constant(llvm_ir::i1, "true")),
      fmt::arg("mantissa", lanes_.constant(operand, operand.bytes == 4 ? "23" : "52")));
}

std::string VectorWriter::on_bits(std::string_view text, Operands operands) const {
  constexpr std::string_view bitcast = "bitcast {t} {0} to {result}";
  const llvm_ir::Scalar real = scalar_of(Type::real);
  const llvm_ir::Scalar bits = real == llvm_ir::f32 ? llvm_ir::i32 : llvm_ir::i64;
  for (std::string& operand : operands) operand = instruction(bitcast, real, bits, {operand});
  return instruction(bitcast, bits, real, {instruction(text, bits, bits, operands)});
}

std::string VectorWriter::intrinsic(const ir::Operation& row, const Operands& operands) const {
  const llvm_ir::Scalar from = scalar_of(row.operand);
  const llvm_ir::Scalar to = scalar_of(row.result);
  std::string name = fmt::format("llvm.{}.{}", row.cpu.text, lanes_.mangled(to));
  if (from != to) name += "." + lanes_.mangled(from);
  std::vector<llvm_ir::Function::Operand> typed;
  for (const std::string& operand : operands) typed.push_back({lanes_.type(from), operand});
  return lanes_.function().call(lanes_.type(to), name, typed);
}

std::string VectorWriter::library_call(const ir::Operation& row, const Operands& operands) const {
  const bool is_float = machine_.precision == Precision::f32;
  const int width = machine_.vector_lanes;
  if (row.cpu.kind == Kind::libm || width == 1) {
    const bool is_renamed = row.cpu.kind == Kind::libm && !row.cpu.text.empty();
    return in_pieces(1,
                     fmt::format("{}{}", is_renamed ? row.cpu.text : row.name, is_float ? "f" : ""),
                     operands);
  }
  // Without a suffix for the instruction set, SLEEF chooses one itself.
  const int bits = width * (is_float ? 32 : 64);
  const std::string_view instruction_set = bits == 512 ? "avx512f" : bits == 256 ? "avx2" : "";
  return in_pieces(width,
                   fmt::format("Sleef_{}{}{}{}{}", row.name, is_float ? 'f' : 'd', width,
                               row.cpu.text, instruction_set),
                   operands);
}

std::string VectorWriter::avx512(const ir::CpuSpelling& spelling, const Operands& operands) const {
  const llvm_ir::Scalar real = scalar_of(Type::real);
  const int width = machine_.vector_lanes;
  const int bits = 8 * real.bytes * width;
  std::vector<llvm_ir::Function::Operand> extras;
  if (spelling.immediate) extras.push_back({"i32", std::to_string(*spelling.immediate)});
  extras.push_back({llvm_ir::Lanes(lanes_.function(), width).type(real), "zeroinitializer"});
  extras.push_back({width == 16 ? "i16" : "i8", "-1"});
  const bool takes_rounding = bits == 512 && spelling.text.starts_with("mask.");
  if (takes_rounding) extras.push_back({"i32", "4"});  // the present mode
  const char* format = real == llvm_ir::f32 ? "ps" : "pd";
  return in_pieces(width, fmt::format("llvm.x86.avx512.{}.{}.{}", spelling.text, format, bits),
                   operands, extras);
}

std::string VectorWriter::rsqrt_estimate(const std::string& x) const {
  using llvm_ir::f32;
  const llvm_ir::Scalar real = scalar_of(Type::real);
  const int width = machine_.is_x86 && real == f32 ? machine_.vector_lanes : 0;
  if (width == 8) return in_pieces(8, "llvm.x86.avx.rsqrt.ps.256", {x});
  if (width == 4) return in_pieces(4, "llvm.x86.sse.rsqrt.ps", {x});
  const std::string root =
      lanes_.function().call(lanes_.type(f32), "llvm.sqrt." + lanes_.mangled(f32),
                             {{lanes_.type(f32), lanes_.convert(x, real, f32)}});
  const std::string inverse =
      instruction("fdiv {t} {0}, {1}", f32, f32, {lanes_.constant(f32, "1.0"), root});
  return lanes_.convert(inverse, f32, real);
}

std::string VectorWriter::in_pieces(int piece_lanes, std::string_view callee,
                                    const Operands& operands,
                                    std::span<const llvm_ir::Function::Operand> extras) const {
  const llvm_ir::Scalar real = scalar_of(Type::real);
  const llvm_ir::Lanes piece(lanes_.function(), piece_lanes);
  std::vector<std::string> results;
  for (int first = 0; first < lanes_.count(); first += piece_lanes) {
    std::vector<llvm_ir::Function::Operand> typed;
    for (const std::string& operand : operands) {
      typed.push_back({piece.type(real), piece.pick(real, operand, lanes_, first)});
    }
    typed.insert(typed.end(), extras.begin(), extras.end());
    results.push_back(lanes_.function().call(piece.type(real), callee, typed));
  }
  return lanes_.join(real, std::move(results), piece);
}

}  // namespace inlace::codegen
