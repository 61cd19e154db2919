#pragma once

// Which reader a file's extension or first bytes stand for. Each function throws InputError.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>

#include "io/structures/frame_reader.hpp"

namespace inlace::molecule {

enum class TopologyFormat { pqr, psf, prmtop };

TopologyFormat topology_format(const std::filesystem::path& path);

/// The file that has the positions of a topology when the user names none.
std::filesystem::path default_coordinates(const std::filesystem::path& topology);

/// `atoms` is the number that the topology has.
io::Frame read_positions(const std::filesystem::path& path, std::optional<std::size_t> atoms = {});

std::unique_ptr<io::FrameReader> open_trajectory(const std::filesystem::path& path);

/// Whether it is a PDB or PQR file with models that read_positions() passes over.
bool has_further_models(const std::filesystem::path& path);

}  // namespace inlace::molecule
