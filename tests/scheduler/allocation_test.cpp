// What a job takes from its allocation, and what it chooses because of it.
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/host.hpp"
#include "scheduler/sizing.hpp"
#include "support/temporary_directory.hpp"

namespace faro::detail {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A /proc and a /sys of the test's making, and no Slurm but what the test sets.
class HostLimits : public testing::Test {
 protected:
  HostLimits() {
    for (const char* name : {"SLURM_JOB_ID", "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"}) {
      saved_[name] = environment(name);
      unsetenv(name);
    }
  }
  ~HostLimits() override {
    for (const auto& [name, value] : saved_) setenv(name, value.value_or("").c_str(), 1);
  }

  void set_cgroup(const std::string& file, const char* text) const { root.write("sys/fs/cgroup/" + file, text); }
  [[nodiscard]] MemoryLimit memory() const { return host_memory_limit(root.path()); }
  [[nodiscard]] int processors() const { return host_processor_limit(root.path()); }

  const test::TemporaryDirectory root;

 private:
  std::map<const char*, std::optional<std::string>> saved_;
};

TEST_F(HostLimits, InCgroupsV2TheLeastOfAllAncestorsBinds) {
  root.write("proc/self/cgroup", "0::/slurm/job:7/step\n");
  set_cgroup("slurm/job:7/step/memory.max", "max\n");
  set_cgroup("slurm/job:7/step/cpu.max", "max 100000\n");
  set_cgroup("slurm/other/memory.max", "1024\n");
  EXPECT_EQ(memory().source, "the host's RAM");
  EXPECT_EQ(processors(), 0);

  set_cgroup("slurm/memory.max", "314572800\n");
  set_cgroup("slurm/job:7/memory.max", "209715200\n");
  set_cgroup("slurm/job:7/cpu.max", "250000 100000\n");
  EXPECT_THAT(memory(), FieldsAre(200 * kMiB, "the cgroup's limit"));
  EXPECT_EQ(processors(), 3);

  set_cgroup("slurm/memory.high", "104857600\n");
  EXPECT_EQ(memory().bytes, 100 * kMiB);
}

TEST_F(HostLimits, InCgroupsV1EachControllerHasItsOwnTree) {
  root.write("proc/self/cgroup", "5:cpuset:/pinned\n4:cpu,cpuacct:/docker/1\n3:memory:/slurm/job\n0::/\n");
  set_cgroup("memory/memory.limit_in_bytes", "9223372036854771712\n");
  set_cgroup("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  set_cgroup("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(memory().source, "the host's RAM");
  EXPECT_EQ(processors(), 0);

  set_cgroup("memory/slurm/job/memory.limit_in_bytes", "209715200\n");
  // A container sees its own cgroup as the top of the tree.
  set_cgroup("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_THAT(memory(), FieldsAre(200 * kMiB, "the cgroup's limit"));
  EXPECT_EQ(processors(), 2);
}

TEST_F(HostLimits, SlurmGivesMemoryByNodeOrByCpu) {
  for (const char* whole_node : {"0", "", "plenty"}) {
    setenv("SLURM_MEM_PER_NODE", whole_node, 1);
    EXPECT_EQ(memory().source, "the host's RAM");
  }
  setenv("SLURM_MEM_PER_NODE", "300", 1);
  EXPECT_THAT(memory(), FieldsAre(300 * kMiB, "Slurm's allocation"));
  setenv("SLURM_MEM_PER_CPU", "50", 1);
  setenv("SLURM_CPUS_ON_NODE", "4", 1);
  EXPECT_THAT(memory(), FieldsAre(200 * kMiB, "Slurm's allocation"));
  EXPECT_EQ(processors(), 4);
}

RankFacts node(const char* host, Medium medium, std::uint64_t memory_bytes = 16 * kGiB) {
  return {.host = host,
          .processors = {0, 1, 2, 3, 4, 5, 6, 7},
          .host_memory = {memory_bytes, "Slurm's allocation"},
          .scratch = {{"/scratch", medium, 100 * kGiB}}};
}

std::vector<std::string> warnings_about(const std::vector<RankFacts>& facts) {
  return Cluster::divide(facts).warnings(facts);
}

TEST(Allocation, RanksShareALimitOnProcessors) {
  RankFacts facts = node("a", Medium::kLocalDisk);
  facts.host_processors = 4;
  EXPECT_EQ(Cluster::divide({facts, facts}).total_threads(), 4);
}

TEST(Allocation, ALimitOnOneProcessBoundsItsCapAndItsThreads) {
  RankFacts facts = node("a", Medium::kLocalDisk);
  facts.mapping_limits = {{1000 * kMiB, 100 * kMiB, "ulimit -v"}, {4 * kGiB, 8 * kMiB, "ulimit -d"}};
  for (const RankBudget& rank : Cluster::divide({facts, facts}).ranks) {
    EXPECT_EQ(rank.threads, 3);
    EXPECT_EQ(rank.cap_bytes, 350 * kMiB) << "the ranks do not share it";
    EXPECT_EQ(rank.cap_source, "half of what ulimit -v leaves");
  }
  EXPECT_THAT(warnings_about({facts}), IsEmpty());

  facts.memory_setting = kGiB;
  EXPECT_EQ(Cluster::divide({facts}).cap_bytes(), kGiB);
  EXPECT_THAT(warnings_about({facts, facts}), ElementsAre(HasSubstr("ulimit -v leaves a rank on a only 700.0 MiB")));
}

TEST(Allocation, ScratchInMemoryCountsAgainstIt) {
  const Config config = Config::from({});
  const Cluster on_disk = Cluster::divide({2, node("a", Medium::kLocalDisk)});
  EXPECT_EQ(on_disk.cap_bytes(), 4 * kGiB);
  EXPECT_EQ(on_disk.scratch_free_bytes, 100 * kGiB);
  EXPECT_FALSE(on_disk.memory_bounds_scratch);
  EXPECT_EQ(Sizing(config, on_disk).shuffle_codec(7 * kGiB), Codec::kNone);

  const Cluster in_memory = Cluster::divide({2, node("a", Medium::kMemory)});
  EXPECT_EQ(in_memory.cap_bytes(), 2 * kGiB);
  EXPECT_EQ(in_memory.scratch_free_bytes, 12 * kGiB);
  EXPECT_TRUE(in_memory.memory_bounds_scratch);
  EXPECT_EQ(Sizing(config, in_memory).shuffle_codec(7 * kGiB), Codec::kZstd);
}

TEST(Allocation, EachWarningIsGivenOnce) {
  EXPECT_THAT(warnings_about({node("a", Medium::kLocalDisk), node("b", Medium::kMemory)}), IsEmpty());
  EXPECT_THAT(warnings_about({node("a", Medium::kLocalDisk), node("b", Medium::kNetwork), node("c", Medium::kNetwork)}),
              ElementsAre(HasSubstr("/scratch on b is on a network file system")));
  EXPECT_THAT(warnings_about({4, node("a", Medium::kLocalDisk, 200 * kMiB)}),
              ElementsAre(AllOf(HasSubstr("need 256.0 MiB"), HasSubstr("Slurm's allocation is 200.0 MiB"))));
}

TEST(Allocation, FewTasksGetLargerChunksFromTheSameMemory) {
  const auto with_ranks = [](std::size_t count) {
    return Cluster{.ranks = std::vector(count, RankBudget{.pool_bytes = 200 * kMiB, .threads = 1})};
  };
  const Cluster many = with_ranks(64);
  for (const std::size_t count : {2U, 3U, 4U, 5U, 9U}) {
    const Cluster few = with_ranks(count);
    EXPECT_GE(few.server_buffers(), count - 1);
    EXPECT_EQ(few.server_buffers() * few.chunk_bytes(), many.server_buffers() * many.chunk_bytes());
  }
  EXPECT_EQ(with_ranks(2).chunk_bytes(), 8 * many.chunk_bytes());
}

TEST(Allocation, LittleIsQueuedOnASlowLink) {
  Cluster cluster = Cluster::divide({node("a", Medium::kLocalDisk), node("b", Medium::kLocalDisk)});
  for (const std::uint64_t slow : {1000UL, 25'000'000UL, 120'000'000UL}) {
    cluster.link_bytes_per_second = slow;
    EXPECT_GT(cluster.chunk_bytes(), 0);
    EXPECT_LE(cluster.chunk_bytes() * static_cast<std::size_t>(cluster.chunks_to_one_peer()), kMiB);
  }
  cluster.link_bytes_per_second = 1'200'000'000;
  EXPECT_GE(cluster.chunk_bytes(), kMiB);
  EXPECT_GT(cluster.chunks_to_one_peer(), 64);
}

TEST(Allocation, OnlyWhatCrossesASlowLinkIsCompressed) {
  const Config config = Config::from({});
  Cluster cluster = Cluster::divide({node("a", Medium::kLocalDisk), node("b", Medium::kLocalDisk)});
  const Sizing sizing(config, cluster);
  for (const std::uint64_t fast : {0UL, 1'200'000'000UL, 10'000'000'000UL}) {
    cluster.link_bytes_per_second = fast;
    EXPECT_EQ(sizing.shuffle_codec(kGiB), Codec::kNone) << fast;
  }
  cluster.link_bytes_per_second = 120'000'000;
  EXPECT_EQ(sizing.shuffle_codec(kGiB), Codec::kZstd);
  EXPECT_EQ(sizing.spool_codec(kGiB), Codec::kNone);
  EXPECT_EQ(sizing.spill_codec(kGiB), Codec::kNone);
  EXPECT_EQ(Sizing(Config::from(Settings{}.set("shuffle.compress=none")), cluster).shuffle_codec(kGiB), Codec::kNone);
}

}  // namespace
}  // namespace faro::detail
