#include "codegen/cpu/symmetric_skeletons.hpp"

namespace inlace::codegen {

using llvm_ir::Index;

/// For each column of a tile, a vector of each sum. They start as zero.
class SymmetricSkeletons::ColumnSums {
 public:
  ColumnSums(KernelWriter& kernel, const ir::Nodes& fields, const Shape& shape)
      : lanes_(kernel.lanes()), shape_(shape) {
    // A column's vectors lie together. Arrays a power of two apart would share sets of the cache.
    for (const ir::NodeId id : fields) {
      fields_.push_back({kernel.scalar_of(id), column_bytes_});
      column_bytes_ += std::int64_t{lanes_.count()} * fields_.back().scalar.bytes;
    }
    memory_ = kernel.function().local("i8", column_bytes_ * shape.tile);
    clear(0, shape.tile);
  }

  Vectors load(const Index& column) const {
    Vectors sums;
    for (const Field& field : fields_) {
      sums.push_back(lanes_.load(field.scalar, address(field, column)));
    }
    return sums;
  }

  void store(const Vectors& sums, const Index& column) const {
    for (std::size_t k = 0; k < fields_.size(); ++k) {
      lanes_.store(fields_[k].scalar, sums[k], address(fields_[k], column));
    }
  }

  /// Adds up the lanes of each column, into `totals` from `at` on, and starts again from zero.
  void drain(const Storage& totals, const Index& at) const {
    const llvm_ir::Lanes piece(lanes_.function(), shape_.vector_lanes);
    lanes_.function().loop(0, shape_.tile, piece.count(), [&](const Index& first) {
      for (std::size_t k = 0; k < fields_.size(); ++k) {
        Vectors columns;
        for (int n = 0; n < piece.count(); ++n)
          columns.push_back(folded(fields_[k], first + n, piece));
        const llvm_ir::Scalar scalar = fields_[k].scalar;
        piece.store(scalar, piece.sums(scalar, columns), totals.address(k, at + first));
      }
      clear(first, first + piece.count());
    });
  }

 private:
  struct Field {
    llvm_ir::Scalar scalar;
    std::int64_t offset;
  };

  std::string address(const Field& field, const Index& column) const {
    return lanes_.function().address("i8", memory_, column * column_bytes_ + field.offset);
  }

  /// The sum of the machine's vectors that make up one of ours.
  std::string folded(const Field& field, const Index& column, const llvm_ir::Lanes& piece) const {
    const std::string whole = lanes_.load(field.scalar, address(field, column));
    std::string sum = piece.pick(field.scalar, whole, lanes_, 0);
    for (int first = piece.count(); first < lanes_.count(); first += piece.count()) {
      sum = piece.add(field.scalar, sum, piece.pick(field.scalar, whole, lanes_, first));
    }
    return sum;
  }

  void clear(const Index& first, const Index& end) const {
    lanes_.function().loop(first, end, 1, [&](const Index& column) {
      store(Vectors(fields_.size(), "zeroinitializer"), column);
    });
  }

