// Who may write an output, who may read it afterwards, and what its name means.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "support/shell.hpp"
#include "tool/messages.hpp"

namespace faro::test {
namespace {

class Outputs : public testing::Test {
 protected:
  Outputs() { directory.write("in", "b\na\n"); }

  /// `hold OPTION...` starts a job that waits in its reducer until the file `go` is there.
  std::string run(const std::string& line) {
    return shell_output(directory, R"(umask 022; hold() {
      faro stream in --mapper cat --reducer 'touch held; until [ -e go ]; do sleep .05; done; cat' "$@" &
      until [ -e held ]; do sleep .05; done; }
      )" + line);
  }

  const TemporaryDirectory directory;
};

/// The name of a staging directory that a run on another host has made.
constexpr const char* kForeignStaging = "mkdir -p out; foreign=out/_temporary-00000000-7-7-0123456789ab; ";

TEST_F(Outputs, ASecondRunOnOneDirectoryIsRefused) {
  EXPECT_EQ(run(R"(hold -o out/; seq 3 > other
    for more in --overwrite --dry-run; do faro sort other -o out/ $more 2>> said || echo $?; done
    touch go; wait $!; sort out/part-*; ls -A out | grep -v part-; grep -c 'another run is writing to out/' said)"),
            "2\n2\na\nb\n_SUCCESS\n2\n");
}

TEST_F(Outputs, AnEarlierResultInsideAnInputDirectoryIsNotReadBack) {
  for (const std::string output : {"data/out/ --overwrite", "data/all"}) {
    const std::string job = "faro sort data -o " + output;
    shell_output(directory, "rm -rf data; mkdir data; echo a >data/x; " + job);
    expect_refusal(directory, job, {"inside the input directory"});
  }
}

TEST_F(Outputs, OfRunsThatStartTogetherOneSucceeds) {
  EXPECT_EQ(
      run(R"sh(for n in 1 2 3 4; do echo $n > in$n; (! faro sort in$n -o out/ 2> /dev/null || echo $n >> won) & done
    wait; cat out/part-* | cmp - won; wc -l < won; ls -A out | grep -v part-)sh"),
      "1\n_SUCCESS\n");
}

TEST_F(Outputs, ARunOnAnotherHostIsKnownByItsLockOrItsHeartbeat) {
  const std::string line = R"sh(mkdir $foreign; touch $foreign/lock; touch -d '1 hour ago' $foreign
    flock $foreign/lock faro sort in -o out/ 2> said || echo $?
    touch $foreign; (until [ -e go ]; do touch $foreign; sleep .1; done) &
    faro sort in -o out/ 2>> said || echo $?
    touch go; wait; grep -c 'another run' said
    touch -d '8 seconds ago' $foreign; faro sort in -o out/ --dry-run > /dev/null; test -d $foreign
    faro sort in -o out/ --parts 1; ls -A out)sh";
  EXPECT_EQ(run(kForeignStaging + line), "2\n2\n2\n_SUCCESS\npart-00000\n");
}

TEST_F(Outputs, ARunThatWasTakenForDeadCannotCommit) {
  EXPECT_EQ(
      run(R"(hold -o out/ 2> said; mv out/_temporary-* taken; touch go; wait $! || echo $?; test ! -e out/_SUCCESS)"),
      "2\n");
}

TEST_F(Outputs, ADryRunLeavesNothing) {
  EXPECT_EQ(run("faro sort in -o out/ --dry-run > /dev/null; faro sort in -o one --dry-run > /dev/null; ls -A"),
            "in\n");
}

TEST_F(Outputs, AnUnfinishedDirectoryIsNoInput) {
  run("hold -o out/; kill -KILL $!; wait $! 2> /dev/null || [ $? = 137 ]; mkdir -p spark/_temporary/0");
  expect_refusal(directory, "faro sort out", {"out is an unfinished output"});
  expect_refusal(directory, "faro sort spark", {"spark is an unfinished output"});
  EXPECT_EQ(
      run("faro sort in -o out/; faro sort out; mkdir all; cp in all; faro sort all -o all/out/; cat all/out/part-*"),
      "a\nb\na\nb\n");
}

