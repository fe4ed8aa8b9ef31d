// Stores values. Two small archives drive Boost's serialize() with no state, at a few nanoseconds a record. A real
// Boost archive is made only for a record that holds a pointer, and never outlives that record: its object tracking
// would take later records for earlier ones.
#pragma once

#include <algorithm>
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/nvp.hpp>
#include <boost/serialization/version.hpp>
#include <boost/serialization/wrapper.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
#include <string_view>

#include "faro/detail/bytes.hpp"
#include "faro/detail/value_traits.hpp"

namespace faro {

/// What `on_heap(pointer)` returns. It adds no byte to any archive.
template <class T>
struct OnHeap : boost::serialization::wrapper_traits<const OnHeap<T>> {
  explicit OnHeap(T*& pointer) : pointer(pointer) {}

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& boost::serialization::make_nvp("pointer", pointer);
  }

  T*& pointer;
};

/// For a serialize(): `archive & faro::on_heap(pointer)` stores a raw pointer to an object that `new` made, and that
/// the record reaches only through pointers. Reading makes a new object, which the class must delete.
template <class T>
const OnHeap<T> on_heap(T* const& pointer) {  // NOLINT(readability-const-return-type): Boost needs const wrappers
  return OnHeap<T>(const_cast<T*&>(pointer));
}

}  // namespace faro

namespace faro::detail {

[[noreturn]] void throw_newer_class_version(unsigned stored, unsigned known);
[[noreturn]] void throw_unread_bytes();
[[noreturn]] void throw_elements_only();

/// Starts a SerializedContainer. It is a varint that no count of elements is written as.
inline constexpr std::string_view kSerializedMark("\x80\x00", 2);

/// Throws if `address` lies in `record`.
void require_outside(std::string_view record, const void* address);

template <Flat T>
char* store_flat(char* at, const T& value) {
  if constexpr (Tuple<T>) {
    for_each_element(value, [&](const auto& element, auto) { at = store_flat(at, element); });
    return at;
  } else {
    std::memcpy(at, &value, flat_size<T>());
    return at + flat_size<T>();
  }
}

template <Flat T>
const char* load_flat(const char* at, T& value) {
  if constexpr (Tuple<T>) {
    for_each_element(value, [&](auto& element, auto) { at = load_flat(at, element); });
    return at;
  } else {
    std::memcpy(static_cast<void*>(&value), at, flat_size<T>());
    return at + flat_size<T>();
  }
}

/// A container whose elements are one block of plain bytes.
template <class T>
concept BitsBlock = (kStorage<typename T::value_type> == Storage::kBits) && requires(T& container) {
  container.data();
  container.resize(0);
};

/// A container that can be read from its elements.
template <class T, class Element>
concept Refillable = BitsBlock<T> || requires(T& container) {
  container.before_begin();
} || requires(T& container, Element element) {
  container.insert(container.end(), std::move(element));
};

template <class T>
inline constexpr auto kClassVersion = static_cast<unsigned>(boost::serialization::version<T>::value);

/// What Boost's wrappers and a caller's serialize() ask of any archive.
template <class Derived, class BoostArchive, bool Saving>
class ArchiveBase {
 public:
  using is_saving = boost::mpl::bool_<Saving>;    // NOLINT(readability-identifier-naming): Boost's name
  using is_loading = boost::mpl::bool_<!Saving>;  // NOLINT(readability-identifier-naming): Boost's name

  template <class T>
  void register_type(const T* pointer = nullptr) {
    boost_archive().register_type(pointer);
  }
  static auto get_library_version() { return boost::archive::BOOST_ARCHIVE_VERSION(); }
  static void reset_object_address(const void*, const void*) {}

 protected:
  BoostArchive& boost_archive() {
    if (!boost_archive_) boost_archive_ = static_cast<Derived*>(this)->open_boost_archive();
    return *boost_archive_;
  }

 private:
  std::shared_ptr<BoostArchive> boost_archive_;
};

class OutputArchive : public ArchiveBase<OutputArchive, boost::archive::binary_oarchive, true> {
 public:
  /// `record` is the memory of the object that will be written.
  OutputArchive(ByteWriter& out, std::string_view record) : out_(out), record_(record) {}

  template <class T>
  OutputArchive& operator<<(const T& value) {
    if constexpr (kIsInstance<T, boost::serialization::nvp>) {
      *this << value.const_value();
    } else {
      write(value);
    }
    return *this;
  }

  template <class T>
  OutputArchive& operator&(const T& value) {
    return *this << value;
  }

  void save_binary(const void* bytes, std::size_t size) { out_.append({static_cast<const char*>(bytes), size}); }

