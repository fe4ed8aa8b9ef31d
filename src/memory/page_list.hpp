#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/sizes.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// Hands out bytes in order from pages that never move. Pages grow with the list, up to a small part of a share.
class PageList {
 public:
  /// An offset into a page fits in this many bits, unless the page holds one large item, at offset 0.
  static constexpr int kOffsetBits = 25;

  /// Null if there is no memory for another page. kRecordPadding bytes after the result may be overwritten until
  /// the next call.
  [[nodiscard]] char* take(std::size_t bytes, const Growth& growth) {
    if (bytes > room_ && !add_page(bytes, growth)) return nullptr;
    char* const taken = cursor_;
    cursor_ += bytes;
    room_ -= bytes;
    // A page is seldom in the cache, and stores that miss hold up those behind them.
    __builtin_prefetch(cursor_ + kPrefetchAheadBytes, 1);
    __builtin_prefetch(cursor_ + kPrefetchAheadBytes + kCacheLineBytes, 1);
    return taken;
  }

  [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }
  [[nodiscard]] std::size_t page_count() const { return pages_.size(); }
  [[nodiscard]] const char* page_data(std::size_t index) const { return pages_[index].buffer.data(); }
  /// What has been taken from a page.
  [[nodiscard]] std::string_view page(std::size_t index) const;

  /// Takes the page that holds `address` out of the list, which is then fit only to be destroyed.
  [[nodiscard]] Buffer detach_page(const char* address);

 private:
  static constexpr std::size_t kPrefetchAheadBytes = kKiB;

  struct Page {
    Buffer buffer;
    std::size_t used_bytes = 0;  // Set when the next page is added.
  };

  bool add_page(std::size_t bytes, const Growth& growth);

  std::vector<Page> pages_;
  char* cursor_ = nullptr;
  std::size_t room_ = 0;
  std::size_t size_bytes_ = 0;
};

}  // namespace faro::detail
