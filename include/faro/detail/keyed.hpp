// Shuffles of pairs, whose key is stored once and read back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "faro/detail/ordering.hpp"
#include "faro/detail/producer.hpp"
#include "faro/streams.hpp"

namespace faro::detail {

template <class K>
void decode_key(std::string_view bytes, K& key) {
  ByteReader in(bytes);
  read_key<true>(in, key);
}

/// `route_of(key, key_size)` gives what the shuffle's Partitioning needs.
template <class K, class V, class RouteOf>
FeedPtr pair_feed(const ProducerPtr<std::pair<K, V>>& node, RouteOf route_of) {
  require_key<K>();
  require_value<V>();
  auto encode = [route_of = std::move(route_of)](Ref<K> key, Ref<V> value, Task& task, RecordWriter& out) {
    if constexpr (Text<K> && Text<V>) {
      out.write_record(key, std::string_view(value), route_of(key, key.size()), task.input);
    } else if constexpr (Text<K> && std::is_arithmetic_v<V>) {
      out.write_record(key, value, route_of(key, key.size()), task.input);
    } else {
      write_key<true>(out, key);
      const std::size_t key_size = out.size();
      write_value<V>(out, value);
      out.end_record(key_size, key_size, route_of(key, key_size));
    }
  };
  return feed<std::pair<K, V>>(node, std::move(encode));
}

template <class K, class V>
FeedPtr pair_feed(const ProducerPtr<std::pair<K, V>>& node) {
  return pair_feed(node, [](Ref<K>, std::size_t key_size) { return key_size; });
}

template <class K, class V>
ProducerPtr<std::pair<K, V>> decode_pairs(ExchangePtr exchange) {
  using Row = std::pair<K, V>;
  return narrow<Row>(std::move(exchange), {.keys = true},
                     [](const Exchange& parent, Task& task, int partition, Sink<Row> sink) {
                       Row row{};
                       for_each_record(*parent.open(task, partition), [&](const RecordView& record) {
                         decode_key(record.key(), row.first);
                         read_value(record.value(), task.schemas, row.second);
                         sink(row);
                       });
                     });
}

/// A key that reads back exactly as it was is stored once. A float loses the sign of its zero, and a struct the fields
/// that it does not tie.
template <class K, class V>
ProducerPtr<std::pair<K, V>> sort_by_key(const ProducerPtr<std::pair<K, V>>& node, const SortOptions& options) {
  if constexpr (std::is_integral_v<K> || std::is_same_v<K, std::string>) {
    return decode_pairs<K, V>(make_shuffle(pair_feed(node), sort_spec(options)));
  } else {
    return sort_by(node, &std::pair<K, V>::first, options);
  }
}

template <class K, class V, class Partitioner>
ProducerPtr<std::pair<K, V>> partition_by(const ProducerPtr<std::pair<K, V>>& node, Partitioner partitioner,
                                          bool sorted) {
  ShuffleSpec spec{.partitions = partitioner.partitions, .sorted = sorted};
  if constexpr (std::is_same_v<Partitioner, HashPartitioner> || std::is_same_v<Partitioner, RangePartitioner>) {
    spec.partitioning = std::is_same_v<Partitioner, HashPartitioner> ? Partitioning::kHash : Partitioning::kWholeRange;
    return decode_pairs<K, V>(make_shuffle(pair_feed(node), spec));
  } else {
    require_argument(spec.partitions > 0, "a partitioner needs at least one partition");
    spec.partitioning = Partitioning::kGiven;
    const auto route_of = [partitioner = std::move(partitioner)](Ref<K> key, std::size_t) {
      const auto partition = static_cast<std::int64_t>(Caller<K, Partitioner>(partitioner)(key));
      if (partition < 0 || partition >= partitioner.partitions) throw_bad_partition(partition, partitioner.partitions);
      return static_cast<std::size_t>(partition);
    };
    return decode_pairs<K, V>(make_shuffle(pair_feed(node, route_of), spec));
  }
}

/// A shuffle whose partitions are in key order.
struct Grouping {
  ExchangePtr exchange;
  /// Each key goes on with the order of its value.
  bool has_value_order = false;
};

template <class K, class V>
Grouping group_by_key(const ProducerPtr<std::pair<K, V>>& node, int partitions) {
  return {make_shuffle(pair_feed(node), {.partitions = partitions, .sorted = true})};
}

template <class K, class V, class Function>
Grouping group_and_sort(const ProducerPtr<std::pair<K, V>>& node, int partitions, Function order_of) {
  FeedPtr keyed = stateful_feed<std::pair<K, V>>(node, [order_of = std::move(order_of)] {
    return [call = Caller<V, Function>(order_of)](Ref<K> key, Ref<V> value, Task&, RecordWriter& out) mutable {
      write_key<false>(out, key);
      write_ordered<V>(call, value, out, out.size());
    };
  });
  return {make_shuffle(std::move(keyed),
                       {.partitioning = Partitioning::kHashOfPrefix, .partitions = partitions, .sorted = true}),
          true};
}

/// The bytes of the key that is being reduced, which must outlast its first record.
class KeyBytes {
 public:
  /// A string that is its own encoding is not copied again, so `decoded` must stay as it is.
  template <class K>
  void hold(std::string_view bytes, const K& decoded) {
    if constexpr (std::is_same_v<K, std::string>) {
      if (decoded.size() == bytes.size()) {
        view_ = decoded;
        return;
      }
    }
    replace_text(copy_, bytes);
    view_ = copy_;
  }

