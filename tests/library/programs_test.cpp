// Whole programs, in real processes: the two ways in, the examples, the guide, and a project that uses faro.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/shell.hpp"

namespace faro::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

bool is_sanitized() { return !std::string_view(FARO_SANITIZE).empty(); }

class Programs : public testing::Test {
 protected:
  [[nodiscard]] ShellResult run(const std::string& line) const { return shell(directory, kSetUp + line); }
  [[nodiscard]] std::string output(const std::string& line) const { return shell_output(directory, kSetUp + line); }

  static constexpr const char* kSetUp = "PATH='" FARO_PROGRAM_PATH "':$PATH\n";
  const TemporaryDirectory directory;
};

TEST_F(Programs, RunTakesOnlyItsOwnOptions) {
  EXPECT_EQ(output("launched --memory 64M a --threads=2 --set log.level=error -x -- --scratch b"),
            "1 ranks counted 100 for a -x -- --scratch b\n");
  EXPECT_EQ(output("ranks 3 launched a --scratch . --metrics m.json && ls"), "3 ranks counted 100 for a\nm.json\n");
}

TEST_F(Programs, RunPrintsAnErrorOnceAndLeavesNoScratch) {
  for (const auto& [line, message] : {std::pair("ranks 0 launched throw 0", "out of luck"),
                                      {"ranks 3 launched throw 0", "out of luck"},
                                      {"ranks 3 launched throw 2", "out of luck"},
                                      {"ranks 2 launched a --memory lots", "bad value for memory"}}) {
    const ShellResult result = run(line + std::string(" --scratch ."));
    EXPECT_EQ(result.status, 2) << line;
    EXPECT_EQ(occurrences(result.err, message), 1U) << result.err;
    EXPECT_EQ(result.out + output("ls -A"), "");
  }
}

TEST_F(Programs, ContextsLiveInsideACallersProgram) {
  EXPECT_EQ(output("ranks 3 launched embed | sort"), "6 threw 2 refused\n6 told 4 refused\n6 told 4 refused\n");
}

TEST_F(Programs, FaroAsTheChildOfAnMpiProgramWorksOrSaysWhatToDo) {
  directory.write("in", "b\na\n");
  // Open MPI leaks, and here no mpirun turns a sanitizer's check off.
  EXPECT_EQ(output("ASAN_OPTIONS=detect_leaks=0 launched system 'faro sort in'"), "a\nb\n");
  EXPECT_EQ(output("ranks 1 launched system 'faro sort in'"), "a\nb\n");
  EXPECT_EQ(output("ranks 2 launched system 'FARO_NO_MPI=1 faro sort in' | sort"), "a\na\nb\nb\n");
  const ShellResult refused = run("ranks 2 launched system 'faro sort in'");
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, testing::AllOf(HasSubstr("the MPI program launched"), HasSubstr("FARO_NO_MPI=1")));
}

TEST_F(Programs, OneKeyMayHaveMoreValuesThanMemory) {
  const ShellResult result = run("ranks 2 launched hot-key --memory 64M");
  EXPECT_EQ(result.out, "100000000\n100004000\n100000\n100000\n") << result.err;
  EXPECT_LE(result.peak_mib, 64);
}

TEST_F(Programs, WordCount) {
  directory.write("in", "to be or  not\n\n to be \n");
  EXPECT_EQ(output("ranks 2 word_count in out && sort out"), "be\t2\nnot\t1\nor\t1\nto\t2\n");
}

TEST_F(Programs, InvertedIndex) {
  directory.write("in", "two fish red fish\none fish blue\nempty\n");
  EXPECT_EQ(output("ranks 2 inverted_index in -"), "blue one\nfish one two\nred two\n");
}

TEST_F(Programs, PageRank) {
  // Page 3 has no links. The fixed point, solved by hand, is 57/188 for pages 1 and 3, and 74/188 for page 2.
  directory.write("in", "# a comment\n1 2\n2 1\n2 3\n");
  EXPECT_EQ(output("ranks 2 page_rank in -"), "2\t0.393617\n1\t0.303191\n3\t0.303191\n");
}

TEST_F(Programs, KmerCount) {
  directory.write("in", ">ACG\nACGTACG\nTTNACG\n");
  EXPECT_EQ(output("ranks 2 kmer_count 3 in -"), "ACG\t3\nCGT\t1\nGTA\t1\nTAC\t1\n");
}

TEST_F(Programs, Sessions) {
  directory.write("in", "a 5000\nb 7\na 1800\na 0\na 3601\n");
  EXPECT_EQ(output("ranks 2 sessions in out && sort out"), "a\t0\t1800\t2\na\t3601\t5000\t2\nb\t7\t7\t1\n");
}

TEST_F(Programs, Particles) {
  // The stirring is a bijection, so each step's first particle is the one that it brings to the origin.
  EXPECT_EQ(output("ranks 3 particles"),
            "step 1: 16384 particles, first 127\n"
            "step 2: 16384 particles, first 253\n"
            "step 3: 16384 particles, first 632\n"
            "step 4: 16384 particles, first 1643\n"
            "step 5: 16384 particles, first 4297\n");
}

