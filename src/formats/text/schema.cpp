#include "formats/text/schema.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "formats/text/field_parser.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

bool match_exactly(std::string_view left, std::string_view right) { return left == right; }

bool match_loosely(std::string_view left, std::string_view right) {
  return equals_in_any_case(trimmed(left), trimmed(right));
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 100;
  std::string list;
  for (std::size_t index = 0; index < std::min(names.size(), kMostListed); ++index) {
    list += (index == 0 ? "" : ", ") + excerpt(names[index]);
  }
  return names.size() > kMostListed ? fmt::format("{} and {} more", list, names.size() - kMostListed) : list;
}

}  // namespace

Schema::Schema(Format format, Head head) : format_(std::move(format)), head_(std::move(head)) {
  if (!head_.header) return;
  const Schema headless(format_);
  const std::unique_ptr<FieldParser> parser = make_delimited_parser(headless);
  parser->parse(*head_.header);
  names_.reserve(parser->count());
  while (const auto raw = parser->find(names_.size())) names_.emplace_back(parser->decode(*raw));
}

std::size_t Schema::column_named(std::string_view name) const {
  if (!head_.header)
    fail(kBadUsage, "no column is named {}, since the input is read without a header: give --header", excerpt(name));
  for (const auto match : {match_exactly, match_loosely}) {
    const auto answers = [&](const std::string& known) { return match(known, name); };
    const auto first = std::ranges::find_if(names_, answers);
    if (first == names_.end()) continue;
    const auto second = std::find_if(first + 1, names_.end(), answers);
    if (second == names_.end()) return static_cast<std::size_t>(first - names_.begin());
    fail(kBadUsage, "the name {} is ambiguous: column {} is {} and column {} is {}, so give a number", excerpt(name),
         first - names_.begin() + 1, excerpt(*first), second - names_.begin() + 1, excerpt(*second));
  }
  fail(kBadUsage, "no column is named {}: the header has {}{}", excerpt(name), listed(names_), header_hint());
}

std::string Schema::header_hint() const {
  // A spreadsheet pads a title with empty cells, to the width of the table.
  const auto named = std::ranges::count_if(names_, [](const std::string& name) { return !name.empty(); });
  const bool may_be_title = named <= 1 || names_.back().empty();
  const bool is_quoted = format_.kind != Format::Kind::kCsv && names_.back().ends_with('"');
  if (head_.has_names_in_comment)
    return "; if the names are in the comment above it, leave out --comment, and give --skip-lines N for any before "
           "that";
  return (names_.size() == 1 ? separator_hint(format_, names_.front()) : "") +
         (is_quoted ? "; if its quotes are CSV's, give --csv as well as the separator" : "") +
         (may_be_title ? "; if a title stands above the real header, give --skip-lines N" : "");
}

std::uint16_t Schemas::add(Schema schema, std::shared_ptr<const SpooledBytes> comments) {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& known) { return known.comments == comments && *known.schema == schema; });
  if (found != entries_.end()) return static_cast<std::uint16_t>(found - entries_.begin() + 1);
  if (entries_.size() == std::numeric_limits<std::uint16_t>::max()) {
    fail(kBadUsage, "one Context can read at most {} different formats and headers", entries_.size());
  }
  entries_.push_back({std::make_shared<const Schema>(std::move(schema)), std::move(comments)});
  return static_cast<std::uint16_t>(entries_.size());
}

const Schema* Schemas::find(std::uint16_t id) const {
  return id == 0 || id > entries_.size() ? nullptr : entries_[id - 1U].schema.get();
}

}  // namespace faro::detail
