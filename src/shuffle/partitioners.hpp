#pragma once

#include <memory>

#include "shuffle/range_bounds.hpp"
#include "sort/partitioner.hpp"

namespace faro::detail {

/// By the hash of as many bytes of the key as the route says, so that a secondary sort's keys stay together.
[[nodiscard]] std::unique_ptr<Partitioner> make_hash_partitioner(int partitions);

/// For keys that are evenly spread random numbers: ascending ranges that need no sample.
[[nodiscard]] std::unique_ptr<Partitioner> make_uniform_range_partitioner(int partitions);

/// Leaves the partition that the route gives.
[[nodiscard]] std::unique_ptr<Partitioner> make_given_partitioner();

/// `bounds` must outlive it.
[[nodiscard]] std::unique_ptr<Partitioner> make_range_partitioner(const RangeBounds& bounds, int map);

}  // namespace faro::detail
