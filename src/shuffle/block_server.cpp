#include "shuffle/block_server.hpp"

#include "base/errors.hpp"
#include "net/message.hpp"

namespace faro::detail {

LocatedBlocks locate_blocks(IndexShuffleBlockResolver& resolver, const LocateBlocks& request) {
  LocatedBlocks located;
  try {
    for (const int map : request.maps)
      located.extents.push_back(resolver.locate(request.shuffle, map, request.partitions));
  } catch (const Error& error) {
    located.error = error.what();
  }
  return located;
}

BlockServer::BlockServer(Endpoint& endpoint, IndexShuffleBlockResolver& resolver, const Log& log,
                         std::size_t chunk_bytes)
    : endpoint_(endpoint), resolver_(resolver), log_(log), chunk_bytes_(chunk_bytes) {
  endpoint.answer(MessageType::kLocateBlocks, [this](std::string body) {
    return encode(locate_blocks(resolver_, decode<LocateBlocks>(std::move(body))));
  });
  endpoint.handle(MessageType::kFetchChunk, [this](int sender, std::string body) {
    waiting_.emplace_back(sender, decode<FetchChunk>(std::move(body)));
    serve_waiting();
  });
  endpoint.handle(MessageType::kRemoveMapOutput, [this](int, std::string body) {
    const auto request = decode<MapOutputId>(std::move(body));
    resolver_.remove(request.shuffle, IdRange::only(request.map));
  });
  endpoint.answer(MessageType::kAuditMapOutputs, [this](std::string body) {
    auto request = decode<AuditMapOutputs>(std::move(body));
    std::erase_if(request.suspect, [&](int map) { return !resolver_.is_broken(request.shuffle, map); });
    for (const std::vector<int>* maps : {&request.damaged, &request.suspect}) {
      for (const int map : *maps) resolver_.discard(request.shuffle, map);
    }
    return encode(request.suspect);
  });
}

void BlockServer::serve_waiting() {
  if (waiting_.empty()) return;
  if (free_buffers_.empty()) {
    if (buffers_.size() == kBuffers) return;
    free_buffers_.push_back(buffers_.emplace_back(Mapping::size_for(chunk_bytes_)).data());
  }
  char* const buffer = free_buffers_.back();
  free_buffers_.pop_back();
  const auto [peer, request] = std::move(waiting_.front());
  waiting_.pop_front();

  const std::size_t size = read_pieces(request, {buffer, chunk_bytes_});
  endpoint_.transport().send_chunk(peer, request.tag, {buffer, size}, [this, buffer] {
    free_buffers_.push_back(buffer);
    serve_waiting();
  });
}

std::size_t BlockServer::read_pieces(const FetchChunk& request, std::span<char> into) {
  std::size_t size = 0;
  try {
    for (const auto& [map, extent] : request.pieces) {
      ensure(extent.size_bytes <= into.size() - size, "a request fits in one chunk");
      const std::size_t read =
          resolver_.open_data(request.shuffle, map)->read_at(extent.offset, into.subspan(size, extent.size_bytes));
      size += read;
      if (read != extent.size_bytes) break;
    }
  } catch (const Error& error) {
    // The fetcher sees only a short chunk.
    log_.write(LogLevel::kInfo, "cannot serve a block: {}", error.what());
  }
  return size;
}

}  // namespace faro::detail
