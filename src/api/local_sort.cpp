#include <utility>

#include "api/engine.hpp"
#include "shuffle/block_store_shuffle_reader.hpp"

namespace faro::detail {
namespace {

class LocalSortNode final : public Exchange {
 public:
  explicit LocalSortNode(FeedPtr feed) : Exchange({feed->node()}, {}), feed_(std::move(feed)) {}

  std::unique_ptr<RecordStream> open(Task& task, int partition) const override {
    return std::make_unique<ReducedStream>(task.context, Reduction{nullptr, Order::kKey}, spill_codec_,
                                           [&](RecordSink& sorter) { write_feed(*feed_, task, partition, sorter); });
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
  Codec spill_codec_ = Codec::kNone;
};

}  // namespace

ExchangePtr make_local_sort(FeedPtr feed) { return std::make_shared<LocalSortNode>(std::move(feed)); }

}  // namespace faro::detail
