// Most texts share no bucket, so a first shuffle of only buckets and positions finds those that do. Only their digests
// are then sent to their buckets, and compared there.
#include "table/corpus/cluster_operator.hpp"

#include "dataset/batching_writer.hpp"
#include "table/corpus/connected_components.hpp"
#include "table/plan/table_source.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

using WriteBatched = std::function<void(Task&, int partition, RecordWriter&)>;

ExchangePtr run_shuffle(Engine& engine, NodePtr input, ShuffleSpec spec, WriteBatched write) {
  auto batched = [write = std::move(write)](Task& task, int partition, RecordSink& sink) {
    BatchingWriter out(task.context.memory, sink);
    write(task, partition, out);
    out.flush();
  };
  spec.sorted = true;
  ExchangePtr shuffle = make_shuffle(make_feed(std::move(input), std::move(batched)), std::move(spec));
  shuffle->prepare(engine);
  return shuffle;
}

void for_each_signature(const Operator& signatures, Task& task, int partition, const auto& visit) {
  signatures.compute(task, partition, [&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (batch.columns[1].is_valid(row))
        visit(batch.columns[0].as<std::uint64_t>()[row],
              load<Signature>(batch.columns[1].as<std::string_view>()[row].data()));
    }
  });
}

/// Each record's key is a bucket, and its value a position.
ExchangePtr shuffle_buckets(Engine& engine, const OperatorPtr& signatures) {
  const auto write = [signatures](Task& task, int partition, RecordWriter& out) {
    for_each_signature(*signatures, task, partition, [&](std::uint64_t position, const Signature& signature) {
      for (const std::uint64_t bucket : signature.buckets) {
        out.append_bits(std::array{bucket, swap_bytes(position)});
        out.end_record(kWordBytes, kWordBytes, kWordBytes);
      }
    });
  };
  return run_shuffle(engine, signatures, {.name = "signatures > buckets"}, write);
}

/// For each text in a bucket that has another: its position and the band, in the partition that has its signature.
ExchangePtr shuffle_candidates(Engine& engine, const ExchangePtr& buckets, int partitions) {
  const auto write = [buckets](Task& task, int partition, RecordWriter& out) {
    using Member = std::array<std::uint64_t, 2>;
    const auto add = [&](const Member& member) {
      out.append_bits(member[1]);
      out.append_bits(static_cast<std::uint8_t>(Signature::band_of(member[0])));
      out.end_record(kWordBytes + 1, kWordBytes + 1, swap_bytes(member[1]) >> kRowNumberBits);
    };
    Member first{};
    std::uint64_t members = 0;
    for_each_record(*buckets->open(task, partition), [&](const RecordView& record) {
      const auto member = load<Member>(record.data);
      if (members == 0 || member[0] != first[0]) std::tie(first, members) = std::pair(member, 0U);
      if (++members == 2) add(first);
      if (members >= 2) add(member);
    });
  };
  return run_shuffle(engine, buckets,
                     {.partitioning = Partitioning::kGiven, .partitions = partitions, .name = "buckets > candidates"},
                     write);
}

/// A text in a bucket. The whole of it is a key, so a bucket's texts come in the order of their digests.
struct Candidate {
  std::uint64_t bucket;
  /// It starts after the band's own minima, so the order is another in each band.
  Signature::Digest digest;
  std::uint64_t position_bytes;
};

ExchangePtr shuffle_digests(Engine& engine, const OperatorPtr& signatures, const ExchangePtr& candidates,
                            std::size_t band_size) {
  const auto write = [signatures, candidates, band_size](Task& task, int partition, RecordWriter& out) {
    const std::unique_ptr<RecordStream> stream = candidates->open(task, partition);
    RecordCursor wanted(*stream);
    if (wanted.done()) return;
    for_each_signature(*signatures, task, partition, [&](std::uint64_t position, const Signature& signature) {
      for (; !wanted.done() && load<std::uint64_t>(wanted.record().data) == swap_bytes(position); wanted.advance()) {
        const auto band = load<std::uint8_t>(wanted.record().data + kWordBytes);
        const std::span digest = std::as_bytes(std::span(signature.digest));
        Candidate candidate{signature.buckets[band], {}, swap_bytes(position)};
        std::ranges::rotate_copy(digest,
                                 digest.begin() + static_cast<std::ptrdiff_t>(((band + 1U) * band_size + 1) / 2),
                                 std::as_writable_bytes(std::span(candidate.digest)).begin());
        out.append_bits(candidate);
        out.end_record(sizeof candidate, sizeof candidate, kWordBytes);
      }
    });
  };
  // The size of the result follows from the number of candidates.
  NodePtr sized = with_layout(signatures, [candidates](Layout& layout) {
    constexpr std::uint64_t kGrowth = sizeof(Candidate) / (2 * kWordBytes);
    auto partitions = std::make_shared<std::vector<Partition>>(*layout.partitions);
    for (int index = 0; Partition & partition : *partitions)
      partition.size_bytes = kGrowth * candidates->layout().at(index++).size_bytes;
    layout.partitions = std::move(partitions);
  });
  return run_shuffle(engine, std::move(sized),
                     {.partitioning = Partitioning::kHashOfPrefix, .name = "candidates > compare"}, write);
}

