#include "io/molecule/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "inlace/error.hpp"
#include "io/input_file.hpp"
#include "io/structures/chemfiles.hpp"
#include "io/structures/dcd.hpp"
#include "io/structures/inpcrd.hpp"
#include "io/structures/namd_coor.hpp"
#include "io/structures/pdb.hpp"
#include "io/structures/pqr.hpp"
#include "io/text.hpp"

namespace inlace::molecule {
namespace {

using Extensions = std::vector<std::string_view>;

bool has_extension(const std::filesystem::path& path, const Extensions& extensions) {
  return std::ranges::count(extensions, io::extension_of(path)) > 0;
}

Extensions amber_extensions() { return {".inpcrd", ".rst7", ".crd", ".rst", ".restrt", ".ncrst"}; }

io::Frame read_pqr_frame(const std::filesystem::path& path, std::optional<std::size_t> atoms) {
  const io::PqrFile file = io::read_pqr_file(path, atoms);
  io::Frame frame{.cell = file.cell};
  for (const io::PqrAtom& atom : file.atoms) frame.positions.push_back({atom.x, atom.y, atom.z});
  return frame;
}

io::Frame read_namd_frame(const std::filesystem::path& path) {
  io::Frame frame{io::read_namd_coor(path)};
  const auto xsc = std::filesystem::path(path).replace_extension(".xsc");
  std::error_code ignored;
  if (std::filesystem::exists(xsc, ignored)) frame.cell = io::read_namd_xsc(xsc);
  return frame;
}

io::Frame read_netcdf_restart(const std::filesystem::path& path) {
  const auto file = io::open_with_chemfiles(path, io::BinaryFormat::netcdf_restart);
  if (const io::Frame* frame = file->next()) return *frame;
  throw InputError(fmt::format("{} is truncated", path.string()));
}

}  // namespace

bool is_trajectory(const std::filesystem::path& path) {
  const io::BinaryFormat format = io::binary_format(path);
  return format != io::BinaryFormat::unknown && format != io::BinaryFormat::netcdf_restart;
}

std::unique_ptr<io::FrameReader> open_trajectory(const std::filesystem::path& path) {
  const io::BinaryFormat format = io::binary_format(path);
  if (format == io::BinaryFormat::unknown || format == io::BinaryFormat::dcd) {
    return std::make_unique<io::DcdReader>(path);
  }
  return io::open_with_chemfiles(path, format);
}

bool has_further_models(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!has_extension(path, {".pdb", ".ent", ".pqr"}) ||
      !std::filesystem::is_regular_file(path, ignored))
    return false;
  io::LineReader reader(path);
  int models = 0;
  while (const auto line = reader.next()) {
    if (line->starts_with("MODEL") && ++models > 1) return true;
  }
  return false;
}

TopologyFormat topology_format(const std::filesystem::path& path) {
  if (has_extension(path, {".pqr"})) return TopologyFormat::pqr;
  if (has_extension(path, {".psf"})) return TopologyFormat::psf;
  if (has_extension(path, {".prmtop", ".parm7", ".top"})) return TopologyFormat::prmtop;
  throw InputError(
      fmt::format("cannot take charges from {}: name a .pqr, .psf, .prmtop, .parm7 or Amber .top "
                  "file first, and any coordinates after it",
                  path.string()));
}

std::filesystem::path default_coordinates(const std::filesystem::path& topology) {
  const TopologyFormat format = topology_format(topology);
  if (format == TopologyFormat::pqr) return topology;
  const Extensions extensions =
      format == TopologyFormat::psf ? Extensions{".pdb", ".coor"} : amber_extensions();
  for (const std::string_view extension : extensions) {
    auto candidate = std::filesystem::path(topology).replace_extension(extension);
    std::error_code ignored;
    if (std::filesystem::exists(candidate, ignored)) return candidate;
  }
  throw InputError(
      fmt::format("{} has no coordinates, and no file beside it has its stem and ends in {}; name "
                  "the file that has them",
                  topology.string(), fmt::join(extensions, " or ")));
}

io::Frame read_positions(const std::filesystem::path& path, std::optional<std::size_t> atoms) {
  if (has_extension(path, {".pdb", ".ent"})) return io::read_pdb(path, atoms);
  if (has_extension(path, {".coor"})) return read_namd_frame(path);
  if (has_extension(path, {".pqr"})) return read_pqr_frame(path, atoms);
  if (is_trajectory(path)) {
    throw InputError(fmt::format("{} is a trajectory, and not one structure", path.string()));
  }
  if (io::binary_format(path) == io::BinaryFormat::netcdf_restart) return read_netcdf_restart(path);
  if (has_extension(path, amber_extensions())) return io::read_inpcrd(path);
  throw InputError(fmt::format(
      "cannot take coordinates from {}: its name must end in .pdb, .ent, .coor, .pqr, {}. A "
      "trajectory must be DCD, NetCDF, XTC or TRR, to which cpptraj converts others",
      path.string(), fmt::join(amber_extensions(), ", ")));
}

}  // namespace inlace::molecule
