// What the byte core and the typed layer pass to each other.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "faro/detail/bytes.hpp"

namespace faro::detail {

/// This many readable bytes follow every record, so that its last bytes can be loaded in whole words.
constexpr std::size_t kRecordPadding = 32;
static_assert(kShortCopyBytes <= kRecordPadding);

/// A record's key starts its bytes and its value ends them. The two may overlap, so a key that is part of the value
/// is stored once.
struct RecordView {
  const char* data;
  std::uint32_t size;
  std::uint32_t key_size;
  std::uint32_t value_offset;
  /// The record's partition. Until a partitioner has set it, what that partitioner needs: see Partitioning.
  std::uint32_t route;

  [[nodiscard]] std::string_view bytes() const { return {data, size}; }
  [[nodiscard]] std::string_view key() const { return {data, key_size}; }
  [[nodiscard]] std::string_view value() const { return {data + value_offset, size - value_offset}; }
  [[nodiscard]] RecordView without_key() const { return {data + value_offset, size - value_offset, 0, 0, route}; }
};

/// A record that holds a combiner, and not a raw value, has spare bytes between its key and its value. So one stream
/// can carry both, and values that a map task passes on uncombined stay as small as they are.
[[nodiscard]] inline bool holds_combiner(const RecordView& record) { return record.value_offset > record.key_size; }

/// Memory that is followed by kRecordPadding readable bytes. A short view into it is copied whole in one move.
class PaddedRange {
 public:
  PaddedRange() = default;
  PaddedRange(const char* begin, const char* end) : begin_(address(begin)), size_(address(end) - begin_) {}

  [[nodiscard]] bool contains(const char* at) const { return address(at) - begin_ < size_; }

 private:
  static std::uintptr_t address(const char* at) { return reinterpret_cast<std::uintptr_t>(at); }

  std::uintptr_t begin_ = 0;
  std::uintptr_t size_ = 0;
};

/// Enough to hide a cache miss behind prefetches, and few enough to stay in the first-level cache.
constexpr std::size_t kBatchRecords = 256;

/// At most kBatchRecords. Whoever is given a batch may change its views, but not the bytes behind them.
using RecordBatch = std::span<RecordView>;

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  virtual void write(RecordBatch batch) = 0;
};

class RecordStream {
 public:
  virtual ~RecordStream() = default;
  /// The next records, which last until the next call. Empty at the end.
  virtual RecordBatch next() = 0;
};

/// Holds records so that they can be read many times: in memory while they are few, in scratch beyond that.
class ReplayBuffer : public RecordSink, public RecordStream {
 public:
  /// Ends writing, and makes next() start from the first record.
  virtual void rewind() = 0;
  virtual void clear() = 0;
  /// After rewind(): another reader, from the first record. It must not outlive the records.
  [[nodiscard]] virtual std::unique_ptr<RecordStream> open() const = 0;
};

/// Gathers encoded records into batches. Append a record's bytes, then end it. Its buffer is padded.
class RecordWriter : public ByteWriter {
 public:
  void end_record(std::size_t key_size, std::size_t value_offset, std::size_t route) {
    add_view(data(), size(), key_size, value_offset, route);
    start_item();
    if (count_ == kBatchRecords) flush();
  }

  /// A whole record at once, whose value is a view or a number. Bytes that are stored may be any member's, so appends
  /// would load them all anew.
  template <class Value>
  [[gnu::always_inline]] void write_record(std::string_view key, Value value, std::size_t route,
                                           const PaddedRange& input) {
    // Most records need no call, and so no register saved.
    const std::size_t bytes = key.size() + size_of(value);
    if (std::max(key.size(), size_of(value)) > kShortCopyBytes || bytes >= room() || count_ + 1 == kBatchRecords) {
      return write_any_record(key, value, route);
    }
    put_record(key, value, route, input.contains(key.data()));
  }

  /// Passes on the records that have ended.
  virtual void flush() = 0;

 protected:
  RecordBatch take_batch() {
    const RecordBatch batch(batch_.data(), count_);
    count_ = 0;
    return batch;
  }

 private:
  static std::size_t size_of(std::string_view value) { return value.size(); }
  template <class Number>
  static std::size_t size_of(Number) {
    return sizeof(Number);
  }

