// Encodes keys so that the order of their bytes is their order. docs/formats.md gives the encoding. The partition of
// a key follows from these bytes, so they never change.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "faro/detail/bytes.hpp"
#include "faro/detail/traits.hpp"

namespace faro {

/// What `descending(key)` returns.
template <class K>
struct Descending {
  K key;

  friend bool operator==(const Descending&, const Descending&) = default;
};

namespace detail {

struct KeyWriterAccess;

template <class T>
inline constexpr bool kIsArray = false;
template <class T, std::size_t Size>
inline constexpr bool kIsArray<std::array<T, Size>> = true;

template <class K>
concept KeyStruct = requires(const K& key) {
  key.faro_key();
};

template <class K>
concept KeyFloat = std::is_same_v<K, float> || std::is_same_v<K, double>;

/// The declaration names the class, so that a derived class with more fields does not inherit it.
template <class K>
concept DeclaresWholeKey = std::is_same_v<typename K::FaroWholeKey, K>;

/// Whether `Tie` is a std::tie of every field of K.
template <class K, class Tie>
inline constexpr bool kTiesAllFields = false;
template <class K, class... Fields>
inline constexpr bool kTiesAllFields<K, std::tuple<Fields&...>> = DeclaresWholeKey<K> ||
                                                                  consists_of<K, std::remove_cv_t<Fields>...>();

/// A key that only orders records may hold views. One that is read back must own its parts, and lose none.
enum class KeyUse { kOrder, kReadBack };

template <class K, class Fields>
concept RebuiltFrom = kTiesAllFields<K, Fields> && std::is_default_constructible_v<K>;

template <class K>
constexpr bool is_key(KeyUse use) {
  if constexpr (std::is_integral_v<K> || std::is_enum_v<K> || KeyFloat<K>) {
    return sizeof(K) <= sizeof(std::uint64_t);
  } else if constexpr (Text<K>) {
    return use == KeyUse::kOrder || std::is_same_v<K, std::string>;
  } else if constexpr (Optional<K>) {
    return is_key<typename K::value_type>(use);
  } else if constexpr (kIsInstance<K, Descending>) {
    return is_key<decltype(K::key)>(use);
  } else if constexpr (Tuple<K> || kIsArray<K>) {
    return all_elements<K>([use]<class Element>(std::type_identity<Element>) { return is_key<Element>(use); });
  } else if constexpr (KeyStruct<K>) {
    using Fields = std::remove_cvref_t<decltype(std::declval<const K&>().faro_key())>;
    return is_key<Fields>(use) && (use == KeyUse::kOrder || RebuiltFrom<K, Fields>);
  } else {
    return false;
  }
}

template <class K>
using KeyBits =
    std::conditional_t<sizeof(K) == 1, std::uint8_t,
                       std::conditional_t<sizeof(K) == 2, std::uint16_t,
                                          std::conditional_t<sizeof(K) == 4, std::uint32_t, std::uint64_t>>>;

template <class K>
inline constexpr auto kSignBit = static_cast<KeyBits<K>>(KeyBits<K>{1} << (8 * sizeof(K) - 1));

/// What flips the sign of a signed integer. A plain char is a byte on every machine.
template <class K>
inline constexpr KeyBits<K> kIntegerBias = std::is_signed_v<K> && !std::is_same_v<K, char> ? kSignBit<K> : 0;

template <KeyFloat K>
KeyBits<K> ordered_bits(K number) {
  // NOLINTNEXTLINE(misc-redundant-expression): finds a NaN without <cmath>, which is slow to compile
  if (number != number) return std::numeric_limits<KeyBits<K>>::max();
  if (number == 0) return kSignBit<K>;
  const auto bits = std::bit_cast<KeyBits<K>>(number);
  return number < 0 ? ~bits : bits | kSignBit<K>;
}

/// A zero ends a text, so 0 and 1 inside it become 1 1 and 1 2, which keeps their order.
constexpr std::uint8_t kTextEscape = 1;

/// How many bytes of `text` take two in a key.
[[nodiscard]] std::size_t count_escapes(std::string_view text);
/// Returns the end of the key. It takes the text's size, its escapes, and one byte more.
char* store_ended_text(char* at, std::string_view text);
/// `escaped` is a key without its last zero. Returns the end of the copy.
char* copy_unescaped(char* into, std::string_view escaped);
void write_ended_text(ByteWriter& out, std::string_view text);
void read_ended_text(ByteReader& in, bool inverted, std::string& text);

/// `Last` says that nothing follows, so that a string needs no mark at its end.
template <bool Last, class K>
void write_key(ByteWriter& out, const K& key) {
  if constexpr (std::is_enum_v<K>) {
    write_key<Last>(out, static_cast<std::underlying_type_t<K>>(key));
  } else if constexpr (std::is_integral_v<K>) {
    out.append_bits(swap_bytes(static_cast<KeyBits<K>>(static_cast<KeyBits<K>>(key) ^ kIntegerBias<K>)));
  } else if constexpr (KeyFloat<K>) {
    out.append_bits(swap_bytes(ordered_bits(key)));
  } else if constexpr (Text<K> && Last) {
    out.append(key);
  } else if constexpr (Text<K>) {
    write_ended_text(out, key);
  } else if constexpr (Optional<K>) {
    write_key<false>(out, key.has_value());
    if (key) write_key<Last>(out, *key);
  } else if constexpr (kIsInstance<K, Descending>) {
    const std::size_t start = out.size();
    write_key<false>(out, key.key);
    char* const end = out.data() + out.size();
    for (char* at = out.data() + start; at != end; ++at) *at = static_cast<char>(~*at);
  } else if constexpr (Tuple<K> || kIsArray<K>) {
    for_each_element(key, [&](const auto& field, auto last) { write_key<(Last && last)>(out, field); });
  } else {
    write_key<Last>(out, key.faro_key());
  }
}

template <class K, bool Inverted>
KeyBits<K> read_key_bits(ByteReader& in) {
  const auto bits = swap_bytes(in.take_bits<KeyBits<K>>());
  return Inverted ? static_cast<KeyBits<K>>(~bits) : bits;
}

template <bool Last, bool Inverted = false, class K>
void read_key(ByteReader& in, K& key) {
  if constexpr (std::is_enum_v<K>) {
    std::underlying_type_t<K> number{};
    read_key<Last, Inverted>(in, number);
    key = static_cast<K>(number);
  } else if constexpr (std::is_integral_v<K>) {
    key = static_cast<K>(read_key_bits<K, Inverted>(in) ^ kIntegerBias<K>);
  } else if constexpr (KeyFloat<K>) {
    const KeyBits<K> bits = read_key_bits<K, Inverted>(in);
    key = std::bit_cast<K>((bits & kSignBit<K>) != 0 ? bits ^ kSignBit<K> : ~bits);
  } else if constexpr (Text<K> && Last) {
    replace_text(key, in.take(in.rest().size()));
  } else if constexpr (Text<K>) {
    read_ended_text(in, Inverted, key);
  } else if constexpr (Optional<K>) {
    key.reset();
    if (read_key_bits<bool, Inverted>(in) != 0) read_key<Last, Inverted>(in, key.emplace());
  } else if constexpr (kIsInstance<K, Descending>) {
    read_key<false, !Inverted>(in, key.key);
  } else if constexpr (Tuple<K> || kIsArray<K>) {
    for_each_element(key, [&](auto& field, auto last) { read_key<(Last && last), Inverted>(in, field); });
  } else {
    // faro_key() is const, but it ties the fields of an object that is not.
    for_each_element(key.faro_key(), [&]<class Field>(const Field& field, auto last) {
      read_key<(Last && last), Inverted>(in, const_cast<Field&>(field));
    });
  }
}

}  // namespace detail
}  // namespace faro