/// Links the similar texts of each bucket in turn. For one task.
///
/// A text is compared with a few before it, which in a small bucket are all. In a large one, such as a shared template
/// makes, the order of the digests brings true copies together. A link is made only between texts that are not yet
/// known to be connected, so a bucket has fewer links than texts.
class BucketLinker {
 public:
  BucketLinker(const MinHash& minhash, const Link& link) : minhash_(minhash), link_(link) {}

  void add(const Candidate& candidate) {
    if (std::exchange(bucket_, candidate.bucket) != candidate.bucket) end_bucket();
    recent_[count_++ % recent_.size()] = {candidate.digest, swap_bytes(candidate.position_bytes)};
    // The first texts wait until it is known whether they are in a crowd.
    if (count_ >= recent_.size()) link_waiting();
  }

  void end_bucket() {
    link_waiting();
    count_ = linked_ = 0;
  }

 private:
  struct Recent {
    Signature::Digest digest;
    /// The least position that it is known to be connected with.
    std::uint64_t group;
  };

  void link_waiting() {
    for (; linked_ < count_; ++linked_) {
      const Recent& own = recent_[linked_ % recent_.size()];
      const std::span<Recent> others = std::span(recent_).first(std::min(linked_ + 1, recent_.size()));
      for (const Recent& other : others) {
        if (other.group == own.group || !minhash_.are_similar(other.digest, own.digest, count_ >= recent_.size()))
          continue;
        link_(own.group, other.group);
        const auto [group, joined] = std::minmax({own.group, other.group});
        for (Recent& member : others) member.group = member.group == joined ? group : member.group;
      }
    }
  }

  const MinHash& minhash_;
  const Link& link_;
  std::uint64_t bucket_ = 0;
  std::size_t count_ = 0;
  std::size_t linked_ = 0;
  std::array<Recent, 33> recent_{};
};

class ClusterOperator final : public Operator {
 public:
  ClusterOperator(OperatorPtr signatures, const MinHash& minhash)
      : Operator({signatures}, {}), signatures_(std::move(signatures)), minhash_(minhash) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    Arena arena(task.context.memory);
    std::array columns = {Column::make(kBigintType, kBatchRows, arena), Column::make(kBigintType, kBatchRows, arena)};
    std::size_t rows = 0;
    const auto flush = [&] {
      for (Column& column : columns) column.size = rows;
      if (rows != 0) sink({columns, std::exchange(rows, 0)});
    };
    components_->read(task, partition, [&](std::uint64_t position, std::uint64_t least) {
      columns[0].as<std::uint64_t>()[rows] = position;
      columns[1].as<std::uint64_t>()[rows] = least;
      if (++rows == kBatchRows) flush();
    });
    flush();
  }

  [[nodiscard]] std::string pipeline() const override { return "components"; }

 private:
  Layout materialize(Engine& engine, int /*multiple*/) override {
    const int partitions = std::max(signatures_->prepare(engine).count(), 1);
    const ExchangePtr candidates = shuffle_candidates(engine, shuffle_buckets(engine, signatures_), partitions);
    const ExchangePtr digests = shuffle_digests(engine, signatures_, candidates, minhash_.band_size());
    components_ = std::make_unique<ConnectedComponents>(
        engine, digests, [digests, minhash = minhash_](Task& task, int partition, const Link& link) {
          BucketLinker linker(minhash, link);
          for_each_record(*digests->open(task, partition),
                          [&](const RecordView& record) { linker.add(load<Candidate>(record.data)); });
          linker.end_bucket();
        });
    return {.partitions = components_->layout().partitions};
  }

  const OperatorPtr signatures_;
  const MinHash minhash_;
  std::unique_ptr<ConnectedComponents> components_;
};

}  // namespace

OperatorPtr make_cluster_operator(OperatorPtr signatures, const MinHash& minhash) {
  return std::make_shared<ClusterOperator>(std::move(signatures), minhash);
}

}  // namespace faro::detail
