#pragma once

#include <optional>

#include "inlace/gbis.hpp"
#include "inlace/plan.hpp"
#include "solvers/gbis/molecule.hpp"

namespace inlace::gbis {

/// What the phases share. It must outlive them.
template <class T>
struct System {
  Conventions conventions;
  std::optional<double> skin;
  Options options;  ///< with the device and the precision set
  Molecule<T> molecule;
  /// Through it the phases sort the atoms once, and share a list where their radii are equal.
  Domain pairs;

  /// A record for each atom in each frame.
  template <class Record>
  Array<Record> per_atom() const {
    return {molecule.device(), molecule.frames() * molecule.size()};
  }
};

template <class Results>
using MapPlan = inlace::Plan<Results, dynamic::Role::row>;
template <class Results>
using SumPlan = inlace::Plan<Results, dynamic::Role::column>;

/// `table[index]` for an index that is known to be in range, and so needs no check.
template <class Record>
auto entry(const detail::LookupArray<Record>& table, math::Int index) {
  return Record::trace(dynamic::look_up(
      table.argument, index, detail::element_of<typename Record::Element>(), table.width));
}

}  // namespace inlace::gbis
