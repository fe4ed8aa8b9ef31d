#include <xxhash.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "cli/data_command.hpp"
#include "cli/ordered_input.hpp"
#include "commands/commands.hpp"

namespace faro::tool {
namespace {

/// The sum of the records' 128-bit hashes. Unlike their XOR, it tells two copies of a record from none.
struct Digest {
  std::uint64_t records = 0;
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  friend bool operator==(const Digest&, const Digest&) = default;
};

Digest digest_of(const Dataset<Record>& records) {
  const auto hash = [](const Record& record) {
    const std::string_view text = record.text();
    const XXH128_hash_t bits = XXH3_128bits(text.data(), text.size());
    return Digest{1, bits.low64, bits.high64};
  };
  const auto add = [](Digest& total, const Digest& part) {
    total.records += part.records;
    total.low += part.low;
    total.high += part.high + (total.low < part.low ? 1 : 0);
  };
  return records.map(hash).reduce(add).value_or(Digest{});
}

/// Names one record of which the two have different numbers. This takes a shuffle, so it is for after the verdict.
std::string example_of_difference(const Dataset<Record>& result, const Dataset<Record>& expected) {
  using Surplus = std::pair<std::string, std::int64_t>;
  const auto counted = [](const Dataset<Record>& records, std::int64_t weight) {
    return records.flat_map<Surplus>(
        [weight](const Record& record, Emit<Surplus>& emit) { emit(record.text(), weight); });
  };
  const auto describe = [](const Surplus& surplus, Emit<std::string>& emit) {
    if (surplus.second == 0) return;
    emit(fmt::format("{}: the result has {} too {}", excerpt(surplus.first), std::abs(surplus.second),
                     surplus.second > 0 ? "many" : "few"));
  };
  const auto first = [](const std::string& left, const std::string& right) { return std::min(left, right); };
  return counted(result, 1)
      .concat(counted(expected, -1))
      .reduce_by_key(std::plus<>{})
      .flat_map<std::string>(describe)
      .reduce(first)
      .value_or("none, since a file changed while it was read");
}

class CheckCommand final : public DataCommand {
  [[nodiscard]] bool writes_result() const override { return false; }

  Options own_options() override {
    return Options{{0, "same-as", "INPUT", "the result must hold exactly the records of these inputs; repeatable",
                    [this](std::string_view path) { sources_.emplace_back(path); }},
                   {0, "any-order", "", "check only the records, not their order",
                    [this](std::string_view) { any_order_ = true; }}} +
           rules_.options();
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    if (any_order_ && sources_.empty()) refuse("--any-order leaves nothing to check without --same-as");
    const detail::TableJobSource found{context, inputs(operands), rules_.format.read_options()};
    const detail::TableJobSource expected{context, sources_, found.read};
    if (found.is_parquet() || expected.is_parquet()) return check_tables(found, expected);
    const OrderedInput result(context, inputs(operands), name_of_inputs(operands), rules_);
    if (const std::optional<std::string> disorder = any_order_ ? std::nullopt : result.first_disorder()) {
      return report_difference(*disorder);
    }
    if (sources_.empty()) return;
    const OrderedInput source(context, sources_, name_of_inputs(sources_), rules_);
    compare(result.all_records(), rules_.order.is_unique() ? source.sorted() : source.good_records());
  }

  void check_tables(const detail::TableJobSource& result, const detail::TableJobSource& expected) {
    const detail::TableOrder order = rules_.order.table_order();
    std::optional<std::string> fault = any_order_ ? std::nullopt : find_disorder(result, order);
    if (!fault && !sources_.empty()) fault = compare_rows(result, expected, order);
    if (fault) report_difference(*fault);
  }

  void compare(const Dataset<Record>& result, const Dataset<Record>& expected) {
    const Digest found = digest_of(result);
    const Digest wanted = digest_of(expected);
    if (found == wanted) return;
    report_difference(fmt::format("the records differ: the result has {} and should have {}. One that differs is {}",
                                  found.records, wanted.records, example_of_difference(result, expected)));
  }

  SortRules rules_;
  std::vector<std::string> sources_;
  bool any_order_ = false;
};

}  // namespace

CommandSpec check_command() {
  return {"check",
          "[RESULT]...",
          "verify that a result is in order, and holds the right records",
          {{"faro check -k1,1 -k2,2n --same-as reads.bed.gz sorted/", "verify a sort"},
           {"faro check --any-order --same-as train.jsonl shuffled/", "verify that a shuffle lost nothing"}},
          "Several RESULTs, or the parts of a directory, are checked as one sequence. Keys and formats are those of\n"
          "`faro sort`. With -u no two keys may be equal, and the result must be what sort -u makes of the inputs.\n"
          "Records are compared by their number and by the sum of their 128-bit hashes. The exit status is 1, with\n"
          "a message that names a record, if anything differs.",
          make_command<CheckCommand>};
}

}  // namespace faro::tool
