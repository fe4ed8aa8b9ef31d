#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/format_options.hpp"
#include "cli/order_options.hpp"
#include "faro/context.hpp"
#include "formats/text/bad_records.hpp"

namespace faro::tool {

/// All of `sort`'s options that say what its result is. `check` shares them.
struct SortRules {
  OrderOptions order;
  FormatOptions format;
  BadRecords bad_records;

  /// They change this object, which must outlive them.
  [[nodiscard]] Options options() {
    return order.options() + format.options() + Options{format.null_option(), format.decimal_comma_option()} +
           Options{skip_bad_option(bad_records)};
  }
};

/// Files, and the order that their records should have.
class OrderedInput {
 public:
  /// Collective. `name` is for messages.
  OrderedInput(Context& context, const Paths& paths, std::string name, const SortRules& rules);
  OrderedInput(Input input, const SortRules& rules);

  [[nodiscard]] const Dataset<Record>& all_records() const { return records_; }
  /// Without those that --skip-bad skips.
  [[nodiscard]] Dataset<Record> good_records() const;
  [[nodiscard]] Dataset<Record> sorted() const;
  /// An action. It says which record is the first to be out of order.
  [[nodiscard]] std::optional<std::string> first_disorder() const;

 private:
  struct KeyOf {
    RecordOrder order;
    BadRecords bad_records;

    void operator()(const Record& record, KeyWriter& key) const {
      bad_records.accepts(record, [&] { order.write_key(record, key); });
    }
  };

  Dataset<Record> records_;
  KeyOf key_of_;
  SortOptions options_;
};

}  // namespace faro::tool
