// What the byte core and the typed layer pass to each other.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "faro/detail/bytes.hpp"

namespace faro::detail {

/// This many readable bytes follow every record, so that its last bytes can be loaded in whole words.
constexpr std::size_t kRecordPadding = 32;

/// A record's key starts its bytes and its value ends them. The two may overlap, so a key that is part of the value
/// is stored once.
struct RecordView {
  const char* data;
  std::uint32_t size;
  std::uint32_t key_size;
  std::uint32_t value_offset;
  /// The record's partition. Until a partitioner has set it, what that partitioner needs: see Placing.
  std::uint32_t route;

  [[nodiscard]] std::string_view bytes() const { return {data, size}; }
  [[nodiscard]] std::string_view key() const { return {data, key_size}; }
  [[nodiscard]] std::string_view value() const { return {data + value_offset, size - value_offset}; }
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
};

/// Gathers encoded records into batches. Append a record's bytes, then end it.
class RecordWriter : public ByteWriter {
 public:
  void end_record(std::size_t key_size, std::size_t value_offset, std::size_t route) {
    batch_[count_++] = {data(), static_cast<std::uint32_t>(size()), static_cast<std::uint32_t>(key_size),
                        static_cast<std::uint32_t>(value_offset), static_cast<std::uint32_t>(route)};
    start_item();
    if (count_ == kBatchRecords) flush();
  }

  /// A whole record at once, whose value is a view or a number. Bytes that are stored may be any member's, so appends
  /// would load them all anew.
  template <class Value>
  [[gnu::always_inline]] void write_record(std::string_view key, Value value, std::size_t route) {
    // Most records need no call, and so no register saved.
    const std::size_t bytes = key.size() + size_of(value);
    if (std::max(key.size(), size_of(value)) > kShortCopyBytes || bytes >= room() || count_ + 1 == kBatchRecords) {
      return write_any_record(key, value, route);
    }
    put_record(key, value, route);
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
    put_record(key, value, route);
    if (count_ == kBatchRecords) flush();
  }

  template <class Value>
  [[gnu::always_inline]] void put_record(std::string_view key, Value value, std::size_t route) {
    const std::size_t bytes = key.size() + size_of(value);
    char* const to = take_item(bytes);
    const auto key_size = static_cast<std::uint32_t>(key.size());
    batch_[count_++] = {to, static_cast<std::uint32_t>(bytes), key_size, key_size, static_cast<std::uint32_t>(route)};
    copy_bytes(to, key);
    if constexpr (std::is_arithmetic_v<Value>) {
      store(to + key.size(), value);
    } else {
      copy_bytes(to + key.size(), value);
    }
  }

  std::array<RecordView, kBatchRecords> batch_{};
  std::size_t count_ = 0;
};

/// Combines the values of a key into a state of fixed size, in place. Task threads share it. States are not aligned.
class Aggregator {
 public:
  virtual ~Aggregator() = default;
  [[nodiscard]] virtual std::size_t combiner_size() const = 0;
  virtual void create_combiner(char* combiner, std::string_view value) const = 0;
  virtual void merge_value(char* combiner, std::string_view value) const = 0;
  virtual void merge_combiners(char* combiner, const char* other) const = 0;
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
