#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "faro/detail/producer.hpp"
#include "faro/streams.hpp"

namespace faro::detail {

template <class U, class T, class Function>
ProducerPtr<U> map(const ProducerPtr<T>& node, Function function, bool keeps_keys = false) {
  return narrow<U>(
      node, {.keys = keeps_keys, .positions = true, .count = true},
      [function = std::move(function)](const Producer<T>& parent, Task& task, int partition, Sink<U> sink) {
        Caller<T, Function> call(function);
        parent.compute(task, partition, [&](Ref<T> record) { sink(call(record)); });
      });
}

template <class T, class Function>
ProducerPtr<T> filter(const ProducerPtr<T>& node, Function keep) {
  return narrow<T>(node, {.keys = true, .positions = true},
                   [keep = std::move(keep)](const Producer<T>& parent, Task& task, int partition, Sink<T> sink) {
                     Caller<T, Function> call(keep);
                     parent.compute(task, partition, [&](Ref<T> record) {
                       if (call(record)) sink(record);
                     });
                   });
}

template <class U, class T, class Function>
ProducerPtr<U> flat_map(const ProducerPtr<T>& node, Function function) {
  return narrow<U>(
      node, {}, [function = std::move(function)](const Producer<T>& parent, Task& task, int partition, Sink<U> sink) {
        Caller<T, Function> call(function);
        Emit<U> emit(sink);
        parent.compute(task, partition, [&](Ref<T> record) { call(record, emit); });
      });
}

/// Steps push and the function pulls, so the partition passes through a buffer that overflows to scratch.
template <class U, class T, class Function>
ProducerPtr<U> map_partitions(const ProducerPtr<T>& node, Function function) {
  return narrow<U>(node, {},
                   [function = std::move(function), values = value_feed<T>(node)](const Producer<T>&, Task& task,
                                                                                  int partition, Sink<U> sink) {
                     const std::unique_ptr<ReplayBuffer> buffer = make_replay_buffer(task);
                     values->write(task, partition, *buffer);
                     buffer->rewind();
                     RecordCursor cursor(*buffer);
                     Values<T> records(cursor, task.schemas);
                     ValuesAccess::start(records, {}, true);
                     Emit<U> emit(sink);
                     function(records, emit);
                   });
}

[[nodiscard]] ProducerPtr<std::string> pipe(ProducerPtr<std::string> lines, std::string command);

template <class T>
ProducerPtr<T> sample(const ProducerPtr<T>& node, double fraction, std::uint64_t seed) {
  require_argument(fraction >= 0 && fraction <= 1, "the fraction of a sample is from 0 to 1");
  constexpr int kFractionBits = 53;
  const auto below = static_cast<std::uint64_t>(fraction * static_cast<double>(std::uint64_t{1} << kFractionBits));
  // The complement keeps a sample apart from a shuffle with the same seed.
  return narrow<T>(stably_positioned<T>(node), {.keys = true, .positions = true, .arguments = mix(seed, below)},
                   [below, seed](const Producer<T>& parent, Task& task, int partition, Sink<T> sink) {
                     parent.compute(task, partition, [&](Ref<T> record) {
                       if (mix(~seed, task.position) >> (64 - kFractionBits) < below) sink(record);
                     });
                   });
}

template <class T>
auto zip_with_index(const ProducerPtr<T>& node) {
  using Indexed = std::pair<T, std::int64_t>;
  return narrow<Indexed>(
      positioned<T>(node, Positions::kDense), {.positions = true, .count = true},
      [](const Producer<T>& parent, Task& task, int partition, Sink<Indexed> sink) {
        Emit<Indexed> emit(sink);
        parent.compute(task, partition, [&](Ref<T> record) { emit(record, static_cast<std::int64_t>(task.position)); });
      });
}

}  // namespace faro::detail
