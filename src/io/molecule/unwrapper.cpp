#include "io/molecule/unwrapper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "inlace/error.hpp"
#include "io/molecule/contacts.hpp"

namespace inlace::molecule {
namespace {

// In Å.
constexpr double longest_organic_bond = 1.9;  // from carbon to sulphur
constexpr double longest_bond = 4;            // to a metal, or strained
constexpr double widest_gap_in_residue = 8;   // where atoms are missing

bool is_within(double distance, const Point& difference) {
  return norm2(difference) < distance * distance;
}

struct Gap {
  std::size_t from;
  std::size_t to;
};

/// Two atoms in different pieces of a residue. Atoms without any bond among them are no molecule,
/// but free charges that share a residue's number.
std::optional<Gap> gap_in_residue(std::span<const Point> positions, std::size_t begin,
                                  std::size_t end) {
  std::vector<std::size_t> atoms(end - begin);
  std::iota(atoms.begin(), atoms.end(), begin);
  auto unreached = atoms.begin() + 1;
  for (auto from = atoms.begin(); from != unreached && unreached != atoms.end(); ++from) {
    unreached = std::partition(unreached, atoms.end(), [&](std::size_t to) {
      return is_within(widest_gap_in_residue, positions[to] - positions[*from]);
    });
  }
  if (unreached == atoms.end()) return std::nullopt;
  for (std::size_t a = begin; a < end; ++a) {
    for (std::size_t b = begin; b < a; ++b) {
      if (is_within(longest_organic_bond, positions[a] - positions[b]))
        return Gap{begin, *unreached};
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_broken(const FramePlace& where, std::span<const Point> positions, Gap gap,
                                std::string_view relation, bool has_cell) {
  throw InputError(fmt::format(
      "{}: atoms {} and {} are {}, but {:.1f} Å apart{}. If the molecule is wrapped, {}make it "
      "whole "
      "with cpptraj's autoimage or VMD's pbc join. Otherwise check that the coordinates have the "
      "topology's order, and that no residues are missing",
      where.frame, where.serial(gap.from), where.serial(gap.to), relation,
      norm(positions[gap.from] - positions[gap.to]),
      has_cell ? " even after unwrapping by the unit cell" : "",
      has_cell ? "correct the cell, or "
               : "save it with its unit cell (for a .coor file, the .xsc beside it), or "));
}

[[noreturn]] void refuse_doubtful(std::string_view source, std::string_view reason) {
  throw InputError(
      fmt::format("{}: the molecules are in pieces or apart, and the unit cell is in doubt: {}. "
                  "Write the original "
                  "trajectory again without cpptraj's options shape and namdcell",
                  source, reason));
}

void join_along(std::span<const io::Bond> bonds, const Lattice& lattice, io::Positions& x) {
  for (const auto& [from, to] : bonds) x[to] += lattice.shift_to_nearest(x[to] - x[from]);
}

bool are_alike(const io::Positions& x, const io::Positions& y) {
  constexpr double rounding = 1e-4;  // in Å, of a float
  return std::ranges::equal(
      x, y, [](const Point& a, const Point& b) { return is_within(rounding, a - b); });
}

}  // namespace

Unwrapper::Unwrapper(const Topology& topology) : topology_(topology) {
  const std::size_t atoms = topology.atoms.size();
  std::vector<std::vector<std::size_t>> neighbours(atoms);
  for (const auto& [a, b] : topology.bonds) {
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  const std::size_t unreached = atoms;
  forest_.molecules.assign(atoms, unreached);
  std::size_t molecule = 0;
  for (std::size_t root = 0; root < atoms; ++root) {
    if (forest_.molecules[root] != unreached) continue;
    forest_.molecules[root] = molecule;
    for (std::vector pending{root}; !pending.empty();) {
      const std::size_t from = pending.back();
      pending.pop_back();
      for (const std::size_t to : neighbours[from]) {
        if (std::exchange(forest_.molecules[to], molecule) != unreached) continue;
        forest_.bonds.push_back({from, to});
        pending.push_back(to);
      }
    }
    ++molecule;
  }
}

io::Positions Unwrapper::whole(io::Frame frame, std::string_view source) const {
  const FramePlace where{source, topology_.origin ? &*topology_.origin : nullptr};
  io::Positions& x = frame.positions;
  const bool has_bonds = !topology_.bonds.empty();
  const auto lattice = frame.cell ? Lattice::holding(*frame.cell, x.size()) : std::nullopt;
  if (lattice) {
    const Forest guessed = has_bonds ? Forest{} : guess_bonds(x, *lattice);
    const Forest& forest = has_bonds ? forest_ : guessed;
    join_along(forest.bonds, *lattice, x);
    gather_molecules(x, forest.molecules, *lattice, where);
  }

  if (const auto bond = broken_bond(x)) {
    const auto [a, b] = *bond;
    refuse_broken(where, x, {a, b}, "bonded", lattice.has_value());
  }
  for (std::size_t k = 0; k < topology_.residue_starts.size() && !has_bonds; ++k) {
    if (const auto gap = gap_in_residue(x, topology_.residue_starts[k], topology_.residue_end(k))) {
      refuse_broken(where, x, *gap, "in one residue", lattice.has_value());
    }
  }
  return std::move(x);
}

io::Positions Unwrapper::whole(const io::Positions& positions, const io::CellReadings& readings,
                               std::string_view source) const {
  const auto any = Lattice::holding(readings.cells.front(), positions.size());
  if (!any || (!broken_bond(positions) && are_together(positions, forest_.molecules, *any))) {
    return whole({positions}, source);
  }
  if (!readings.is_complete) {
    refuse_doubtful(source,
                    "cpptraj writes an oblique cell as this rectangular one under its option "
                    "shape, and no solvent shows which it is");
  }
  std::vector<io::Positions> results;
  for (const io::UnitCell& cell : readings.cells) {
    const auto lattice = Lattice::holding(cell, positions.size());
    if (!lattice) continue;
    io::Positions joined = positions;
    join_along(forest_.bonds, *lattice, joined);
    if (!broken_bond(joined)) results.push_back(whole({std::move(joined), cell}, source));
  }
  if (results.empty()) refuse_doubtful(source, "a bond stays broken however it is read");
  if (!std::ranges::all_of(results, [&](const auto& x) { return are_alike(x, results.front()); })) {
    refuse_doubtful(source,
                    "cpptraj does not record how its shape matrix lies to the coordinates, and "
                    "neither bonds nor solvent tell");
  }
  return std::move(results.front());
}

std::optional<io::Bond> Unwrapper::broken_bond(std::span<const Point> positions) const {
  for (const auto& [a, b] : topology_.bonds) {
    if (!is_within(longest_bond, positions[a] - positions[b])) return io::Bond{a, b};
  }
  return std::nullopt;
}

/// Each atom is joined to the last one before it, in its residue or the previous, that has an image
/// a bond's length away. The pieces that this leaves are in contact, and are gathered as molecules.
Unwrapper::Forest Unwrapper::guess_bonds(std::span<const Point> positions,
                                         const Lattice& lattice) const {
  const std::vector<std::size_t>& starts = topology_.residue_starts;
  const auto are_bonded = [&](std::size_t a, std::size_t b) {
    const Point difference = positions[a] - positions[b];
    return is_within(longest_organic_bond, difference + lattice.shift_to_nearest(difference));
  };
  Forest forest;
  std::size_t molecules = 0;
  for (std::size_t residue = 0; residue < starts.size(); ++residue) {
    const std::size_t earliest = starts[residue == 0 ? 0 : residue - 1];
    for (std::size_t atom = starts[residue]; atom < topology_.residue_end(residue); ++atom) {
      std::size_t after = atom;
      while (after > earliest && !are_bonded(atom, after - 1)) --after;
      if (after > earliest) forest.bonds.push_back({after - 1, atom});
      forest.molecules.push_back(after > earliest ? forest.molecules[after - 1] : molecules++);
    }
  }
  return forest;
}

}  // namespace inlace::molecule
