#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "base/keys.hpp"
#include "faro/detail/records.hpp"

namespace faro::detail {

using RecordStreams = std::vector<std::unique_ptr<RecordStream>>;

/// Merges streams that are in (route, key) order, with a loser tree. Ties go to the earlier stream.
class Merger final : public RecordStream {
 public:
  explicit Merger(RecordStreams streams);

  RecordBatch next() override;

 private:
  struct Input {
    /// The route and the first 12 key bytes, which settle most matches without reading the record.
    Uint128 rank = 0;
    RecordBatch rest;
    std::unique_ptr<RecordStream> stream;

    void load_rank();
  };

  [[nodiscard]] bool beats(std::size_t left, std::size_t right) const;
  std::size_t play(std::size_t node);
  void replay();

  std::vector<Input> inputs_;
  std::vector<std::size_t> losers_;
  std::size_t winner_ = 0;
  std::array<RecordView, kBatchRecords> batch_{};
};

}  // namespace faro::detail
