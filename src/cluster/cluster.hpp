#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/host.hpp"
#include "base/sizes.hpp"

namespace faro::detail {

struct ScratchFacts {
  std::string path;
  Medium medium = Medium::kLocalDisk;
  std::uint64_t free_bytes = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& path& medium& free_bytes;
  }
};

/// What a rank tells the driver about itself at start-up.
struct RankFacts {
  std::string host;
  std::vector<int> processors;
  MemoryLimit host_memory;
  /// Zero where the setting is `auto`.
  std::uint64_t memory_setting = 0;
  int threads_setting = 0;
  /// What the process holds already and the cap must cover. Zero inside a caller's program.
  std::uint64_t resident_bytes = 0;
  std::vector<ScratchFacts> scratch;
  /// A limit for all the host's ranks together, or zero.
  int host_processors = 0;
  /// These bind this rank alone.
  std::vector<MappingLimit> mapping_limits;
};

/// How one rank divides its cap.
struct RankBudget {
  std::string host;
  std::uint64_t cap_bytes = 0;
  /// Where the cap came from, for people.
  std::string cap_source;
  std::size_t pool_bytes = 0;
  int threads = 0;
  /// The processors that the ranks of its host may use between them.
  int host_cores = 0;
  /// For the pool and the heap's copies of a large record together.
  std::size_t ceiling_bytes = 0;

  [[nodiscard]] std::size_t share_bytes() const { return pool_bytes / static_cast<std::size_t>(threads); }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& host& cap_bytes& cap_source& pool_bytes& threads& host_cores& ceiling_bytes;
  }
};

/// The ranks of a job and their means. Every rank has the same copy, so all plan alike.
struct Cluster {
  /// A smaller `--memory` is raised to this.
  static constexpr std::uint64_t kLeastCapBytes = 64 * kMiB;
  /// At any cap. A stored record's sizes are 32-bit numbers, and its key may be as long again.
  static constexpr std::uint64_t kLongestRecordBytes = kGiB;

  std::vector<RankBudget> ranks;
  std::size_t hosts = 0;
  /// Summed over the hosts. Scratch in memory has no more room than the ranks' caps leave of their host's limit.
  std::uint64_t scratch_free_bytes = 0;
  std::uint64_t memory_bytes = 0;
  /// Whether that is what bounds scratch on some host.
  bool memory_bounds_scratch = false;
  /// From one host to another. Zero if there is only one.
  std::uint64_t link_bytes_per_second = 0;

  [[nodiscard]] static Cluster divide(const std::vector<RankFacts>& facts);
  /// What the user should hear about the `facts` that this was divided from: each thing once, however many ranks it
  /// concerns.
  [[nodiscard]] std::vector<std::string> warnings(const std::vector<RankFacts>& facts) const;

  [[nodiscard]] bool is_first_on_host(int rank) const;
  [[nodiscard]] int total_threads() const;
  /// Of the rank that has least.
  [[nodiscard]] std::size_t share_bytes() const;
  [[nodiscard]] std::size_t pool_bytes() const;
  [[nodiscard]] std::uint64_t cap_bytes() const;

  /// How many chunks a rank may be sending at once.
  [[nodiscard]] std::size_t server_buffers() const;
  /// The most that travels in one message.
  [[nodiscard]] std::size_t chunk_bytes() const;
  /// How many chunks a rank may be waiting for from any one other.
  [[nodiscard]] int chunks_to_one_peer() const;
  /// The longest record that an input may have.
  [[nodiscard]] std::size_t longest_record_bytes() const;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& ranks& hosts& scratch_free_bytes& memory_bytes& memory_bounds_scratch& link_bytes_per_second;
  }
};

template <class Archive>
void serialize(Archive& archive, RankFacts& facts, unsigned) {
  archive& facts.host& facts.processors& facts.host_memory.bytes& facts.host_memory.source;
  archive& facts.memory_setting& facts.threads_setting& facts.resident_bytes& facts.scratch& facts.host_processors;
  archive& facts.mapping_limits;
}

}  // namespace faro::detail
