// A typed node pushes each record of a partition into a sink, so narrow steps fuse into one pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "faro/detail/graph.hpp"
#include "faro/detail/value_codec.hpp"

namespace faro::detail {

/// How a pair passes when it is given as its two parts. Any other record has a stand-in that nothing converts to.
template <class T>
struct PartRefs {
  struct Key {};
  using Value = Key;
};
template <class K, class V>
struct PartRefs<std::pair<K, V>> {
  using Key = Ref<K>;
  using Value = Ref<V>;
};

/// Marks a function that takes a pair as its two parts too, so that the pair need never be built.
struct TakesParts {};

/// Refers to a function that takes records, and must not outlive it.
template <class T>
class Sink {
 public:
  using KeyRef = typename PartRefs<T>::Key;
  using ValueRef = typename PartRefs<T>::Value;

  template <class Function>
  requires(!std::is_same_v<Function, Sink>) Sink(const Function& function)  // NOLINT(google-explicit-constructor)
      : function_(&function), call_(call<Function, Ref<T>>) {
    if constexpr (std::is_base_of_v<TakesParts, Function>) call_with_parts_ = call<Function, KeyRef, ValueRef>;
  }

  void operator()(Ref<T> record) const { call_(function_, record); }

  [[nodiscard]] bool takes_parts() const { return call_with_parts_ != nullptr; }
  void operator()(KeyRef key, ValueRef value) const { call_with_parts_(function_, key, value); }

 private:
  template <class Function, class... Arguments>
  static void call(const void* function, Arguments... arguments) {
    (*static_cast<const Function*>(function))(arguments...);
  }

  const void* function_;
  void (*call_)(const void*, Ref<T>);
  void (*call_with_parts_)(const void*, KeyRef, ValueRef) = nullptr;
};

template <class T>
class Producer : public Node {
 public:
  using Node::Node;

  /// On a task thread, after prepare().
  virtual void compute(Task& task, int partition, Sink<T> sink) const = 0;
};

template <class T>
using ProducerPtr = std::shared_ptr<Producer<T>>;

/// The first test keeps a generic lambda from being compiled for a view that it does not expect.
template <class Function, class... Rest>
concept TakesView = requires(const Function& function, Rest&... rest) {
  function({}, rest...);
}
&&std::is_invocable_v<const Function&, std::string_view, Rest&...>;

/// Calls a caller's function with a record. A line is copied only if the function wants a std::string.
template <class T, class Function>
class Caller {
 public:
  explicit Caller(const Function& function) : function_(function) {}

  template <class... Rest>
  decltype(auto) operator()(Ref<T> record, Rest&... rest) {
    if constexpr (!std::is_same_v<T, std::string>) {
      return std::invoke(function_, record, rest...);
    } else if constexpr (TakesView<Function, Rest...>) {
      return function_(record, rest...);
    } else {
      replace_text(text_, record);
      return std::invoke(function_, std::as_const(text_), rest...);
    }
  }

 private:
  const Function& function_;
  std::string text_;
};

template <class T, class Function>
using ResultOf = std::remove_cvref_t<decltype(std::declval<Caller<T, Function>&>()(std::declval<Ref<T>>()))>;

/// A node with one parent, and the parent's partitions. `Step` is called as step(parent, task, partition, sink).
template <class T, class Parent, class Step>
class Narrow final : public Producer<T> {
 public:
  Narrow(std::shared_ptr<Parent> parent, Node::Traits traits, bool keeps_keys, Step step)
      : Producer<T>({parent}, traits), parent_(std::move(parent)), keeps_keys_(keeps_keys), step_(std::move(step)) {}

  void compute(Task& task, int partition, Sink<T> sink) const override { step_(*parent_, task, partition, sink); }
  void release_before(int end) override { parent_->release_before(end); }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    Layout layout = parent_->prepare(engine, multiple);
    layout.hashed = layout.hashed && keeps_keys_;
    return layout;
  }

  std::shared_ptr<Parent> parent_;
  bool keeps_keys_;
  Step step_;
};

/// What a narrow step preserves.
struct Keeps {
  /// Each output has the key of its input.
  bool keys = false;
  /// Each input gives at most one output; and with `count`, exactly one.
  bool positions = false;
  bool count = false;
  std::uint64_t arguments = 0;
  /// As Node::Traits::keeps_records.
  bool records = false;
};

