#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/ids.hpp"

namespace faro::detail {

/// Where a map task's output is, and about how large each block is. A block that is not empty never reads as empty.
class MapStatus {
 public:
  /// In place of a rank: the output is in a checkpoint's directory, where every rank reads it.
  static constexpr int kShared = -2;

  /// For an output that may rightly differ from one run of its task to the next.
  static constexpr std::uint64_t kAnyDigest = 1;

  MapStatus() = default;

  /// Up to `detailed_limit` partitions, each size takes a byte. Above that there is a mean, the sizes of the huge
  /// blocks, and a bitmap of the empty ones. Empty blocks at either end cost nothing, and nor does a full bitmap.
  MapStatus(int rank, std::span<const std::uint64_t> block_bytes, int detailed_limit, std::uint64_t digest = 0);

  /// Rounds up, by at most a tenth, to a power of 1.1. The largest, 255, stands for 36 GB and more.
  [[nodiscard]] static std::uint8_t compress_size(std::uint64_t bytes);
  [[nodiscard]] static std::uint64_t decompress_size(std::uint8_t compressed);

  /// False for the status of a task that has not finished, and for a lost one.
  [[nodiscard]] bool exists() const { return rank_ != kNowhere && !is_lost(); }
  [[nodiscard]] bool is_lost() const { return rank_ == kLost; }
  /// All that is left of a lost output is its digest.
  [[nodiscard]] MapStatus lost() const { return {kLost, {}, 0, digest_}; }
  /// FrameTotals::digest, which every run of the task must give.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] bool is_highly_compressed() const { return is_highly_compressed_; }
  [[nodiscard]] std::uint64_t block_bytes(int partition) const;
  [[nodiscard]] std::uint64_t size_bytes() const;
  /// Adds the blocks' sizes to totals that are kept as differences: each partition's less that of the one before.
  /// `steps` has one entry more than there are partitions.
  void add_block_steps(std::span<std::uint64_t> steps) const;
  [[nodiscard]] bool is_empty(IdRange partitions) const;
  [[nodiscard]] std::size_t heap_bytes() const { return sizes_.size(); }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& rank_& filled_.first& filled_.end& is_highly_compressed_& has_bitmap_& digest_& sizes_;
  }

 private:
  static constexpr int kNowhere = -1;
  static constexpr int kLost = -3;

  void compress_highly(std::span<const std::uint64_t> block_bytes);
  [[nodiscard]] bool has_bytes_at(std::size_t index) const;
  [[nodiscard]] std::size_t huge_entries_start() const;

  int rank_ = kNowhere;
  /// From the first block that is not empty to the last.
  IdRange filled_;
  bool is_highly_compressed_ = false;
  bool has_bitmap_ = false;
  std::uint64_t digest_ = 0;
  /// A byte for each block. Or the mean's byte, any bitmap, and for each huge block its index and byte. All count
  /// from the first of `filled_`.
  std::string sizes_;
};

}  // namespace faro::detail
