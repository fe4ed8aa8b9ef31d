#include "shuffle/block_server.hpp"

#include "base/errors.hpp"
#include "net/message.hpp"
#include "store/chunk_writer.hpp"

namespace faro::detail {

BlockServer::BlockServer(Endpoint& endpoint, MapOutputStore& store, std::size_t most_buffers, std::size_t chunk_bytes)
    : endpoint_(endpoint), store_(store), most_buffers_(most_buffers), chunk_bytes_(chunk_bytes) {
  endpoint.handle(MessageType::kFetchChunk, [this](int sender, std::string body) {
    waiting_.emplace_back(sender, decode<FetchChunk>(std::move(body)));
    serve_waiting();
  });
  endpoint.handle(MessageType::kRemoveMapOutput, [this](int, std::string body) {
    const auto output = decode<MapOutputId>(std::move(body));
    run_on_disk_thread([this, output] { store_.remove(output.shuffle, IdRange::only(output.map)); });
  });
  // No task runs during an audit, so nothing waits for this thread meanwhile.
  endpoint.answer(MessageType::kAuditMapOutputs, [this](std::string body) {
    auto request = decode<AuditMapOutputs>(std::move(body));
    return encode(store_.audit(request.shuffle, request.damaged, std::move(request.suspect)));
  });
  if (endpoint.size() > 1) disk_thread_ = std::thread(&BlockServer::work_until_stopped, this);
}

BlockServer::~BlockServer() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  work_changed_.notify_one();
  if (disk_thread_.joinable()) disk_thread_.join();
}

void BlockServer::serve_waiting() {
  if (waiting_.empty()) return;
  if (free_buffers_.empty()) {
    if (buffers_.size() == most_buffers_) return;
    free_buffers_.push_back(buffers_.emplace_back(Mapping::size_for(chunk_bytes_)).data());
  }
  char* const buffer = free_buffers_.back();
  free_buffers_.pop_back();
  const int peer = waiting_.front().first;
  const FetchChunk fetch = waiting_.front().second;
  waiting_.pop_front();
  ensure(fetch.most_bytes <= chunk_bytes_, "a request fits in one chunk");

  run_on_disk_thread([this, buffer, peer, fetch] {
    std::size_t size = 0;
    try {
      size = write_chunk(store_, fetch.request, {buffer, fetch.most_bytes});
    } catch (const std::exception&) {
      // The fetcher takes an empty chunk for a damaged one.
    }
    endpoint_.post([this, buffer, peer, size, tag = fetch.tag] {
      endpoint_.transport().send_chunk(peer, tag, {buffer, size}, [this, buffer] {
        free_buffers_.push_back(buffer);
        serve_waiting();
      });
    });
  });
}

void BlockServer::run_on_disk_thread(std::function<void()> work) {
  if (!disk_thread_.joinable()) return work();
  {
    const std::lock_guard lock(mutex_);
    work_.push_back(std::move(work));
  }
  work_changed_.notify_one();
}

void BlockServer::work_until_stopped() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_changed_.wait(lock, [this] { return is_stopping_ || !work_.empty(); });
    if (is_stopping_) return;
    const std::function<void()> work = std::move(work_.front());
    work_.pop_front();
    lock.unlock();
    work();
    lock.lock();
  }
}

}  // namespace faro::detail
