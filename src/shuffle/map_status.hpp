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

  MapStatus() = default;

  /// Up to `detailed_limit` partitions, each size takes a byte. Above that there is a bitmap of the empty blocks,
  /// the sizes of the huge ones, and a mean for the rest.
  MapStatus(int rank, std::span<const std::uint64_t> block_bytes, int detailed_limit, std::uint64_t digest = 0);

  /// Rounds up, by at most a tenth, to a power of 1.1. The largest, 255, stands for 36 GB and more.
  [[nodiscard]] static std::uint8_t compress_size(std::uint64_t bytes);
  [[nodiscard]] static std::uint64_t decompress_size(std::uint8_t compressed);

  /// False for the status of a task that has not finished, and for a lost one.
  [[nodiscard]] bool exists() const { return rank_ != kNowhere && !is_lost(); }
  [[nodiscard]] bool is_lost() const { return rank_ == kLost; }
  /// All that is left of a lost output is its digest.
  [[nodiscard]] MapStatus lost() const { return {kLost, {}, 0, digest_}; }
  /// FrameFile::digest, which every run of the task must give. Zero where runs may rightly differ.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] bool is_highly_compressed() const { return bitmap_bytes_ != 0; }
  [[nodiscard]] std::uint64_t block_bytes(int partition) const;
  [[nodiscard]] bool is_empty(IdRange partitions) const;
  [[nodiscard]] std::size_t heap_bytes() const { return sizes_.size(); }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& rank_& bitmap_bytes_& digest_& sizes_;
  }

 private:
  static constexpr int kNowhere = -1;
  static constexpr int kLost = -3;

  void compress_highly(std::span<const std::uint64_t> block_bytes);

  int rank_ = kNowhere;
  std::uint32_t bitmap_bytes_ = 0;
  std::uint64_t digest_ = 0;
  /// A byte for each block. Or the bitmap, the mean's byte, and for each huge block in order its number and byte.
  std::string sizes_;
};

}  // namespace faro::detail
