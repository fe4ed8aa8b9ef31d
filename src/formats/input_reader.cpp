#include "formats/input_reader.hpp"

#include <algorithm>
#include <string_view>

namespace faro::detail {

InputReader::InputReader(const TaskResources& task, const InputPlan& plan, std::size_t file, std::uint64_t likely_end)
    : task_(task), file_(plan.files()[file]) {
  if (file_.kind == InputFile::Kind::kPlain) {
    plain_ = plan.runtime().files().open(file_.path, FileSystem::Mode::kRead);
    check_unchanged();
  } else {
    spooled_.emplace(task, plan.spool(), file_.spool_map, likely_end);
  }
}

void InputReader::read_at(std::uint64_t offset, std::span<char> into) {
  task_.throw_if_cancelled();
  if (plain_) {
    if (plain_->read_at(offset, into) != into.size()) refuse_changed();
    return;
  }
  for (std::size_t done = 0; done < into.size();) {
    done += spooled_->bytes_at(offset + done).copy(into.data() + done, into.size() - done);
  }
}

std::uint64_t InputReader::find(char byte, ByteRange range, std::span<char> buffer) {
  // It is usually near, so reads start small.
  for (std::size_t size = 512; range.size() != 0; size *= 2) {
    size = std::min({size, buffer.size(), range.size()});
    read_at(range.begin, buffer.first(size));
    const std::size_t found = std::string_view(buffer.data(), size).find(byte);
    if (found != std::string_view::npos) return range.begin + found;
    range.begin += size;
  }
  return range.end;
}

std::uint64_t InputReader::count(char byte, ByteRange range, std::span<char> buffer) {
  std::uint64_t total = 0;
  while (range.size() != 0) {
    const std::span<char> part = buffer.first(std::min(buffer.size(), range.size()));
    read_at(range.begin, part);
    total += static_cast<std::uint64_t>(std::ranges::count(part, byte));
    range.begin += part.size();
  }
  return total;
}

void InputReader::check_unchanged() {
  if (!plain_) return;
  const FileStatus status = plain_->status();
  if (status.size_bytes != file_.size_bytes || status.modified_ns != file_.modified_ns) refuse_changed();
}

void InputReader::refuse_changed() const {
  fail("{} has changed since the job began, or is not the same file on every host", file_.path);
}

}  // namespace faro::detail