TEST_F(Outputs, ScratchIsNoInput) {
  EXPECT_EQ(run("mkdir all; gzip < in > all/a; faro sort all -T all --keep-scratch -q; faro sort all -T all"),
            "a\nb\na\nb\n");
}

TEST_F(Outputs, AccessIsKeptAndNothingStagedIsWider) {
  EXPECT_EQ(run(R"(echo old > one; chmod 640 one; hold -o one; stat -c %a .faro-*; touch go; wait $!; stat -c %a one
    faro sort in -o out/ --parts 2; chmod 640 out/part-00000; chmod 604 out/part-00001; rm go held
    mkdir saved; hold -o out/ --overwrite --checkpoint saved
    find saved out -type f -perm /077 ! -name '*lock' ! -path 'out/part-*' ! -name _SUCCESS
    touch go; wait $!; stat -c %a out/part-* | uniq)"),
            "600\n640\n600\n");
}

TEST_F(Outputs, TheAclIsKeptAndNoneIsInherited) {
  if (shell(directory, "setfacl -m u:1234:r in").status != 0) GTEST_SKIP() << "needs setfacl and ACLs";
  run(R"(mkdir d; cp in d/plain; cp in d/listed; faro sort in -o d/out/ --parts 1; chmod 640 d/plain
    setfacl -m u:1234:r,g::-,o::- d/listed d/out/part-00000; setfacl -d -m u:4321:rw d d/out
    acls() { getfacl d/plain d/listed d/out/{part-00000,_SUCCESS}; }; acls > before
    faro sort in -o d/plain; faro sort in -o d/listed; faro sort in -o d/out/ --overwrite --parts 1
    acls | cmp - before)");
}

TEST_F(Outputs, TheOwnerAndGroupAreKeptOrAccessNarrows) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  EXPECT_EQ(run(R"sh(cp in f; faro sort in -o out/ --parts 1; chown 1234:5000 f out/part-*; chmod 640 f out/part-*
    faro sort f -o f; faro sort in -o out/ --overwrite --parts 1; stat -c '%u %g %a' f out/part-*
    cp "$(command -v faro)" .; chmod 777 .; chmod 664 f
    setpriv --reuid 1234 --regid 1234 --clear-groups ./faro sort f -o f -T .; stat -c '%u %g %a' f
    setpriv --reuid 1234 --regid 1234 --groups 5000 ./faro sort f -o f -T .; chown 99:5000 f; chmod 660 f
    setpriv --reuid 1234 --regid 1234 --groups 5000 ./faro sort f -o f -T .; stat -c '%u %g %a' f)sh"),
            "1234 5000 640\n1234 5000 640\n1234 1234 644\n1234 5000 660\n");
}

TEST_F(Outputs, AMountedFileIsRefusedBeforeTheWork) {
  if (shell(directory, "unshare -m mount --bind in in").status != 0) GTEST_SKIP() << "needs a mount namespace";
  expect_refusal(directory,
                 "touch real out; unshare -m sh -c \"mount --bind real out; "
                 "faro stream in --mapper 'touch worked; cat' --reducer cat -o out\"",
                 {"cannot replace out", "mounted"});
  EXPECT_EQ(run("ls -A"), "in\nout\nreal\n");
}

