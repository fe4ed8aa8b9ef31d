#include "cli/ordered_input.hpp"

namespace faro::tool {

OrderedInput::OrderedInput(Context& context, const Paths& paths, std::string name, const SortRules& rules)
    : OrderedInput({context, paths, std::move(name), rules.format, FormatOptions::Plain::kBytes, rules.order.fields(),
                    rules.bad_records},
                   rules) {}

OrderedInput::OrderedInput(Input input, const SortRules& rules)
    : records_(input.records()),
      key_of_{rules.order.record_order(input), rules.bad_records},
      options_{.unique = rules.order.is_unique()} {}

Dataset<Record> OrderedInput::good_records() const {
  // A filter would cost the sort its cheap sample of the files.
  if (!key_of_.bad_records.are_skipped) return records_;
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
