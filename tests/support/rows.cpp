#include "support/rows.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "aggregate/partitioned_append_only_map.hpp"

namespace faro::test {
namespace {

using detail::load;
using detail::store;

struct Total {
  std::uint64_t sum = 0;
  std::uint64_t count = 0;
};

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class SumAggregator final : public detail::Aggregator {
 public:
  [[nodiscard]] std::size_t combiner_size() const override { return sizeof(Total); }

  void create_combiner(char* combiner, std::string_view value) const override {
    store(combiner, Total{load<std::uint64_t>(value.data()), 1});
  }

  void merge_value(char* combiner, std::string_view value) const override {
    add(combiner, {load<std::uint64_t>(value.data()), 1});
  }

  void merge_combiners(char* combiner, const char* other) const override { add(combiner, total_at(other)); }

 private:
  static Total total_at(const char* at) { return {load<std::uint64_t>(at), load<std::uint64_t>(at + 8)}; }

  static void add(char* combiner, Total more) {
    const Total total = total_at(combiner);
    store(combiner, Total{total.sum + more.sum, total.count + more.count});
  }
};

std::string describe(const Rows& rows, std::size_t index) {
  if (index == rows.size()) return "missing";
  const Row& row = rows[index];
  return testing::PrintToString(std::tuple(row.route, row.key.substr(0, 80), row.value.substr(0, 20)));
}

}  // namespace

std::string awkward_key(std::mt19937& random) {
  constexpr std::array<std::size_t, 8> kPrefixSizes = {0, 0, 0, 7, 8, 15, 29, 200};
  constexpr std::string_view kLetters("\0\1ab\x7F\xFF", 6);
  std::string key(kPrefixSizes.at(random() % kPrefixSizes.size()), 'a');
  for (std::size_t rest = random() % 7; rest > 0; --rest) key += kLetters[random() % kLetters.size()];
  return key;
}

Rows random_rows(unsigned seed, std::size_t count) {
  std::mt19937 random(seed);
  Rows rows(count);
  std::uint64_t number = std::uint64_t{seed} << 32;
  for (Row& row : rows) {
    row.key = awkward_key(random);
    row.value = bytes_of(number++);
    row.route = static_cast<std::uint32_t>(row.key.size());
  }
  return rows;
}

void for_each_batch(const Rows& rows, const std::function<void(detail::RecordBatch)>& visit) {
  std::mt19937 random(0);
  for (std::span<const Row> rest = rows; !rest.empty();) {
    const std::span<const Row> part = rest.first(std::min(rest.size(), 1 + random() % detail::kBatchRecords));
    rest = rest.subspan(part.size());
    std::string bytes;
    for (const Row& row : part) bytes.append(row.key).append(row.holds_combiner ? 1 : 0, '\0').append(row.value);
    bytes.append(detail::kRecordPadding, '?');

    std::vector<detail::RecordView> views;
    const char* at = bytes.data();
    for (const Row& row : part) {
      const auto key_size = static_cast<std::uint32_t>(row.key.size());
      const std::uint32_t offset = key_size + (row.holds_combiner ? 1 : 0);
      views.push_back({at, offset + static_cast<std::uint32_t>(row.value.size()), key_size, offset, row.route});
      at += views.back().size;
    }
    visit(views);
  }
}

void write_rows(const Rows& rows, detail::RecordSink& sink) {
  for_each_batch(rows, [&](detail::RecordBatch batch) { sink.write(batch); });
}

void append_rows(detail::RecordBatch batch, Rows& rows) {
  for (const detail::RecordView& record : batch) {
    rows.push_back({std::string(record.key()), std::string(record.value()), record.route, holds_combiner(record)});
  }
}

Rows read_rows(detail::RecordStream& stream) {
  Rows rows;
  for (detail::RecordBatch batch = stream.next(); !batch.empty(); batch = stream.next()) append_rows(batch, rows);
  return rows;
}

Rows by_route(Rows rows) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& left, const Row& right) { return left.route < right.route; });
  return rows;
}

Rows by_route_and_key(Rows rows) {
  std::stable_sort(rows.begin(), rows.end(), [](const Row& left, const Row& right) {
    return left.route != right.route ? left.route < right.route : left.key < right.key;
  });
  return rows;
}

const detail::Aggregator& sum_aggregator() {
  static const SumAggregator aggregator;
  return aggregator;
}

Rows summed(const Rows& rows) {
  std::map<std::pair<std::uint32_t, std::string>, Total> totals;
  for (const Row& row : rows) {
    Total& total = totals[{row.route, row.key}];
    total.sum += load<std::uint64_t>(row.value.data());
    ++total.count;
  }
  Rows sums;
  for (const auto& [place, total] : totals) sums.push_back({place.second, bytes_of(total), place.first, true});
  return sums;
}

testing::AssertionResult same_rows(const Rows& actual, const Rows& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  const auto differing = std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end()).first;
  const auto index = static_cast<std::size_t>(differing - actual.begin());
  return testing::AssertionFailure() << actual.size() << " rows for " << expected.size() << "; row " << index << " is "
                                     << describe(actual, index) << ", not " << describe(expected, index);
}

}  // namespace faro::test