TEST_F(Programs, TheGuidesSnippetsRun) {
  directory.write("text", "b a b\n");
  EXPECT_EQ(output("ranks 2 guide text out && sort out"), "a\t1\nb\t2\n");
}

constexpr std::string_view kProject = R"(
cmake_minimum_required(VERSION 3.22)
project(user CXX)
{}
add_executable(word_count "{}/apps/examples/word_count.cpp")
add_library(refused EXCLUDE_FROM_ALL refused.cpp)
add_library(back_pointer EXCLUDE_FROM_ALL back_pointer.cpp)
target_link_libraries(back_pointer PRIVATE faro::faro)
target_link_libraries(word_count PRIVATE faro::faro)
target_link_libraries(refused PRIVATE faro::faro)
)";

constexpr std::string_view kRefused = R"(
#include <faro/faro.hpp>
struct Opaque { std::string text; };
struct Point { int x; };
void view(faro::Dataset<std::string_view> views) { (void)views.cache(); }
void pointer(faro::Context& context) { (void)context.from_local(std::vector<int*>()); }
void value(faro::Dataset<Opaque> values) { (void)values.collect(); }
void key(faro::Dataset<Point> points) { (void)points.distinct(); }
void view_as_key(faro::Dataset<std::pair<std::string_view, int>> pairs) { (void)pairs.group_by_key(); }
struct Cursor {
  std::vector<Point> points;
  Point* current;
  template <class Archive> void serialize(Archive& archive, unsigned) { archive & points & current; }
};
void pointer_into_record(faro::Dataset<Cursor> cursors) { (void)cursors.cache(); }
)";

/// The raw pointer is behind a smart one, where Boost's own archive would accept it.
constexpr std::string_view kBackPointer = R"(
#include <boost/serialization/shared_ptr.hpp>
#include <faro/detail/value_codec.hpp>
struct Tree;
struct Leaf {
  Tree* tree;
  template <class Archive> void serialize(Archive& archive, unsigned) { archive & tree; }
};
struct Tree {
  std::shared_ptr<Leaf> leaf;
  template <class Archive> void serialize(Archive& archive, unsigned) { archive & leaf; }
};
void store(faro::detail::ByteWriter& out, const Tree& tree) { faro::detail::write_value<Tree>(out, tree); }
)";

class UsersProject : public Programs {
 protected:
  void configure(std::string_view get_faro, std::string_view options) const {
    directory.write("CMakeLists.txt", fmt::format(kProject, get_faro, FARO_SOURCE_DIRECTORY));
    directory.write("refused.cpp", kRefused);
    directory.write("back_pointer.cpp", kBackPointer);
    EXPECT_THAT(output(fmt::format("cmake -B build {} {} {}{}", FARO_TOOLCHAIN, options,
                                   is_sanitized() ? "-DCMAKE_CXX_FLAGS=-fsanitize=" : "", FARO_SANITIZE)),
                HasSubstr("Generating done"));
  }
};

TEST_F(UsersProject, FindsAMovedInstallationWhoseRefusalsSayWhatToAdd) {
  EXPECT_EQ(output("cmake --install '" FARO_BUILD_DIRECTORY "' --prefix first >log && mv first moved && "
                   "echo b a b >in && moved/bin/faro wordcount --sorted in"),
            "a\t1\nb\t2\n");
  configure("find_package(faro 0.1 REQUIRED)", "-DCMAKE_PREFIX_PATH=\"$PWD/moved\"");
  EXPECT_EQ(output("cmake --build build >&2 && build/word_count in - | sort"), "a\t1\nb\t2\n");

  const std::string errors = run("cmake --build build --target refused 2>&1 | grep error:").out;
  for (const char* advice : {"use an owning type, such as", "from_local keeps its records", "void serialize(Archive&",
                             "auto faro_key() const", "use std::string for std::string_view", "using FaroWholeKey",
                             "faro::on_heap(pointer)"}) {
    EXPECT_THAT(errors, HasSubstr(advice));
  }
  EXPECT_THAT(run("cmake --build build --target back_pointer 2>&1 | grep error:").out,
              HasSubstr("faro::on_heap(pointer)"));
}

TEST_F(UsersProject, FetchesOnlyTheLibraryAndKeepsItsOwnFlags) {
  configure("include(FetchContent)\nFetchContent_Declare(faro SOURCE_DIR \"" FARO_SOURCE_DIRECTORY
            "\")\nFetchContent_MakeAvailable(faro)",
            "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON");
  EXPECT_EQ(output("grep -o 'CMakeFiles/[a-z_]*.dir' build/compile_commands.json | sort -u"),
            "CMakeFiles/back_pointer.dir\nCMakeFiles/faro.dir\nCMakeFiles/refused.dir\nCMakeFiles/word_count.dir\n");
  const std::string command = output("grep 'command.*word_count.dir' build/compile_commands.json");
  for (const char* flag : {" -W", " -O", FARO_SOURCE_DIRECTORY "/src"}) EXPECT_THAT(command, Not(HasSubstr(flag)));
}

}  // namespace
}  // namespace faro::test
