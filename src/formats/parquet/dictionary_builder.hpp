#pragma once

#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {

/// The bytes of a raw value.
[[nodiscard]] inline std::string_view bytes_of_raw(const Leaf& leaf, const char* raw) {
  return leaf.is_byte_array() ? load<std::string_view>(raw) : std::string_view(raw, leaf.width);
}

inline void append_plain(const Leaf& leaf, std::string_view value, ByteWriter& out) {
  if (leaf.is_byte_array()) out.append_bits(static_cast<std::uint32_t>(value.size()));
  out.append(value);
}

/// Numbers the different values of a column chunk. For one task.
class DictionaryBuilder {
 public:
  /// `leaf` must outlive it.
  DictionaryBuilder(TaskMemory& memory, const Leaf& leaf)
      : leaf_(leaf), page_(memory), starts_(memory), table_(memory) {}

  /// Writes the index of each raw value, and adds those that are new.
  void look_up(const char* raw, std::span<std::uint32_t> indices);

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t memory_bytes() const { return page_.size() + starts_.size() + table_.size(); }
  /// All the values, PLAIN.
  [[nodiscard]] std::string_view page() const { return page_.view(); }
  [[nodiscard]] std::string_view at(std::uint32_t index) const;

 private:
  /// `Key` is a word for values of its size, and else a string_view.
  template <class Key>
  void look_up_as(const char* raw, std::span<std::uint32_t> indices);
  template <class Key>
  [[nodiscard]] std::uint32_t& slot_for(Key key) const;
  template <class Key>
  [[nodiscard]] Key key_at(std::uint32_t index) const;

  const Leaf& leaf_;
  std::uint32_t count_ = 0;
  GrowingBytes page_;
  /// For byte arrays: where each one's length is.
  GrowingBytes starts_;
  /// Each slot has an index plus one, or zero. At most a third are in use.
  GrowingBytes table_;
};

}  // namespace faro::detail::parquet
