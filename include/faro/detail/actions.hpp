// The compiled half of each action. All are collective.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "faro/detail/graph.hpp"
#include "faro/metrics.hpp"
#include "faro/options.hpp"
#include "faro/record.hpp"

namespace faro::detail {

using Consume = std::function<void(std::string_view)>;

/// Runs `task` on each partition. Then every rank consumes the results that are not empty, in order.
void gather(Engine& engine, Node& node, const char* name, const std::function<void(Task&, int, ByteWriter&)>& task,
            const Consume& consume);

/// Each consumes values on every rank, in order: all of them, the first `count`, or those of the `count` lowest keys.
void collect(Engine& engine, const FeedPtr& feed, const Consume& consume);
void take(Engine& engine, const Feed& feed, std::size_t count, const Consume& consume);
void take_lowest(Engine& engine, const Feed& feed, std::size_t count, const Consume& consume);

/// Unwinds a task that has all the records it wants. No std::exception, so that a caller's handler lets it pass.
struct Enough {};

/// Whether `task` throws Enough for some partition. What it reads is left out of the metrics.
[[nodiscard]] bool any(Engine& engine, Node& node, const std::function<void(Task&, int)>& task);

/// A dataset whose partitions an action wants on certain ranks.
struct Movable {
  NodePtr node;
  /// For when they are pinned elsewhere: returns a cache of the dataset, which the action's tasks then compute.
  std::function<NodePtr()> unpin;
};

/// Gives each rank a run of partitions, in rank order. `begin` is told the first of this rank's, how many they are,
/// and about how many records they have.
void run_locally(Engine& engine, Movable data, const std::function<void(int, int, std::size_t)>& begin,
                 const std::function<void(Task&, int)>& task);

/// For a large block that is about to be filled: faulting it in page by page would cost more than filling it.
void prefer_huge_pages(void* data, std::size_t size_bytes);

/// `task` says whether a partition has what is sought, and may read later ones too. The first that has it is run again
/// to fill in a description, which may be slow to make.
[[nodiscard]] std::optional<std::string> search(Engine& engine, Movable data,
                                                const std::function<bool(Task&, int, std::string*)>& task);

/// While it lives, what the task reads is left out of its metrics, since another task counts it.
class Uncounted {
 public:
  explicit Uncounted(Task& task);
  Uncounted(const Uncounted&) = delete;
  Uncounted& operator=(const Uncounted&) = delete;
  ~Uncounted() { metrics_ = before_; }

 private:
  Metrics& metrics_;
  const Metrics before_;
};

/// `task` writes a partition with a terminator after each record, and returns how many records that was. Output that
/// is `like_source` takes its terminator, header and comments from the files that the records came from.
void write(Engine& engine, Movable data, const std::string& path, const WriteOptions& options, bool like_source,
           const std::function<std::uint64_t(Task&, int, std::string_view, ByteWriter&)>& task);

[[nodiscard]] Columns columns(Engine& engine, Node& node);

}  // namespace faro::detail
