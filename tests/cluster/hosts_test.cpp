// The built tool on three private hosts, under mpirun and under a real Slurm. bin/ sets them up.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "support/shell.hpp"
#include "support/shuffle_model.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kMpirun = "mpirun -H ant,bee,cicada";

class OnHosts : public testing::Test {
 protected:
  void SetUp() override {
    const ShellResult trial = shell(directory, R"(PATH=$PATH:/usr/sbin:/sbin; test "$EUID" = 0 &&
        unshare --pid --fork --mount-proc --net --uts --ipc ip link add one type veth peer name other)");
    if (trial.status != 0) GTEST_SKIP() << "private hosts need root, namespaces and iproute2. " << trial.err;
    run("seq 60000 | rev >in; sort in >sorted");
  }

  std::string run(const std::string& line) const { return shell_output(directory, line); }

  /// Runs `script` on the login host. `options` are those of with-hosts.
  ShellResult on_hosts(const std::string& script, const char* options = "") const {
    directory.write("script", script);
    return shell(directory, fmt::format("scripts='{0}/slurm' '{0}/tests/cluster/bin/with-hosts' {1} bash -e script",
                                        FARO_SOURCE_DIRECTORY, options));
  }

  void expect_success(const ShellResult& result) const {
    EXPECT_EQ(result.status, 0) << result.out << result.err << run("cat log || true");
  }

  const TemporaryDirectory directory;
};

TEST_F(OnHosts, AJobFetchesFromTheOthersAndCompressesForASlowLink) {
  const ShellResult result = on_hosts(fmt::format(R"(
      {0} faro sort in --verbose --metrics metrics.json --set input.split_size=32K -o out/
      for host in ant bee cicada; do on-host $host 'find /run/local -name "faro-*"'; done)",
                                                  kMpirun),
                                      "--rate 40mbit");
  expect_success(result);
  EXPECT_EQ(directory.read("out"), directory.read("sorted"));
  EXPECT_EQ(result.out, "") << "scratch is left behind";
  EXPECT_THAT(result.err, AllOf(HasSubstr("the link from cicada carries"), HasSubstr("partitions, zstd;")));
  EXPECT_THAT(directory.read("metrics.json"), ContainsRegex(R"("remote_bytes_read": ?[1-9])"));
}

TEST_F(OnHosts, TheModelCountsTheRequestsAndReadsOfARealRun) {
  constexpr std::uint64_t kBytes = 300'000'000;
  run(fmt::format("head -c {} /dev/urandom | base64 -w 199 >large", kBytes / 200 * 199 * 3 / 4));
  // Blocks are tiny and their files are merged, or each map has a file and a rank's blocks fill several chunks.
  for (const auto& [split_size, partitions] : {std::pair("300K", "1000"), {"8M", "25"}}) {
    const Settings settings = Settings{}
                                  .set("input.split_size", split_size)
                                  .set("shuffle.partitions", partitions)
                                  .set("shuffle.store.read_size=1M");
    std::string options;
    for (const auto& [name, value] : settings.assignments()) options += fmt::format(" --set {}={}", name, value);
    expect_success(on_hosts(fmt::format(R"(
        {} strace -ff --seccomp-bpf -y -s 0 -e trace=pread64 -o calls \
            faro shuffle large --verbose --memory 80M --threads 1 --set shuffle.compress=none {} --metrics metrics.json -o out/ --overwrite 2>log)",
                                        kMpirun, options)));
    const double reads = std::stod(run("cat calls.* | grep -cE '/shuffle_[0-9m_]+[.](data|index)' && rm calls.*"));
    const double requests = std::stod(run("jq .totals.fetch_requests metrics.json"));

    const detail::RankFacts rank{"", {0}, {64 * detail::kGiB, "RAM"}, 80 * detail::kMiB, 1, 20 * detail::kMiB};
    detail::Cluster cluster = detail::Cluster::divide({3, rank});
    cluster.link_bytes_per_second =
        std::stoull(run(R"(sed -nE 's|.*carries ([0-9.]+) (.i)B/s.*|\1\2|p' log | numfmt --from=auto)"));
    const ShuffleModel model(detail::Config::from(settings), cluster, kBytes);
    fmt::print("reads: {} real, {:.0f} modelled. Requests: {} real, {:.0f} modelled\n", reads, model.reads(), requests,
               model.requests);
    EXPECT_NEAR(model.reads(), reads, reads / 5);
    EXPECT_NEAR(model.requests, requests, requests / 5);
  }
}

