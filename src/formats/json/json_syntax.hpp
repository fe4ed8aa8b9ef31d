// RFC 8259, and the NaN, Infinity and -Infinity that Python writes, read in place. Nothing is built, so memory does not
// grow with a record, and numbers keep their digits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/same_text.hpp"
#include "faro/detail/bytes.hpp"
#include "faro/field.hpp"
#include "faro/format.hpp"

namespace faro::detail {

[[nodiscard]] inline bool is_json_space(char byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n');
}

/// Takes it from the end only.
[[nodiscard]] inline std::string_view without_json_space(std::string_view text) {
  while (!text.empty() && is_json_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Walks JSON text from its start, and throws BadRecord at the first fault. Bytes above ASCII pass as they are.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : begin_(text.data()), at_(begin_), end_(begin_ + text.size()) {}

  /// The next byte that is not white space, or NUL at the end.
  char peek() {
    while (at_ != end_ && is_json_space(*at_)) ++at_;
    return at_ != end_ ? *at_ : '\0';
  }

  /// Checks the next value, and returns it as it is written.
  std::string_view take_value();

  /// Where peek() gave `{` or `[`. Calls `take_child(name)`, which must take one value, for each member or element.
  /// A member's name has its quotes, and an element's is empty.
  template <class TakeChild>
  void take_children(const TakeChild& take_child) {
    const bool is_object = *at_ == '{';
    descend();
    for (bool is_first = true; take_to_child(is_object ? '}' : ']', is_first); is_first = false)
      take_child(is_object ? take_name() : std::string_view());
  }

  // For a caller that walks over an object's or an array's children by itself.
  void descend() {
    if (++depth_ > Format::kDeepestJson) refuse_depth();
  }
  /// Takes the opener or a comma. If there are no more children, takes the closer too, and returns false.
  bool take_to_child(char closer, bool is_first) {
    if (is_first) ++at_;
    if (is_first ? peek() != closer : take(',')) return true;
    if (!take(closer)) refuse(closer == '}' ? "a comma or }" : "a comma or ]");
    --depth_;
    return false;
  }
  /// Takes the colon too.
  std::string_view take_name();
  /// Takes `bytes` if they come next, and are not empty. They have been checked in such a place before.
  bool take_known(std::string_view bytes, bool has_escapes) {
    if (bytes.size() - 1 >= static_cast<std::size_t>(end_ - at_) || !same_text({at_, bytes.size()}, bytes))
      return false;
    at_ += bytes.size();
    has_seen_escapes_ |= has_escapes;
    return true;
  }

  void expect_end();

  /// Whether any string so far has had a backslash.
  [[nodiscard]] bool has_seen_escapes() const { return has_seen_escapes_; }

  /// Where the next byte is.
  [[nodiscard]] const char* position() const { return at_; }
  /// Passes over a value whose end is known.
  void skip_to(const char* position) { at_ = position; }

 private:
  bool take(char mark) {
    if (peek() != mark) return false;
    ++at_;
    return true;
  }

  void skip_string();
  // The loops over a record's members are flattened, and these stay out of them.
  [[gnu::noinline]] void skip_escapes();
  [[gnu::noinline]] void skip_children();
  void skip_number();
  void skip_digits();
  void skip_word(std::string_view word);
  bool skip_either(char one, char other);
  [[noreturn, gnu::noinline]] void refuse(std::string_view expected) const;
  [[noreturn, gnu::noinline]] static void refuse_depth();

  const char* begin_;
  const char* at_;
  const char* end_;
  int depth_ = 0;
  bool has_seen_escapes_ = false;
};

/// Throws BadRecord unless an object comes next in `line`, which the scanner is at the start of.
void require_json_object(JsonScanner& json, std::string_view line);

// These take values that have been checked.

[[nodiscard]] FieldType json_type(std::string_view value);

/// Decodes a string, given with its quotes. The result is shorter than that. Returns its end.
char* decode_json_string(std::string_view quoted, char* into);
[[nodiscard]] std::string decode_json_string(std::string_view quoted);
/// A view of `quoted`, or of `room` if it has escapes.
[[nodiscard]] inline std::string_view json_string_value(std::string_view quoted, std::string& room) {
  if (quoted.find('\\') == std::string_view::npos) return quoted.substr(1, quoted.size() - 2);
  return room = decode_json_string(quoted);
}

}  // namespace faro::detail
