// Object files. docs/library.md gives the format, and the type tags, which never change.
#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "faro/detail/input_paths.hpp"
#include "faro/detail/results.hpp"

namespace faro::detail {

/// The type's name in the source, without the scopes and template arguments, which toolchains spell differently.
[[nodiscard]] std::string identifier_of(const std::type_info& type);

template <class T>
std::string name_of() {
  if constexpr (requires { T::faro_name(); }) {
    return std::string(T::faro_name());
  } else {
    return identifier_of(typeid(T));
  }
}

/// `Outer` are the types that enclose T. A container that holds itself has only its name the second time.
template <class T, class... Outer>
std::string shape_of();

template <class T, class... Outer>
std::string shapes_of_elements() {
  std::string shapes;
  all_elements<T>([&]<class Element>(std::type_identity<Element>) {
    shapes += (shapes.empty() ? "" : ",") + shape_of<Element, Outer...>();
    return true;
  });
  return shapes;
}

template <class T, class... Outer>
std::string shape_of() {
  static_assert(kStorage<T> != Storage::kRecord, "a Record is not an object: use write_records and read_records");
  if constexpr ((std::is_same_v<T, Outer> || ...)) {
    return name_of<T>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return "bool";
  } else if constexpr (std::is_same_v<T, char>) {
    return "char";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return (std::is_floating_point_v<T> ? "float"
            : std::is_signed_v<T>       ? "int"
                                        : "uint") +
           std::to_string(8 * sizeof(T));
  } else if constexpr (kStorage<T> == Storage::kText) {
    return "string";
  } else if constexpr (kStorage<T> == Storage::kTuple) {
    return name_of<T>() + '<' + shapes_of_elements<T, Outer...>() + '>';
  } else if constexpr (kStorage<T> == Storage::kFields) {
    return name_of<T>() + '<' + shapes_of_elements<FieldsOf<T>, Outer...>() + '>';
  } else if constexpr (kStorage<T> == Storage::kArray) {
    return "array<" + shape_of<ElementIn<T>, Outer...>() + ',' + std::to_string(sizeof(T) / sizeof(ElementIn<T>)) + '>';
  } else if constexpr (kStorage<T> == Storage::kOptional || kStorage<T> == Storage::kContainer) {
    return name_of<T>() + '<' + shape_of<typename T::value_type, Outer...>() + '>';
  } else if constexpr (SerializedContainer<T>) {
    return name_of<T>() + '<' + shape_of<typename T::value_type, T, Outer...>() + '>';
  } else if constexpr (SmartPointer<T>) {
    return name_of<T>() + '<' + shape_of<std::remove_const_t<typename T::element_type>, Outer...>() + '>';
  } else if constexpr (kStorage<T> == Storage::kBits) {
    return name_of<T>() + ':' + std::to_string(sizeof(T));
  } else {
    return name_of<T>();
  }
}

template <class T>
std::string type_tag() {
  require_value<T>();
  return shape_of<T>();
}

[[nodiscard]] ExchangePtr read_objects(InputPaths paths, std::string type_tag);

/// Writes one partition of `feed`, and returns how many records that was.
std::uint64_t write_sections(const Feed& feed, Task& task, int partition, const std::string& type_tag, ByteWriter& out);

template <class T>
void write_objects(Engine& engine, ProducerPtr<T> node, const std::string& path, const WriteOptions& options) {
  require_argument(options.header.empty(), "an object file has no header line");
  const std::string tag = type_tag<T>();
  write(engine, movable<T>(node), path, options, false,
        [&](Task& task, int partition, std::string_view, ByteWriter& out) {
          return write_sections(*value_feed<T>(node), task, partition, tag, out);
        });
}

}  // namespace faro::detail
