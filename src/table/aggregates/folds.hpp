#pragma once

#include "table/aggregates/aggregate_function.hpp"

namespace faro::detail {

/// A Fold of the values that are not null. `Logic` has a State of alignment 1, and add(), merge() and finish() for it.
/// Its Slot is that of the argument.
template <class Logic>
class FoldOf final : public Fold {
 public:
  using State = typename Logic::State;
  static_assert(alignof(State) == 1);

  explicit FoldOf(Logic logic) : logic_(std::move(logic)) {}

  [[nodiscard]] std::size_t state_size() const override { return sizeof(State); }

  void update(std::span<char* const> combiners, std::size_t offset, const char** cursors) const override {
    for (char* const combiner : combiners) {
      const char* at = *cursors;
      if (is_null_cell(at)) {
        ++at;
      } else {
        logic_.add(*reinterpret_cast<State*>(combiner + offset), load_cell<typename Logic::Slot>(at));
      }
      *cursors++ = at;
    }
  }

  void merge(char* state, const char* other) const override {
    logic_.merge(*reinterpret_cast<State*>(state), *reinterpret_cast<const State*>(other));
  }

  void finish(const char* state, ByteWriter& out) const override {
    logic_.finish(*reinterpret_cast<const State*>(state), out);
  }

 private:
  const Logic logic_;
};

template <class Logic>
[[nodiscard]] FoldPtr make_fold(Logic logic) {
  return std::make_shared<const FoldOf<Logic>>(std::move(logic));
}

// The state of either count is a std::uint64_t.
[[nodiscard]] FoldPtr row_count_fold();
[[nodiscard]] FoldPtr true_count_fold();

/// A sum of exact numbers has 38 digits and their scale. Any other sum, and any average, is a double.
[[nodiscard]] FoldPtr sum_fold(const DataType& type, bool averages);
/// For a type of a fixed size.
[[nodiscard]] FoldPtr extreme_fold(const DataType& type, bool is_greatest);
[[nodiscard]] FoldPtr variance_fold(bool is_sample, bool takes_root);

}  // namespace faro::detail
