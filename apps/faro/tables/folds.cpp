#include "tables/folds.hpp"

#include <algorithm>

#include "tables/cells.hpp"
#include "tables/exact_sum.hpp"
#include "tables/unaligned.hpp"

namespace faro::tool {
namespace {

using Kind = Folds::Kind;
using Count = Unaligned<std::uint64_t>;

/// The least or the greatest number so far.
class Extreme {
 public:
  [[nodiscard]] std::optional<Decimal> get() const {
    return is_set_ ? std::optional(Decimal{digits_.get(), exponent_.get(), negative_}) : std::nullopt;
  }

  void offer(const std::optional<Decimal>& number, Kind kind) {
    if (!number) return;
    if (const std::optional<Decimal> held = get(); held && (kind == Kind::kMin ? *held <= *number : *held >= *number)) {
      return;
    }
    digits_.set(number->digits);
    exponent_.set(number->exponent);
    negative_ = number->negative;
    is_set_ = true;
  }

 private:
  Unaligned<Uint128> digits_;
  Unaligned<int> exponent_;
  bool negative_ = false;
  bool is_set_ = false;
};

template <class Part>
requires(alignof(Part) == 1) Part& part_at(char* bytes) { return *reinterpret_cast<Part*>(bytes); }

template <class Part>
requires(alignof(Part) == 1) const Part& part_at(const char* bytes) { return *reinterpret_cast<const Part*>(bytes); }

bool is_extreme(Kind kind) { return kind == Kind::kMin || kind == Kind::kMax; }

std::size_t size_of(Kind kind) {
  if (kind == Kind::kSum) return sizeof(ExactSum);
  return is_extreme(kind) ? sizeof(Extreme) : sizeof(Count);
}

}  // namespace

Folds::Id Folds::add(Kind kind, const Field& field) {
  const auto same = std::ranges::find_if(folds_, [&](const Fold& fold) {
    return fold.kind == kind && fold.field.index() == field.index() && fold.field.label() == field.label();
  });
  if (same != folds_.end()) return static_cast<Id>(same - folds_.begin());
  folds_.push_back({kind, field, state_size_});
  state_size_ += size_of(kind);
  return folds_.size() - 1;
}

void Folds::append_cells(const Record& record, Buffer& cells) const {
  for (const Fold& fold : folds_) {
    if (fold.kind == Kind::kCountValues) {
      cells.push_back(has_value(record, fold.field, is_json_) ? 1 : 0);
    } else if (fold.kind == Kind::kCountNumbers) {
      cells.push_back(number_in(record, fold.field, is_json_) ? 1 : 0);
    } else if (fold.kind != Kind::kCountRecords && !pack_short_number(record.field(fold.field), cells)) {
      pack_number(number_in(record, fold.field, is_json_), cells);
    }
  }
}

void Folds::fold(char* state, std::string_view cells) const {
  for (const Fold& fold : folds_) {
    char* const part = state + fold.offset;
    if (fold.kind == Kind::kCountRecords) {
      part_at<Count>(part).add(1);
    } else if (fold.kind == Kind::kSum && starts_with_short_number(cells)) {
      part_at<ExactSum>(part).add(take_short_number(cells));
    } else if (fold.kind == Kind::kSum) {
      if (const std::optional<Decimal> number = take_number(cells)) part_at<ExactSum>(part).add(*number);
    } else if (is_extreme(fold.kind)) {
      part_at<Extreme>(part).offer(take_number(cells), fold.kind);
    } else {
      part_at<Count>(part).add(static_cast<std::uint8_t>(cells.front()));
      cells.remove_prefix(1);
    }
  }
}

void Folds::merge(char* state, const char* other) const {
  for (const Fold& fold : folds_) {
    char* const part = state + fold.offset;
    const char* const other_part = other + fold.offset;
    if (fold.kind == Kind::kSum) {
      part_at<ExactSum>(part).merge(part_at<ExactSum>(other_part));
    } else if (is_extreme(fold.kind)) {
      part_at<Extreme>(part).offer(part_at<Extreme>(other_part).get(), fold.kind);
    } else {
      part_at<Count>(part).add(part_at<Count>(other_part).get());
    }
  }
}

std::uint64_t Folds::count(const char* state, Id id) const { return part_at<Count>(state + folds_[id].offset).get(); }

std::optional<Decimal> Folds::number(const char* state, Id id) const {
  const char* const part = state + folds_[id].offset;
  return folds_[id].kind == Kind::kSum ? part_at<ExactSum>(part).total() : part_at<Extreme>(part).get();
}

}  // namespace faro::tool
