// An object file is a run of sections, each a header, a type tag and frames. docs/library.md gives the layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "faro/detail/records.hpp"
#include "io/input_reader.hpp"
#include "storage/frame_reader.hpp"
#include "storage/frame_writer.hpp"

namespace faro::detail {

/// Stored as it lies in memory.
struct SectionHeader {
  static constexpr std::array<char, 7> kMagic = {'F', 'A', 'R', 'O', 'O', 'B', 'J'};
  static constexpr std::uint8_t kVersion = 1;

  std::array<char, 7> magic = kMagic;
  std::uint8_t version = kVersion;
  std::uint32_t tag_bytes = 0;
  std::uint32_t records = 0;
  std::uint64_t frame_bytes = 0;
  std::uint64_t checksum = 0;

  /// Covers the other fields and the tag.
  [[nodiscard]] std::uint64_t compute_checksum(std::string_view type_tag) const;
};
static_assert(sizeof(SectionHeader) == 32, "the header has no padding");

/// Writes records as sections. A header gives its section's size, so the frames wait in scratch until that is known.
class SectionWriter final : public RecordSink {
 public:
  /// `type_tag` and `out` must outlive it.
  SectionWriter(const TaskResources& task, std::string_view type_tag, ByteWriter& out);

  void write(RecordBatch batch) override;
  /// Writes the last section, even an empty one, and returns how many records there were in all.
  std::uint64_t finish();

 private:
  void end_section();

  const std::string_view type_tag_;
  ByteWriter& out_;
  FrameWriter frames_;
  const Buffer copy_buffer_;
  std::uint64_t section_bytes_ = 0;
  std::uint64_t records_ = 0;
};

/// Whole sections of one file.
struct SectionRun {
  std::size_t file = 0;
  ByteRange bytes;
  std::uint64_t records = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& file& bytes.begin& bytes.end& records;
  }
};

/// Walks a file's headers, and cuts it into runs of about a split each. Throws Error for a file of another kind,
/// version or type, and for one that is cut short.
[[nodiscard]] std::vector<SectionRun> find_section_runs(const TaskResources& task, const InputPlan& plan,
                                                        std::size_t file, std::string_view type_tag);

/// Reads the records of a run. Throws Error, naming the file, where it is damaged.
class SectionReader final : public RecordStream, ByteSource {
 public:
  SectionReader(const TaskResources& task, const InputPlan& plan, const SectionRun& run, std::string_view type_tag);

  RecordBatch next() override;

 private:
  std::size_t read(std::span<char> into) override;
  RecordBatch next_in_section();

  const TaskResources& task_;
  const std::string_view type_tag_;
  InputReader input_;
  ByteRange unread_;
  FrameReader frames_;
};

}  // namespace faro::detail
