#include "storage/read_ahead_file.hpp"

#include <algorithm>
#include <utility>

namespace faro::detail {

ReadAheadFile::ReadAheadFile(FileSystem& files, std::string path, std::size_t window_bytes)
    : files_(files), path_(std::move(path)), window_(window_bytes) {}

std::size_t ReadAheadFile::read_at(std::uint64_t offset, std::span<char> into) {
  const std::lock_guard lock(mutex_);
  if (offset < begin_ || offset + into.size() > end_) {
    if (into.size() > window_.size() / 2) return read_file(offset, into);
    // The window moves the way that the readers go, and keeps a quarter for those that are just behind.
    const std::size_t behind = window_.size() / 4;
    const std::size_t below = offset < begin_ ? window_.size() - behind - into.size() : behind;
    begin_ = end_ = offset - std::min(offset, below);
    end_ += read_file(begin_, {window_.data(), window_.size()});
  }
  if (offset >= end_) return 0;
  const std::size_t size = std::min(into.size(), end_ - offset);
  std::copy_n(window_.data() + (offset - begin_), size, into.data());
  return size;
}

std::size_t ReadAheadFile::read_file(std::uint64_t offset, std::span<char> into) const {
  return files_.open(path_, FileSystem::Mode::kRead)->read_at(offset, into);
}

}  // namespace faro::detail
