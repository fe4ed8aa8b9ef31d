// Keeps one record for each key. A record passes as its stored bytes, with its position after them, so a key that is
// the record's own text is held once, and a long record takes no more memory than it does in a sort.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "faro/detail/ordering.hpp"

namespace faro::detail {

/// Calls `visit(value, count)` for each run of equal keys, with its first value or its last.
void for_each_key_run(const Task& task, RecordStream& sorted, bool keeps_last,
                      const std::function<void(std::string_view, std::uint64_t)>& visit);

/// A key starts with a byte that says whether it is the caller's, or the position of a record that equals no other.
template <class T, class Function>
FeedPtr distinct_feed(const ProducerPtr<T>& node, Function key_of, bool keeps_empty_keys) {
  require_value<T>();
  return stateful_feed<T>(positioned<T>(node, Positions::kSparse), [key_of = std::move(key_of), keeps_empty_keys] {
    return
        [call = Caller<T, Function>(key_of), keeps_empty_keys](Ref<T> record, Task& task, RecordWriter& out) mutable {
          out.append_bits(true);
          const std::size_t shared = write_sort_key(call, record, out);
          if (keeps_empty_keys && out.size() == sizeof(bool)) {
            store(out.data(), false);
            write_key<true>(out, task.position);
          }
          const std::size_t key_size = out.size();
          write_value<T>(out, record, shared);
          out.append_bits(task.position);
          out.end_record(key_size, key_size - shared, key_size);
        };
  });
}

template <class T, class Function>
auto count_by(const ProducerPtr<T>& node, Function key_of, const CountOptions& options) {
  using Row = std::pair<T, std::uint64_t>;
  const ShuffleSpec by_key{.partitioning = options.keeps_order ? Partitioning::kHash : Partitioning::kWholeRange,
                           .sorted = true};
  const auto count_runs = [options](const Exchange& parent, Task& task, int partition, Sink<Row> sink) {
    Row row{};
    for_each_key_run(task, *parent.open(task, partition), options.keeps_last,
                     [&](std::string_view value, std::uint64_t count) {
                       value.remove_suffix(sizeof task.position);
                       task.position = load<std::uint64_t>(value.data() + value.size());
                       read_value(value, task.schemas, row.first);
                       row.second = count;
                       sink(row);
                     });
  };
  ProducerPtr<Row> rows = narrow<Row>(
      make_shuffle(distinct_feed<T>(node, std::move(key_of), options.keeps_empty_keys), by_key), {}, count_runs);
  if (!options.keeps_order) return rows;
  FeedPtr by_position = feed<Row>(rows, [](const Row& row, Task& task, RecordWriter& out) {
    write_key<true>(out, task.position);
    write_value<Row>(out, row);
    out.end_record(sizeof task.position, sizeof task.position, 0);
  });
  return decode_values<Row>(make_shuffle(std::move(by_position), sort_spec({})));
}

}  // namespace faro::detail