TEST_F(Outputs, DescriptorsAreWrittenIntoWhereTheyStand) {
  run("ln -s /dev/fd/3 link; ln -s /dev/fd fds");
  for (const char* name : {"/dev/fd/3", "/proc/self/fd/3", "/proc/thread-self/fd/3", "link", "fds/3", "/dev/stdout",
                           "/dev/fd/1", "/dev/stderr"}) {
    EXPECT_EQ(run(fmt::format("{{ echo 1; faro sort in -o {}; echo 2; }} > log 2>&1 3>&1; cat log", name)),
              "1\na\nb\n2\n")
        << name;
  }
  for (const char* option : {"--metrics", "--report", "--trace"}) {
    EXPECT_EQ(
        run(fmt::format("{{ echo first; faro sort in -o /dev/stdout {} /dev/stderr; echo; echo last; }} > log 2>&1; "
                        "head -3 log; tail -1 log; test $(wc -c < log) -gt 100",
                        option)),
        "first\na\nb\nlast\n");
  }
  EXPECT_EQ(run("exec 7>> shells; echo 1 >&7; faro sort in -o /proc/$$/fd/7; echo 2 >&7; cat shells"), "1\na\nb\n2\n");
  expect_refusal(directory, "faro sort in -o /dev/fd/3 --checkpoint saved 3>&-", {"/dev/fd/3", "not open for writing"});
  expect_refusal(directory, "faro sort in -o /dev/fd/3 3< in", {"/dev/fd/3", "not open for writing"});
}

TEST_F(Outputs, AFileSizeLimitIsAnErrorThatLeavesNothing) {
  run("seq 200000 > in; mkdir scratch");
  for (const char* output : {"out", "out/"}) {
    expect_refusal(directory, fmt::format("ulimit -f 100; faro sort in -T scratch -o {}", output), {"ulimit -f"});
    EXPECT_EQ(run("find . -mindepth 1 | sort"), "./in\n./scratch\n");
  }
  EXPECT_EQ(run("echo a > in; faro stream in --mapper cat --reducer "
                "'cat > /dev/null; (ulimit -f 0; exec head -c 1 /dev/zero > big) 2> /dev/null; kill -l $?' | uniq"),
            "XFSZ\n");
}

TEST_F(Outputs, ANameOfAnotherFormatIsRefusedBeforeTheWork) {
  for (const char* name : {"a.orc", "a.XLSX", "a.zip", "a.tar", "a.tar.gz", "a.Xz", "a.bam", "a.arrow", "a.orc/"}) {
    expect_refusal(directory, fmt::format("faro sort absent -o {}", name), {name, "does not write"});
  }
  expect_refusal(directory, "faro sort --csv absent -o a.JSONL.gz", {"does not convert", ".csv"});
  expect_refusal(directory, "faro shuffle --jsonl absent -o a.tsv", {"does not convert", ".jsonl"});
  EXPECT_EQ(run("faro sort in -o A.GZ; zcat A.GZ; ls -A"), "a\nb\nA.GZ\nin\n");
}

TEST_F(Outputs, ABadOneIsRefusedBeforeAnyInputIsRead) {
  run("mkdir full; touch full/file");
  for (const char* job :
       {"sort absent", "group --agg count absent", "join in absent", "sql \"select * from 'absent'\""}) {
    expect_refusal(directory, fmt::format("faro {} -o full", job), {"full", "not empty"});
    expect_refusal(directory, fmt::format("faro {} -o nowhere/out", job), {"nowhere"});
  }
  expect_refusal(directory, "ranks 2 faro shuffle absent --parts 2 -o out", {"need a directory"});
}

TEST_F(Outputs, ARunHoldsItsDirectoryWhileItWaitsForInput) {
  EXPECT_EQ(run(R"(mkfifo pipe; faro sort pipe -o out/ & exec 3> pipe
    faro sort in -o out/ --overwrite 2> said || [ $? = 2 ]; grep -c 'another run' said
    echo first >&3; exec 3>&-; wait $!; cat out/part-*)"),
            "1\nfirst\n");
}

TEST_F(Outputs, PartsAreNamedForTheirFormatAndReplaceAnyOthers) {
  EXPECT_EQ(run(R"(echo '{"k":1}' > j; write() { faro shuffle "$@" -o out/ --parts 1 --overwrite; ls out | grep part; }
    write in; write --csv in; write --jsonl j --compress zstd; write --csv in --compress gzip; write in)"),
            "part-00000\npart-00000.csv\npart-00000.jsonl.zst\npart-00000.csv.gz\npart-00000\n");
}

