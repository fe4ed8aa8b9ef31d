#include "formats/parquet/chunk_bounds.hpp"

#include <cmath>

#include "formats/parquet/dictionary_builder.hpp"

namespace faro::detail::parquet {
namespace {

constexpr std::size_t kLongestBound = 128;

}  // namespace

template <class T>
void ChunkBounds::add_numbers(const char* raw, std::size_t count) {
  T least = load<T>(bounds_ ? bounds_->front().data() : raw);
  T greatest = load<T>(bounds_ ? bounds_->back().data() : raw);
  for (const T value : std::span(reinterpret_cast<const T*>(raw), count)) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
    if constexpr (std::is_floating_point_v<T>) has_nan_ = has_nan_ || std::isnan(value);
  }
  if constexpr (std::is_floating_point_v<T>) {
    // A bound of zero must hold for both zeros.
    if (least == 0) least = -T{};
    if (greatest == 0) greatest = T{};
  }
  const auto stored = [](T value) { return std::string(reinterpret_cast<const char*>(&value), sizeof value); };
  bounds_ = {stored(least), stored(greatest)};
}

void ChunkBounds::add_bytes(const char* raw, std::size_t count) {
  const bool is_signed = leaf_.type.id == TypeId::kDecimal;
  const auto is_less = [is_signed](std::string_view left, std::string_view right) {
    if (is_signed && ((left.front() ^ right.front()) & 0x80) != 0) return (left.front() & 0x80) != 0;
    // Most values differ from a bound within a few words, which need no call to compare.
    std::size_t at = 0;
    for (const std::size_t size = std::min(left.size(), right.size()); at + sizeof(std::uint64_t) <= size;
         at += sizeof(std::uint64_t)) {
      const auto [one, other] =
          std::pair(load<std::uint64_t>(left.data() + at), load<std::uint64_t>(right.data() + at));
      if (one != other) return swap_bytes(one) < swap_bytes(other);
    }
    const auto as_byte = [](char letter) { return static_cast<std::uint8_t>(letter); };
    return std::ranges::lexicographical_compare(left.substr(at), right.substr(at), {}, as_byte, as_byte);
  };
  std::string_view least = bounds_ ? bounds_->front() : bytes_of_raw(leaf_, raw);
  std::string_view greatest = bounds_ ? bounds_->back() : least;
  for (std::size_t at = 0; at < count; ++at) {
    const std::string_view value = bytes_of_raw(leaf_, raw + at * leaf_.width);
    if (is_less(value, least)) least = value;
    if (is_less(greatest, value)) greatest = value;
  }
  bounds_ = {std::string(least.substr(0, kLongestBound + 1)), std::string(greatest.substr(0, kLongestBound + 1))};
}

void ChunkBounds::add(const char* raw, std::size_t count) {
  // The bytes of these two are not in the order of their values.
  if (count == 0 || leaf_.type.id == TypeId::kInterval || leaf_.type.annotation == Annotation::kHalfFloat) return;
  const bool is_unsigned = leaf_.type.id >= TypeId::kUint8 && leaf_.type.id <= TypeId::kUint64;
  switch (leaf_.physical) {
    case PhysicalType::kBoolean:
      return add_numbers<std::uint8_t>(raw, count);
    case PhysicalType::kInt32:
      return is_unsigned ? add_numbers<std::uint32_t>(raw, count) : add_numbers<std::int32_t>(raw, count);
    case PhysicalType::kInt64:
      return is_unsigned ? add_numbers<std::uint64_t>(raw, count) : add_numbers<std::int64_t>(raw, count);
    case PhysicalType::kFloat:
      return add_numbers<float>(raw, count);
    case PhysicalType::kDouble:
      return add_numbers<double>(raw, count);
    default:
      return add_bytes(raw, count);
  }
}

void ChunkBounds::write_to(Statistics& statistics) const {
  if (!bounds_ || has_nan_ || std::max(bounds_->front().size(), bounds_->back().size()) > kLongestBound) return;
  statistics.min_value = bounds_->front();
  statistics.max_value = bounds_->back();
}

}  // namespace faro::detail::parquet
