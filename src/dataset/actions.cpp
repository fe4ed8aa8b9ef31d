#include "faro/detail/actions.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/keys.hpp"
#include "dataset/engine.hpp"
#include "dataset/result_stage.hpp"
#include "dataset/spool.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

template <class Write>
class SinkOf final : public RecordSink {
 public:
  explicit SinkOf(Write write) : write_(std::move(write)) {}

  void write(RecordBatch batch) override {
    for (const RecordView& record : batch) write_(record);
  }

 private:
  Write write_;
};

/// The first partition usually has what is wanted, so partitions are read in waves that start with one, and grow.
int wave_end(int first, const Layout& layout) { return std::min(4 * first + 1, layout.count()); }

std::string first_values(const Feed& feed, Task& task, int partition, std::size_t count) {
  Results values;
  SinkOf keep([&](const RecordView& record) {
    values.emplace_back(record.value());
    if (values.size() == count) throw Enough{};
  });
  try {
    feed.write(task, partition, keep);
  } catch (const Enough&) {
    return encode(values);
  }
  return encode(values);
}

/// Keeps the values of the lowest keys. Of equal keys, the earlier stay.
class Lowest {
 public:
  using Entries = std::vector<std::pair<std::string, std::string>>;

  explicit Lowest(std::size_t count) : count_(count) {}

  void add(std::string_view key, std::string_view value) {
    if (is_full_ && key >= entries_[count_ - 1].first) return;
    entries_.emplace_back(key, value);
    if (entries_.size() / 2 > count_) trim();
  }

  [[nodiscard]] Entries finish() {
    trim();
    return std::move(entries_);
  }

 private:
  void trim() {
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
    is_full_ = entries_.size() >= count_;
    if (is_full_) entries_.resize(count_);
  }

  const std::size_t count_;
  Entries entries_;
  bool is_full_ = false;
};

bool is_pinned(const Partition& partition) { return partition.placement.pinned; }

bool is_pinned_in_rank_order(const Layout& layout) {
  return std::ranges::all_of(*layout.partitions, is_pinned) &&
         std::ranges::is_sorted(*layout.partitions, {},
                                [](const Partition& partition) { return partition.placement.rank; });
}

/// Gives the ranks, in order, runs of partitions of about equal size, which part no key.
std::vector<int> even_owners(const Layout& layout, int ranks) {
  const Uint128 total_bytes = layout.size_bytes() + 1;
  std::vector<int> owners;
  std::uint64_t before = 0;
  for (const Partition& partition : *layout.partitions) {
    const Uint128 even = Uint128{before + partition.size_bytes / 2} * static_cast<unsigned>(ranks) / total_bytes;
    owners.push_back(partition.continues_key ? owners.back() : static_cast<int>(even));
    before += partition.size_bytes;
  }
  return owners;
}

}  // namespace

Results run_result_stage(Engine& engine, const char* name, const Layout& layout, IdRange partitions,
                         const ResultTask& body, const std::function<Results(Results)>& merge, bool runs_when_dry) {
  Results results(engine.runtime().is_driver() ? static_cast<std::size_t>(partitions.end - partitions.first) : 0);
  const Stage stage{.name = name,
                    .tasks = partitions.end - partitions.first,
                    .run =
                        [&](TaskContext& context) {
                          Task task{context, &engine.schemas()};
                          return TaskOutput{{}, body(task, partitions.first + context.id.partition)};
                        },
                    .place = [&](int index) { return layout.at(partitions.first + index).placement; },
                    .on_report =
                        [&](TaskReport& report) {
                          results[static_cast<std::size_t>(report.id.partition)] = std::move(report.output.result);
                        },
                    .runs_when_dry = runs_when_dry};
  return decode<Results>(engine.runtime().run_stage(stage, [&] { return encode(merge(std::move(results))); }));
}

void run_in_waves(Engine& engine, const char* name, const Layout& layout, const ResultTask& body,
                  const std::function<bool(std::string)>& is_enough) {
  const auto uncounted = [&](Task& task, int partition) {
    const Uncounted counts(task);
    return body(task, partition);
  };
  for (int first = 0; first < layout.count(); first = wave_end(first, layout)) {
    const IdRange wave{first, wave_end(first, layout)};
    if (std::ranges::any_of(run_result_stage(engine, name, layout, wave, uncounted, std::identity{}, first == 0),
                            is_enough))
      return;
  }
}

void gather(Engine& engine, Node& node, const char* name, const std::function<void(Task&, int, ByteWriter&)>& task,
            const Consume& consume) {
  engine.runtime().run_action(name, node.fingerprint(), [&] {
    const Layout& layout = node.prepare(engine);
    const auto body = [&](Task& running, int partition) {
      StringWriter out;
      task(running, partition, out);
      return std::string(out.view());
    };
    for (const std::string& result : run_result_stage(engine, name, layout, {0, layout.count()}, body)) {
      if (!result.empty()) consume(result);
    }
  });
}

void collect(Engine& engine, const FeedPtr& feed, const Consume& consume) {
  Runtime& runtime = engine.runtime();
  runtime.run_action("collect", feed->node()->fingerprint(), [&] {
    const int partitions = feed->node()->prepare(engine).count();
    Spool spool(engine);
    spool.fill(feed);
    std::uint64_t consumed = 0;
    const auto read_all = [&](TaskContext& task) {
      std::uint64_t seen = 0;
      for_each_record(*spool.open(task, {0, partitions}), [&](const RecordView& record) {
        // An attempt that failed may have got part of the way.
        if (seen++ < consumed) return;
        consume(record.value());
        ++consumed;
      });
      return TaskOutput{};
    };
    runtime.run_stage({"collect", runtime.size(), read_all, {}, [](int rank) { return Placement{rank, true}; }});
  });
}

