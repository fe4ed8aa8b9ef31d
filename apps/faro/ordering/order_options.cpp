#include "ordering/order_options.hpp"

#include "cli/command_line.hpp"

namespace faro::tool {

Options OrderOptions::options() {
  const auto turns_on = [](bool& flag) { return [&flag](std::string_view) { flag = true; }; };
  return {{'k', "key", "KEYDEF", "sort by this key; repeatable",
           [this](std::string_view text) { keys_.push_back(KeyDefinition::parse(text)); }},
          {'t', "field-separator", "SEP", "split fields at this byte, or '\\t' (default: where blanks start)",
           [this](std::string_view text) {
             const char separator = parse_separator(text);
             if (separator_.value_or(separator) != separator) refuse("two different separators are given");
             separator_ = separator;
           }},
          {'b', "ignore-leading-blanks", "", "ignore blanks at the start of a key",
           [this](std::string_view) { global_.skips_blanks_at_start = global_.skips_blanks_at_end = true; }},
          {'n', "numeric-sort", "", "compare as decimal numbers", turns_on(global_.numeric)},
          {'r', "reverse", "", "reverse the order", turns_on(global_.reverse)},
          {'s', "stable", "", "keep lines with equal keys in input order", turns_on(stable_)},
          {'u', "unique", "", "keep only the first of the lines with equal keys", turns_on(unique_)}};
}

LineOrder OrderOptions::line_order() const {
  LineOrder order{keys_, separator_};
  // With only -r, the last resort is the whole order.
  if (order.keys.empty() && global_ != KeyFlags{.reverse = global_.reverse}) order.keys.emplace_back();
  for (KeyDefinition& key : order.keys) {
    if (key.flags == KeyFlags{}) key.flags = global_;
  }
  if (!order.keys.empty() && (stable_ || unique_)) {
    order.last_resort = LineOrder::LastResort::kNone;
  } else if (global_.reverse) {
    order.last_resort = LineOrder::LastResort::kDescending;
  }
  return order;
}

}  // namespace faro::tool
