// Decides how a type is stored, and whether it can be.
#pragma once

#include <array>
#include <bit>
#include <boost/serialization/level.hpp>
#include <boost/serialization/serialization.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "faro/detail/key_codec.hpp"
#include "faro/detail/traits.hpp"
#include "faro/record.hpp"

namespace faro {

/// Specialise it as true for a trivially copyable type that holds no pointer, where faro cannot see that: a union, or a
/// class that has one among its private fields.
template <class T>
inline constexpr bool kHasNoPointers = false;

}  // namespace faro

namespace faro::detail {

class OutputArchive;

// serialize() is often private, so look for the name: it is ambiguous here exactly when T has it too.
struct WithSerialize {
  int serialize;
};
template <class T>
struct SerializeProbe : T, WithSerialize {};

template <class T>
concept Derivable = std::is_class_v<T> && !std::is_final_v<T>;

template <class T>
concept MemberSerialize = (Derivable<T> && !requires { &SerializeProbe<T>::serialize; }) ||
                          (std::is_final_v<T> && requires(T & value, OutputArchive& out) { value.serialize(out, 0U); });

namespace free_serialize {

// As general as Boost's own fallback, so that a call is ambiguous unless T has an overload of its own.
template <class Archive, class T>
void serialize(Archive&, T&, unsigned);

template <class T>
concept Found = requires(OutputArchive& out, T& value, boost::serialization::version_type version) {
  serialize(out, value, version);
};

}  // namespace free_serialize

template <class T>
concept Container = !Text<T> && requires(T & container) {
  typename T::value_type;
  container.begin();
  container.clear();
  container.get_allocator();
};

/// Whether the standard library or Boost defines T. Only the compiler's name for a function tells a type's namespace.
template <class T>
constexpr bool is_library_type() {
  constexpr std::string_view kSignature = __PRETTY_FUNCTION__;
  constexpr std::string_view kName = kSignature.substr(kSignature.find("T = ") + 4);
  return kName.starts_with("std::") || kName.starts_with("boost::");
}

template <class Member, class Class>
Class* declaring_class(Member Class::*);

template <class T>
using AllocatorOwner = std::remove_pointer_t<decltype(detail::declaring_class(&T::get_allocator))>;

/// A class that is derived from a library's container, and has no field of its own.
template <class T>
concept RenamedContainer = Container<T> && is_library_type<AllocatorOwner<T>>() &&
                           sizeof(T) == sizeof(AllocatorOwner<T>);

template <class T>
concept SmartPointer =
    kIsInstance<T, std::shared_ptr> || kIsInstance<T, std::unique_ptr> || kIsInstance<T, std::weak_ptr>;

template <class T>
concept Borrowed = std::is_pointer_v<T> || std::is_member_pointer_v<T> || std::ranges::enable_borrowed_range<T> ||
    kIsInstance<T, std::reference_wrapper>;

template <class T>
concept BoostPrimitive = (boost::serialization::implementation_level<T>::value == boost::serialization::primitive_type);

enum class Storage { kNone, kBits, kText, kRecord, kOptional, kTuple, kArray, kContainer, kFields, kSerialize, kBoost };

template <class T>
constexpr bool borrows();

template <class T>
constexpr bool cast_zeros_to() {
  [[maybe_unused]] const T value = std::bit_cast<T>(std::array<unsigned char, sizeof(T)>{});
  return true;
}

/// A bit_cast is a constant expression only if the type has no pointer, reference or union, at any depth and however
/// private. Clang also rules out bit-fields, and the built-in type behind std::complex.
template <class T>
concept CastsAsConstant = requires {
  typename std::bool_constant<cast_zeros_to<T>()>;
};

/// GCC does not look into arrays for that rule, at least in version 12.
#ifdef __clang__
constexpr bool kCastSeesIntoArrays = true;
#else
constexpr bool kCastSeesIntoArrays = false;
#endif

template <class T>
concept Complex = is_library_type<T>() && requires(const T& number) {
  number.imag();
};

template <class T>
concept SurelyNoPointers = kHasNoPointers<T> || sizeof(T) < sizeof(void*) || BoostPrimitive<T> || Complex<T> ||
                           (CastsAsConstant<T> &&
                            (kCastSeesIntoArrays || alignof(T) < alignof(void*) || is_library_type<T>()));

/// As AnyField, but fits only a field that borrows.
struct BorrowingField {
  template <class T, std::enable_if_t<borrows<T>(), int> = 0>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

/// Each element of a C array counts as a field, so the search needs an end.
constexpr std::size_t kMostFieldsSearched = 32;

template <class T, class... Before>
constexpr bool has_borrowing_field() {
  if constexpr (requires { T{Before{}..., BorrowingField{}}; }) {
    return true;
  } else if constexpr (sizeof...(Before) < kMostFieldsSearched && requires { T{Before{}..., AnyField{}}; }) {
    return has_borrowing_field<T, Before..., AnyField>();
  } else {
    return false;
  }
}

/// The same, with braces round each field before it, so that an array counts as one however long it is. A field beyond
/// the search may borrow.
template <class T, class... Before>
constexpr bool has_borrowing_field_after_arrays() {
  if constexpr (requires { T{{Before{}}..., BorrowingField{}}; }) {
    return true;
  } else if constexpr (!requires { T{{Before{}}..., {AnyField{}}}; }) {
    return false;
  } else if constexpr (sizeof...(Before) < kMostFieldsSearched) {
    return has_borrowing_field_after_arrays<T, Before..., AnyField>();
  } else {
    return !CastsAsConstant<T>;
  }
}

/// The fields of a key that is not a tuple, as a std::tie.
template <KeyStruct T>
auto fields_of(const T& key) {
  return key.faro_key();
}
template <class K>
auto fields_of(const Descending<K>& key) {
  return std::tie(key.key);
}

template <class T>
using FieldsOf = decltype(detail::fields_of(std::declval<const T&>()));

/// A key that ties every field that it has, so that storing those loses nothing.
template <class T>
concept WholeKey = kTiesAllFields<T, FieldsOf<T>>;

template <class T>
constexpr Storage storage_of() {
  if constexpr (Borrowed<T>) {
    return Storage::kNone;
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    return Storage::kBits;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Storage::kText;
  } else if constexpr (std::is_same_v<T, Record>) {
    return Storage::kRecord;
  } else if constexpr (SmartPointer<T>) {
    return Storage::kBoost;
  } else if constexpr (Optional<T>) {
    return Storage::kOptional;
  } else if constexpr (Tuple<T>) {
    return Storage::kTuple;
  } else if constexpr (kIsArray<T> || std::is_array_v<T>) {
    return Storage::kArray;
  } else if constexpr (MemberSerialize<T>) {
    return Storage::kSerialize;
  } else if constexpr (Container<T> && is_library_type<T>()) {
    // Boost's headers have a serialize() for these, but the bytes must not depend on what a program includes.
    return Storage::kContainer;
  } else if constexpr (free_serialize::Found<T>) {
    return Storage::kSerialize;
  } else if constexpr (RenamedContainer<T>) {
    return Storage::kContainer;
  } else if constexpr (std::is_trivially_copyable_v<T> || BoostPrimitive<T>) {
    return Storage::kBits;
  } else if constexpr (WholeKey<T>) {
    return Storage::kFields;
  } else {
    return Storage::kNone;
  }
}

template <class T>
inline constexpr Storage kStorage = storage_of<T>();

/// A container with a free serialize(). A file may hold it in either form: as what that writes, or as its elements.
template <class T>
concept SerializedContainer = (kStorage<T> == Storage::kSerialize) && Container<T> && !MemberSerialize<T>;

/// A container's element as it is read: a map's key is not const until it is inserted.
template <class T>
struct Mutable {
  using Type = T;
};
template <class K, class V>
struct Mutable<std::pair<const K, V>> {
  using Type = std::pair<K, V>;
};

template <class T>
using ElementIn = typename Mutable<std::remove_cvref_t<decltype(*std::begin(std::declval<const T&>()))>>::Type;

template <class T>
constexpr bool is_value() {
  if constexpr (kStorage<T> == Storage::kOptional) {
    return is_value<typename T::value_type>();
  } else if constexpr (kStorage<T> == Storage::kTuple) {
    return std::is_default_constructible_v<T> &&
           all_elements<T>([]<class Element>(std::type_identity<Element>) { return is_value<Element>(); });
  } else if constexpr (kStorage<T> == Storage::kArray || kStorage<T> == Storage::kContainer) {
    return is_value<ElementIn<T>>();
  } else if constexpr (kStorage<T> == Storage::kFields) {
    return all_elements<FieldsOf<T>>([]<class Element>(std::type_identity<Element>) { return is_value<Element>(); });
  } else {
    return kStorage<T> != Storage::kNone && std::is_default_constructible_v<T> && !borrows<T>();
  }
}

/// Whether every value of T is stored as the same number of bytes, with no archive. Such a combiner updates in place.
template <class T>
constexpr bool is_flat() {
  if constexpr (kStorage<T> == Storage::kTuple) {
    return all_elements<T>([]<class Element>(std::type_identity<Element>) { return is_flat<Element>(); });
  } else if constexpr (kStorage<T> == Storage::kArray) {
    return kStorage<ElementIn<T>> == Storage::kBits;
  } else {
    return kStorage<T> == Storage::kBits;
  }
}

template <class T>
concept Flat = is_flat<T>();

template <Flat T>
constexpr std::size_t flat_size() {
  if constexpr (Tuple<T>) {
    std::size_t size = 0;
    all_elements<T>([&]<class Element>(std::type_identity<Element>) {
      size += flat_size<Element>();
      return true;
    });
    return size;
  } else {
    return std::is_empty_v<T> ? 0 : sizeof(T);
  }
}

/// Whether T holds an address that would dangle if it were kept past the call that made it.
template <class T>
constexpr bool borrows() {
  if constexpr (Tuple<T>) {
    return !all_elements<T>([]<class Element>(std::type_identity<Element>) { return !borrows<Element>(); });
  } else if constexpr (Optional<T>) {
    return borrows<typename T::value_type>();
  } else if constexpr (kIsInstance<T, std::variant>) {
    return []<class... Choices>(std::variant<Choices...>*) {
      return (borrows<Choices>() || ...);
    }(static_cast<T*>(nullptr));
  } else if constexpr (kStorage<T> == Storage::kArray || kStorage<T> == Storage::kContainer) {
    return borrows<ElementIn<T>>();
  } else if constexpr (kStorage<T> == Storage::kFields) {
    return borrows<FieldsOf<T>>();
  } else if constexpr (kStorage<T> != Storage::kBits || std::is_scalar_v<T>) {
    return Borrowed<T>;
  } else if constexpr (SurelyNoPointers<T>) {
    return false;
  } else if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T>) {
    return has_borrowing_field<T>() || has_borrowing_field_after_arrays<T>();
  } else {
    return true;
  }
}

template <class T>
constexpr void require_value() {
  static_assert(!borrows<T>(),
                "faro cannot store or send a view or a raw pointer, or a struct that holds one: use an owning type, "
                "such as std::string or std::vector. A union may hide a pointer; if this type has none, say so with "
                "`template <> inline constexpr bool faro::kHasNoPointers<Type> = true;`");
  static_assert(borrows<T>() || is_value<T>(),
                "faro cannot store or send this type: give it a default constructor and "
                "`template <class Archive> void serialize(Archive& archive, unsigned) { archive & field...; }`");
}

template <class K, KeyUse Use = KeyUse::kReadBack>
constexpr void require_key() {
  static_assert(is_key<K>(KeyUse::kOrder),
                "this type is not a faro::Key: use integers, floats, enums, strings or a tuple of them, or give the "
                "struct `auto faro_key() const { return std::tie(fields...); }`");
  static_assert(!is_key<K>(KeyUse::kOrder) || is_key<K>(Use),
                "this key is stored, so it must own its parts: use std::string for std::string_view, and give a "
                "struct a default constructor and a faro_key() that returns std::tie of all its fields. If a class "
                "does tie them all, say so in it with `using FaroWholeKey = ItsOwnName;`");
}

}  // namespace faro::detail
