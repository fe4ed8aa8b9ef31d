// Files as people and their programs save them.
#include <fmt/format.h>

#include <string>

#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

using testing::HasSubstr;
using SavedFiles = ToolFixture;
using Comments = ToolFixture;
using Blanks = ToolFixture;

TEST_F(SavedFiles, TheHeaderShowsTheSeparator) {
  EXPECT_EQ(result("group --csv -g k --agg sum:v", ";;\nk;\"x,y\";v\na,b;0;2\n"), "k;sum(v)\na,b;2\n");
  EXPECT_EQ(result("sort --csv -k2,2", "\"k\nk\"|v\na|2\nb|1\n"), "\"k\nk\"|v\nb|1\na|2\n");
  EXPECT_EQ(result("group --csv -g v --agg count", "sep=;\r\nk,j;v\r\n1,2;3\r\n"), "v;count\n3;1\n");
  EXPECT_EQ(result("group --csv -t, -g 1 --agg count", "k;v\n1;2\n"), "k;v,count\n1;2,1\n");
  directory_.write("a", "k,v\n1,x;y\n");
  directory_.write("b", "k;w\n1;p,q\n");
  EXPECT_EQ(run("faro join --csv a b; faro join --csv b a"), "k,v,w\n1,x;y,\"p,q\"\nk;w;v\n1;p,q;\"x;y\"\n");
  expect_refusal(directory_, "faro sort --csv a b", {"headers differ", "';'"});
  directory_.write("both", "Stadt;Preis, netto\nOslo;1,5\n");
  expect_refusal(directory_, "faro group --csv -g 1 --agg sum:2 both", {"either ',' or ';'", "-t"});
}

TEST_F(SavedFiles, DecimalCommasAreReadAndWritten) {
  expect_refusal(directory_, "echo 'a;1,5' | faro group --csv --no-header --decimal-comma --agg sum:2", {"-t ';'"});
  EXPECT_EQ(result("group --csv --decimal-comma --agg={sum,max}:v", "k,v\na,\"1,5\"\na,2\n"),
            "sum(v),max(v)\n\"3,5\",2\n");
  EXPECT_EQ(result("sort --decimal-comma -k 1:n", "1,5\n1,25\n"), "1,25\n1,5\n");
  EXPECT_EQ(result("sort --decimal-comma -s -n", "1,5\n1,25\n"), "1,25\n1,5\n");
  directory_.write("in", "1.500\n");
  expect_refusal(directory_, "faro group --decimal-comma --agg sum:1 in", {"in:1", "no point"});
}

TEST_F(SavedFiles, SparksEscapeIsReadAndWritten) {
  const std::string row = R"("say \"hi\",)"
                          "\n"
                          R"(C:\\",c:\d)"
                          "\n";
  run("echo k,v >in");
  directory_.write("row", row);
  run("for _ in $(seq 300); do cat row; done >>in");
  EXPECT_EQ(run(fmt::format(R"(faro group --csv --escape '\' -g k,v --agg count in {})", kScattered)),
            "k,v,count\n" + row.substr(0, row.size() - 1) + ",300\n");
  for (const char* field : {R"("a\"b")", R"("a\"")", R"("a\",b")"}) {
    directory_.write("in", fmt::format("k,v\n{},1\nx,2\n", field));
    expect_refusal(directory_, "faro sort --csv in", {"in:2", R"(--escape '\')"});
  }
}

TEST_F(SavedFiles, EncodingsEndingsAndCodecsGiveTheCleanFilesResult) {
  run("(echo k,v; seq -f '\xc3\xa9\xf0\x9f\x98\x80%g,\"a\nb\"' 30000) >clean; faro sort --csv -k k clean >expected");
  for (const char* filter :
       {"iconv -f UTF-8 -t UTF-16", "(printf '\\xfe\\xff'; iconv -f UTF-8 -t UTF-16BE)", "iconv -f UTF-8 -t UTF-32",
        "tr '\\n' '\\r'", "tr '\\n' '\\r' | iconv -f UTF-8 -t UTF-16 | xz -1",
        "iconv -f UTF-8 -t UTF-16 | split -b 9999 --filter zstd", "split -l 999 --filter bzip2",
        "split -l 999 --filter lz4", "split -l 9999 --filter 'xz -0; head -c 4 /dev/zero'"}) {
    run(fmt::format("cat clean | {} >in; faro sort --csv -k k in --set input.split_size=30K | cmp - expected", filter));
    run("cat in | faro sort --csv -k k | cmp - expected");
  }
  EXPECT_EQ(result("group --csv -g k --agg last:v", "k,v\ra,\"x\ny\"\r\n"), "k,last(v)\na,\"x\ny\"\n");
  EXPECT_EQ(result("distinct --input-order", "10%\r20%\ndone\n"), "10%\r20%\ndone\n");
  EXPECT_EQ(result("sort", "b\ra\r"), "b\ra\r\n") << "as in GNU sort";
}

