#pragma once

#include <limits>
#include <unordered_map>
#include <vector>

#include "columns/data_type.hpp"
#include "formats/text/value_rules.hpp"

namespace faro::detail {

class JsonScanner;

/// What the values of a text input's column have been like, from which its type follows. The result is the same in
/// whatever order and grouping they are added. For one thread.
class Shape {
 public:
  /// An object with more members than this, or nested deeper, is kept as text.
  static constexpr std::size_t kMostMembers = 256;
  static constexpr int kDeepest = 16;

  /// The name of a member, and where it was first seen: its record's position, and its place among those then known.
  struct Key {
    std::string name;
    std::uint64_t position = 0;
    std::uint64_t offset = 0;

    template <class Archive>
    void serialize(Archive& archive, unsigned) {
      archive& name& position& offset;
    }
  };

  /// A field of CSV or of a table, decoded.
  void add_field(std::string_view text, const ValueRules& rules);
  /// Takes one value from the scanner. `record` is where its line starts, and `position` is that line's.
  void add_json(JsonScanner& json, const ValueRules& rules, const char* record, std::uint64_t position, int depth = 0);
  void merge(const Shape& other, std::size_t most_members = kMostMembers);

  /// The member of this name, which is added if it is new. `guess` is the index that it most likely has, and is left at
  /// the next.
  [[nodiscard]] Shape& member(std::string_view name, std::uint64_t position, std::uint64_t offset, std::size_t& guess);
  [[nodiscard]] std::size_t member_count() const { return keys_.size(); }
  /// In the order that the input first has them.
  [[nodiscard]] std::vector<std::pair<std::string, const Shape*>> members() const;

  /// The narrowest that holds every value.
  [[nodiscard]] DataType type() const;
  /// Whether no further value could change the type.
  [[nodiscard]] bool is_text() const { return (kinds_ & kText) != 0; }
  /// Of all the values' text.
  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }
  /// The most different values that it can have had.
  [[nodiscard]] double most_distinct() const;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& kinds_& size_bytes_& least_& greatest_& keys_& members_& element_;
  }

 private:
  enum Kind : std::uint32_t {
    kBoolean = 1,
    kInteger = 2,
    /// One that a double may not hold.
    kLongInteger = 4,
    kReal = 8,
    kDate = 16,
    kTimestamp = 32,
    kZoned = 64,
    kNanoseconds = 128,
    /// A date that nanoseconds from 1970 cannot reach.
    kFarDate = 256,
    kText = 512,
    /// A JSON string that would be a missing value beside values of another type.
    kMarker = 1024,
    kList = 2048,
    kObject = 4096,
  };

  [[nodiscard]] std::uint32_t kind_of_number(std::string_view text);
  [[nodiscard]] std::uint32_t kind_of_time(std::string_view text);
  void add_json_scalar(std::string_view value, const ValueRules& rules);
  void note_range(std::int64_t value);
  void become_text();

  std::uint32_t kinds_ = 0;
  std::uint64_t size_bytes_ = 0;
  /// Of the integers or the dates.
  std::int64_t least_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest_ = std::numeric_limits<std::int64_t>::min();
  std::vector<Key> keys_;
  std::vector<Shape> members_;
  /// A list has one.
  std::vector<Shape> element_;
  /// Made when a guess first fails.
  std::unordered_map<std::string, std::size_t> index_;
};

}  // namespace faro::detail
