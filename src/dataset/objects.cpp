#include "faro/detail/objects.hpp"

#include <boost/core/demangle.hpp>
#include <optional>
#include <utility>

#include "dataset/engine.hpp"
#include "dataset/estimates.hpp"
#include "io/object_file.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// Each partition is a run of sections. Their headers count the records, so positions are dense.
class ObjectSource final : public Exchange {
 public:
  ObjectSource(InputPaths paths, std::string type_tag)
      : Exchange({}, {.positions = Positions::kDense, .arguments = checksum(0, encode(paths.paths), paths.list)}),
        paths_(std::move(paths)),
        type_tag_(std::move(type_tag)) {}

  std::unique_ptr<RecordStream> open(Task& task, int partition) const override {
    return std::make_unique<SectionReader>(task.context, *plan_, runs_[static_cast<std::size_t>(partition)], type_tag_);
  }

  void check_input() const override {
    if (plan_) plan_->check_unchanged();
  }

  [[nodiscard]] std::uint64_t first_position(int partition) const override {
    return starts_[static_cast<std::size_t>(partition)];
  }

 private:
  using Runs = std::vector<SectionRun>;

  Layout materialize(Engine& engine, int /*multiple*/) override {
    plan_.emplace(engine.runtime(), Format::lines()).survey(paths_, InputPlan::Access::kRandom);
    runs_ = find_runs(engine.runtime());
    starts_.clear();
    auto partitions = std::make_shared<std::vector<Partition>>();
    std::uint64_t records = 0;
    for (const SectionRun& run : runs_) {
      partitions->push_back({run.bytes.size() + run.records * kBytesPerRecord,
                             plan_->placement_at(plan_->file_range(run.file).begin + run.bytes.begin)});
      starts_.push_back(std::exchange(records, records + run.records));
    }
    return {.partitions = std::move(partitions), .records = records};
  }

  [[nodiscard]] Runs find_runs(Runtime& runtime) const {
    std::vector<Runs> by_file(runtime.is_driver() ? plan_->files().size() : 0);
    const auto index_file = [this](TaskContext& task) {
      const auto file = static_cast<std::size_t>(task.id.partition);
      return TaskOutput{{}, encode(find_section_runs(task, *plan_, file, type_tag_))};
    };
    const auto take_report = [&](TaskReport& report) {
      by_file[static_cast<std::size_t>(report.id.partition)] = decode<Runs>(std::move(report.output.result));
    };
    const Stage stage{.name = "index",
                      .tasks = static_cast<int>(plan_->files().size()),
                      .run = index_file,
                      .on_report = take_report,
                      .runs_user_code = false};
    return decode<Runs>(runtime.run_stage(stage, [&] {
      Runs runs;
      for (const Runs& of_file : by_file) runs.insert(runs.end(), of_file.begin(), of_file.end());
      return encode(runs);
    }));
  }

  const InputPaths paths_;
  const std::string type_tag_;
  std::optional<InputPlan> plan_;
  Runs runs_;
  std::vector<std::uint64_t> starts_;
};

}  // namespace

std::string identifier_of(const std::type_info& type) {
  constexpr std::string_view kOpening = "<([{";
  constexpr std::string_view kClosing = ">)]}";
  std::string identifier;
  int depth = 0;
  for (const char character : boost::core::demangle(type.name())) {
    if (kOpening.find(character) != std::string_view::npos) ++depth;
    if (depth == 0) character == ':' ? identifier.clear() : identifier.push_back(character);
    if (kClosing.find(character) != std::string_view::npos) --depth;
  }
  return identifier;
}

ExchangePtr read_objects(InputPaths paths, std::string type_tag) {
  return std::make_shared<ObjectSource>(std::move(paths), std::move(type_tag));
}

std::uint64_t write_sections(const Feed& feed, Task& task, int partition, const std::string& type_tag,
                             ByteWriter& out) {
  SectionWriter sections(task.context, type_tag, out);
  feed.write(task, partition, sections);
  return sections.finish();
}

}  // namespace faro::detail
