#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "faro/detail/disorder.hpp"
#include "faro/detail/distinct.hpp"
#include "faro/detail/narrow_steps.hpp"
#include "faro/detail/objects.hpp"
#include "faro/detail/ordering.hpp"
#include "faro/detail/results.hpp"
#include "faro/detail/sources.hpp"
#include "faro/groups.hpp"
#include "faro/key.hpp"
#include "faro/options.hpp"

namespace faro {

/// What faro can store and send: arithmetic and trivially copyable types, strings, Records, standard containers,
/// tuples and optionals of values, any type with Boost's `serialize()`, and a plain struct whose `faro_key()` ties all
/// its fields. Views and raw pointers are not.
template <class T>
concept Value = detail::is_value<T>();

/// Some text, and whether it ends its line.
using LinePart = std::pair<std::string, bool>;

/// An ordered collection of records, spread over the ranks. This is a cheap handle, and nothing runs until an action.
///
/// Every rank must build the same datasets and call the same actions in the same order. The functions given here may
/// run on several threads at once, and again after a fault, when they must give the same result. One that takes a
/// `std::string` record may take a `std::string_view` instead, and then nothing is copied. Where an operation takes
/// `partitions`, zero lets faro choose.
template <class T>
class Dataset {
  static constexpr bool kKeyed = detail::Pair<T>;
  using K = detail::KeyOf<T>;
  using V = detail::ValueOf<T>;

 public:
  // Narrow steps. They fuse into one pass.

  template <class Function>
  [[nodiscard]] auto map(Function function) const {
    return with(detail::map<detail::ResultOf<T, Function>>(node_, std::move(function)));
  }

  template <class Function>
  [[nodiscard]] Dataset filter(Function keep) const {
    return with(detail::filter(node_, std::move(keep)));
  }

  /// `function(record, Emit<U>&)`.
  template <class U, class Function>
  [[nodiscard]] Dataset<U> flat_map(Function function) const {
    return with(detail::flat_map<U>(node_, std::move(function)));
  }

  /// `function(Values<T>&, Emit<U>&)`, once for each partition.
  template <class U, class Function>
  [[nodiscard]] Dataset<U> map_partitions(Function function) const {
    return with(detail::map_partitions<U>(node_, std::move(function)));
  }

  /// Runs `sh -c command` once for each partition, even an empty one, with the records as lines on its standard input,
  /// and gives the lines of its output. Any exit status but 0 is a TransientError that shows the end of its standard
  /// error. Whatever it started is killed when its task or this process ends. Its memory is outside the cap.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved
  [[nodiscard]] Dataset pipe(std::string command) const requires std::is_same_v<T, std::string> {
    return with(detail::pipe(node_, std::move(command)));
  }

  template <class Function>
  requires kKeyed [[nodiscard]] auto map_values(Function function) const {
    using Row = std::pair<K, std::remove_cvref_t<std::invoke_result_t<const Function&, const V&>>>;
    auto row_of = [function = std::move(function)](const T& pair) {
      return Row(pair.first, std::invoke(function, pair.second));
    };
    return with(detail::map<Row>(node_, std::move(row_of), true));
  }

  [[nodiscard]] auto keys() const requires kKeyed { return map(&T::first); }
  [[nodiscard]] auto values() const requires kKeyed { return map(&T::second); }

  /// Keeps each record with probability `fraction`. One seed gives the same sample at any ranks, threads and memory,
  /// if the records' order is specified: sort those of a by-key operation or a join first.
  [[nodiscard]] Dataset sample(double fraction, std::uint64_t seed) const {
    return with(detail::sample(node_, fraction, seed));
  }

  /// These records, then those of `other`.
  [[nodiscard]] Dataset concat(const Dataset& other) const {
    return with(detail::ProducerPtr<T>(new detail::Concatenation<T>(node_, beside(other))));
  }

  /// Pairs each record with its `std::int64_t` index, from 0.
  [[nodiscard]] auto zip_with_index() const { return with(detail::zip_with_index(node_)); }

  /// Computes the records once, at the first action, and keeps them in scratch until the last handle goes.
  [[nodiscard]] Dataset cache() const { return with(detail::cached(node_)); }

  // Order and placement.

  /// A stable, global sort. `key_of(record)` returns a Key, or `key_of(record, KeyWriter&)` builds one.
  template <class Function>
  [[nodiscard]] Dataset sort_by(Function key_of, const SortOptions& options = {}) const {
    return with(detail::sort_by(node_, std::move(key_of), options));
  }

  [[nodiscard]] Dataset sort_by_key(const SortOptions& options = {}) const requires kKeyed {
    return with(detail::sort_by_key(node_, options));
  }

  /// A stable sort of each partition by itself, without a shuffle. `key_of` is as for sort_by().
  template <class Function>
  [[nodiscard]] Dataset sort_within_partitions(Function key_of) const {
    return with(
        detail::decode_values<T>(detail::make_local_reduction(detail::ordered_feed<T>(node_, std::move(key_of)))));
  }

