// How values and keys are encoded.
#include <gmock/gmock.h>

#include <boost/serialization/base_object.hpp>
#include <boost/serialization/deque.hpp>
#include <boost/serialization/queue.hpp>
#include <boost/serialization/shared_ptr.hpp>
#include <boost/serialization/split_member.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/unique_ptr.hpp>
#include <cmath>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <queue>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <variant>

#include "faro/faro.hpp"
#include "library/stored_types.hpp"
// After the archives, as Boost asks.
#include <boost/serialization/export.hpp>

namespace faro::test {

struct Animal {
  virtual ~Animal() = default;
  [[nodiscard]] virtual std::string call() const = 0;
  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& name;
  }

  std::string name;
};

struct Dog : Animal {
  [[nodiscard]] std::string call() const override { return name + " barks " + std::to_string(barks); }
  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& boost::serialization::base_object<Animal>(*this) & BOOST_SERIALIZATION_NVP(barks);
  }

  int barks = 0;
};

/// Keeps its length in a field that is not stored.
class Private {
 public:
  Private() = default;
  explicit Private(std::string text) : text_(std::move(text)), length_(text_.size()) {}
  bool operator==(const Private&) const = default;

 private:
  friend class boost::serialization::access;

  template <class Archive>
  void save(Archive& archive, unsigned) const {
    archive << text_;
  }
  template <class Archive>
  void load(Archive& archive, unsigned version) {
    archive >> text_;
    length_ = version == 3 ? text_.size() : 0;
  }
  BOOST_SERIALIZATION_SPLIT_MEMBER()

  std::string text_;
  std::size_t length_ = 0;
};

struct Free {
  std::string text;
  bool operator==(const Free&) const = default;
};

/// Leaves `text` alone when it is empty.
template <class Archive>
void serialize(Archive& archive, Free& value, unsigned) {
  bool has_text = !value.text.empty();
  archive& has_text;
  if (has_text) archive& value.text;
}

/// A container that holds itself.
struct Outline : std::vector<Outline> {
  std::string title;
};

template <class Archive>
void serialize(Archive& archive, Outline& outline, unsigned) {
  archive& boost::serialization::base_object<std::vector<Outline>>(outline) & outline.title;
}

}  // namespace faro::test

BOOST_CLASS_EXPORT(faro::test::Dog)
BOOST_CLASS_VERSION(faro::test::Private, 3)

namespace faro::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

enum class Colour : std::int8_t { kRed = -1, kGreen, kBlue };

struct Point {
  double x;
  std::int64_t y;
  bool operator==(const Point&) const = default;
};

struct Place {
  std::string town;
  int street = 0;
  [[nodiscard]] auto faro_key() const { return std::tie(town, street); }
  bool operator==(const Place&) const = default;
};

/// Storing only its key would lose the note.
struct Visit {
  std::string town;
  std::optional<std::string> note;
  [[nodiscard]] auto faro_key() const { return std::tie(town); }
};

struct Named {
  int number;
  std::string_view name;
};

struct Nested {
  Point point;
  std::array<Named, 2> names;
};

struct Opaque {
  std::string text;
};

struct BareVector : std::vector<int> {};

struct NamedVector : std::vector<int> {
  std::string name;
};

static_assert(Value<BareVector> && Value<Series> && !Value<NamedVector>);

/// Ties the first two of its fields. The third may fit where padding would be.
template <class First, class Second, class Third>
class TiesTwo {
 public:
  [[nodiscard]] auto faro_key() const { return std::tie(first_, second_); }

 private:
  First first_;
  Second second_;
  [[no_unique_address]] Third third_;
};

/// It has padding, so only its word shows that nothing is left out.
class Declared : public TiesTwo<std::string, int, std::monostate> {
 public:
  using FaroWholeKey = Declared;
};

struct BelowDeclared : Declared {
  int more = 0;
};

struct TiesItsBaseOnly : Place {
  int floor = 0;
};

struct TiesPartOfAField {
  Point point;
  int number = 0;
  [[nodiscard]] auto faro_key() const { return std::tie(point.y, number); }
};

