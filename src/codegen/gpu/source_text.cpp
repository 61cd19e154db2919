#include "codegen/gpu/source_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace inlace::codegen {

using ir::Nodes;
using ir::Op;

SourceText::SourceText(const Stages& stages, const Shape& shape, const backend::Target& target)
    : job_(stages.job), style_{target.language, job_.arithmetic.precision, stages.approximates} {
  style_.refines_estimates = target.has_approximations && job_.arithmetic.fast &&
                             job_.arithmetic.precision == Precision::f64;
  if (job_.tiling) style_.feature_block = shape.chunk;
}

CWriter SourceText::new_body() const {
  return {job_.graph, style_, std::bind_front(&SourceText::input, this)};
}

std::string SourceText::input(const ir::Node& node,
                              std::span<const std::string_view> operands) const {
  if (node.op == Op::axis) return std::array{"i", "j", "problem"}.at(node.payload);
  if (node.op == Op::turn) return "feature";
  if (node.op == Op::scalar) return fmt::format("in->scalar{}", node.payload);
  const auto [array, component] = node.load();
  const auto [stored, width] = job_.arrays[array];
  if (node.op == Op::load_at) {
    return CWriter::value_of(stored, fmt::format("records->array{}[place * {} + {}]", array,
                                                 record_stride(width), operands[1]));
  }
  const std::string place = node.op == Op::load
                                ? std::to_string(component)
                                : fmt::format("{} + {} * {}", component, operands[1], operands[2]);
  return CWriter::value_of(stored, element(array, operands[0], place));
}

std::string SourceText::element(std::uint32_t array, std::string_view index,
                                std::string_view component) const {
  const std::size_t width = job_.arrays[array].width;
  if (std::ranges::count(job_.interleaved, array) > 0) {
    return fmt::format("(in->array{0} + (natural){1} / {2} * {3} + (natural){1} % {2})[{4} * {2}]",
                       array, index, interleaved_records, interleaved_records * width, component);
  }
  if (width == 1 && component == "0") return fmt::format("in->array{}[{}]", array, index);
  return fmt::format("in->array{}[{} * {} + {}]", array, index, width, component);
}

void name_fields(CWriter& body, const Nodes& fields, std::string_view owner) {
  for (std::size_t k = 0; k < fields.size(); ++k) {
    body.name(fields[k], fmt::format("{}field{}", owner, k));
  }
}

bool SourceText::is_index(ir::NodeId id) const {
  const ir::Node node = job_.graph[id];
  return node.op == Op::load && node.type == ir::Type::integer &&
         job_.arrays[node.load().array].element == dynamic::Element::i32;
}

void SourceText::write_struct(std::string_view name, const Nodes& fields, std::size_t alignment,
                              bool packs_indices) {
  CWriter body = new_body();
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const bool is_packed = packs_indices && is_index(fields[k]);
    body.line(fmt::format("{} field{};",
                          is_packed ? "int" : body.type_name(job_.graph[fields[k]].type), k));
  }
  if (fields.empty()) body.line("char unused;");
  const std::string aligned = alignment == 0 ? "" : fmt::format("ALIGNED({}) ", alignment);
  add(fmt::format("typedef struct {}{{\n{}}} {};\n", aligned, body.text(), name));
}

void SourceText::write_function(std::string_view type, std::string_view name,
                                std::string_view parameters, const CWriter& body) {
  add(fmt::format("FUNCTION {} {}(const Arguments* in{}) {{\n{}}}\n", type, name, parameters,
                  body.text()));
}

std::vector<std::string> SourceText::compute(CWriter& body, std::string_view name,
                                             std::string_view parameters, const Nodes& fields) {
  return body.compute_in_pieces(fields, name, fmt::format("const Arguments* in{}", parameters),
                                text_);
}

void SourceText::write_returning(std::string_view type, std::string_view name,
                                 std::string_view parameters, CWriter body, const Nodes& fields) {
  std::vector<std::string> values = compute(body, name, parameters, fields);
  if (values.empty()) values.emplace_back("0");
  body.line(fmt::format("const {} result = {{{}}};", type, fmt::join(values, ", ")));
  body.line("return result;");
  write_function(type, name, parameters, body);
}

void SourceText::write_scalar(std::string_view name, std::string_view parameters, CWriter body,
                              ir::NodeId id) {
  body.line(fmt::format("return {};", body.compute({&id, 1}).front()));
  write_function(body.type_name(job_.graph[id].type), name, parameters, body);
}

void SourceText::write_filling(std::string_view name, std::string_view parameters, CWriter body,
                               const Nodes& fields) {
  const std::vector<std::string> values = compute(body, name, parameters, fields);
  for (std::size_t k = 0; k < values.size(); ++k) {
    body.line(fmt::format("out->field{} = {};", k, values[k]));
  }
  write_function("void", name, parameters, body);
}

}  // namespace inlace::codegen
