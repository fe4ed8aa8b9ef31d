#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/keys.hpp"
#include "faro/detail/records.hpp"
#include "storage/key_in_file.hpp"

namespace faro::detail {

using RecordStreams = std::vector<std::unique_ptr<RecordStream>>;

/// Merges streams that are in (route, key) order, with a loser tree. Ties go to the earlier stream.
///
/// A large record of a spill stays in its file until its turn, so a merge holds only one at a time.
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
    /// Of the next record, where that is large. `rest` is then empty.
    std::optional<KeyInFile> large_key;

    void refill();
    void load_rank();
    [[nodiscard]] std::string_view key_part(std::size_t from, std::span<char> buffer) const;
  };

  [[nodiscard]] static int compare_keys(const Input& first, const Input& second);
  [[nodiscard]] static int compare_keys_in_parts(const Input& first, const Input& second);
  [[nodiscard]] bool beats(std::size_t left, std::size_t right) const;
  std::size_t play(std::size_t node);
  void replay();

  std::vector<Input> inputs_;
  std::vector<std::size_t> losers_;
  std::size_t winner_ = 0;
  std::array<RecordView, kBatchRecords> batch_{};
};

}  // namespace faro::detail
