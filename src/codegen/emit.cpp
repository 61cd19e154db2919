#include "inlace/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "codegen/cpu/vector_writer.hpp"
#include "codegen/float_range.hpp"
#include "codegen/gpu/c_writer.hpp"
#include "inlace/math/functions.hpp"
#include "ir/lower.hpp"
#include "ir/operations.hpp"
#include "ir/recording.hpp"
#include "ir/sampled_table.hpp"
#include "ir/simplify.hpp"

namespace inlace {
namespace {

using ir::Node;

/// The words of C, C++, CUDA and OpenCL that someone might give a variable.
constexpr std::string_view keywords =
    " and asm auto bool break case catch char class const constant continue default delete do"
    " double else enum explicit export extern false float for friend global goto half if inline"
    " int kernel local long mutable namespace new not operator or pipe private protected public"
    " register restrict return short signed sizeof static struct switch template this throw true"
    " try typedef typename uchar uint ulong union unsigned ushort using virtual void volatile"
    " while xor ";

void check_name(const std::string& name, Language language) {
  const auto is_letter_or_digit = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || (name.front() >= '0' && name.front() <= '9') ||
      !std::ranges::all_of(name, is_letter_or_digit)) {
    throw InputError(fmt::format(
        "'{}' is not a name: use letters, digits and underscores, and no digit first", name));
  }
  const ir::Operation* operation = ir::find_operation(name);
  const bool is_keyword =
      language != Language::llvm && keywords.find(' ' + name + ' ') != std::string_view::npos;
  if (is_keyword || (operation != nullptr && operation->is_function && !operation->is_special)) {
    throw InputError(
        fmt::format("the name '{}' is taken in the target language; choose another", name));
  }
}

void check_names(const EmitOptions& options) {
  check_name(options.name, options.language);
  std::set<std::string> seen;
  for (const std::string& name : options.parameters) {
    check_name(name, options.language);
    if (!seen.insert(name).second) throw InputError(fmt::format("'{}' is a parameter twice", name));
  }
}

void require_float_range(const ir::Graph& graph, const ir::Nodes& result) {
  const codegen::FloatLosses losses = codegen::find_float_losses(
      graph, graph.reachable(result), [](ir::NodeId) { return codegen::InputSize{}; });
  if (losses.lost_number) {
    throw InputError(fmt::format(
        "the number {:.6g} in the function is beyond the range of f32; use f64, or other units",
        *losses.lost_number));
  }
}

/// `values[record - first]`, by bisection.
math::Real entry_of(std::span<const double> values, math::Int record, std::size_t first) {
  if (values.size() == 1) return values.front();
  const std::size_t half = values.size() / 2;
  const math::Real low = entry_of(values.first(half), record, first);
  return select(record < first + half, low, entry_of(values.subspan(half), record, first + half));
}

/// An emitted function has no memory but its text.
ir::Nodes with_tables_as_literals(ir::Graph& graph, const ir::Nodes& result) {
  return ir::rewrite(graph, result, [&](const Node& node, ir::NodeId /*original*/) {
    if (node.op != ir::Op::table) return graph.add(node);
    const ir::SampledTable& table = *graph.tables()[node.load().array];
    if (!table.is_constant()) {
      throw InputError(
          "a function that reads a table cannot be emitted: its values are not source");
    }
    return ir::node_of(entry_of(*table.contents(), ir::integer(node.slots[0]), 0));
  });
}

std::string as_c(const ir::Graph& graph, const ir::Nodes& result, const EmitOptions& options) {
  std::string prefix = "t";
  const auto could_clash = [&](const std::string& name) {
    return name.starts_with(prefix) && name != prefix;
  };
  while (std::ranges::any_of(options.parameters, could_clash)) prefix += '_';

  codegen::CWriter body(
      graph, {options.language, options.precision, false, prefix},
      [&](const Node& scalar, auto /*operands*/) { return options.parameters[scalar.payload]; });
  body.line(fmt::format("return {};", body.compute(result).front()));

  const std::string_view real = body.type_name(ir::Type::real);
  std::vector<std::string> parameters;
  parameters.reserve(options.parameters.size());
  for (const std::string& name : options.parameters) {
    parameters.push_back(fmt::format("{} {}", real, name));
  }
  const bool is_cuda = options.language == Language::cuda;
  const bool needs_extension = !is_cuda && options.precision == Precision::f64;
  return fmt::format("{}{}{} {}({}) {{\n{}}}\n",
                     needs_extension ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                     is_cuda ? "__device__ inline " : "", real, options.name,
                     fmt::join(parameters, ", "), body.text());
}

std::string as_llvm(const ir::Graph& graph, const ir::Nodes& result, const EmitOptions& options) {
  codegen::llvm_ir::Declarations declarations;
  codegen::llvm_ir::Function function(declarations);
  const codegen::VectorWriter writer(graph, {function, 1}, {options.precision});
  const std::string_view real = writer.scalar_of(ir::Type::real).name;
  const auto parameter = [&](const Node& scalar, const std::string& /*indices*/) {
    return "%" + options.parameters[scalar.payload];
  };
  function.line("ret {} {}", real, writer.compute(result, {}, parameter).front());

  std::vector<std::string> parameters;
  parameters.reserve(options.parameters.size());
  for (const std::string& name : options.parameters) {
    parameters.push_back(fmt::format("{} %{}", real, name));
  }
  std::string text =
      function.text(fmt::format("{} @{}({})", real, options.name, fmt::join(parameters, ", ")));
  for (const std::string& declaration : declarations) text += declaration + '\n';
  return text;
}

}  // namespace

std::string emit(const std::function<math::Real(std::span<const math::Real>)>& function,
                 const EmitOptions& options) {
  check_names(options);
  ir::Graph graph;
  const ir::Recording recording(graph);
  std::vector<math::Real> parameters;
  parameters.reserve(options.parameters.size());
  for (std::size_t k = 0; k < options.parameters.size(); ++k) {
    parameters.push_back(ir::real(graph.leaf(ir::Op::scalar, ir::Type::real, k)));
  }

  const ir::Arithmetic arithmetic{options.precision, options.fast};
  const bool is_llvm = options.language == Language::llvm;
  const auto processor = is_llvm ? ir::Processor::cpu : ir::Processor::gpu;
  ir::Nodes result{ir::node_of(function(parameters))};
  if (!graph.tables().empty()) result = with_tables_as_literals(graph, result);
  if (options.precision == Precision::f32) require_float_range(graph, result);
  result = ir::optimize(graph, result, arithmetic, processor, false);
  result = ir::lower(graph, result, arithmetic, processor);
  return is_llvm ? as_llvm(graph, result, options) : as_c(graph, result, options);
}

}  // namespace inlace
