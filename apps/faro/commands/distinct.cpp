#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/data_command.hpp"
#include "cli/input_warnings.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "formats/text/bad_records.hpp"
#include "jobs/record_key.hpp"

namespace faro::tool {
namespace {

using Keep = detail::DistinctRule::Keep;

class DistinctCommand final : public DataCommand {
  enum class Order { kAny, kKey, kInput };

  Options own_options() override {
    return Options{{'k', "key", "F[,F]", "compare only these fields (default: the whole record)",
                    [this](std::string_view list) { add_fields(key_, list); }},
                   {0, "keep", "WHICH", "the copy that stays: first (default), last, max:F or min:F",
                    [this](std::string_view which) { choose_kept(which); }},
                   {0, "count", "", "put the number of copies before each record",
                    [this](std::string_view) { counts_ = true; }},
                   {0, "input-order", "", "keep the records that stay in input order (default)",
                    [this](std::string_view) { choose(Order::kInput); }},
                   {0, "sorted", "", "put them in key order", [this](std::string_view) { choose(Order::kKey); }}} +
           Options{missing_keys_.option(), format_.null_option()} + format_.options() +
           Options{skip_bad_option(bad_records_)};
  }

  void choose(Order order) {
    if (order_ != Order::kAny && order_ != order) refuse("only one of --input-order and --sorted can be given");
    order_ = order;
  }

  [[nodiscard]] bool writes_comments() const override { return !counts_; }
  [[nodiscard]] bool takes_clauses() const override { return true; }

  void choose_kept(std::string_view which) {
    keep_by_ = which.starts_with("max:") || which.starts_with("min:") ? which.substr(4) : "";
    if (keep_by_.empty() && which != "first" && which != "last")
      refuse("'{}' is none of first, last, max:FIELD and min:FIELD", which);
    keep_ = which == "first"           ? Keep::kFirst
            : which == "last"          ? Keep::kLast
            : which.starts_with("min") ? Keep::kMin
                                       : Keep::kMax;
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    detail::DistinctRule rule{key_ && !missing_keys_.match(), keep_, counts_, order_ == Order::kKey};
    if (const auto table = parquet_input(context, operands, format_))
      return run_distinct(*table, key_, keep_by_, rule, job_options());
    const bool reads_fields = key_ || !keep_by_.empty();
    Input input = open_input(context, operands, format_,
                             reads_fields ? FormatOptions::Plain::kTable : FormatOptions::Plain::kLines,
                             {key_.value_or(""), keep_by_}, bad_records_);
    if (counts_ && input.kind() == Format::Kind::kFixed) refuse("--count cannot be used with --fixed");
    if (!counts_ && input.kind() == Format::Kind::kLines && format_.separator()) refuse("-t has no use without -k");
    rule.missing_keys_are_unequal = key_ && missing_keys_.are_unequal(input);
    const detail::DistinctJob job{key_ ? input.key(*key_, warner()) : RecordKey::whole_record(input.format()),
                                  keep_by_.empty() ? std::nullopt : std::optional(input.field(keep_by_)), rule};
    warn_on_one_rank(context, input_warning(input, job.key));
    run_distinct(input.source(), job, job_options());
  }

  std::optional<std::string> key_;
  Keep keep_ = Keep::kFirst;
  std::string keep_by_;
  bool counts_ = false;
  Order order_ = Order::kAny;
  MissingKeys missing_keys_;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace

CommandSpec distinct_command() {
  return {"distinct",
          "[INPUT]...",
          "drop duplicate records",
          {{"faro distinct urls.txt", "each line once, as awk '!seen[$0]++' gives them"},
           {"faro distinct --jsonl -k .text corpus/ -o unique/", "the first document with each text"},
           {"faro distinct --csv -k id --keep last changes.csv", "the latest row for each id"},
           {"faro distinct --jsonl -k .url --keep max:.fetched pages/ -o newest/", "the newest copy of each page"}},
          "Keys are compared in full, never by a hash. Without -k, the key is the whole line, or in CSV all decoded\n"
          "fields. For --jsonl, -k . compares whole records by value. For --fixed, -k 1 compares the KEY. In CSV, in\n"
          "JSONL and under a header, a record whose whole key is empty or null is no copy of any other. max and min\n"
          "compare numbers, or ISO dates and times, and of equal ones keep the first.",
          make_command<DistinctCommand>};
}

}  // namespace faro::tool
