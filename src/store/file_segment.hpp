#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "memory/memory_pool.hpp"
#include "store/segment.hpp"
#include "store/segment_writer.hpp"

namespace faro::detail {

/// What a rank's segment files share. It outlives them.
struct FileCache {
  FileSystem& files;
  MemoryPool& pool;
  /// Reducers read the files in a cycle, which would defeat eviction, so the first to ask keep what they get.
  std::atomic<std::int64_t> spare_descriptors;
  std::atomic<std::int64_t> spare_index_bytes;
};

/// A segment in one or more pairs of a data file and an index. An index is kept in memory too, while there is room.
class FileSegment final : public Segment {
 public:
  /// Renames the files to `NAME_P.data` and `.index`, where P is the first partition of each.
  FileSegment(FileCache& cache, std::vector<int> maps, std::vector<StagedFile> staged, const std::string& name);
  /// For a map output that may be in a checkpoint's directory.
  FileSegment(FileCache& cache, int map, const std::string& directory, const std::string& name);
  /// Leaves the files.
  ~FileSegment() override;

  void offsets(int first, std::span<std::uint64_t> into) const override;
  void read(std::uint64_t offset, std::span<char> into) const override;
  [[nodiscard]] bool is_whole() const override;
  [[nodiscard]] bool has_files_before(int end) const override;
  void remove_files_before(int end) override;

 private:
  struct Pair {
    /// Without the suffix.
    std::string path;
    IdRange partitions;
    /// In the segment.
    Extent extent;
    /// From the start of the file. Empty if they are read from the index.
    std::vector<std::uint64_t> offsets = {};
    // Under the mutex.
    mutable std::shared_ptr<File> data = nullptr;
    mutable std::shared_ptr<File> index = nullptr;
  };

  void add(StagedFile staged, const std::string& name);
  [[nodiscard]] std::shared_ptr<File> open(const Pair& pair, std::shared_ptr<File>& kept,
                                           std::string_view suffix) const;
  void close(const Pair& pair) const;

  FileCache& cache_;
  MemoryPool::SetAside index_memory_;
  std::vector<Pair> pairs_;
  mutable std::mutex mutex_;
  /// How many of the first pairs are gone.
  std::atomic<std::size_t> removed_ = 0;
};

}  // namespace faro::detail
