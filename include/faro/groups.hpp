#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "faro/detail/joins.hpp"
#include "faro/detail/keyed.hpp"
#include "faro/streams.hpp"

namespace faro {

template <class T>
class Dataset;

namespace detail {

using EnginePtr = std::shared_ptr<Engine>;

/// Lets Context and the group types make datasets.
struct DatasetAccess {
  template <class T>
  static Dataset<T> make(EnginePtr engine, ProducerPtr<T> node) {
    return Dataset<T>(std::move(engine), std::move(node));
  }

  template <class T>
  static std::pair<EnginePtr, ProducerPtr<T>> parts_of(const Dataset<T>& dataset) {
    return {dataset.engine_, dataset.node_};
  }
};

}  // namespace detail

/// What `group_by_key` returns. A group is a stream, so it may be larger than memory. Its values come in the order of
/// the dataset, unless they are sorted.
template <class K, class V>
class Groups {
 public:
  /// Each group's values in ascending order.
  [[nodiscard]] Groups sorted() const { return sorted_by(std::identity{}); }

  /// Each group's values in the order of `key_of`, which is as for `Dataset::sort_by`.
  template <class Function>
  [[nodiscard]] Groups sorted_by(Function key_of) const {
    Groups sorted = *this;
    sorted.grouping_ = detail::group_and_sort(pairs_, partitions_, std::move(key_of));
    return sorted;
  }

  /// One record for each group: `function(const K&, Values<V>&)`.
  template <class Function>
  [[nodiscard]] auto map_groups(Function function) const {
    using U = std::remove_cvref_t<std::invoke_result_t<const Function&, const K&, Values<V>&>>;
    return flat_map_groups<U>([function = std::move(function)](const K& key, Values<V>& values, Emit<U>& emit) {
      emit(function(key, values));
    });
  }

  /// Any number of records for each group: `function(const K&, Values<V>&, Emit<U>&)`.
  template <class U, class Function>
  [[nodiscard]] Dataset<U> flat_map_groups(Function function) const {
    return detail::DatasetAccess::make(engine_, detail::for_each_group<U, K, V>(grouping_, std::move(function)));
  }

 private:
  friend class Dataset<std::pair<K, V>>;

  Groups(detail::EnginePtr engine, detail::ProducerPtr<std::pair<K, V>> pairs, int partitions)
      : engine_(std::move(engine)),
        pairs_(std::move(pairs)),
        partitions_(partitions),
        grouping_(detail::group_by_key(pairs_, partitions)) {}

  detail::EnginePtr engine_;
  detail::ProducerPtr<std::pair<K, V>> pairs_;
  int partitions_;
  detail::Grouping grouping_;
};

/// What `cogroup` returns: for each key of either dataset, the values of both, as two streams.
template <class K, class V, class W>
class CoGroups {
 public:
  /// One record for each key: `function(const K&, Values<V>&, Values<W>&)`.
  template <class Function>
  [[nodiscard]] auto map_groups(Function function) const {
    using U = std::remove_cvref_t<std::invoke_result_t<const Function&, const K&, Values<V>&, Values<W>&>>;
    return flat_map_groups<U>([function = std::move(function)](const K& key, Values<V>& lefts, Values<W>& rights,
                                                               Emit<U>& emit) { emit(function(key, lefts, rights)); });
  }

  /// Any number of records for each key: `function(const K&, Values<V>&, Values<W>&, Emit<U>&)`.
  template <class U, class Function>
  [[nodiscard]] Dataset<U> flat_map_groups(Function function) const {
    return detail::DatasetAccess::make(engine_, detail::for_each_cogroup<U, K, V, W>(node_, std::move(function)));
  }

 private:
  friend class Dataset<std::pair<K, V>>;

  CoGroups(detail::EnginePtr engine, std::shared_ptr<detail::CoGroup> node)
      : engine_(std::move(engine)), node_(std::move(node)) {}

  detail::EnginePtr engine_;
  std::shared_ptr<detail::CoGroup> node_;
};

}  // namespace faro
