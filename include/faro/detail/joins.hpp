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

/// The left side streams. A key's right values are replayed for each left one, from scratch if they are many.
template <class K, class Left, class Right>
void join_partition(const CoGroup& node, Task& task, int partition, Sink<JoinRow<K, Left, Right>> sink) {
  const std::unique_ptr<ReplayBuffer> rights = make_replay_buffer(task);
  SortedSides sides(node, task, partition);
  JoinRow<K, Left, Right> row{};
  const auto pass_alone = [&]<class Side>(Side, RecordCursor& cursor, auto& side, bool wanted) {
    for (; sides.at_key(cursor); cursor.advance()) {
      if (!wanted) continue;
      Side::read(sides.record_to_copy(cursor), task, side);
      sink(row);
    }
  };

  while (sides.next_key(row.first, row.second)) {
    if (!sides.at_key(sides.right())) {
      pass_alone(Left{}, sides.left(), row.second.first, Right::clear(row.second.second));
    } else if (!sides.at_key(sides.left())) {
      pass_alone(Right{}, sides.right(), row.second.second, Left::clear(row.second.first));
    } else {
      rights->clear();
      for (; sides.at_key(sides.right()); sides.right().advance()) {
        RecordView value = sides.record_to_copy(sides.right()).without_key();
        rights->write({&value, 1});
      }
      for (; sides.at_key(sides.left()); sides.left().advance()) {
        Left::read(sides.record_to_copy(sides.left()), task, row.second.first);
        rights->rewind();
        for_each_record(*rights, [&](const RecordView& right) {
          Right::read(right, task, row.second.second);
          sink(row);
        });
      }
    }
  }
}

template <bool LeftMayBeMissing, bool RightMayBeMissing, class K, class V, class W>
auto join(const ProducerPtr<std::pair<K, V>>& left, const ProducerPtr<std::pair<K, W>>& right, int partitions) {
  using Left = JoinSide<V, LeftMayBeMissing>;
  using Right = JoinSide<W, RightMayBeMissing>;
  using Row = JoinRow<K, Left, Right>;
  // A task that has only some of a side cannot tell that the other's record has no match.
  constexpr Divisible kDivisible{!LeftMayBeMissing, !RightMayBeMissing};
  return narrow<Row>(make_cogroup(pair_feed(left), pair_feed(right), partitions, kDivisible), {.keys = true},
                     [](const CoGroup& node, Task& task, int partition, Sink<Row> sink) {
                       join_partition<K, Left, Right>(node, task, partition, sink);
                     });
}

}  // namespace faro::detail
