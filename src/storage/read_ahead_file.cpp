#include "storage/read_ahead_file.hpp"

#include <algorithm>
#include <utility>

namespace faro::detail {

ReadAheadFile::ReadAheadFile(FileSystem& files, std::string path, std::size_t window_bytes)
    : files_(files), path_(std::move(path)), window_(window_bytes) {}

std::size_t ReadAheadFile::read_at(std::uint64_t offset, std::span<char> into) {
  const std::lock_guard lock(mutex_);
  if (offset < begin_ || offset + into.size() > end_) {
    // A reader that is just behind the others must not take the window from them.
    const bool lags = offset < begin_ && begin_ - offset < window_.size();
    if (lags || into.size() > window_.size() / 2) return read_file(offset, into);
    begin_ = end_ = offset;
    end_ += read_file(offset, {window_.data(), window_.size()});
  }
  const std::size_t size = std::min(into.size(), end_ - offset);
  std::copy_n(window_.data() + (offset - begin_), size, into.data());
  return size;
}

std::size_t ReadAheadFile::read_file(std::uint64_t offset, std::span<char> into) const {
  return files_.open(path_, FileSystem::Mode::kRead)->read_at(offset, into);
}

}  // namespace faro::detail
