// A dry run plans as a real one does, and is unwound at the first stage that would do work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cluster/cluster.hpp"
#include "cluster/coordinator.hpp"
#include "shuffle/shuffle_dependency.hpp"

namespace faro::detail {

class Runtime;
struct Stage;

/// Thrown on every rank once the plan is printed. faro::run makes it exit status 0.
class DryRunEnded : public AgreedError {
 public:
  DryRunEnded() : AgreedError({kCancelled, "dry_run is set, so the plan was printed and the action was not run"}) {}
};

/// What planning has found out so far.
class DryRun {
 public:
  explicit DryRun(RankFacts own) : own_(std::move(own)) {}

  /// As Observer::input_listed().
  void note_input(std::uint64_t size_bytes, std::optional<std::uint64_t> decoded_bytes, bool is_spooled);
  void note_shuffle(const ShuffleHandle& shuffle);

  /// Collective, in place of running `stage`. The driver prints the plan, and all throw DryRunEnded.
  [[noreturn]] void end(Runtime& runtime, const Stage& stage);

 private:
  struct Notes {
    std::size_t files = 0;
    std::size_t streams = 0;
    std::uint64_t file_bytes = 0;
    std::uint64_t scratch_bytes = 0;
    std::string shuffle;
  };

  [[nodiscard]] static std::string describe(const Notes& notes, const Cluster& cluster,
                                            const std::vector<RankFacts>& facts, const Stage& stage);

  const RankFacts own_;
  Notes notes_;
};

}  // namespace faro::detail
