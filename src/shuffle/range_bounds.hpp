#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "faro/detail/records.hpp"

namespace faro::detail {

/// A record's place in a shuffle's input. It breaks ties between equal keys.
struct Position {
  int map = 0;
  std::uint64_t ordinal = 0;

  friend bool operator<(const Position& left, const Position& right) {
    return left.map != right.map ? left.map < right.map : left.ordinal < right.ordinal;
  }
};

struct KeySample {
  /// It may be cut short: any bytes make a valid bound.
  std::string key;
  Position position;
  /// How much of the input it stands for.
  double weight = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& key& position.map& position.ordinal& weight;
  }
};

/// Whether records with the bound's key may lie on both sides of it.
[[nodiscard]] inline bool splits_key(const KeySample& bound) { return Position{} < bound.position; }

/// Whether records with one key may go to neighbouring partitions, in the order of their positions.
enum class EqualKeys { kMayBeSplit, kStayTogether };

/// The weighted quantiles of `samples`: where each partition after the first starts. Partitions past the last
/// bound stay empty, as happens when there are few samples.
[[nodiscard]] std::vector<KeySample> choose_bounds(std::vector<KeySample> samples, int partitions,
                                                   EqualKeys equal_keys);

/// Finds partitions by bounds. Tasks share it.
class RangeBounds {
 public:
  explicit RangeBounds(std::vector<KeySample> bounds);

  /// `first` is the position of the batch's first record.
  void assign(RecordBatch batch, Position first) const;

  [[nodiscard]] const std::vector<KeySample>& bounds() const { return bounds_; }

 private:
  void index_prefixes();
  [[nodiscard]] std::size_t cell_of(std::uint64_t prefix) const {
    return std::min((std::max(prefix, least_prefix_) - least_prefix_) >> cell_shift_, last_cell_);
  }
  [[nodiscard]] std::size_t search_tied(std::size_t first_tied, std::string_view key, Position position) const;

  std::vector<KeySample> bounds_;
  /// What all the bounds start with, padded. The prefixes are taken from after it.
  std::string shared_;
  std::size_t shared_size_ = 0;
  /// Filled up, so that a search from any of them needs no branch.
  std::vector<std::uint64_t> prefixes_;
  /// The range of the prefixes is cut into equal cells, and a search starts at the first bound of its key's cell.
  std::vector<std::uint32_t> cell_starts_;
  std::uint64_t least_prefix_ = 0;
  int cell_shift_ = 0;
  std::uint64_t last_cell_ = 0;
  /// A power of two, above the most bounds in a cell.
  std::size_t search_size_ = 1;
  /// For each bound, where the run of bounds with its prefix ends.
  std::vector<std::uint32_t> tie_ends_;
};

}  // namespace faro::detail
