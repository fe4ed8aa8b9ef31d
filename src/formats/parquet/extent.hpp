// Bytes that may be in memory or in a file. Every decoder reads through these, so none needs a whole page in memory.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <stdexcept>

#include "base/sizes.hpp"
#include "faro/detail/bytes.hpp"
#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"
#include "storage/scratch.hpp"

namespace faro::detail::parquet {

/// What is wrong with a file, as a clause. Whoever knows the file and the column turns it into an Error.
class BadFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse_damage(std::string_view fault);

inline void require_sound(bool holds, const char* fault) {
  if (!holds) [[unlikely]]
    refuse_damage(fault);
}

/// It owns nothing. Bytes in memory are padded like a record's.
struct Extent {
  const char* memory = nullptr;
  File* file = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] static Extent of(std::string_view bytes) { return {bytes.data(), nullptr, 0, bytes.size()}; }
  // These throw BadFile for a range that is not inside it.
  [[nodiscard]] Extent slice(std::uint64_t from, std::uint64_t count) const;
  [[nodiscard]] Extent after(std::uint64_t count) const { return slice(count, size - count); }
  void read(std::uint64_t from, std::span<char> into) const;
};

/// Where cursors over files get their buffers.
struct Windows {
  static constexpr std::size_t kLeastBytes = 4 * kKiB - kRecordPadding;
  static constexpr std::size_t kMostBytes = 64 * kKiB - kRecordPadding;

  TaskMemory* memory = nullptr;
  std::size_t bytes = kLeastBytes;
};

/// Reads an extent in order. It throws BadFile instead of passing the end. For one thread.
class Cursor {
 public:
  /// The most that take() gives.
  static constexpr std::size_t kMostTaken = 2 * kKiB;

  /// An extent in memory needs no windows.
  explicit Cursor(Extent extent = {}, Windows windows = {});

  /// They are padded, and last until the next call.
  [[nodiscard]] const char* take(std::size_t count) {
    if (count > held()) [[unlikely]]
      refill(count);
    return std::exchange(at_, at_ + count);
  }
  template <class T>
  [[nodiscard]] T take_bits() {
    return load<T>(take(sizeof(T)));
  }
  [[nodiscard]] std::uint64_t take_varint();
  [[nodiscard]] std::uint64_t take_zigzag() {
    const std::uint64_t bits = take_varint();
    return bits >> 1 ^ (0 - (bits & 1));
  }
  void read(std::span<char> into) {
    if (into.size() > held()) return read_slowly(into);
    copy_bytes(into.data(), {std::exchange(at_, at_ + into.size()), into.size()});
  }
  void skip(std::uint64_t count);
  /// The next bytes that are at hand, which may be none.
  [[nodiscard]] std::string_view peek() const { return {at_, held()}; }

  [[nodiscard]] std::uint64_t left() const { return held() + extent_.size - fetched_; }
  [[nodiscard]] std::uint64_t position() const { return fetched_ - held(); }
  [[nodiscard]] Extent rest() const { return extent_.after(position()); }

 private:
  [[nodiscard]] std::size_t held() const { return static_cast<std::size_t>(end_ - at_); }
  void refill(std::size_t count);
  void read_slowly(std::span<char> into);

  Extent extent_;
  Buffer window_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  /// How much of the extent lies before `end_`.
  std::uint64_t fetched_ = 0;
};

/// A file in scratch that grows at its end, and is made when it is first written. For one thread at a time.
class SpillFile {
 public:
  explicit SpillFile(Scratch& scratch) : scratch_(scratch) {}

  void append(std::string_view bytes);
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// What has been appended since the size was `start`. It lasts until clear().
  [[nodiscard]] Extent since(std::uint64_t start) const { return {nullptr, reader_.get(), start, size_ - start}; }
  void clear();

 private:
  Scratch& scratch_;
  std::optional<ScratchFile> name_;
  std::unique_ptr<File> writer_;
  std::unique_ptr<File> reader_;
  std::uint64_t size_ = 0;
};

/// A ByteWriter that keeps all its bytes together, in a task's memory.
class GrowingBytes final : public ByteWriter {
 public:
  explicit GrowingBytes(TaskMemory& memory) : memory_(memory) {}

  [[nodiscard]] std::string_view view() const { return {data(), size()}; }
  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size() / sizeof(T)};
  }
  /// Adds bytes for the caller to fill.
  [[nodiscard]] char* extend(std::size_t count);
  /// Keeps the first `count` bytes.
  void truncate(std::size_t count) { use_buffer(buffer_.data(), count, buffer_.size()); }
  /// It gives back a buffer that has grown for one large value.
  void clear(std::size_t most_kept_bytes);

 private:
  void make_room(std::size_t bytes) override;

  TaskMemory& memory_;
  Buffer buffer_;
};

}  // namespace faro::detail::parquet
