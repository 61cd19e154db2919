#include "solvers/gbis/molecule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

#include "solvers/gbis/gbn2.hpp"

namespace inlace::gbis {
namespace {

using ExactPosition = math::Vec<double, 3>;

[[noreturn]] void reject_atom(std::size_t index, std::string_view fault) {
  throw InputError(fmt::format("atom {} (counting from 1) has {}", index + 1, fault));
}

void check_atom(const Atom& atom, std::size_t index, double radius_offset) {
  if (!std::isfinite(atom.charge)) {
    reject_atom(index, fmt::format("a charge of {}, which must be finite", atom.charge));
  }
  if (atom.amber && atom.radius == 0) {
    reject_atom(index,
                "no element that its prmtop makes clear, and so no radius in NAMD's table. Use one "
                "of Amber's models, or ask for radii from the 'file'");
  }
  if (!std::isfinite(atom.radius) || atom.radius <= radius_offset) {
    reject_atom(index, fmt::format("a radius of {}, which must be finite and above {} Å",
                                   atom.radius, radius_offset));
  }
  if (!std::isfinite(atom.screening) || atom.screening < 0) {
    reject_atom(index,
                fmt::format("a screening factor of {}, which must be finite and not negative",
                            atom.screening));
  }
}

bool is_as_loaded(const Atom& atom) {
  return !atom.amber || (atom.radius == atom.amber->loaded_radius &&
                         atom.screening == atom.amber->loaded_screening);
}

Atom with_amber_radius(const Atom& atom, std::size_t index) {
  if (!atom.amber) return atom;
  if (atom.amber->radius == 0) {
    reject_atom(index,
                "no radius in its prmtop, or too small a one. Give it one with ParmEd's "
                "changeRadii, or ask for radii by 'element'");
  }
  return {atom.charge, atom.amber->radius, atom.amber->screening, {}, atom.type};
}

Gbn2Parameters checked_gbn2_parameters(const Atom& atom, std::size_t index) {
  if (!atom.type) reject_atom(index, "no type, from which gbn2 takes its parameters");
  // A file has a radius to eight digits.
  if (atom.radius < least_neck_radius - 1e-6 || atom.radius > greatest_neck_radius + 1e-6) {
    reject_atom(
        index, fmt::format("a radius of {} Å, and gbn2 is for those from {} to {}. It was made for "
                           "mbondi3, which ParmEd's changeRadii gives a prmtop",
                           atom.radius, least_neck_radius, greatest_neck_radius));
  }
  return gbn2_parameters(*atom.type);
}

template <class T, std::size_t Width>
math::Vec<T, Width> narrowed(const math::Vec<double, Width>& exact) {
  return each(exact, [](double x) { return static_cast<T>(x); });
}

template <class T>
void check_positions(std::span<const ExactPosition> positions) {
  // Half the range, since centring can double a coordinate.
  const auto fits = [](double x) { return std::abs(x) < std::numeric_limits<T>::max() / 2; };
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const ExactPosition& x = positions[k];
    if (!std::ranges::all_of(x, fits)) {
      reject_atom(k, fmt::format("the position ({}, {}, {}), which is not finite in this precision",
                                 x[0], x[1], x[2]));
    }
  }
}

/// The median, because a stray ion does not drag it away from the rest, and it moves no more than
/// the atoms do, so that neighbour lists last.
ExactPosition centre_of(std::span<const ExactPosition> positions, std::vector<double>& scratch) {
  ExactPosition centre{};
  for (std::size_t axis = 0; axis < 3 && !positions.empty(); ++axis) {
    std::ranges::transform(positions, scratch.begin(),
                           [&](const ExactPosition& x) { return x[axis]; });
    const auto middle = scratch.begin() + std::ssize(scratch) / 2;
    std::ranges::nth_element(scratch, middle);
    centre[axis] = *middle;
  }
  return centre;
}

/// An atom at infinity would pass for a very distant one, where NaN reaches every result.
math::Vec<math::Real, 3> finite_or_nan(const math::Vec<math::Real, 3>& position) {
  return each(position, [](math::Real x) {
    return select(isfinite(x), x, std::numeric_limits<double>::quiet_NaN());
  });
}

}  // namespace

template <class T>
Molecule<T>::Molecule(std::span<const Atom> atoms, const Conventions& used, const Options& options,
                      std::optional<std::size_t> frames)
    : batch_(frames ? 1 : 0, frames.value_or(1)),
      positions_(*options.device, this->frames() * atoms.size()),
      charges_(device(), atoms.size()),
      balls_(device(), size()),
      rescalings_(device(), size()),
      // Set even where no kernel reads it, since ranks compare all their arguments.
      necks_(device(), std::vector<math::Vec<T, 2>>(1)),
      spheres_(used.surface == Surface::lcpo ? lcpo_spheres(atoms) : std::vector<LcpoSphere>()),
      coordinates_(size()),
      rounded_positions_(positions_.size()),
      copy_positions_(map_plan(options, finite_or_nan, positions_)) {
  std::vector<T> charges(size());
  std::vector<math::Vec<T, 2>> balls(size());
  std::vector<Vector> rescalings(size());
  std::vector<double> radii(size());
  const bool is_gbn2 = used.model == Model::gbn2;
  const bool is_amber = used.model != Model::namd && std::ranges::all_of(atoms, is_as_loaded);
  for (std::size_t k = 0; k < size(); ++k) {
    const Atom atom = is_amber ? with_amber_radius(atoms[k], k) : atoms[k];
    check_atom(atom, k, used.radius_offset);
    const double p = atom.radius - used.radius_offset;
    const auto [screening, rescaling] =
        is_gbn2 ? checked_gbn2_parameters(atom, k)
                : Gbn2Parameters{atom.screening, {used.delta, used.beta, used.gamma}};
    const double s = screening * p;
    radii[k] = atom.radius;
    rescalings[k] = narrowed<T>(rescaling);
    charges[k] = static_cast<T>(atom.charge);
    balls[k] = {static_cast<T>(p), static_cast<T>(s)};
    largest_screening_radius_ = std::max(largest_screening_radius_, s);
    may_descreen_itself_ = may_descreen_itself_ || s > p || is_gbn2;
  }
  charges_.assign(charges);
  balls_.assign(balls);
  rescalings_.assign(rescalings);
  if (!is_gbn2) return;
  std::vector<math::Vec<T, 2>> necks;
  for (const math::Vec<double, 2>& peak : neck_peaks(radii)) necks.push_back(narrowed<T>(peak));
  necks_ = Array<math::Vec<T, 2>>(device(), necks);
}

template <class T>
void Molecule<T>::stage(std::size_t frame, std::span<const ExactPosition> positions) {
  check_positions<T>(positions);
  // Doubles have nothing to gain from a shift, which only rounds them again.
  const ExactPosition origin =
      std::is_same_v<T, float> ? centre_of(positions, coordinates_) : ExactPosition{};
  std::ranges::transform(
      positions, rounded_positions_.begin() + frame * size(),
      [&](const ExactPosition& position) { return narrowed<T>(position - origin); });
}

template <class T>
void Molecule<T>::set_positions(std::span<const ExactPosition> positions) {
  stage(0, positions);
  upload();
}

template <class T>
void Molecule<T>::set_positions(const View<Vector>& positions) {
  copy_positions_.into(positions_, positions);
}

template class Molecule<float>;
template class Molecule<double>;

}  // namespace inlace::gbis
