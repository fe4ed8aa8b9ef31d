// Seeded rows, and the shapes of job on which each operation must agree with a model in memory.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "faro/faro.hpp"
#include "support/ranks.hpp"

namespace faro::test {

using Row = std::pair<std::string, std::int64_t>;
using Rows = std::vector<Row>;

/// The keys are skewed, and include the empty one and some that differ only by trailing zero bytes.
inline Rows random_rows(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Rows rows(count);
  for (Row& row : rows) {
    const std::uint64_t number = random() % (1 + random() % 300);
    row.first = (number < 3 ? "" : std::to_string(number / 3)) + std::string(number % 3, '\0');
    row.second = static_cast<std::int64_t>(random() % 2001) - 1000;
  }
  return rows;
}

/// Shares are uneven, and of several ranks the first has none.
template <class T>
Dataset<T> spread(const Context& context, const std::vector<T>& all) {
  const auto ranks = static_cast<std::ptrdiff_t>(context.size());
  const auto start = [&](std::ptrdiff_t rank) {
    return ranks == 1 ? rank * std::ssize(all) : std::ssize(all) * rank * (rank - 1) / (ranks * (ranks - 1));
  };
  return context.from_local(
      std::vector<T>(all.begin() + start(context.rank()), all.begin() + start(context.rank() + 1)));
}

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

struct Shape {
  int ranks = 1;
  bool tight = false;
  std::size_t rows = 0;
};

class ModelTest : public testing::TestWithParam<Shape> {
 protected:
  static void run(const std::function<void(Context&)>& job) {
    run_ranks(GetParam().ranks, GetParam().tight ? tight_settings() : Settings{}.set("memory", "256M"), job);
  }

  const std::uint64_t seed = GetParam().rows + static_cast<std::uint64_t>(GetParam().ranks);
  const Rows rows = random_rows(GetParam().rows, seed);
};

inline auto shapes() {
  return testing::Values(Shape{1, false, 900}, Shape{1, true, 700}, Shape{2, true, 1100}, Shape{3, false, 0},
                         Shape{5, false, 3}, Shape{5, true, 800});
}

inline std::string shape_name(const testing::TestParamInfo<Shape>& info) {
  return std::to_string(info.param.ranks) + (info.param.tight ? "TightRanks" : "Ranks") +
         std::to_string(info.param.rows) + "Rows";
}

}  // namespace faro::test