struct TiesItsBaseToo : Place {
  std::optional<int> floor;
  [[nodiscard]] auto faro_key() const { return std::tie(floor, town, street); }
};

template <class K>
constexpr bool kOnlyOrders = Key<K> && !detail::is_key<K>(detail::KeyUse::kReadBack);
template <class K>
constexpr bool kIsReadBack = detail::is_key<K>(detail::KeyUse::kReadBack) && Value<K>;

static_assert(kOnlyOrders<TiesTwo<std::string, int, std::string>> && kOnlyOrders<TiesTwo<std::string, int, int>>);
static_assert(kOnlyOrders<BelowDeclared> && kOnlyOrders<TiesItsBaseOnly> && kOnlyOrders<TiesPartOfAField>);
static_assert(!Value<TiesItsBaseOnly> && !Value<TiesTwo<std::string, int, int>>);
static_assert(kIsReadBack<TiesTwo<std::string, std::int64_t, std::monostate>>);
static_assert(kIsReadBack<Declared> && kIsReadBack<TiesItsBaseToo>);

static_assert(Value<Point> && Value<Private> && Value<Free> && Value<Record> && Value<std::shared_ptr<Animal>>);
struct Cursor {
  char text[64];  // NOLINT(modernize-avoid-c-arrays)
  char* at;
};
static_assert(!Value<Cursor>);
static_assert(!Value<std::string_view> && !Value<const char*> && !Value<std::span<int>> && !Value<Opaque>);
static_assert(!Value<std::pair<int, std::string_view>> && !Value<std::vector<int*>> && !Value<std::optional<Opaque>>);
static_assert(Value<Place> && Key<Visit> && !Value<Visit>);
static_assert(detail::is_key<Place>(detail::KeyUse::kReadBack) && !detail::is_key<Visit>(detail::KeyUse::kReadBack));
static_assert(!Value<Named> && !Value<Nested>);
static_assert(Value<std::variant<int, double>> && !Value<std::variant<int, std::string_view>>);
static_assert(Key<Place> && Key<Colour> && Key<std::tuple<int, std::string_view, Descending<double>>>);
static_assert(!Key<Point> && !Key<const char*> && !Key<std::pair<int, Point>> && !Key<long double>);

template <class T>
std::string stored(const T& value) {
  detail::StringWriter out;
  detail::write_value<T>(out, value);
  return std::string(out.view());
}

template <class T>
T loaded(std::string_view bytes) {
  T value{};
  detail::read_value(bytes, nullptr, value);
  return value;
}

/// Each is read over the last, as a shuffle's reader does.
template <class T>
void expect_round_trips(const T& full) {
  T value{};
  for (const T& written : {full, T{}, full}) {
    detail::read_value(stored(written), nullptr, value);
    EXPECT_TRUE(value == written) << typeid(T).name();
  }
}

TEST(Values, StandardTypesComeBackEqual) {
  expect_round_trips(std::tuple(true, 'c', -5, 2.5F, Colour::kRed, "a\0b"s, L"wide"s));
  expect_round_trips(std::pair(std::optional("x"s), std::array{"a"s, ""s}));
  expect_round_trips(std::tuple(std::vector{true, false}, std::vector{Point{1, 2}}, std::vector{"a"s, ""s}));
  expect_round_trips(std::tuple(std::deque{1, 2}, std::list{3, 4}, std::forward_list{5, 6}));
  expect_round_trips(std::tuple(std::set{2, 1}, std::multiset{1, 1}, std::unordered_set{3, 4}));
  expect_round_trips(std::map<std::string, std::vector<int>>{{"a", {1}}, {"b", {}}});
  expect_round_trips(std::multimap<int, int>{{1, 9}, {1, 8}});
  expect_round_trips(std::unordered_map<int, int>{{1, 2}, {3, 4}});
  expect_round_trips(std::queue<int>({1, 2, 3}));
}

TEST(Values, AKeyThatTiesAllItsFieldsNeedsNoSerialize) {
  expect_round_trips(Place{"Faro", 7});
  expect_round_trips(std::pair(descending("a"s), std::vector{Place{"", -1}, Place{"b", 2}}));
}

