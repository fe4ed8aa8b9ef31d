#include "report/dry_run.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "base/log.hpp"
#include "base/sizes.hpp"
#include "net/message.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {
namespace {

/// Scratch holds the map outputs, and beside them either spills or the parts of a result that wait their turn.
constexpr std::uint64_t kCopiesInScratch = 2;

std::string row(std::string_view label, const std::string& text) {
  return fmt::format("{:9}{}\n", label, printable(text));
}

/// A row for each value that some rank has, so that a thousand ranks take few.
template <class Describe>
std::string rows_by_rank(std::string_view label, const Cluster& cluster, Describe describe) {
  std::map<std::string, std::size_t> ranks_with;
  for (const RankBudget& rank : cluster.ranks) ++ranks_with[describe(rank)];
  std::string rows;
  for (const auto& [text, ranks] : ranks_with) {
    rows += row(label, ranks_with.size() == 1 ? text : fmt::format("{}, in {}", text, counted(ranks, "rank")));
  }
  return rows;
}

/// A row for each directory, with the host where it has least room.
std::string scratch_rows(const std::vector<RankFacts>& facts) {
  std::map<std::string, std::pair<const ScratchFacts*, std::string_view>> fullest;
  for (const RankFacts& rank : facts) {
    for (const ScratchFacts& scratch : rank.scratch) {
      auto& entry = fullest[scratch.path];
      if (entry.first == nullptr || scratch.free_bytes < entry.first->free_bytes) entry = {&scratch, rank.host};
    }
  }
  constexpr std::array kMedia = {"", ", in memory", ", on a network file system"};
  std::string rows;
  for (const auto& [path, entry] : fullest) {
    rows += row("scratch", fmt::format("{}: {} free on {}{}", path, describe_size(entry.first->free_bytes),
                                       entry.second, kMedia.at(static_cast<std::size_t>(entry.first->medium))));
  }
  return rows;
}

}  // namespace

void DryRun::note_input(std::uint64_t size_bytes, std::optional<std::uint64_t> decoded_bytes, bool is_spooled) {
  if (!decoded_bytes) {
    ++notes_.streams;
    return;
  }
  ++notes_.files;
  notes_.file_bytes += size_bytes;
  notes_.scratch_bytes += (kCopiesInScratch + (is_spooled ? 1 : 0)) * *decoded_bytes;
}

void DryRun::note_shuffle(const ShuffleHandle& shuffle) {
  notes_.shuffle = fmt::format("{}, into {}; {}", name_of(shuffle.writer),
                               counted(static_cast<std::size_t>(shuffle.dependency.partitions), "reduce task"),
                               shuffle.dependency.codec == Codec::kZstd ? "zstd" : "not compressed");
}

void DryRun::end(Runtime& runtime, const Stage& stage) {
  const Notes notes = std::exchange(notes_, {});
  runtime.coordinator().agree("the dry run", encode(own_), [&](std::vector<std::string> encoded) {
    const auto out = runtime.files().open(std::string(FileSystem::kStandardStream), FileSystem::Mode::kWriteInto);
    out->write_all(describe(notes, runtime.cluster(), decode_each<RankFacts>(std::move(encoded)), stage));
    out->close();
    return "";
  });
  throw DryRunEnded();
}

std::string DryRun::describe(const Notes& notes, const Cluster& cluster, const std::vector<RankFacts>& facts,
                             const Stage& stage) {
  std::string plan = row("ranks", fmt::format("{}, on {}", cluster.ranks.size(), counted(cluster.hosts, "host")));
  plan +=
      rows_by_rank("threads", cluster, [](const RankBudget& rank) { return fmt::format("{} a rank", rank.threads); });
  plan += rows_by_rank("memory", cluster, [](const RankBudget& rank) {
    return fmt::format("{} a rank ({})", describe_size(rank.cap_bytes), rank.cap_source);
  });
  if (cluster.link_bytes_per_second != 0) {
    plan += row("link", fmt::format("{}/s between hosts", describe_size(cluster.link_bytes_per_second)));
  }
  if (notes.files != 0) {
    plan += row("input", fmt::format("{} in {}", describe_size(notes.file_bytes), counted(notes.files, "file")));
  }
  if (notes.streams != 0) plan += row("input", counted(notes.streams, "stream") + " of unknown size");
  plan += scratch_rows(facts);
  const std::string needed =
      notes.streams != 0 ? "an unknown amount" : "up to about " + describe_size(notes.scratch_bytes);
  plan += row("room", fmt::format("{} needed, and {} free in all{}", needed, describe_size(cluster.scratch_free_bytes),
                                  cluster.memory_bounds_scratch ? ", which is the memory that the ranks leave" : ""));
  plan += row("tasks", fmt::format("{} in the first stage, {}", stage.tasks, stage.name));
  return plan + row("writer", notes.shuffle.empty()
                                  ? "none yet: a shuffle is planned once the size of its input is known"
                                  : notes.shuffle);
}

}  // namespace faro::detail
