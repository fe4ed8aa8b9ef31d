// The typed half of each action.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "faro/detail/actions.hpp"
#include "faro/detail/keyed.hpp"

namespace faro::detail {

template <class T>
std::uint64_t count(Engine& engine, Producer<T>& node) {
  std::uint64_t total = 0;
  const auto count_partition = [&](Task& task, int partition, ByteWriter& out) {
    std::uint64_t records = 0;
    node.compute(task, partition, [&](Ref<T>) { ++records; });
    out.append_bits(records);
  };
  gather(engine, node, "count", count_partition,
         [&](std::string_view bytes) { total += load<std::uint64_t>(bytes.data()); });
  return total;
}

template <class T, class Function>
std::optional<T> reduce(Engine& engine, Producer<T>& node, const Function& combine) {
  require_value<T>();
  const auto add = [&](const T& record, std::optional<T>& total) {
    if (total) return fold_into(*total, combine, record);
    total = record;
  };
  const auto reduce_partition = [&](Task& task, int partition, ByteWriter& out) {
    std::optional<T> part;
    Caller<T, decltype(add)> call(add);
    node.compute(task, partition, [&](Ref<T> record) { call(record, part); });
    if (part) write_value<std::optional<T>>(out, part);
  };
  std::optional<T> total;
  gather(engine, node, "reduce", reduce_partition, [&](std::string_view bytes) {
    ValueDecoder<std::optional<T>> decode(schemas_of(engine));
    if (const std::optional<T>& part = decode(bytes)) add(*part, total);
  });
  return total;
}

template <class T, class Function>
bool any_of(Engine& engine, Producer<T>& node, const Function& holds) {
  return any(engine, node, [&](Task& task, int partition) {
    Caller<T, Function> call(holds);
    node.compute(task, partition, [&](Ref<T> record) {
      if (call(record)) throw Enough{};
    });
  });
}

template <class T, class Function>
void for_each(Engine& engine, Producer<T>& node, const Function& function) {
  const auto visit_partition = [&](Task& task, int partition, ByteWriter&) {
    Caller<T, Function> call(function);
    node.compute(task, partition, [&](Ref<T> record) { call(record); });
  };
  gather(engine, node, "for_each", visit_partition, nullptr);
}

/// Calls `action(consume)`, and returns the values that were consumed.
template <class T, class Action>
std::vector<T> decode_all(const Engine& engine, const Action& action) {
  std::vector<T> values;
  ValueDecoder<T> decode(schemas_of(engine));
  action([&](std::string_view bytes) { values.emplace_back(decode(bytes)); });
  return values;
}

template <class T>
Movable movable(ProducerPtr<T>& node) {
  return {node, [&node]() -> NodePtr { return node = cached<T>(node, Unpin::kAlways); }};
}

/// Gathers a rank's partitions, which its threads finish in any order. The partition whose turn it is goes straight
/// into the result, so with one thread nothing is copied twice.
template <class T>
class LocalShare {
 public:
  void begin(int first, int count, std::size_t likely_records) {
    first_ = first;
    early_.resize(static_cast<std::size_t>(count));
    // Pages that are never touched cost nothing.
    records_.reserve(likely_records + likely_records / 4);
    if constexpr (!std::is_same_v<T, bool>) prefer_huge_pages(records_.data(), likely_records * sizeof(T));
  }

  void compute(const Producer<T>& node, Task& task, int partition) {
    const auto index = static_cast<std::size_t>(partition - first_);
    std::unique_lock lock(mutex_);
    const bool has_turn = index == turn_;
    lock.unlock();
    std::vector<T> early;
    std::vector<T>& into = has_turn ? records_ : early;
    const std::size_t before = into.size();
    try {
      node.compute(task, partition, [&](Ref<T> record) { into.emplace_back(record); });
    } catch (...) {
      // The task may be tried again.
      while (into.size() > before) into.pop_back();
      throw;
    }

    lock.lock();
    early_[index] = std::move(early);
    for (; turn_ < early_.size() && early_[turn_]; ++turn_) {
      for (auto&& record : *early_[turn_]) records_.push_back(std::move(record));
      early_[turn_].reset();
    }
  }

  [[nodiscard]] std::vector<T> take() { return std::move(records_); }

 private:
  int first_ = 0;
  std::mutex mutex_;
  std::size_t turn_ = 0;
  std::vector<std::optional<std::vector<T>>> early_;
  std::vector<T> records_;
};

template <class T>
std::vector<T> to_local(Engine& engine, ProducerPtr<T> node) {
  LocalShare<T> share;
  run_locally(
      engine, movable<T>(node), [&](int first, int count, std::size_t records) { share.begin(first, count, records); },
      [&](Task& task, int partition) { share.compute(*node, task, partition); });
  return share.take();
}

template <class T>
void write_text(Engine& engine, ProducerPtr<T> node, const std::string& path, const WriteOptions& options) {
  const auto write_partition = [&](Task& task, int partition, std::string_view terminator, ByteWriter& out) {
    std::uint64_t records = 0;
    node->compute(task, partition, [&](Ref<T> record) {
      out.append(text_of<T>(record));
      for (const char byte : terminator) out.append_bits(byte);
      ++records;
    });
    return records;
  };
  write(engine, movable<T>(node), path, options, std::is_same_v<T, Record>, write_partition);
}

struct LinePartWriter : TakesParts {
  std::string_view terminator;
  ByteWriter& out;
  std::uint64_t& lines;

  void operator()(const std::pair<std::string, bool>& part) const { (*this)(part.first, part.second); }
  void operator()(std::string_view text, bool ends_line) const {
    out.append(text);
    if (!ends_line) return;
    for (const char byte : terminator) out.append_bits(byte);
    ++lines;
  }
};

template <class Part>
void write_line_parts(Engine& engine, ProducerPtr<Part> node, const std::string& path, const WriteOptions& options) {
  const auto write_partition = [&](Task& task, int partition, std::string_view terminator, ByteWriter& out) {
    std::uint64_t lines = 0;
    node->compute(task, partition, LinePartWriter{{}, terminator, out, lines});
    return lines;
  };
  write(engine, movable<Part>(node), path, options, false, write_partition);
}

}  // namespace faro::detail