TEST(Values, PlainBytesAreOnlyCopied) {
  EXPECT_EQ(stored(Point{1, 2}).size(), sizeof(Point));
  EXPECT_EQ(stored(std::pair('a', 1.0)).size(), 9U);
  EXPECT_EQ(stored(std::vector<Point>(3)).size(), 1 + 3 * sizeof(Point));
  EXPECT_TRUE(std::signbit(loaded<double>(stored(-0.0))));
}

TEST(Values, SerializeMayBePrivateSplitVersionedOrFree) {
  expect_round_trips(Private("hidden"));
  expect_round_trips(Free{"free"});
  expect_round_trips(std::pair(Free{"in a pair"}, std::vector{Private("in a vector")}));
}

TEST(Values, AContainerWithAFreeSerializeKeepsItsOtherFields) {
  const auto all = loaded<std::vector<Series>>(stored(std::vector{Series{{1, 2}, "first"}, Series{{}, "second"}}));
  ASSERT_EQ(all.size(), 2U);
  EXPECT_THAT(all[0], testing::ElementsAre(1, 2));
  EXPECT_EQ(all[0].name + all[1].name, "firstsecond");

  Outline outline;
  outline.emplace_back().title = "inner";
  EXPECT_EQ(loaded<Outline>(stored(outline)).at(0).title, "inner");
  EXPECT_EQ(detail::type_tag<Outline>(), "Outline<Outline>");
  EXPECT_EQ(stored(BareVector{{1, 2}}), stored(std::vector{1, 2}));
}

TEST(Values, ARawPointerToTheHeapIsStoredAlsoBehindASmartOne) {
  const auto folder = std::make_shared<Folder>();
  folder->note = new Note{"owned"};
  EXPECT_EQ(loaded<Folder>(stored(*folder)).note->text, "owned");
  EXPECT_EQ(loaded<std::shared_ptr<Folder>>(stored(folder))->note->text, "owned");
}

TEST(Values, ASmartPointerIntoItsOwnRecordIsRefused) {
  std::pair<Note, std::shared_ptr<Note>> record;
  record.second = std::shared_ptr<Note>(std::shared_ptr<void>(), &record.first);
  EXPECT_THAT([&] { stored(record); }, ThrowsMessage<Error>(HasSubstr("a pointer into itself")));
}

TEST(Values, RecordsAtOneAddressAreNotTakenForEachOther) {
  const auto pointer = std::make_shared<Free>();
  detail::ValueDecoder<std::shared_ptr<Free>> decode(nullptr);
  for (const std::string& text : {"1"s, "2"s, "3"s}) {
    pointer->text = text;
    EXPECT_EQ(decode(stored(pointer))->text, text);
    EXPECT_EQ(loaded<Free>(stored(*pointer)).text, text);
  }
  EXPECT_EQ(decode(stored(std::shared_ptr<Free>())), nullptr);
}

TEST(Values, PointersKeepTheirClassAndWhatTheyShareWithinARecord) {
  using Kennel = std::tuple<std::shared_ptr<Animal>, std::string, std::shared_ptr<Animal>, std::unique_ptr<Free>>;
  const auto dog = std::make_shared<Dog>();
  dog->name = "Rex";
  dog->barks = 3;
  const auto kennel = loaded<Kennel>(stored(Kennel(dog, "between", dog, std::make_unique<Free>(Free{"owned"}))));
  EXPECT_EQ(std::get<0>(kennel)->call(), "Rex barks 3");
  EXPECT_EQ(std::get<1>(kennel), "between");
  EXPECT_EQ(std::get<0>(kennel), std::get<2>(kennel));
  EXPECT_EQ(std::get<3>(kennel)->text, "owned");
  EXPECT_EQ(loaded<Dog>(stored(*dog)).call(), "Rex barks 3");
}

