#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "api/engine.hpp"
#include "shuffle/range_bounds.hpp"

namespace faro::detail {

/// A feed's records in scratch, one map output for each of its partitions.
class Spool {
 public:
  /// Collective: runs the stage that writes it. If `samples` is given, the driver's gets a sample of the keys.
  Spool(Engine& engine, const FeedPtr& feed, std::vector<KeySample>* samples = nullptr);

  [[nodiscard]] ShuffleId id() const { return files_.id(); }
  /// Each partition would rather be read on the rank that has it.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::uint64_t records_before(int partition) const {
    return starts_[static_cast<std::size_t>(partition)];
  }
  [[nodiscard]] std::unique_ptr<RecordStream> open(const TaskResources& task, IdRange partitions) const;

  /// As Shuffle::drop_recipe().
  void drop_recipe() { recipe_.reset(); }

 private:
  ShuffleFiles files_;
  Layout layout_;
  std::vector<std::uint64_t> starts_;
  std::optional<Recipe> recipe_;
};

}  // namespace faro::detail