  [[nodiscard]] std::shared_ptr<boost::archive::binary_oarchive> open_boost_archive() const;

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (Flat<T> && !Tuple<T>) {
      if constexpr (flat_size<T>() != 0) out_.append_bits(value);
    } else if constexpr (kStorage<T> == Storage::kText) {
      write_text(value);
    } else if constexpr (kStorage<T> == Storage::kRecord) {
      write_text(value.bytes());
      out_.append_bits(RecordAccess::schema_id(value));
    } else if constexpr (kStorage<T> == Storage::kOptional) {
      write(value.has_value());
      if (value) write(*value);
    } else if constexpr (kStorage<T> == Storage::kTuple) {
      for_each_element(value, [this](const auto& element, auto) { this->write(element); });
    } else if constexpr (kStorage<T> == Storage::kFields) {
      write(detail::fields_of(value));
    } else if constexpr (kStorage<T> == Storage::kArray) {
      for (const auto& element : value) write(element);
    } else if constexpr (kStorage<T> == Storage::kContainer) {
      write_container(value);
    } else if constexpr (kStorage<T> == Storage::kBoost) {
      if constexpr (requires { value.get(); }) require_outside(record_, value.get());
      check_pointee<typename T::element_type>();
      boost_archive() << value;
    } else if constexpr (std::is_pointer_v<T>) {
      static_assert(!std::is_pointer_v<T>,
                    "faro copies and moves records, so a raw pointer into a record would come back detached: store an "
                    "index, or use std::shared_ptr or std::unique_ptr. If it points to an object that `new` made, "
                    "write `archive & faro::on_heap(pointer)`");
    } else {
      static_assert(!Borrowed<T>, "faro cannot store or send a view: use an owning type, such as std::string");
      if constexpr (SerializedContainer<T>) out_.append(kSerializedMark);
      out_.append_varint(kClassVersion<T>);
      boost::serialization::serialize_adl(*this, const_cast<T&>(value), kClassVersion<T>);
    }
  }

  template <class T>
  void write(const OnHeap<T>& wrapper) {
    require_outside(record_, wrapper.pointer);
    check_pointee<T>();
    boost_archive() << wrapper.pointer;
  }

  /// Boost's own archive writes what a pointer leads to, and would accept a raw pointer back into the record. So the
  /// pointee is compiled for this archive too, in code that never runs.
  template <class T>
  void check_pointee() {
    using Plain = std::remove_cv_t<T>;
    if constexpr (kStorage<Plain> != Storage::kNone && kStorage<Plain> != Storage::kBits) {
      static_cast<void>([this](const Plain& pointee) { this->write(pointee); });
    }
  }

  void write_text(std::string_view text) {
    out_.append_varint(text.size());
    out_.append(text);
  }

  template <class T>
  void write_container(const T& container) {
    const auto count = static_cast<std::size_t>(std::distance(container.begin(), container.end()));
    out_.append_varint(count);
    if constexpr (BitsBlock<T>) {
      save_binary(container.data(), count * flat_size<typename T::value_type>());
    } else {
      for (const typename T::value_type& element : container) write(element);
    }
  }

  ByteWriter& out_;
  std::string_view record_;
};

class InputArchive : public ArchiveBase<InputArchive, boost::archive::binary_iarchive, false> {
 public:
  /// A Record that is read borrows `bytes`.
  InputArchive(std::string_view bytes, const Schemas* schemas) : in_(bytes), schemas_(schemas) {}

  template <class T>
  InputArchive& operator>>(T&& value) {
    using Plain = std::remove_cvref_t<T>;
    if constexpr (kIsInstance<Plain, boost::serialization::nvp>) {
      *this >> value.value();
    } else {
      // Boost passes its wrappers as const temporaries.
      read(const_cast<Plain&>(value));
    }
    return *this;
  }

  template <class T>
  InputArchive& operator&(T&& value) {
    return *this >> value;
  }

  void load_binary(void* bytes, std::size_t size) { in_.take(size).copy(static_cast<char*>(bytes), size); }

  [[nodiscard]] bool is_at_end() const { return in_.rest().empty(); }
  [[nodiscard]] std::shared_ptr<boost::archive::binary_iarchive> open_boost_archive();

 private:
  template <class T>
  void read(T& value) {
    if constexpr (Flat<T>) {
      load_flat(in_.take(flat_size<T>()).data(), value);
    } else if constexpr (kStorage<T> == Storage::kText) {
      replace_text(value, in_.take(in_.take_varint()));
    } else if constexpr (kStorage<T> == Storage::kRecord) {
      RecordAccess::borrow(value, in_.take(in_.take_varint()));
      RecordAccess::set_schema(value, schemas_, in_.take_bits<std::uint16_t>());
    } else if constexpr (kStorage<T> == Storage::kOptional) {
      value.reset();
      if (in_.take_bits<std::uint8_t>() != 0) read(value.emplace());
    } else if constexpr (kStorage<T> == Storage::kTuple) {
      for_each_element(value, [this](auto& element, auto) { this->read(element); });
    } else if constexpr (kStorage<T> == Storage::kFields) {
      for_each_element(detail::fields_of(value), [this](auto& field, auto) { *this >> field; });
    } else if constexpr (kStorage<T> == Storage::kArray) {
      for (auto& element : value) read(element);
    } else if constexpr (kStorage<T> == Storage::kContainer) {
      read_container(value);
    } else if constexpr (kStorage<T> == Storage::kBoost || std::is_pointer_v<T>) {
      boost_archive() >> value;
    } else if constexpr (SerializedContainer<T>) {
      read_either_form(value);
    } else {
      read_serialized(value);
    }
  }

