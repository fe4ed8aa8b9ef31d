#include "io/object_file.hpp"

#include <algorithm>
#include <string>

#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

/// Planning reads one header for each section, and no task reads less than one.
constexpr std::uint64_t kSectionBytes = 4 * kMiB;
constexpr std::uint32_t kLongestTagBytes = 64 * kKiB;
constexpr int kFrameRecords = 65535;

/// Verifies the header and the tag that are at `offset`, and moves `offset` past them.
SectionHeader read_header(InputReader& input, std::uint64_t& offset, std::string_view type_tag) {
  const std::string name = input.file().name();
  const std::uint64_t rest = input.size_bytes() - offset;
  SectionHeader header;
  input.read_at(offset, {reinterpret_cast<char*>(&header), std::min<std::uint64_t>(sizeof header, rest)});
  const auto check = [&](bool holds, std::string_view problem) {
    if (!holds) fail(kBadData, "{} is {}, in the section at byte {}", name, problem, offset);
  };

  if (header.magic != SectionHeader::kMagic && offset == 0)
    fail(kBadData, "{} is not a file that write_objects made", name);
  check(header.magic == SectionHeader::kMagic, "damaged");
  if (header.version != SectionHeader::kVersion) {
    fail(kBadData, "{} is of version {} of the object format, which this faro does not read", name, header.version);
  }
  check(header.tag_bytes <= kLongestTagBytes, "damaged");
  const std::uint64_t head_bytes = sizeof header + header.tag_bytes;
  check(head_bytes <= rest, "cut short");

  std::string stored_tag(header.tag_bytes, '\0');
  input.read_at(offset + sizeof header, stored_tag);
  check(header.compute_checksum(stored_tag) == header.checksum, "damaged");
  if (stored_tag != type_tag) fail(kBadData, "{} holds objects of type {}, not {}", name, stored_tag, type_tag);
  check(header.frame_bytes <= rest - head_bytes, "cut short");
  offset += head_bytes;
  return header;
}

}  // namespace

std::uint64_t SectionHeader::compute_checksum(std::string_view type_tag) const {
  return detail::checksum(0, {reinterpret_cast<const char*>(this), offsetof(SectionHeader, checksum)}, type_tag);
}

SectionWriter::SectionWriter(const TaskResources& task, std::string_view type_tag, ByteWriter& out)
    : type_tag_(type_tag),
      out_(out),
      frames_(task.memory, task.scratch, kFrameRecords),
      copy_buffer_(task.memory.allocate(kFrameBytes)) {
  if (type_tag.size() > kLongestTagBytes) fail(kBadUsage, "a type tag is over {}", describe_size(kLongestTagBytes));
  frames_.begin_file(Codec::kNone);
}

void SectionWriter::write(RecordBatch batch) {
  if (section_bytes_ >= kSectionBytes) end_section();
  for (const RecordView& record : batch) section_bytes_ += stored_size(record);
  frames_.write(batch);
}

std::uint64_t SectionWriter::finish() {
  end_section();
  return records_;
}

void SectionWriter::end_section() {
  const FrameFile written = frames_.end_file();
  SectionHeader header{.tag_bytes = static_cast<std::uint32_t>(type_tag_.size()),
                       .records = static_cast<std::uint32_t>(written.records),
                       .frame_bytes = written.size_bytes};
  header.checksum = header.compute_checksum(type_tag_);
  out_.append_bits(header);
  out_.append(type_tag_);
  if (written.size_bytes != 0) {
    const std::unique_ptr<File> file = written.file.open(FileSystem::Mode::kRead);
    while (const std::size_t size = file->read(copy_buffer_.as<char>())) out_.append({copy_buffer_.data(), size});
  }
  records_ += written.records;
  section_bytes_ = 0;
  frames_.begin_file(Codec::kNone);
}

std::vector<SectionRun> find_section_runs(const TaskResources& task, const InputPlan& plan, std::size_t file,
                                          std::string_view type_tag) {
  std::vector<SectionRun> runs;
  InputReader input(task, plan);
  input.open(file, 0);
  for (std::uint64_t offset = 0; offset < input.size_bytes();) {
    if (runs.empty() || runs.back().bytes.size() >= plan.split(0).size()) runs.push_back({file, {offset, offset}});
    const SectionHeader header = read_header(input, offset, type_tag);
    offset += header.frame_bytes;
    runs.back().bytes.end = offset;
    runs.back().records += header.records;
  }
  return runs;
}

SectionReader::SectionReader(const TaskResources& task, const InputPlan& plan, const SectionRun& run,
                             std::string_view type_tag)
    : task_(task), type_tag_(type_tag), input_(task, plan), unread_(run.bytes), frames_(task.memory) {
  input_.open(run.file, run.bytes.end);
}

RecordBatch SectionReader::next() {
  RecordBatch batch = next_in_section();
  while (batch.empty() && unread_.size() != 0) {
    frames_.start(*this, read_header(input_, unread_.begin, type_tag_).frame_bytes);
    batch = next_in_section();
  }
  if (batch.empty() && input_.is_open()) input_.close();
  task_.metrics.records_in += batch.size();
  return batch;
}

RecordBatch SectionReader::next_in_section() {
  try {
    return frames_.next();
  } catch (const CorruptData& error) {
    fail(kBadData, "{} is damaged before byte {}: {}", input_.file().name(), unread_.begin, error.what());
  }
}

std::size_t SectionReader::read(std::span<char> into) {
  input_.read_at(unread_.begin, into);
  unread_.begin += into.size();
  task_.metrics.input_bytes += into.size();
  return into.size();
}

}  // namespace faro::detail
