#include "table/arrow/arrow_result.hpp"

#include "base/checksum.hpp"
#include "dataset/engine.hpp"
#include "faro/detail/actions.hpp"
#include "table/operators/stored_rows.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostChunkBytes = 8 * kMiB;
constexpr std::size_t kMostChunkRows = std::size_t{1} << 20;
constexpr std::size_t kSharePerChunkByte = 16;

/// Visits an array's counts, and then its buffers, and then its children.
template <class Chunk>
void for_each_part(Chunk& chunk, const auto& visit_count, const auto& visit_buffer) {
  visit_count(chunk.length);
  visit_count(chunk.null_count);
  for (auto& buffer : chunk.buffers) visit_buffer(buffer);
  for (Chunk& child : chunk.children) for_each_part(child, visit_count, visit_buffer);
}

std::uint64_t checksum_of(const ArrowChunk& chunk) {
  std::uint64_t sum = 0;
  for_each_part(
      chunk, [&](std::size_t count) { sum = mix(sum, count); },
      [&](const ArrowBuffer& buffer) {
        sum = checksum(sum, {buffer.data(), buffer.size()});
      });
  return sum;
}

}  // namespace

std::vector<Member> members_of(const Relation& table) {
  std::vector<Member> members;
  for (const NamedColumn& column : table.shown().columns) members.push_back({column.name, column.column->type});
  return members;
}

ArrowResult::ArrowResult(Engine& engine, const Relation& table, Share share, Medium medium)
    : type_(DataType::struct_of(members_of(table))), medium_(medium) {
  const Plan plan = optimize(table.shown().plan);
  share == Share::kOwn || engine.runtime().size() == 1 ? take_own(engine, plan) : take_all(engine, plan);
}

void ArrowResult::take_own(Engine& engine, const Plan& plan) {
  OperatorPtr root = make_operator(plan);
  int first = 0;
  const auto begin = [&](int own_first, int count, std::size_t /*rows*/) {
    first = own_first;
    pieces_.resize(static_cast<std::size_t>(count));
  };
  const auto compute = [&](Task& task, int partition) {
    pieces_[static_cast<std::size_t>(partition - first)] =
        make_piece(task, [&](const BatchSink& sink) { root->compute(task, partition, sink); });
  };
  run_locally(engine, {root, [&] { return root = std::make_shared<StoredRows>(root, plan->columns); }}, begin, compute);
}

void ArrowResult::take_all(Engine& engine, const Plan& plan) {
  Runtime& runtime = engine.runtime();
  const auto stored = std::make_shared<StoredRows>(make_operator(plan), plan->columns);
  const auto read_all = [&](TaskContext& context) {
    Task task{context, &engine.schemas()};
    pieces_ = {make_piece(task, [&](const BatchSink& sink) { stored->read(task, 0, 0, stored->count(), sink); })};
    return TaskOutput{};
  };
  runtime.run_action("collect", stored->fingerprint(), [&] {
    stored->prepare(engine);
    runtime.run_stage({"collect", runtime.size(), read_all, {}, [](int rank) { return Placement{rank, true}; }});
  });
}

ArrowResult::Piece ArrowResult::make_piece(Task& task, const std::function<void(const BatchSink&)>& source) {
  const std::size_t most_bytes = std::min(task.context.memory.fair_share_bytes() / kSharePerChunkByte, kMostChunkBytes);
  const Buffer charged = task.context.memory.reserve(most_bytes);
  Piece piece;
  ArrowChunk chunk(type_);
  const auto flush = [&] {
    piece.rows += chunk.length;
    ArrowChunk full = std::exchange(chunk, ArrowChunk(type_));
    if (medium_ == Medium::kScratch) return piece.offsets.push_back(write_chunk(task.context.scratch, full));
    piece.chunks.push_back(std::make_shared<const ArrowChunk>(std::move(full)));
  };
  source([&](const Batch& batch) {
    chunk.append(type_, batch, 0, batch.rows);
    if (chunk.size_bytes() >= most_bytes || chunk.length >= kMostChunkRows) flush();
  });
  if (chunk.length != 0) flush();
  return piece;
}

/// In the file, a chunk is its checksum, and then its parts. Each buffer follows its size.
std::uint64_t ArrowResult::write_chunk(Scratch& scratch, const ArrowChunk& chunk) {
  std::deque<std::uint64_t> numbers;
  std::vector<std::string_view> parts;
  const auto add_number = [&](std::uint64_t number) {
    parts.emplace_back(reinterpret_cast<const char*>(&numbers.emplace_back(number)), sizeof number);
  };
  add_number(checksum_of(chunk));
  for_each_part(chunk, add_number, [&](const ArrowBuffer& buffer) {
    add_number(buffer.size());
    parts.emplace_back(buffer.data(), buffer.size());
  });
  const std::lock_guard lock(mutex_);
  if (!reader_) {
    const ScratchFile name(scratch);
    writer_ = name.open(FileSystem::Mode::kCreatePrivate);
    reader_ = name.open(FileSystem::Mode::kRead);
  }
  // A write that failed may have left a part of its chunk.
  const std::uint64_t offset = writer_->status().size_bytes;
  writer_->write(parts);
  file_bytes_ = writer_->status().size_bytes;
  return offset;
}

std::shared_ptr<const ArrowChunk> ArrowResult::read_chunk(std::uint64_t offset) const {
  const auto require = [](bool holds) {
    if (!holds) throw CorruptData("a result in scratch has been damaged");
  };
  const auto read = [&](std::span<char> into) {
    require(reader_->read_at(std::exchange(offset, offset + into.size()), into) == into.size());
  };
  const auto read_number = [&](std::uint64_t& number) { read({reinterpret_cast<char*>(&number), sizeof number}); };
  const auto chunk = std::make_shared<ArrowChunk>(type_);
  std::uint64_t sum = 0;
  read_number(sum);
  for_each_part(*chunk, read_number, [&](ArrowBuffer& buffer) {
    std::uint64_t size = 0;
    read_number(size);
    require(size <= file_bytes_);
    buffer = {};
    read({buffer.extend<char>(size), size});
  });
  require(checksum_of(*chunk) == sum);
  return chunk;
}

std::uint64_t ArrowResult::rows() const {
  std::uint64_t rows = 0;
  for (const Piece& piece : pieces_) rows += piece.rows;
  return rows;
}

NextChunk ArrowResult::open() const {
  return [self = shared_from_this(), piece = pieces_.begin(),
          next = std::size_t{0}]() mutable -> std::shared_ptr<const ArrowChunk> {
    for (; piece != self->pieces_.end(); ++piece, next = 0) {
      if (next < piece->chunks.size()) return piece->chunks[next++];
      if (next < piece->offsets.size()) return self->read_chunk(piece->offsets[next++]);
    }
    return nullptr;
  };
}

}  // namespace faro::detail
