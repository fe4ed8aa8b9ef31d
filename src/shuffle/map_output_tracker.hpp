#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/ids.hpp"
#include "memory/memory_pool.hpp"
#include "net/endpoint.hpp"
#include "shuffle/map_status.hpp"

namespace faro::detail {

struct MapLocation {
  int map = 0;
  int rank = 0;
};

struct RankBytes {
  int rank = 0;
  std::uint64_t bytes = 0;
};

struct GetMapStatuses {
  ShuffleId shuffle = 0;
  std::size_t first_map = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffle& first_map;
  }
};

/// Statuses travel a page at a time, since each rank's answer is a copy that the driver holds until it has left.
struct MapStatusPage {
  std::vector<MapStatus> statuses;
  bool is_last = true;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& statuses& is_last;
  }
};

/// Knows where every map output is. The driver's tracker has the truth; each other rank's is a cache of it, filled a
/// shuffle at a time and dropped when the epoch rises. Thread-safe.
class MapOutputTracker {
 public:
  MapOutputTracker(Endpoint& endpoint, MemoryPool& pool);

  // On the driver.
  /// To replace a lost output raises the epoch.
  void register_map_output(ShuffleId shuffle, int map, MapStatus status);
  /// For an output that was lost. Raises the epoch.
  void unregister_map_output(ShuffleId shuffle, int map);
  /// Whether `status` has the digest of the output that was lost.
  [[nodiscard]] bool is_as_before(ShuffleId shuffle, int map, const MapStatus& status) const;
  /// Where each output is that has any bytes. A shared one has the driver's rank.
  [[nodiscard]] std::vector<MapLocation> stored_outputs(ShuffleId shuffle) const;
  /// About how many bytes each of the shuffle's `partitions` has, over all maps.
  [[nodiscard]] std::vector<std::uint64_t> partition_bytes(ShuffleId shuffle, int partitions) const;
  /// About how many bytes all other shuffles had when they were written.
  [[nodiscard]] std::uint64_t bytes_besides(std::optional<ShuffleId> shuffle) const;
  /// Cuts the maps into runs that each have about `piece_bytes` for `partition`.
  [[nodiscard]] std::vector<IdRange> split_by_maps(ShuffleId shuffle, int partition, std::uint64_t piece_bytes) const;

  // On any rank.
  [[nodiscard]] std::uint64_t epoch() const;
  /// Takes the driver's epoch, which comes with each task.
  /// Returns whether it is a new one.
  bool update_epoch(std::uint64_t epoch);
  void unregister_shuffle(ShuffleId shuffle);

  /// Those of `maps` that have anything for `partitions`, in order. For task threads: it may wait for the driver.
  /// Throws FetchFailed if one of `maps` has no output.
  [[nodiscard]] std::vector<MapLocation> locate(ShuffleId shuffle, IdRange maps, IdRange partitions);
  /// The same, as the ranks that have those outputs, in order, and about how many bytes of `partitions` each has.
  [[nodiscard]] std::vector<RankBytes> bytes_by_rank(ShuffleId shuffle, IdRange maps, IdRange partitions);

 private:
  using Statuses = std::vector<MapStatus>;

  [[nodiscard]] std::string encoded_page(const GetMapStatuses& request);
  [[nodiscard]] Statuses ask_driver(ShuffleId shuffle);
  std::unique_lock<std::mutex> lock_with_statuses(ShuffleId shuffle);
  /// Calls `visit(map, status)` for each. Throws FetchFailed for one that has no output.
  template <class Visit>
  void for_each_status(ShuffleId shuffle, IdRange maps, const Visit& visit);
  [[nodiscard]] int rank_to_ask(const MapStatus& status) const;
  void replace(MapStatus& status, MapStatus with);
  void forget(std::map<ShuffleId, Statuses>::iterator shuffle);

  Endpoint& endpoint_;
  MemoryPool& pool_;
  std::mutex asking_mutex_;  // So that a rank's threads ask the driver once between them.
  mutable std::mutex mutex_;
  std::map<ShuffleId, Statuses> shuffles_;
  std::uint64_t epoch_ = 0;
  /// Answers to other ranks, by shuffle and first map, since they all ask for the same.
  std::map<std::pair<ShuffleId, std::size_t>, std::string> encoded_pages_;
  /// How many times a status is charged: twice where it may be in those too.
  const std::size_t copies_;
  MemoryPool::SetAside memory_;
};

}  // namespace faro::detail
