// A record as frames and pages hold it: its size, its key's size and its value's offset as varints, then its bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/keys.hpp"
#include "faro/detail/records.hpp"

namespace faro::detail {

constexpr std::size_t kMaxRecordHeaderBytes = 15;

[[nodiscard]] inline std::size_t stored_size(const RecordView& record) {
  if (record.size < 0x80) return 3 + record.size;
  const auto varint_size = [](std::uint32_t value) {
    return static_cast<std::size_t>(std::bit_width(value | 1U) + 6) / 7;
  };
  return varint_size(record.size) + varint_size(record.key_size) + varint_size(record.value_offset) + record.size;
}

/// May overwrite one byte more than it returns.
inline char* store_record_header(char* at, const RecordView& record) {
  if (record.size < 0x80) {
    store<std::uint32_t>(at, record.size | record.key_size << 8 | record.value_offset << 16);
    return at + 3;
  }
  return store_varint(store_varint(store_varint(at, record.size), record.key_size), record.value_offset);
}

/// May overwrite kRecordPadding bytes after the record. Returns its end.
inline char* store_record(char* at, const RecordView& record) {
  at = store_record_header(at, record);
  copy_padded(at, record.data, record.size);
  return at + record.size;
}

/// Reads at most kMaxRecordHeaderBytes, whatever they hold.
[[nodiscard]] inline RecordView load_record(const char* at, std::uint32_t route = 0) {
  const auto header = load<std::uint32_t>(at);
  if ((header & 0x80) == 0) return {at + 3, header & 0xFF, header >> 8 & 0xFF, header >> 16 & 0xFF, route};
  const auto varint = [&at] {
    std::uint32_t value = 0;
    for (int shift = 0; shift < 32; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*at++);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  };
  const std::uint32_t size = varint();
  const std::uint32_t key_size = varint();
  const std::uint32_t value_offset = varint();
  return {at, size, key_size, value_offset, route};
}

}  // namespace faro::detail
