#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "inlace/formula.hpp"
#include "inlace/math/vec.hpp"

namespace inlace {

namespace frontend::c {
struct Program;
struct Name;
}  // namespace frontend::c

/// What a compiler is told by -I and -D.
struct SourceOptions {
  std::vector<std::filesystem::path> include;
  /// Each is "NAME" or "NAME=VALUE".
  std::vector<std::string> define;
};

/// Helper functions in the C and C++ of CUDA and OpenCL, as in `map(Source::read("lj.cu")["force"],
/// r)`. docs/source.md describes the language. Copies share the parsed text, and threads may share
/// them. A mistake throws InputError with the file, line and column: when the text is read if it
/// spoils the whole file, otherwise when a function that it spoils is traced.
class Source {
 public:
  class Function;

  /// What a function may be given to call, such as an Interpolator.
  using Callback = std::function<math::Real(std::span<const math::Real>)>;
  using Argument = std::variant<math::Traced, Callback>;

  /// `name` stands for the file in messages.
  explicit Source(std::string_view text, std::string name = "source",
                  const SourceOptions& options = {});

  static Source read(const std::filesystem::path& file, const SourceOptions& options = {});
  /// As one text, so that each may use what another defines.
  static Source read(std::span<const std::filesystem::path> files,
                     const SourceOptions& options = {});

  /// By a plain name, or as C++ spells it: "sph::Kernel<3>::value". Throws InputError if there is
  /// no function of that name.
  Function operator[](std::string_view name) const;

  /// All of them, for a Formula to call.
  std::vector<NamedFunction> functions() const;

 private:
  explicit Source(std::shared_ptr<const frontend::c::Program> program);

  std::shared_ptr<const frontend::c::Program> program_;
};

/// To be called inside a traced function. It keeps its source alive.
///
/// A caller passes the inputs only: a struct takes an argument per field, and a pointer to const
/// takes all that are left over. Other pointers and references are outputs.
class Source::Function {
 public:
  /// The returned value, or without one the only output.
  math::Real operator()(std::span<const Argument> arguments) const;
  math::Real operator()(std::span<const math::Traced> arguments) const;

  /// A Vec counts as its elements.
  template <class... Ts>
  requires((math::Scalar<Ts> || std::convertible_to<Ts, Callback> ||
            requires(Ts vector) { vector.elements; }) &&
           ...) math::Real
  operator()(const Ts&... arguments) const {
    std::vector<Argument> flat;
    (append(flat, arguments), ...);
    return (*this)(std::span<const Argument>(flat));
  }

  /// What is returned, then the outputs in their order. An output that is an array of unstated size
  /// ends at the last element that is set.
  std::vector<math::Real> results(std::span<const Argument> arguments) const;
  std::vector<math::Real> results(std::span<const math::Traced> arguments) const;

  /// The names of its parameters, or those of the first of several overloads.
  std::vector<std::string> parameters() const;

  /// The `terms` values that a `void f(real x, real* out, int n)` writes to `out`.
  math::Vec<math::Real, math::dynamic_size> basis(math::Real x, std::size_t terms) const;

 private:
  friend class Source;
  Function(std::shared_ptr<const frontend::c::Program> program,
           std::shared_ptr<const frontend::c::Name> name)
      : program_(std::move(program)), name_(std::move(name)) {}

  template <class T>
  static void append(std::vector<Argument>& flat, const T& argument) {
    if constexpr (math::Scalar<T>) {
      flat.emplace_back(std::in_place_type<math::Traced>, math::Common<T>(argument));
    } else if constexpr (std::convertible_to<T, Callback>) {
      flat.emplace_back(std::in_place_type<Callback>, argument);
    } else {
      for (const auto& element : argument) append(flat, element);
    }
  }

  std::shared_ptr<const frontend::c::Program> program_;
  std::shared_ptr<const frontend::c::Name> name_;
};

}  // namespace inlace
