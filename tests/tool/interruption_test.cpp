// What a run that was stopped leaves behind, and what the next one does with it.
#include <gmock/gmock.h>

#include "support/shell.hpp"

namespace faro::test {
namespace {

using testing::HasSubstr;

/// Holds its reducers until the file `go` is there.
constexpr const char* kHeldJob =
    "seq 20000 > in; mkdir scratch; job=(faro stream in --mapper 'echo >> mapped; cat' -T scratch -o out "
    "--reducer 'touch held; until [ -e go ]; do sleep .05; done; cat' --set input.split_size=40K); "
    "await() { until [ -e held ]; do sleep .05; done; }; ";

TEST(Signals, Usr1SavesAndExitsWith75) {
  const TemporaryDirectory directory;
  const std::string line = R"("${job[@]}" --checkpoint saved 2> said & await; kill -USR1 $!; wait $!; echo $?
    ls -A scratch; touch go; ranks 3 "${job[@]}" --checkpoint saved; wc -l < mapped; sort -n out | cmp - in; ls -A saved)";
  EXPECT_EQ(shell_output(directory, kHeldJob + line), "75\n3\n");
  EXPECT_THAT(directory.read("said"), HasSubstr("the same command goes on from the checkpoint in saved"));
}

TEST(Leftovers, AreRemovedOnceTheirRunIsDeadAndNoLinkIsFollowed) {
  const TemporaryDirectory directory;
  const std::string line = R"sh("${job[@]}" & await
    count() { faro sort in -T scratch -o sorted; find scratch . -maxdepth 1 -name '*faro-*' | wc -l; }
    count; kill -KILL $!; wait $! 2> /dev/null
    mkdir precious; touch precious/file; dead=$(echo scratch/*); ln -s "$PWD/precious" "$dead/link"; ln -s "$PWD/precious" "${dead}0"
    count; ls precious)sh";
  EXPECT_EQ(shell_output(directory, kHeldJob + line), "2\n1\nfile\n");
}

/// The fixture is what that command left when it was killed just before its commit.
TEST(StoredFormats, ACheckpointOfVersion1IsResumed) {
  const TemporaryDirectory directory;
  const std::string line = "tar -xzf " FARO_SOURCE_DIRECTORY R"(/tests/faults/checkpoint-v1.tar.gz
    touch -d @1700000000 in.csv.gz; mkdir blocked
    faro sort --csv -k n:n in.csv.gz --comment '#' --checkpoint saved -o blocked/out --metrics metrics.json
    cmp blocked/out <(echo '# numbers'; echo n; seq 300); grep -m 1 -o '"resumed_tasks": *[0-9]*' metrics.json | tr -dc 0-9)";
  EXPECT_EQ(shell_output(directory, line), "5") << "every task that it had saved";
}

}  // namespace
}  // namespace faro::test
