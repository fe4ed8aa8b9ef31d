#include <optional>
#include <type_traits>
#include <utility>

#include "api/engine.hpp"
#include "base/checksum.hpp"
#include "faro/detail/sources.hpp"
#include "formats/split_scanner.hpp"

namespace faro::detail {
namespace {

std::uint64_t arguments_of(const std::vector<std::string>& paths) {
  std::uint64_t hash = 0;
  for (const std::string& path : paths) hash = checksum(hash, path);
  return hash;
}

/// Gives lines as strings, or Records.
template <class T>
class FileSource final : public Producer<T> {
 public:
  FileSource(std::vector<std::string> paths, const Format& format)
      : Producer<T>({}, {Positions::kSparse, true, arguments_of(paths)}), paths_(std::move(paths)), format_(format) {}

  void compute(Task& task, int partition, Sink<T> sink) const override {
    SplitScanner scanner(task.context, *plan_, format_, plan_->split(partition), &task.context.metrics);
    push_all(scanner, task, sink);
  }

  std::uint64_t probe(Task& task, int partition, std::size_t count, Sink<T> sink) const override {
    ProbeScanner scanner(task.context, *plan_, format_, plan_->split(partition), count);
    std::uint64_t records = 0;
    std::uint64_t bytes = 0;
    push_all(scanner, task, [&](Ref<T> record) {
      ++records;
      bytes += text_of<T>(record).size() + 1;
      sink(record);
    });
    return records == 0 ? 0 : plan_->split_data_bytes(partition) * records / bytes;
  }

 private:
  Layout plan(Engine& engine, int /*multiple*/) override {
    plan_.emplace(engine.runtime(), paths_);
    auto partitions = std::make_shared<std::vector<Partition>>();
    for (int split = 0; split < plan_->split_count(); ++split) {
      partitions->push_back({plan_->split_data_bytes(split), plan_->placement(split)});
    }
    return {.partitions = std::move(partitions), .schema = engine.schemas().add(Schema(format_))};
  }

  void push_all(RecordScanner& scanner, Task& task, Sink<T> sink) const {
    Record record;
    RecordAccess::set_schema(record, task.schemas, this->layout().schema);
    RecordAccess::set_origin(record, &scanner);
    for (std::span<const RawRecord> batch = scanner.next(); !batch.empty(); batch = scanner.next()) {
      for (const RawRecord& raw : batch) {
        task.position = raw.position;
        if constexpr (std::is_same_v<T, Record>) {
          RecordAccess::borrow(record, raw.bytes);
          sink(record);
        } else {
          sink(raw.bytes);
        }
      }
    }
  }

  const std::vector<std::string> paths_;
  const Format format_;
  std::optional<InputPlan> plan_;
};

}  // namespace

ProducerPtr<std::string> read_lines(std::vector<std::string> paths) {
  return std::make_shared<FileSource<std::string>>(std::move(paths), Format::lines());
}

ProducerPtr<Record> read_records(std::vector<std::string> paths, const Format& format) {
  return std::make_shared<FileSource<Record>>(std::move(paths), format);
}

}  // namespace faro::detail
