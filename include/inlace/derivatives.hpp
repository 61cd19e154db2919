#pragma once

// The derivatives of a job are jobs too, so they run on every device, store no matrix of pairs, and
// have derivatives of their own.

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "inlace/dynamic.hpp"

namespace inlace::dynamic {

/// A job that was derived from another. It takes the other's arguments, and then `extras`.
struct Derivative {
  struct Extra {
    enum class Source {
      vector,    ///< seed or tangent number `index` of those that were asked for
      clue,      ///< result `index` of the other job under the reducer `clues`
      argument,  ///< argument `index` once more
      columns,   ///< the indices of the other job's columns, as many as argument `index` has
    };
    Source source;
    std::size_t index;
    Role role;
    std::size_t width;
  };

  Definition definition;
  std::vector<Extra> extras;
  /// Its results tell how much each pair counts: argmin for min, argmax for max,
  /// split_logsumexp for logsumexp, else the job's own reducer, or none if all pairs count alike.
  Reducer clues = Reducer::none;
  /// If so, rows and columns have changed places, and it runs over Domain::transposed().
  bool is_transposed = false;

  /// For a Plan of `definition`. The roles of `vectors` and of `results_for_clues` are not looked
  /// at. Throws InputError if one is lacking.
  std::vector<Argument> arguments(std::span<const Argument> originals,
                                  std::span<const Argument> vectors,
                                  std::span<const Argument> results_for_clues = {}) const;
};

// These throw InputError for what has no derivative. They take arguments of reals by position, and
// a lookup only if the function reads nothing but its record 0, as a parameter.

/// The gradient of Σ seed · result, with a seed like each of the results `of`. It has a result for
/// each of `by`, which are all columns or none. That of a number or a lookup is each row's share,
/// and that of an argument which a batch broadcasts is each problem's: the caller adds those up.
Derivative backward(const Definition& definition, std::span<const Argument> arguments,
                    std::span<const std::size_t> by, std::span<const std::size_t> of);

/// A row argument and a column argument that are one array.
using Twin = std::array<std::size_t, 2>;

/// For a sum without a cutoff: the gradient by each of the twins `by`, as rows and as columns
/// together. A tolerance then holds for that total, however much its two parts cancel. It runs over
/// a Domain that is symmetric. `twins` are all that the arguments have, and unless the positions
/// are among them it is summed directly.
Derivative backward_by_twins(const Definition& definition, std::span<const Argument> arguments,
                             std::span<const Twin> twins, std::span<const Twin> by,
                             std::span<const std::size_t> of);

/// The tangent of each result that holds reals, given a tangent like each of the arguments `by`.
Derivative forward(const Definition& definition, std::span<const Argument> arguments,
                   std::span<const std::size_t> by);

}  // namespace inlace::dynamic
