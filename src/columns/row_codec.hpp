// Rows of a batch as the records of a shuffle, and back.
#pragma once

#include <array>
#include <vector>

#include "columns/cell.hpp"
#include "faro/detail/records.hpp"

namespace faro::detail {

/// The cells that make a record, in order. The key is the first few, and the value the last few. They may overlap.
struct RowLayout {
  struct Field {
    DataType type;
    CellFormat format;
    /// The field is bytes that are never null, with nothing to mark their end. It can be read back only if it ends
    /// the key or the record. Any other must be no start of another row's.
    bool is_raw = false;
  };

  std::vector<Field> fields;
  /// How many of the first fields choose the record's partition, and how many are its key.
  std::size_t hashed_fields = 0;
  std::size_t key_fields = 0;
  std::size_t first_value_field = 0;

  /// The end of the fields from `first` up to `end`, which start at `at`.
  [[nodiscard]] const char* skip(std::size_t first, std::size_t end, const char* at) const {
    for (; first < end; ++first) at = skip_cell(fields[first].type, fields[first].format, at);
    return at;
  }
};

/// For one task. Each record's route is the size of its hashed fields.
class RowEncoder {
 public:
  /// The layout must outlive it.
  RowEncoder(TaskMemory& memory, const RowLayout& layout) : memory_(memory), layout_(layout) {}

  /// `fields` has a column for each of the layout's.
  void write(const Batch& fields, RecordSink& sink);

 private:
  void measure(const Batch& fields, std::size_t first, std::span<std::size_t> sizes) const;
  /// Returns how many of the rows fit in the buffer.
  [[nodiscard]] std::size_t place(std::span<const std::size_t> sizes);
  void store(const Batch& fields, std::size_t first, std::size_t count);

  TaskMemory& memory_;
  const RowLayout& layout_;
  Buffer buffer_;
  std::array<RecordView, kBatchRecords> records_{};
  std::array<char*, kBatchRecords> cursors_{};
};

/// Reads some fields of records. Threads may share it.
class RowDecoder {
 public:
  /// A batch will have these fields, in this order. None is descending. The layout must outlive the decoder.
  RowDecoder(const RowLayout& layout, std::vector<std::size_t> wanted);

  /// The batch lasts as long as the records and the arena do.
  [[nodiscard]] Batch decode(std::span<const RecordView> records, Arena& arena) const;
  /// The same, in as many batches as wide rows need. It resets the arena.
  void decode(std::span<const RecordView> records, Arena& arena, const BatchSink& sink) const;

 private:
  const RowLayout& layout_;
  std::vector<std::size_t> wanted_;
  std::vector<bool> is_wanted_;
  /// After the last field that is wanted: of those before the value, and of all.
  std::size_t key_end_ = 0;
  std::size_t end_ = 0;
};

}  // namespace faro::detail
