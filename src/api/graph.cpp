#include "faro/detail/graph.hpp"

#include <algorithm>
#include <typeinfo>
#include <unordered_map>

#include "base/checksum.hpp"
#include "base/errors.hpp"
#include "scheduler/stage.hpp"
#include "sort/replay_buffer.hpp"

namespace faro::detail {

std::uint64_t Layout::size_bytes() const {
  std::uint64_t total = 0;
  for (const Partition& partition : *partitions) total += partition.size_bytes;
  return total;
}

const Layout& Node::prepare(Engine& engine, int multiple) {
  if (!layout_.partitions) layout_ = plan(engine, multiple);
  return layout_;
}

std::string Node::describe_input(int partition) const {
  return parents_.size() == 1 ? parents_.front()->describe_input(partition) : fmt::format("partition {}", partition);
}

std::uint64_t Node::fingerprint() const {
  // Breadth first, with each node numbered when it is first met, so that shared parents are walked once.
  std::vector<const Node*> nodes{this};
  std::unordered_map<const Node*, std::uint64_t> numbers{{this, 0}};
  std::uint64_t hash = 0;
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const Node& node = *nodes[next];
    // A typed node's name includes those of the caller's lambdas.
    hash = checksum(mix(hash, node.traits_.arguments), typeid(node).name());
    for (const NodePtr& parent : node.parents_) {
      const auto [known, is_new] = numbers.try_emplace(parent.get(), nodes.size());
      if (is_new) nodes.push_back(parent.get());
      hash = mix(hash, known->second);
    }
  }
  return hash;
}

void Node::mark_stored(std::uint64_t storage, std::vector<NodePtr> parents_still_read) {
  parents_ = std::move(parents_still_read);
  traits_.arguments = storage;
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

void require_argument(bool holds, const char* rule) {
  if (!holds) fail("bad argument: {}", rule);
}

void throw_bad_partition(std::int64_t partition, int partitions) {
  fail("the partitioner gave {}, which is not from 0 to {}", partition, partitions - 1);
}

}  // namespace faro::detail
