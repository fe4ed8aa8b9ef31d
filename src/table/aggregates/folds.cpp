#include "table/aggregates/folds.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "table/aggregates/double_sum.hpp"
#include "table/expressions/cast.hpp"

namespace faro::detail {
namespace {

using Count = Unaligned<std::int64_t>;

class RowCount final : public Fold {
 public:
  [[nodiscard]] std::size_t state_size() const override { return sizeof(Count); }

  void update(std::span<char* const> combiners, std::size_t offset, const char** /*cursors*/) const override {
    for (char* const combiner : combiners) reinterpret_cast<Count*>(combiner + offset)->add(1);
  }

  void merge(char* state, const char* other) const override {
    reinterpret_cast<Count*>(state)->add(load<std::int64_t>(other));
  }

  void finish(const char* state, ByteWriter& out) const override { append_cell(out, load<std::int64_t>(state)); }
};

struct TrueCount {
  using Slot = std::uint8_t;
  using State = Count;

  static void add(State& state, Slot holds) { state.add(holds); }
  static void merge(State& state, const State& other) { state.add(other.get()); }
  static void finish(const State& state, ByteWriter& out) { append_cell(out, state.get()); }
};

/// 64-bit terms cannot overflow 128 bits. Wider ones may, for a while and depending on their order, so the times that
/// the sum has wrapped round are counted.
template <class Integer>
struct ExactTotal {
  using Slot = Integer;

  struct Narrow {
    Unaligned<Int128> sum;
    Count count;
  };
  struct Wide : Narrow {
    Count wraps;
  };
  static constexpr bool kIsWide = std::is_same_v<Integer, Int128>;
  using State = std::conditional_t<kIsWide, Wide, Narrow>;

  int scale;
  bool averages;

  static void add(State& state, Int128 term, std::int64_t count = 1) {
    Int128 sum = 0;
    [[maybe_unused]] const bool wraps = __builtin_add_overflow(state.sum.get(), term, &sum);
    if constexpr (kIsWide) state.wraps.add(!wraps ? 0 : term < 0 ? -1 : 1);
    state.sum.set(sum);
    state.count.add(count);
  }

  static void merge(State& state, const State& other) {
    add(state, other.sum.get(), other.count.get());
    if constexpr (kIsWide) state.wraps.add(other.wraps.get());
  }

  void finish(const State& state, ByteWriter& out) const {
    if (state.count.get() == 0) return out.append_bits(kNullCell);
    const Int128 sum = state.sum.get();
    double wrapped = 0;
    if constexpr (kIsWide)
      wrapped = std::ldexp(static_cast<double>(state.wraps.get()), 128) * exact_to_double(1, scale);
    if (averages && scale != 0 && wrapped == 0) {
      // One division rounds once.
      const auto divisor = static_cast<long double>(power_of_ten(scale)) * static_cast<long double>(state.count.get());
      return append_cell(out, static_cast<double>(static_cast<long double>(sum) / divisor));
    }
    if (averages)
      return append_cell(out, (exact_to_double(sum, scale) + wrapped) / static_cast<double>(state.count.get()));
    if (wrapped != 0 || sum >= power_of_ten(DataType::kMostDigits) || sum <= -power_of_ten(DataType::kMostDigits)) {
      fail(kBadData, "a sum, of about {}, has more than 38 digits: cast its values to double",
           exact_to_double(sum, scale) + wrapped);
    }
    append_cell(out, sum);
  }
};

struct FloatingTotal {
  using Slot = double;

  struct State {
    DoubleSum sum;
    Count count;
  };

  bool averages;

  static void add(State& state, double term) {
    state.sum.add(term);
    state.count.add(1);
  }

  static void merge(State& state, const State& other) {
    state.sum.merge(other.sum);
    state.count.add(other.count.get());
  }

  void finish(const State& state, ByteWriter& out) const {
    if (state.count.get() == 0) return out.append_bits(kNullCell);
    append_cell(out, state.sum.total() / (averages ? static_cast<double>(state.count.get()) : 1));
  }
};

template <class Value>
struct Extreme {
  using Slot = Value;

  struct State {
    Unaligned<Value> best;
    bool has_value;
  };

  bool is_greatest;

  void add(State& state, Value value) const {
    bool is_higher = value > state.best.get();
    if constexpr (std::is_same_v<Value, double>) is_higher = is_higher || std::isnan(value);
    if (!state.has_value || is_higher == is_greatest) state.best.set(value);
    state.has_value = true;
  }

  void merge(State& state, const State& other) const {
    if (other.has_value) add(state, other.best.get());
  }

  static void finish(const State& state, ByteWriter& out) {
    state.has_value ? append_cell(out, state.best.get()) : out.append_bits(kNullCell);
  }
};

/// The sums of the values and of their squares are all but exact, so the textbook formula loses nothing.
struct Variance {
  using Slot = double;

  struct State {
    DoubleSum sum;
    DoubleSum squares;
    Count count;
  };

  bool is_sample;
  bool takes_root;

  static void add(State& state, double value) {
    state.sum.add(value);
    state.squares.add_product(value, value);
    state.count.add(1);
  }

  static void merge(State& state, const State& other) {
    state.sum.merge(other.sum);
    state.squares.merge(other.squares);
    state.count.add(other.count.get());
  }

  void finish(const State& state, ByteWriter& out) const {
    const auto count = static_cast<double>(state.count.get());
    if (count < (is_sample ? 2 : 1)) return out.append_bits(kNullCell);
    DoubleSum spread;
    for (const double part : state.squares.parts()) spread.add_product(count, part);
    // What is left below this may be only the bits that the sums have dropped.
    const double noise = std::ldexp(spread.total(), -112);
    if (std::isfinite(state.sum.total()) && !std::isfinite(noise))
      fail(kBadData, "a variance overflows, with values of about {}", state.sum.total() / count);
    const std::array<double, 3> sum = state.sum.parts();
    for (const double left : sum) {
      for (const double right : sum) spread.add_product(-left, right);
    }
    const double variance = spread.total() <= noise ? 0 : spread.total() / (count * (is_sample ? count - 1 : count));
    append_cell(out, takes_root ? std::sqrt(variance) : variance);
  }
};

}  // namespace

FoldPtr row_count_fold() { return std::make_shared<const RowCount>(); }
FoldPtr true_count_fold() { return make_fold(TrueCount{}); }

FoldPtr sum_fold(const DataType& type, bool averages) {
  if (type.is_floating()) return make_fold(FloatingTotal{averages});
  return type.physical() == Physical::kInt64 ? make_fold(ExactTotal<std::int64_t>{type.scale, averages})
                                             : make_fold(ExactTotal<Int128>{type.scale, averages});
}

FoldPtr extreme_fold(const DataType& type, bool is_greatest) {
  return visit_slots(type.physical(), [is_greatest]<class Slot>(Slot) -> FoldPtr {
    if constexpr (std::is_class_v<Slot>) {
      report_bug("a fold's argument has a fixed size");
    } else {
      return make_fold(Extreme<Slot>{is_greatest});
    }
  });
}

FoldPtr variance_fold(bool is_sample, bool takes_root) { return make_fold(Variance{is_sample, takes_root}); }

}  // namespace faro::detail
