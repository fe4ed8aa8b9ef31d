#include "table/corpus/connected_components.hpp"

#include <numeric>

#include "dataset/batching_writer.hpp"
#include "dataset/engine.hpp"
#include "dataset/result_stage.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

using GraphNode = std::uint64_t;

struct Edge {
  GraphNode from = 0;
  GraphNode to = 0;
  /// The least that `from` has an edge to.
  GraphNode least = 0;

  [[nodiscard]] bool is_first() const { return to == least; }
};

enum class Directions { kOne, kBoth };

/// Groups the edges by the nodes that they are from.
ExchangePtr shuffle_edges(Engine& engine, NodePtr node, EdgeSource edges, Directions directions, const char* name) {
  auto write = [edges = std::move(edges), directions](Task& task, int partition, RecordSink& sink) {
    BatchingWriter out(task.context.memory, sink);
    const auto add = [&](GraphNode from, GraphNode to) {
      out.append_bits(std::array{swap_bytes(from), swap_bytes(to)});
      out.end_record(2 * sizeof from, 2 * sizeof from, sizeof from);
    };
    edges(task, partition, [&](GraphNode from, GraphNode to) {
      add(from, to);
      if (directions == Directions::kBoth) add(to, from);
    });
    out.flush();
  };
  ExchangePtr graph =
      make_shuffle(make_feed(std::move(node), std::move(write)),
                   {.partitioning = Partitioning::kHashOfPrefix, .sorted = true, .unique = true, .name = name});
  graph->prepare(engine);
  return graph;
}

void for_each_edge(const Exchange& graph, Task& task, int partition, const auto& visit) {
  std::optional<Edge> edge;
  for_each_record(*graph.open(task, partition), [&](const RecordView& record) {
    const GraphNode from = swap_bytes(load<GraphNode>(record.data));
    const GraphNode to = swap_bytes(load<GraphNode>(record.data + sizeof from));
    edge = {from, to, edge && edge->from == from ? edge->least : to};
    visit(*edge);
  });
}

/// Each node hangs its greater neighbours on the least that it knows. Each edge of the result is to a lesser node.
ExchangePtr large_star(Engine& engine, const ExchangePtr& graph) {
  const auto edges = [graph](Task& task, int partition, const Link& link) {
    for_each_edge(*graph, task, partition, [&](const Edge& edge) {
      if (edge.to > edge.from) link(edge.to, std::min(edge.from, edge.least));
    });
  };
  return shuffle_edges(engine, graph, edges, Directions::kOne, "components > large star");
}

/// Each node hangs itself and its lesser neighbours on the least of them.
ExchangePtr small_star(Engine& engine, const ExchangePtr& graph) {
  const auto edges = [graph](Task& task, int partition, const Link& link) {
    for_each_edge(*graph, task, partition,
                  [&](const Edge& edge) { link(edge.is_first() ? edge.from : edge.to, edge.least); });
  };
  return shuffle_edges(engine, graph, edges, Directions::kBoth, "components > small star");
}

struct Census {
  std::uint64_t nodes = 0;
  bool has_only_stars = true;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& nodes& has_only_stars;
  }
};

Census take_census(Engine& engine, const Exchange& graph) {
  const auto count = [&](Task& task, int partition) {
    Census census;
    for_each_edge(graph, task, partition, [&](const Edge& edge) {
      census.nodes += edge.is_first() ? 1U : 0U;
      // In a star, a node that has a lesser neighbour has no other.
      census.has_only_stars = census.has_only_stars && (edge.is_first() || edge.least > edge.from);
    });
    return encode(census);
  };
  const auto add_up = [](Results parts) {
    Census all;
    for (const Census& part : decode_each<Census>(std::move(parts)))
      all = {all.nodes + part.nodes, all.has_only_stars && part.has_only_stars};
    return Results{encode(all)};
  };
  const Layout& layout = graph.layout();
  return decode<Census>(
      run_result_stage(engine, "components > count", layout, {0, layout.count()}, count, add_up).front());
}

