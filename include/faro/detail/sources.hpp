#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "faro/detail/input_paths.hpp"
#include "faro/detail/producer.hpp"
#include "faro/format.hpp"

namespace faro::detail {

[[nodiscard]] ProducerPtr<std::string> read_lines(InputPaths paths);
[[nodiscard]] ProducerPtr<Record> read_records(InputPaths paths, const Format& format);
[[nodiscard]] std::optional<Format> format_named_by(Engine& engine, const InputPaths& paths);
[[nodiscard]] ProducerPtr<std::int64_t> range(std::int64_t count);

/// Records that can be had by their index.
template <class T, class Derived>
class IndexedSource : public Producer<T> {
 public:
  explicit IndexedSource(std::uint64_t arguments) : Producer<T>({}, {Positions::kDense, true, arguments}) {}

  void compute(Task& task, int partition, Sink<T> sink) const override {
    const Slice& slice = slices_[static_cast<std::size_t>(partition)];
    if (task.probe != nullptr) return sample(task, slice, sink);
    for (std::uint64_t index = slice.first; index < slice.end;) {
      const std::uint64_t end = std::min(slice.end, index + kBatchRecords);
      count_input(task, end - index);
      for (; index < end; ++index) {
        task.position = slice.position + index - slice.first;
        sink(static_cast<const Derived*>(this)->at(index));
      }
    }
  }

 protected:
  std::vector<Slice>& slices() { return slices_; }

 private:
  void sample(Task& task, const Slice& slice, Sink<T> sink) const {
    Probe& probe = *task.probe;
    probe.all_records = slice.end - slice.first;
    const std::uint64_t stride = (probe.all_records + probe.count - 1) / probe.count;
    for (std::uint64_t first = slice.first; first < slice.end; first += stride, ++probe.given_records) {
      const std::uint64_t index = first + mix(slice.position, first) % std::min(stride, slice.end - first);
      task.position = slice.position + index - slice.first;
      sink(static_cast<const Derived*>(this)->at(index));
    }
  }

  std::vector<Slice> slices_;
};

template <class T>
class LocalSource final : public IndexedSource<T, LocalSource<T>> {
 public:
  explicit LocalSource(std::vector<T> records) : IndexedSource<T, LocalSource>(0), records_(std::move(records)) {}

  [[nodiscard]] decltype(auto) at(std::uint64_t index) const { return records_[index]; }

 private:
  Layout materialize(Engine& engine, int /*multiple*/) override {
    return plan_local(engine, records_.size(), records_.size() * mean_record_bytes(), this->slices());
  }

  [[nodiscard]] std::size_t mean_record_bytes() const {
    if constexpr (is_value<T>() && !Flat<T>) {
      constexpr std::size_t kMeasured = 32;
      std::size_t bytes = 0;
      for (std::size_t probe = 0; probe < kMeasured && !records_.empty(); ++probe) {
        StringWriter out;
        write_value<T>(out, records_[probe * records_.size() / kMeasured]);
        bytes += out.size();
      }
      return bytes / kMeasured;
    } else {
      return sizeof(T);
    }
  }

  const std::vector<T> records_;
};

template <class T>
class Concatenation final : public Producer<T> {
 public:
  Concatenation(ProducerPtr<T> first, ProducerPtr<T> second)
      : Producer<T>({first, second}, {}), first_(std::move(first)), second_(std::move(second)) {}

  void compute(Task& task, int partition, Sink<T> sink) const override {
    const int in_first = first_->layout().count();
    if (partition < in_first) return first_->compute(task, partition, sink);
    second_->compute(task, partition - in_first, sink);
  }

 private:
  Layout materialize(Engine& engine, int /*multiple*/) override {
    const Layout& first = first_->prepare(engine);
    return concatenate(first, second_->prepare(engine));
  }

  ProducerPtr<T> first_;
  ProducerPtr<T> second_;
};

}  // namespace faro::detail
