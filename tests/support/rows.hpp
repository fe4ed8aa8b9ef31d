// A plain in-memory model of records, against which the byte core is checked.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "faro/detail/records.hpp"

namespace faro::test {

struct Row {
  std::string key;
  std::string value;
  std::uint32_t route = 0;
  bool holds_combiner = false;

  friend bool operator==(const Row&, const Row&) = default;
};

using Rows = std::vector<Row>;

/// Keys that are hard on a sort: many repeat, are empty, start one another, hold 0 and 255, or share a long prefix.
[[nodiscard]] std::string awkward_key(std::mt19937& random);

/// Each has an awkward key, a distinct 8-byte number as its value, and the route that a hash partitioner needs.
[[nodiscard]] Rows random_rows(unsigned seed, std::size_t count);

/// Gives the rows in batches of uneven size. A batch's bytes are freed after the call, and its padding is not zeros.
void for_each_batch(const Rows& rows, const std::function<void(detail::RecordBatch)>& visit);
void write_rows(const Rows& rows, detail::RecordSink& sink);
void append_rows(detail::RecordBatch batch, Rows& rows);
[[nodiscard]] Rows read_rows(detail::RecordStream& stream);

// Both are stable.
[[nodiscard]] Rows by_route(Rows rows);
[[nodiscard]] Rows by_route_and_key(Rows rows);

/// Adds up 8-byte values. A combiner is the sum and then the count, so that it cannot pass for a value.
[[nodiscard]] const detail::Aggregator& sum_aggregator();
/// What that aggregator should give, in order of route and key.
[[nodiscard]] Rows summed(const Rows& rows);

/// Shows only the first difference.
[[nodiscard]] testing::AssertionResult same_rows(const Rows& actual, const Rows& expected);

}  // namespace faro::test
