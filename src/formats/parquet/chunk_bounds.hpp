#pragma once

#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {

/// Finds the least and the greatest value of a column chunk, in the order that the specification gives its type.
class ChunkBounds {
 public:
  /// `leaf` must outlive it.
  explicit ChunkBounds(const Leaf& leaf) : leaf_(leaf) {}

  void add(const char* raw, std::size_t count);
  /// It leaves them out if there is a NaN, which other readers would overlook, or if one is long.
  void write_to(Statistics& statistics) const;

 private:
  template <class T>
  void add_numbers(const char* raw, std::size_t count);
  void add_bytes(const char* raw, std::size_t count);

  const Leaf& leaf_;
  /// As they are stored. Long ones are cut, which keeps their order.
  std::optional<std::array<std::string, 2>> bounds_;
  bool has_nan_ = false;
};

}  // namespace faro::detail::parquet
