#include "formats/json/json_index.hpp"

#include <simdjson.h>

#include <string>

#include "faro/format.hpp"
#include "formats/json/json_syntax.hpp"

namespace faro::detail {
namespace {

namespace ondemand = simdjson::ondemand;

/// On Demand checks only what it is asked for, so this asks for everything.
class JsonWalk {
 public:
  JsonWalk(ondemand::document& document, std::string_view text, const char* copy, bool has_escapes,
           std::vector<JsonChild>& children)
      : document_(document), text_(text), copy_(copy), has_escapes_(has_escapes), children_(children) {}

  bool check_document() {
    ondemand::value root;
    return document_.get_value().get(root) == simdjson::SUCCESS && check(root, 0) &&
           document_.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

 private:
  bool check(ondemand::value& value, int depth) {
    const std::string_view token = value.raw_json_token();
    if (token.empty()) return false;
    switch (token.front()) {
      case '{':
        return depth < Format::kDeepestJson && check_members(value, depth + 1);
      case '[':
        return depth < Format::kDeepestJson && check_elements(value, depth + 1);
      case '"':
        return (has_escapes_ ? value.get_string().error() : value.get_raw_json_string().error()) == simdjson::SUCCESS;
      case 't':
      case 'f':
        return value.get_bool().error() == simdjson::SUCCESS;
      case 'n':
        return without_json_space(token) == "null";
      default:
        return value.get_double().error() == simdjson::SUCCESS;
    }
  }

  bool check_members(ondemand::value& object, int depth) {
    ondemand::object members;
    if (object.get(members) != simdjson::SUCCESS) return false;
    for (simdjson::simdjson_result<ondemand::field> member : members) {
      if (member.error() != simdjson::SUCCESS) return false;
      ondemand::field& field = member.value_unsafe();
      const char* const name = field.key().raw() - 1;
      if (has_escapes_ && field.unescaped_key().error() != simdjson::SUCCESS) return false;
      if (!check_child(name, field.value(), depth)) return false;
    }
    return true;
  }

  bool check_elements(ondemand::value& array, int depth) {
    ondemand::array elements;
    if (array.get(elements) != simdjson::SUCCESS) return false;
    for (simdjson::simdjson_result<ondemand::value> element : elements) {
      if (element.error() != simdjson::SUCCESS || !check_child(nullptr, element.value_unsafe(), depth)) return false;
    }
    return true;
  }

  bool check_child(const char* name, ondemand::value& value, int depth) {
    const std::string_view token = value.raw_json_token();
    if (!check(value, depth)) return false;
    if (depth != 1) return true;
    if (children_.size() == kMostJsonChildren) return false;

    const char* end = token.data() + token.size();
    const bool has_children = token.front() == '{' || token.front() == '[';
    if (has_children && document_.current_location().get(end) != simdjson::SUCCESS) return false;
    JsonChild& child = children_.emplace_back();
    child.value = in_text(token.data(), end);
    if (name != nullptr) {
      const std::string_view with_colon = in_text(name, token.data());
      child.name = without_json_space(with_colon.substr(0, with_colon.size() - 1));
    }
    return true;
  }

  /// The text's own bytes for some of the copy's, without the space after them.
  [[nodiscard]] std::string_view in_text(const char* begin, const char* end) const {
    return without_json_space({text_.data() + (begin - copy_), static_cast<std::size_t>(end - begin)});
  }

  ondemand::document& document_;
  std::string_view text_;
  const char* copy_;
  /// Without any, simdjson's first pass has checked all that there is to a string.
  bool has_escapes_;
  std::vector<JsonChild>& children_;
};

}  // namespace

bool index_json(std::string_view text, bool has_escapes, std::vector<JsonChild>& children) {
  if (text.size() > kMostIndexedJsonBytes) return false;
  thread_local struct {
    ondemand::parser parser;
    /// simdjson reads further past the end than a record is padded.
    std::string copy = std::string(kMostIndexedJsonBytes + simdjson::SIMDJSON_PADDING, ' ');
  } thread;
  text.copy(thread.copy.data(), text.size());
  thread.copy[text.size()] = ' ';
  ondemand::document document;
  return thread.parser.iterate(thread.copy.data(), text.size(), thread.copy.size()).get(document) ==
             simdjson::SUCCESS &&
         JsonWalk(document, text, thread.copy.data(), has_escapes, children).check_document();
}

}  // namespace faro::detail
