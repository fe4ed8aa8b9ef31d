#include <algorithm>
#include <deque>
#include <span>
#include <vector>

#include "formats/json/canonical_json.hpp"
#include "formats/json/member_walker.hpp"
#include "formats/text/field_name.hpp"
#include "formats/text/field_parser.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostJsonChildren = 2048;

/// A member or an element, as it is written. A member's name has its quotes, and an element's is empty.
struct JsonChild {
  std::string_view name;
  std::string_view value;
};

/// Checks the whole record, and notes where its children are. A longer path walks only its own child.
class JsonParser final : public FieldParser {
 public:
  [[gnu::flatten]] std::optional<std::string_view> find(const Field& field) override {
    const std::string_view value = value_of(field);
    return value.empty() ? std::nullopt : std::optional(value);
  }

  std::size_t count() override { return opener_ == '[' ? child_count_ : 0; }

  std::string_view decode(std::string_view raw) override {
    if (raw.front() != '"') return raw;
    if (!has_escapes_ || raw.find('\\') == std::string_view::npos) return raw.substr(1, raw.size() - 2);
    char* const room = room_for(raw);
    return {room, decode_json_string(raw, room)};
  }

  std::string_view canonical(std::string_view raw) override {
    const bool is_plain_string = raw.front() == '"' && !has_escapes_;
    return is_plain_string || is_plainly_canonical(raw) ? raw : respelt(raw);
  }

  [[nodiscard]] FieldType type(std::string_view raw) const override { return json_type(raw); }

 private:
  struct Respelt {
    const char* raw = nullptr;
    std::string text;
  };

  [[gnu::noinline]] std::string_view respelt(std::string_view raw) {
    for (std::size_t index = 0; index < respelt_count_; ++index) {
      if (respelt_[index].raw == raw.data()) return respelt_[index].text;
    }
    Respelt& value = respelt_count_ < respelt_.size() ? respelt_[respelt_count_] : respelt_.emplace_back();
    value.raw = raw.data();
    value.text.clear();
    append_canonical_json(raw, value.text);
    ++respelt_count_;
    return value.text;
  }

  [[gnu::flatten]] void scan() override {
    for (; respelt_count_ != 0; --respelt_count_) {
      std::string& kept = respelt_[respelt_count_ - 1].text;
      if (kept.capacity() > kKeptBytes) std::string().swap(kept);
    }
    JsonScanner json(text());
    opener_ = json.peek();
    children_.clear();
    child_count_ = 0;
    const auto take_child = [&](std::string_view name, auto...) {
      const std::string_view value = json.take_value();
      if (++child_count_ <= kMostJsonChildren) children_.push_back({name, value});
    };
    if (opener_ == '{') {
      walker_.take_members(json, take_child);
    } else if (opener_ == '[') {
      json.take_children(take_child);
    } else {
      json.take_value();
    }
    json.expect_end();
    has_escapes_ = json.has_seen_escapes();
  }

  // No value is empty, so below that stands for one that is absent. It is returned in registers, unlike an optional.

  std::string_view value_of(const Field& field) {
    if (field.index()) return element_of_record(*field.index());
    const std::span<const PathStep> path = FieldAccess::name(field).path();
    if (path.empty() || child_count_ != children_.size()) return descendant_of(text(), path);
    const std::string_view child = path[0].index ? element_of_record(*path[0].index) : member_of_record(path[0].member);
    return path.size() == 1 || child.empty() ? child : descendant_of(child, path.subspan(1));
  }

  [[gnu::noinline]] std::string_view element_of_record(std::size_t index) {
    if (opener_ != '[' || index >= child_count_) return {};
    const PathStep step{"", index};
    return index < children_.size() ? children_[index].value : descendant_of(text(), {&step, 1});
  }

  /// Of members that share a name, the last counts, as it does in jq and Python.
  std::string_view member_of_record(std::string_view name) {
    if (opener_ != '{') return {};
    for (auto child = children_.rbegin(); child != children_.rend(); ++child) {
      if (is_named(child->name, name)) return child->value;
    }
    return {};
  }

  [[gnu::noinline]] std::string_view descendant_of(std::string_view value, std::span<const PathStep> path) {
    JsonScanner json(value);
    return take_and_find(json, path);
  }

  /// Takes one value, in one pass however long the path is.
  std::string_view take_and_find(JsonScanner& json, std::span<const PathStep> path) {
    if (path.empty()) return json.take_value();
    const PathStep& step = path.front();
    std::string_view found;
    if (json.peek() != opener_for(step)) {
      json.take_value();
      return found;
    }
    std::size_t index = 0;
    json.take_children([&](std::string_view name) {
      if (step.index ? index++ == *step.index : is_named(name, step.member)) {
        found = take_and_find(json, path.subspan(1));
      } else {
        json.take_value();
      }
    });
    return found;
  }

  bool is_named(std::string_view quoted, std::string_view name) {
    if (has_escapes_) return is_named_with_escapes(quoted, name);
    return same_text({quoted.data() + 1, quoted.size() - 2}, name);
  }

  [[gnu::noinline]] bool is_named_with_escapes(std::string_view quoted, std::string_view name) {
    return decode(quoted) == name;
  }

  static char opener_for(const PathStep& step) { return step.index ? '[' : '{'; }

  MemberWalker walker_;
  char opener_ = '\0';
  bool has_escapes_ = false;
  /// A record that has more than these is walked again for each field.
  std::vector<JsonChild> children_;
  std::size_t child_count_ = 0;
  /// A deque, so that what was returned stays in place.
  std::deque<Respelt> respelt_;
  std::size_t respelt_count_ = 0;
};

}  // namespace

std::unique_ptr<FieldParser> make_json_parser() { return std::make_unique<JsonParser>(); }

}  // namespace faro::detail