  [[nodiscard]] std::string_view view() const { return view_; }

 private:
  std::string_view view_;
  std::string copy_;
};

/// Calls function(key, values, emit) for each group.
template <class U, class K, class V, class Function>
ProducerPtr<U> for_each_group(const Grouping& grouping, Function function, bool keeps_keys = false) {
  auto step = [function = std::move(function), is_prefix = grouping.has_value_order](const Exchange& parent, Task& task,
                                                                                     int partition, Sink<U> sink) {
    const std::unique_ptr<RecordStream> stream = parent.open(task, partition);
    RecordCursor cursor(*stream);
    Values<V> values(cursor, task.schemas);
    Emit<U> emit(sink);
    KeyBytes key_bytes;
    for (K key{}; !cursor.done(); ValuesAccess::skip_rest(values)) {
      const RecordView& first = cursor.record();
      ByteReader in(first.key());
      is_prefix ? read_key<false>(in, key) : read_key<true>(in, key);
      const std::string_view bytes(first.data, in.rest().data());
      // The key is held decoded and as bytes, and the function may copy both it and a value.
      reserve_copies(task, 3 * bytes.size() + 2 * first.value().size());
      key_bytes.hold(bytes, key);
      ValuesAccess::start(values, key_bytes.view(), is_prefix);
      function(std::as_const(key), values, emit);
    }
  };
  return narrow<U>(grouping.exchange, {.keys = keeps_keys}, std::move(step));
}

/// A combining function either changes its first argument, or takes it by value and returns the new one.
template <class Combiner, class Function, class Other>
void fold_into(Combiner& combiner, const Function& function, const Other& other) {
  if constexpr (std::is_void_v<std::invoke_result_t<const Function&, Combiner&, const Other&>>) {
    function(combiner, other);
  } else if constexpr (std::is_invocable_v<const Function&, Combiner&&, const Other&>) {
    combiner = static_cast<Combiner>(function(std::move(combiner), other));
  } else {
    combiner = Combiner(function(combiner, other));
  }
}

template <class V, Flat Combiner, class Create, class MergeValue, class MergeCombiners>
class FlatAggregator final : public Aggregator {
 public:
  FlatAggregator(const Schemas* schemas, Create create, MergeValue merge_value, MergeCombiners merge_combiners)
      : schemas_(schemas),
        create_(std::move(create)),
        merge_value_(std::move(merge_value)),
        merge_combiners_(std::move(merge_combiners)) {}