void take(Engine& engine, const Feed& feed, std::size_t count, const Consume& consume) {
  engine.runtime().run_action("take", mix(count, feed.node()->fingerprint()), [&] {
    const Layout& layout = feed.node()->prepare(engine);
    const auto body = [&](Task& task, int partition) { return first_values(feed, task, partition, count); };
    const auto merge = [&](Results results) {
      Results values;
      for (Results& part : decode_each<Results>(std::move(results)))
        std::ranges::move(part, std::back_inserter(values));
      values.resize(std::min(values.size(), count));
      return values;
    };
    for (int first = 0, end = 0; count != 0 && first < layout.count(); first = end) {
      end = wave_end(first, layout);
      const Results values = run_result_stage(engine, "take", layout, {first, end}, body, merge);
      for (const std::string& value : values) consume(value);
      count -= values.size();
    }
  });
}

bool any(Engine& engine, Node& node, const std::function<void(Task&, int)>& task) {
  const auto look = [&](Task& running, int partition) {
    try {
      task(running, partition);
      return "";
    } catch (const Enough&) {
      return "found";
    }
  };
  bool is_found = false;
  const auto look_in_waves = [&] {
    run_in_waves(engine, "look", node.prepare(engine), look,
                 [&](const std::string& answer) { return is_found = !answer.empty(); });
  };
  engine.runtime().run_action("any", node.fingerprint(), look_in_waves, Runtime::Action::kLookup);
  return is_found;
}

void take_lowest(Engine& engine, const Feed& feed, std::size_t count, const Consume& consume) {
  engine.runtime().run_action("top", mix(count, feed.node()->fingerprint()), [&] {
    if (count == 0) return;
    const Layout& layout = feed.node()->prepare(engine);
    const auto body = [&](Task& task, int partition) {
      Lowest lowest(count);
      SinkOf keep([&](const RecordView& record) { lowest.add(record.key(), record.value()); });
      feed.write(task, partition, keep);
      return encode(lowest.finish());
    };
    const auto merge = [&](Results results) {
      Lowest lowest(count);
      for (std::string& result : results) {
        for (const auto& [key, value] : decode<Lowest::Entries>(std::move(result))) lowest.add(key, value);
      }
      Results values;
      for (auto& [key, value] : lowest.finish()) values.push_back(std::move(value));
      return values;
    };
    for (const std::string& value : run_result_stage(engine, "top", layout, {0, layout.count()}, body, merge))
      consume(value);
  });
}

void run_locally(Engine& engine, Movable data, const std::function<void(int, int, std::size_t)>& begin,
                 const std::function<void(Task&, int)>& task) {
  Runtime& runtime = engine.runtime();
  runtime.run_action("to_local", data.node->fingerprint(), [&] {
    const Layout& planned = data.node->prepare(engine, runtime.size());
    const bool stays = is_pinned_in_rank_order(planned);
    if (!stays && std::ranges::any_of(*planned.partitions, is_pinned)) data.node = data.unpin();
    const Layout& layout = data.node->prepare(engine);

    std::vector<int> owners = even_owners(layout, runtime.size());
    if (stays)
      std::ranges::transform(*layout.partitions, owners.begin(),
                             [](const Partition& part) { return part.placement.rank; });
    const auto [first, end] = std::equal_range(owners.begin(), owners.end(), runtime.rank());
    begin(static_cast<int>(first - owners.begin()), static_cast<int>(end - first),
          layout.records / static_cast<std::uint64_t>(runtime.size()));

    const auto body = [&](TaskContext& context) {
      Task running{context, &engine.schemas()};
      task(running, context.id.partition);
      return TaskOutput{};
    };
    runtime.run_stage({"to_local", layout.count(), body, {}, [&](int partition) {
                         return Placement{owners[static_cast<std::size_t>(partition)], true};
                       }});
  });
}

void prefer_huge_pages(void* data, std::size_t size_bytes) { Mapping::advise_huge_pages(data, size_bytes); }

std::optional<std::string> search(Engine& engine, Movable data,
                                  const std::function<bool(Task&, int, std::string*)>& task) {
  std::optional<std::string> found;
  engine.runtime().run_action("search", data.node->fingerprint(), [&] {
    const bool is_bound = std::ranges::any_of(*data.node->prepare(engine).partitions, is_pinned);
    if (is_bound && engine.runtime().size() > 1) data.node = data.unpin();
    const Layout& layout = data.node->prepare(engine);

    const std::string yes = "yes";
    const auto look = [&](Task& running, int partition) { return task(running, partition, nullptr) ? yes : ""; };
    const Results answers = run_result_stage(engine, "search", layout, {0, layout.count()}, look);
    const auto first = static_cast<int>(std::ranges::find(answers, yes) - answers.begin());
    if (first == layout.count()) return;

    const auto describe = [&](Task& running, int partition) {
      const Uncounted uncounted(running);
      std::string description;
      task(running, partition, &description);
      return description;
    };
    found = run_result_stage(engine, "describe", layout, IdRange::only(first), describe).front();
  });
  return found;
}

Uncounted::Uncounted(Task& task) : metrics_(task.context.metrics), before_(metrics_) {}

Columns columns(Engine& engine, Node& node) {
  engine.runtime().run_action(
      "columns", node.fingerprint(), [&] { node.prepare(engine); }, Runtime::Action::kLookup);
  const Schema* const schema = engine.schemas().find(node.layout().schema);
  return Columns(schema != nullptr ? schema->shared_from_this() : std::make_shared<const Schema>(Format::lines()),
                 schema != nullptr ? node.layout().schema : std::uint16_t{0});
}

}  // namespace faro::detail
