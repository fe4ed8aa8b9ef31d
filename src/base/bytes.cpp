#include "faro/detail/bytes.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace faro::detail {

void ByteWriter::append_slowly(std::string_view bytes) {
  while (!bytes.empty()) {
    if (bytes.size() > room()) make_room(bytes.size());
    const std::size_t copied = bytes.copy(cursor_, room());
    cursor_ += copied;
    bytes.remove_prefix(copied);
  }
}

void StringWriter::make_room(std::size_t bytes) {
  const std::size_t written = size();
  buffer_.resize(std::max(written + bytes, 2 * buffer_.size()));
  use_buffer(buffer_.data(), written, buffer_.size());
}

void throw_cut_value() {
  throw CorruptData("a stored value ends early: it was written as another type, or its serialize() is not symmetric");
}

}  // namespace faro::detail
