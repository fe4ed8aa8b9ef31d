// What a caller's functions are given to read many records, and to give back many.
#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "faro/detail/producer.hpp"

namespace faro {

namespace detail {
struct ValuesAccess;
}  // namespace detail

/// Takes the records that a function produces. It is for that call only.
template <class T>
class Emit {
 public:
  /// Made by faro.
  explicit Emit(detail::Sink<T> sink) : sink_(sink) {}

  void operator()(detail::Ref<T> record) { sink_(record); }

  /// For a pair. It costs no allocation, even where a string is given as a view, and before a shuffle no copy.
  template <detail::Pair Row = T>
  void operator()(detail::Ref<detail::KeyOf<Row>> key, detail::Ref<detail::ValueOf<Row>> value) {
    if (sink_.takes_parts()) return sink_(key, value);
    pair_.first = key;
    pair_.second = value;
    sink_(pair_);
  }

 private:
  struct Nothing {};

  detail::Sink<T> sink_;
  std::conditional_t<detail::Pair<T> && std::is_default_constructible_v<T>, T, Nothing> pair_{};
};

/// The values of one group, or the records of one partition. It can be read once, need not be read to its end, and
/// may be larger than memory. Each value lasts until the iterator moves on. Reading past the end throws Error.
template <class T>
class Values {
 public:
  class Iterator {
   public:
    // NOLINTBEGIN(readability-identifier-naming): the standard's names
    using iterator_category = std::input_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;
    // NOLINTEND(readability-identifier-naming)

    Iterator() = default;
    explicit Iterator(Values& values) : values_(&values) {}

    const T& operator*() const { return values_->current(); }
    const T* operator->() const { return &values_->current(); }
    Iterator& operator++() {
      values_->advance();
      return *this;
    }
    /// For `*iterator++`. It copies the value, which `++iterator` does not.
    std::optional<T> operator++(int) {
      std::optional<T> passed = values_->current();
      values_->advance();
      return passed;
    }
    bool operator==(const Iterator& other) const { return is_at_end() == other.is_at_end(); }

   private:
    [[nodiscard]] bool is_at_end() const { return values_ == nullptr || values_->empty(); }

    Values* values_ = nullptr;
  };

  /// Made by faro.
  Values(detail::RecordCursor& cursor, const detail::Schemas* schemas) : cursor_(cursor), schemas_(schemas) {}
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;

  [[nodiscard]] Iterator begin() { return Iterator(*this); }
  [[nodiscard]] Iterator end() const { return {}; }
  /// Whether no value is left.
  [[nodiscard]] bool empty() const { return !has_value_; }

 private:
  friend struct detail::ValuesAccess;

  const T& current() {
    if (!has_value_) detail::throw_no_value_left();
    if (!std::exchange(is_decoded_, true)) detail::read_value(cursor_.record().value(), schemas_, value_);
    return value_;
  }

  void advance() {
    if (!has_value_) detail::throw_no_value_left();
    cursor_.advance();
    look();
  }

  void look() {
    is_decoded_ = false;
    has_value_ =
        !cursor_.done() && (is_prefix_ ? cursor_.record().key().starts_with(key_) : cursor_.record().key() == key_);
  }

  detail::RecordCursor& cursor_;
  const detail::Schemas* schemas_;
  std::string_view key_;
  bool is_prefix_ = false;
  bool has_value_ = false;
  bool is_decoded_ = false;
  T value_{};
};

struct detail::ValuesAccess {
  /// The values are those from the cursor on whose key is `key`, or starts with it.
  template <class T>
  static void start(Values<T>& values, std::string_view key, bool is_prefix) {
    values.key_ = key;
    values.is_prefix_ = is_prefix;
    values.look();
  }

  template <class T>
  static T& decoded_value(Values<T>& values) {
    return values.value_;
  }

  template <class T>
  static void skip_rest(Values<T>& values) {
    while (!values.empty()) values.advance();
  }
};

}  // namespace faro
