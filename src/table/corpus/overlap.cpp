// Both sides become rows of n-grams' hashes, and an ordinary join broadcasts or shuffles them.
#include "table/corpus/overlap.hpp"

#include <bitset>

#include "dataset/result_stage.hpp"
#include "net/message.hpp"
#include "table/expressions/cast.hpp"
#include "table/expressions/functions.hpp"
#include "table/operators/stored_rows.hpp"
#include "text/minhash.hpp"

namespace faro::detail {
namespace {

/// Makes batches of the n-grams of one batch of texts: the first column of the text's row, a hash and a length.
class NgramBatcher {
 public:
  NgramBatcher(TaskContext& task, const BatchSink& sink) : task_(task), sink_(sink), arena_(task.memory) {}

  void add(const Batch& texts, std::size_t row, std::size_t length, Hashes ngrams) {
    if (count_ + ngrams.size() > kBatchRows) flush(texts);
    std::fill_n(rows_.data() + count_, ngrams.size(), row);
    std::fill_n(lengths_.data() + count_, ngrams.size(), length);
    std::ranges::copy(ngrams, hashes_.data() + count_);
    count_ += ngrams.size();
  }

  void flush(const Batch& texts) {
    task_.throw_if_cancelled();
    if (count_ == 0) return;
    arena_.reset();
    const std::array columns = {take(texts.columns.front(), {rows_.data(), count_}, arena_),
                                Column{&kBigintType, count_, hashes_.data()},
                                Column{&kBigintType, count_, lengths_.data()}};
    sink_({columns, std::exchange(count_, 0)});
  }

 private:
  static_assert(WordScanner::kMostWords <= kBatchRows);

  TaskContext& task_;
  const BatchSink& sink_;
  Arena arena_;
  std::size_t count_ = 0;
  std::array<std::uint32_t, kBatchRows> rows_{};
  std::array<std::uint64_t, kBatchRows> hashes_{};
  std::array<std::uint64_t, kBatchRows> lengths_{};
};

/// Its input has a label and a text. Without `sought`, these are references, and a short one is its own n-gram.
/// Otherwise it gives the n-grams of each length that `sought` has in its one column.
class NgramOperator final : public Operator {
 public:
  NgramOperator(OperatorPtr texts, OperatorPtr sought, std::size_t length)
      : Operator(sought ? std::vector<NodePtr>{texts, sought} : std::vector<NodePtr>{texts}, {}),
        texts_(std::move(texts)),
        sought_(std::move(sought)),
        lengths_{length} {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    NgramBatcher out(task.context, sink);
    texts_->compute(task, partition, [&](const Batch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        NgramScanner scanner(batch.columns[1].as<std::string_view>()[row]);
        while (scanner.next()) {
          for (const std::size_t length : lengths_) out.add(batch, row, length, scanner.ngrams(length));
        }
        if (!sought_ && scanner.words() >= Overlap::kLeastWholeWords && scanner.words() < lengths_.front())
          out.add(batch, row, scanner.words(), std::array{scanner.whole_text()});
      }
      out.flush(batch);
    });
  }

  [[nodiscard]] std::string pipeline() const override { return texts_->pipeline() + " > n-grams"; }

 private:
  void find_lengths(Engine& engine) {
    const Layout& layout = sought_->prepare(engine);
    const auto read = [this](Task& task, int partition) {
      std::string lengths;
      sought_->compute(task, partition, [&](const Batch& batch) {
        for (const std::int64_t length : std::span(batch.columns[0].as<std::int64_t>(), batch.rows))
          lengths += static_cast<char>(length);
      });
      return lengths;
    };
    lengths_.clear();
    for (const std::string& some : run_result_stage(engine, "n-gram lengths", layout, {0, layout.count()}, read))
      lengths_.insert(lengths_.end(), some.begin(), some.end());
    std::ranges::sort(lengths_);
  }

  Layout materialize(Engine& engine, int multiple) override {
    // A word of about six bytes makes a record of four times that.
    constexpr std::uint64_t kGrowth = 4;
    if (sought_) find_lengths(engine);
    const Layout& given = texts_->prepare(engine, multiple);
    auto partitions = std::make_shared<std::vector<Partition>>(*given.partitions);
    for (Partition& partition : *partitions)
      partition.size_bytes *= kGrowth * std::max<std::size_t>(lengths_.size(), 1);
    return {.partitions = std::move(partitions), .local_sorts = given.local_sorts};
  }

  const OperatorPtr texts_;
  const OperatorPtr sought_;
  std::vector<std::size_t> lengths_;
};

/// Its columns are the documents' position, a hash and a length.
Plan ngrams_of(const Documents& documents, std::size_t length, const Plan& sought) {
  std::vector<Plan> inputs = {make_project(documents.plan, {documents.position, documents.text})};
  if (sought) inputs.push_back(sought);
  const auto make = [length](const std::vector<Plan>& optimized) {
    return std::make_shared<NgramOperator>(make_operator(optimized.front()),
                                           optimized.size() > 1 ? make_operator(optimized.back()) : nullptr, length);
  };
  const Exprs columns = {new_column_for(documents.position), new_column("n-gram", kBigintType),
                         new_column("words", kBigintType)};
  return make_extension({fmt::format("Split into {}-grams", length), columns, make}, std::move(inputs));
}

}  // namespace

Overlap::Overlap(const Documents& documents, const Documents& references, int ngram) {
  const std::size_t length = checked_ngram(ngram);
  const Plan all_sought = ngrams_of(references, length, nullptr);
  const Plan sought = make_stored(make_aggregate(all_sought, all_sought->columns, {}));
  const Plan found = ngrams_of(documents, length, make_aggregate(sought, {sought->columns[2]}, {}));
  const Plan pairs =
      make_join(step::Join::Kind::kInner, found, sought, {call("=", {found->columns[1], sought->columns[1]})});
  matches = make_stored(make_aggregate(pairs, {found->columns[0], sought->columns[0]}, {}));
  position = matches->columns[0];
  origin = matches->columns[1];
  origins = make_aggregate(sought, {sought->columns[0]}, {});
}

}  // namespace faro::detail
