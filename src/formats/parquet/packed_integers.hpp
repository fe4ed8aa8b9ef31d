// The encodings of integers in pages. The decoders throw BadFile.
#pragma once

#include "formats/parquet/extent.hpp"

namespace faro::detail::parquet {

/// Reads runs of one value, and runs of bit-packed values, as levels and dictionary indices are stored.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(Cursor in, unsigned width);
  /// For PLAIN booleans, and for the deprecated BIT_PACKED, whose first value is in the highest bits.
  [[nodiscard]] static HybridDecoder of_one_packed_run(Cursor in, unsigned width, bool starts_high);

  /// For 8 and 32 bits.
  template <class T>
  void read(std::span<T> into);

 private:
  void start_run();
  void take_chunk();
  [[nodiscard]] std::uint32_t high_first_value(std::size_t index) const;

  Cursor in_;
  unsigned width_ = 0;
  bool starts_high_ = false;
  std::uint32_t repeated_value_ = 0;
  std::uint64_t repeats_ = 0;
  /// Of a packed run: the values that follow the chunk, and the chunk that the cursor last gave.
  std::uint64_t packed_values_ = 0;
  const char* chunk_ = nullptr;
  std::size_t chunk_values_ = 0;
  std::size_t next_in_chunk_ = 0;
};

template <class T>
void write_hybrid(std::span<const T> values, unsigned width, GrowingBytes& out);

/// Appends the values' lowest `width` bits, and zeros up to a multiple of eight values.
template <class T>
void pack_bits(std::span<const T> values, unsigned width, GrowingBytes& out);

/// Writes DELTA_BINARY_PACKED, for signed values of 32 or 64 bits. There is at least one.
template <class T>
void write_deltas(std::span<const T> values, GrowingBytes& out);

/// Reads DELTA_BINARY_PACKED. Sums wrap, so the low half of a value is right for 32 bits too.
class DeltaDecoder {
 public:
  explicit DeltaDecoder(Cursor in);

  [[nodiscard]] std::uint64_t next() {
    if (next_ == decoded_) decode_group();
    return group_[next_++];
  }

  /// For a decoder that has given nothing: what follows its last value.
  [[nodiscard]] Extent skip_all();

 private:
  static constexpr std::size_t kGroupValues = 8;

  void start_miniblock();
  void decode_group();

  Cursor in_;
  std::uint64_t miniblock_values_ = 0;
  /// The deltas that have not been decoded: of all, and of this miniblock.
  std::uint64_t deltas_left_ = 0;
  std::uint64_t left_in_miniblock_ = 0;
  std::uint64_t least_delta_ = 0;
  /// A byte for each miniblock of the block.
  std::string widths_;
  std::size_t next_miniblock_ = 0;
  unsigned width_ = 0;
  std::array<std::uint64_t, kGroupValues> group_{};
  std::size_t decoded_ = 0;
  std::size_t next_ = 0;
};

}  // namespace faro::detail::parquet
