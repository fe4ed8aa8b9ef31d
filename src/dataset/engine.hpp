#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dataset/run_files.hpp"
#include "faro/detail/graph.hpp"
#include "faro/settings.hpp"
#include "formats/text/schema.hpp"
#include "io/receipts.hpp"
#include "report/reporter.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// What a Context and its datasets share.
class Engine {
 public:
  /// Collective.
  Engine(const Settings& settings, RuntimeOptions options);

  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] Reporter& reporter() { return *reporter_; }
  [[nodiscard]] Receipts& receipts() { return *receipts_; }
  [[nodiscard]] Schemas& schemas() { return schemas_; }
  [[nodiscard]] const Schemas& schemas() const { return schemas_; }

  [[nodiscard]] std::uint64_t new_seed() { return mix(seed_++); }

  /// Writes the metrics file, the page and the trace, the first time that it is called.
  void write_metrics();
  /// Collective: Coordinator::leave(), the first time that it is called.
  std::optional<int> leave(int status, std::optional<Failure> failure);
  /// Collective. Ends a Context: it writes the metrics if all has gone well, makes the actions of ranks that are still
  /// at work fail, and gives back all that this rank holds. Datasets may still point here. Returns false if some rank
  /// has not ended it too.
  bool finish(std::optional<Failure> failure);
  /// The page about what has run so far. It is empty unless this is the driver, and the run is recorded.
  [[nodiscard]] std::string report_page() const;

 private:
  std::shared_ptr<Runtime> runtime_;
  /// It holds memory of the runtime's pool.
  std::optional<Reporter> reporter_;
  Schemas schemas_;
  std::unique_ptr<RunFiles> run_files_;
  std::optional<Receipts> receipts_;
  std::uint64_t seed_ = 0;
  bool has_left_ = false;
};

/// Where a stage over `layout` runs each task. `layout` must outlive the result.
[[nodiscard]] inline std::function<Placement(int)> placements_of(const Layout& layout) {
  return [&layout](int index) {
    const Partition& partition = layout.at(index);
    return Placement{partition.placement.rank, partition.placement.pinned, partition.size_bytes};
  };
}

}  // namespace faro::detail
