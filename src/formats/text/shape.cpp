#include "formats/text/shape.hpp"

#include <cmath>

#include "base/ascii.hpp"
#include "columns/parse_value.hpp"
#include "formats/json/json_syntax.hpp"

namespace faro::detail {

void Shape::add_field(std::string_view text, const ValueRules& rules) {
  size_bytes_ += text.size();
  if (is_text() || text.empty() || (!rules.nulls.empty() && rules.is_missing_number(text))) return;
  const std::string_view word = trimmed(text);
  std::string room;
  std::uint32_t kind = (kinds_ & (kDate | kTimestamp)) != 0 ? 0 : kind_of_number(rules.with_point(word, room));
  if (kind == 0) kind = kind_of_time(word);
  if (kind == 0 && parse_boolean(word)) kind = kBoolean;
  kinds_ |= kind != 0 || rules.is_missing_number(word) ? kind : kText;
}

/// A zero in front, or a plus before digits alone, marks a code, such as a postcode or a telephone number.
std::uint32_t Shape::kind_of_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) return kText;
  if (const std::optional<std::int64_t> whole = parse_integer(text)) {
    note_range(*whole);
    constexpr std::int64_t kExactLimit = std::int64_t{1} << 53;
    return *whole > kExactLimit || *whole < -kExactLimit ? kLongInteger : kInteger;
  }
  const std::optional<double> number = parse_double(text);
  if (!number || std::isnan(*number)) return 0;
  return std::ranges::all_of(digits, is_digit) ? kText : kReal;
}

std::uint32_t Shape::kind_of_time(std::string_view text) {
  const std::optional<IsoTime> time = IsoTime::parse(text);
  if (!time || time->has_date == 0 || time->precision == IsoTime::kMonth) return 0;
  note_range(time->seconds / kSecondsInDay);
  constexpr std::int64_t kNanosecondReach = 9'223'372'035;
  std::uint32_t kind = time->precision == IsoTime::kDay ? kDate : kTimestamp;
  if (std::abs(time->seconds) > kNanosecondReach) kind |= kFarDate;
  if (time->zone_style != IsoTime::kNoZone) kind |= kZoned;
  return time->nanoseconds % 1000 != 0 ? kind | kNanoseconds : kind;
}

void Shape::note_range(std::int64_t value) {
  least_ = std::min(least_, value);
  greatest_ = std::max(greatest_, value);
}

void Shape::add_json(JsonScanner& json, const ValueRules& rules, const char* record, std::uint64_t position,
                     int depth) {
  const char first = json.peek();
  const char* const start = json.position();
  const bool is_nested = first == '{' || first == '[';
  if (is_nested && depth >= kDeepest) become_text();
  if (!is_nested || is_text()) {
    const std::string_view value = json.take_value();
    if (!is_text()) add_json_scalar(value, rules);
  } else if (first == '[') {
    kinds_ |= kList;
    element_.resize(1);
    json.take_children([&](std::string_view) { element_.front().add_json(json, rules, record, position, depth + 1); });
  } else {
    kinds_ |= kObject;
    std::size_t guess = 0;
    std::string room;
    json.take_children([&](std::string_view name) {
      if (keys_.size() > kMostMembers) return static_cast<void>(json.take_value());
      member(json_string_value(name, room), position, static_cast<std::uint64_t>(name.data() - record), guess)
          .add_json(json, rules, record, position, depth + 1);
    });
    if (keys_.size() > kMostMembers) become_text();
  }
  size_bytes_ += static_cast<std::uint64_t>(json.position() - start);
}

void Shape::add_json_scalar(std::string_view value, const ValueRules& rules) {
  if (is_json_null(value)) return;
  if (value.front() == 't' || value.front() == 'f') {
    kinds_ |= kBoolean;
  } else if (value.front() != '"') {
    const std::uint32_t kind = kind_of_number(value);
    if (rules.nulls.empty() || !rules.is_missing_number(value)) kinds_ |= kind != 0 ? kind : kText;
  } else {
    // No date and no usual marker is as long as this, even with all its letters escaped.
    constexpr std::size_t kLongestTypedBytes = 256;
    std::string room;
    const std::string_view text = value.size() > kLongestTypedBytes ? value : json_string_value(value, room);
    const std::uint32_t kind = kind_of_time(text);
    kinds_ |= rules.is_missing_number(text) ? kMarker : kind != 0 ? kind : kText;
  }
}

