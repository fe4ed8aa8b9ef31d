#include "cli/input.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

#include "cli/command_line.hpp"

namespace faro::tool {
namespace {

constexpr std::size_t kMostFieldNumber = std::numeric_limits<int>::max();
constexpr std::size_t kMostFieldsInRange = 16384;

bool is_field_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_field_range(std::string_view text) {
  const std::size_t dash = text.find('-');
  return dash != std::string_view::npos && is_field_number(text.substr(0, dash)) &&
         (dash + 1 == text.size() || is_field_number(text.substr(dash + 1)));
}

/// A quoted name in a JSON path may hold a comma.
std::vector<std::string_view> split_list(std::string_view list, bool has_quotes) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (is_quoted && list[at] == '\\') {
      ++at;
    } else if (list[at] == '"' && has_quotes) {
      is_quoted = !is_quoted;
    } else if (list[at] == ',' && !is_quoted) {
      parts.push_back(list.substr(start, at - start));
      start = at + 1;
    }
  }
  parts.push_back(list.substr(start));
  return parts;
}

bool has_name(std::string_view list) {
  return !std::ranges::all_of(split_list(list, false), [](std::string_view part) {
    return part.empty() || is_field_number(part) || is_field_range(part);
  });
}

FormatOptions completed(FormatOptions options, const Context& context, const Paths& paths,
                        const std::vector<std::string>& fields) {
  if (!options.leaves_format_open() || std::ranges::none_of(fields, has_name)) return options;
  if (const std::optional<Format> named = context.format_named_by(paths)) options.complete_from(*named);
  return options;
}

}  // namespace

Input::Input(const Context& context, const Paths& paths, std::string name, FormatOptions options,
             FormatOptions::Plain plain, const std::vector<std::string>& fields, BadRecords bad_records)
    : name_(std::move(name)),
      options_(completed(std::move(options), context, paths, fields)),
      kind_(options_.format(plain).kind),
      records_(context.read_records(paths, options_.format(plain))),
      bad_records_(bad_records) {}

const Columns& Input::columns() {
  if (!columns_) columns_ = records_.columns();
  return *columns_;
}

Field Input::field(std::string_view text) {
  if (text.empty()) refuse("a field is missing: give its number or its name");
  if (text == "0") refuse("there is no field 0: fields count from 1");
  if (!is_field_number(text) && !options_.has_names()) {
    refuse("'{}' is a field's name, and names need --header, --csv or --jsonl, or a file named *.csv, *.tsv or *.jsonl",
           text);
  }
  Field field =
      columns().resolve(is_field_number(text) ? Field(parse_number(text, 1, kMostFieldNumber) - 1) : Field(text));
  if (kind_ != Format::Kind::kJsonl) return field;
  require_in_some_record(field);
  return field.or_null();
}

std::vector<Field> Input::fields(std::string_view list) {
  const std::vector<std::string_view> parts = split_list(list, kind_ == Format::Kind::kJsonl);
  std::vector<Field> fields;
  try {
    for (const std::string_view part : parts) {
      is_field_range(part) && !is_column(part) ? add_range(part, fields) : fields.push_back(field(part));
    }
  } catch (const Error& error) {
    // A list whose parts are no columns may be one column's name, with its commas.
    if (error.kind() != ErrorKind::kBadUsage || !columns_ || !is_column(list)) throw;
    return {columns().resolve(list)};
  }
  return fields;
}

bool Input::is_column(std::string_view text) { return std::ranges::count(columns().names(), text) != 0; }

void Input::add_range(std::string_view range, std::vector<Field>& fields) {
  const std::size_t dash = range.find('-');
  const std::size_t first = parse_number(range.substr(0, dash), 1, kMostFieldNumber);
  const std::size_t last = range.ends_with('-') ? std::max(columns().count(), first)
                                                : parse_number(range.substr(dash + 1), 1, kMostFieldNumber);
  if (last < first) refuse("the range of fields {} ends before it starts", range);
  if (last - first >= kMostFieldsInRange) refuse("the range {} has over {} fields", range, kMostFieldsInRange);
  if (range.ends_with('-') && !columns().header()) require_no_wider(range, last);
  for (std::size_t number = first; number <= last; ++number) fields.push_back(field(std::to_string(number)));
}

bool Input::has_record(const std::function<bool(const Record&)>& holds) const {
  return records_.any_of([holds, bad_records = bad_records_](const Record& record) {
    bool is_found = false;
    return bad_records.accepts(record, [&] { is_found = holds(record); }) && is_found;
  });
}

/// Without a header, only the first record says where an open range ends.
void Input::require_no_wider(std::string_view range, std::size_t fields) {
  if (has_record([fields](const Record& record) { return record.field_count() > fields; }))
    refuse("the range {} has no one end, since some records of {} have more fields than the first: give its last field",
           range, name_);
}

/// A misspelt path would otherwise be null in every record.
void Input::require_in_some_record(const Field& field) {
  if (columns().first_lines().empty() || std::ranges::count(found_paths_, field.label()) != 0) return;
  if (!has_record([field](const Record& record) { return record.find(field).has_value(); }))
    refuse("no record of {} has the field {}: the first is {}", name_, field.label(),
           excerpt(columns().first_lines().front()));
  found_paths_.push_back(field.label());
}

RecordKey Input::key(std::string_view list, const detail::Warn& warn) {
  std::vector<Field> named = fields(list);
  if (kind_ != Format::Kind::kFixed) return {std::move(named), format(), value_rules(), warn};
  if (list != "1") refuse("a record of --fixed has only the field 1, which is its KEY");
  return RecordKey::first_bytes(options_.fixed_key_bytes());
}

std::string name_of_inputs(const std::vector<std::string>& paths) { return detail::InputPaths{paths}.name(); }

}  // namespace faro::tool
