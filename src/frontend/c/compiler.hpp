#pragma once

// What the device compiler that a file was written for would know before it reads the file.

#include <span>
#include <string>
#include <string_view>

#include "frontend/c/files.hpp"

namespace inlace::frontend::c {

enum class Dialect { c, opencl, cpp, cpp_with_cmath, cuda };

struct Compiler {
  /// Directives that define its macros, and that #undef those which it is known to lack.
  std::string macros;
  Dialect dialect;
};

Compiler compiler_of(std::span<const std::string_view> texts, const Files& files);

/// Whether a compiler or its headers may define this macro, where compiler_of() is silent.
bool is_up_to_compiler(std::string_view macro);

/// Whether the header comes with the language or with a common library, and so defines none of a
/// program's own macros.
bool is_system_header(std::string_view name);

}  // namespace inlace::frontend::c
