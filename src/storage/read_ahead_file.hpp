#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include "memory/mapping.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

/// A file that never changes, and that many readers go through in small steps, roughly in order or in reverse. One
/// system call then serves many of them. It holds no descriptor between calls. Thread-safe.
class ReadAheadFile final : public RandomAccess {
 public:
  /// The owner accounts for the window, which is whole pages.
  ReadAheadFile(FileSystem& files, std::string path, std::size_t window_bytes);

  std::size_t read_at(std::uint64_t offset, std::span<char> into) override;

 private:
  std::size_t read_file(std::uint64_t offset, std::span<char> into) const;

  FileSystem& files_;
  const std::string path_;
  const Mapping window_;
  std::mutex mutex_;
  /// The part of the file that is in the window.
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace faro::detail
