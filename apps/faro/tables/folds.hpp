#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "faro/record.hpp"
#include "tables/buffer.hpp"
#include "tables/decimal.hpp"

namespace faro::tool {

/// The aggregates of a group that need little room and no order. Threads may share it.
///
/// A record gives a few bytes, its cells, which are what is shuffled. They are folded into a state of state_size()
/// bytes, which starts as zeros and needs no alignment.
class Folds {
 public:
  enum class Kind { kCountRecords, kCountValues, kCountNumbers, kSum, kMin, kMax };
  using Id = std::size_t;

  explicit Folds(bool is_json) : is_json_(is_json) {}

  /// Asking again for the same one costs nothing.
  Id add(Kind kind, const Field& field);

  [[nodiscard]] bool empty() const { return folds_.empty(); }
  [[nodiscard]] std::size_t state_size() const { return state_size_; }

  /// Throws BadRecord.
  void append_cells(const Record& record, Buffer& cells) const;
  void fold(char* state, std::string_view cells) const;
  void merge(char* state, const char* other) const;

  [[nodiscard]] std::uint64_t count(const char* state, Id id) const;
  /// Of a sum, minimum or maximum. Empty if every cell was.
  [[nodiscard]] std::optional<Decimal> number(const char* state, Id id) const;

 private:
  struct Fold {
    Kind kind;
    Field field;
    std::size_t offset;
  };

  bool is_json_;
  std::vector<Fold> folds_;
  std::size_t state_size_ = 0;
};

}  // namespace faro::tool