/// A union-find over nodes that are known beforehand. For one task.
class DisjointSets {
 public:
  static constexpr std::size_t kBytesPerNode = sizeof(GraphNode) + sizeof(std::uint32_t);

  /// `nodes` ascend, and must outlive it.
  DisjointSets(TaskMemory& memory, std::span<const GraphNode> nodes)
      : nodes_(nodes),
        buffer_(memory.allocate_large(nodes.size() * sizeof(std::uint32_t))),
        parents_(buffer_.as<std::uint32_t>()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void unite(GraphNode one, GraphNode other) {
    const auto [root, joined] = std::minmax({root_of(index_of(one)), root_of(index_of(other))});
    parents_[joined] = root;
  }

  [[nodiscard]] GraphNode least_with(std::uint32_t index) { return nodes_[root_of(index)]; }

 private:
  [[nodiscard]] std::uint32_t index_of(GraphNode node) const {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(nodes_, node) - nodes_.begin());
  }

  std::uint32_t root_of(std::uint32_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  const std::span<const GraphNode> nodes_;
  const Buffer buffer_;
  const std::span<std::uint32_t> parents_;
};

/// One task reads the graph twice: for its nodes, and then for its edges.
ExchangePtr finish_in_memory(Engine& engine, const ExchangePtr& graph, std::size_t count) {
  const auto edges = [graph, count](Task& task, int /*partition*/, const Link& link) {
    const auto for_all_edges = [&](const auto& visit) {
      for (int partition = 0; partition < graph->layout().count(); ++partition)
        for_each_edge(*graph, task, partition, visit);
    };
    const Buffer buffer = task.context.memory.allocate_large(count * sizeof(GraphNode));
    const std::span nodes = buffer.as<GraphNode>();
    auto next = nodes.begin();
    for_all_edges([&](const Edge& edge) {
      if (edge.is_first() && next != nodes.end()) *next++ = edge.from;
    });
    std::ranges::sort(nodes);
    DisjointSets sets(task.context.memory, nodes);
    for_all_edges([&](const Edge& edge) {
      if (edge.to < edge.from) sets.unite(edge.from, edge.to);
    });
    for (std::uint32_t index = 0; index < count; ++index) {
      if (const GraphNode least = sets.least_with(index); least != nodes[index]) link(nodes[index], least);
    }
  };
  NodePtr whole = with_layout(graph, [](Layout& layout) {
    layout = {.partitions = std::make_shared<std::vector<Partition>>(1, Partition{layout.size_bytes()})};
  });
  return shuffle_edges(engine, std::move(whole), edges, Directions::kBoth, "components > union-find");
}

}  // namespace

ConnectedComponents::ConnectedComponents(Engine& engine, NodePtr node, EdgeSource edges)
    : graph_(shuffle_edges(engine, std::move(node), std::move(edges), Directions::kBoth, "compare > components")) {
  // Beyond this many, all the tasks together are quicker than one.
  constexpr int kMostNodesInMemory = 1 << 24;
  Runtime& runtime = engine.runtime();
  const std::size_t forced =
      static_cast<std::size_t>(runtime.config().force_spill_records.value_or(kMostNodesInMemory));
  const std::size_t room = runtime.cluster().share_bytes() / 3 / DisjointSets::kBytesPerNode;
  const std::size_t most_nodes = runtime.plan_number("the nodes that fit", std::min(forced, room));
  for (Census census = take_census(engine, *graph_); !census.has_only_stars; census = take_census(engine, *graph_)) {
    if (census.nodes <= most_nodes) {
      graph_ = finish_in_memory(engine, graph_, census.nodes);
      return;
    }
    graph_ = small_star(engine, large_star(engine, graph_));
  }
}

void ConnectedComponents::read(Task& task, int partition, const Link& link) const {
  for_each_edge(*graph_, task, partition, [&](const Edge& edge) {
    if (edge.is_first()) link(edge.from, std::min(edge.from, edge.least));
  });
}

}  // namespace faro::detail
