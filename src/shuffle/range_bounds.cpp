#include "shuffle/range_bounds.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "base/keys.hpp"

namespace faro::detail {
namespace {

/// There are more cells than bounds, since text leaves many empty, but few enough to stay in the first-level cache.
constexpr int kSpareCellBits = 3;
constexpr int kMostCellBits = 12;

/// A key is split only if it has more than this part of a partition.
constexpr double kHotKeyFraction = 1.0 / 16;

bool comes_before(std::string_view key, Position position, const KeySample& other) {
  const int order = key.compare(other.key);
  return order != 0 ? order < 0 : position < other.position;
}

/// Every rank gets every bound, so it is the shortest that parts the two.
KeySample bound_between(const KeySample& before, const KeySample& after) {
  if (before.key == after.key) return {after.key, after.position};
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(before.key, after.key).in2 - after.key.begin());
  return {after.key.substr(0, shared + 1), {}};
}

std::string padded(std::string_view bytes) { return std::string(bytes).append(kRecordPadding, '\0'); }

}  // namespace

std::vector<KeySample> choose_bounds(std::vector<KeySample> samples, int partitions, EqualKeys equal_keys) {
  std::sort(samples.begin(), samples.end(),
            [](const KeySample& left, const KeySample& right) { return comes_before(left.key, left.position, right); });
  double unplaced = 0;
  for (const KeySample& sample : samples) unplaced += sample.weight;

  // Each partition aims at an even part of what is left, so that those after a hot key still share the rest.
  std::vector<KeySample> bounds;
  double filled = 0;
  const auto open_partitions = [&] { return partitions - static_cast<int>(bounds.size()); };
  const auto target = [&] { return unplaced / open_partitions(); };
  for (auto run = samples.begin(), end = run; run != samples.end(); run = end) {
    double run_weight = 0;
    for (; end != samples.end() && end->key == run->key; ++end) run_weight += end->weight;
    const bool is_hot = equal_keys == EqualKeys::kMayBeSplit && run_weight > kHotKeyFraction * target();
    // No partition has parts of two keys that are split, or a rank that wants whole keys would have to take them all.
    const bool must_start = is_hot && !bounds.empty() && splits_key(bounds.back()) && filled + run_weight > target();
    for (auto sample = run; sample != end; filled += sample++->weight) {
      const bool is_full = filled + (is_hot ? sample->weight : run_weight) / 2 > target();
      const bool cuts = sample == run ? is_full || must_start : is_full && is_hot;
      if (!cuts || sample == samples.begin() || open_partitions() == 1) continue;
      bounds.push_back(bound_between(sample[-1], *sample));
      unplaced -= std::exchange(filled, 0);
    }
  }
  return bounds;
}

RangeBounds::RangeBounds(std::vector<KeySample> bounds) : bounds_(std::move(bounds)), tie_ends_(bounds_.size()) {
  if (!bounds_.empty()) {
    const std::string& first = bounds_.front().key;
    shared_size_ = static_cast<std::size_t>(std::ranges::mismatch(first, bounds_.back().key).in1 - first.begin());
    shared_ = padded(first.substr(0, shared_size_));
  }
  for (const KeySample& bound : bounds_) {
    const std::string_view rest = std::string_view(bound.key).substr(shared_size_, sizeof(std::uint64_t));
    prefixes_.push_back(prefix64({padded(rest).data(), rest.size()}));
  }
  for (std::size_t index = 0; index < bounds_.size(); ++index) {
    tie_ends_[index] =
        static_cast<std::uint32_t>(std::ranges::upper_bound(prefixes_, prefixes_[index]) - prefixes_.begin());
  }
  index_prefixes();
}

void RangeBounds::index_prefixes() {
  if (!prefixes_.empty()) {
    least_prefix_ = prefixes_.front();
    const int bits = std::min(kMostCellBits, static_cast<int>(std::bit_width(prefixes_.size())) + kSpareCellBits);
    cell_shift_ = std::max(0, static_cast<int>(std::bit_width(prefixes_.back() - least_prefix_)) - bits);
    last_cell_ = (prefixes_.back() - least_prefix_) >> cell_shift_;
  }
  cell_starts_.resize(last_cell_ + 1);
  for (const std::uint64_t prefix : prefixes_) ++cell_starts_[cell_of(prefix)];
  search_size_ = std::bit_ceil(std::ranges::max(cell_starts_) + 1);
  std::exclusive_scan(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin(), std::uint32_t{0});
  prefixes_.resize(prefixes_.size() + search_size_, std::numeric_limits<std::uint64_t>::max());
}

void RangeBounds::assign(RecordBatch batch, Position first) const {
  std::array<std::uint64_t, kBatchRecords> prefixes;
  std::array<std::size_t, kBatchRecords> below;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const std::string_view key = batch[index].key();
    if (key.size() >= shared_size_ && common_prefix_size(key.data(), shared_.data(), shared_size_) == shared_size_) {
      prefixes[index] = prefix64(key.substr(shared_size_));
    } else {
      // It is outside all the bounds. If that makes its prefix tie with one, the whole key is compared.
      prefixes[index] = key < bounds_.front().key ? 0 : std::numeric_limits<std::uint64_t>::max();
    }
    below[index] = cell_starts_[cell_of(prefixes[index])];
  }
  // Each step is taken for the whole batch, so that the searches overlap.
  for (std::size_t step = search_size_ / 2; step > 0; step /= 2) {
    const std::uint64_t* const probes = prefixes_.data() + step - 1;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      below[index] += step & -static_cast<std::size_t>(probes[below[index]] < prefixes[index]);
    }
  }
  for (std::size_t index = 0; index < batch.size(); ++index) {
    std::size_t partition = below[index];
    if (prefixes_[partition] == prefixes[index] && partition < bounds_.size()) {
      partition = search_tied(partition, batch[index].key(), {first.map, first.ordinal + index});
    }
    batch[index].route = static_cast<std::uint32_t>(partition);
  }
}

std::size_t RangeBounds::search_tied(std::size_t first_tied, std::string_view key, Position position) const {
  const auto begin = bounds_.begin() + static_cast<std::ptrdiff_t>(first_tied);
  const auto end = bounds_.begin() + tie_ends_[first_tied];
  const auto reached = [&](const KeySample& bound) { return !comes_before(key, position, bound); };
  // A hot key's bounds differ only in position, and its key need be compared just twice.
  if (begin->key == key && (end - 1)->key == key) {
    const auto passed = [&](const KeySample& bound) { return !(position < bound.position); };
    return static_cast<std::size_t>(std::partition_point(begin, end, passed) - bounds_.begin());
  }
  return static_cast<std::size_t>(std::partition_point(begin, end, reached) - bounds_.begin());
}

}  // namespace faro::detail