TEST_F(SavedFiles, LinesThatEndInTwoWaysAreRefused) {
  run("(seq 30000 | tr '\\n' '\\r'; printf 'a\\nb\\n') >in");
  expect_refusal(directory_, "faro distinct in", {"in", "CR", "LF"});
}

TEST_F(SavedFiles, EmptyRowsAndRepeatedHeadersAreSkippedAndCounted) {
  directory_.write("in", ",\nk,v\r\nb,1\r\n , \r\n\xef\xbb\xbfk,v\r\n\"k\",v\r\n,\r\n");
  EXPECT_EQ(run("faro sort --csv in 2>&1"),
            "k,v\r\n\"k\",v\r\nb,1\r\nfaro: skipped 3 empty rows\nfaro: skipped 1 repeat of the header\n");
  run("(echo n,m; seq -f %g,0 999) >in; faro sort --csv -k n:n --parts 5 in -o out/");
  expect_same("cat out/part-* | faro sort --csv -k n:n -q", "cat in");
}

TEST_F(SavedFiles, ColumnsAreMatchedByName) {
  run("(echo a,b,c; seq -f '%g,x,y' 500) >one; (echo '\"c\",a,b'; seq -f '\"y\ny\",%g,x' 501 999) >two");
  expect_same(fmt::format("ranks 2 faro sort --csv -k a:n one two {}", kScattered),
              "cat one; seq -f '%g,x,\"y\ny\"' 501 999");
  directory_.write("two", "c,a,b\r\ny,0\r\ny,1,x,,\r\n");
  EXPECT_EQ(run("faro sort --csv <(echo a,b,c) two"), "a,b,c\n0,,y\r\n1,x,y,,\r\n");
  directory_.write("two", "c,a,b\ny,0,x\ny,no,x\n\"y\"y,1,x\n");
  expect_refusal(directory_, "faro group --csv --agg sum:a one two", {"two:3", "'no'"});
  expect_refusal(directory_, "faro shuffle --csv one two", {"two:4", "closing quote"});
}

TEST_F(SavedFiles, AJoinsHeaderHasNoNameTwice) {
  directory_.write("a", "id,name,name_2,key\n1,a,b,c\n");
  directory_.write("b", "key,id,name,name\n1,d,e,f\n");
  EXPECT_EQ(run("faro join --csv a b"), "id,name,name_2,key,id_2,name_3,name_4\n1,a,b,c,d,e,f\n");
}

TEST_F(SavedFiles, ANamedFieldTakesTheFormatFromTheName) {
  run(R"(printf 'k;v\nb;1\na;2\n' | gzip >a.CSV.gz; printf 'k\tw\na\tx;y\n' >b.tsv; echo '{"k":1}' >c.jsonl)");
  EXPECT_EQ(run("faro sort -k k a.CSV.gz -o parts/; faro group --agg sum:v parts"), "sum(v)\n3\n");
  EXPECT_EQ(run("faro join -j k b.tsv a.CSV.gz"), "k;w;v\na;\"x;y\";2\n");
  EXPECT_EQ(run("faro distinct -k .k c.jsonl"), "{\"k\":1}\n");
  EXPECT_EQ(run("faro sort -k1,1 b.tsv"), "a\tx;y\nk\tw\n");
  expect_refusal(directory_, "faro sort -k k b.tsv c.jsonl", {"different formats"});
  expect_refusal(directory_, "faro join -j k b.tsv c.jsonl", {"b.tsv", "c.jsonl"});
}

TEST_F(SavedFiles, FieldListsTakeRanges) {
  expect_refusal(directory_, R"(printf 'a\tx\nb\tx\ty\n' | faro distinct -k 2-)", {"2-", "more fields than the first"});
  EXPECT_EQ(result("group -g 1-2,4 --agg sum:3-", "a\tb\t1\t2\na\tb\t3\t2\n"), "a\tb\t2\t4\t4\n");
  EXPECT_EQ(result("group --csv --agg sum:1-2", "x,y,1-2\n1,2,3\n"), "sum(1-2)\n3\n");
  expect_refusal(directory_, "faro distinct -k 3-2 in", {"3-2"});
  expect_refusal(directory_, "faro distinct -k 1-2000000000 in", {"over"});
}

TEST_F(SavedFiles, ArchivesAndDocumentsAreRefusedByName) {
  run(R"(echo a >rows; tar -cf plain rows; tar --format=v7 -cJf old rows; printf '[{"a":1},{"a":2}]' >flat
         printf '[{"a":1},\n{"a":2}\n]\n' >rows; printf '{\n"a":\n1\n}\n' >document)");
  for (const std::string file : {"plain", "old"})
    expect_refusal(directory_, "faro sort " + file, {file + " is a tar archive"});
  for (const std::string file : {"flat", "rows"})
    expect_refusal(directory_, "faro shuffle --jsonl --skip-bad " + file, {file + " is one JSON array"});
  expect_refusal(directory_, "faro shuffle --jsonl --skip-bad document", {"jq -c ."});
  EXPECT_EQ(result("sort --jsonl", "[{\"a\":2}]\n[{\"a\":1}]\n"), "[{\"a\":1}]\n[{\"a\":2}]\n");
}

