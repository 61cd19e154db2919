#pragma once

// What `inlace binding` tells and writes.

#include <string>

#include "inlace/gbis_frames.hpp"
#include "output/json.hpp"

namespace inlace::cli {

/// The ligand, the receptor and what was stripped.
NamedValues describe_parts(const molecule::Complex& complex);

/// The terms of each frame. What deserves a warning goes into `summary`.
Results terms_by_frame(const gbis::Binding& binding, Summary& summary);

void print_averages(const gbis::Binding& binding);
void add_averages(const gbis::Binding& binding, Json& object);

void write_residues(const std::string& path, const molecule::Complex& complex,
                    const gbis::Binding& binding);
void plot_binding(const std::string& path, const std::string& ligand, const gbis::Binding& binding);

}  // namespace inlace::cli
