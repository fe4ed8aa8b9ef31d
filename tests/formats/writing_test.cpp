#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>
#include <thread>

#include "base/errors.hpp"
#include "faro/context.hpp"
#include "io/directory_target.hpp"
#include "support/errors.hpp"
#include "support/hooked_file_system.hpp"
#include "support/ranks.hpp"
#include "support/shell.hpp"

namespace faro::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Writing : public testing::Test {
 protected:
  /// Copies the records of `text`, on two ranks. Gives the error, if there is one.
  std::string copy(std::string_view text, const std::string& name, const WriteOptions& options = {},
                   const Format& format = Format::lines()) {
    const std::string source = inputs.write("in", text);
    std::string message;
    run_ranks(2, Settings{}.set("input.split_size", std::to_string(text.size() / 4 + 1)), [&](Context& context) {
      const auto check = [](const Record& record) { return record.bytes() != "poison" || record.field(9).empty(); };
      const std::string error = error_of(
          [&] { context.read_records(source, format).filter(check).write_records(directory.path(name), options); });
      if (context.rank() == 0 && error != "no error") message = error;
    });
    return message;
  }

  TemporaryDirectory inputs;
  TemporaryDirectory directory;
};

TEST_F(Writing, RecordsKeepTheirBytesAndEndings) {
  EXPECT_EQ(copy("\xef\xbb\xbf\"k\",v\r\n\"a\nb\",1\r\n\r\nmixed,2\nc,3", "out", {}, Format::csv()), "");
  EXPECT_EQ(directory.read("out"), "\"k\",v\r\n\"a\nb\",1\r\nmixed,2\nc,3\r\n");
  EXPECT_EQ(copy("a\n\0b"s, "out", {}, {.terminator = '\0'}), "");
  EXPECT_EQ(directory.read("out"), "a\n\0b\0"s);
  EXPECT_EQ(copy("abcdef", "out", {}, Format::fixed(2)), "");
  EXPECT_EQ(directory.read("out"), "abcdef");
}

TEST_F(Writing, CommentsComeOnceAndTheHeaderInEachPart) {
  const Format format{.header = true, .comment = "##"};
  EXPECT_EQ(copy("##a\n##b\nk\n1\n##late\n2\n", "out/", {.parts = 2}, format), "");
  EXPECT_EQ(directory.read("out/part-00000"), "##a\n##b\nk\n1\n");
  EXPECT_EQ(directory.read("out/part-00001"), "k\n2\n");
  EXPECT_EQ(copy("k\n1\n", "one", {.header = "other"}, format), "");
  EXPECT_EQ(directory.read("one"), "other\n1\n");
}