TEST_F(SavedFiles, BgzfNeedsItsEndBlock) {
  run("seq 200000 | faro sort -o whole.gz; head -c -28 whole.gz >cut.gz");
  for (const char* line :
       {"faro sort cut.gz", "faro sort cut.gz --set input.split_size=50K", "cat cut.gz | faro sort"}) {
    expect_refusal(directory_, line, {"BGZF", "end block"});
  }
  EXPECT_EQ(run("cat whole.gz whole.gz | faro sort | wc -l"), "400000\n");
}

TEST_F(SavedFiles, FixedRecordsAreDecompressedByNameAlone) {
  EXPECT_EQ(result("sort --fixed 4:1", "\x1f\x8b\x08z\x01xyz"), "\x01xyz\x1f\x8b\x08z");
  EXPECT_EQ(run("gzip -k in; faro sort --fixed 4:1 in.gz"), "\x01xyz\x1f\x8b\x08z");
}

TEST_F(SavedFiles, HalfASurrogatePairIsWrittenEscaped) {
  EXPECT_EQ(result("group --jsonl -g .k --agg count", R"({"k":["\ud83d","\ud55c\uDC00"]})"),
            "{\"k\":[\"\\ud83d\",\"\xed\x95\x9c\\udc00\"],\"count\":1}\n");
}

TEST_F(Blanks, SplitFieldsAsAwkDoes) {
  directory_.write("a", "  k1 \t x  \r\nk2 y\n");
  directory_.write("b", "k1   1 2\nk1 3 4\n");
  EXPECT_EQ(run("faro join -W -a 1 -e - --sorted a b"), "k1 x 1 2\nk1 x 3 4\nk2 y - -\n");
  EXPECT_EQ(run("faro group -W -g 1 --agg sum:2-3 b"), "k1 4 6\n");
  EXPECT_EQ(run("faro sort -W -k2,2 b"), "k1   1 2\nk1 3 4\n");
}

TEST_F(Blanks, LeaveNoFieldEmpty) {
  EXPECT_EQ(result("group -W -g 1 --agg mean:2 --agg count", "k NA\n"), "k NA 1\n");
  EXPECT_EQ(run("echo a 1 >l; echo c 30 >r; faro join -W -a1 -a2 l r | sort"), "a 1 NA\nc NA 30\n");
}

TEST_F(Blanks, AreNotTakenForPartOfAKeyUnasked) {
  expect_refusal(directory_, "echo '1 x' >spaced; printf '1\\tAnn Lee\\n' >names; faro join spaced names", {"-W"});
  run(R"(printf 'a 1\nb 2\n' >blanks; printf 'a,1\n' >commas; printf 'a\t1\n' >tabs; printf 'New York\na\n' >keys)");
  expect_refusal(directory_, "faro join blanks blanks", {"-W", "'a 1'"});
  expect_refusal(directory_, "faro join tabs blanks", {"-W"});
  expect_refusal(directory_, "faro join -v 1 commas commas", {"--csv"});
  EXPECT_EQ(run("faro join --semi -q tabs keys; faro join -t '\\t' --sorted keys keys"), "a\t1\nNew York\na\n");
  EXPECT_THAT(warning("faro group -g 1 --agg count blanks"), HasSubstr("-W"));
  expect_refusal(directory_, "faro group -g 2 --agg count -q blanks", {"-W"});
  for (const std::string fields : {"auto", "1.1,2.2", "'0 1.2'"})
    expect_refusal(directory_, "faro join tabs tabs -o " + fields, {"GNU"});
}

TEST_F(Comments, ThatLeadAreKeptAndLaterOnesCounted) {
  directory_.write("a", "track t\n#one\nx\t1\n#late\ny\t2\n");
  directory_.write("b", "#two\nx\t3\nz\t4\n");
  const std::string options = "--comment '#' --comment track a b";
  EXPECT_EQ(run("faro join --semi -q " + options), "track t\n#one\nx\t1\n");
  EXPECT_EQ(run("faro join -v 2 -q " + options), "#two\nz\t4\n");
  EXPECT_THAT(warning("faro sort " + options), HasSubstr("left out 2 later comments"));
  EXPECT_EQ(warning("faro group --agg count " + options), "");
}

TEST_F(Comments, ThatNameTheColumnsMustAgree) {
  run(R"(printf '##a\n#POS\tS1\n1\t0/1\n' >a; printf '##b\n#POS\tS2\n2\t1/1\n' >b; sed s/S2/S1/ b >c; head -2 a >none)");
  expect_refusal(directory_, "faro sort --comment '#' a b", {"'S1' in a", "'S2' in b"});
  expect_refusal(directory_, "faro shuffle --comment '#' none b", {"'S1' in none", "'S2' in b"});
  EXPECT_EQ(run("faro sort -q --comment '#' a c"), "##a\n#POS\tS1\n1\t0/1\n2\t1/1\n");
  EXPECT_THAT(warning("faro group --header --comment '#' --agg count a"),
              HasSubstr("'1\\t0/1' is taken for the header"));
}

}  // namespace
}  // namespace faro::test
