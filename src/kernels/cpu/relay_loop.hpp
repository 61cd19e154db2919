#pragma once

#include <functional>
#include <string>

#include "kernels/cpu/relay.hpp"
#include "kernels/cpu/vector_writer.hpp"

namespace inlace::kernels {

/// Writes an innermost loop as a Relay's legs, or plainly if they are too few or need too much
/// room.
class RelayLoop {
 public:
  struct Body {
    /// What is given in turn j.
    std::function<Known(const ir::Index& j)> known;
    std::function<Vectors(const graph::Nodes& roots, const Known&, const ir::Index& j)> compute;
    /// Takes the state through turn j, from what is given and whatever else has been computed.
    std::function<void(const Known&, const ir::Index& j)> advance;
  };

  RelayLoop(const VectorWriter& writer, Relay relay);

  void over_range(const ir::Index& first, const ir::Index& end, const Body& body);
  /// Turn `first + k` for each bit k of a 32-bit mask.
  void over_mask(const ir::Index& first, const ir::Index& mask, const Body& body);

 private:
  using Visit = std::function<void(const ir::Index& j)>;

  /// False if the loop is to be plain.
  bool make_room(std::int64_t batch);
  /// `turns` visits those of one batch.
  void run(const std::function<void(const Visit&)>& turns, const Body& body);
  /// Gives the values of `more`.
  Vectors run_leg(const Relay::Leg& leg, const ir::Index& j, const ir::Index& place,
                  const Body& body, const graph::Nodes& more = {});
  Known taken(const Relay::Leg& leg, const ir::Index& j, const ir::Index& place, const Body& body);
  std::string address(graph::NodeId id, const ir::Index& place);

  const VectorWriter& writer_;
  const ir::Lanes& lanes_ = writer_.lanes();
  ir::Function& code_ = lanes_.function();
  Relay relay_;
  std::int64_t turn_bytes_ = relay_.bytes * lanes_.count();
  std::string values_;
  std::string turns_;
};

}  // namespace inlace::kernels
