#include "ordering/ordered_input.hpp"

namespace faro::tool {
namespace {

Format format_of(const SortRules& rules) { return rules.format.format(FormatOptions::Plain::kBytes); }

RecordOrder order_of(const Dataset<Record>& records, const SortRules& rules) {
  const auto resolve = [&](const Field& field) { return records.columns().resolve(field); };
  return rules.order.record_order(rules.format, format_of(rules), resolve);
}

}  // namespace

OrderedInput::OrderedInput(Context& context, const std::vector<std::string>& paths, const SortRules& rules)
    : records_(context.read_records(paths, format_of(rules))),
      key_of_{order_of(records_, rules), rules.bad_records},
      options_{.unique = rules.order.is_unique()} {}

Dataset<Record> OrderedInput::good_records() const {
  // A filter would cost the sort its cheap sample of the files.
  if (!key_of_.bad_records.are_skipped()) return records_;
  return records_.filter([key_of = key_of_](const Record& record) {
    return key_of.bad_records.accepts(record, [&] { key_of.order.check(record); });
  });
}

Dataset<Record> OrderedInput::sorted() const { return good_records().sort_by(key_of_, options_); }

std::optional<std::string> OrderedInput::first_disorder() const {
  const auto describe = [](const Record& record) {
    const std::string origin = record.origin();
    return fmt::format("{}{}disorder: {}", origin, origin.empty() ? "" : ": ", excerpt(record.bytes()));
  };
  return good_records().find_disorder(key_of_, describe, options_);
}

}  // namespace faro::tool
