#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "shuffle/range_bounds.hpp"

namespace faro::detail {

/// Keeps a seeded, even sample of the keys that pass, without knowing how many will.
class KeySampler final : public RecordSink {
 public:
  struct Limits {
    std::size_t samples = 0;
    std::size_t bytes = 0;
  };

  KeySampler(int map, Limits limits);

  void write(RecordBatch batch) override;

  [[nodiscard]] std::uint64_t records_seen() const { return seen_; }
  [[nodiscard]] std::uint64_t bytes_seen() const { return seen_bytes_; }

  /// What passed stands for a map task of `records` records, whose samples have `weight` between them.
  [[nodiscard]] std::vector<KeySample> finish(std::uint64_t records, double weight);

 private:
  [[nodiscard]] bool is_chosen(std::uint64_t ordinal) const;
  void thin();

  const int map_;
  const Limits limits_;
  const std::uint64_t seed_;
  std::uint64_t seen_ = 0;
  std::uint64_t seen_bytes_ = 0;
  std::uint64_t threshold_ = std::numeric_limits<std::uint64_t>::max();
  std::vector<KeySample> samples_;
  std::size_t bytes_ = 0;
};

}  // namespace faro::detail
