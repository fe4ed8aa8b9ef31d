#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "faro/record.hpp"
#include "formats/json/json_syntax.hpp"
#include "formats/text/schema.hpp"
#include "support/errors.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// One Record that is pointed at one text after another, as a task's is.
class Reader {
 public:
  explicit Reader(const Format& format, const std::optional<std::string>& header = {}) {
    const std::size_t columns = detail::Schema(format, {header}).names().size();
    schema_ = std::make_shared<const detail::Schema>(format, detail::Head{header, columns, false, true});
    detail::RecordAccess::set_schema(record_, schema_.get());
  }

  const Record& operator()(std::string text) {
    text_ = std::move(text);
    detail::RecordAccess::borrow(record_, text_);
    return record_;
  }

  [[nodiscard]] std::string refusal(const Field& field) const {
    return error_of([&] { static_cast<void>(Columns(schema_).resolve(field)); });
  }

  /// The message of the BadRecord that asking for `field` throws.
  std::string fault(std::string text, const Field& field = 0) {
    try {
      return "no fault: " + std::string((*this)(std::move(text)).field(field));
    } catch (const BadRecord& error) {
      return error.what();
    }
  }

  [[nodiscard]] Columns columns() const { return Columns(schema_); }

 private:
  std::shared_ptr<const detail::Schema> schema_;
  std::string text_;
  Record record_;
};

TEST(Fields, ASeparatorIsFoundAtEveryPlaceOfEveryShortLength) {
  for (const char separator : {'\t', '\0'}) {
    Reader read(Format::table(separator));
    for (std::size_t size = 1; size <= 40; ++size) {
      EXPECT_EQ(read(std::string(size, 'x')).field_count(), 1U);
      for (std::size_t at = 0; at < size; ++at) {
        const Record& record = read(std::string(at, 'a') + separator + std::string(size - at - 1, 'b'));
        ASSERT_EQ(record.field_count(), 2U) << size << ' ' << at;
        EXPECT_EQ(record.field(0), std::string(at, 'a'));
      }
    }
  }
}

TEST(Fields, ACrIsTextOnlyInPlainLines) {
  EXPECT_EQ(Reader(Format::lines())("a\tb\r").field(1), "b\r");
  Reader table(Format::table());
  const Record& record = table("a\t\t\"b\"\r");
  EXPECT_EQ(record.bytes(), "a\t\t\"b\"\r");
  EXPECT_EQ(record.text(), "a\t\t\"b\"");
  EXPECT_EQ(record.field(2), "\"b\"");
  EXPECT_EQ(record.field(1), "");
  EXPECT_EQ(record.field_count(), 3U);
  EXPECT_EQ(record.find(3), std::nullopt);
  EXPECT_EQ(Reader(Format::fixed(3))("a\t\r").field(0), "a\t\r");
}

TEST(Fields, CsvIsDecodedAndViewsLastTogether) {
  Reader csv(Format::csv());
  const Record& record = csv("\"a\"\"b\",5\" disk,\"x,\n\"\"y\"\"\",\"\",");
  const std::vector<std::string_view> fields{record.field(0), record.field(1), record.field(2), record.field(3),
                                             record.field(4)};
  EXPECT_THAT(fields, testing::ElementsAre("a\"b", "5\" disk", "x,\n\"y\"", "", ""));
  EXPECT_EQ(record.raw_field(0), "\"a\"\"b\"");
  EXPECT_EQ(record.canonical_field(0), "a\"b");
  EXPECT_EQ(record.field_type(1), FieldType::kString);
  EXPECT_EQ(record.field_count(), 5U);
}

TEST(Fields, ACopyOutlivesItsSourceAndCanChangeFormat) {
  Record copy = Reader(Format::csv(), "k,v")("\"a\"\"\",b");
  EXPECT_EQ(copy.field("k"), "a\"");
  copy = Reader(Format::jsonl())(R"({"k": 2})");
  EXPECT_EQ(copy.field("k"), "2");
  EXPECT_EQ(Record().find(0), std::nullopt);
}

TEST(Fields, MalformedRowsAreBadWhicheverFieldIsAskedFor) {
  Reader csv(Format::csv(), "city,amount");
  EXPECT_THAT(csv.fault("a,\"b"), HasSubstr("never closed"));
  EXPECT_THAT(csv.fault("a,\"b\"c"), HasSubstr("follows the closing quote"));
  EXPECT_THAT(csv.fault("\"a\";\"b\""), HasSubstr("-t ';'"));
  EXPECT_THAT(csv.fault("Bonn,1,5"), HasSubstr("has 3 fields, but the header has 2"));
  EXPECT_EQ(csv("Bonn,1,,").field("amount"), "1");
  EXPECT_THAT(csv.fault("Bonn", "amount"), HasSubstr("no field amount"));
  EXPECT_THAT(Reader(Format::table()).fault("a,b\x1b", 1), AllOf(HasSubstr("--csv"), HasSubstr("\\x1b")));
}

