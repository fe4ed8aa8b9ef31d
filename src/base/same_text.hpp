#pragma once

#include <string_view>

#include "faro/detail/bytes.hpp"

namespace faro::detail {

/// For text that is mostly short, where a call to memcmp would cost more than the comparison. Unlike same_key(), it
/// needs no padding.
[[nodiscard]] inline bool same_text(std::string_view left, std::string_view right) {
  const std::size_t size = left.size();
  if (size != right.size() || size == 0) return size == right.size();
  if (size > 16) return left == right;
  const auto ends_agree = [&]<class Word>(Word) {
    const std::size_t last = size - sizeof(Word);
    return load<Word>(left.data()) == load<Word>(right.data()) &&
           load<Word>(left.data() + last) == load<Word>(right.data() + last);
  };
  if (size >= 4) return size >= 8 ? ends_agree(std::uint64_t{}) : ends_agree(std::uint32_t{});
  return size >= 2 ? ends_agree(std::uint16_t{}) : left[0] == right[0];
}

}  // namespace faro::detail
