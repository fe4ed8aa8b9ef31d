#include "scheduler/stage_table.hpp"

namespace faro::detail {

StageTable::Entry::Entry(StageTable& table, NumberedStage stage, std::optional<ShuffleId> lineage_of)
    : table_(table), stage_(stage), lineage_of_(lineage_of) {
  const std::lock_guard lock(table.mutex_);
  table.stages_[stage.id] = stage.stage;
  if (lineage_of) table.lineages_[*lineage_of] = stage;
}

StageTable::Entry::~Entry() {
  const std::lock_guard lock(table_.mutex_);
  table_.stages_.erase(stage_.id);
  if (lineage_of_) table_.lineages_.erase(*lineage_of_);
}

const Stage* StageTable::find(StageId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = stages_.find(id);
  return found != stages_.end() ? found->second : nullptr;
}

std::optional<NumberedStage> StageTable::lineage_of(ShuffleId shuffle) const {
  const std::lock_guard lock(mutex_);
  const auto found = lineages_.find(shuffle);
  return found != lineages_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace faro::detail
