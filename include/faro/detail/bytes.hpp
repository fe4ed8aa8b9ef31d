#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace faro::detail {

static_assert(std::endian::native == std::endian::little, "faro's formats assume a little-endian machine");

template <class T>
[[nodiscard]] T load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
void store(char* at, const T& value) {
  std::memcpy(at, &value, sizeof value);  // NOLINT(bugprone-undefined-memory-manipulation): Boost's size types
}

/// Turns an unsigned integer to or from big-endian, in which byte order is numeric order.
template <class T>
[[nodiscard]] T swap_bytes(T value) {
  return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
}

constexpr std::size_t kShortCopyBytes = 16;

/// Words and fields are short, and of lengths that no branch predicts. Overlapping moves cover them in two cases.
[[gnu::always_inline]] inline void copy_bytes(char* to, std::string_view bytes) {
  const char* const from = bytes.data();
  const std::size_t size = bytes.size();
  if (size > kShortCopyBytes) {
    std::memcpy(to, from, size);
  } else if (size >= 4) {
    const std::size_t inner = size / 8 * 4;
    std::memcpy(to, from, 4);
    std::memcpy(to + inner, from + inner, 4);
    std::memcpy(to + size - 4 - inner, from + size - 4 - inner, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size != 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

/// Heap copies of no more than this fit under any cap.
constexpr std::size_t kSmallCopyBytes = std::size_t{1} << 20;

/// As assign(), which would hold a long text's old storage beside the new, or keep it for a short one. `bytes` must not
/// lie in `text`.
template <class String>
void replace_text(String& text, std::string_view bytes) {
  if (bytes.size() > text.capacity() || text.capacity() - bytes.size() > kSmallCopyBytes) [[unlikely]] {
    text.clear();
    text.shrink_to_fit();
  }
  text.assign(bytes);
}

constexpr std::size_t kMaxVarintBytes = 10;

inline char* store_varint(char* at, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at++ = static_cast<char>(value);
  return at;
}

/// Appends to a buffer that a subclass owns.
class ByteWriter {
 public:
  ByteWriter() = default;
  ByteWriter(const ByteWriter&) = delete;
  ByteWriter& operator=(const ByteWriter&) = delete;
  virtual ~ByteWriter() = default;

  [[gnu::always_inline]] void append(std::string_view bytes) {
    if (bytes.size() >= room()) return append_slowly(bytes);
    char* const to = cursor_;
    cursor_ += bytes.size();
    copy_bytes(to, bytes);
  }

  template <class T>
  void append_bits(const T& value) {
    if (sizeof value >= room()) return append_slowly({reinterpret_cast<const char*>(&value), sizeof value});
    store(std::exchange(cursor_, cursor_ + sizeof value), value);
  }

  /// `write(at)` may use kMostBytes, and returns the end of what it wrote. A copy of bytes that have just been stored
  /// would wait for the stores.
  template <std::size_t kMostBytes, class Write>
  [[gnu::always_inline]] void append_in_place(const Write& write) {
    std::array<char, kMostBytes> aside;
    const bool fits = kMostBytes < room();
    char* const end = write(fits ? cursor_ : aside.data());
    if (!fits) return append({aside.data(), end});
    cursor_ = end;
  }

  void append_varint(std::uint64_t value) {
    if (kMaxVarintBytes > room()) make_room(kMaxVarintBytes);
    cursor_ = store_varint(cursor_, value);
  }

  /// The bytes of the item being written. An append may move them.
  [[nodiscard]] char* data() const { return begin_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(cursor_ - begin_); }

 protected:
  /// Makes room for `bytes` more. A writer that streams may make less, but at least kMaxVarintBytes.
  virtual void make_room(std::size_t bytes) = 0;

  [[nodiscard]] std::size_t room() const { return static_cast<std::size_t>(end_ - cursor_); }
  void start_item() { begin_ = cursor_; }
  /// Passes over a whole item, for which there is room, and returns where it goes.
  char* take_item(std::size_t bytes) { return (begin_ = cursor_ += bytes) - bytes; }

  /// Points the writer at `capacity` bytes, of which the first `size` are the item so far.
  void use_buffer(char* buffer, std::size_t size, std::size_t capacity) {
    begin_ = buffer;
    cursor_ = buffer + size;
    end_ = buffer + capacity;
  }

 private:
  void append_slowly(std::string_view bytes);

  // end_ parts the other two, or a compiler would set both through a vector register, which delays the next record.
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* cursor_ = nullptr;
};

/// A ByteWriter on the heap, for small results.
class StringWriter final : public ByteWriter {
 public:
  [[nodiscard]] std::string_view view() const { return {data(), size()}; }
  void clear() { use_buffer(buffer_.data(), 0, buffer_.size()); }

 private:
  void make_room(std::size_t bytes) override;

  std::string buffer_;
};

[[noreturn]] void throw_cut_value();

/// Reads what a ByteWriter wrote, and throws Error instead of reading past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw_cut_value();
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T take_bits() {
    return load<T>(take(sizeof(T)).data());
  }

  std::uint64_t take_varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = take_bits<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw_cut_value();
  }

 private:
  std::string_view rest_;
};

/// A bijection that spreads each bit of its input over all of its output. Seeded placement rests on it, so it never
/// changes.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31);
}

[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t bits) {
  return mix(mix(seed + 0x9E3779B97F4A7C15ULL) ^ mix(bits));
}

}  // namespace faro::detail
