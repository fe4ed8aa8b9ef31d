// The lazy graph, as far as it is compiled once. Every rank builds the same one, so no code is ever sent.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "faro/detail/placement.hpp"
#include "faro/detail/records.hpp"

namespace faro::detail {

class Engine;
class Origin;
class Schemas;
class TaskContext;
struct IdRange;

/// Asks a source for a sample of a partition, in place of all its records.
struct Probe {
  /// About how many records are wanted, spread evenly.
  std::size_t count = 0;
  /// The source sets these: how many records it gave, and about how many the partition has.
  std::uint64_t given_records = 0;
  std::uint64_t all_records = 0;
};

/// What the steps of one task share.
struct Task {
  TaskContext& context;
  const Schemas* schemas;
  /// Of the record that is passing, where its node has Positions.
  std::uint64_t position = 0;
  /// Where that record lies, if it comes straight from a file. Keys are often views into it.
  PaddedRange input{};
  /// Knows the file and line of the records that are passing in a batch, if they come straight from a file.
  const Origin* origin = nullptr;
  /// Null unless the task takes a sample, which only a node that `can_probe` is asked for.
  Probe* probe = nullptr;
  /// Without it, sparse positions ascend but may depend on the plan. It needs Node::stabilize_positions().
  bool wants_stable_positions = false;
};

struct Partition {
  /// An estimate. Narrow steps pass it on unchanged.
  std::uint64_t size_bytes = 0;
  Placement placement;
  /// Whether it may start with the key that the partition before it ends with.
  bool continues_key = false;
};

/// What planning found out about a node. It is the same on every rank.
struct Layout {
  std::shared_ptr<const std::vector<Partition>> partitions;
  /// An estimate, or zero.
  std::uint64_t records = 0;
  /// Each key is in the partition that its hash gives.
  bool hashed = false;
  /// A loop of joins that never shuffled would nest one more sort in every task with each turn.
  static constexpr int kMostLocalSorts = 2;
  /// How many sorts and large tables a task holds at once, for want of a shuffle between them.
  int local_sorts = 0;
  /// Of the first file that the records came from, or zero.
  std::uint16_t schema = 0;
  /// The caller has chosen each record's rank, so even a cache stays pinned.
  bool is_addressed = false;

  [[nodiscard]] int count() const { return static_cast<int>(partitions->size()); }
  [[nodiscard]] const Partition& at(int partition) const { return (*partitions)[static_cast<std::size_t>(partition)]; }
  [[nodiscard]] std::uint64_t size_bytes() const;
};

/// Whether records have ascending numbers. Dense ones count from 0.
enum class Positions { kNone, kSparse, kDense };

class Node;
using NodePtr = std::shared_ptr<Node>;

class Node : public std::enable_shared_from_this<Node> {
 public:
  struct Traits {
    Positions positions = Positions::kNone;
    /// A sample of the source's records gives a fair sample of the node's.
    bool can_probe = false;
    /// Stands for the node's arguments when the ranks compare graphs.
    std::uint64_t arguments = 0;
    /// The same for a type, besides the node's own, that has the caller's code. It may differ from build to build.
    const char* code = "";
    /// It gives exactly its parent's records, in some order.
    bool keeps_records = false;
  };

  Node(std::vector<NodePtr> parents, Traits traits);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node();

  /// Collective, inside an action. The graph is a plan, and this is the step that runs it: the first call runs
  /// the stages that the node rests on, and lays out its partitions from their results. If the node is free to, it then
  /// takes a multiple of `multiple` partitions.
  const Layout& prepare(Engine& engine, int multiple = 1);

  /// After prepare().
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  /// Differs, in all likelihood, between graphs that differ.
  [[nodiscard]] std::uint64_t fingerprint() const;
  /// For a message, after prepare(): where a partition's records come from.
  [[nodiscard]] virtual std::string describe_input(int partition) const;

