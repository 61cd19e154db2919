#pragma once

// Libraries that device code expects, written in the language of sources.

#include <string_view>

namespace inlace::frontend::c {

/// The built-in functions that are no operation of the graph, and those that differ in OpenCL.
extern const std::string_view library_text;
extern const std::string_view opencl_library_text;

/// Always there, whatever is included.
extern const std::string_view standard_classes_text;

/// Stands for every header under DiFfRG/: what the kernels that it generates call.
extern const std::string_view diffrg_text;

}  // namespace inlace::frontend::c
