#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "faro/detail/bytes.hpp"
#include "faro/detail/key_codec.hpp"

namespace faro {

/// Integers, floats, enums, strings, optionals and tuples of keys, `descending(key)`, and a struct whose
/// `faro_key() const` returns `std::tie` of its fields. A sort may use a struct that ties only some. Any other
/// operation rebuilds the key from those, so it must tie all. Where faro cannot see that, as in a class that has
/// constructors and padding, the class says so with `using FaroWholeKey = ItsOwnName;`.
template <class K>
concept Key = detail::is_key<std::remove_cvref_t<K>>(detail::KeyUse::kOrder);

/// Reverses the order of a key, or of one field of a key.
template <Key K>
[[nodiscard]] Descending<std::remove_cvref_t<K>> descending(K&& key) {
  return {std::forward<K>(key)};
}

/// Builds a sort key a field at a time, without allocating. Earlier fields weigh more.
class KeyWriter {
 public:
  /// Made by faro. `record_text` is what the record will be stored as, if it is text.
  KeyWriter(detail::ByteWriter& out, std::string_view record_text) : out_(out), record_text_(record_text) {}

  template <Key K>
  void add(const K& field) {
    detail::write_key<false>(out_, field);
  }

  /// Adds bytes as they are, with nothing to mark their end. That suits the last field, and an encoding in which no
  /// value is the start of another. A key that ends with the record's own bytes is stored once, not twice.
  void add_raw(std::string_view bytes) {
    out_.append(bytes);
    if (bytes.data() == record_text_.data() && bytes.size() <= record_text_.size()) {
      shared_bytes_ = bytes.size();
      shared_end_ = out_.size();
    }
  }

 private:
  friend struct detail::KeyWriterAccess;

  detail::ByteWriter& out_;
  std::string_view record_text_;
  std::size_t shared_bytes_ = 0;
  std::size_t shared_end_ = 0;
};

struct detail::KeyWriterAccess {
  /// How many of the key's last bytes are also the record's first.
  static std::size_t shared_bytes(const KeyWriter& key) {
    return key.shared_end_ == key.out_.size() ? key.shared_bytes_ : 0;
  }
};

}  // namespace faro
