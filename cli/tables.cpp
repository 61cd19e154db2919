#include "tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inlace/error.hpp"
#include "inlace/interpolator.hpp"
#include "io/table.hpp"
#include "io/text.hpp"
#include "kernels/float_range.hpp"
#include "text/lexer.hpp"

namespace inlace::cli {
namespace {

Interpolator spline_through(const io::Table& table, Precision precision) {
  if (table.names().size() != 2 || table.rows() < 2) {
    throw InputError(fmt::format(
        "a table needs two columns, x and the value, and at least two rows; this has {} and {}",
        table.names().size(), table.rows()));
  }
  std::vector<double> x = table.column(table.names()[0]);
  std::vector<double> y = table.column(table.names()[1]);
  const bool descends = x.back() < x.front();
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(x[row]) || !std::isfinite(y[row])) {
      throw InputError(fmt::format("data row {} is not finite", row + 1));
    }
    if (precision == Precision::f32 &&
        kernels::overflows_float(std::max(std::abs(x[row]), std::abs(y[row])))) {
      throw InputError(
          fmt::format("data row {} is too large for f32; use --precision f64", row + 1));
    }
    if (row > 0 && (descends ? x[row] >= x[row - 1] : x[row] <= x[row - 1])) {
      throw InputError(
          fmt::format("'{}' must be sorted, without repeats, but in data row {} it is {} after {}",
                      table.names()[0], row + 1, x[row], x[row - 1]));
    }
  }
  if (descends) {
    std::ranges::reverse(x);
    std::ranges::reverse(y);
  }
  return Interpolator::spline(Grid(std::move(x)), y);
}

}  // namespace

NamedFunction read_table_function(std::string_view option, Precision precision) try {
  const std::size_t equals = option.find('=');
  const std::string_view name = io::trim(option.substr(0, equals));
  if (equals == std::string_view::npos || !text::is_name(name)) {
    throw InputError("expected NAME=FILE, as in --table Z=dressing.csv");
  }
  return {std::string(name), 1,
          spline_through(io::read_table(option.substr(equals + 1)), precision)};
} catch (const InputError& error) {
  throw InputError(fmt::format("--table {}: {}", option, error.what()));
}

}  // namespace inlace::cli
