#include "storage/read_ahead_file.hpp"

#include <algorithm>
#include <utility>

namespace faro::detail {

ReadAheadFile::ReadAheadFile(FileSystem& files, std::string path, std::size_t window_bytes)
    : files_(files), path_(std::move(path)), window_(window_bytes) {}

std::size_t ReadAheadFile::read_at(std::uint64_t offset, std::span<char> into) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t end = offset + into.size();
  if (offset < begin_ || end > end_) {
    const bool is_below = offset < begin_;
    // A reader that is just behind the others must not take the window from them.
    const bool lags = is_below != is_falling_ && (is_below ? begin_ - offset : end - end_) < window_.size();
    if (lags || into.size() > window_.size() / 2) return read_file(offset, into);
    is_falling_ = is_below;
    begin_ = end_ = is_falling_ ? end - std::min(end, window_.size()) : offset;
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
