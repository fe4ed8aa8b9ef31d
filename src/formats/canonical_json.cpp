#include "formats/canonical_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

#include "base/errors.hpp"
#include "faro/record.hpp"
#include "formats/json_syntax.hpp"
#include "formats/text_rules.hpp"

namespace faro::detail {
namespace {

/// A number whose point is further than this from its first digit gets an exponent.
constexpr std::int64_t kMostPlainDigits = 40;

void append_string(std::string_view quoted, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  // Decoded in place at the end of `out`, so that a large string is not held twice. No escape that is written is
  // longer than the one that it came from, so the writing never overtakes the reading.
  const std::size_t start = out.size();
  out.resize(start + quoted.size());
  char* into = out.data() + start;
  char* const end = out.data() + out.size();
  const char* from = std::copy_backward(into, decode_json_string(quoted, into), end);
  *into++ = '"';
  while (from != end) {
    const char byte = *from++;
    if (byte != '"' && byte != '\\' && static_cast<unsigned char>(byte) >= ' ') {
      *into++ = byte;
    } else if (const std::size_t letter = kEscaped.find(byte); letter != std::string_view::npos) {
      into = fmt::format_to(into, "\\{}", kLetters[letter]);
    } else {
      into = fmt::format_to(into, "\\u{:04x}", static_cast<int>(byte));
    }
  }
  *into++ = '"';
  out.resize(static_cast<std::size_t>(into - out.data()));
}

std::int64_t exponent_of(std::string_view number, std::string_view digits) {
  if (digits.starts_with('+')) digits.remove_prefix(1);
  std::int32_t exponent = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), exponent).ec != std::errc()) {
    throw BadRecord(fmt::format("the exponent of {} is too large", excerpt(number)));
  }
  return exponent;
}

/// The digits of `out` from `start` on, which have no outer zeros, stand for 0.DIGITS times ten to the `point`.
void place_point(std::string& out, std::size_t start, std::int64_t point) {
  const auto digits = static_cast<std::int64_t>(out.size() - start);
  if (point > kMostPlainDigits || point < -kMostPlainDigits) {
    if (digits > 1) out.insert(start + 1, 1, '.');
    out += fmt::format("e{}", point - 1);
  } else if (point >= digits) {
    out.append(static_cast<std::size_t>(point - digits), '0');
  } else if (point > 0) {
    out.insert(start + static_cast<std::size_t>(point), 1, '.');
  } else {
    out.insert(start, static_cast<std::size_t>(2 - point), '0');
    out[start + 1] = '.';
  }
}

void append_number(std::string_view number, std::string& out) {
  const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
  const std::size_t first = mantissa.find_first_not_of("-0.");
  if (first == std::string_view::npos) {
    out += '0';
    return;
  }
  const std::size_t dot = std::min(mantissa.find('.'), mantissa.size());
  std::int64_t point = static_cast<std::int64_t>(dot) - static_cast<std::int64_t>(first) + (first > dot ? 1 : 0);
  if (mantissa.size() != number.size()) point += exponent_of(number, number.substr(mantissa.size() + 1));

  if (number.starts_with('-')) out += '-';
  const std::size_t start = out.size();
  for (const char digit : mantissa.substr(first, mantissa.find_last_not_of("0.") + 1 - first)) {
    if (digit != '.') out += digit;
  }
  place_point(out, start, point);
}

void append_value(JsonScanner& json, std::string& out);

void append_array(JsonScanner& json, std::string& out) {
  const std::size_t start = out.size();
  out += '[';
  json.take_children([&](std::string_view) {
    if (out.size() != start + 1) out += ',';
    append_value(json, out);
  });
  out += ']';
}

/// Of members that share a name, the last counts.
void append_object(JsonScanner& json, std::string& out) {
  struct Member {
    std::uint32_t begin;
    std::uint32_t name_end;
    std::uint32_t end;
  };
  std::string text;
  std::vector<Member> members;
  const auto size = [&] { return static_cast<std::uint32_t>(text.size()); };
  json.take_children([&](std::string_view name) {
    const std::uint32_t begin = size();
    append_string(name, text);
    const std::uint32_t name_end = size();
    append_value(json, text += ':');
    members.push_back({begin, name_end, size()});
  });
  const auto name_of = [&](const Member& member) {
    return std::string_view(text).substr(member.begin, member.name_end - member.begin);
  };
  std::ranges::sort(members, {}, [&](const Member& member) { return std::pair(name_of(member), member.begin); });

  out += '{';
  for (std::size_t index = 0; index < members.size(); ++index) {
    const Member& member = members[index];
    const bool is_last = index + 1 == members.size();
    if (!is_last && name_of(member) == name_of(members[index + 1])) continue;
    out.append(text, member.begin, member.end - member.begin);
    if (!is_last) out += ',';
  }
  out += '}';
}

void append_value(JsonScanner& json, std::string& out) {
  const char first = json.peek();
  if (first == '[') return append_array(json, out);
  if (first == '{') return append_object(json, out);
  const std::string_view value = json.take_value();
  if (is_plainly_canonical(value)) {
    out += value;
  } else if (first == '"') {
    append_string(value, out);
  } else {
    append_number(value, out);
  }
}

}  // namespace

bool is_plainly_canonical(std::string_view value) {
  const char first = value.front();
  if (first == '"') return value.find('\\') == std::string_view::npos;
  if (first == 't' || first == 'f' || first == 'n') return true;
  const auto is_of_integer = [](char byte) { return byte == '-' || (byte >= '0' && byte <= '9'); };
  return value.size() <= kMostPlainDigits && value != "-0" && std::ranges::all_of(value, is_of_integer);
}

void append_canonical_json(std::string_view value, std::string& out) {
  JsonScanner json(value);
  out.reserve(out.size() + value.size());
  append_value(json, out);
}

}  // namespace faro::detail
