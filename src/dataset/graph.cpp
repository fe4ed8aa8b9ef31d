#include "faro/detail/graph.hpp"

#include <algorithm>
#include <iterator>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>

#include "base/checksum.hpp"
#include "base/errors.hpp"
#include "dataset/engine.hpp"
#include "scheduler/stage.hpp"
#include "sort/replay_buffer.hpp"

namespace faro::detail {
namespace {

/// A chain of nodes is planned and computed by recursion, which a stack of 2 MiB must hold.
constexpr int kDeepestGraph = 4000;

}  // namespace

std::uint64_t Layout::size_bytes() const {
  std::uint64_t total = 0;
  for (const Partition& partition : *partitions) total += partition.size_bytes;
  return total;
}

Node::Node(std::vector<NodePtr> parents, Traits traits) : parents_(std::move(parents)), traits_(traits) {
  measure_depth();
  if (depth_ > kDeepestGraph) {
    fail(kBadUsage,
         "a dataset rests on a chain of more than {} steps: in a loop, cache() it and call an action now and then",
         kDeepestGraph);
  }
}

Node::~Node() {
  // Without recursion, since lineages join several of the longest chains into one.
  while (!parents_.empty()) {
    const NodePtr parent = std::move(parents_.back());
    parents_.pop_back();
    if (parent.use_count() == 1) std::ranges::move(std::exchange(parent->parents_, {}), std::back_inserter(parents_));
  }
}

void Node::measure_depth() {
  depth_ = 0;
  for (const NodePtr& parent : parents_) depth_ = std::max(depth_, parent->depth_ + 1);
}

const Layout& Node::prepare(Engine& engine, int multiple) {
  if (layout_.partitions) return layout_;
  if (Checkpoint* const checkpoint = engine.runtime().checkpoint(); checkpoint != nullptr && traits_.arguments != 0) {
    checkpoint->require_same("path, format, seed or command of a step",
                             {fmt::format("one that hashes to {:016x}", traits_.arguments)});
  }
  layout_ = materialize(engine, multiple);
  measure_depth();
  return layout_;
}

std::string Node::describe_input(int partition) const {
  return parents_.size() == 1 ? parents_.front()->describe_input(partition) : fmt::format("partition {}", partition);
}

void Node::stabilize_positions() {
  for (const NodePtr& parent : parents_) parent->stabilize_positions();
}

std::uint64_t Node::fingerprint() const {
  // Breadth first, with each node numbered when it is first met, so that shared parents are walked once.
  std::vector<const Node*> nodes{this};
  std::unordered_map<const Node*, std::uint64_t> numbers{{this, 0}};
  std::uint64_t hash = 0;
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const Node& node = *nodes[next];
    // A typed node's name includes those of the caller's lambdas.
    hash = checksum(mix(hash, node.traits_.arguments), typeid(node).name(), node.traits_.code);
    for (const NodePtr& parent : node.parents_) {
      const auto [known, is_new] = numbers.try_emplace(parent.get(), nodes.size());
      if (is_new) nodes.push_back(parent.get());
      hash = mix(hash, known->second);
    }
  }
  return hash;
}

std::vector<NodePtr> Node::ancestry() {
  std::vector<NodePtr> nodes{shared_from_this()};
  std::unordered_set<const Node*> seen;
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const NodePtr& parent : nodes[next]->parents_) {
      if (seen.insert(parent.get()).second) nodes.push_back(parent);
    }
  }
  return nodes;
}

void Node::mark_stored(Engine& engine, std::uint64_t storage, std::vector<NodePtr> parents_still_read) {
  for (const NodePtr& node : ancestry()) {
    if (node->is_stored_) made_from_.push_back(node);
  }
  is_stored_ = true;
  parents_ = std::move(parents_still_read);
  traits_.arguments = storage;

  // A node that every turn of a loop reads is near as well as far, and keeps its lineage.
  std::vector<NodePtr> generation{shared_from_this()};
  std::unordered_set<const Node*> seen;
  for (int depth = 0; depth < engine.runtime().config().lineage_depth; ++depth) {
    for (const NodePtr& node : std::exchange(generation, {})) {
      for (const std::weak_ptr<Node>& source : node->made_from_) {
        if (NodePtr alive = source.lock(); alive && seen.insert(alive.get()).second) generation.push_back(alive);
      }
    }
  }
  for (const NodePtr& node : generation) node->drop_lineages();
}

Layout concatenate(const Layout& first, const Layout& second) {
  auto partitions = std::make_shared<std::vector<Partition>>(*first.partitions);
  partitions->insert(partitions->end(), second.partitions->begin(), second.partitions->end());
  return {.partitions = std::move(partitions),
          .records = first.records + second.records,
          .local_sorts = std::max(first.local_sorts, second.local_sorts),
          .schema = first.schema != 0 ? first.schema : second.schema};
}

void count_input(Task& task, std::uint64_t records) {
  task.context.throw_if_cancelled();
  task.context.metrics.records_in += records;
}

std::unique_ptr<ReplayBuffer> make_replay_buffer(Task& task) { return make_replay_buffer(task.context); }

void reserve_large_copies(const Task& task, std::size_t bytes) { task.context.memory.reserve_copies(bytes); }

int rank_count(const Engine& engine) { return engine.runtime().size(); }

void require_argument(bool holds, const char* rule) {
  if (!holds) fail(kBadUsage, "bad argument: {}", rule);
}

void throw_bad_partition(std::int64_t partition, int partitions) {
  fail(kUserCode, "the partitioner gave {}, which is not from 0 to {}", partition, partitions - 1);
}

void throw_bad_rank(std::int64_t rank, int ranks) {
  fail(kUserCode, "send_to was given the rank {}, which is not from 0 to {}", rank, ranks - 1);
}

void throw_no_value_left() {
  fail(kUserCode, "a function read past the last of its Values, which can be read only once");
}

}  // namespace faro::detail