  /// Puts equal keys in one partition. `partitioner` is a HashPartitioner, a RangePartitioner, or anything with an
  /// `int partitions` and an `int operator()(const K&) const`.
  template <class Partitioner>
  requires kKeyed [[nodiscard]] Dataset partition_by(Partitioner partitioner) const {
    return with(detail::partition_by(node_, std::move(partitioner), false));
  }

  /// As partition_by(), and each partition is in key order.
  template <class Partitioner>
  requires kKeyed [[nodiscard]] Dataset repartition_and_sort(Partitioner partitioner) const {
    return with(detail::partition_by(node_, std::move(partitioner), true));
  }

  /// Delivers each record to the rank that `rank_of(record)` names, where to_local() and for_each() then find it. A
  /// rank's records keep their order, and stay there until the next shuffle or concat().
  template <class Function>
  [[nodiscard]] Dataset send_to(Function rank_of) const {
    return with(detail::send_to(node_, std::move(rank_of), detail::rank_count(*engine_)));
  }

  /// Deals the records evenly into `partitions`.
  [[nodiscard]] Dataset repartition(int partitions) const { return with(detail::repartition(node_, partitions)); }

  /// A uniform random order. One seed gives the same order wherever it would give the same sample().
  [[nodiscard]] Dataset shuffle(std::uint64_t seed) const { return with(detail::shuffle(node_, seed)); }
  /// The same, with a new seed. A checkpoint keeps it.
  [[nodiscard]] Dataset shuffle() const { return shuffle(detail::new_seed(*engine_)); }

  // By key. The order of the results is unspecified. A combining function must be associative and commutative, and
  // either returns the combined value or, returning void, updates its first argument.

  template <class Combine>
  requires kKeyed [[nodiscard]] Dataset reduce_by_key(Combine combine, int partitions = 0) const {
    return combine_by_key(std::identity{}, combine, combine, partitions);
  }

  template <class Combiner, class MergeValue, class MergeCombiners>
  requires kKeyed [[nodiscard]] auto aggregate_by_key(Combiner zero, MergeValue merge_value,
                                                      MergeCombiners merge_combiners, int partitions = 0) const {
    auto create = [zero = std::move(zero), merge_value](const V& value) {
      Combiner combiner = zero;
      detail::fold_into(combiner, merge_value, value);
      return combiner;
    };
    return combine_by_key(std::move(create), std::move(merge_value), std::move(merge_combiners), partitions);
  }

  template <class Create, class MergeValue, class MergeCombiners>
  requires kKeyed [[nodiscard]] auto combine_by_key(Create create, MergeValue merge_value,
                                                    MergeCombiners merge_combiners, int partitions = 0) const {
    using Combiner = std::remove_cvref_t<std::invoke_result_t<const Create&, const V&>>;
    return with(detail::combine_by_key<Combiner>(*engine_, node_, partitions, std::move(create), std::move(merge_value),
                                                 std::move(merge_combiners)));
  }

  /// T must be a Key.
  [[nodiscard]] Dataset distinct(int partitions = 0) const { return with(detail::distinct(node_, partitions)); }

  /// For each key, one of its records and their number, a `std::uint64_t`. `key_of` is as for sort_by(). The order is
  /// that of the keys, or the dataset's.
  template <class Function>
  [[nodiscard]] auto count_by(Function key_of, const CountOptions& options = {}) const {
    return with(detail::count_by(node_, std::move(key_of), options));
  }

  [[nodiscard]] auto group_by_key(int partitions = 0) const requires kKeyed {
    return Groups<K, V>(engine_, node_, partitions);
  }

  // Two datasets. A row is `pair<K, pair<V, W>>`, with a `std::optional` for a side that may be missing. A side that
  // is partitioned by hash already is not shuffled again. A key for which `is_missing(key)` is true matches nothing, as
  // SQL's NULL.

  template <class W, class IsMissing = detail::NeverMissing>
  [[nodiscard]] auto join(const Dataset<std::pair<K, W>>& other, int partitions = 0, IsMissing is_missing = {}) const {
    return with(detail::join<false, false>(node_, beside(other), partitions, std::move(is_missing)));
  }

  template <class W, class IsMissing = detail::NeverMissing>
  [[nodiscard]] auto left_join(const Dataset<std::pair<K, W>>& other, int partitions = 0,
                               IsMissing is_missing = {}) const {
    return with(detail::join<false, true>(node_, beside(other), partitions, std::move(is_missing)));
  }

  template <class W, class IsMissing = detail::NeverMissing>
  [[nodiscard]] auto right_join(const Dataset<std::pair<K, W>>& other, int partitions = 0,
                                IsMissing is_missing = {}) const {
    return with(detail::join<true, false>(node_, beside(other), partitions, std::move(is_missing)));
  }

  template <class W, class IsMissing = detail::NeverMissing>
  [[nodiscard]] auto full_join(const Dataset<std::pair<K, W>>& other, int partitions = 0,
                               IsMissing is_missing = {}) const {
    return with(detail::join<true, true>(node_, beside(other), partitions, std::move(is_missing)));
  }

