#include "formats/json/canonical_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <forward_list>
#include <vector>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "faro/record.hpp"
#include "formats/json/json_syntax.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

/// A number whose point is further than this from its first digit gets an exponent.
constexpr std::int64_t kMostPlainDigits = 40;
constexpr std::size_t kMostGrowthBytes = 256 * kKiB;
constexpr std::size_t kMostOpenMembers = 32768;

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

/// Finds where the values inside one JSON value end. An object's members are passed over to be sorted, and then again
/// for each object around them. So the ends of enough containers are kept that no later pass reads more than a little.
class ValueEnds {
 public:
  explicit ValueEnds(std::string_view value) {
    if (value.size() < kMostRereadBytes) return;
    JsonScanner json(value);
    note_ends(json);
    std::ranges::sort(known_, {}, start_of);
  }

  /// As JsonScanner::take_value().
  std::string_view take_value(JsonScanner& json) const {
    if (known_.empty() || !is_opener(json.peek())) return json.take_value();
    const char* const start = json.position();
    if (const auto known = std::ranges::lower_bound(known_, start, {}, start_of);
        known != known_.end() && known->data() == start) {
      json.skip_to(start + known->size());
    } else {
      json.take_children([&](std::string_view) { take_value(json); });
    }
    return {start, json.position()};
  }

 private:
  /// One end is kept for this many bytes at most, which is a sixteenth of the value's size.
  static constexpr std::size_t kMostRereadBytes = 256;

  static bool is_opener(char byte) { return byte == '{' || byte == '['; }
  static const char* start_of(std::string_view value) { return value.data(); }

  /// Takes a value. Returns how many of its bytes a later pass skips.
  std::size_t note_ends(JsonScanner& json) {
    if (!is_opener(json.peek())) {
      json.take_value();
      return 0;
    }
    const char* const start = json.position();
    std::size_t skipped = 0;
    json.take_children([&](std::string_view) { skipped += note_ends(json); });
    const std::string_view value(start, json.position());
    if (value.size() - skipped < kMostRereadBytes) return skipped;
    known_.push_back(value);
    return value.size();
  }

  std::vector<std::string_view> known_;
};

/// What it needs beyond the value's own size is bounded, since the pool does not know of it.
class Respeller {
 public:
  Respeller(std::string_view value, std::string& out) : ends_(value), out_(out) {}

  void append_value(JsonScanner& json) {
    const char first = json.peek();
    if (first == '[') return append_array(json);
    if (first == '{') return append_object(json);
    const std::string_view value = json.take_value();
    if (is_plainly_canonical(value)) {
      out_ += value;
    } else if (first == '"') {
      append_string(value, out_);
    } else {
      const std::size_t start = out_.size();
      append_number(value, out_);
      growth_bytes_ += std::max(out_.size() - start, value.size()) - value.size();
      if (growth_bytes_ > kMostGrowthBytes) {
        throw BadRecord(
            fmt::format("a key's numbers may add {} to it when they are written without exponents, and "
                        "these add more",
                        describe_size(kMostGrowthBytes)));
      }
    }
  }

 private:
  struct Member {
    std::string_view name;
    std::string_view value;
  };

  void append_array(JsonScanner& json) {
    const std::size_t start = out_.size();
    out_ += '[';
    json.take_children([&](std::string_view) {
      if (out_.size() != start + 1) out_ += ',';
      append_value(json);
    });
    out_ += ']';
  }

  /// Of members that share a name, the last counts.
  void append_object(JsonScanner& json) {
    std::vector<Member> members;
    std::forward_list<std::string> respelt_names;
    json.take_children([&](std::string_view name) {
      if (++open_members_ > kMostOpenMembers) {
        throw BadRecord(fmt::format("an object in a key has more than {} members", kMostOpenMembers));
      }
      if (!is_plainly_canonical(name)) {
        append_string(name, respelt_names.emplace_front());
        name = respelt_names.front();
      }
      members.push_back({name, ends_.take_value(json)});
    });
    std::ranges::sort(members, {}, [](const Member& member) { return std::pair(member.name, member.value.data()); });

    out_ += '{';
    for (std::size_t index = 0; index < members.size(); ++index) {
      const bool is_last = index + 1 == members.size();
      if (!is_last && members[index].name == members[index + 1].name) continue;
      out_.append(members[index].name) += ':';
      JsonScanner value(members[index].value);
      append_value(value);
      if (!is_last) out_ += ',';
    }
    out_ += '}';
    open_members_ -= members.size();
  }

  const ValueEnds ends_;
  std::string& out_;
  std::size_t growth_bytes_ = 0;
  /// Of the object that is being written, and those around it.
  std::size_t open_members_ = 0;
};

}  // namespace

bool is_plainly_canonical(std::string_view value) {
  const char first = value.front();
  if (first == '"') return value.find('\\') == std::string_view::npos;
  // A word: true, false, null, NaN or Infinity.
  if (first == 't' || first == 'f' || first == 'n' || first == 'N' || value.back() == 'y') return true;
  const auto is_of_integer = [](char byte) { return byte == '-' || (byte >= '0' && byte <= '9'); };
  return value.size() <= kMostPlainDigits && value != "-0" && std::ranges::all_of(value, is_of_integer);
}

void append_canonical_json(std::string_view value, std::string& out) {
  JsonScanner json(value);
  // Growing would hold a large value twice.
  out.reserve(out.size() + value.size() + (value.size() > kMostGrowthBytes ? 2 * kMostGrowthBytes : 0));
  Respeller(value, out).append_value(json);
}

}  // namespace faro::detail