template <class T, class Parent, class Step>
ProducerPtr<T> narrow(std::shared_ptr<Parent> parent, Keeps keeps, Step step) {
  Positions positions = keeps.positions ? parent->traits().positions : Positions::kNone;
  if (positions == Positions::kDense && !keeps.count) positions = Positions::kSparse;
  const Node::Traits traits{positions, keeps.positions && parent->traits().can_probe, keeps.arguments, "",
                            keeps.records};
  return ProducerPtr<T>(new Narrow<T, Parent, Step>(std::move(parent), traits, keeps.keys, std::move(step)));
}

template <class T, class Encode>
struct PartEncoder : TakesParts {
  Encode& encode;
  Task& task;
  RecordWriter& out;

  void operator()(const T& pair) const { encode(pair.first, pair.second, task, out); }
  void operator()(Ref<KeyOf<T>> key, Ref<ValueOf<T>> value) const { encode(key, value, task, out); }
};

/// `MakeEncoder` gives each task a function that is called as encode(record, task, out), or for a pair as
/// encode(key, value, task, out).
template <class T, class MakeEncoder>
class TypedFeed final : public RecordFeed {
 public:
  TypedFeed(const ProducerPtr<T>& node, MakeEncoder make_encoder)
      : RecordFeed(node), producer_(*node), make_encoder_(std::move(make_encoder)) {}

 private:
  void encode(Task& task, int partition, RecordWriter& out) const override {
    auto encoder = make_encoder_();
    producer_.compute(task, partition, sink_for(encoder, task, out));
  }

  template <class Encode>
  static auto sink_for(Encode& encode, Task& task, RecordWriter& out) {
    if constexpr (std::is_invocable_v<Encode&, Ref<T>, Task&, RecordWriter&>) {
      return [&](Ref<T> record) { encode(record, task, out); };
    } else {
      return PartEncoder<T, Encode>{{}, encode, task, out};
    }
  }

  const Producer<T>& producer_;
  MakeEncoder make_encoder_;
};

template <class T, class MakeEncoder>
FeedPtr stateful_feed(const ProducerPtr<T>& node, MakeEncoder make_encoder) {
  return FeedPtr(new TypedFeed<T, MakeEncoder>(node, std::move(make_encoder)));
}

template <class T, class Encode>
FeedPtr feed(const ProducerPtr<T>& node, Encode encode) {
  return stateful_feed<T>(node, [encode = std::move(encode)] { return std::cref(encode); });
}

/// Each record as a value with no key.
template <class T>
FeedPtr value_feed(const ProducerPtr<T>& node) {
  require_value<T>();
  return feed<T>(node, [](Ref<T> record, Task&, RecordWriter& out) {
    write_value<T>(out, record);
    out.end_record(0, 0, 0);
  });
}

/// The values of an exchange.
template <class T>
ProducerPtr<T> decode_values(ExchangePtr exchange) {
  return narrow<T>(std::move(exchange), {.keys = true, .positions = true, .count = true, .records = true},
                   [](const Exchange& parent, Task& task, int partition, Sink<T> sink) {
                     ValueDecoder<T> decode(task.schemas);
                     std::uint64_t position = parent.first_position(partition);
                     for_each_record(*parent.open(task, partition), [&](const RecordView& record) {
                       task.position = position++;
                       sink(decode(record.value()));
                     });
                   });
}

template <class T>
ProducerPtr<T> cached(const ProducerPtr<T>& node, Unpin unpin = Unpin::kUnlessAddressed) {
  return decode_values<T>(make_cache(value_feed<T>(node), unpin));
}

/// The node itself if it has such positions, or else a cache of it, which has dense ones.
template <class T>
ProducerPtr<T> positioned(const ProducerPtr<T>& node, Positions least) {
  return node->traits().positions >= least ? node : cached<T>(node);
}

/// Its parent's records, with positions that a seed can be applied to.
template <class T>
class StablyPositioned final : public Producer<T> {
 public:
  explicit StablyPositioned(ProducerPtr<T> parent)
      : Producer<T>({parent},
                    {.positions = Positions::kSparse, .can_probe = parent->traits().can_probe, .keeps_records = true}),
        parent_(std::move(parent)) {}

  void compute(Task& task, int partition, Sink<T> sink) const override {
    task.wants_stable_positions = true;
    parent_->compute(task, partition, sink);
  }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    const Layout& layout = parent_->prepare(engine, multiple);
    parent_->stabilize_positions();
    return layout;
  }

  ProducerPtr<T> parent_;
};

/// As positioned(), with positions that no choice of ranks, splits or memory changes.
template <class T>
ProducerPtr<T> stably_positioned(const ProducerPtr<T>& node) {
  if (node->traits().positions != Positions::kSparse) return positioned<T>(node, Positions::kDense);
  return ProducerPtr<T>(new StablyPositioned<T>(node));
}

}  // namespace faro::detail
