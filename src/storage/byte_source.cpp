#include "storage/byte_source.hpp"

#include <algorithm>

namespace faro::detail {

std::size_t FileRange::read(std::span<char> into) {
  const auto take_ahead = [this](std::span<char> rest) {
    const std::size_t copied = ahead_.copy(rest.data(), rest.size(), ahead_used_);
    ahead_used_ += copied;
    return copied;
  };
  const std::size_t done = take_ahead(into);
  const std::span<char> rest = into.subspan(done);
  if (rest.empty()) return done;
  if (rest.size() >= kReadAheadBytes) return done + read_file(rest);

  ahead_.resize(std::min<std::uint64_t>(kReadAheadBytes, end_ - offset_));
  ahead_.resize(read_file(ahead_));
  ahead_used_ = 0;
  return done + take_ahead(rest);
}

std::size_t FileRange::read_file(std::span<char> into) {
  const std::size_t count = file_->read_at(offset_, into.first(std::min<std::uint64_t>(into.size(), end_ - offset_)));
  offset_ += count;
  return count;
}

}  // namespace faro::detail
