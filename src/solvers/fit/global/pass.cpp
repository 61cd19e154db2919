#include "solvers/fit/global/pass.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/fit/sharing.hpp"

namespace inlace::fitting::global {
namespace {

/// In Gram::magnitudes, before the squares of the shared columns.
enum Total : std::size_t { objective_total, signal_total, points_total, first_square };

std::size_t triangle_entries(std::size_t rows) { return rows * (rows + 3) / 2; }

/// Adds U'DU to the upper triangle. The low parts keep what squaring the condition would lose.
void add_products(std::vector<Wide>& products, std::span<const double> rows, std::size_t columns) {
  for (std::size_t first = 0; first + 1 < columns; ++first) {
    const std::span row = rows.first(columns - first);
    rows = rows.subspan(row.size());
    const double root = std::sqrt(row[0]);
    const auto entry = [&](std::size_t k) { return k == first ? root : root * row[k - first]; };
    for (std::size_t i = first; i < columns; ++i) {
      for (std::size_t j = i; j < columns; ++j) {
        const double high = entry(i) * entry(j);
        Wide& sum = products[i * columns + j];
        sum = sum + Wide{high, std::fma(entry(i), entry(j), -high)};
      }
    }
  }
}

Gram gram_of(const Pass& pass, const std::vector<bool>& members) {
  const std::size_t shared = pass.free->shared.size();
  Gram gram{std::vector<Wide>((shared + 1) * (shared + 1)),
            std::vector<Wide>(first_square + shared)};
  const auto add = [&](std::size_t k, double term) {
    gram.magnitudes[k] = gram.magnitudes[k] + Wide{term};
  };
  for (std::size_t set = 0; set < pass.size(); ++set) {
    if (!members[set]) continue;
    const Block block = pass.block(set);
    add_products(gram.products, block.rows, shared + 1);
    add(objective_total, pass.fits.rss[set]);
    add(signal_total, block.signal);
    add(points_total, pass.fits.reports[set].points - pass.fits.reports[set].rank);
    for (std::size_t k = 0; k < shared; ++k) add(first_square + k, block.squares[k]);
  }
  return gram;
}

}  // namespace

Block::Block(std::span<const double> record, const FreeParameters& free)
    : margin(record[0]),
      signal(record[1]),
      squares(record.subspan(2, free.shared.size())),
      rows(record.subspan(2 + squares.size(), triangle_entries(squares.size()))),
      responses(record.last(squares.size() * free.local.size())) {}

std::size_t Block::width(const FreeParameters& free) {
  return 2 + triangle_entries(free.shared.size()) + free.shared.size() * (1 + free.local.size());
}

Block Pass::block(std::size_t set) const {
  const std::size_t width = Block::width(*free);
  return {std::span(records).subspan(set * width, width), *free};
}

std::optional<Linearization> reduced(const Pass& pass, const std::vector<bool>& members,
                                     const Communicator& communicator) {
  Gram gram = gram_of(pass, members);
  add_other_ranks(gram, communicator);
  const auto is_finite = [](Wide sum) { return std::isfinite(sum.high); };
  if (!std::ranges::all_of(gram.magnitudes, is_finite) ||
      !std::ranges::all_of(gram.products, is_finite)) {
    return {};
  }
  const auto root_of = [&](std::size_t k) { return std::sqrt(gram.magnitudes[k].high); };
  Linearization at{.misfit = root_of(objective_total),
                   .data_length = root_of(signal_total),
                   .points = static_cast<std::size_t>(gram.magnitudes[points_total].high)};
  for (std::size_t k = first_square; k < gram.magnitudes.size(); ++k)
    at.lengths.push_back(root_of(k));
  // The kernel does not sum the squares of the residuals. Under other losses they differ from the
  // objective, which then stands in for them, unless the shared parameters explain more.
  Wide& residual = gram.products.back();
  residual = Wide{std::max(residual.high, gram.magnitudes[objective_total].high)};
  at.lengths.push_back(std::sqrt(residual.high));

  const std::size_t columns = at.lengths.size();
  for (std::size_t i = 0; i < columns; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      const Wide product = gram.products[std::min(i, j) * columns + std::max(i, j)];
      const bool is_empty = at.lengths[i] == 0 || at.lengths[j] == 0;
      at.cosines.push_back(is_empty ? Wide{} : product / Wide{at.lengths[i]} / Wide{at.lengths[j]});
    }
  }
  return at;
}

std::vector<double> totals(const std::vector<double>& own, const Communicator& communicator) {
  Gram gram;
  for (const double value : own) gram.magnitudes.push_back({value});
  add_other_ranks(gram, communicator);
  std::vector<double> sums(own.size());
  std::ranges::transform(gram.magnitudes, sums.begin(), &Wide::high);
  return sums;
}

}  // namespace inlace::fitting::global
