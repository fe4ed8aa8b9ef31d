#include <utility>

#include "dataset/shuffle.hpp"
#include "shuffle/block_store_shuffle_reader.hpp"

namespace faro::detail {
namespace {

class LocalReductionNode final : public Exchange {
 public:
  LocalReductionNode(FeedPtr feed, const ShuffleSpec& spec)
      : Exchange({feed->node()}, {}), feed_(std::move(feed)), reduction_(reduction_of(spec)) {}

  std::unique_ptr<RecordStream> open(Task& task, int partition) const override {
    return std::make_unique<ReducedStream>(task.context, reduction_, spill_codec_,
                                           [&](RecordSink& sorter) { feed_->write(task, partition, sorter); });
  }

  void release_before(int end) override { feed_->node()->release_before(end); }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    Layout layout = feed_->node()->prepare(engine, multiple);
    ++layout.local_sorts;
    spill_codec_ = engine.runtime().sizing().spill_codec(layout.size_bytes());
    return layout;
  }

  const FeedPtr feed_;
  const Reduction reduction_;
  Codec spill_codec_ = Codec::kNone;
};

}  // namespace

ExchangePtr make_local_reduction(FeedPtr feed, const ShuffleSpec& spec) {
  return std::make_shared<LocalReductionNode>(std::move(feed), spec);
}

}  // namespace faro::detail
