#include <gmock/gmock.h>

#include "sort/external_sorter.hpp"
#include "support/lone_task.hpp"
#include "support/rows.hpp"

namespace faro::detail {
namespace {

using test::by_route_and_key;
using test::LoneTask;
using test::read_rows;
using test::Rows;
using test::same_rows;
using test::write_rows;

void expect_sorted_in_memory(std::size_t count, const std::function<std::string(std::size_t)>& key_of) {
  Rows rows;
  for (std::size_t index = 0; index < count; ++index) rows.push_back({key_of(index), std::to_string(index)});
  LoneTask task(64 * kMiB);
  ExternalSorter sorter(task.resources, {.order = Order::kKey});
  write_rows(rows, sorter);
  EXPECT_TRUE(same_rows(read_rows(*sorter.read()), by_route_and_key(rows))) << count << " keys";
  EXPECT_EQ(task.metrics.spills, 0);
}

TEST(RadixSort, IsStableOnAwkwardKeysAtEverySize) {
  std::mt19937 random(1);
  for (const std::size_t count : {0UL, 1UL, 2UL, 24UL, 25UL, 257UL, 2049UL, 16384UL, 16385UL, 50000UL}) {
    expect_sorted_in_memory(count, [&](std::size_t) { return test::awkward_key(random); });
  }
}

TEST(RadixSort, AKeyComesBeforeItselfWithZerosAdded) {
  expect_sorted_in_memory(1000, [](std::size_t index) { return "a" + std::string(index * 7 % 20, '\0'); });
  expect_sorted_in_memory(1000, [](std::size_t index) { return std::string(index * 7 % 20, '\0'); });
}

TEST(RadixSort, LongSharedPrefixesDoNotExhaustTheStack) {
  const std::string prefix(5000, 'p');
  expect_sorted_in_memory(2000, [&](std::size_t index) { return prefix + std::to_string(index * 7919 % 500); });
  // Each key leaves the others a few bytes later than the one before.
  expect_sorted_in_memory(1500, [](std::size_t index) { return std::string(index * 7919 % 1500 * 9, 'b') + 'a'; });
}

TEST(RadixSort, TakesOrderedReversedEqualAndSkewedKeys) {
  std::mt19937_64 random(2);
  const auto big_endian = [](std::uint64_t number) {
    number = swap_bytes(number);
    return std::string(reinterpret_cast<const char*>(&number), sizeof number);
  };
  expect_sorted_in_memory(20000, big_endian);
  expect_sorted_in_memory(20000, [&](std::size_t index) { return big_endian(~index); });
  expect_sorted_in_memory(20000, [](std::size_t) { return "one key for every record"; });
  expect_sorted_in_memory(20000, [&](std::size_t index) { return big_endian(random() >> index % 64); });
}

}  // namespace
}  // namespace faro::detail