TEST(Values, BytesOfAnotherShapeOrANewerVersionAreRefused) {
  const std::string bytes = stored(Free{"text"});
  EXPECT_THAT([&] { loaded<Free>(bytes.substr(0, 4)); }, ThrowsMessage<Error>(HasSubstr("ends early")));
  EXPECT_THAT([&] { loaded<Free>(bytes + 'x'); }, ThrowsMessage<Error>(HasSubstr("not read to its end")));
  EXPECT_THAT([] { loaded<Free>(stored(Private("text"))); }, ThrowsMessage<Error>(HasSubstr("version 3")));
}

template <class K>
std::string encoded(const K& key) {
  detail::StringWriter out;
  detail::write_key<true>(out, key);
  return std::string(out.view());
}

template <class K>
void expect_bytes_rise_and_read_back(const std::vector<K>& keys) {
  K read{};
  for (std::size_t index = 0; index < keys.size(); ++index) {
    detail::decode_key(encoded(keys[index]), read);
    EXPECT_TRUE(read == keys[index]) << typeid(K).name() << ' ' << index;
    EXPECT_TRUE(index == 0 || encoded(keys[index - 1]) < encoded(keys[index])) << typeid(K).name() << ' ' << index;
  }
}

/// Alone, reversed, and with another field after it.
template <class K>
void expect_rising(const std::vector<K>& keys) {
  std::vector<std::pair<Descending<K>, int>> falling;
  for (const K& key : keys) falling.insert(falling.begin(), {{descending(key), -1}, {descending(key), 1 << 30}});
  expect_bytes_rise_and_read_back(keys);
  expect_bytes_rise_and_read_back(falling);
}

TEST(Keys, ByteOrderIsTheKeysOrder) {
  expect_rising<std::int64_t>({INT64_MIN, -256, -1, 0, 1, 256, INT64_MAX});
  expect_rising<std::uint16_t>({0, 255, 256, 65535});
  expect_rising<Colour>({Colour::kRed, Colour::kGreen, Colour::kBlue});
  expect_rising<double>({-HUGE_VAL, -1e300, -1, -5e-324, 0, 5e-324, 1, HUGE_VAL});
  expect_rising<float>({-HUGE_VALF, -1, 0, 1e-45F, HUGE_VALF});
  expect_rising<std::string>({"", "\0"s, "\0\0"s, "\0\xff"s, "\1", "a", "a\0"s, "a\0b"s, "a\1", "ab", "\xff"});
  expect_rising<std::optional<bool>>({std::nullopt, false, true});
  expect_rising<Place>({{"", 5}, {"a", -1}, {"a", 2}, {"a\0"s, -9}, {"b", 0}});
}

TEST(Keys, ZerosAreOneKeyAndNaNsAreOneKeyThatComesLast) {
  EXPECT_EQ(encoded(-0.0), encoded(0.0));
  EXPECT_EQ(encoded(std::nan("1")), encoded(-std::nan("2")));
  EXPECT_GT(encoded(-std::nan("")), encoded(HUGE_VAL));
  double read = 0;
  detail::decode_key(encoded(std::nan("")), read);
  EXPECT_TRUE(std::isnan(read));
}

TEST(TypeTags, AreTheSameWithEveryCompiler) {
  struct Local {
    static std::string_view faro_name() { return "sim.cell"; }
    int number;
  };
  using detail::type_tag;
  EXPECT_EQ((type_tag<std::tuple<bool, char, std::int8_t, unsigned, long long, double>>()),
            "tuple<bool,char,int8,uint32,int64,float64>");
  EXPECT_EQ((type_tag<std::map<std::string, std::list<std::optional<float>>>>()),
            "map<pair<string,list<optional<float32>>>>");
  EXPECT_EQ((type_tag<std::array<Point, 3>>()), "array<Point:16,3>");
  EXPECT_EQ((type_tag<std::tuple<Private, Colour, std::shared_ptr<Animal>>>()),
            "tuple<Private,Colour:1,shared_ptr<Animal>>");
  EXPECT_EQ(type_tag<Place>(), "Place<string,int32>");
  EXPECT_EQ(type_tag<Local>(), "sim.cell:4");
}

}  // namespace
}  // namespace faro::test