  /// This node, and those that an action on it would compute.
  [[nodiscard]] std::vector<NodePtr> ancestry();
  [[nodiscard]] bool is_source() const { return parents_.empty() && !is_stored_; }
  /// Throws Error if a file that the node reads is not as it was planned.
  virtual void check_input() const {}
  /// Collective, after prepare(). Lets tasks ask for positions that no choice of ranks, splits or memory changes.
  virtual void stabilize_positions();

  static constexpr int kEveryPartition = std::numeric_limits<int>::max();
  /// From any thread, after prepare(): no rank will read the partitions before `end` again.
  virtual void release_before(int /*end*/) {}

 protected:
  [[nodiscard]] virtual Layout materialize(Engine& engine, int multiple) = 0;

  /// For a node whose records are stored. From now on the ranks compare the number of its `storage`, and only its
  /// lineages hold on to what made it. Those that lie too far back are dropped, so that a loop does not pile up its
  /// past.
  void mark_stored(Engine& engine, std::uint64_t storage, std::vector<NodePtr> parents_still_read = {});
  virtual void drop_lineages() {}

 private:
  void measure_depth();

  std::vector<NodePtr> parents_;
  /// The longest chain of nodes that ends here, and has no stored one inside it.
  int depth_ = 0;
  bool is_stored_ = false;
  /// For a stored node: the nearest stored ones that it was made from.
  std::vector<std::weak_ptr<Node>> made_from_;
  Traits traits_;
  Layout layout_;
};

/// Encodes the records of a node.
class Feed {
 public:
  explicit Feed(NodePtr node) : node_(std::move(node)) {}
  virtual ~Feed() = default;

  [[nodiscard]] const NodePtr& node() const { return node_; }
  virtual void write(Task& task, int partition, RecordSink& sink) const = 0;

 private:
  NodePtr node_;
};

/// A feed that encodes one record at a time.
class RecordFeed : public Feed {
 public:
  using Feed::Feed;

  void write(Task& task, int partition, RecordSink& sink) const final;

 private:
  virtual void encode(Task& task, int partition, RecordWriter& out) const = 0;
};

using FeedPtr = std::shared_ptr<const Feed>;

/// A node that gives encoded records.
class Exchange : public Node {
 public:
  using Node::Node;
  [[nodiscard]] virtual std::unique_ptr<RecordStream> open(Task& task, int partition) const = 0;
  /// Where the node has dense positions: that of the partition's first record.
  [[nodiscard]] virtual std::uint64_t first_position(int /*partition*/) const { return 0; }
};

using ExchangePtr = std::shared_ptr<Exchange>;

/// How a shuffle chooses each record's partition, and what it needs as the record's route.
enum class Partitioning {
  kHash,          ///< The route is the key's size.
  kHashOfPrefix,  ///< The route is the size of the part of the key that is hashed.
  kSplitRange,    ///< Ascending ranges. Equal keys may be split between neighbours.
  kWholeRange,    ///< Ascending ranges. Equal keys stay together.
  kUniformRange,  ///< Ascending ranges of keys that are random numbers.
  kGiven,         ///< The route is the partition.
  kRank,          ///< The route is the partition, which is read on the rank of that number.
};

struct ShuffleSpec {
  Partitioning partitioning = Partitioning::kHash;
  /// Zero lets the size decide.
  int partitions = 0;
  bool sorted = false;
  bool unique = false;
  std::shared_ptr<const Aggregator> aggregator = nullptr;
  /// What the feed depends on besides its type, for when the ranks compare graphs.
  std::uint64_t arguments = 0;
  /// Of its map stage, for people.
  std::string name = "map";
};

[[nodiscard]] ExchangePtr make_shuffle(FeedPtr feed, ShuffleSpec spec);

/// An aggregator with nothing to keep but the key.
[[nodiscard]] std::shared_ptr<const Aggregator> key_only_aggregator();

/// Whether any rank may read any partition of a cache, even where the caller has chosen the ranks.
enum class Unpin { kUnlessAddressed, kAlways };

/// Stores the records, in their partitions, and numbers them.
[[nodiscard]] ExchangePtr make_cache(FeedPtr feed, Unpin unpin, std::string name = "spool");

/// Sorts or combines each partition where it lies, as the reader of such a shuffle would.
[[nodiscard]] ExchangePtr make_local_reduction(FeedPtr feed, const ShuffleSpec& spec = {.sorted = true});

/// Brings the equal keys of two feeds together.
class CoGroup : public Node {
 public:
  using Node::Node;
  /// One side of a partition. It is in key order, unless the spec is for a hash join and the side is shuffled.
  [[nodiscard]] virtual std::unique_ptr<RecordStream> open(Task& task, int partition, std::size_t side) const = 0;

