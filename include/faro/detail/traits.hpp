#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace faro::detail {

template <class T, template <class...> class Template>
inline constexpr bool kIsInstance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsInstance<Template<Arguments...>, Template> = true;

template <class T>
concept Optional = kIsInstance<T, std::optional>;

template <class T>
concept Pair = kIsInstance<T, std::pair>;

template <class T>
concept Tuple = Pair<T> || kIsInstance<T, std::tuple>;

template <class T>
concept Text = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

template <std::size_t Index, class T>
using ElementOf = std::remove_cvref_t<std::tuple_element_t<Index, T>>;

/// Calls `visit(element, is_last)` for each element of a tuple, with `is_last` as a compile-time constant.
template <class T, class Visit>
constexpr void for_each_element(T&& tuple, Visit&& visit) {
  constexpr std::size_t kCount = std::tuple_size_v<std::remove_cvref_t<T>>;
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (visit(std::get<Index>(tuple), std::bool_constant<Index + 1 == kCount>{}), ...);
  }
  (std::make_index_sequence<kCount>{});
}

/// Whether `test(std::type_identity<Element>)` holds for each element type of a tuple.
template <class T, class Test>
constexpr bool all_elements(Test test) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return (test(std::type_identity<ElementOf<Index, T>>{}) && ...);
  }
  (std::make_index_sequence<std::tuple_size_v<T>>{});
}

/// Stands in for any field of an aggregate.
struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

/// Stands in for a field of one of these types. In an aggregate's braces, it passes into a base class or a nested
/// aggregate of any other type.
template <class... Types>
struct FieldAmong {
  template <class T, std::enable_if_t<(std::is_same_v<T, Types> || ...), int> = 0>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class T, class... Fields>
concept AcceptsFields = requires {
  T{Fields{}...};
};

/// Whether members of these types are all that T holds. C++ can count only the fields of an aggregate. In another
/// class, a field that is left out shows in the size, unless it could hide in padding.
template <class T, class... Fields>
constexpr bool consists_of() {
  using Field = FieldAmong<Fields...>;
  if constexpr ((sizeof(Fields) + ... + 0) == sizeof(T)) {
    return true;
  } else if constexpr (std::is_aggregate_v<T>) {
    return AcceptsFields<T, std::conditional_t<true, Field, Fields>...> &&
           !AcceptsFields<T, std::conditional_t<true, Field, Fields>..., AnyField>;
  } else {
    return false;
  }
}

/// The parts of a keyed dataset's record; void for any other, so that a Dataset's declarations stay well formed.
template <class T>
struct PairParts {
  using Key = void;
  using Value = void;
};
template <class K, class V>
struct PairParts<std::pair<K, V>> {
  using Key = K;
  using Value = V;
};

template <class T>
using KeyOf = typename PairParts<T>::Key;
template <class T>
using ValueOf = typename PairParts<T>::Value;

}  // namespace faro::detail
