#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "codegen/gpu/c_writer.hpp"
#include "codegen/launch.hpp"
#include "codegen/stages.hpp"

namespace inlace::codegen {

/// The source of a GPU's kernels so far, and the ways to add a job's types and functions to it.
/// Every function takes the kernel's arguments first, and then `parameters`, which begin with a
/// comma. The indices are called `i`, `j` and `feature`.
class SourceText {
 public:
  SourceText(const Stages& stages, const Shape& shape, const backend::Target& target);

  std::string take() { return std::move(text_); }
  const CWriter::Style& style() const { return style_; }
  void add(std::string_view part) { text_.append(part).push_back('\n'); }
  template <class Value>
  void define(std::string_view name, const Value& value) {
    add(fmt::format("#define {} {}", name, value));
  }

  CWriter new_body() const;
  /// As it is stored.
  std::string element(std::uint32_t array, std::string_view index,
                      std::string_view component) const;

  void write_struct(std::string_view name, const ir::Nodes& fields, std::size_t alignment = 0,
                    bool packs_indices = false);
  /// Whether the node is an integer that an `int` holds.
  bool is_index(ir::NodeId id) const;
  void write_function(std::string_view type, std::string_view name, std::string_view parameters,
                      const CWriter& body);
  /// For the body of the function `name`.
  std::vector<std::string> compute(CWriter& body, std::string_view name,
                                   std::string_view parameters, const ir::Nodes& fields);
  /// A function that returns a struct, one that returns a number, and one that fills the struct
  /// `out`.
  void write_returning(std::string_view type, std::string_view name, std::string_view parameters,
                       CWriter body, const ir::Nodes& fields);
  void write_scalar(std::string_view name, std::string_view parameters, CWriter body,
                    ir::NodeId id);
  void write_filling(std::string_view name, std::string_view parameters, CWriter body,
                     const ir::Nodes& fields);

 private:
  std::string input(const ir::Node& node, std::span<const std::string_view> operands) const;

  const Job& job_;
  CWriter::Style style_;
  std::string text_;
};

/// While it lives, OWN(name) is `name` with a suffix. So the same text can be added many times.
class Instance {
 public:
  Instance(SourceText& text, std::string_view kind, std::size_t number) : text_(text) {
    text_.add(fmt::format("#define OWN(name) name##_{}{}", kind, number));
  }
  ~Instance() { text_.add(ending_); }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  template <class Value>
  void define(std::string_view name, const Value& value) {
    text_.define(name, value);
    ending_ += fmt::format("#undef {}\n", name.substr(0, name.find('(')));
  }

 private:
  SourceText& text_;
  std::string ending_ = "#undef OWN\n";
};

/// From now on the nodes are the fields of a struct. `owner` ends in a dot or an arrow.
void name_fields(CWriter& body, const ir::Nodes& fields, std::string_view owner);

}  // namespace inlace::codegen
