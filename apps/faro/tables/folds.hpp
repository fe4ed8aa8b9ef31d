#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "faro/record.hpp"
#include "tables/buffer.hpp"
#include "tables/cells.hpp"

namespace faro::tool {

/// The aggregates of a group that need little room and no order. Threads may share it.
///
/// A record gives a few bytes, its cells, which are what is shuffled. They are folded into a state of state_size()
/// bytes, which starts as zeros and needs no alignment.
class Folds {
 public:
  enum class Kind { kCountRecords, kCountValues, kCountNumbers, kSum, kMin, kMax };
  using Id = std::size_t;
  /// A minimum or maximum of cells that cannot be compared: numbers, dates and times of day.
  struct Mixed {};
  /// The first stands for no value.
  using Result = std::variant<std::monostate, Decimal, IsoTime, Mixed>;

  explicit Folds(CellReader cells) : cells_(std::move(cells)) {}

  [[nodiscard]] const CellReader& cells() const { return cells_; }

  /// Asking again for the same one costs nothing. `is_number_column` is as for CellReader::has_value().
  Id add(Kind kind, const Field& field, bool is_number_column);

  [[nodiscard]] bool empty() const { return folds_.empty(); }
  [[nodiscard]] std::size_t state_size() const { return state_size_; }

  /// Throws BadRecord.
  void append_cells(const Record& record, Buffer& cells) const;
  void fold(char* state, std::string_view cells) const;
  void merge(char* state, const char* other) const;

  [[nodiscard]] std::uint64_t count(const char* state, Id id) const;
  /// Of a sum, minimum or maximum.
  [[nodiscard]] Result result(const char* state, Id id) const;

 private:
  struct Fold {
    Kind kind;
    Field field;
    bool is_number_column;
    std::size_t offset;
  };

  CellReader cells_;
  std::vector<Fold> folds_;
  std::size_t state_size_ = 0;
};

}  // namespace faro::tool
