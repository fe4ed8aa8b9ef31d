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
  const std::string line = R"("${job[@]}" --checkpoint saved 2> said & await; kill -USR1 $!; wait $! || echo $?
    ls -A scratch; touch go; ranks 3 "${job[@]}" --checkpoint saved; wc -l < mapped; sort -n out | cmp - in; ls -A saved)";
  EXPECT_EQ(shell_output(directory, kHeldJob + line), "75\n3\n");
  EXPECT_THAT(directory.read("said"), HasSubstr("the same command goes on from the checkpoint in saved"));
}

TEST(Leftovers, AreRemovedOnceTheirRunIsDeadAndNoLinkIsFollowed) {
  const TemporaryDirectory directory;
  const std::string line = R"sh("${job[@]}" & await
    count() { faro sort in -T scratch -o sorted; find scratch . -maxdepth 1 -name '*faro-*' | wc -l; }
    count; kill -KILL $!; wait $! 2> /dev/null || [ $? = 137 ]
    mkdir precious; touch precious/file; dead=$(echo scratch/*); ln -s "$PWD/precious" "$dead/link"; ln -s "$PWD/precious" "${dead}0"
    count; ls precious)sh";
  EXPECT_EQ(shell_output(directory, kHeldJob + line), "2\n1\nfile\n");
}

TEST(Leftovers, OfAZombieAreRemoved) {
  const TemporaryDirectory directory;
  // The job's parent becomes `sleep`, which never waits for it.
  const std::string line = R"sh(("${job[@]}" & echo $! > pid; exec sleep 100) & parent=$!; await; kill -KILL $(cat pid)
    until [ "$(cut -d ' ' -f 3,20 /proc/$(cat pid)/stat)" = 'Z 1' ]; do sleep .05; done
    faro sort in -T scratch -o sorted; find scratch . -maxdepth 1 -name '*faro-*' | wc -l; kill $parent)sh";
  EXPECT_EQ(shell_output(directory, kHeldJob + line), "0\n");
}

TEST(Signals, TermUnderACheckpointExitsWith75) {
  const TemporaryDirectory directory;
  const std::string line =
      R"("${job[@]}" --checkpoint saved & await; kill -TERM $!; wait $! || echo $?; ls -A scratch)";
  EXPECT_EQ(shell_output(directory, kHeldJob + line), "75\n");
}

TEST(UsersFiles, AreNeverTakenForFarosOwn) {
  const TemporaryDirectory directory;
  const auto said = [&](const std::string& line) { return shell(directory, "seq 5 > in; " + line).err; };
  EXPECT_EQ(said("faro sort in -o saved/temp_sorted --checkpoint saved; cmp in saved/temp_sorted"), "");
  EXPECT_THAT(said("faro sort in --metrics ./in"), HasSubstr("in is the job's input"));
  EXPECT_EQ(directory.read("in"), "1\n2\n3\n4\n5\n");
  EXPECT_THAT(said("faro sort in -o out --report out"), HasSubstr("out is the job's output"));
  EXPECT_THAT(said("mkdir all; cp in all; faro sort all --checkpoint all/saved"), HasSubstr("inside an input"));
  EXPECT_THAT(said("faro sort in -o out.xz"), HasSubstr("does not write"));
  directory.write("parts/part-list.csv", "mine");
  EXPECT_THAT(said("faro sort in -o parts --overwrite"), HasSubstr("part-list.csv would pass for a part"));
  EXPECT_THAT(said("faro stream in --mapper cat --reducer 'echo theirs > raced/part-00000' -o raced/"),
              HasSubstr("is not empty"));
  EXPECT_EQ(directory.read("raced/part-00000"), "theirs\n");
}

TEST(Leftovers, OfACommitThatWasCutShortGiveBackTheOldParts) {
  const TemporaryDirectory directory;
  // A killed run's staging directory is made to look as it does when one of the new parts has been moved in.
  const std::string line =
      R"sh(mkdir out; "${job[@]}" & await; kill -KILL $!; wait $! 2> /dev/null || [ $? = 137 ]
    staging=$(echo out/_temporary-*)
    echo new > out/part-00000; echo b > "$staging/old-part-00000"; echo a > "$staging/old-part-00001"
    touch "$staging"/{_SUCCESS,old-_SUCCESS,moving-new}
    faro sort out 2> said || [ $? = 2 ]; grep -c 'was killed as it did' said
    faro sort in -o out --overwrite --dry-run > /dev/null
    faro sort out -o out --overwrite; cat out/part-*)sh";
  EXPECT_EQ(shell_output(directory, kHeldJob + line), "1\na\nb\n");
}

/// The fixture is what that command left when its write failed. Its input's identity has been taken out of the journal,
/// since unpacking changes that.
TEST(StoredFormats, ACheckpointOfVersion1IsResumed) {
  const TemporaryDirectory directory;
  const std::string line = "tar -xzf " FARO_SOURCE_DIRECTORY R"(/tests/faults/checkpoint-v1-wordcount.tar.gz
    mkdir blocked; faro wordcount in.gz --checkpoint saved -o blocked/out --metrics metrics.json
    cmp <(sort -n blocked/out) <(seq -f $'%g\t1' 300); grep -m 1 -o '"resumed_tasks": *[0-9]*' metrics.json | tr -dc 0-9)";
  EXPECT_EQ(shell_output(directory, line), "4") << "every task that it had saved";
}

/// The fixture is what that command left when it was killed just before its commit.
TEST(StoredFormats, ACheckpointOfAnEarlierPlanIsDroppedWithAWarning) {
  const TemporaryDirectory directory;
  const std::string line = "tar -xzf " FARO_SOURCE_DIRECTORY R"(/tests/faults/checkpoint-v1.tar.gz
    touch -d @1700000000 in.csv.gz; mkdir blocked
    faro sort --csv -k n:n in.csv.gz --comment '#' --checkpoint saved -o blocked/out 2>&1
    cmp blocked/out <(echo '# numbers'; echo n; seq 300))";
  EXPECT_THAT(shell_output(directory, line), HasSubstr("starts afresh"));
}

}  // namespace
}  // namespace faro::test
