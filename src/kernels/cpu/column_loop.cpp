#include "kernels/cpu/column_loop.hpp"

#include "kernels/division.hpp"

namespace inlace::kernels {

using ir::Index;

namespace {

/// About the first-level cache. Where that holds too few columns, the second has to serve.
constexpr std::int64_t usual_batch_bytes = 24 << 10;
constexpr std::int64_t most_batch_bytes = 128 << 10;
constexpr int shortest_batch = 8;

}  // namespace

ColumnLoop::ColumnLoop(KernelWriter& kernel, const Stages& stages, const Fold& fold, bool may_relay)
    : kernel_(kernel), code_(kernel.function()) {
  if (!may_relay) return;
  relay_ = plan_relay(stages, fold);
  const std::int64_t column_bytes = relay_.bytes * kernel.lanes().count();
  const int fitting = power_of_two(usual_batch_bytes / (column_bytes + 1), neighbor_tile);
  const int batch =
      is_listed(stages.job.pairing) ? neighbor_tile : std::max(fitting, shortest_batch);
  if (relay_.legs.size() < 2 || batch * column_bytes > most_batch_bytes) return;
  batch_ = batch;
  values_ = code_.local("i8", batch_ * column_bytes);
  columns_ = code_.local("i64", batch_);
}

void ColumnLoop::over_range(const Index& first, const Index& end, const Body& body) {
  const auto run_range = [&](const Index& from, const Index& to) {
    run([&](const Visit& visit) { code_.loop(from, to, 1, visit); }, body);
  };
  if (batch_ == 0) return run_range(first, end);
  code_.loop(first, end, batch_, [&](const Index& j) { run_range(j, min(j + batch_, end)); });
}

void ColumnLoop::over_mask(const Index& first, const Index& mask, const Body& body) {
  const auto columns = [&](const Visit& visit) {
    const std::string remaining = code_.local("i64");
    code_.line("store i64 {}, ptr {}", mask.text, remaining);
    const Index count(code_, code_.call("i64", "llvm.ctpop.i64", {{"i64", mask.text}}));
    code_.loop(0, count, 1, [&](const Index& /*visited*/) {
      const Index bits(code_, code_.value("load i64, ptr {}", remaining));
      const std::string without_lowest = code_.value("and i64 {}, {}", bits.text, (bits - 1).text);
      code_.line("store i64 {}, ptr {}", without_lowest, remaining);
      visit(first +
            Index(code_, code_.call("i64", "llvm.cttz.i64", {{"i64", bits.text}, {"i1", "true"}})));
    });
  };
  run(columns, body);
}

void ColumnLoop::run(const std::function<void(const Visit&)>& columns, const Body& body) {
  if (batch_ == 0) return columns([&](const Index& j) { body.add(body.known(j), j); });

  const std::string counter = code_.local("i64");
  const auto count = [&] { return Index(code_, code_.value("load i64, ptr {}", counter)); };
  code_.line("store i64 0, ptr {}", counter);
  columns([&](const Index& j) {
    const Index place = count();
    code_.line("store i64 {}, ptr {}", j.text, code_.address("i64", columns_, place));
    Index kept = 1;
    if (const auto& gate = relay_.gate) {
      // A column that no lane needs is overwritten by the next, so there is no branch to
      // mispredict.
      std::string opens = run_leg(relay_.legs.front(), j, place, body, {gate->condition}).front();
      if (!gate->opens_on) opens = kernel_.lanes().negated(opens);
      kept = {code_, code_.value("zext i1 {} to i64", kernel_.lanes().any(opens))};
    } else {
      run_leg(relay_.legs.front(), j, place, body);
    }
    code_.line("store i64 {}, ptr {}", (place + kept).text, counter);
  });

  for (std::size_t k = 1; k < relay_.legs.size(); ++k) {
    code_.loop(0, count(), 1, [&](const Index& place) {
      const Index j(code_, code_.value("load i64, ptr {}", code_.address("i64", columns_, place)));
      if (k + 1 < relay_.legs.size()) {
        run_leg(relay_.legs[k], j, place, body);
      } else {
        body.add(taken(relay_.legs[k], j, place, body), j);
      }
    });
  }
}

Vectors ColumnLoop::run_leg(const Relay::Leg& leg, const Index& j, const Index& place,
                            const Body& body, const graph::Nodes& more) {
  graph::Nodes roots = leg.gives;
  roots.insert(roots.end(), more.begin(), more.end());
  const Vectors values =
      kernel_.compute(roots, taken(leg, j, place, body), body.rows, Position::at(j));
  for (std::size_t k = 0; k < leg.gives.size(); ++k) {
    kernel_.lanes().store(kernel_.scalar_of(roots[k]), values[k], address(roots[k], place));
  }
  return {values.begin() + std::ssize(leg.gives), values.end()};
}

Known ColumnLoop::taken(const Relay::Leg& leg, const Index& j, const Index& place,
                        const Body& body) {
  Known known = body.known(j);
  for (const graph::NodeId id : leg.takes) {
    known[id] = kernel_.lanes().load(kernel_.scalar_of(id), address(id, place));
  }
  return known;
}

std::string ColumnLoop::address(graph::NodeId id, const Index& place) {
  const std::int64_t lanes = kernel_.lanes().count();
  const std::string column = code_.address("i8", values_, place * (relay_.bytes * lanes));
  return code_.address("i8", column, relay_.offsets.at(id) * lanes);
}

}  // namespace inlace::kernels