// A kill just before a job exits leaves what its success does, so these run the same command twice.

TEST_F(Outputs, AFinishedCommandWithACheckpointIsNotAppliedAgain) {
  EXPECT_EQ(run(R"(printf 'k,v\na,1\na,2\n' > f; seq 100 > n
    twice() { faro "$@" --checkpoint saved; cksum n > first; ranks 2 faro "$@" --checkpoint saved --metrics m 2>> said
      cksum n | cmp - first; }
    twice group --csv -g k --agg sum:v f -o f; twice shuffle n -o n; twice sort in -o out/
    twice gen records --size 1K -o g/
    cat f out/part-*; grep -c 'already, so nothing was done' said; ls -A saved | grep -v faro.receipts || true)"),
            "k,sum(v)\na,3\na\nb\n4\n");
}

TEST_F(Outputs, AnotherCommandOrOtherInputIsNeverTakenForDone) {
  run("mkdir all; cp in all; printf 'in\\0' > list; cp in other");
  const auto expect_not_done = [&](const std::string& first, const std::string& change, const std::string& second) {
    run(fmt::format("rm -rf out; faro {} -o out/ --checkpoint saved; sleep .02; {}", first, change));
    expect_refusal(directory, fmt::format("faro {} -o out/ --checkpoint saved", second), {"is not empty"});
  };
  expect_not_done("sort in", ":", "sort -r in");
  expect_not_done("sort in", "touch -r in time; printf 'c\\nd\\n' > in; touch -r time in", "sort in");
  expect_not_done("sort all", "echo new > all/new", "sort all");
  expect_not_done("sort in", "echo more >> out/part-00000", "sort in");
  expect_not_done("sort --files0-from list", "printf 'other\\0' > list", "sort --files0-from list");
  expect_not_done("sort in", "rm -r saved", "sort in");

  const std::string piped = "cat list | faro sort --files0-from - -o piped/ --checkpoint saved";
  run(piped);
  expect_refusal(directory, piped, {"comes from a pipe"});

  const std::string job = "faro sort f -o f --checkpoint saved";
  EXPECT_EQ(run(fmt::format("seq 2 3 > f; {0}; echo 1 >> f; {0}; cat f", job)), "1\n2\n3\n");
  expect_refusal(directory, "sleep .02; touch -r f time; seq 3 -1 1 > f; touch -r time f; " + job,
                 {"has been touched"});
}

/// strace kills the job as it enters its Nth call of one kind, for every N.
TEST_F(Outputs, AJobInPlaceIsAppliedOnceWhereverItIsKilled) {
  if (shell(directory, "strace -f -o /dev/null true").status != 0) GTEST_SKIP() << "needs strace";
  run(R"sh(for output in d/part-00000.csv d/ d/sub/; do for call in rename unlink rmdir fsync setxattr mkdir; do
      for ((n = 1; ; ++n)); do
        rm -rf d saved scratch; mkdir d scratch; printf 'k,v\na,1\na,2\n' > d/part-00000.csv
        job=(faro group --csv -g k --agg sum:v d -o $output --overwrite --checkpoint saved -T scratch -q --threads 1)
        if (strace -o /dev/null -e trace=/^$call -e inject=/^$call:signal=KILL:when=$n "${job[@]}"; exit) 2> /dev/null
        then break; fi
        "${job[@]}"
        [[ $output != */ ]] && result=$(cat $output) || result=$(cat $output/part-*)
        [[ $result == $'k,sum(v)\na,3' && -z $(find d -name '_temporary*') ]] || { echo $output $call $n >&2; exit 1; }
      done; done; done)sh");
}

}  // namespace
}  // namespace faro::test
