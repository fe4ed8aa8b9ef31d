#include "cluster/survey.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "base/checksum.hpp"
#include "base/errors.hpp"
#include "base/ids.hpp"
#include "net/link_probe.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// Hosts are numbered along the network, so the last is the likeliest to be beyond the driver's own switch.
int farthest_rank(const Cluster& cluster) {
  const auto is_elsewhere = [&](const RankBudget& rank) { return rank.host != cluster.ranks[kDriverRank].host; };
  return static_cast<int>(cluster.ranks.rend() -
                          std::find_if(cluster.ranks.rbegin(), cluster.ranks.rend(), is_elsewhere)) -
         1;
}

}  // namespace

void require_same_settings(Coordinator& coordinator, const Config& config) {
  // Hashes, since the tool's checkpoint.version holds its whole command line.
  using Hashes = std::vector<std::uint64_t>;
  Hashes own;
  for (const auto& [name, text] : config.shared_settings) own.push_back(checksum(0, text));
  coordinator.agree("the settings", encode(own), [&](std::vector<std::string> encoded) {
    for (int rank = 0; const Hashes& theirs : decode_each<Hashes>(std::move(encoded))) {
      if (const auto differing = std::ranges::mismatch(own, theirs).in1; differing != own.end()) {
        fail(kBadUsage,
             "ranks {} and {} differ in the setting {}. Every rank needs the same command and settings, but for {}",
             kDriverRank, rank, std::next(config.shared_settings.begin(), differing - own.begin())->first,
             fmt::join(kSettingsOfOneRank, ", "));
      }
      ++rank;
    }
    return "";
  });
}

RankFacts survey_rank(const Config& config, const Scratch& scratch, bool owns_process) {
  RankFacts facts{.host = host_name(),
                  .processors = allowed_processors(),
                  .host_memory = host_memory_limit(),
                  .memory_setting = config.memory_bytes.value_or(0),
                  .threads_setting = config.threads.value_or(0),
                  .resident_bytes = owns_process ? resident_bytes() : 0,
                  .host_processors = host_processor_limit(),
                  .mapping_limits = mapping_limits()};
  for (const std::string& directory : scratch.directories()) {
    facts.scratch.push_back(
        {std::filesystem::path(directory).parent_path(), medium_of(directory), scratch.files().free_bytes(directory)});
  }
  return facts;
}

Cluster survey_cluster(Endpoint& endpoint, Coordinator& coordinator, const Log& log, const RankFacts& own) {
  LinkProbe probe(endpoint);
  return decode<Cluster>(coordinator.agree("start-up", encode(own), [&](std::vector<std::string> encoded) {
    const std::vector<RankFacts> facts = decode_each<RankFacts>(std::move(encoded));
    Cluster cluster = Cluster::divide(facts);
    for (const std::string& warning : cluster.warnings(facts)) log.write(LogLevel::kWarning, "{}", warning);
    if (cluster.hosts > 1) {
      const int peer = farthest_rank(cluster);
      cluster.link_bytes_per_second = probe.bytes_per_second_from(peer);
      log.write(LogLevel::kInfo, "the link from {} carries {}/s", facts[static_cast<std::size_t>(peer)].host,
                describe_size(cluster.link_bytes_per_second));
    }
    return encode(cluster);
  }));
}

}  // namespace faro::detail
