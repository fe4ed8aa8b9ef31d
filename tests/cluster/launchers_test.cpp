// What the built tool makes of launchers, and of the variables that they leave behind.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>

#include "support/shell.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class InATask : public testing::Test {
 protected:
  InATask() { directory.write("in", "b\na\n"); }

  std::string run(const std::string& line) const { return shell_output(directory, line); }

  /// Returns what `line` wrote to standard output.
  std::string expect_refused(const std::string& line, const testing::Matcher<std::string>& message) const {
    const ShellResult result = shell(directory, line);
    EXPECT_EQ(result.status, 2) << line << '\n' << result.err;
    EXPECT_THAT(result.err, AllOf(message, Not(HasSubstr("MPI_Init")))) << line;
    return result.out;
  }

  const TemporaryDirectory directory;
};

TEST_F(InATask, AnotherMpisLauncherIsRefusedUnlessItStartedOneTask) {
  for (const char* variables :
       {"PMI_RANK=0 PMI_SIZE=3", "PMI_RANK=1 PMI_SIZE=3 MPI_LOCALNRANKS=3", "PMI_ID=0 MPI_LOCALNRANKS=1"}) {
    EXPECT_EQ(expect_refused(fmt::format("{} faro sort in", variables),
                             AllOf(HasSubstr("use the mpirun of"), HasSubstr("FARO_NO_MPI=1"))),
              "");
    EXPECT_EQ(run(fmt::format("FARO_NO_MPI=1 {} faro sort in", variables)), "a\nb\n");
  }
  // The step is that of the launcher's daemons.
  EXPECT_EQ(run("SLURM_STEP_NUM_TASKS=4 PMI_RANK=0 PMI_SIZE=1 MPI_LOCALNRANKS=1 faro sort in"), "a\nb\n");
}

TEST_F(InATask, AStepThatInheritsTheVariablesOfAnInteractiveShellIsRefused) {
  for (const char* inherited :
       {"", "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0", "PMI_RANK=0 PMI_SIZE=1 PMI_JOBID=7.0"}) {
    const std::string step = "SLURM_STEP_ID=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=3 SLURM_PTY_PORT=1";
    EXPECT_EQ(expect_refused(fmt::format("{} {} setsid -w faro sort in", step, inherited), HasSubstr("--mpi=pmix")),
              "");
  }
}

TEST_F(InATask, OneTaskRunsManyCommandsAndReadsPipes) {
  EXPECT_EQ(run("ranks 1 sh -c 'faro sort in && cat in | faro sort -r'"), "a\nb\nb\na\n");
}

TEST_F(InATask, ASecondCommandAmongSeveralTasksIsToldWhatToDo) {
  for (const char* second : {"faro sort in; exit", "exec faro sort in"}) {
    expect_refused(fmt::format("ranks 2 sh -c 'faro sort in -o first && {}'", second),
                   HasSubstr("an mpirun or srun of its own"));
    EXPECT_EQ(run("cat first; rm first"), "a\nb\n");
  }
  EXPECT_EQ(run("ranks 2 sh -c 'FARO_NO_MPI=1 faro sort in -o $OMPI_COMM_WORLD_RANK && faro sort 0 1'"),
            "a\na\nb\nb\n");
}

TEST_F(InATask, TheCommandsOfStreamAreJobsOfTheirOwn) {
  EXPECT_EQ(run("SLURM_STEP_NUM_TASKS=2 ranks 2 faro stream in --mapper 'faro sort' --reducer 'faro sort -r' "
                "--set shuffle.partitions=1"),
            "b\na\n");
}

TEST_F(InATask, WhatTheLauncherRelaysToStandardInputIsNotRead) {
  EXPECT_EQ(expect_refused("echo a | ranks 1 faro sort", HasSubstr("standard input is not read")), "");
}

class RelayedOutput : public InATask {
 protected:
  /// `full` has 64 MiB, and `over` has two bytes more.
  RelayedOutput() { run("seq -f %01023.0f 65536 >full; { cat full; echo x; } >over"); }
};

TEST_F(RelayedOutput, TakesNoByteOfAResultOver64MiB) {
  for (const char* line :
       {"ranks 2 faro sort over --dry-run", "ranks 2 faro sort -u over", "ranks 1 faro sort over -o /dev/stdout",
        "ranks 1 sh -c 'faro sort -u over --set shuffle.partitions=1; exit'"}) {
    EXPECT_EQ(expect_refused(line, AllOf(HasSubstr("64 MiB"), HasSubstr(" -o"))).size(), 0U);
  }
}

TEST_F(RelayedOutput, TakesASmallerResultOfAnyInput) {
  run("ranks 2 faro sort full >out; cmp out full");
  run("ranks 2 faro sort -u full full --compress zstd >out; zstd -dc <out | cmp - full");
  EXPECT_EQ(run("ranks 2 faro sort -u -k1.1,1.1 over | wc -l"), "2\n");
}

TEST_F(RelayedOutput, HasNoLimitWhereTheTaskHasRedirectedIt) {
  for (const char* task : {"exec faro sort over >out", "faro sort over | cat >out"}) {
    run(fmt::format("ranks 1 sh -c '{}'; cmp out over; rm out", task));
  }
}

TEST(ProcessLimits, TheDefaultBudgetFitsThem) {
  const TemporaryDirectory directory;
  shell_output(directory, "seq -f %0255.0f 1500000 >in");
  for (const auto& [ranks, limit] : {std::pair(0, "-v 400000"), {0, "-d 200000"}, {2, "-v 600000"}}) {
    const ShellResult result = shell(
        directory,
        fmt::format("ranks {} bash -c 'ulimit {}; exec faro sort in -T . --threads 16 --verbose -o out'; cmp in out",
                    ranks, limit));
    EXPECT_EQ(result.status, 0) << limit << '\n' << result.err;
    EXPECT_THAT(result.err, HasSubstr(fmt::format("half of what ulimit {:.2} leaves", limit)));
  }
}

}  // namespace
}  // namespace faro::test
