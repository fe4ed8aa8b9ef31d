#pragma once

#include "table/operators/row_exchange.hpp"

namespace faro::detail {

using Link = std::function<void(std::uint64_t, std::uint64_t)>;
/// Calls `link` for each edge that a partition gives. An edge may come more than once, and in either direction.
using EdgeSource = std::function<void(Task&, int partition, const Link& link)>;

/// The connected components of a graph that may be far larger than memory.
///
/// Rounds of two shuffles, the large star and the small star of Kiveris and others (2014), hang every node on ever
/// lower ones. Their number grows with the logarithm of a component's size. Once the nodes fit in one task, that
/// finishes the work.
class ConnectedComponents {
 public:
  /// Collective, inside an action. `node` is prepared, and has the partitions that `edges` reads.
  ConnectedComponents(Engine& engine, NodePtr node, EdgeSource edges);

  [[nodiscard]] const Layout& layout() const { return graph_->layout(); }
  /// Gives `link` each node of a partition, and the least node of its component.
  void read(Task& task, int partition, const Link& link) const;

 private:
  /// Both directions of each edge, in order. In the end every component is a star around its least node.
  ExchangePtr graph_;
};

}  // namespace faro::detail
