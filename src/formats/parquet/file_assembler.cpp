#include "formats/parquet/file_assembler.hpp"

namespace faro::detail::parquet {
namespace {

constexpr std::size_t kSizeBytes = sizeof(std::uint64_t);
constexpr std::size_t kMostHeldFooterBytes = 256 * kKiB;

}  // namespace

void FileAssembler::pass_on(std::string_view bytes) {
  file_bytes_ += bytes.size();
  drain_(bytes);
}

void FileAssembler::start_file() {
  if (file_bytes_ == 0) pass_on(kMagic);
}

void FileAssembler::write(std::string_view bytes) {
  const auto take = [&](std::uint64_t most) {
    const std::string_view taken = bytes.substr(0, most);
    bytes.remove_prefix(taken.size());
    return taken;
  };
  while (!bytes.empty()) {
    if (chunk_bytes_ != 0) {
      const std::string_view piece = take(chunk_bytes_);
      chunk_bytes_ -= piece.size();
      pass_on(piece);
    } else if (lead_.size() < kSizeBytes) {
      lead_ += take(kSizeBytes - lead_.size());
    } else {
      const std::uint64_t size = kSizeBytes + load<std::uint64_t>(lead_.data());
      lead_ += take(size - lead_.size());
      if (lead_.size() == size) start_row_group();
    }
  }
}

void FileAssembler::start_row_group() {
  start_file();
  Cursor in(Extent::of(lead_).after(kSizeBytes));
  RowGroup group = read_row_group(in);
  lead_.clear();
  group.file_offset = static_cast<std::int64_t>(file_bytes_);
  for (ColumnChunk& chunk : group.columns) {
    chunk.meta_data.data_page_offset += group.file_offset;
    if (chunk.meta_data.dictionary_page_offset) *chunk.meta_data.dictionary_page_offset += group.file_offset;
  }
  chunk_bytes_ = static_cast<std::uint64_t>(group.total_compressed_size);
  rows_ += group.num_rows;
  ++row_groups_;
  write_row_group(std::move(group), footer_);
  if (footer_.size() <= kMostHeldFooterBytes) return;
  spilled_footer_.append(footer_.view());
  footer_.clear();
}

void FileAssembler::finish() {
  start_file();
  const std::uint64_t start = file_bytes_;
  StringWriter out;
  const auto write_row_groups = [&] {
    pass_on(out.view());
    out.clear();
    std::string piece;
    for (std::uint64_t done = 0; done != spilled_footer_.size(); done += piece.size()) {
      piece.resize(std::min<std::uint64_t>(spilled_footer_.size() - done, kMostHeldFooterBytes));
      spilled_footer_.since(0).read(done, piece);
      pass_on(piece);
    }
    out.append(footer_.view());
  };
  write_file_metadata({.schema = schema_.elements,
                       .num_rows = rows_,
                       .key_value_metadata = schema_.metadata,
                       .created_by = "faro version " FARO_VERSION,
                       .column_orders = std::vector(schema_.leaves.size(), ColumnOrder{Mark{}})},
                      row_groups_, write_row_groups, out);
  const std::uint64_t size = file_bytes_ + out.size() - start;
  if (size > std::uint64_t{std::numeric_limits<std::int32_t>::max()})
    fail(kBadUsage, "the footer of one Parquet file would be over 2 GiB: write a directory, by ending its name with /");
  out.append_bits(static_cast<std::uint32_t>(size));
  out.append(kMagic);
  pass_on(out.view());
}

}  // namespace faro::detail::parquet
