// A join's runtime filter: a Bloom filter of one side's keys, which keeps the other side's records that cannot match
// out of its shuffle.
#pragma once

#include "dataset/shuffle.hpp"

namespace faro::detail {

/// Collective. `feed`, less most of its records whose keys are not in `keys`, a shuffle by hash of whole keys. It is
/// `feed` itself if memory has no room for a filter that would be of use.
[[nodiscard]] FeedPtr filter_by_keys(Engine& engine, FeedPtr feed, const Shuffle& keys);

}  // namespace faro::detail
