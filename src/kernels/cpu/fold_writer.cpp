#include "kernels/cpu/fold_writer.hpp"

namespace inlace::kernels {

using graph::Nodes;
using ir::Index;

Share::Share(KernelWriter& kernel)
    : split(kernel.group() / kernel.layout(&Layout::row_blocks)),
      first_row((kernel.group() - split * kernel.layout(&Layout::row_blocks)) *
                kernel.layout(&Layout::group_rows)),
      end_row(min(first_row + kernel.layout(&Layout::group_rows), kernel.layout(&Layout::rows))),
      first_column(split * kernel.layout(&Layout::split_columns)),
      end_column(min(first_column + kernel.layout(&Layout::split_columns),
                     kernel.layout(&Layout::columns))) {}

Storage::Storage(KernelWriter& kernel, const Nodes& ids, std::int64_t length)
    : lanes_(kernel.lanes()) {
  for (const graph::NodeId id : ids) {
    const ir::Scalar scalar = kernel.scalar_of(id);
    fields_.push_back({scalar, kernel.function().local(scalar.name, length)});
  }
}

Storage::Storage(KernelWriter& kernel, const Nodes& ids, Scratch scratch, const Index& table,
                 const Index& rows)
    : lanes_(kernel.lanes()) {
  static_assert(field_bytes == ir::i64.bytes);
  Index offset = rows * table * static_cast<std::int64_t>(ids.size());
  for (const graph::NodeId id : ids) {
    fields_.push_back(
        {kernel.scalar_of(id), kernel.function().address("i64", kernel.scratch(scratch), offset)});
    offset = offset + rows;
  }
}

std::string Storage::address(const Field& field, const Index& at) const {
  return lanes_.function().address(field.scalar.name, field.memory, at);
}

Vectors Storage::read_each(const Index& at, const Read& read) const {
  Vectors values;
  for (const Field& field : fields_) values.push_back(read(field.scalar, address(field, at)));
  return values;
}

Vectors Storage::load(const Index& at) const {
  return read_each(
      at, [&](ir::Scalar scalar, const std::string& from) { return lanes_.load(scalar, from); });
}

Vectors Storage::load(const Index& at, const Index& end) const {
  const Index valid = end - at;
  return read_each(at, [&](ir::Scalar scalar, const std::string& from) {
    return lanes_.load(scalar, from, valid);
  });
}

Vectors Storage::broadcast(const Index& at) const {
  return read_each(at, [&](ir::Scalar scalar, const std::string& from) {
    return lanes_.splat(scalar, ir::Lanes(lanes_.function(), 1).load(scalar, from));
  });
}

Vectors Storage::gather(const Index& at, std::size_t stride) const {
  const std::string lanes = lanes_.ramp(0, lanes_.count());
  return read_each(at, [&](ir::Scalar scalar, const std::string& from) {
    return lanes_.gather(scalar, from, lanes, stride);
  });
}

void Storage::store(const Vectors& values, const Index& at) const {
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    lanes_.store(fields_[k].scalar, values[k], address(fields_[k], at));
  }
}

void Storage::store(const Vectors& values, const Index& at, const Index& end) const {
  const Index valid = end - at;
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    lanes_.store(fields_[k].scalar, values[k], address(fields_[k], at), valid);
  }
}

FoldWriter::FoldWriter(KernelWriter& kernel, const Stages& stages, const Fold& fold,
                       const Shape& shape)
    : kernel_(kernel),
      code_(kernel.function()),
      lanes_(kernel.lanes()),
      stages_(stages),
      fold_(fold),
      shape_(shape),
      share_(kernel),
      running_(kernel, fold.state, lanes_.count()) {}

void FoldWriter::bind(Known& known, const Nodes& ids, const Vectors& values) {
  for (std::size_t k = 0; k < ids.size(); ++k) known[ids[k]] = values[k];
}

void FoldWriter::for_row_vectors(const std::function<void(const Index&)>& body) {
  code_.loop(share_.first_row, share_.end_row, lanes_.count(), body);
}

Vectors FoldWriter::start() { return kernel_.compute(fold_.start, {}); }

Vectors FoldWriter::merge(const Vectors& state, const Vectors& other) {
  Known known;
  bind(known, fold_.state, state);
  bind(known, fold_.other, other);
  return kernel_.compute(fold_.merge, known);
}

Vectors FoldWriter::where(const std::string& mask, Vectors after, const Vectors& before) const {
  for (std::size_t k = 0; k < before.size() && !mask.empty(); ++k) {
    after[k] = lanes_.select(mask, kernel_.scalar_of(fold_.state[k]), after[k], before[k]);
  }
  return after;
}

Known FoldWriter::row_values(const Position& row) {
  Known known;
  bind(known, stages_.row_values, kernel_.compute(stages_.row_values, {}, row));
  return known;
}

Vectors FoldWriter::column_values(const Index& j, const Index& end) {
  return kernel_.compute(stages_.column_values, {}, {}, Position::across(j, end));
}

void FoldWriter::stage_tile(const Storage& tile, const Index& first, const Index& end) {
  code_.loop(first, end, lanes_.count(), [&](const Index& j) {
    const Vectors values = column_values(j, end);
    tile.store(values, j - first);
  });
}

Known FoldWriter::with_column(Known known, const Vectors& values) const {
  bind(known, stages_.column_values, values);
  return known;
}

void FoldWriter::add(Known known, const Position& row, const Position& column,
                     const std::string& mask) {
  const Vectors before = running_.load();
  bind(known, fold_.state, before);
  running_.store(where(mask, kernel_.compute(fold_.add, known, row, column), before));
}

void FoldWriter::fold_block(const Storage& totals, const Index& at,
                            const std::function<void()>& columns) {
  running_.store(fold_.is_blocked ? start() : totals.load(at));
  columns();
  const Vectors block = running_.load();
  totals.store(fold_.is_blocked ? merge(totals.load(at), block) : block, at);
}

Storage FoldWriter::partials(const Index& split) {
  return {kernel_, fold_.state, Scratch::partials, split, kernel_.layout(&Layout::rows)};
}

void FoldWriter::finish(const Vectors& state, const Index& i) {
  Known known;
  bind(known, fold_.state, state);
  const Position rows = Position::across(i, share_.end_row);
  const Index offset = kernel_.layout(&Layout::first_record);
  kernel_.store_results(kernel_.compute(stages_.job.results, known, rows), i + offset,
                        share_.end_row + offset);
}

void FoldWriter::deliver(const Vectors& state, const Index& i) {
  code_.branch(
      equal(kernel_.layout(&Layout::splits), 1), [&] { finish(state, i); },
      [&] { partials(share_.split).store(state, i, share_.end_row); });
}

}  // namespace inlace::kernels
