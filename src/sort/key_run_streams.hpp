// Streams that turn each run of equal keys, in sorted input, into one record.
#pragma once

#include <memory>

#include "faro/detail/records.hpp"
#include "sort/record_copies.hpp"

namespace faro::detail {

/// Merges the combiners of each key.
class CombiningStream final : public RecordStream {
 public:
  CombiningStream(TaskMemory& memory, std::unique_ptr<RecordStream> sorted, const Aggregator& aggregator)
      : aggregator_(aggregator), combined_(memory), sorted_(std::move(sorted)), cursor_(*sorted_) {}

  RecordBatch next() override;

 private:
  const Aggregator& aggregator_;
  RecordCopies combined_;
  std::unique_ptr<RecordStream> sorted_;
  RecordCursor cursor_;
};

/// Keeps the first record of each key.
class FirstOfKeyStream final : public RecordStream {
 public:
  FirstOfKeyStream(TaskMemory& memory, std::unique_ptr<RecordStream> sorted)
      : last_key_(memory), sorted_(std::move(sorted)) {}

  RecordBatch next() override;

 private:
  RecordCopies last_key_;
  std::unique_ptr<RecordStream> sorted_;
};

}  // namespace faro::detail
