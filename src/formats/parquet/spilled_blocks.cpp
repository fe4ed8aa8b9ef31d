#include "formats/parquet/page_codecs.hpp"

namespace faro::detail::parquet {
namespace {

constexpr const char* kBadBlock = "a page does not decompress to its stated size";

/// The output of a block that is made of literals and of copies from earlier output.
class BlockOutput {
 public:
  BlockOutput(std::uint64_t size, std::span<char> buffer, SpillFile& spill)
      : size_(size), buffer_(buffer), spill_(spill), start_(spill.size()) {}

  [[nodiscard]] bool is_full() const { return made_ == size_; }

  void add_literal(Cursor& in, std::uint64_t count) {
    add(count, [&](std::span<char> into) { in.read(into); });
  }

  void add_copy(std::uint64_t distance, std::uint64_t count) {
    require_sound(distance != 0 && distance <= made_, kBadBlock);
    add(count, [&](std::span<char> into) {
      // Snappy allows distances past the history, though its own compressor makes none. Such a copy is short.
      if (distance > held_) {
        write_out();
        return spill_.since(start_).read(made_ - distance, into);
      }
      const char* from = into.data() - distance;
      if (distance >= into.size()) return copy_bytes(into.data(), {from, into.size()});
      for (char& byte : into) byte = *from++;
    });
  }

  void write_out() {
    spill_.append({buffer_.data() + written_, held_ - written_});
    written_ = held_;
  }

 private:
  static constexpr std::size_t kHistoryBytes = 64 * kKiB;

  void add(std::uint64_t count, const auto& fill) {
    require_sound(count <= size_ - made_, kBadBlock);
    while (count != 0) {
      if (held_ == buffer_.size()) {
        write_out();
        std::ranges::copy(buffer_.last(kHistoryBytes), buffer_.data());
        held_ = written_ = kHistoryBytes;
      }
      const std::size_t piece = std::min<std::uint64_t>(count, buffer_.size() - held_);
      fill(buffer_.subspan(held_, piece));
      held_ += piece;
      made_ += piece;
      count -= piece;
    }
  }

  const std::uint64_t size_;
  const std::span<char> buffer_;
  SpillFile& spill_;
  const std::uint64_t start_;
  std::uint64_t made_ = 0;
  /// How much of the buffer is in use, and how much of that is in the file too.
  std::size_t held_ = 0;
  std::size_t written_ = 0;
};

std::uint64_t take_little_endian(Cursor& in, std::size_t bytes) {
  return load<std::uint64_t>(in.take(bytes)) & ((std::uint64_t{1} << 8 * bytes) - 1);
}

}  // namespace

void spill_snappy_block(Cursor& in, std::uint64_t size, std::span<char> buffer, SpillFile& spill) {
  require_sound(in.take_varint() == size, kBadBlock);
  BlockOutput out(size, buffer, spill);
  while (in.left() != 0) {
    const unsigned tag = in.take_bits<std::uint8_t>();
    const unsigned rest = tag >> 2;
    if (tag % 4 == 0) {
      out.add_literal(in, (rest < 60 ? rest : take_little_endian(in, rest - 59)) + 1);
    } else if (tag % 4 == 1) {
      out.add_copy(rest / 8 << 8 | in.take_bits<std::uint8_t>(), 4 + rest % 8);
    } else {
      out.add_copy(take_little_endian(in, tag % 4 == 2 ? 2 : 4), rest + 1);
    }
  }
  require_sound(out.is_full(), kBadBlock);
  out.write_out();
}

void spill_lz4_block(Cursor& in, std::uint64_t size, std::span<char> buffer, SpillFile& spill) {
  const auto take_length = [&](std::uint64_t length) {
    for (bool goes_on = length == 15; goes_on;) {
      const auto more = in.take_bits<std::uint8_t>();
      length += more;
      goes_on = more == 255;
    }
    return length;
  };
  BlockOutput out(size, buffer, spill);
  for (;;) {
    const unsigned token = in.take_bits<std::uint8_t>();
    out.add_literal(in, take_length(token >> 4));
    if (in.left() == 0) break;
    const auto distance = in.take_bits<std::uint16_t>();
    out.add_copy(distance, take_length(token % 16) + 4);
  }
  require_sound(out.is_full(), kBadBlock);
  out.write_out();
}

}  // namespace faro::detail::parquet