  template <class W>
  [[nodiscard]] auto cogroup(const Dataset<std::pair<K, W>>& other, int partitions = 0) const {
    return CoGroups<K, V, W>(
        engine_, detail::make_cogroup(detail::pair_feed(node_), detail::pair_feed(beside(other)), {partitions}));
  }

  // Actions. Each gives its result, or throws Error, on every rank.

  [[nodiscard]] std::uint64_t count() const { return detail::count(*engine_, *node_); }

  /// Empty if the dataset is.
  template <class Combine>
  [[nodiscard]] std::optional<T> reduce(const Combine& combine) const {
    return detail::reduce(*engine_, *node_, combine);
  }

  /// Whether `holds` is true of some record. It stops soon after the first, and what it reads is not in the metrics.
  template <class Function>
  [[nodiscard]] bool any_of(const Function& holds) const {
    return detail::any_of(*engine_, *node_, holds);
  }

  /// The first `count` records.
  [[nodiscard]] std::vector<T> take(std::size_t count) const {
    return detail::decode_all<T>(*engine_, [&](const detail::Consume& consume) {
      detail::take(*engine_, *detail::value_feed(node_), count, consume);
    });
  }

  /// The `count` records with the highest keys, highest first. Ties keep their order. `key_of` returns a Key.
  template <class Function = std::identity>
  [[nodiscard]] std::vector<T> top(std::size_t count, Function key_of = {}) const {
    auto reversed = [key_of = std::move(key_of)](const T& record, KeyWriter& key) {
      key.add(descending(std::invoke(key_of, record)));
    };
    return detail::decode_all<T>(*engine_, [&](const detail::Consume& consume) {
      detail::take_lowest(*engine_, *detail::ordered_feed(node_, reversed), count, consume);
    });
  }

  /// Empty if sort_by() with `key_of` and `options` would change nothing. Otherwise `describe(record)`, a string, for
  /// the first record that is out of order. Some records are computed twice.
  template <class Function, class Describe>
  [[nodiscard]] std::optional<std::string> find_disorder(const Function& key_of, const Describe& describe,
                                                         const SortOptions& options = {}) const {
    return detail::find_disorder(*engine_, node_, key_of, describe, options.unique);
  }

  /// Every record, on every rank.
  [[nodiscard]] std::vector<T> collect() const {
    return detail::decode_all<T>(*engine_, [&](const detail::Consume& consume) {
      detail::collect(*engine_, detail::value_feed(node_), consume);
    });
  }

  /// This rank's share. The shares, in rank order, are the dataset. After a sort they are about even, and equal keys
  /// are on one rank.
  [[nodiscard]] std::vector<T> to_local() const { return detail::to_local(*engine_, node_); }

  /// Calls `function` for each record, on whichever rank and thread computes it.
  template <class Function>
  void for_each(const Function& function) const {
    detail::for_each(*engine_, *node_, function);
  }

  /// Writes a line for each record. A `path` that ends in `/`, or is a directory, gets parts and then `_SUCCESS`.
  /// Any other gets one file, and `-` is standard output. Files appear whole or not at all.
  void write_lines(const std::string& path,
                   const WriteOptions& options = {}) const requires std::is_same_v<T, std::string> {
    detail::write_text(*engine_, node_, path, options);
  }

  /// The same, for lines that may be too long to hold. All parts of a line must be in one partition.
  void write_lines(const std::string& path,
                   const WriteOptions& options = {}) const requires std::is_same_v<T, LinePart> {
    detail::write_line_parts(*engine_, node_, path, options);
  }

  /// As write_lines(), in the format that the records were read in. The first file's leading comments come first,
  /// once. Then comes the header, which each part has too.
  void write_records(const std::string& path,
                     const WriteOptions& options = {}) const requires std::is_same_v<T, Record> {
    detail::write_text(*engine_, node_, path, options);
  }

  /// The columns of the first source of these records. Call it on the source itself, before building on it: the files
  /// are then planned once, for this and later actions, so a pipe is not read twice.
  [[nodiscard]] Columns columns() const requires std::is_same_v<T, Record> { return detail::columns(*engine_, *node_); }

  /// As write_lines(), for any Value, in a binary format that `Context::read_objects<T>` reads. Its type tag has a
  /// class's name without namespaces, unless the class has a `static std::string_view faro_name()`.
  void write_objects(const std::string& path, const WriteOptions& options = {}) const {
    detail::write_objects(*engine_, node_, path, options);
  }

 private:
  template <class>
  friend class Dataset;
  friend struct detail::DatasetAccess;

  Dataset(detail::EnginePtr engine, detail::ProducerPtr<T> node) : engine_(std::move(engine)), node_(std::move(node)) {}

  template <class U>
  [[nodiscard]] Dataset<U> with(detail::ProducerPtr<U> node) const {
    return Dataset<U>(engine_, std::move(node));
  }

  template <class U>
  [[nodiscard]] const detail::ProducerPtr<U>& beside(const Dataset<U>& other) const {
    detail::require_argument(engine_ == other.engine_, "two datasets that meet come from one Context");
    return other.node_;
  }

  detail::EnginePtr engine_;
  detail::ProducerPtr<T> node_;
};

}  // namespace faro