TEST_F(OnHosts, APathThatAHostCannotSeeIsNamedBeforeAnyWork) {
  expect_success(on_hosts(fmt::format(R"(
      on-host ant cp in /run/local/
      on-host bee cp in /run/local/
      job() {{ {0} faro stream --mapper 'touch worked; cat' --reducer cat "$@" || echo "status $?"; }}
      job /run/local/in -o out/ &>input.log
      job /run/local/absent -o out/ &>absent.log
      job in -o /run/local/out/ &>output.log
      on-host ant test ! -e /run/local/out
      {0} faro sort in -o /run/local/one
      on-host ant cmp /run/local/one sorted)",
                                      kMpirun)));
  const auto refusal = [](const char* message) { return AllOf(HasSubstr(message), HasSubstr("status 2")); };
  EXPECT_THAT(directory.read("input.log"), refusal("the input /run/local/in is visible on ant, but not on cicada:"));
  EXPECT_THAT(directory.read("absent.log"), refusal("/run/local/absent: No such file or directory (on ant)"));
  EXPECT_THAT(directory.read("output.log"),
              refusal("the output directory /run/local/out/ is visible on ant, but not on bee or on 1 other host"));
  EXPECT_FALSE(std::filesystem::exists(directory.path("worked")));
  EXPECT_FALSE(std::filesystem::exists(directory.path("out")));
}

class UnderSlurm : public OnHosts {
 protected:
  void SetUp() override {
    OnHosts::SetUp();
    if (IsSkipped()) return;
    if (shell(directory, "PATH=$PATH:/usr/sbin; type slurmctld slurmd munged sbatch").status != 0) {
      GTEST_SKIP() << "Slurm is not installed: run .ci/install-packages cluster";
    }
  }

  ShellResult under_slurm(const std::string& script) const { return on_hosts(script, "with-slurm"); }
};