  // After prepare().
  /// The partitions of the side's own node that a task reads. There are none if the side was shuffled.
  [[nodiscard]] virtual IdRange partitions_in_place(int partition, std::size_t side) const = 0;
  /// The one that was broadcast, or else the one that has less of the partition.
  [[nodiscard]] virtual std::size_t smaller_side(int partition) const = 0;
};

/// Whether a side's records of one key may be divided among tasks, each of which gets all of the other side's.
struct Divisible {
  bool left = false;
  bool right = false;
};

struct CoGroupSpec {
  /// Zero lets the size decide.
  int partitions = 0;
  Divisible divisible = {};
  /// The reader holds the smaller side in a table, so neither side is sorted, and a larger one may be broadcast.
  bool is_hash_join = false;
  /// All keys are equal, so a side that may be broadcast is, whatever its size.
  bool has_one_key = false;
  /// A side whose records are of no use without a match is filtered by the other's keys, if that has fewer records than
  /// this.
  std::array<std::uint64_t, 2> filtered_below = {};
  /// A side that no condition will shrink, and that is likely to have far more records than the other.
  std::array<bool, 2> outnumbers_other = {};
  /// Estimates of how many records the result has for each that a side's partitions have, before any condition.
  std::array<double, 2> yield = {1, 1};
  /// Of each side's map stage.
  std::array<std::string, 2> names = {"map", "map"};
};

[[nodiscard]] std::shared_ptr<CoGroup> make_cogroup(FeedPtr left, FeedPtr right, CoGroupSpec spec);

/// The records from `first` up to `end` of a range or of a rank's vector. `position` is that of the first.
struct Slice {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t position = 0;
};

/// Collective: cuts each rank's `count` records into slices that are pinned to it.
[[nodiscard]] Layout plan_local(Engine& engine, std::uint64_t count, std::uint64_t size_bytes,
                                std::vector<Slice>& slices);
/// The partitions of `first`, then those of `second`.
[[nodiscard]] Layout concatenate(const Layout& first, const Layout& second);

/// Counts records that come from no file, and throws if the task has been cancelled.
void count_input(Task& task, std::uint64_t records);

[[nodiscard]] std::unique_ptr<ReplayBuffer> make_replay_buffer(Task& task);
void reserve_large_copies(const Task& task, std::size_t bytes);
/// Leaves room in the cap, until the task ends, for so many bytes of copies of records on the heap. Throws Error.
inline void reserve_copies(const Task& task, std::size_t bytes) {
  if (bytes > kSmallCopyBytes) [[unlikely]]
    reserve_large_copies(task, bytes);
}
[[nodiscard]] const Schemas* schemas_of(const Engine& engine);
[[nodiscard]] int rank_count(const Engine& engine);
/// Random, and the same on every rank.
[[nodiscard]] std::uint64_t new_seed(Engine& engine);

/// Throws Error for an argument that a caller got wrong.
void require_argument(bool holds, const char* rule);
[[noreturn]] void throw_bad_partition(std::int64_t partition, int partitions);
[[noreturn]] void throw_bad_rank(std::int64_t rank, int ranks);
[[noreturn]] void throw_no_value_left();

}  // namespace faro::detail
