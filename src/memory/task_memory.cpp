#include "memory/task_memory.hpp"

#include <algorithm>
#include <utility>

#include "base/sizes.hpp"

namespace faro::detail {

Buffer::~Buffer() {
  if (owner_ != nullptr) owner_->pool_.release(owner_->account_, charged_bytes_, std::move(mapping_));
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(owner_, other.owner_);
  std::swap(charged_bytes_, other.charged_bytes_);
  std::swap(size_, other.size_);
  std::swap(mapping_, other.mapping_);
}

TaskMemory::TaskMemory(MemoryPool& pool) : pool_(pool) { pool_.open_account(); }

TaskMemory::~TaskMemory() { pool_.close_account(account_); }

Buffer TaskMemory::allocate(std::size_t bytes, const Spillable* asker) {
  const std::size_t mapped_bytes = Mapping::size_for(bytes);
  charge(mapped_bytes, asker);
  return hand_out(mapped_bytes, bytes);
}

Buffer TaskMemory::try_allocate(std::size_t bytes, const Spillable& asker) {
  const std::size_t mapped_bytes = Mapping::size_for(bytes);
  while (!pool_.try_charge(account_, mapped_bytes)) {
    if (!spill_largest(&asker, asker.spillable_bytes())) return {};
  }
  return hand_out(mapped_bytes, bytes);
}

Buffer TaskMemory::allocate_if_spare(std::size_t bytes) {
  const std::size_t mapped_bytes = Mapping::size_for(bytes);
  return pool_.try_charge(account_, mapped_bytes) ? hand_out(mapped_bytes, bytes) : Buffer();
}

StoredBuffer TaskMemory::hand_over(Buffer buffer) {
  pool_.store(account_, buffer.charged_bytes_);
  buffer.owner_ = nullptr;
  return {pool_, buffer.size_, std::move(buffer.mapping_)};
}

Buffer TaskMemory::allocate_large(std::size_t bytes) {
  become_exclusive_for(bytes);
  return allocate(bytes);
}

Buffer TaskMemory::allocate_for_record(std::size_t bytes) {
  make_way_for_record(bytes);
  return allocate(bytes);
}

void TaskMemory::grow_for_record(Buffer& buffer, std::size_t bytes) {
  make_way_for_record(bytes);
  const std::size_t mapped_bytes = Mapping::size_for(bytes);
  Buffer addition = reserve(mapped_bytes - buffer.charged_bytes_);
  buffer.mapping_.grow(mapped_bytes);
  buffer.charged_bytes_ += std::exchange(addition.charged_bytes_, 0);
  buffer.size_ = bytes;
}

void TaskMemory::reserve_copies(std::size_t bytes) {
  if (bytes <= account_.known_copy_bytes) return;
  account_.known_copy_bytes = bytes;
  make_way_for_record(divide_up(bytes, MemoryPool::kCopiesOfRecord));
  charge(0, nullptr);
}

Buffer TaskMemory::reserve(std::size_t bytes) {
  charge(bytes, nullptr);
  return hand_out(bytes, 0);
}

Buffer TaskMemory::reserve_unspillable(std::size_t bytes) {
  if (bytes > fair_share_bytes() / 2) become_exclusive_for(bytes);
  return reserve(bytes);
}

void TaskMemory::charge(std::size_t bytes, const Spillable* asker) {
  while (!pool_.try_charge(account_, bytes)) {
    if (!spill_largest(asker)) return pool_.charge(account_, bytes);
  }
}

void TaskMemory::make_way_for_record(std::size_t bytes) {
  become_exclusive_for(bytes);
  pool_.set_headroom(account_, std::max(account_.headroom_bytes, MemoryPool::kCopiesOfRecord * bytes));
}

void TaskMemory::become_exclusive_for(std::size_t bytes) {
  // Early, or two tasks could each hold a large record that neither can spill, and both need room for more.
  if (bytes <= fair_share_bytes() / 8 || pool_.is_exclusive(account_)) return;
  while (spill_largest(nullptr)) {
  }
  pool_.make_exclusive(account_);
}

bool TaskMemory::spill_largest(const Spillable* asker, std::size_t above_bytes) {
  Spillable* largest = nullptr;
  for (Spillable* consumer : consumers_) {
    if (consumer == asker || consumer->spillable_bytes() <= above_bytes) continue;
    largest = consumer;
    above_bytes = consumer->spillable_bytes();
  }
  if (largest != nullptr) largest->spill();
  return largest != nullptr;
}

Buffer TaskMemory::hand_out(std::size_t charged_bytes, std::size_t size) {
  peak_bytes_ = std::max(peak_bytes_, account_.held_bytes);
  Buffer buffer;
  buffer.owner_ = this;
  buffer.charged_bytes_ = charged_bytes;
  buffer.mapping_ = pool_.back(size == 0 ? 0 : charged_bytes);
  buffer.size_ = size;
  return buffer;
}

Spillable::Spillable(TaskMemory& memory) : memory_(memory) { memory_.consumers_.push_back(this); }

Spillable::~Spillable() { std::erase(memory_.consumers_, this); }

}  // namespace faro::detail
