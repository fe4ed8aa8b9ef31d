// Text is UTF-8, and is counted in code points. A byte that is not valid there passes as it is.
#include <md5.h>
#include <utf8proc.h>

#include "base/ascii.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

using View = std::string_view;

std::int64_t count_characters(View text) { return std::ssize(text) - std::ranges::count_if(text, continues_character); }

/// `text` without its first `count` characters.
View skip_characters(View text, Int128 count) {
  std::size_t at = 0;
  for (; count > 0 && at < text.size(); --count) {
    while (++at < text.size() && continues_character(text[at])) {
    }
  }
  return text.substr(at);
}

View first_characters(View text, Int128 count) {
  return text.substr(0, text.size() - skip_characters(text, count).size());
}

View last_character(View text) {
  std::size_t at = text.size() - 1;
  while (at != 0 && continues_character(text[at])) --at;
  return text.substr(at);
}

/// A start below zero counts from the end, and a length below zero reaches back from the start.
View substring(View text, std::int64_t start, std::int64_t length) {
  Int128 first = start < 0 ? Int128{count_characters(text)} + start : start - 1;
  Int128 end = first + length;
  if (length < 0) std::swap(first, end);
  first = std::max<Int128>(first, 0);
  return first_characters(skip_characters(text, first), end - first);
}

template <bool Upper>
View change_case(View text, Arena& arena) {
  // No character grows by more than a half.
  char* const start = arena.allocate<char>(text.size() + text.size() / 2);
  char* at = start;
  while (!text.empty()) {
    utf8proc_int32_t code = static_cast<unsigned char>(text.front());
    const utf8proc_ssize_t size =
        code < 0x80 ? 0
                    : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    if (size <= 0) {
      const bool changes = is_letter(text.front()) && (text.front() >= 'a') == Upper;
      *at++ = static_cast<char>(text.front() ^ (changes ? 'a' - 'A' : 0));
    } else {
      at += utf8proc_encode_char(Upper ? utf8proc_toupper(code) : utf8proc_tolower(code),
                                 reinterpret_cast<utf8proc_uint8_t*>(at));
    }
    text.remove_prefix(static_cast<std::size_t>(std::max<utf8proc_ssize_t>(size, 1)));
  }
  return arena.end_text(start, at);
}

template <bool Left, bool Right>
Expr bind_trim(Invocation& call) {
  call.supply(1, text_constant(" "));
  return call.plain<View, View, View>([](View text, View characters) {
    while (Left && !text.empty() && characters.find(first_characters(text, 1)) != View::npos)
      text = skip_characters(text, 1);
    while (Right && !text.empty() && characters.find(last_character(text)) != View::npos)
      text.remove_suffix(last_character(text).size());
    return text;
  });
}

/// Calls `visit` with each part of `text`. An empty separator parts every character.
template <class Visit>
void split_text(View text, View separator, const Visit& visit) {
  while (true) {
    const std::size_t end = separator.empty() ? first_characters(text, 1).size() : text.find(separator);
    visit(text.substr(0, end));
    if (end >= text.size()) return;
    text.remove_prefix(end + separator.size());
  }
}

View replace(View text, View old_text, View new_text, Arena& arena) {
  if (old_text.empty() || text.find(old_text) == View::npos) return text;
  std::size_t size = 0;
  split_text(text, old_text, [&](View part) { size += part.size() + new_text.size(); });
  char* const start = arena.allocate<char>(size);
  char* at = start;
  split_text(text, old_text, [&](View part) { at = std::ranges::copy(new_text, std::ranges::copy(part, at).out).out; });
  return arena.end_text(start, at - new_text.size());
}

View split_part(View text, View separator, std::int64_t number) {
  if (number < 0) {
    ++number;
    split_text(text, separator, [&](View) { ++number; });
  }
  View found;
  std::int64_t seen = 0;
  split_text(text, separator, [&](View part) { found = ++seen == number ? part : found; });
  return found;
}

Expr bind_split(Invocation& call) {
  call.expect(0, kTextType);
  call.expect(1, kTextType);
  return call.finish(DataType::list_of(kTextType), [](const Call& rows) {
    return text_lists(rows, [&](std::size_t row, const AddText& add) {
      split_text(rows.arguments[0].as<View>()[row], rows.arguments[1].as<View>()[row], add);
    });
  });
}

/// `||` is null if either side is. The others leave nulls out, and with `Separates` the first argument goes between
/// the rest.
template <bool IsStrict, bool Separates>
Expr bind_concat(Invocation& call) {
  if (IsStrict && call.type(0).is_nested()) call.refuse_types();
  for (Expr& argument : call.arguments) argument = cast(argument, kTextType);
  return call.finish(kTextType, [](const Call& rows) {
    const std::size_t deciding = IsStrict ? rows.arguments.size() : Separates ? 1 : 0;
    const Column result = strict_result({rows.arguments.first(deciding), rows.type, rows.rows, rows.arena});
    const std::span<const Column> parts = rows.arguments.subspan(Separates ? 1 : 0);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const View separator = Separates ? rows.arguments[0].as<View>()[row] : "";
      std::size_t size = 0;
      for (const Column& part : parts) size += part.as<View>()[row].size() + separator.size();
      char* const start = rows.arena.allocate<char>(size);
      char* at = start;
      for (const Column& part : parts) {
        if (!part.is_valid(row) || !result.is_valid(row)) continue;
        at = std::ranges::copy(separator, std::ranges::copy(part.as<View>()[row], at).out).out;
      }
      result.as<View>()[row] = rows.arena.end_text(start, at == start ? at : at - separator.size());
    }
    return result;
  });
}

