#include "formats/ordering/key_definition.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <limits>

#include "base/ascii.hpp"
#include "base/errors.hpp"

namespace faro::detail {
namespace {

[[noreturn]] void refuse_flag(std::string_view key, char letter) {
  fail(kBadUsage, "bad --key '{}': '{}' is none of the flags {}", key, letter, KeyFlags::kLetters);
}

class KeyParser {
 public:
  explicit KeyParser(std::string_view text) : whole_(text), rest_(text) {}

  KeyDefinition parse() {
    KeyDefinition key;
    key.start.field = take_position("a field number") - 1;
    if (take('.')) key.start.bytes = take_position("a character number") - 1;
    take_flags(key.flags, key.flags.skips_blanks_at_start);
    if (take(',')) {
      key.end = {take_position("a field number") - 1, 0};
      if (take('.')) key.end->bytes = take_number("a character number");
      take_flags(key.flags, key.flags.skips_blanks_at_end);
    }
    if (!rest_.empty()) refuse_flag(whole_, rest_.front());
    return key;
  }

 private:
  bool take(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::size_t take_number(std::string_view what) {
    // One that is too large stays at this, and so lies past the end of every line.
    std::size_t number = std::numeric_limits<std::size_t>::max();
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error == std::errc::invalid_argument) fail(kBadUsage, "bad --key '{}': {} is missing", whole_, what);
    rest_ = {end, rest_.end()};
    return number;
  }

  std::size_t take_position(std::string_view what) {
    const std::size_t number = take_number(what);
    if (number == 0) fail(kBadUsage, "bad --key '{}': {} counts from 1", whole_, what);
    return number;
  }

  void take_flags(KeyFlags& flags, bool& skips_blanks) {
    while (!rest_.empty()) {
      if (take('b')) {
        skips_blanks = true;
      } else if (flags.set(rest_.front())) {
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  std::string_view whole_;
  std::string_view rest_;
};

/// Walks a line's fields.
class FieldCursor {
 public:
  FieldCursor(std::string_view line, std::optional<char> separator)
      : at_(line.begin()), end_(line.end()), separator_(separator) {}

  void skip_fields(std::size_t count) {
    for (; count != 0 && at_ != end_; --count) {
      to_field_end();
      if (separator_ && at_ != end_) ++at_;
    }
  }

  const char* to_field_end() {
    if (separator_) {
      const std::uint64_t separators = kEachByte * static_cast<std::uint8_t>(*separator_);
      skip_words([=](std::uint64_t word) { return bytes_below(word ^ separators, 1); });
      while (at_ != end_ && *at_ != *separator_) ++at_;
    } else {
      skip_blanks();
      skip_words([](std::uint64_t word) { return bytes_below(word, ' ' + 1); });
      while (at_ != end_ && !is_blank(*at_)) ++at_;
    }
    return at_;
  }

  /// A character position may lie past the end of its field, but not of the line.
  const char* to_byte(std::size_t bytes, bool after_blanks) {
    if (after_blanks) skip_blanks();
    return at_ + std::min(bytes, static_cast<std::size_t>(end_ - at_));
  }

 private:
  static constexpr std::uint64_t kEachByte = 0x0101010101010101;

  /// Its lowest bit, if it has any, is in the first byte that is below `limit`.
  static std::uint64_t bytes_below(std::uint64_t word, std::uint8_t limit) {
    return (word - kEachByte * limit) & ~word & kEachByte << 7;
  }

  /// Moves eight bytes at a time to the first that `marks`, so that a field's length costs no mispredicted branch.
  template <class Marks>
  void skip_words(Marks marks) {
    for (std::uint64_t word = 0, marked = 0; marked == 0 && end_ - at_ >= 8; at_ += std::countr_zero(marked) / 8) {
      std::memcpy(&word, at_, sizeof word);
      marked = marks(word);
    }
  }

  void skip_blanks() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
  }

  const char* at_;
  const char* end_;
  std::optional<char> separator_;
};

}  // namespace

std::optional<NamedKey> NamedKey::parse(std::string_view text, bool have_names) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    // A name such as 2024_sales starts with a digit too.
    const auto may_be_position = [](char byte) {
      return is_digit(byte) || byte == '.' || byte == ',' || KeyFlags{}.set(byte);
    };
    const bool is_position = !text.empty() && is_digit(text.front()) && std::ranges::all_of(text, may_be_position);
    return have_names && !is_position ? std::optional(NamedKey{text, {}}) : std::nullopt;
  }
  NamedKey key{text.substr(0, colon), {}};
  for (const char letter : text.substr(colon + 1)) {
    if (key.flags.set(letter)) continue;
    // The colon is part of a name, as in dc:title.
    if (have_names) return NamedKey{text, {}};
    refuse_flag(text, letter);
  }
  return key;
}

KeyDefinition KeyDefinition::parse(std::string_view text) {
  if (!text.empty() && !is_digit(text.front())) {
    fail(kBadUsage,
         "bad --key '{}': it starts with no field number, and names need --header, --csv or --jsonl, or a file named "
         "*.csv, *.tsv or *.jsonl",
         text);
  }
  return KeyParser(text).parse();
}

std::string_view KeyDefinition::find_in(std::string_view line, std::optional<char> separator) const {
  FieldCursor cursor(line, separator);
  cursor.skip_fields(start.field);
  const char* const first = FieldCursor(cursor).to_byte(start.bytes, flags.skips_blanks_at_start);
  if (!end) return {first, line.end()};

  const bool goes_on = end->field >= start.field;
  if (!goes_on) cursor = {line, separator};
  cursor.skip_fields(goes_on ? end->field - start.field : end->field);
  const char* const last =
      end->bytes == 0 ? cursor.to_field_end() : cursor.to_byte(end->bytes, flags.skips_blanks_at_end);
  return {first, std::max(first, last)};
}

}  // namespace faro::detail