TEST_F(UnderSlurm, TheScriptsStartARankThatIsSlowInMpiInit) {
  // The first time that rank 0 polls the network, it goes on for a second.
  directory.write("slow.c", R"(
      #include <dlfcn.h>
      #include <stdlib.h>
      #include <unistd.h>
      void opal_progress(void) {
        static int calls;
        void (*poll)(void) = dlsym(RTLD_NEXT, "opal_progress");
        int polls = calls++ == 0 && *getenv("SLURM_PROCID") == '0' ? 1000 : 1;
        for (poll(); --polls > 0; poll()) usleep(1000);
      })");
  expect_success(under_slurm(R"(
      cc -D_GNU_SOURCE -shared -fPIC slow.c -o slow.so
      printf '#!/bin/sh\nLD_PRELOAD=$PWD/slow.so exec faro "$@"\n' >slow
      chmod +x slow
      unset SLURM_PMIX_FENCE
      for script in faro requeue; do
        FARO=$PWD/slow sbatch --wait -N 3 -o log "$scripts/$script.sbatch" sort in -o $script.out
        cmp $script.out sorted
      done)"));
}

TEST_F(UnderSlurm, SrunGivesItsMemoryAndCpusAndMustConnectTheTasks) {
  expect_success(under_slurm(R"(
      srun --mpi=pmix -N 2 --ntasks-per-node=2 --mem=1200M faro sort in -T . --dry-run >per-node
      srun --mpi=pmix -N 1 -n 1 -c 1 --mem-per-cpu=700M faro sort in --dry-run >per-cpu
      srun --mpi=none -N 3 faro sort in -o out 2>refusal || echo "status $?" >>refusal
      test ! -e out
      srun --mpi=none -n 1 faro sort in -o alone)"));
  EXPECT_THAT(directory.read("per-node"),
              AllOf(HasSubstr("4, on 2 hosts"), HasSubstr("of Slurm's allocation, for 2 ranks")));
  EXPECT_THAT(directory.read("per-cpu"),
              AllOf(HasSubstr("threads  1 a rank"), HasSubstr("175.0 MiB a rank (a quarter of Slurm's allocation"),
                    HasSubstr("525.0 MiB free in all")));
  EXPECT_THAT(directory.read("refusal"), HasSubstr("status 2"));
  EXPECT_EQ(run("grep -c -e --mpi=pmix refusal"), "1\n");
  EXPECT_EQ(directory.read("alone"), directory.read("sorted"));
}

TEST_F(UnderSlurm, AnInteractiveShellRunsCommandsAloneAndItsSrunIsChecked) {
  directory.write("typed", R"(test "$SLURM_PROCID" = 0 || exit 0
      faro sort in -o first && cat in | faro sort >second
      srun --overlap --mpi=none -n 2 faro sort in >doubled 2>refusal || echo "status $?" >>refusal
      srun --overlap --mpi=pmix -n 2 faro sort in >connected)");
  expect_success(under_slurm("script -qec 'srun --mpi=pmix -N 1 -n 2 --pty bash typed' log"));
  for (const char* name : {"first", "second", "connected"})
    EXPECT_TRUE(directory.read(name) == directory.read("sorted")) << name;
  EXPECT_EQ(directory.read("doubled").size(), 0U);
  EXPECT_THAT(directory.read("refusal"), AllOf(HasSubstr("--mpi=pmix"), HasSubstr("status 2")));
}

/// The parameter is the launcher that the batch scripts use.
class BatchScripts : public UnderSlurm, public testing::WithParamInterface<const char*> {
 protected:
  ShellResult with_launcher(const char* script) const {
    return under_slurm(fmt::format("export FARO_LAUNCHER={}\n{}", GetParam(), script));
  }
};

INSTANTIATE_TEST_SUITE_P(Launchers, BatchScripts, testing::Values("srun", "mpirun"),
                         [](const auto& test) { return test.param; });

TEST_P(BatchScripts, RunAScriptOnEveryNode) {
  const ShellResult result = with_launcher(R"(
      echo 'echo "$0: $1"' >job.py
      PYTHON=bash sbatch --quiet --wait -N 2 -o log "$scripts/faro.sbatch" job.py 'one argument'
      grep -c '^job.py: one argument$' log)");
  expect_success(result);
  EXPECT_EQ(result.out, "2\n");
}

TEST_P(BatchScripts, RunACommandAndFailWithIt) {
  const ShellResult result = with_launcher(R"(
      sbatch --wait -N 3 -o log "$scripts/faro.sbatch" sort in --verbose -o 'the result/'
      for script in faro requeue; do
        (sbatch --quiet --wait -N 1 -o $script.log "$scripts/$script.sbatch" sort absent || echo "$script: $?") &
      done
      wait)");
  expect_success(result);
  EXPECT_EQ(directory.read("the result"), directory.read("sorted"));
  EXPECT_EQ(run("grep -oE 'on [a-z]+: [0-9]+ threads' log | cut -d: -f1 | sort"), "on ant\non bee\non cicada\n");
  EXPECT_THAT(result.out, AllOf(HasSubstr("faro: 2"), HasSubstr("requeue: 2")));
  EXPECT_THAT(directory.read("faro.log"), HasSubstr("cannot read absent"));
}

TEST_P(BatchScripts, AJobWithACheckpointOutlivesARankAndThenANode) {
  expect_success(with_launcher(R"sh(
      # No reducer finishes before the third run. The first run loses a rank, and the second a node.
      reducer='case $(wc -l <runs)-$(hostname) in
                 1-bee) kill -9 $PPID ;;
                 2-cicada) kill -9 "$(cat /run/local/slurmd.pid)" $PPID ;;
                 [12]-*) sleep 100 ;;
               esac; cat'
      printf '%s\n' '#!/bin/sh' 'test "$(hostname)" != ant || echo >>runs' 'exec faro "$@"' >noting-faro
      chmod +x noting-faro
      FARO=$PWD/noting-faro FARO_WAIT=5 sbatch --no-requeue -N 3 -o log "$scripts/faro.sbatch" stream in --threads 1 \
          --mapper cat --reducer "$reducer" --set shuffle.partitions=3 --checkpoint saved --metrics metrics.json -o out/
      until [[ -e metrics.json || -z $(squeue --noheader) ]]; do sleep 0.5; done)sh"));
  EXPECT_EQ(run("test -e out/_SUCCESS && sort out/part-*"), directory.read("sorted"));
  EXPECT_THAT(directory.read("log"), AllOf(HasSubstr("on 3 nodes"), HasSubstr("on 2 nodes")));
  EXPECT_THAT(directory.read("metrics.json"), ContainsRegex(R"("resumed_tasks": ?[1-9])"));
}

