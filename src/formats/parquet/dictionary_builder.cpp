#include "formats/parquet/dictionary_builder.hpp"

#include <bit>

#include "base/hashing.hpp"

namespace faro::detail::parquet {
namespace {

std::uint64_t hash_of(std::uint64_t word) { return mix(word); }
std::uint64_t hash_of(std::string_view bytes) { return partition_hash(bytes); }

}  // namespace

std::string_view DictionaryBuilder::at(std::uint32_t index) const {
  if (!leaf_.is_byte_array()) return {page_.data() + index * leaf_.width, leaf_.width};
  const char* const length = page_.data() + starts_.as<std::uint32_t>()[index];
  return {length + sizeof(std::uint32_t), load<std::uint32_t>(length)};
}

template <class Key>
Key DictionaryBuilder::key_at(std::uint32_t index) const {
  if constexpr (std::is_integral_v<Key>) {
    return page_.as<Key>()[index];
  } else {
    return at(index);
  }
}

template <class Key>
std::uint32_t& DictionaryBuilder::slot_for(Key key) const {
  const std::span<std::uint32_t> slots = table_.as<std::uint32_t>();
  for (std::size_t place = hash_of(key);; ++place) {
    std::uint32_t& slot = slots[place & (slots.size() - 1)];
    if (slot == 0 || key_at<Key>(slot - 1) == key) return slot;
  }
}

template <class Key>
void DictionaryBuilder::look_up_as(const char* raw, std::span<std::uint32_t> indices) {
  if (const std::size_t size = std::bit_ceil(3 * (count_ + indices.size())) * sizeof count_; size > table_.size()) {
    table_.clear(0);
    std::memset(table_.extend(size), 0, size);
    for (std::uint32_t index = 0; index < count_; ++index) slot_for(key_at<Key>(index)) = index + 1;
  }
  for (std::uint32_t& index : indices) {
    Key key;
    if constexpr (std::is_integral_v<Key>) {
      key = load<Key>(raw);
    } else {
      key = bytes_of_raw(leaf_, raw);
    }
    std::uint32_t& slot = slot_for(key);
    if (slot == 0) {
      if (leaf_.is_byte_array()) starts_.append_bits(static_cast<std::uint32_t>(page_.size()));
      append_plain(leaf_, bytes_of_raw(leaf_, raw), page_);
      slot = ++count_;
    }
    index = slot - 1;
    raw += leaf_.width;
  }
}

void DictionaryBuilder::look_up(const char* raw, std::span<std::uint32_t> indices) {
  if (leaf_.width == sizeof(std::uint64_t)) return look_up_as<std::uint64_t>(raw, indices);
  if (leaf_.width == sizeof(std::uint32_t)) return look_up_as<std::uint32_t>(raw, indices);
  look_up_as<std::string_view>(raw, indices);
}

}  // namespace faro::detail::parquet
