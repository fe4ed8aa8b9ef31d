#include "tables/folds.hpp"

#include <algorithm>

#include "tables/exact_sum.hpp"
#include "tables/unaligned.hpp"

namespace faro::tool {
namespace {

using Kind = Folds::Kind;
using Count = Unaligned<std::uint64_t>;

/// The least or the greatest number or time so far.
class Extreme {
 public:
  [[nodiscard]] Folds::Result get() const {
    if (type_ == Type::kNumber) return number();
    if (type_ == Type::kMixed) return Folds::Mixed{};
    return type_ == Type::kNone ? Folds::Result() : IsoTime{digits_.get()};
  }

  /// Takes a packed cell off the front of `cells`.
  void offer(std::string_view& cells, Kind kind) {
    if (const std::optional<IsoTime> time = take_time(cells)) {
      merge({time->has_date() ? Type::kDate : Type::kTimeOfDay, Decimal{time->bits}}, kind);
    } else if (const std::optional<Decimal> number = take_number(cells)) {
      merge({Type::kNumber, *number}, kind);
    }
  }

  void merge(const Extreme& other, Kind kind) {
    if (other.type_ == Type::kNone) return;
    if (type_ != other.type_ && type_ != Type::kNone) {
      type_ = Type::kMixed;
    } else if (type_ == Type::kNone || (kind == Kind::kMin ? other.number() < number() : other.number() > number())) {
      *this = other;
    }
  }

 private:
  enum class Type : std::uint8_t { kNone, kNumber, kDate, kTimeOfDay, kMixed };

  Extreme(Type type, const Decimal& number) : negative_(number.negative), type_(type) {
    digits_.set(number.digits);
    exponent_.set(number.exponent);
  }

  /// A time's bits compare as a whole number.
  [[nodiscard]] Decimal number() const { return {digits_.get(), exponent_.get(), negative_}; }

  Unaligned<Uint128> digits_;
  Unaligned<int> exponent_;
  bool negative_;
  Type type_;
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

Folds::Id Folds::add(Kind kind, const Field& field, bool is_number_column) {
  const auto same = std::ranges::find_if(folds_, [&](const Fold& fold) {
    return fold.kind == kind && fold.field.index() == field.index() && fold.field.label() == field.label();
  });
  if (same != folds_.end()) return static_cast<Id>(same - folds_.begin());
  folds_.push_back({kind, field, is_number_column, state_size_});
  state_size_ += size_of(kind);
  return folds_.size() - 1;
}

void Folds::append_cells(const Record& record, Buffer& cells) const {
  for (const Fold& fold : folds_) {
    if (fold.kind == Kind::kSum) {
      cells_.pack_number_in(record, fold.field, cells);
    } else if (fold.kind == Kind::kCountValues) {
      cells.push_back(cells_.has_value(record, fold.field, fold.is_number_column) ? 1 : 0);
    } else if (fold.kind == Kind::kCountNumbers) {
      cells.push_back(cells_.number(record, fold.field) ? 1 : 0);
    } else if (is_extreme(fold.kind)) {
      cells_.pack_number_or_time_in(record, fold.field, cells);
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
      part_at<Extreme>(part).offer(cells, fold.kind);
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
      part_at<Extreme>(part).merge(part_at<Extreme>(other_part), fold.kind);
    } else {
      part_at<Count>(part).add(part_at<Count>(other_part).get());
    }
  }
}

std::uint64_t Folds::count(const char* state, Id id) const { return part_at<Count>(state + folds_[id].offset).get(); }

Folds::Result Folds::result(const char* state, Id id) const {
  const char* const part = state + folds_[id].offset;
  if (folds_[id].kind != Kind::kSum) return part_at<Extreme>(part).get();
  const std::optional<Decimal> total = part_at<ExactSum>(part).total();
  return total ? Result(*total) : Result();
}

}  // namespace faro::tool
