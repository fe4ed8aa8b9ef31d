#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "dataset/engine.hpp"
#include "shuffle/range_bounds.hpp"

namespace faro::detail {

/// A feed's records in the map output store, one map output for each of its partitions.
class Spool {
 public:
  /// Collective, since it takes a shuffle's number.
  explicit Spool(Engine& engine, std::string name = "spool")
      : engine_(engine), name_(std::move(name)), files_(engine.runtime()) {}

  /// Collective, once: runs the stage that writes it. If `samples` is given, the driver's gets a sample of the keys.
  void fill(const FeedPtr& feed, std::vector<KeySample>* samples = nullptr);

  [[nodiscard]] ShuffleId id() const { return files_.id(); }
  /// Each partition would rather be read on the rank that has it.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::uint64_t records_before(int partition) const {
    return starts_[static_cast<std::size_t>(partition)];
  }
  [[nodiscard]] std::unique_ptr<RecordStream> open(const TaskResources& task, IdRange partitions) const;

  /// As Shuffle::drop_lineage().
  void drop_lineage() { lineage_.reset(); }

 private:
  Engine& engine_;
  /// Of its stage.
  const std::string name_;
  ShuffleFiles files_;
  Layout layout_;
  std::vector<std::uint64_t> starts_;
  std::optional<Lineage> lineage_;
};

}  // namespace faro::detail