View repeat(View text, std::int64_t count, Arena& arena) {
  if (text.empty() || count <= 0) return {};
  std::size_t size = 0;
  if (__builtin_mul_overflow(text.size(), count, &size)) throw RowFault{"is too long"};
  char* const start = arena.allocate<char>(size);
  for (char* at = start; at != start + size;) at = std::ranges::copy(text, at).out;
  return {start, size};
}

template <bool Left>
View pad(View text, std::int64_t length, View fill, Arena& arena) {
  const std::int64_t missing = std::max<std::int64_t>(length, 0) - count_characters(text);
  if (missing <= 0) return first_characters(text, length);
  if (count_characters(fill) == 0) throw RowFault{"has nothing to pad with"};
  const View padding = first_characters(repeat(fill, (missing - 1) / count_characters(fill) + 1, arena), missing);
  char* const start = arena.allocate<char>(padding.size() + text.size());
  return {start, std::ranges::copy(Left ? text : padding, std::ranges::copy(Left ? padding : text, start).out).out};
}

template <bool Left>
Expr bind_pad(Invocation& call) {
  call.supply(2, text_constant(" "));
  return call.plain<View, View, std::int64_t, View>(pad<Left>);
}

Expr bind_md5(Invocation& call) {
  if (call.type(0).id != TypeId::kBytes) call.expect(0, kTextType);
  return call.each_row<View, View>(kTextType, [](View text, Arena& arena) {
    char* const digits = arena.allocate<char>(MD5_DIGEST_STRING_LENGTH);
    MD5Data(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), digits);
    return View(digits, MD5_DIGEST_STRING_LENGTH - 1);
  });
}

Expr bind_octet_length(Invocation& call) {
  if (call.type(0).id != TypeId::kBytes) call.expect(0, kTextType);
  return call.each_row<std::int64_t, View>(kBigintType, [](View text) { return text.size(); });
}

Expr bind_length(Invocation& given) {
  if (given.type(0).physical() == Physical::kList) return call("array_length", given.arguments);
  if (given.type(0).id == TypeId::kBytes) return bind_octet_length(given);
  return given.plain<std::int64_t, View>([](View text) { return count_characters(text); });
}

Expr bind_contains(Invocation& given) {
  if (given.type(0).id == TypeId::kList) return call("list_contains", given.arguments);
  return given.plain<std::uint8_t, View, View>([](View text, View part) { return text.find(part) != View::npos; });
}

Expr bind_substring(Invocation& call) {
  call.supply(2, integer_constant(std::numeric_limits<std::int64_t>::max()));
  return call.plain<View, View, std::int64_t, std::int64_t>(substring);
}

std::int64_t position(View text, View part) {
  const std::size_t at = text.find(part);
  return at == View::npos ? 0 : count_characters(text.substr(0, at)) + 1;
}

View left_part(View text, std::int64_t count) {
  return first_characters(text, count < 0 ? count_characters(text) + count : count);
}

View right_part(View text, std::int64_t count) {
  return skip_characters(text, count < 0 ? -Int128{count} : count_characters(text) - count);
}

bool starts_with(View text, View part) { return text.starts_with(part); }
bool ends_with(View text, View part) { return text.ends_with(part); }

}  // namespace

ScalarFunctions text_functions() {
  using Number = std::int64_t;
  constexpr std::size_t kAny = ScalarFunction::kAnyNumber;
  return {
      {"length len char_length character_length", 1, 1, bind_length},
      {"octet_length strlen", 1, 1, bind_octet_length},
      {"lower", 1, 1, [](Invocation& call) { return call.plain<View, View>(change_case<false>); }},
      {"upper", 1, 1, [](Invocation& call) { return call.plain<View, View>(change_case<true>); }},
      {"trim btrim", 1, 2, bind_trim<true, true>},
      {"ltrim", 1, 2, bind_trim<true, false>},
      {"rtrim", 1, 2, bind_trim<false, true>},
      {"substring substr", 2, 3, bind_substring},
      {"left", 2, 2, [](Invocation& call) { return call.plain<View, View, Number>(left_part); }},
      {"right", 2, 2, [](Invocation& call) { return call.plain<View, View, Number>(right_part); }},
      {"lpad", 2, 3, bind_pad<true>},
      {"rpad", 2, 3, bind_pad<false>},
      {"repeat", 2, 2, [](Invocation& call) { return call.plain<View, View, Number>(repeat); }},
      {"replace", 3, 3, [](Invocation& call) { return call.plain<View, View, View, View>(replace); }},
      {"split_part", 3, 3, [](Invocation& call) { return call.plain<View, View, View, Number>(split_part); }},
      {"string_split split string_to_array", 2, 2, bind_split},
      {"starts_with", 2, 2, [](Invocation& call) { return call.plain<std::uint8_t, View, View>(starts_with); }},
      {"ends_with", 2, 2, [](Invocation& call) { return call.plain<std::uint8_t, View, View>(ends_with); }},
      {"contains", 2, 2, bind_contains},
      {"position strpos instr", 2, 2, [](Invocation& call) { return call.plain<Number, View, View>(position); }},
      {"||", 2, 2, bind_concat<true, false>},
      {"concat", 1, kAny, bind_concat<false, false>},
      {"concat_ws", 2, kAny, bind_concat<false, true>},
      {"md5", 1, 1, bind_md5},
  };
}

}  // namespace faro::detail
