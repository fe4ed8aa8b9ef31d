#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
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

 private:
  using Statuses = std::vector<MapStatus>;

  std::unique_lock<std::mutex> lock_with_statuses(ShuffleId shuffle);
  [[nodiscard]] int rank_to_ask(const MapStatus& status) const;
  void replace(MapStatus& status, MapStatus with);
  void forget(std::map<ShuffleId, Statuses>::iterator shuffle);

  Endpoint& endpoint_;
  std::mutex asking_mutex_;  // So that a rank's threads ask the driver once between them.
  mutable std::mutex mutex_;
  std::map<ShuffleId, Statuses> shuffles_;
  std::uint64_t epoch_ = 0;
  /// The last answer to another rank, since they all ask for the same.
  std::string encoded_;
  std::optional<ShuffleId> encoded_of_;
  MemoryPool::SetAside memory_;
};

}  // namespace faro::detail
