#pragma once

#include <cstdint>

namespace faro::detail {

/// Every rank numbers shuffles and stages alike, since all plan the same graph in the same order.
using ShuffleId = std::int32_t;
using StageId = std::int32_t;

/// The rank that schedules tasks and tracks map outputs.
constexpr int kDriverRank = 0;

/// The serialized writer keeps a partition in 24 bits.
constexpr int kMaxPartitions = 1 << 24;

struct MapOutputId {
  ShuffleId shuffle = 0;
  int map = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffle& map;
  }
};

/// The maps or partitions from `first` up to, but not including, `end`.
struct IdRange {
  int first = 0;
  int end = 0;

  [[nodiscard]] static IdRange only(int id) { return {id, id + 1}; }
  /// One of `parts` nearly equal runs of the ids under `count`.
  [[nodiscard]] static IdRange part_of(int count, int part, int parts) {
    const auto start_of = [&](std::int64_t index) { return static_cast<int>(index * count / parts); };
    return {start_of(part), start_of(part + 1)};
  }
  [[nodiscard]] int size() const { return end - first; }
  [[nodiscard]] bool contains(int id) const { return id >= first && id < end; }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& first& end;
  }
};

}  // namespace faro::detail
