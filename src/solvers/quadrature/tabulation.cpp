#include "solvers/quadrature/tabulation.hpp"

#include <algorithm>
#include <set>

#include "ir/loop.hpp"
#include "ir/pieces.hpp"
#include "solvers/quadrature/trace.hpp"

namespace inlace::product_rule {
namespace {

using ir::Dependence;
using ir::NodeId;
using ir::Nodes;

/// In the units of Operation::cost.
struct Prices {
  /// Of one value from a table, or to it. On the CPU it is a gather.
  double access;
  double launch;
  /// The rows among which the skeleton itself shares what varies with the node alone.
  double sharing_rows;
};

Prices prices_of(const backend::Target& target, double rows, bool is_long) {
  if (!target.has_work_groups) return {10, 1e5, std::min(rows, 16.0)};
  // A long function's tables do not stay in a GPU's cache. Only a batch that fills it with one row
  // per thread stages its columns.
  return {is_long ? 10.0 : 4.0, 5e7, rows >= 32768 ? 128.0 : 1.0};
}

/// Each is tried on the whole graph, and many axes could give thousands.
constexpr std::size_t most_candidates = 64;

/// Moves the work of one stage into tables, the most rewarding subset first.
class StagePlanner {
 public:
  StagePlanner(const ir::Graph& graph, const Extent& extent, const Prices& prices,
               Tabulation& tabulation, Stage& stage, Dependence subset)
      : graph_(graph),
        extent_(extent),
        prices_(prices),
        tables_(tabulation.tables),
        stage_(stage),
        subset_(subset),
        is_sum_(&stage == &tabulation.sum) {}

  void plan() {
    for (;;) {
      survey();
      Offer best;
      for (const Dependence subset : candidates()) {
        Offer offer = offer_for(subset);
        if (offer.saving > best.saving) best = std::move(offer);
      }
      if (best.values.empty()) return;
      accept(best);
    }
  }

 private:
  struct Offer {
    Dependence subset = 0;
    Nodes values;
    double saving = 0;
  };

  /// A node that the stage still computes. Its inputs are positions in `items_`.
  struct Item {
    NodeId id;
    Dependence subset;
    double cost;
    std::vector<std::size_t> inputs;
    int uses = 0;
    bool is_root = false;
  };

  void survey() {
    Nodes given;
    for (const auto& [id, place] : stage_.reads) given.push_back(id);
    std::vector<std::size_t> position(graph_.size(), SIZE_MAX);
    items_.clear();
    for (const NodeId id : ir::outline(graph_, stage_.values, given)) {
      const bool reads = graph_[id].op == ir::Op::load || graph_[id].op == ir::Op::table;
      const Dependence subset = graph_.dependence(id) & (on_row | on_nodes);
      const double cost =
          reads ? prices_.access : static_cast<double>(ir::cost_of_node(graph_, id, false));
      Item item{id, subset, subset == 0 ? 0 : cost};
      for (const NodeId input : ir::inputs_of(graph_, id)) {
        if (position[input] == SIZE_MAX) continue;
        item.inputs.push_back(position[input]);
        ++items_[position[input]].uses;
      }
      position[id] = items_.size();
      items_.push_back(std::move(item));
    }
    for (const NodeId id : stage_.values) {
      if (position[id] != SIZE_MAX) items_[position[id]].is_root = true;
    }
  }

  std::set<Dependence> candidates() const {
    std::set<Dependence> subsets;
    const auto consider = [&](Dependence subset) {
      const bool shrinks = extent_.points(subset) < extent_.points(subset_);
      if ((subset & ~subset_) == 0 && shrinks && subsets.size() < most_candidates) {
        subsets.insert(subset);
      }
    };
    consider(subset_ & ~on_row);
    for (const Item& item : items_) consider(item.subset);
    subsets.erase(0);
    return subsets;
  }