  llvm_ir::Lanes lanes_;
  const Shape& shape_;
  std::vector<Field> fields_;
  std::int64_t column_bytes_ = 0;
  std::string memory_;
};

ir::Nodes SymmetricSkeletons::summed_fields() const {
  ir::Nodes fields;
  for (std::size_t k = 0; k < fold_.state.size(); ++k) {
    if (fold_.is_added_to(k)) fields.push_back(fold_.state[k]);
  }
  return fields;
}

Vectors SymmetricSkeletons::state_of(const Vectors& sums) {
  Vectors state = start();
  auto next = sums.begin();
  for (std::size_t k = 0; k < state.size(); ++k) {
    if (fold_.is_added_to(k)) state[k] = *next++;
  }
  return state;
}

Vectors SymmetricSkeletons::sums_of(const Vectors& state) const {
  Vectors sums;
  for (std::size_t k = 0; k < state.size(); ++k) {
    if (fold_.is_added_to(k)) sums.push_back(state[k]);
  }
  return sums;
}

void SymmetricSkeletons::meet(Known known, const Position& rows, const Index& j,
                              const ColumnSums& sums, const Index& place,
                              const std::string& row_mask, const std::string& column_mask) {
  const Vectors row_state = running_.load();
  const Vectors column_state = state_of(sums.load(place));
  name_values(known, fold_.state, row_state);
  name_values(known, fold_.other, column_state);
  const Vectors ends = kernel_.compute(fold_.add, known, rows, Position::at(j));
  const auto middle = ends.begin() + std::ssize(row_state);
  running_.store(where(row_mask, {ends.begin(), middle}, row_state));
  sums.store(sums_of(where(column_mask, {middle, ends.end()}, column_state)), place);
}

void SymmetricSkeletons::symmetric() {
  const Index rows = kernel_.layout(&Layout::rows);
  const Index blocks = kernel_.layout(&Layout::row_blocks);
  const Index block = share_.first_row / shape_.most_group_rows;
  const Index distance =
      kernel_.layout(&Layout::round) * kernel_.layout(&Layout::splits) + share_.split;
  const Index ahead = block + distance;
  const Index first_column = (ahead - ahead / blocks * blocks) * shape_.most_group_rows;
  const Index end_column = min(first_column + shape_.most_group_rows, rows);
  // Of two blocks that lie exactly opposite each other, only the first meets the other.
  const Index reach = distance * 2 + min(block * 2 / blocks, 1);
  const Index end_row =
      share_.first_row + (share_.end_row - share_.first_row) * max(min(blocks + 1 - reach, 1), 0);

  const Storage totals = fresh_totals();
  const Storage tile(kernel_, stages_.column_values, shape_.tile);
  const ColumnSums sums(kernel_, summed_fields(), shape_);
  const Storage column_totals(kernel_, summed_fields(), shape_.tile);
  code_.loop(first_column, end_column, shape_.tile, [&](const Index& first) {
    const Index end = min(first + shape_.tile, end_column);
    stage_tile(tile, first, end);
    // Within a block, a row meets only the columns after it. Elsewhere this is past every row.
    const Index shift = min(distance, 1) * rows;
    code_.loop(share_.first_row, min(end_row, end + shift), lanes_.count(), [&](const Index& i) {
      fold_block(totals, i - share_.first_row,
                 [&] { meet_tile(i, tile, sums, first, end, shift); });
    });
    sums.drain(column_totals, 0);
    code_.loop(first, end, lanes_.count(), [&](const Index& j) {
      const Vectors state = state_of(column_totals.load(j - first));
      deposit(state, kernel_.layout(&Layout::splits) + share_.split, j, end);
    });
  });
  for_row_vectors([&](const Index& i) {
    deposit(totals.load(i - share_.first_row), share_.split, i, share_.end_row);
  });
}

/// Row i meets column j if i < j + shift.
void SymmetricSkeletons::meet_tile(const Index& i, const Storage& tile, const ColumnSums& sums,
                                   const Index& first, const Index& end, const Index& shift) {
  const Position rows = Position::across(i, share_.end_row);
  const Known known = row_values(rows);
  const Index unguarded_end = min(first + shift, share_.end_row);
  guarded_if(less(unguarded_end, i + lanes_.count()), [&](bool is_guarded) {
    const auto below = [&](const Index& row) {
      return is_guarded ? lanes_.below(min(row, share_.end_row) - i) : "";
    };
    const auto add_column = [&](const Known& all, const Index& j) {
      const Index self = j + shift;
      const std::string row_mask = below(self + (stages_.job.skips_diagonal ? 0 : 1));
      const std::string column_mask = below(self);
      meet(all, rows, j, sums, j - first, row_mask, column_mask);
    };
    column_loop(is_guarded)
        .over_range(is_guarded ? max(first, i - shift) : first, end,
                    column_body(known, rows, tile, first, add_column));
  });
}

/// Later rounds add to the partial states of the first, which bounds their memory.
void SymmetricSkeletons::deposit(const Vectors& state, const Index& split, const Index& at,
                                 const Index& end) {
  const Storage partial = partials(split);
  code_.branch(
      equal(kernel_.layout(&Layout::round), 0), [&] { partial.store(state, at, end); },
      [&] { partial.store(merge(partial.load(at, end), state), at, end); });
}

Index SymmetricSkeletons::whole_tiles(const Index& rows) const {
  return (rows + (neighbor_tile - 1)) / neighbor_tile * neighbor_tile;
}

Storage SymmetricSkeletons::column_table() {
  const Index rows = whole_tiles(kernel_.layout(&Layout::rows));
  return {kernel_, stages_.column_values, Scratch::column_table, 0, rows};
}

Storage SymmetricSkeletons::row_table() {
  const Index rows = whole_tiles(kernel_.layout(&Layout::rows));
  const Index first = rows * std::ssize(stages_.column_values);
  return {kernel_, stages_.row_values, Scratch::column_table, first, rows};
}

Storage SymmetricSkeletons::row_totals() {
  return {kernel_, fold_.state, Scratch::partials, 0, whole_tiles(kernel_.layout(&Layout::rows))};
}

Storage SymmetricSkeletons::slots() {
  const Index rows = whole_tiles(kernel_.layout(&Layout::rows));
  const Index first = rows * std::ssize(fold_.state);
  const Index length = first_slot(rows / neighbor_tile) * neighbor_tile;
  return {kernel_, summed_fields(), Scratch::partials, first, length};
}

Index SymmetricSkeletons::first_slot(const Index& tile) {
  return kernel_.word_of(Scratch::list_starts, tile);
}

void SymmetricSkeletons::stage_points() {
  const Storage columns = column_table();
  const Storage rows = row_table();
  code_.loop(share_.first_row, whole_tiles(share_.end_row), lanes_.count(), [&](const Index& i) {
    columns.store(column_values(i, share_.end_row), i);
    rows.store(kernel_.compute(stages_.row_values, {}, Position::across(i, share_.end_row)), i);
  });
}

void SymmetricSkeletons::symmetric_neighbors() {
  const Storage columns = column_table();
  const Storage rows = row_table();
  const Storage totals = row_totals();
  const Storage slots = this->slots();
  const ColumnSums sums(kernel_, summed_fields(), shape_);
  for_row_vectors([&](const Index& i) { totals.store(start(), i); });

  const Index block =
      whole_tiles(kernel_.layout(&Layout::rows)) / neighbor_tile + 1 + kernel_.group();
  const Index first_entry = kernel_.word_of(Scratch::list_starts, block);
  code_.loop(
      first_entry, kernel_.word_of(Scratch::list_starts, block + 1), 1, [&](const Index& entry) {
        const auto [row_tile, mask] = halves(kernel_.word_of(Scratch::list_entries, entry * 2));
        const auto [column_tile, slot] =
            halves(kernel_.word_of(Scratch::list_entries, entry * 2 + 1));
        const Index first_row = row_tile * neighbor_tile;
        const Index first_column = column_tile * neighbor_tile;
        const Index end_row = min(first_row + neighbor_tile, share_.end_row);
        code_.loop(first_row, end_row, lanes_.count(), [&, &mask = mask](const Index& i) {
          Known known;
          name_values(known, stages_.row_values, rows.load(i));
          const Position lanes = Position::across(i, end_row);
          const auto body =
              column_body(known, lanes, columns, 0, [&](const Known& all, const Index& j) {
                meet(all, lanes, j, sums, j - first_column);
              });
          fold_block(totals, i, [&] { column_loop().over_mask(first_column, mask, body); });
        });
        code_.branch(
            equal(slot, no_slot), [] {},
            [&, &slot = slot] { sums.drain(slots, slot * neighbor_tile); });
      });
}

void SymmetricSkeletons::merge_slots() {
  const Storage totals = row_totals();
  const Storage slots = this->slots();
  for_row_vectors([&](const Index& i) {
    const Index tile = i / neighbor_tile;
    const Index place = i - tile * neighbor_tile;
    const Index first = first_slot(tile) + 1;
    running_.store(totals.load(i));
    code_.loop(first, first_slot(tile + 1), 1, [&](const Index& slot) {
      const Vectors partial = state_of(slots.load(slot * neighbor_tile + place));
      running_.store(merge(running_.load(), partial));
    });
    finish(running_.load(), i);
  });
}

}  // namespace inlace::codegen