  template <class Value>
  [[gnu::noinline]] void write_any_record(std::string_view key, Value value, std::size_t route) {
    if (const std::size_t bytes = key.size() + size_of(value); bytes >= room()) make_room(bytes + 1);
    put_record(key, value, route, false);
    if (count_ == kBatchRecords) flush();
  }

  template <class Value>
  [[gnu::always_inline]] void put_record(std::string_view key, Value value, std::size_t route, bool is_key_padded) {
    const std::size_t bytes = key.size() + size_of(value);
    char* const to = take_item(bytes);
    if (is_key_padded) {
      std::memcpy(to, key.data(), kShortCopyBytes);
    } else {
      copy_bytes(to, key);
    }
    if constexpr (std::is_arithmetic_v<Value>) {
      store(to + key.size(), value);
    } else {
      copy_bytes(to + key.size(), value);
    }
    add_view(to, bytes, key.size(), key.size(), route);
  }

  /// Two fields at a time, since compilers gather four in a vector register, at three times the instructions.
  [[gnu::always_inline]] void add_view(const char* data, std::uint64_t size, std::uint64_t key_size,
                                       std::uint64_t value_offset, std::uint64_t route) {
    static_assert(offsetof(RecordView, key_size) == offsetof(RecordView, size) + 4 &&
                  offsetof(RecordView, route) == offsetof(RecordView, value_offset) + 4);
    RecordView& view = batch_[count_++];
    store(reinterpret_cast<char*>(&view) + offsetof(RecordView, size), size | key_size << 32);
    view.data = data;
    store(reinterpret_cast<char*>(&view) + offsetof(RecordView, value_offset), value_offset | route << 32);
  }

  std::array<RecordView, kBatchRecords> batch_{};
  std::size_t count_ = 0;
};

/// Combines the values of a key into a state of fixed size, in place. Task threads share it. States are not aligned.
class Aggregator {
 public:
  /// A record, and the combiner of its key.
  struct Match {
    char* combiner;
    const RecordView* record;
  };

  virtual ~Aggregator() = default;
  [[nodiscard]] virtual std::size_t combiner_size() const = 0;
  virtual void create_combiner(char* combiner, std::string_view value) const = 0;
  /// Whether a combiner can also be made by merging a value into zero bytes, which merge_all() does for many at once.
  [[nodiscard]] virtual bool starts_from_zero() const { return false; }
  virtual void merge_value(char* combiner, std::string_view value) const = 0;
  virtual void merge_combiners(char* combiner, const char* other) const = 0;
  /// A table does not keep its records' routes. This gives them back, for a hash partitioner.
  virtual void restore_routes(RecordBatch batch) const {
    for (RecordView& record : batch) record.route = record.key_size;
  }
  /// Merges each record's value or combiner, in order. A final class overrides it alike, and so spares a call for each.
  virtual void merge_all(std::span<const Match> matches) const { merge_each(*this, matches); }

 protected:
  template <class Self>
  static void merge_each(const Self& self, std::span<const Match> matches) {
    for (const auto [combiner, record] : matches) {
      if (holds_combiner(*record)) {
        self.merge_combiners(combiner, record->value().data());
      } else {
        self.merge_value(combiner, record->value());
      }
    }
  }
};

/// Steps through a stream a record at a time.
class RecordCursor {
 public:
  explicit RecordCursor(RecordStream& stream) : stream_(stream), rest_(stream.next()) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] RecordView& record() const { return rest_.front(); }

  void advance() {
    rest_ = rest_.subspan(1);
    if (rest_.empty()) rest_ = stream_.next();
  }

 private:
  RecordStream& stream_;
  RecordBatch rest_;
};

template <class Visit>
void for_each_record(RecordStream& stream, Visit&& visit) {
  for (RecordBatch batch = stream.next(); !batch.empty(); batch = stream.next()) {
    for (const RecordView& record : batch) visit(record);
  }
}

inline void copy_records(RecordStream& stream, RecordSink& sink) {
  for (RecordBatch batch = stream.next(); !batch.empty(); batch = stream.next()) sink.write(batch);
}

}  // namespace faro::detail
