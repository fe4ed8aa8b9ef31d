#include "columns/print_value.hpp"

#include <fmt/compile.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "columns/temporal.hpp"

namespace faro::detail {
namespace {

char* print_text(char* at, std::string_view text) { return std::ranges::copy(text, at).out; }

/// With zeros in front.
char* print_digits(char* at, std::uint64_t number, int digits) {
  for (int place = digits; place-- > 0; number /= 10) at[place] = static_cast<char>('0' + number % 10);
  return at + digits;
}

char* print_exact(char* at, Int128 value, int scale) {
  if (value < 0) *at++ = '-';
  const Uint128 magnitude = value < 0 ? -static_cast<Uint128>(value) : static_cast<Uint128>(value);
  const auto word = static_cast<std::uint64_t>(magnitude);
  char* end =
      word == magnitude ? std::to_chars(at, at + DataType::kMostDigits, word).ptr : fmt::format_to(at, "{}", magnitude);
  if (scale == 0) return end;
  if (const std::ptrdiff_t zeros = scale + 1 - (end - at); zeros > 0) {
    std::copy_backward(at, end, end + zeros);
    std::fill_n(at, zeros, '0');
    end += zeros;
  }
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

/// The shortest text that reads back as the same number. It has a point or an exponent, so it reads back as a double.
template <class Float>
char* print_floating(char* at, Float number) {
  if (std::isnan(number)) return print_text(at, "nan");
  char* const end = fmt::format_to(at, FMT_COMPILE("{}"), number);
  return std::all_of(at + 1, end, is_digit) ? print_text(end, ".0") : end;
}

char* print_date(char* at, std::int64_t days) {
  const std::chrono::year_month_day date = calendar_date(days);
  const int year = static_cast<int>(date.year());
  if (year < 0) *at++ = '-';
  at = print_digits(at, static_cast<std::uint64_t>(std::abs(year)), std::abs(year) > 9999 ? 5 : 4);
  *at = '-';
  at = print_digits(at + 1, static_cast<unsigned>(date.month()), 2);
  *at = '-';
  return print_digits(at + 1, static_cast<unsigned>(date.day()), 2);
}

char* print_time(char* at, std::uint64_t ticks, int scale) {
  const auto unit = static_cast<std::uint64_t>(power_of_ten(scale));
  const std::uint64_t seconds = ticks / unit;
  const std::uint64_t hours = seconds / 3600;
  at = hours < 100 ? print_digits(at, hours, 2) : print_exact(at, hours, 0);
  for (const std::uint64_t part : {seconds / 60 % 60, seconds % 60}) {
    *at = ':';
    at = print_digits(at + 1, part, 2);
  }
  if (ticks == seconds * unit) return at;
  *at = '.';
  at = print_digits(at + 1, ticks - seconds * unit, scale);
  while (at[-1] == '0') --at;
  return at;
}

char* print_timestamp(char* at, std::int64_t ticks, const DataType& type) {
  const std::int64_t day = kSecondsInDay * static_cast<std::int64_t>(power_of_ten(type.scale));
  at = print_date(at, floor_divide(ticks, day));
  *at = ' ';
  at = print_time(at + 1, static_cast<std::uint64_t>(floor_remainder(ticks, day)), type.scale);
  return type.is_utc ? print_text(at, "+00") : at;
}

char* print_interval(char* at, const Interval& interval) {
  const char* const start = at;
  for (const auto& [count, unit] :
       {std::pair(interval.months / 12, "year"), {interval.months % 12, "month"}, {interval.days, "day"}}) {
    if (count != 0) at = fmt::format_to(at, "{} {}{} ", count, unit, count == 1 || count == -1 ? "" : "s");
  }
  if (interval.micros == 0 && at != start) return at - 1;
  if (interval.micros < 0) *at++ = '-';
  const auto micros = static_cast<std::uint64_t>(interval.micros);
  return print_time(at, interval.micros < 0 ? -micros : micros, DataType::kMicroseconds);
}

void print_bytes(std::string_view bytes, std::string_view escape, ByteWriter& out) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char byte : bytes) {
    if (is_printable(byte) && byte != '\\' && byte != '"' && byte != '\'') {
      out.append_bits(byte);
      continue;
    }
    out.append(escape);
    out.append_bits(
        std::array{kHex[static_cast<std::uint8_t>(byte) >> 4U], kHex[static_cast<std::uint8_t>(byte) & 15U]});
  }
}

void print_json_scalar(const Column& column, std::size_t row, ByteWriter& out) {
  const DataType& type = *column.type;
  if (type.id == TypeId::kText) return print_json_string(column.as<std::string_view>()[row], out);
  if (type.is_floating() && !std::isfinite(column.as<double>()[row])) {
    const double number = column.as<double>()[row];
    return out.append(std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
  }
  const bool is_string = type.id > TypeId::kText;
  if (is_string) out.append_bits('"');
  if (type.id == TypeId::kBytes) {
    print_bytes(column.as<std::string_view>()[row], "\\\\x", out);
  } else {
    std::array<char, kMostPrintedBytes> text;
    out.append({text.data(), print_fixed(text.data(), column, row)});
  }
  if (is_string) out.append_bits('"');
}

void print_json_list(const Column& column, std::size_t row, ByteWriter& out) {
  const bool is_map = column.type->id == TypeId::kMap;
  const ListSlot list = column.as<ListSlot>()[row];
  out.append_bits(is_map ? '{' : '[');
  for (std::size_t element = list.offset; element < list.offset + list.size; ++element) {
    if (element != list.offset) out.append_bits(',');
    if (is_map) {
      StringWriter key;
      print_json(column.children->children[0], element, key);
      key.view().starts_with('"') ? out.append(key.view()) : print_json_string(key.view(), out);
      out.append_bits(':');
    }
    print_json(is_map ? column.children->children[1] : *column.children, element, out);
  }
  out.append_bits(is_map ? '}' : ']');
}

}  // namespace

char* print_integer(char* at, std::int64_t number) {
  constexpr std::int64_t kWordLimit = 100'000'000;
  if (number < 0 || number >= kWordLimit) return std::to_chars(at, at + kMostPrintedBytes, number).ptr;
  // The digits are found in one register, by halves, so that no branch depends on how many there are.
  const auto value = static_cast<std::uint64_t>(number);
  std::uint64_t digits = value / 10000 | value % 10000 << 32;
  const std::uint64_t hundreds = (digits * 10486 >> 20) & 0x0000007F0000007F;
  digits = hundreds | (digits - 100 * hundreds) << 16;
  const std::uint64_t tens = (digits * 103 >> 10) & 0x000F000F000F000F;
  digits = tens | (digits - 10 * tens) << 8;
  const auto zeros = static_cast<std::size_t>(std::countr_zero(digits | std::uint64_t{1} << 56)) / 8;
  store(at, (digits | 0x3030303030303030) >> 8 * zeros);
  return at + sizeof digits - zeros;
}

char* print_fixed(char* at, const Column& column, std::size_t row) {
  const DataType& type = *column.type;
  switch (type.id) {
    case TypeId::kBoolean:
      return print_text(at, column.as<std::uint8_t>()[row] != 0 ? "true" : "false");
    case TypeId::kInt64:
      return print_integer(at, column.as<std::int64_t>()[row]);
    case TypeId::kFloat:
      return print_floating(at, static_cast<float>(column.as<double>()[row]));
    case TypeId::kDouble:
      return print_floating(at, column.as<double>()[row]);
    case TypeId::kDate:
      return print_date(at, column.as<std::int64_t>()[row]);
    case TypeId::kTime:
      at = print_time(at, static_cast<std::uint64_t>(column.as<std::int64_t>()[row]), type.scale);
      return type.is_utc ? print_text(at, "+00") : at;
    case TypeId::kTimestamp:
      return print_timestamp(at, column.as<std::int64_t>()[row], type);
    case TypeId::kInterval:
      return print_interval(at, Interval::from_slot(column.as<Int128>()[row]));
    default:
      return print_exact(at, integer_at(column, type.physical(), row), type.scale);
  }
}

Column print_column(const Column& column, Arena& arena) {
  if (column.type->id == TypeId::kText) return column;
  Column texts = Column::make(kTextType, column.size, arena);
  texts.validity = column.validity;
  const bool has_fixed_size = column.type->has_fixed_size();
  ArenaWriter out(arena);
  for (std::size_t row = 0; row < column.size; ++row) {
    std::string_view& text = texts.as<std::string_view>()[row];
    if (!column.is_valid(row)) {
      text = {};
    } else if (has_fixed_size) {
      char* const start = arena.allocate<char>(kMostPrintedBytes);
      text = arena.end_text(start, print_fixed(start, column, row));
    } else {
      column.type->is_nested() ? print_json(column, row, out)
                               : print_bytes(column.as<std::string_view>()[row], "\\x", out);
      text = out.take();
    }
  }
  return texts;
}

void print_json(const Column& column, std::size_t row, ByteWriter& out) {
  if (!column.is_valid(row)) return out.append("null");
  if (!column.type->is_nested()) return print_json_scalar(column, row, out);
  if (column.type->id != TypeId::kStruct) return print_json_list(column, row, out);
  out.append_bits('{');
  for (const Column* child = column.children; const Member& member : column.type->members()) {
    if (child != column.children) out.append_bits(',');
    print_json_string(member.name, out);
    out.append_bits(':');
    print_json(*child++, row, out);
  }
  out.append_bits('}');
}

void print_json_escape(std::string_view& text, ByteWriter& out) {
  constexpr std::string_view kBytes = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
  // In UTF-8's scheme, the surrogates are ED A0 80 to ED BF BF.
  const bool is_surrogate = byte(0) == 0xED && (byte(1) & 0xE0U) == 0xA0 && (byte(2) & 0xC0U) == 0x80;
  if (const std::size_t known = kBytes.find(text.front()); known != std::string_view::npos) {
    out.append_bits(std::array{'\\', kLetters[known]});
  } else if (is_surrogate || byte(0) < ' ') {
    out.append(
        fmt::format("\\u{:04x}", is_surrogate ? 0xD000U | (byte(1) & 0x3FU) << 6U | (byte(2) & 0x3FU) : byte(0)));
  } else {
    out.append_bits(text.front());
  }
  text.remove_prefix(is_surrogate ? 3 : 1);
}

void print_json_string(std::string_view text, ByteWriter& out) {
  const auto is_special = [](unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\' || byte == 0xED; };
  out.append_bits('"');
  while (!text.empty()) {
    const std::string_view plain(text.begin(), std::ranges::find_if(text, is_special));
    out.append(plain);
    text.remove_prefix(plain.size());
    if (!text.empty()) print_json_escape(text, out);
  }
  out.append_bits('"');
}

std::string describe_value(const Column& column, std::size_t row) {
  if (!column.is_valid(row)) return "NULL";
  if (column.type->physical() == Physical::kString) return excerpt(column.as<std::string_view>()[row]);
  if (column.type->is_nested()) {
    StringWriter json;
    print_json(column, row, json);
    return excerpt(json.view());
  }
  std::array<char, kMostPrintedBytes> room;
  const std::string_view text(room.data(), print_fixed(room.data(), column, row));
  return column.type->id < TypeId::kText ? std::string(text) : excerpt(text);
}

void ArenaWriter::make_room(std::size_t bytes) {
  constexpr std::size_t kSpareBytes = 4 * kKiB;
  const std::size_t capacity = std::max(size() + size() / 2, size() + bytes) + kSpareBytes;
  char* const buffer = arena_.allocate<char>(capacity);
  copy_bytes(buffer, {data(), size()});
  use_buffer(buffer, size(), capacity);
}

}  // namespace faro::detail
