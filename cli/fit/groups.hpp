#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inlace/fit.hpp"
#include "inlace/table.hpp"

namespace inlace::cli {

/// The rows of a table by the value of one column, with groups in the order of their first rows.
struct Groups {
  /// The table must have been read with the column `name` as its labels. Throws InputError.
  Groups(const io::Table& table, std::string name);

  std::size_t size() const { return offsets.size() - 1; }
  std::string label(std::size_t group) const;

  std::string column;
  std::variant<std::vector<std::string>, std::vector<double>, std::vector<std::int64_t>> labels;
  /// Group k has the rows from `order[offsets[k]]` up to `order[offsets[k + 1]]`.
  std::vector<std::size_t> order;
  std::vector<std::int64_t> offsets;
};

/// Of the groups that fail, so many are named in warnings.
inline constexpr std::size_t most_named_groups = 10;

/// The parameters that all groups share, with the statistics of the whole.
struct SharedFit {
  std::vector<std::string> names;
  Fit fit;
};

struct GroupFits {
  /// They have no covariance, condition or states.
  std::vector<Fit> fits;
  /// What kept the first groups that did not start from starting. Rows count within the group.
  std::map<std::size_t, std::string> refusals;
  std::optional<SharedFit> shared;
};

/// `plan` is for the other arguments, and `data` has its rows in the groups' order. Throws
/// InputError for what is not the fault of a group.
GroupFits fit_groups(const FitPlan& plan, const Model& model, const FitData& data,
                     const FitOptions& options, const Groups& groups);

}  // namespace inlace::cli
