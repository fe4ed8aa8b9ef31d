#include "io/partition_names.hpp"

#include <charconv>
#include <climits>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";

std::string with_escapes(std::string_view text, bool escapes_first) {
  constexpr std::string_view kEscaped = "\"#%'*/:=?\\\x7F{[]^";
  std::string name;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_escaped = std::exchange(escapes_first, false) || code < ' ' || kEscaped.find(byte) != kEscaped.npos;
    name += is_escaped ? fmt::format("%{:02X}", code) : std::string(1, byte);
  }
  return name;
}

std::string without_escapes(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    unsigned char code = 0;
    const bool is_escape = name.front() == '%' && name.size() >= 3 &&
                           std::from_chars(name.data() + 1, name.data() + 3, code, 16).ptr == name.data() + 3;
    text += is_escape ? static_cast<char>(code) : name.front();
    name.remove_prefix(is_escape ? 3 : 1);
  }
  return text;
}

}  // namespace

std::string partition_name(std::string_view column, std::optional<std::string_view> value) {
  const std::string_view text = value.value_or("").substr(0, NAME_MAX);
  std::string name = with_escapes(column, column.starts_with('_') || column.starts_with('.')) + '=' +
                     (value ? with_escapes(text, text == kNullValue) : std::string(kNullValue));
  // A commit that replaces the directory first gives its name a prefix.
  if (name.size() > NAME_MAX - 4) {
    fail(kBadData, "{} has the value {}, which is too long for the name of a directory", column,
         excerpt(value.value_or("")));
  }
  return name;
}

std::optional<PartitionName> PartitionName::parse(std::string_view name) {
  const std::size_t sign = name.find('=');
  if (sign == 0 || sign == std::string_view::npos || name.starts_with('_') || name.starts_with('.'))
    return std::nullopt;
  return PartitionName{name.substr(0, sign), name.substr(sign + 1)};
}

std::string PartitionName::column() const { return without_escapes(escaped_column); }

std::optional<std::string> PartitionName::value() const {
  if (escaped_value == kNullValue) return std::nullopt;
  return without_escapes(escaped_value);
}

}  // namespace faro::detail
