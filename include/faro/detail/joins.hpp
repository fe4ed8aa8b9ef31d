// Both sides of a partition are sorted by key, and walked together.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "faro/detail/keyed.hpp"

namespace faro::detail {

class SortedSides {
 public:
  SortedSides(const CoGroup& node, Task& task, int partition)
      : task_(task),
        left_stream_(node.open(task, partition, 0)),
        right_stream_(node.open(task, partition, 1)),
        left_(*left_stream_),
        right_(*right_stream_) {}

  [[nodiscard]] RecordCursor& left() { return left_; }
  [[nodiscard]] RecordCursor& right() { return right_; }

  /// Moves to the least key that either side has left, which `key` must hold until the next call. False at the end.
  /// Before a long key, it frees the values that the caller decoded for earlier ones.
  template <class K, class... Stale>
  bool next_key(K& key, Stale&... stale_values) {
    if (left_.done() && right_.done()) return false;
    const bool from_left = right_.done() || (!left_.done() && left_.record().key() <= right_.record().key());
    const std::string_view bytes = record_to_copy(from_left ? left_ : right_).key();
    if (bytes.size() > kSmallCopyBytes) (free_storage(stale_values), ...);
    decode_key(bytes, key);
    key_.hold(bytes, key);
    return true;
  }

  [[nodiscard]] std::string_view key() const { return key_.view(); }
  [[nodiscard]] bool at_key(const RecordCursor& side) const { return !side.done() && side.record().key() == key(); }

  /// The side's record, once there is room for a row of two like it, and for its key again in the output.
  [[nodiscard]] const RecordView& record_to_copy(const RecordCursor& side) const {
    reserve_copies(task_, 2 * std::size_t{side.record().size});
    return side.record();
  }

  /// Decodes each of the side's values for this key into `value`, and calls `visit`.
  template <class Side, class Visit>
  void read_each(RecordCursor& side, typename Side::Type& value, const Visit& visit) const {
    for (; at_key(side); side.advance()) {
      Side::read(record_to_copy(side), task_, value);
      visit();
    }
  }

  void skip_key(RecordCursor& side) const {
    while (at_key(side)) side.advance();
  }

 private:
  template <class T>
  static void free_storage(T& value) {
    // Assignment alone would keep a string's storage.
    if constexpr (std::is_move_assignable_v<T> && !std::is_trivially_destructible_v<T>) std::exchange(value, T{});
  }

  const Task& task_;
  std::unique_ptr<RecordStream> left_stream_;
  std::unique_ptr<RecordStream> right_stream_;
  RecordCursor left_;
  RecordCursor right_;
  KeyBytes key_;
};

/// Calls function(key, left_values, right_values, emit) for each key of either side.
template <class U, class K, class V, class W, class Function>
ProducerPtr<U> for_each_cogroup(const std::shared_ptr<CoGroup>& node, Function function) {
  return narrow<U>(
      node, {}, [function = std::move(function)](const CoGroup& parent, Task& task, int partition, Sink<U> sink) {
        SortedSides sides(parent, task, partition);
        Values<V> lefts(sides.left(), task.schemas);
        Values<W> rights(sides.right(), task.schemas);
        Emit<U> emit(sink);
        for (K key{}; sides.next_key(key, ValuesAccess::decoded_value(lefts), ValuesAccess::decoded_value(rights));) {
          ValuesAccess::start(lefts, sides.key(), false);
          ValuesAccess::start(rights, sides.key(), false);
          function(std::as_const(key), lefts, rights, emit);
          ValuesAccess::skip_rest(lefts);
          ValuesAccess::skip_rest(rights);
        }
      });
}

/// One side of a joined row, which an outer join may find missing.
template <class V, bool MayBeMissing>
struct JoinSide {
  using Type = std::conditional_t<MayBeMissing, std::optional<V>, V>;

  static void read(const RecordView& record, const Task& task, Type& side) {
    if constexpr (MayBeMissing) {
      read_value(record.value(), task.schemas, side ? *side : side.emplace());
    } else {
      read_value(record.value(), task.schemas, side);
    }
  }

  /// Returns whether a row without this side is wanted.
  static bool clear(Type& side) {
    if constexpr (MayBeMissing) side.reset();
    return MayBeMissing;
  }
};

template <class K, class Left, class Right>
using JoinRow = std::pair<K, std::pair<typename Left::Type, typename Right::Type>>;

struct NeverMissing {
  template <class K>
  bool operator()(const K& /*key*/) const {
    return false;
  }
};

/// The left side streams. A key's right values are replayed for each left one, from scratch if they are many.
template <class K, class Left, class Right, class IsMissing>
void join_partition(const CoGroup& node, Task& task, int partition, const IsMissing& is_missing,
                    Sink<JoinRow<K, Left, Right>> sink) {
  const std::unique_ptr<ReplayBuffer> rights = make_replay_buffer(task);
  SortedSides sides(node, task, partition);
  JoinRow<K, Left, Right> row{};
  const auto emit = [&] { sink(row); };
  const auto for_each_left = [&](const auto& visit) { sides.read_each<Left>(sides.left(), row.second.first, visit); };
  const auto for_each_replayed = [&](const auto& visit) {
    rights->rewind();
    for_each_record(*rights, [&](const RecordView& right) {
      Right::read(right, task, row.second.second);
      visit();
    });
  };

  while (sides.next_key(row.first, row.second)) {
    if (!sides.at_key(sides.left()) || !sides.at_key(sides.right()) || is_missing(std::as_const(row.first))) {
      if (sides.at_key(sides.left()) && Right::clear(row.second.second)) for_each_left(emit);
      sides.skip_key(sides.left());
      if (!sides.at_key(sides.right())) continue;
      if (Left::clear(row.second.first)) sides.read_each<Right>(sides.right(), row.second.second, emit);
      sides.skip_key(sides.right());
    } else {
      rights->clear();
      std::size_t right_count = 0;
      for (; sides.at_key(sides.right()); sides.right().advance(), ++right_count) {
        RecordView value = sides.record_to_copy(sides.right()).without_key();
        rights->write({&value, 1});
      }
      if (right_count == 1) {
        // The usual case. It is decoded once, for all the left values.
        for_each_replayed([&] { for_each_left(emit); });
      } else {
        for_each_left([&] { for_each_replayed(emit); });
      }
    }
  }
}

template <bool LeftMayBeMissing, bool RightMayBeMissing, class K, class V, class W, class IsMissing>
auto join(const ProducerPtr<std::pair<K, V>>& left, const ProducerPtr<std::pair<K, W>>& right, int partitions,
          IsMissing is_missing) {
  using Left = JoinSide<V, LeftMayBeMissing>;
  using Right = JoinSide<W, RightMayBeMissing>;
  using Row = JoinRow<K, Left, Right>;
  // A task that has only some of a side cannot tell that the other's record has no match.
  constexpr Divisible kDivisible{!LeftMayBeMissing, !RightMayBeMissing};
  return narrow<Row>(
      make_cogroup(pair_feed(left), pair_feed(right), {partitions, kDivisible}), {.keys = true},
      [is_missing = std::move(is_missing)](const CoGroup& node, Task& task, int partition, Sink<Row> sink) {
        join_partition<K, Left, Right>(node, task, partition, is_missing, sink);
      });
}

}  // namespace faro::detail