void Shape::become_text() {
  kinds_ |= kText;
  keys_ = {};
  members_ = {};
  element_ = {};
  index_ = {};
}

Shape& Shape::member(std::string_view name, std::uint64_t position, std::uint64_t offset, std::size_t& guess) {
  if (guess >= keys_.size() || keys_[guess].name != name) {
    while (index_.size() < keys_.size()) index_.emplace(keys_[index_.size()].name, index_.size());
    guess = index_.try_emplace(std::string(name), keys_.size()).first->second;
  }
  if (guess == keys_.size()) {
    keys_.push_back({std::string(name), position, offset});
    members_.emplace_back();
  }
  Key& key = keys_[guess];
  if (position < key.position) std::tie(key.position, key.offset) = std::pair(position, offset);
  return members_[guess++];
}

void Shape::merge(const Shape& other, std::size_t most_members) {
  kinds_ |= other.kinds_;
  size_bytes_ += other.size_bytes_;
  least_ = std::min(least_, other.least_);
  greatest_ = std::max(greatest_, other.greatest_);
  if (!other.element_.empty()) {
    element_.resize(1);
    element_.front().merge(other.element_.front());
  }
  std::size_t guess = 0;
  for (std::size_t index = 0; index < other.keys_.size(); ++index) {
    const Key& key = other.keys_[index];
    member(key.name, key.position, key.offset, guess).merge(other.members_[index]);
  }
  if (is_text() || keys_.size() > most_members) become_text();
}

std::vector<std::pair<std::string, const Shape*>> Shape::members() const {
  std::vector<const Key*> order;
  order.reserve(keys_.size());
  for (const Key& key : keys_) order.push_back(&key);
  std::ranges::sort(order, {}, [](const Key* key) { return std::pair(key->position, key->offset); });
  std::vector<std::pair<std::string, const Shape*>> members;
  members.reserve(order.size());
  for (const Key* key : order) members.emplace_back(key->name, &members_[static_cast<std::size_t>(key - keys_.data())]);
  return members;
}

DataType Shape::type() const {
  const std::uint32_t kinds = kinds_ & ~std::uint32_t{kMarker};
  const auto are_only = [kinds](std::uint32_t allowed) { return (kinds & ~allowed) == 0; };
  if (kinds == 0) return kinds_ == 0 ? kNullType : kTextType;
  if (are_only(kBoolean)) return kBooleanType;
  if (are_only(kInteger | kLongInteger)) return kBigintType;
  if (are_only(kInteger | kReal)) return kDoubleType;
  if (are_only(kDate | kFarDate)) return kDateType;
  const bool is_utc = (kinds & kZoned) != 0;
  if (are_only(kDate | kTimestamp | kZoned | kFarDate)) return DataType::timestamp(is_utc);
  if (are_only(kDate | kTimestamp | kZoned | kNanoseconds)) return DataType::timestamp(is_utc, DataType::kNanoseconds);
  if (are_only(kList)) return DataType::list_of(element_.front().type());
  if (!are_only(kObject) || keys_.empty()) return kTextType;
  std::vector<Member> typed;
  for (const auto& [name, shape] : members()) typed.push_back({name, shape->type()});
  return DataType::struct_of(std::move(typed));
}

double Shape::most_distinct() const {
  const TypeId id = type().id;
  if (id == TypeId::kInt64 || id == TypeId::kDate) return static_cast<double>(Int128{greatest_} - least_ + 1);
  return id == TypeId::kBoolean ? 2 : std::numeric_limits<double>::infinity();
}

}  // namespace faro::detail
