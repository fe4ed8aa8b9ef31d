#pragma once

#include "columns/print_value.hpp"

namespace faro::detail {

/// The row that step::ReadRecords makes of one record. Each call gives the next column its value.
class DerivedRow {
 public:
  DerivedRow(Column* columns, Arena& arena) : columns_(columns), arena_(arena), writer_(arena) {}

  void start(std::size_t row, std::string_view record) {
    next_ = columns_;
    row_ = row;
    record_ = record;
  }

  /// Bytes or text. It is copied unless it lies in the record.
  std::string_view add_view(std::string_view bytes) {
    const bool is_inside = PaddedRange(record_.begin(), record_.end()).contains(bytes.data()) || bytes.empty();
    return next_++->as<std::string_view>()[row_] = is_inside ? bytes : arena_.copy(bytes);
  }

  /// For bytes that are built, and that may come to about `bytes`. add_written() ends them.
  [[nodiscard]] ByteWriter& room_for(std::size_t bytes) {
    // A record that was bad may have left some.
    static_cast<void>(writer_.take());
    writer_.reserve(bytes);
    return writer_;
  }
  std::string_view add_written() { return next_++->as<std::string_view>()[row_] = writer_.take(); }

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
  Column* const columns_;
  Arena& arena_;
  ArenaWriter writer_;
  Column* next_ = nullptr;
  std::size_t row_ = 0;
  std::string_view record_;
};

}  // namespace faro::detail
