// Shuffles that move whole records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "faro/detail/producer.hpp"
#include "faro/key.hpp"
#include "faro/options.hpp"

namespace faro::detail {

/// `call` returns a key, or is called with a KeyWriter. Returns how many of the key's last bytes start the record.
template <class T, class Function>
std::size_t write_sort_key(Caller<T, Function>& call, Ref<T> record, ByteWriter& out) {
  KeyWriter key(out, text_of<T>(record));
  if constexpr (std::is_invocable_v<const Function&, const T&, KeyWriter&>) {
    call(record, key);
  } else if constexpr (Text<ResultOf<T, Function>>) {
    key.add_raw(call(record));
  } else {
    require_key<ResultOf<T, Function>, KeyUse::kOrder>();
    write_key<true>(out, call(record));
  }
  return KeyWriterAccess::shared_bytes(key);
}

/// Writes the key that `call` gives a record, then the record as the value, and ends it. What `out` has already stays
/// at the start of the key.
template <class T, class Function>
void write_ordered(Caller<T, Function>& call, Ref<T> record, RecordWriter& out, std::size_t route) {
  const std::size_t shared = write_sort_key(call, record, out);
  const std::size_t key_size = out.size();
  write_value<T>(out, record, shared);
  out.end_record(key_size, key_size - shared, route);
}

template <class T, class Function>
FeedPtr ordered_feed(const ProducerPtr<T>& node, Function key_of) {
  require_value<T>();
  return stateful_feed<T>(node, [key_of = std::move(key_of)] {
    return [call = Caller<T, Function>(key_of)](Ref<T> record, Task&, RecordWriter& out) mutable {
      write_ordered(call, record, out, 0);
    };
  });
}

inline ShuffleSpec sort_spec(const SortOptions& options) {
  return {.partitioning = options.unique ? Partitioning::kWholeRange : Partitioning::kSplitRange,
          .sorted = true,
          .unique = options.unique};
}

template <class T, class Function>
ProducerPtr<T> sort_by(const ProducerPtr<T>& node, Function key_of, const SortOptions& options) {
  return decode_values<T>(make_shuffle(ordered_feed<T>(node, std::move(key_of)), sort_spec(options)));
}

/// Orders by a seeded bijection of each record's position, so there are no ties.
template <class T>
ProducerPtr<T> shuffle(const ProducerPtr<T>& node, std::uint64_t seed) {
  FeedPtr keyed = feed<T>(stably_positioned<T>(node), [seed](Ref<T> record, Task& task, RecordWriter& out) {
    write_key<true>(out, mix(seed, task.position));
    write_value<T>(out, record);
    out.end_record(sizeof seed, sizeof seed, 0);
  });
  return decode_values<T>(
      make_shuffle(std::move(keyed), {.partitioning = Partitioning::kUniformRange, .sorted = true, .arguments = seed}));
}

template <class T>
ProducerPtr<T> repartition(const ProducerPtr<T>& node, int partitions) {
  require_argument(partitions > 0, "repartition needs at least one partition");
  const ProducerPtr<T> numbered = stably_positioned<T>(node);
  const bool dense = numbered->traits().positions == Positions::kDense;
  FeedPtr dealt = feed<T>(numbered, [partitions, dense](Ref<T> record, Task& task, RecordWriter& out) {
    write_value<T>(out, record);
    out.end_record(0, 0, (dense ? task.position : mix(0, task.position)) % static_cast<std::uint64_t>(partitions));
  });
  return decode_values<T>(
      make_shuffle(std::move(dealt), {.partitioning = Partitioning::kGiven, .partitions = partitions}));
}

template <class T, class Function>
ProducerPtr<T> send_to(const ProducerPtr<T>& node, Function rank_of, int ranks) {
  require_value<T>();
  FeedPtr addressed = stateful_feed<T>(node, [rank_of = std::move(rank_of), ranks] {
    return [call = Caller<T, Function>(rank_of), ranks](Ref<T> record, Task&, RecordWriter& out) mutable {
      const auto rank = static_cast<std::int64_t>(call(record));
      if (rank < 0 || rank >= ranks) throw_bad_rank(rank, ranks);
      write_value<T>(out, record);
      out.end_record(0, 0, static_cast<std::size_t>(rank));
    };
  });
  return decode_values<T>(
      make_shuffle(std::move(addressed), {.partitioning = Partitioning::kRank, .partitions = ranks}));
}

}  // namespace faro::detail
