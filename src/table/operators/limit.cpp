#include "faro/detail/actions.hpp"
#include "table/operators/row_exchange.hpp"

namespace faro::detail {
namespace {

/// Gives `sink` the rows of `source` from `skipped` on, up to `count` of them, and then stops it.
void pass_rows(Task& task, const std::function<void(const BatchSink&)>& source, std::uint64_t skipped,
               std::uint64_t count, const BatchSink& sink) {
  if (count == 0) return;
  Arena arena(task.context.memory);
  try {
    source([&](const Batch& batch) {
      const std::size_t first = std::min(skipped, batch.rows);
      const std::size_t rows = std::min(count, batch.rows - first);
      skipped -= first;
      arena.reset();
      if (rows != 0) sink(rows == batch.rows ? batch : take(batch, row_range(first, rows, arena), arena));
      if ((count -= rows) == 0) throw Enough{};
    });
  } catch (const Enough&) {
    // It is another limit's, further on, if this one is not reached.
    if (count != 0) throw;
  }
}

/// The first partition usually has enough rows. So partitions are computed in waves that start with one and grow, and
/// their rows are kept until it is known how many of each are wanted.
class LimitOperator final : public StepOperator {
 public:
  LimitOperator(const Plan& plan, OperatorPtr input)
      : StepOperator(plan, {std::move(input)}), limit_(*plan->as<step::Limit>()) {
    decoder_.emplace(format_.layout, format_.add_columns(plan->columns));
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    if (streams()) return pass_input(task, 0, limit_.offset, limit_.count, sink);
    const Piece& piece = pieces_[static_cast<std::size_t>(partition)];
    const auto read = [&](const BatchSink& batches) {
      DecodingSink rows(task.context.memory, *decoder_, batches);
      copy_records(*piece.wave->open(task, piece.partition), rows);
    };
    pass_rows(task, read, piece.skipped, piece.count, sink);
  }

  [[nodiscard]] std::string pipeline() const override { return streams() ? input()->pipeline() + " > limit" : "limit"; }

 private:
  struct Piece {
    ExchangePtr wave;
    int partition = 0;
    std::uint64_t skipped = 0;
    std::uint64_t count = 0;
  };

  [[nodiscard]] bool streams() const { return input()->layout().count() == 1; }

  void pass_input(Task& task, int partition, std::uint64_t skipped, std::uint64_t count, const BatchSink& sink) const {
    pass_rows(
        task, [&](const BatchSink& batches) { input()->compute(task, partition, batches); }, skipped, count, sink);
  }

  /// A cache of up to `rows` of each of the input's partitions from `first` up to `end`.
  [[nodiscard]] ExchangePtr wave_of(int first, int end, std::uint64_t rows) const {
    NodePtr some = with_layout(input(), [first, end](Layout& layout) {
      layout.partitions = std::make_shared<std::vector<Partition>>(layout.partitions->begin() + first,
                                                                   layout.partitions->begin() + end);
    });
    const auto write = [this, first, rows](Task& task, int partition, RecordSink& sink) {
      RowWriter writer(task.context.memory, input_columns(), format_);
      pass_input(task, first + partition, 0, rows, [&](const Batch& batch) { writer.write(batch, sink); });
    };
    return make_cache(make_feed(std::move(some), write), Unpin::kAlways, input()->pipeline() + " > limit");
  }

  Layout materialize(Engine& engine, int /*multiple*/) override {
    const Layout& given = input()->prepare(engine);
    if (streams()) return {.partitions = given.partitions, .local_sorts = given.local_sorts, .schema = given.schema};
    auto partitions = std::make_shared<std::vector<Partition>>();
    pieces_.clear();
    std::uint64_t to_skip = limit_.offset;
    std::uint64_t wanted = limit_.count;
    for (int first = 0, end = 0; wanted != 0 && first < given.count(); first = end) {
      end = std::min(4 * first + 1, given.count());
      const ExchangePtr wave = wave_of(first, end, to_skip + wanted);
      const Layout& kept = wave->prepare(engine);
      for (int partition = 0; partition < kept.count(); ++partition) {
        const std::uint64_t rows = (partition + 1 < kept.count() ? wave->first_position(partition + 1) : kept.records) -
                                   wave->first_position(partition);
        const std::uint64_t skipped = std::min(to_skip, rows);
        const std::uint64_t count = std::min(wanted, rows - skipped);
        to_skip -= skipped;
        wanted -= count;
        if (count == 0) continue;
        pieces_.push_back({wave, partition, skipped, count});
        partitions->push_back({kept.at(partition).size_bytes, kept.at(partition).placement});
      }
    }
    return {.partitions = std::move(partitions), .records = limit_.count - wanted, .schema = given.schema};
  }

  const step::Limit& limit_;
  RowFormat format_;
  std::optional<RowDecoder> decoder_;
  std::vector<Piece> pieces_;
};

}  // namespace

OperatorPtr make_limit_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<LimitOperator>(plan, std::move(input));
}

}  // namespace faro::detail
