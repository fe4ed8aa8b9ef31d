#include "formats/json/json_syntax.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "faro/detail/bytes.hpp"
#include "faro/record.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";
/// The length of `\u00e9`.
constexpr std::size_t kUnitBytes = 6;

/// It is above every unit, wherever in one it stands.
constexpr std::uint32_t kNoHexDigit = 0x10000;
constexpr std::array<std::uint32_t, 256> kHexValues = [] {
  std::array<std::uint32_t, 256> values{};
  values.fill(kNoHexDigit);
  for (std::uint32_t value = 0; value < 10; ++value) values['0' + value] = value;
  for (std::uint32_t value = 0; value < 6; ++value) values['a' + value] = values['A' + value] = 10 + value;
  return values;
}();

/// The first quote, backslash or control character, found eight bytes at a time.
const char* find_string_stop(const char* at, const char* end) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const auto below = [](std::uint64_t word, std::uint64_t limit) { return (word - kOnes * limit) & ~word; };
  for (; end - at >= 8; at += 8) {
    const auto word = load<std::uint64_t>(at);
    const std::uint64_t stops =
        (below(word ^ (kOnes * '"'), 1) | below(word ^ (kOnes * '\\'), 1) | below(word, ' ')) & (kOnes * 0x80);
    if (stops != 0) return at + std::countr_zero(stops) / 8;
  }
  while (at != end && *at != '"' && *at != '\\' && static_cast<unsigned char>(*at) >= ' ') ++at;
  return at;
}

/// The UTF-16 unit whose escape starts `text`.
std::optional<std::uint32_t> escaped_unit(std::string_view text) {
  if (text.size() < kUnitBytes || !text.starts_with("\\u")) return std::nullopt;
  const auto digit = [&](std::size_t at) { return kHexValues[static_cast<unsigned char>(text[at])]; };
  const std::uint32_t unit = digit(2) << 12 | digit(3) << 8 | digit(4) << 4 | digit(5);
  return unit < kNoHexDigit ? std::optional(unit) : std::nullopt;
}

/// Half of a surrogate pair on its own stays a code point, so that it equals only itself.
std::uint32_t take_code_point(std::string_view& text) {
  const std::uint32_t high = escaped_unit(text).value_or(0);
  text.remove_prefix(kUnitBytes);
  const std::uint32_t low = escaped_unit(text).value_or(0);
  if ((high & 0xFC00) != 0xD800 || (low & 0xFC00) != 0xDC00) return high;
  text.remove_prefix(kUnitBytes);
  return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

char* store_utf8(std::uint32_t code, char* into) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const std::uint32_t lead = trailing == 0 ? 0 : 0xFF80U >> trailing;
  *into++ = static_cast<char>(lead | code >> (6 * trailing));
  for (int left = trailing - 1; left >= 0; --left) *into++ = static_cast<char>(0x80 | (code >> (6 * left) & 0x3F));
  return into;
}

}  // namespace

std::string_view JsonScanner::take_value() {
  const char first = peek();
  const char* const start = at_;
  switch (first) {
    case '"':
      skip_string();
      break;
    case '{':
    case '[':
      skip_children();
      break;
    case 't':
      skip_word("true");
      break;
    case 'f':
      skip_word("false");
      break;
    case 'n':
      skip_word("null");
      break;
    case 'N':
      skip_word("NaN");
      break;
    default:
      if (first != '-' && first != 'I' && !is_digit(first)) refuse("a value");
      skip_number();
  }
  return {start, at_};
}

void JsonScanner::expect_end() {
  peek();
  if (at_ != end_) refuse("a new line");
}

std::string_view JsonScanner::take_name() {
  if (peek() != '"') refuse("a name in quotes");
  const char* const start = at_;
  skip_string();
  const std::string_view name(start, at_);
  if (!take(':')) refuse("a colon");
  return name;
}

void JsonScanner::skip_children() {
  take_children([this](std::string_view) { take_value(); });
}

void JsonScanner::skip_string() {
  at_ = find_string_stop(at_ + 1, end_);
  if (skip_either('"', '"')) return;
  skip_escapes();
  if (!skip_either('"', '"')) refuse("a closing quote");
}

void JsonScanner::skip_escapes() {
  has_seen_escapes_ = true;
  while (at_ != end_ && *at_ == '\\') {
    // Python escapes every letter of most scripts, so escapes come in long runs.
    const char* at = at_;
    while (escaped_unit({at, end_})) at += kUnitBytes;
    if (at == at_) {
      if (end_ - at < 2 || kEscapeLetters.find(at[1]) == std::string_view::npos)
        refuse("an escape such as \\n or \\u00e9");
      at += 2;
    }
    at_ = find_string_stop(at, end_);
  }
}

void JsonScanner::skip_number() {
  skip_either('-', '-');
  if (at_ != end_ && *at_ == 'I') return skip_word("Infinity");
  if (!skip_either('0', '0')) skip_digits();
  if (skip_either('.', '.')) skip_digits();
  if (skip_either('e', 'E')) {
    skip_either('+', '-');
    skip_digits();
  }
}

void JsonScanner::skip_digits() {
  const char* at = at_;
  while (at != end_ && is_digit(*at)) ++at;
  if (at == at_) refuse("a digit");
  at_ = at;
}

void JsonScanner::skip_word(std::string_view word) {
  if (!std::string_view(at_, end_).starts_with(word)) refuse("a value");
  at_ += word.size();
}

bool JsonScanner::skip_either(char one, char other) {
  if (at_ == end_ || (*at_ != one && *at_ != other)) return false;
  ++at_;
  return true;
}

void JsonScanner::refuse(std::string_view expected) const {
  throw BadRecord(fmt::format("the line is not JSON: byte {} should start {}, but {}", at_ - begin_ + 1, expected,
                              at_ == end_ ? "the line ends" : "is " + excerpt({at_, end_})));
}

void JsonScanner::refuse_depth() {
  throw BadRecord(fmt::format("the JSON is nested past the greatest depth, of {} levels", Format::kDeepestJson));
}

void require_json_object(JsonScanner& json, std::string_view line) {
  if (json.peek() == '{') return;
  json.take_value();
  throw BadRecord(fmt::format("the line {} is no JSON object, so it has no columns", excerpt(line)));
}

FieldType json_type(std::string_view value) {
  switch (value.front()) {
    case '"':
      return FieldType::kString;
    case '[':
      return FieldType::kArray;
    case '{':
      return FieldType::kObject;
    case 'n':
      return FieldType::kNull;
    case 't':
    case 'f':
      return FieldType::kBoolean;
    default:
      return FieldType::kNumber;
  }
}

char* decode_json_string(std::string_view quoted, char* into) {
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  while (true) {
    const std::size_t plain = rest.copy(into, rest.find('\\'));
    into += plain;
    rest.remove_prefix(plain);
    if (rest.empty()) return into;
    if (rest[1] == 'u') {
      into = store_utf8(take_code_point(rest), into);
    } else {
      *into++ = kEscapedBytes[kEscapeLetters.find(rest[1])];
      rest.remove_prefix(2);
    }
  }
}

std::string decode_json_string(std::string_view quoted) {
  std::string decoded(quoted.size(), '\0');
  decoded.resize(static_cast<std::size_t>(decode_json_string(quoted, decoded.data()) - decoded.data()));
  return decoded;
}

}  // namespace faro::detail