TEST_F(Writing, ALongCommentBlockSurvivesASortInPlace) {
  std::string comments;
  for (int number = 0; number < 100'000; ++number) comments += fmt::format("#contig={}\n", number);
  const std::string path = directory.write("in", comments + "b\na\n");
  run_ranks(3, {}, [&](Context& context) {
    const Dataset<Record> sorted = context.read_records(path, {.comment = "#"}).sort_by([](const Record& record) {
      return std::string(record.bytes());
    });
    sorted.write_records(path);
  });
  EXPECT_TRUE(directory.read("in") == comments + "a\nb\n");
}

TEST_F(Writing, AnEmptyResultHasItsHeader) {
  run_ranks(2, {}, [&](Context& context) {
    const Dataset<std::string> none = context.read_lines(inputs.path());
    none.write_lines(directory.path("one"), {.header = "k"});
    none.write_lines(directory.path("parts/"), {.parts = 2, .header = "k"});
  });
  EXPECT_EQ(directory.read("one"), "k\n");
  EXPECT_EQ(directory.read("parts"), "k\nk\n");
}

TEST_F(Writing, StandardToolsReadWhatIsCompressed) {
  std::mt19937 random(1);
  std::string noise(2'500'000, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  for (const std::string& text : {noise + '\n', ""s}) {
    EXPECT_EQ(copy(text, "out.gz"), "");
    EXPECT_TRUE(shell_output(directory, "gzip -dc out.gz") == text);
    EXPECT_EQ(copy(text, "out.zst"), "");
    EXPECT_TRUE(shell_output(directory, "zstd -dc out.zst") == text);
  }
  EXPECT_EQ(shell_output(directory, "od -An -v -tx1 out.gz | tr -d ' \\n'"),
            "1f8b08040000000000ff0600424302001b0003000000000000000000");
  EXPECT_EQ(copy("a\n", "plain.gz", {.compression = Compression::kNone}), "");
  EXPECT_EQ(directory.read("plain.gz"), "a\n");
}

TEST_F(Writing, CompressedPartsHaveASuffix) {
  EXPECT_EQ(copy("a\nb\n", "out/", {.parts = 2, .compression = Compression::kGzip, .header = "k"}), "");
  EXPECT_THAT(directory.files(), ElementsAre("out/_SUCCESS", "out/part-00000.gz", "out/part-00001.gz"));
  EXPECT_EQ(shell_output(directory, "gzip -dc out/part-*"), "k\na\nk\nb\n");
}

TEST_F(Writing, PartsEndInTheGivenExtensionOrThatOfTheirFormat) {
  EXPECT_EQ(copy("k\na\n", "out/", {.parts = 1}, Format::csv()), "");
  EXPECT_THAT(directory.files(), ElementsAre("out/_SUCCESS", "out/part-00000.csv"));
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(copy("a\n", "out/", {.parts = 1, .overwrite = true, .extension = ".bed"}), "");
    EXPECT_THAT(directory.files(), ElementsAre("out/_SUCCESS", "out/part-00000.bed"));
  }
  EXPECT_THAT(copy("a\n", "out/", {.overwrite = true}), HasSubstr("part-00000.bed would pass for a part"));
  EXPECT_THAT(copy("a\n", "new/", {.extension = "csv"}), HasSubstr("must be a dot and a name"));
  EXPECT_THAT(copy("a\n", "new/", {.extension = ".parquet"}), HasSubstr("does not write"));
}

TEST_F(Writing, AFileSizeLimitIsAnErrorWithoutASignalHandler) {
  Context context;
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit limited{10'000, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limited), 0);
  const std::string error = error_of([&] {
    context.range(100'000).map([](std::int64_t n) { return std::to_string(n); }).write_lines(directory.path("out/"));
  });
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  EXPECT_THAT(error, HasSubstr("ulimit -f"));
  EXPECT_TRUE(fs::is_empty(directory.path()));
}

TEST_F(Writing, ADirectoryHasOneWriterEvenWithoutFlock) {
  HookedFileSystem files(nullptr, [](std::string_view operation, const std::string& path) {
    if (operation == "lock") throw detail::IoError(operation, path, ENOLCK);
  });
  detail::DirectoryTarget first(files, directory.path("out"), {});
  EXPECT_THAT(error_of([&] { detail::DirectoryTarget(files, directory.path("out"), {}); }), HasSubstr("another run"));

  // What a run on another host goes by.
  const fs::file_time_type started = fs::last_write_time(first.staging_path());
  while (fs::last_write_time(first.staging_path()) == started)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  files.open(first.staging_path() + "/first", detail::FileSystem::Mode::kCreate)->close();
  first.commit({"first"}, "", false);
  EXPECT_THAT(directory.files(), ElementsAre("out/_SUCCESS", "out/part-00000"));
}

TEST_F(Writing, AFailedJobLeavesWhatWasThere) {
  directory.write("one", "old\n");
  directory.write("parts/part-00007", "old\n");
  for (const char* name : {"one", "parts/", "new", "new-parts/"}) {
    EXPECT_THAT(copy("a\nb\nc\nd\npoison\n", name, {.overwrite = true}), HasSubstr("in:5"));
  }
  EXPECT_THAT(directory.files(), ElementsAre("one", "parts/part-00007"));
  EXPECT_EQ(directory.read("one"), "old\n");
  EXPECT_FALSE(fs::exists(directory.path("new-parts")));
}

TEST_F(Writing, OverwritingReplacesOnlyParts) {
  directory.write("out/part-00007", "old\n");
  directory.write("out/notes", "mine\n");
  EXPECT_THAT(copy("a\n", "out"), HasSubstr("--overwrite"));
  EXPECT_EQ(copy("a\n", "out", {.parts = 1, .overwrite = true}), "");
  EXPECT_THAT(directory.files(), ElementsAre("out/_SUCCESS", "out/notes", "out/part-00000"));
}

TEST_F(Writing, ACommitThatFailsPutsTheOldPartsBack) {
  directory.write("out/part-00000", "old\n");
  directory.write("out/_SUCCESS", "");
  {
    detail::FileSystem& files = detail::posix_file_system();
    detail::DirectoryTarget target(files, directory.path("out"), {.overwrite = true});
    files.open(target.staging_path() + "/first", detail::FileSystem::Mode::kCreate)->close();
    EXPECT_THROW(target.commit({"first", "second"}, "", false), Error) << "the second part was never staged";
  }
  EXPECT_THAT(directory.files(), ElementsAre("out/_SUCCESS", "out/part-00000"));
  EXPECT_EQ(directory.read("out"), "old\n");
}

TEST_F(Writing, ALinkIsFollowedAndTheModeIsKept) {
  const fs::perms mode = fs::perms::owner_all | fs::perms::others_read;
  fs::permissions(directory.write("real/file", "old\n"), mode);
  fs::create_symlink("real/file", directory.path("link"));
  EXPECT_EQ(copy("new\n", "link"), "");
  EXPECT_TRUE(fs::is_symlink(directory.path("link")));
  EXPECT_EQ(directory.read("real/file"), "new\n");
  EXPECT_EQ(fs::status(directory.path("real/file")).permissions(), mode);
}

TEST_F(Writing, AFifoIsWrittenIntoAndNotReplaced) {
  ASSERT_EQ(mkfifo(directory.path("out").c_str(), S_IRWXU), 0);
  const std::jthread reader([&] { EXPECT_EQ(directory.read("out"), "a\nb\nc\n"); });
  EXPECT_EQ(copy("a\nb\nc\n", "out"), "");
  EXPECT_TRUE(fs::is_fifo(directory.path("out")));
}

TEST_F(Writing, ABadTargetIsRefusedByItsOwnName) {
  EXPECT_THAT(copy("a\n", "missing/out"), HasSubstr("cannot write " + directory.path("missing/out")));
  EXPECT_THAT(copy("a\n", "out", {.parts = 2}), HasSubstr("need a directory"));
}

}  // namespace
}  // namespace faro::test
