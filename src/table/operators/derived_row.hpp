#pragma once

#include "columns/print_value.hpp"

namespace faro::detail {

/// Builds one long value in a buffer that it replaces as the value grows. An arena would keep each outgrown one.
class LongValueWriter final : public ByteWriter {
 public:
  explicit LongValueWriter(TaskMemory* memory) : memory_(memory) {}

  void start(std::size_t bytes) {
    clear();
    make_room(bytes);
  }

  void clear() {
    buffer_ = {};
    use_buffer(nullptr, 0, 0);
  }

 private:
  void make_room(std::size_t bytes) override {
    const std::size_t capacity = size() + std::max(size() / 2, bytes) + 4 * kKiB;
    Buffer larger = memory_->allocate_large(capacity);
    std::copy_n(data(), size(), larger.data());
    use_buffer(larger.data(), size(), capacity);
    buffer_ = std::move(larger);
  }

  TaskMemory* const memory_;
  Buffer buffer_;
};

/// The row that step::ReadRecords makes of one record. Each call gives the next column its value.
class DerivedRow {
 public:
  static constexpr std::size_t kLongRecordBytes = 64 * kKiB;

  /// Only a record of kLongRecordBytes or more needs `memory`.
  DerivedRow(Column* columns, Arena& arena, TaskMemory* memory = nullptr)
      : columns_(columns), arena_(arena), writer_(arena), long_writer_(memory) {}

  void start(std::size_t row, std::string_view record) {
    next_ = columns_;
    row_ = row;
    record_ = record;
    moved_record_ = {};
  }

  /// Bytes or text. It is copied unless it lies in the record.
  [[gnu::always_inline]] std::string_view add_view(std::string_view bytes) {
    const bool is_inside = PaddedRange(record_.begin(), record_.end()).contains(bytes.data()) || bytes.empty();
    return next_++->as<std::string_view>()[row_] = is_inside ? bytes : copy_of(bytes);
  }

  /// For bytes that are built, and that may come to about `bytes`. add_written() ends them.
  [[nodiscard]] ByteWriter& room_for(std::size_t bytes) {
    if (is_long()) {
      long_writer_.start(bytes);
      return long_writer_;
    }
    // A record that was bad may have left some.
    static_cast<void>(writer_.take());
    writer_.reserve(bytes);
    return writer_;
  }

  std::string_view add_written() {
    if (!is_long()) return next_++->as<std::string_view>()[row_] = writer_.take();
    const std::string_view bytes = arena_.copy({long_writer_.data(), long_writer_.size()});
    long_writer_.clear();
    return next_++->as<std::string_view>()[row_] = bytes;
  }

  /// For the row's last value, if it is a key that will be stored just before the record. A long record is copied to
  /// follow it, so that the two can be stored as they lie, and the task holds the key only once.
  template <class Write>
  void add_key_before_record(const Write& write) {
    ByteWriter& room = room_for(is_long() ? 2 * record_.size() : 0);
    write(room);
    if (!is_long()) return static_cast<void>(add_written());
    const std::size_t key_bytes = room.size();
    room.append(record_);
    next_++->as<std::string_view>()[row_] = {room.data(), key_bytes};
    moved_record_ = {room.data() + key_bytes, record_.size()};
  }

  /// Empty unless the record has been copied. The copy lasts until the next start(), so its batch must end here.
  [[nodiscard]] std::string_view moved_record() const { return moved_record_; }

  void add_boolean(bool value) { next_++->as<std::uint8_t>()[row_] = value ? 1 : 0; }

  void add_null() {
    visit_slots(next_->type->physical(), [this]<class Slot>(Slot zero) { next_->as<Slot>()[row_] = zero; });
    next_++->set_null(row_, arena_);
  }

  /// For a struct of two members that are never null.
  template <class First, class Second>
  void add_pair(First first, Second second) {
    next_->children[0].as<First>()[row_] = first;
    next_++->children[1].as<Second>()[row_] = second;
  }

 private:
  [[gnu::noinline]] std::string_view copy_of(std::string_view bytes) { return arena_.copy(bytes); }
  [[nodiscard]] bool is_long() const { return record_.size() >= kLongRecordBytes; }

  Column* const columns_;
  Arena& arena_;
  ArenaWriter writer_;
  LongValueWriter long_writer_;
  Column* next_ = nullptr;
  std::size_t row_ = 0;
  std::string_view record_;
  std::string_view moved_record_;
};

}  // namespace faro::detail