  template <class T>
  void read(OnHeap<T>& wrapper) {
    boost_archive() >> wrapper.pointer;
  }

  template <class T>
  void read_serialized(T& value) {
    const auto version = static_cast<unsigned>(in_.take_varint());
    if (version > kClassVersion<T>) throw_newer_class_version(version, kClassVersion<T>);
    boost::serialization::serialize_adl(*this, value, version);
  }

  template <class T>
  void read_either_form(T& container) {
    using Element = typename Mutable<typename T::value_type>::Type;
    if (in_.rest().starts_with(kSerializedMark)) {
      in_.take(kSerializedMark.size());
      read_serialized(container);
    } else if constexpr (is_value<Element>() && Refillable<T, Element>) {
      read_container(container);
    } else {
      throw_elements_only();
    }
  }

  template <class T>
  void read_container(T& container) {
    const std::size_t count = in_.take_varint();
    container.clear();
    if constexpr (BitsBlock<T>) {
      constexpr std::size_t kElementBytes = flat_size<typename T::value_type>();
      if (kElementBytes != 0 && count > in_.rest().size()) throw_cut_value();
      container.resize(count);
      load_binary(container.data(), count * kElementBytes);
    } else if constexpr (requires { container.before_begin(); }) {
      container.resize(count);
      for (auto& element : container) read(element);
    } else {
      for (std::size_t index = 0; index < count; ++index) {
        typename Mutable<typename T::value_type>::Type element{};
        read(element);
        container.insert(container.end(), std::move(element));
      }
    }
  }

  ByteReader in_;
  const Schemas* schemas_;
};

/// How a record passes from step to step: a string as a view, so that a line need not be copied.
template <class T>
using Ref = std::conditional_t<std::is_same_v<T, std::string>, std::string_view, const T&>;

/// The bytes that a stored value starts with, if it is text.
template <class T>
std::string_view text_of(Ref<T> value) {
  if constexpr (kStorage<T> == Storage::kText) {
    return value;
  } else if constexpr (kStorage<T> == Storage::kRecord) {
    return value.bytes();
  } else {
    return {};
  }
}

/// Writes the whole value of a record, whose end is known. `written` bytes of its text are there already.
template <class T>
void write_value(ByteWriter& out, Ref<T> value, std::size_t written = 0) {
  if constexpr (kStorage<T> == Storage::kText || kStorage<T> == Storage::kRecord) {
    out.append(text_of<T>(value).substr(written));
    if constexpr (kStorage<T> == Storage::kRecord) out.append_bits(RecordAccess::schema_id(value));
  } else if constexpr (Flat<T> && !Tuple<T> && !std::is_empty_v<T>) {
    out.append_bits(value);
  } else {
    OutputArchive archive(out, {reinterpret_cast<const char*>(std::addressof(value)), sizeof value});
    archive << value;
  }
}

/// A serialize() may leave fields alone, and must not find the last record's in them.
template <class T>
void reset_serialized_parts(T& value) {
  if constexpr (kStorage<T> == Storage::kSerialize || kStorage<T> == Storage::kBoost ||
                kStorage<T> == Storage::kFields) {
    value = T{};
  } else if constexpr (Tuple<T>) {
    for_each_element(value, [](auto& element, auto) { reset_serialized_parts(element); });
  } else if constexpr (kIsArray<T>) {
    for (auto& element : value) reset_serialized_parts(element);
  }
}

/// Replaces `value`, keeping what storage it can.
template <class T>
void read_value(std::string_view bytes, const Schemas* schemas, T& value) {
  if constexpr (kStorage<T> == Storage::kText) {
    replace_text(value, bytes);
  } else if constexpr (kStorage<T> == Storage::kRecord) {
    ByteReader in(bytes);
    RecordAccess::borrow(value, in.take(bytes.size() - sizeof(std::uint16_t)));
    RecordAccess::set_schema(value, schemas, in.take_bits<std::uint16_t>());
  } else if constexpr (Flat<T>) {
    load_flat(ByteReader(bytes).take(flat_size<T>()).data(), value);
  } else {
    reset_serialized_parts(value);
    InputArchive archive(bytes, schemas);
    archive >> value;
    if (!Flat<T> && !archive.is_at_end()) throw_unread_bytes();
  }
}

/// Decodes values one after another. Each lasts until the next, and no longer than its bytes.
template <class T>
class ValueDecoder {
 public:
  explicit ValueDecoder(const Schemas* schemas) : schemas_(schemas) {}

  Ref<T> operator()(std::string_view bytes) {
    if constexpr (kStorage<T> == Storage::kText) {
      return bytes;
    } else {
      read_value(bytes, schemas_, value_);
      return value_;
    }
  }

 private:
  const Schemas* schemas_;
  T value_{};
};

}  // namespace faro::detail