TEST(Fields, AVeryWideRowIsReadInAnyOrder) {
  std::string row = "0";
  for (int number = 1; number < 40'000; ++number) row += ",\"" + std::to_string(number) + '"';
  Reader csv(Format::csv());
  const Record& record = csv(row);
  EXPECT_EQ(record.field_count(), 40'000U);
  for (const int index : {39'999, 16'384, 16'383, 20'000, 16'385, 3}) {
    EXPECT_EQ(record.field(index), std::to_string(index));
  }
  EXPECT_EQ(record.find(40'000), std::nullopt);
  EXPECT_EQ(csv("a").find(20'000), std::nullopt);
}

TEST(Fields, AppendedFieldsReadBack) {
  Format format = Format::csv(';');
  format.comment = "#";
  std::string line;
  for (const char* value : {"#1", "a,b", "a;b", "\"", "x\ny"}) {
    format.append_field(line, value);
    line += ';';
  }
  EXPECT_EQ(line, "\"#1\";a,b;\"a;b\";\"\"\"\";\"x\ny\";");
  Format::table().append_field(line = "", "\"");
  EXPECT_EQ(line, "\"");
}

TEST(Columns, ANameMatchesExactlyOrElseLoosely) {
  const Reader csv(Format::csv(), "id,ID,\" Unit Price \",n,n");
  EXPECT_EQ(csv.columns().resolve("ID").index(), 1U);
  EXPECT_EQ(csv.columns().resolve("unit price").index(), 2U);
  EXPECT_EQ(csv.columns().resolve("unit price").label(), "unit price");
  EXPECT_EQ(csv.columns().header().value_or(Record()).raw_field(2), "\" Unit Price \"");
  EXPECT_THAT(csv.refusal("Id"), HasSubstr("ambiguous"));
  EXPECT_THAT(csv.refusal("n"), HasSubstr("ambiguous"));
  EXPECT_THAT(csv.refusal("town"), AllOf(HasSubstr("'town'"), HasSubstr("'id', 'ID'"), Not(HasSubstr("--skip-lines"))));
}

TEST(Columns, AnUnknownNameHintsAtTheCause) {
  EXPECT_THAT(Reader(Format::csv(), "city;amount").refusal("city"), HasSubstr("-t ';'"));
  EXPECT_THAT(Reader(Format::csv(), "Sales 2024,,").refusal("city"), HasSubstr("--skip-lines"));
  EXPECT_THAT(Reader(Format::table()).refusal("city"), HasSubstr("--header"));
}

TEST(Json, PathsReachMembersAndElements) {
  Reader json(Format::jsonl());
  const Record& record =
      json(R"( {"user": {"id": 7, "tags": ["a", {"x": null}]}, "a.b c": true, "\u006b": 1, "k": "\ud83d\ude00\n"} )");
  EXPECT_EQ(record.field(".user.id"), "7");
  EXPECT_EQ(record.field(".user.tags[0]"), "a");
  EXPECT_EQ(record.raw_field(".user.tags.[0]"), "\"a\"");
  EXPECT_EQ(record.field_type(".user.tags[1].x"), FieldType::kNull);
  EXPECT_EQ(record.field_type(".user.tags"), FieldType::kArray);
  EXPECT_EQ(record.field_type("."), FieldType::kObject);
  for (const char* path : {".\"a.b c\"", ".[\"a.b c\"]", "a.b c"}) EXPECT_EQ(record.field(path), "true");
  EXPECT_EQ(record.field(".k"), "\xf0\x9f\x98\x80\n");
  for (const char* path : {".id", ".user.tags[2]", ".user[0]", ".k.x"}) EXPECT_EQ(record.find(path), std::nullopt);
  EXPECT_EQ(record.find(0), std::nullopt);
  EXPECT_EQ(json("[1, 123456789012345678901234567890.10]").field(1), "123456789012345678901234567890.10");
  for (const char* path : {"..a", ".a.", ".a[", ".a[-1]", ".a[0]b", ".\"a"}) {
    EXPECT_THAT(json.refusal(path), HasSubstr("no JSON path")) << path;
  }
}

TEST(Json, ARecordIsReadAlikeWhateverCameBeforeIt) {
  const std::string long_name = '"' + std::string(200, 'n') + '"';
  const std::vector<std::string> lines{R"({"a":1,"b":"x"})",        R"({"b":"x","a":1})",
                                       R"({"a": 1, "b": "x"})",     R"({"a":   1 , "b":  "x"})",
                                       R"({"\u0061":1,"b":"x"})",   R"({"a":1,"\u0062":"\u0078"})",
                                       R"({"ab":2,"a":1,"b":"x"})", '{' + long_name + R"(:2,"a":1,"b":"x"})"};
  Reader json(Format::jsonl());
  for (const std::string& before : lines) {
    for (const std::string& line : lines) {
      EXPECT_EQ(json(before).field(".a"), "1");
      const Record& record = json(line);
      EXPECT_EQ(record.field(".a"), "1") << before << line;
      EXPECT_EQ(record.canonical_field(".b"), R"("x")") << before << line;
    }
  }
}

TEST(Json, ARecordWithManyMembersIsStillSearched) {
  std::string text = "{";
  for (int number = 0; number < 5000; ++number) text += "\"k" + std::to_string(number) + "\":0,";
  EXPECT_EQ(Reader(Format::jsonl())(text + "\"last\":[5]}").field(".last[0]"), "5");
}

TEST(Json, EqualValuesHaveOneSpelling) {
  const std::vector<std::vector<std::string>> spellings{
      {"1", "1.0", "10e-1", "0.001E+3"},
      {"\"1\"", R"("\u0031")"},
      {"0", "-0", "0.0e5"},
      {"-0.025", "-25e-3"},
      {"1200", "1.2e3"},
      {"1.5e50", "15" + std::string(49, '0')},
      {"\"é/\"", R"("\u00e9\/")"},
      {R"("\"\\\n\u0001")", R"("\u0022\u005C\u000a\u0001")"},
      {R"({"a":[1,null],"b":{}})", R"({ "b": 3, "\u0061": [1.0, null], "b": { } })"}};
  Reader json(Format::jsonl());
  for (const std::vector<std::string>& equal : spellings) {
    for (const std::string& value : equal) EXPECT_EQ(json("[" + value + "]").canonical_field(0), equal.front());
  }
}

TEST(Json, ASpellingThatWouldOutgrowItsValueIsRefused) {
  const auto repeated = [](std::string text, std::string_view piece, int count) {
    while (count-- != 0) text += piece;
    return text;
  };
  Reader json(Format::jsonl());
  const auto fault_in = [&](const std::string& text) {
    return error_of([&] { std::ignore = json(text).canonical_field("."); });
  };
  EXPECT_EQ(json(repeated("[", "1e39,", 7000) + "0]").canonical_field(".").size(), 7000 * 41 + 3);
  EXPECT_THAT(fault_in(repeated("[", "1e39,", 7300) + "0]"), HasSubstr("without exponents"));
  EXPECT_EQ(json(repeated("{", R"("":0,)", 32767) + R"("":1})").canonical_field("."), R"({"":1})");
  EXPECT_THAT(fault_in(repeated("{", R"("":0,)", 32768) + R"("":1})"), HasSubstr("32768 members"));
}

static_assert(std::is_constructible_v<Field, int> && !std::is_constructible_v<Field, char>);

TEST(Json, DepthHasAStatedLimit) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  Reader json(Format::jsonl());
  EXPECT_EQ(json(nested(Format::kDeepestJson)).canonical_field("."), nested(Format::kDeepestJson));
  EXPECT_THAT(json.fault(nested(Format::kDeepestJson + 1)), HasSubstr("1000 levels"));
  EXPECT_THAT(json.fault(nested(1'000'000)), HasSubstr("1000 levels"));
}

TEST(Json, DamagedTextIsJudgedAsAnotherParserJudgesIt) {
  const std::string sound = R"({"a": [1, -2.50e+1, true, null], "long name": {"c": "x\n\u00e9 and more"}, "d": false})";
  const std::string_view alphabet = "{}[]\":,\\ 0-.eu\t";
  std::mt19937 random(1);
  Reader json(Format::jsonl());
  for (int round = 0; round < 5000; ++round) {
    std::string text = sound;
    for (auto edits = 1 + random() % 2; edits != 0; --edits) {
      text.replace(random() % text.size(), random() % 2, random() % 2, alphabet[random() % alphabet.size()]);
    }
    const bool is_valid = nlohmann::json::accept(text);
    ASSERT_EQ(json.fault(text, ".").starts_with("no fault"), is_valid) << text;
    if (is_valid) {
      ASSERT_EQ(nlohmann::json::parse(json(text).canonical_field(".")), nlohmann::json::parse(text)) << text;
    }
  }
}

TEST(Json, WhatAStricterParserTurnsDownMayStillBeARecord) {
  Reader json(Format::jsonl());
  const std::string long_text = '"' + std::string(100000, 'x') + '"';
  for (const std::string& value : std::vector<std::string>{"\"caf\xe9\"", R"("\ud83d")", "1e999", long_text}) {
    EXPECT_EQ(json(R"({"a": )" + value + std::string(300, ' ') + "}").raw_field(".a"), value);
  }
}

}  // namespace
}  // namespace faro::test
