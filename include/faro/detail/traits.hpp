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

template <class T, std::size_t... Index>
constexpr bool accepts_fields(std::index_sequence<Index...>) {
  return requires { T{(static_cast<void>(Index), AnyField{})...}; };
}

/// An aggregate with at least `Count` fields.
template <class T, std::size_t Count>
concept HasFields = std::is_aggregate_v<T> && accepts_fields<T>(std::make_index_sequence<Count>{});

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