  [[nodiscard]] std::size_t combiner_size() const override { return flat_size<Combiner>(); }

  void create_combiner(char* combiner, std::string_view value) const override {
    store_flat<Combiner>(combiner, create_(decoded<TakesView<Create>>(value)));
  }

  void merge_value(char* combiner, std::string_view value) const override {
    update(combiner, merge_value_, decoded<kMergesView>(value));
  }

  void merge_combiners(char* combiner, const char* other) const override {
    update(combiner, merge_combiners_, loaded(other));
  }

  void merge_all(std::span<const Match> matches) const override { merge_each(*this, matches); }

 private:
  static constexpr bool kMergesView = requires(const MergeValue& merge, Combiner& combiner, std::string_view view) {
    merge(combiner, {});
    merge(combiner, view);
  };

  static Combiner loaded(const char* bytes) {
    Combiner state{};
    load_flat(bytes, state);
    return state;
  }

  template <class Function, class Other>
  static void update(char* combiner, const Function& function, const Other& other) {
    if constexpr (alignof(Combiner) == 1 && !Tuple<Combiner> && flat_size<Combiner>() == sizeof(Combiner)) {
      fold_into(*reinterpret_cast<Combiner*>(combiner), function, other);
    } else {
      Combiner state = loaded(combiner);
      fold_into(state, function, other);
      store_flat(combiner, state);
    }
  }

  template <bool AsView>
  [[nodiscard]] auto decoded(std::string_view bytes) const {
    if constexpr (AsView && std::is_same_v<V, std::string>) {
      return bytes;
    } else {
      V value{};
      read_value(bytes, schemas_, value);
      return value;
    }
  }

  const Schemas* schemas_;
  Create create_;
  MergeValue merge_value_;
  MergeCombiners merge_combiners_;
};

/// A combiner of fixed size is updated in place, on both sides of the shuffle. One that grows would be encoded again
/// for each value, so its values are sorted and folded instead, one key at a time.
template <class Combiner, class K, class V, class Create, class MergeValue, class MergeCombiners>
ProducerPtr<std::pair<K, Combiner>> combine_by_key(const Engine& engine, const ProducerPtr<std::pair<K, V>>& node,
                                                   int partitions, Create create, MergeValue merge_value,
                                                   MergeCombiners merge_combiners) {
  using Row = std::pair<K, Combiner>;
  if constexpr (Flat<Combiner>) {
    const std::shared_ptr<const Aggregator> aggregator(
        new FlatAggregator<V, Combiner, Create, MergeValue, MergeCombiners>(
            schemas_of(engine), std::move(create), std::move(merge_value), std::move(merge_combiners)));
    return decode_pairs<K, Combiner>(
        make_shuffle(pair_feed(node), {.partitions = partitions, .aggregator = aggregator}));
  } else {
    auto fold = [create = std::move(create), merge = std::move(merge_value)](const K& key, Values<V>& values,
                                                                             Emit<Row>& emit) {
      auto value = values.begin();
      Row row(key, create(*value));
      for (++value; value != values.end(); ++value) fold_into(row.second, merge, *value);
      emit(row);
    };
    return for_each_group<Row, K, V>(group_by_key(node, partitions), std::move(fold), true);
  }
}

template <class T>
ProducerPtr<T> distinct(const ProducerPtr<T>& node, int partitions) {
  require_key<T>();
  FeedPtr keys = feed<T>(node, [](Ref<T> record, Task&, RecordWriter& out) {
    write_key<true>(out, record);
    out.end_record(out.size(), out.size(), out.size());
  });
  return narrow<T>(make_shuffle(std::move(keys), {.partitions = partitions, .aggregator = key_only_aggregator()}), {},
                   [](const Exchange& parent, Task& task, int partition, Sink<T> sink) {
                     T key{};
                     for_each_record(*parent.open(task, partition), [&](const RecordView& record) {
                       decode_key(record.key(), key);
                       sink(key);
                     });
                   });
}

}  // namespace faro::detail
