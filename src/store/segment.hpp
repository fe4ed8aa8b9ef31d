#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/ids.hpp"
#include "store/block_directory.hpp"

namespace faro::detail {

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
};

/// The outputs of one or more maps of a shuffle, as one run of bytes, partition by partition. With several maps, each
/// partition that has blocks starts with a Directory. The bytes never change, and any thread may read them.
class Segment {
 public:
  /// A block, and where in a segment it lies.
  struct Block {
    BlockId id;
    Extent extent;
  };
  using Read = std::function<void(std::uint64_t offset, std::span<char> into)>;

  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  virtual ~Segment() = default;

  /// In order.
  [[nodiscard]] const std::vector<int>& maps() const { return maps_; }
  [[nodiscard]] bool has_directories() const { return maps_.size() > 1; }
  /// Zero for a checkpoint's file that another rank or run wrote.
  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }

  // These throw Error if what they need is damaged or gone.

  /// Gives where each partition from `first` on starts. One more than the partitions gives the last one's end too.
  virtual void offsets(int first, std::span<std::uint64_t> into) const = 0;
  virtual void read(std::uint64_t offset, std::span<char> into) const = 0;
  [[nodiscard]] Extent extent(int partition) const;
  /// Appends a partition's blocks, in order. A directory is read through `read_bytes`, or else read().
  void list_blocks(int partition, std::vector<Block>& blocks, const Read& read_bytes = nullptr) const;

  /// What it holds of the pool's stored memory. Zero if it is in files.
  [[nodiscard]] virtual std::size_t memory_bytes() const { return 0; }
  /// False if a file is missing or of the wrong size.
  [[nodiscard]] virtual bool is_whole() const { return true; }
  /// These two are about the files that hold only partitions before `end`.
  [[nodiscard]] virtual bool has_files_before(int /*end*/) const { return false; }
  virtual void remove_files_before(int /*end*/) {}

 protected:
  Segment(std::vector<int> maps, std::uint64_t size_bytes) : maps_(std::move(maps)), size_bytes_(size_bytes) {}

 private:
  const std::vector<int> maps_;
  const std::uint64_t size_bytes_;
};

using SegmentPtr = std::shared_ptr<Segment>;

}  // namespace faro::detail
