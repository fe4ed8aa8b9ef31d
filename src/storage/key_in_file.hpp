#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "storage/file_system.hpp"

namespace faro::detail {

/// The key of a large record that has not been read, so that it can be compared without being held. Its bytes are
/// verified only when the record is read.
struct KeyInFile {
  File* file;
  std::uint64_t offset;
  std::size_t size;
  std::uint32_t route;

  /// As much of the key, from byte `from`, as fits in `buffer`. It is short if the file is.
  [[nodiscard]] std::string_view read(std::size_t from, std::span<char> buffer) const {
    return {buffer.data(), file->read_at(offset + from, buffer.first(std::min(buffer.size(), size - from)))};
  }
};

}  // namespace faro::detail
