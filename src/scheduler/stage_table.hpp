#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "scheduler/stage.hpp"

namespace faro::detail {

/// The stages whose tasks the driver may launch on this rank: those that are running, and the lineages of finished
/// shuffles. Thread-safe.
class StageTable {
 public:
  /// Lists a stage for as long as it lives. None of the stage's tasks may be running when it ends.
  class Entry {
   public:
    Entry(StageTable& table, NumberedStage stage, std::optional<ShuffleId> lineage_of = {});
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    StageTable& table_;
    const NumberedStage stage_;
    const std::optional<ShuffleId> lineage_of_;
  };

  /// Null if there is none.
  [[nodiscard]] const Stage* find(StageId id) const;
  [[nodiscard]] std::optional<NumberedStage> lineage_of(ShuffleId shuffle) const;

 private:
  mutable std::mutex mutex_;
  std::map<StageId, const Stage*> stages_;
  std::map<ShuffleId, NumberedStage> lineages_;
};

}  // namespace faro::detail
