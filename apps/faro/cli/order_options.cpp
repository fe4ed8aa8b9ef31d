#include "cli/order_options.hpp"

#include <array>
#include <utility>

#include "cli/command_line.hpp"

namespace faro::tool {
namespace {

using detail::FieldKey;
using detail::KeyDefinition;
using detail::NamedKey;
using Kind = Format::Kind;

constexpr std::string_view kNoRandomOrder = "`faro shuffle` gives a random order";

}  // namespace

Options OrderOptions::options() {
  const auto flag = [this](char letter, std::string_view name, std::string_view help) {
    return Option{letter, name, "", help, [this, letter](std::string_view) { global_.set(letter); }};
  };
  return {
      {'k', "key", "KEYDEF", "order by this key; repeatable", [this](std::string_view text) { add_key(text); }},
      flag('b', "ignore-leading-blanks", "ignore blanks at the start of a key"),
      flag('d', "dictionary-order", "compare only blanks, letters and digits"),
      flag('f', "ignore-case", "compare a to z as A to Z"),
      flag('g', "general-numeric-sort", "compare as floating-point numbers, such as 1e-3 and inf"),
      flag('h', "human-numeric-sort", "compare as sizes, such as 2K and 1G"),
      flag('i', "ignore-nonprinting", "compare only printable ASCII"),
      flag('M', "month-sort", "compare as months: other text, then JAN to DEC"),
      flag('n', "numeric-sort", "compare as decimal numbers"),
      flag('V', "version-sort", "compare numbers inside text by value: chr2 before chr10"),
      {0, "sort", "WORD", "general-numeric, human-numeric, month, numeric or version",
       [this](std::string_view word) { choose_ordering(word); }},
      flag('r', "reverse", "reverse the order"),
      {'s', "stable", "", "keep records with equal keys in input order", [this](std::string_view) { stable_ = true; }},
      {'u', "unique", "", "only the first of the records with equal keys",
       [this](std::string_view) { unique_ = true; }},
      refused_option('R', "random-sort", "", kNoRandomOrder),
      refused_option(0, "random-source", "FILE", kNoRandomOrder),
      refused_option(0, "debug", "", "faro does not mark the keys in its output")};
}

void OrderOptions::choose_ordering(std::string_view word) {
  constexpr std::array<std::pair<std::string_view, char>, 5> kWords = {
      {{"general-numeric", 'g'}, {"human-numeric", 'h'}, {"month", 'M'}, {"numeric", 'n'}, {"version", 'V'}}};
  for (const auto& [name, letter] : kWords) {
    if (!word.empty() && name.starts_with(word) && global_.set(letter)) return;
  }
  if (word == "random") refuse("not supported: {}", kNoRandomOrder);
  refuse("'{}' is none of general-numeric, human-numeric, month, numeric and version", word);
}

KeyFlags OrderOptions::flags_for(const KeyFlags& own) const {
  const KeyFlags& flags = own == KeyFlags{} ? global_ : own;
  flags.check_compatible();
  return flags;
}

std::vector<std::string> OrderOptions::fields() const {
  std::vector<std::string> fields;
  for (const std::string& text : keys_) {
    if (const std::optional<NamedKey> named = NamedKey::parse(text, true)) fields.emplace_back(named->field);
  }
  return fields;
}

RecordOrder::Key OrderOptions::key_for(std::string_view text, Input& input) const {
  const Kind kind = input.kind();
  if (const std::optional<NamedKey> named = NamedKey::parse(text, input.options().has_names())) {
    return FieldKey(input.field(named->field), flags_for(named->flags), kind == Kind::kJsonl, input.value_rules());
  }
  KeyDefinition positions = KeyDefinition::parse(text);
  if (kind == Kind::kJsonl) refuse("a key of --jsonl is a path, such as .id or .price:n, and '{}' is none", text);
  positions.flags = flags_for(positions.flags);
  if (kind == Kind::kCsv) return FieldKey(positions, input.value_rules());
  if (!input.value_rules().nulls.empty() && positions.flags.reads_number()) {
    refuse("--null needs a key of the form FIELD:FLAGS, such as 2:n; as in GNU sort, '{}' takes any text for zero",
           text);
  }
  if (input.options().splits_at_blanks()) positions.flags.set('b');
  return positions;
}

detail::TableOrder OrderOptions::table_order() const {
  detail::TableOrder order{.is_unique = unique_};
  if (!has_keys()) order.keys.emplace_back("", flags_for({}));
  for (const std::string& text : keys_) {
    if (const std::optional<NamedKey> named = NamedKey::parse(text, true)) {
      order.keys.emplace_back(named->field, flags_for(named->flags));
      continue;
    }
    const KeyDefinition key = KeyDefinition::parse(text);
    if (key.start.bytes != 0 || (key.end && key.end->bytes != 0))
      refuse("a key of Parquet is whole columns, and '{}' counts bytes", text);
    order.keys.emplace_back(
        fmt::format("{}-{}", key.start.field + 1, key.end ? std::to_string(key.end->field + 1) : ""),
        flags_for(key.flags));
  }
  return order;
}

RecordOrder OrderOptions::record_order(Input& input, std::optional<char> default_separator) const {
  const FormatOptions& format_options = input.options();
  const Kind kind = input.kind();
  RecordOrder order;
  order.separator = format_options.gives_separator() ? format_options.separator() : default_separator;
  order.value_rules = input.value_rules();
  order.counts_every_byte = kind == Kind::kLines || kind == Kind::kFixed;
  const bool has_flags = global_ != KeyFlags{.reverse = global_.reverse};
  const bool keeps_ties = stable_ || unique_;

  if (kind == Kind::kFixed) {
    if (has_keys() || has_flags) refuse("--fixed orders by the bytes of its KEY, and takes only -r, -s and -u");
    // The key starts the record, so otherwise the last resort is the whole order.
    const KeyDefinition::Bound key_end{0, format_options.fixed_key_bytes()};
    if (keeps_ties) order.keys.emplace_back(KeyDefinition{{}, key_end, global_});
  } else if (!has_keys() && has_flags) {
    order.keys.push_back(key_for(kind == Kind::kJsonl ? "." : "1", input));
  }
  for (const std::string& text : keys_) order.keys.push_back(key_for(text, input));

  if (!order.keys.empty() && keeps_ties) {
    order.last_resort = RecordOrder::LastResort::kNone;
  } else if (global_.reverse) {
    order.last_resort = RecordOrder::LastResort::kDescending;
  }
  return order;
}

}  // namespace faro::tool
