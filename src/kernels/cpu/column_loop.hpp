#pragma once

#include <functional>
#include <string>

#include "kernels/cpu/kernel_writer.hpp"
#include "kernels/cpu/relay.hpp"

namespace inlace::kernels {

/// The innermost loop of the skeletons whose lanes have rows: a plain one, or a Relay's legs.
class ColumnLoop {
 public:
  struct Body {
    Position rows;
    /// The values of the rows and of column j.
    std::function<Known(const ir::Index& j)> known;
    /// Adds column j to the state, given those and whatever else has been computed.
    std::function<void(const Known&, const ir::Index& j)> add;
  };

  ColumnLoop(KernelWriter& kernel, const Stages& stages, const Fold& fold, bool may_relay);

  void over_range(const ir::Index& first, const ir::Index& end, const Body& body);
  /// Column `first + k` for each bit k of a 32-bit mask.
  void over_mask(const ir::Index& first, const ir::Index& mask, const Body& body);

 private:
  using Visit = std::function<void(const ir::Index& j)>;

  /// `columns` visits those of one batch.
  void run(const std::function<void(const Visit&)>& columns, const Body& body);
  /// Gives the values of `more`.
  Vectors run_leg(const Relay::Leg& leg, const ir::Index& j, const ir::Index& place,
                  const Body& body, const graph::Nodes& more = {});
  Known taken(const Relay::Leg& leg, const ir::Index& j, const ir::Index& place, const Body& body);
  std::string address(graph::NodeId id, const ir::Index& place);

  KernelWriter& kernel_;
  ir::Function& code_;
  Relay relay_;
  /// The most columns in a batch, or zero for a plain loop.
  std::int64_t batch_ = 0;
  std::string values_;
  std::string columns_;
};

}  // namespace inlace::kernels