  /// How often the stage computes something, per point.
  double frequency(Dependence subset) const {
    if (!is_sum_) return 1;
    if ((subset & on_nodes) == 0) return 0;
    return (subset & on_row) == 0 ? 1 / prices_.sharing_rows : 1;
  }

  /// A value is worth a place if computing it costs more than reading it, given the cheapest way
  /// to have its inputs, whose price it shares with their other users.
  std::vector<bool> worth_a_place(Dependence subset) const {
    const double reading = frequency(subset) * prices_.access;
    std::vector<double> price(items_.size());
    std::vector<bool> is_worth(items_.size());
    for (std::size_t k = 0; k < items_.size(); ++k) {
      const Item& item = items_[k];
      if ((item.subset & ~subset) != 0) continue;
      double computing = frequency(item.subset) * item.cost;
      for (const std::size_t input : item.inputs) computing += price[input] / items_[input].uses;
      is_worth[k] = computing > reading && graph_[item.id].type == ir::Type::real;
      price[k] = is_worth[k] ? reading : computing;
    }
    return is_worth;
  }

  Offer offer_for(Dependence subset) const {
    const std::vector<bool> is_worth = worth_a_place(subset);
    std::vector<bool> stays(items_.size());
    std::vector<bool> moves(items_.size());
    Offer offer{subset};
    double saved = 0;
    double spent = 0;
    for (std::size_t k = items_.size(); k-- > 0;) {
      const Item& item = items_[k];
      stays[k] = stays[k] || item.is_root;
      if (stays[k] && is_worth[k]) {
        offer.values.push_back(item.id);
        stays[k] = false;
        moves[k] = true;
        saved -= frequency(subset) * prices_.access;
        spent += prices_.access;
      }
      if (!stays[k]) saved += frequency(item.subset) * item.cost;
      if (moves[k]) spent += item.cost;
      for (const std::size_t input : item.inputs) {
        stays[input] = stays[input] || stays[k];
        moves[input] = moves[input] || moves[k];
      }
    }
    const auto table = tables_.find(subset);
    const bool is_new = table == tables_.end();
    const auto width =
        static_cast<double>(offer.values.size() + (is_new ? 0 : table->second.values.size()));
    if (extent_.points(subset & ~on_row) * width * sizeof(double) > most_table_bytes) return {};
    offer.saving = saved * extent_.points(subset_) - spent * extent_.points(subset) -
                   (is_new ? prices_.launch : 0);
    return offer;
  }

  void accept(const Offer& offer) {
    Nodes& values = tables_[offer.subset].values;
    for (const NodeId id : offer.values) {
      const auto place = static_cast<std::uint32_t>(std::ranges::find(values, id) - values.begin());
      if (place == values.size()) values.push_back(id);
      stage_.reads[id] = {offer.subset, place};
    }
  }

  const ir::Graph& graph_;
  const Extent& extent_;
  const Prices& prices_;
  std::map<Dependence, Stage>& tables_;
  Stage& stage_;
  Dependence subset_;
  bool is_sum_;
  std::vector<Item> items_;
};

}  // namespace

double Extent::points(Dependence subset) const {
  double count = (subset & on_row) != 0 ? rows : 1;
  for (std::size_t axis = 0; axis < nodes.size(); ++axis) {
    if ((subset & on_rule_axis(axis)) != 0) count *= nodes[axis];
  }
  return count;
}

Tabulation tabulate(const ir::Graph& graph, const Nodes& terms, const Extent& extent,
                    const backend::Target& target) {
  const Prices prices = prices_of(target, extent.rows, ir::needs_pieces(graph, terms));
  Tabulation tabulation{{terms}};
  StagePlanner(graph, extent, prices, tabulation, tabulation.sum, on_row | on_nodes).plan();
  // A stage adds only to tables of its own subsets, which come before it.
  for (auto table = tabulation.tables.end(); table != tabulation.tables.begin();) {
    --table;
    StagePlanner(graph, extent, prices, tabulation, table->second, table->first).plan();
  }
  return tabulation;
}

}  // namespace inlace::product_rule
