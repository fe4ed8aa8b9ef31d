#include "scheduler/stage_table.hpp"

namespace faro::detail {

StageTable::Entry::Entry(StageTable& table, NumberedStage stage, std::optional<ShuffleId> recipe_of)
    : table_(table), stage_(stage), recipe_of_(recipe_of) {
  const std::lock_guard lock(table.mutex_);
  table.stages_[stage.id] = stage.stage;
  if (recipe_of) table.recipes_[*recipe_of] = stage;
}

StageTable::Entry::~Entry() {
  const std::lock_guard lock(table_.mutex_);
  table_.stages_.erase(stage_.id);
  if (recipe_of_) table_.recipes_.erase(*recipe_of_);
}

const Stage* StageTable::find(StageId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = stages_.find(id);
  return found != stages_.end() ? found->second : nullptr;
}

std::optional<NumberedStage> StageTable::recipe_of(ShuffleId shuffle) const {
  const std::lock_guard lock(mutex_);
  const auto found = recipes_.find(shuffle);
  return found != recipes_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace faro::detail