TEST_P(BatchScripts, AJobIsNotStartedAgainForItsOwnFaultOrWithoutProgress) {
  expect_success(with_launcher(R"sh(
      job() { sbatch --quiet --wait -N 1 -o "$1" "$scripts/faro.sbatch" stream in --reducer cat --checkpoint="saved-$1" -o "out-$1" --mapper "$2"; }
      job own false || echo "status $?" >>own &
      job stuck 'kill -9 $PPID' || echo "status $?" >>stuck
      wait)sh"));
  EXPECT_THAT(directory.read("own"), AllOf(HasSubstr("status 2"), testing::Not(HasSubstr("starts again"))));
  EXPECT_THAT(directory.read("stuck"), HasSubstr("has made no progress"));
  EXPECT_EQ(run("grep -c 'starts again' stuck"), "1\n");
}

TEST_P(BatchScripts, AScalingStudySpreadsItsRanksOverTheNodes) {
  expect_success(with_launcher(R"(
      printf '%s\n' '#!/bin/sh' 'test "$1" != bench || hostname >>hosts' 'exec faro "$@"' >noting-faro
      chmod +x noting-faro
      export FARO=$PWD/noting-faro RANKS="1 3" REPEATS=1 STRONG_SIZE=200K WEAK_SIZE=
      sbatch --wait -N 3 -o log "$scripts/scaling.sh" study sort)"));
  EXPECT_EQ(run("tail -n +2 hosts | sort"), "ant\nbee\ncicada\n");
  EXPECT_THAT(directory.read("study/strong-200K-3x1-1.json"),
              AllOf(HasSubstr(R"("ranks": 3)"), HasSubstr(R"("verified": true)")));
  EXPECT_THAT(directory.read("study/scaling.html"), HasSubstr("<title>"));
}

// The first run is too slow ever to finish. Once some of its tasks are done, its limit is brought so near that Slurm
// sends the warning when it next looks, which it does twice a minute.
TEST_P(BatchScripts, AJobThatMeetsItsTimeLimitIsRequeuedAndFinishes) {
  expect_success(with_launcher(R"sh(
      mapper='test -n "$SLURM_RESTART_COUNT" || { echo >>started; sleep 3; }; cat'
      touch started
      job=$(sbatch --parsable -N 3 --time=30 -o log "$scripts/requeue.sbatch" stream in --threads 1 \
            --set input.split_size=2K --mapper "$mapper" --reducer cat --metrics metrics.json -o out/)
      state() { squeue --noheader --states=all --jobs="$job" --format=%T; }
      await() {
        until eval "$1"; do
          [[ $(state) != @(FAILED|TIMEOUT|COMPLETED) ]] || eval "$1" || { tail /run/slurm/*.log; exit 1; }
          sleep 0.5
        done
      }

      await '(($(wc -l <started) > 6))'
      scontrol update jobid="$job" TimeLimit=4
      await '[[ $(state) == PENDING ]]'
      sleep 3  # The nodes refuse a job in the second in which they revoked its credential.
      scontrol update jobid="$job" TimeLimit=30 StartTime=now
      await '[[ $(state) == COMPLETED ]]')sh"));
  EXPECT_EQ(run("test -e out/_SUCCESS && sort out/part-*"), directory.read("sorted"));
  EXPECT_THAT(directory.read("metrics.json"), ContainsRegex(R"("resumed_tasks": ?[1-9])"));
}

}  // namespace
}  // namespace faro::test
