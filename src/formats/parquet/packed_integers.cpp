#include "formats/parquet/packed_integers.hpp"

#include <numeric>

#include "base/keys.hpp"

namespace faro::detail::parquet {

HybridDecoder::HybridDecoder(Cursor in, unsigned width) : in_(std::move(in)), width_(width) {
  require_sound(width <= 32, "packed values are over 32 bits wide");
}

HybridDecoder HybridDecoder::of_one_packed_run(Cursor in, unsigned width, bool starts_high) {
  HybridDecoder decoder(std::move(in), width);
  decoder.packed_values_ = decoder.in_.left() * 8 / width;
  decoder.starts_high_ = starts_high;
  return decoder;
}

void HybridDecoder::start_run() {
  const std::uint64_t header = in_.take_varint();
  const std::uint64_t count = std::min<std::uint64_t>(header >> 1, std::numeric_limits<std::uint32_t>::max());
  if (header % 2 == 0) {
    repeated_value_ = 0;
    in_.read({reinterpret_cast<char*>(&repeated_value_), divide_up(width_, 8)});
    repeats_ = count;
  } else if (width_ == 0) {
    repeats_ = 8 * count;
  } else {
    // Some writers leave out the padding of the last run.
    packed_values_ = std::min(8 * count, in_.left() * 8 / width_);
  }
}

void HybridDecoder::take_chunk() {
  chunk_values_ = std::min<std::uint64_t>(packed_values_, Cursor::kMostTaken / width_ * 8);
  chunk_ = in_.take(divide_up(chunk_values_ * width_, 8));
  packed_values_ -= chunk_values_;
  next_in_chunk_ = 0;
}

std::uint32_t HybridDecoder::high_first_value(std::size_t index) const {
  const std::size_t bit = index * width_;
  return static_cast<std::uint32_t>(swap_bytes(load<std::uint64_t>(chunk_ + bit / 8)) << bit % 8 >> (64 - width_));
}

template <class T>
void HybridDecoder::read(std::span<T> into) {
  const std::size_t width = width_;
  const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
  while (!into.empty()) {
    std::size_t count = 0;
    if (repeats_ != 0) {
      count = std::min<std::uint64_t>(repeats_, into.size());
      std::fill_n(into.data(), count, static_cast<T>(repeated_value_));
      repeats_ -= count;
    } else if (next_in_chunk_ != chunk_values_) {
      count = std::min(chunk_values_ - next_in_chunk_, into.size());
      const char* const chunk = chunk_;
      std::size_t bit = next_in_chunk_ * width;
      for (T& value : into.first(count)) {
        value = static_cast<T>(load<std::uint64_t>(chunk + bit / 8) >> bit % 8 & mask);
        bit += width;
      }
      for (std::size_t index = 0; starts_high_ && index < count; ++index)
        into[index] = static_cast<T>(high_first_value(next_in_chunk_ + index));
      next_in_chunk_ += count;
    } else {
      packed_values_ != 0 ? take_chunk() : start_run();
    }
    into = into.subspan(count);
  }
}

template <class T>
void pack_bits(std::span<const T> values, unsigned width, GrowingBytes& out) {
  const std::size_t size = divide_up(values.size(), 8) * width;
  char* at = out.extend(size + sizeof(std::uint64_t));
  char* const end = at + size;
  std::uint64_t bits = 0;
  unsigned held = 0;
  for (const std::uint64_t value : values) {
    bits |= value << held;
    if ((held += width) < 64) continue;
    store(std::exchange(at, at + sizeof bits), bits);
    held -= 64;
    bits = value >> 1 >> (width - held - 1);
  }
  for (; at < end; at += sizeof bits) store(at, std::exchange(bits, 0));
  out.truncate(out.size() - sizeof(std::uint64_t));
}

template <class T>
void write_hybrid(std::span<const T> values, unsigned width, GrowingBytes& out) {
  // A shorter run of one value saves less than the two headers that it costs.
  const std::size_t least_run = std::max<std::size_t>(8, 32 / width);
  std::size_t packed_start = 0;
  const auto pack_up_to = [&](std::size_t end) {
    if (end == packed_start) return;
    out.append_varint(divide_up(end - packed_start, 8) << 1 | 1);
    pack_bits(values.subspan(packed_start, end - packed_start), width, out);
  };
  for (std::size_t at = 0; at < values.size();) {
    std::size_t end = at + 1;
    while (end < values.size() && values[end] == values[at]) ++end;
    if (end - at < least_run) {
      at += 8;
      continue;
    }
    pack_up_to(at);
    out.append_varint((end - at) << 1);
    out.append({reinterpret_cast<const char*>(&values[at]), divide_up(width, 8)});
    at = packed_start = end;
  }
  pack_up_to(values.size());
}

template <class T>
void write_deltas(std::span<const T> values, GrowingBytes& out) {
  using Bits = std::make_unsigned_t<T>;
  constexpr std::size_t kMiniblocks = 4;
  constexpr std::size_t kMiniblockValues = 64;
  const auto append_zigzag = [&](std::int64_t value) {
    out.append_varint(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  };
  for (const std::size_t count : {kMiniblocks * kMiniblockValues, kMiniblocks, values.size()}) out.append_varint(count);
  append_zigzag(values.front());
  for (std::size_t first = 1; first < values.size(); first += kMiniblocks * kMiniblockValues) {
    std::array<Bits, kMiniblocks * kMiniblockValues> deltas{};
    const std::size_t count = std::min(deltas.size(), values.size() - first);
    T least = std::numeric_limits<T>::max();
    for (std::size_t at = 0; at < count; ++at) {
      deltas[at] = static_cast<Bits>(values[first + at]) - static_cast<Bits>(values[first + at - 1]);
      least = std::min(least, static_cast<T>(deltas[at]));
    }
    for (Bits& delta : std::span(deltas).first(count)) delta -= static_cast<Bits>(least);
    append_zigzag(least);
    const std::size_t widths = out.size();
    out.append_bits(std::array<char, kMiniblocks>{});
    for (std::size_t part = 0; part * kMiniblockValues < count; ++part) {
      const std::span<const Bits> miniblock(&deltas[part * kMiniblockValues], kMiniblockValues);
      const auto width = std::bit_width(std::reduce(miniblock.begin(), miniblock.end(), Bits{}, std::bit_or()));
      out.data()[widths + part] = static_cast<char>(width);
      if (width != 0) pack_bits(miniblock, static_cast<unsigned>(width), out);
    }
  }
}

template void write_deltas(std::span<const std::int32_t>, GrowingBytes&);
template void write_deltas(std::span<const std::int64_t>, GrowingBytes&);
template void HybridDecoder::read(std::span<std::uint8_t>);
template void HybridDecoder::read(std::span<std::uint32_t>);
template void pack_bits(std::span<const std::uint8_t>, unsigned, GrowingBytes&);
template void write_hybrid(std::span<const std::uint8_t>, unsigned, GrowingBytes&);
template void write_hybrid(std::span<const std::uint32_t>, unsigned, GrowingBytes&);

DeltaDecoder::DeltaDecoder(Cursor in) : in_(std::move(in)) {
  constexpr std::uint64_t kMostMiniblocks = 1024;
  const std::uint64_t block_values = in_.take_varint();
  const std::uint64_t miniblocks = in_.take_varint();
  const std::uint64_t values = in_.take_varint();
  group_[0] = in_.take_zigzag();
  require_sound(miniblocks != 0 && miniblocks <= kMostMiniblocks && block_values != 0 && block_values >> 31 == 0 &&
                    block_values % (miniblocks * kGroupValues) == 0,
                "delta-encoded values have a bad block size");
  miniblock_values_ = block_values / miniblocks;
  widths_.resize(miniblocks);
  next_miniblock_ = widths_.size();
  decoded_ = values != 0 ? 1 : 0;
  deltas_left_ = values - decoded_;
}

void DeltaDecoder::start_miniblock() {
  if (next_miniblock_ == widths_.size()) {
    least_delta_ = in_.take_zigzag();
    in_.read(widths_);
    next_miniblock_ = 0;
  }
  width_ = static_cast<std::uint8_t>(widths_[next_miniblock_++]);
  require_sound(width_ <= 64, "deltas are over 64 bits wide");
  left_in_miniblock_ = miniblock_values_;
}

void DeltaDecoder::decode_group() {
  require_sound(deltas_left_ != 0, "a page has fewer values than its levels say");
  if (left_in_miniblock_ == 0) start_miniblock();
  std::uint64_t value = group_[decoded_ - 1];
  decoded_ = std::min<std::uint64_t>(kGroupValues, deltas_left_);
  const char* const bytes = in_.take(divide_up(decoded_ * width_, 8));
  const Uint128 mask = (Uint128{1} << width_) - 1;
  for (std::size_t index = 0, bit = 0; index < decoded_; ++index, bit += width_) {
    const auto delta = static_cast<std::uint64_t>(load<Uint128>(bytes + bit / 8) >> bit % 8 & mask);
    group_[index] = value += least_delta_ + delta;
  }
  deltas_left_ -= decoded_;
  left_in_miniblock_ -= kGroupValues;
  next_ = 0;
}

Extent DeltaDecoder::skip_all() {
  for (; deltas_left_ != 0; deltas_left_ -= std::min(deltas_left_, miniblock_values_)) {
    start_miniblock();
    in_.skip(std::min(in_.left(), miniblock_values_ / 8 * width_));
  }
  return in_.rest();
}

}  // namespace faro::detail::parquet
