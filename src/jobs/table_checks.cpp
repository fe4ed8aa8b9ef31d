// What `faro check` asks of Parquet.
#include "base/hashing.hpp"
#include "jobs/typed_plans.hpp"
#include "table/expressions/kernel.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

/// Bytes that compare as the keys do.
Expr key_bytes(const SortKeys& keys) {
  return Invocation{"key", values_of(keys)}.finish(kBytesType, [keys](const Call& call) {
    std::vector<std::size_t> sizes(call.rows);
    for (std::size_t key = 0; key < keys.size(); ++key)
      add_cell_sizes(call.arguments[key], 0, keys[key].format(), sizes);
    std::vector<char*> starts;
    std::ranges::transform(sizes, std::back_inserter(starts),
                           [&](std::size_t size) { return call.arena.allocate<char>(size); });
    std::vector<char*> ends = starts;
    for (std::size_t key = 0; key < keys.size(); ++key) store_cells(call.arguments[key], 0, keys[key].format(), ends);
    const Column bytes = Column::make(call.type, call.rows, call.arena);
    for (std::size_t row = 0; row < call.rows; ++row) bytes.as<std::string_view>()[row] = {starts[row], ends[row]};
    return bytes;
  });
}

using VisitKey = std::function<void(std::string_view)>;
using KeySource = std::function<void(const VisitKey&)>;

/// An action. `summarize` is given the keys of each partition, and `consume` what it has written, in order.
void summarize_keys(const TableInput& input, const Plan& rows, const SortKeys& keys,
                    const std::function<void(const KeySource&, ByteWriter&)>& summarize, const Consume& consume) {
  const OperatorPtr root = make_operator(optimize(make_project(rows, {key_bytes(keys)})));
  const auto read = [&](Task& task, int partition, ByteWriter& out) {
    const KeySource source = [&](const VisitKey& visit) {
      root->compute(task, partition, [&](const Batch& batch) {
        for (const std::string_view key : std::span(batch.columns[0].as<std::string_view>(), batch.rows)) visit(key);
      });
    };
    summarize(source, out);
  };
  gather(input.engine(), *root, "check", read, consume);
}

/// The number of rows, and the sum of their 128-bit hashes.
std::pair<std::uint64_t, Uint128> digest_of(const TableInput& input, const Plan& rows, const Exprs& columns) {
  const auto summarize = [](const KeySource& source, ByteWriter& out) {
    std::uint64_t count = 0;
    Uint128 sum = 0;
    source([&](std::string_view row) {
      const XXH128_hash_t hash = XXH3_128bits(row.data(), row.size());
      sum += Uint128{hash.high64} << 64 | hash.low64;
      ++count;
    });
    out.append_bits(count);
    out.append_bits(sum);
  };
  std::pair<std::uint64_t, Uint128> digest;
  summarize_keys(input, rows, ascending(columns), summarize, [&](std::string_view bytes) {
    ByteReader in(bytes);
    digest.first += in.take_bits<std::uint64_t>();
    digest.second += in.take_bits<Uint128>();
  });
  return digest;
}

}  // namespace

std::optional<std::string> find_disorder(const TableJobSource& source, const TableOrder& order) {
  const TableInput input(source);
  const auto follows = [&](std::string_view before, std::string_view key) {
    return order.is_unique ? before < key : before <= key;
  };
  // A partition tells its rows, how many of those lead in order, and its first and last keys.
  const auto summarize = [&](const KeySource& keys, ByteWriter& out) {
    std::array<std::uint64_t, 2> counts{};
    std::string first;
    std::string last;
    keys([&](std::string_view key) {
      if (counts[0] == 0) first = key;
      if (counts[1] == counts[0]++ && (counts[1] == 0 || follows(last, key))) ++counts[1];
      last = key;
    });
    if (counts[0] == 0) return;
    out.append_bits(counts);
    out.append_varint(first.size());
    out.append(first + last);
  };
  std::uint64_t rows = 0;
  std::optional<std::uint64_t> disorder;
  std::string last;
  summarize_keys(input, input.plan(), sort_step_for(input, order).keys, summarize, [&](std::string_view bytes) {
    ByteReader in(bytes);
    const auto [count, in_order] = in.take_bits<std::array<std::uint64_t, 2>>();
    const std::string_view first = in.take(in.take_varint());
    if (!disorder && rows != 0 && !follows(last, first)) disorder = rows;
    if (!disorder && in_order != count) disorder = rows + in_order;
    rows += count;
    last = in.rest();
  });
  if (!disorder) return std::nullopt;
  return fmt::format("{}: row {} is out of order", InputPaths{source.paths}.name(), *disorder + 1);
}

std::optional<std::string> compare_rows(const TableJobSource& result, const TableJobSource& expected,
                                        const TableOrder& order) {
  const TableInput found(result);
  const TableInput wanted(expected);
  const std::vector<NamedColumn> columns = wanted.shown_columns();
  if (found.shown_columns().size() != columns.size())
    return fmt::format("the result has {} columns and should have {}", found.shown_columns().size(), columns.size());
  Exprs found_values;
  for (const NamedColumn& column : columns) {
    const auto same = std::ranges::find(found.table().columns, column.name, &NamedColumn::name);
    if (same == found.table().columns.end()) return fmt::format("the result has no column {}", column.name);
    found_values.push_back(same->column);
  }
  Exprs wanted_values = values_of(columns);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const DataType type = common_type(found_values[column]->type, wanted_values[column]->type).value_or(kTextType);
    for (Exprs* values : {&found_values, &wanted_values}) (*values)[column] = cast((*values)[column], type);
  }
  const auto has = digest_of(found, found.plan(), found_values);
  const auto needs =
      digest_of(wanted, order.is_unique ? make_plan(sort_step_for(wanted, order), {wanted.plan()}) : wanted.plan(),
                wanted_values);
  if (has == needs) return std::nullopt;
  return fmt::format("the rows differ: the result has {} and should have {}. EXCEPT in faro sql shows which", has.first,
                     needs.first);
}

}  // namespace faro::detail
