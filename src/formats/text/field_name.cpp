#include "formats/text/field_name.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/errors.hpp"
#include "formats/json/json_syntax.hpp"
#include "formats/text/text_rules.hpp"

namespace faro {
namespace {

using detail::PathStep;

/// Each takes its step off the front of `rest`, and is empty if there is none.
std::optional<PathStep> take_quoted_member(std::string_view& rest) {
  std::size_t quote = 1;
  while (quote < rest.size() && rest[quote] != '"') quote += rest[quote] == '\\' ? 2U : 1U;
  try {
    const std::string_view quoted = detail::JsonScanner(rest.substr(0, quote + 1)).take_value();
    rest.remove_prefix(quoted.size());
    return PathStep{detail::decode_json_string(quoted)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<PathStep> take_member(std::string_view& rest) {
  if (rest.starts_with('"')) return take_quoted_member(rest);
  const std::string_view member = rest.substr(0, rest.find_first_of(".["));
  rest.remove_prefix(member.size());
  return member.empty() ? std::nullopt : std::optional(PathStep{std::string(member)});
}

std::optional<PathStep> take_index(std::string_view& rest) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), index);
  rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
  return error == std::errc() ? std::optional(PathStep{"", index}) : std::nullopt;
}

std::optional<std::vector<PathStep>> parse_path(std::string_view rest) {
  if (!rest.starts_with('.')) return std::vector{PathStep{std::string(rest)}};
  const auto take = [&](std::string_view mark) {
    const bool is_there = rest.starts_with(mark);
    if (is_there) rest.remove_prefix(mark.size());
    return is_there;
  };
  std::vector<PathStep> steps;
  if (rest == ".") return steps;
  while (!rest.empty()) {
    std::optional<PathStep> step;
    if (take("[") || take(".[")) {
      step = rest.starts_with('"') ? take_quoted_member(rest) : take_index(rest);
      if (!take("]")) return std::nullopt;
    } else if (take(".")) {
      step = take_member(rest);
    }
    if (!step) return std::nullopt;
    steps.push_back(std::move(*step));
  }
  return steps;
}

}  // namespace

Field::Field(std::string_view name)
    : name_(std::make_shared<const detail::FieldName>(detail::FieldName{std::string(name), parse_path(name)})) {}

Field Field::or_null() const {
  Field field = *this;
  field.absent_is_null_ = true;
  return field;
}

std::string Field::label() const { return name_ ? name_->text : std::to_string(*index_ + 1); }

const std::vector<PathStep>& detail::FieldName::refuse_path() const {
  fail(kBadUsage, "{} is no JSON path: write one as .user.id, .tags[0] or .\"first name\"", excerpt(text));
}

}  // namespace faro
