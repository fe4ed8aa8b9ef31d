#include "formats/text/record_cutter.hpp"

#include <algorithm>
#include <cstring>

#include "formats/csv/csv_syntax.hpp"
#include "formats/text/plain_fields.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

/// Gives `end` if there is none.
const char* find_byte(const char* at, const char* end, char byte) {
  const void* const found = std::memchr(at, byte, static_cast<std::size_t>(end - at));
  return found != nullptr ? static_cast<const char*>(found) : end;
}

/// `find_stop(start, end)` gives a record's terminator, or `end` for none, or null if the record cannot be whole.
template <class FindStop>
Cut cut_text(const UncutText& text, std::span<RawRecord> records, const FindStop& find_stop) {
  const char* at = text.bytes.data();
  const char* const end = at + text.bytes.size();
  const char* const last_start = at + text.wanted_bytes;
  const bool ends_file = text.ends_file;
  std::uint64_t position = text.position;
  std::size_t count = 0;
  for (; count < records.size() && at < last_start; ++count) {
    const char* const stop = find_stop(at, end);
    if (stop == nullptr || (stop == end && !ends_file)) break;
    records[count] = {{at, stop}, position};
    position += static_cast<std::uint64_t>(stop - at) + 1;
    at = stop != end ? stop + 1 : end;
  }
  return {count, static_cast<std::size_t>(at - text.bytes.data())};
}

/// Finds the ends of lines in turn. One look at a window serves all the short lines in it.
class LineEnds {
 public:
  LineEnds(const char* start, char terminator) : window_end_(start), terminator_(terminator) {}

  /// Gives `end` if there is none.
  const char* next(const char* end) {
    if (found_ == 0 && end - window_end_ >= kWindowBytes) {
      for (std::size_t at = 0; at < kWindowBytes; at += kMatchedBytes)
        found_ |= std::uint64_t{match_bytes(load<TextBlock>(window_end_ + at), terminator_)} << at;
      window_end_ += kWindowBytes;
    }
    if (found_ != 0) return window_end_ - kWindowBytes + std::countr_zero(std::exchange(found_, found_ & (found_ - 1)));
    const char* const stop = find_byte(window_end_, end, terminator_);
    window_end_ = stop != end ? stop + 1 : end;
    return stop;
  }

 private:
  static constexpr int kWindowBytes = 64;

  const char* window_end_;
  const char terminator_;
  /// A bit for each terminator in the window that has not been given.
  std::uint64_t found_ = 0;
};

Cut cut_lines(char terminator, const UncutText& text, std::span<RawRecord> records) {
  LineEnds ends(text.bytes.data(), terminator);
  return cut_text(text, records, [&](const char*, const char* end) { return ends.next(end); });
}

Cut cut_csv(const Format& format, const UncutText& text, std::span<RawRecord> records) {
  return cut_text(text, records, [&](const char* at, const char* end) -> const char* {
    const char* stop = find_byte(at, end, format.terminator);
    if (!ends_in_quotes(format, {at, stop}, false) || end - stop <= (text.ends_file ? 1 : 0)) return stop;
    while (stop != end) {
      at = stop + 1;
      stop = find_byte(at, end, format.terminator);
      if (!ends_in_quotes(format, {at, stop}, true)) return stop;
    }
    return nullptr;
  });
}

Cut cut_fixed(std::size_t size, const UncutText& text, std::span<RawRecord> records) {
  const std::size_t count = std::min({records.size(), text.bytes.size() / size, (text.wanted_bytes + size - 1) / size});
  for (std::size_t index = 0; index < count; ++index) {
    records[index] = {{text.bytes.data() + index * size, size}, text.position + index * size};
  }
  return {count, count * size};
}

/// Files that `cat` has joined keep their BOMs too.
bool repeats_header(const Format& format, std::string_view line, std::string_view header) {
  if (header.empty()) return false;
  if (line.starts_with(kUtf8Bom)) line.remove_prefix(kUtf8Bom.size());
  return without_cr(format, line) == header;
}

/// Leaves only the records among the cut lines, and counts the others.
void drop_other_lines(const Format& format, std::string_view header, std::span<RawRecord> lines, Cut& cut) {
  // Most lines start with a byte that only a record can.
  const char separator = format.separator;
  const auto is_plainly_record = [separator,
                                  has_others = has_comments(format) || !header.empty()](std::string_view line) {
    return !has_others && !line.empty() && line.front() > ' ' && line.front() != separator;
  };
  cut.records =
      static_cast<std::size_t>(std::ranges::find_if_not(lines, is_plainly_record, &RawRecord::bytes) - lines.begin());
  for (const RawRecord& line : lines.subspan(cut.records)) {
    const LineKind kind = kind_of_line(format, line.bytes);
    if (kind != LineKind::kRecord) {
      cut.comments += kind == LineKind::kComment ? 1 : 0;
      // With one column, a blank line is what some writers make of a null.
      const bool has_one_column = !header.empty() && header.find(format.separator) == std::string_view::npos;
      cut.empty_rows += kind == LineKind::kEmptyRow || (kind == LineKind::kBlank && has_one_column) ? 1 : 0;
    } else if (repeats_header(format, line.bytes, header)) {
      ++cut.headers;
    } else {
      lines[cut.records++] = line;
    }
  }
}

}  // namespace

Cut cut_records(const Format& format, const UncutText& text, std::span<RawRecord> records) {
  if (format.kind == Format::Kind::kFixed) return cut_fixed(format.record_bytes, text, records);
  Cut cut = cut_lines(format.terminator, text, records);
  if (format.kind == Format::Kind::kCsv && text.bytes.substr(0, cut.used_bytes).find('"') != std::string_view::npos) {
    cut = cut_csv(format, text, records);
  }
  if (is_tabular(format) || has_comments(format) || format.header) {
    drop_other_lines(format, text.header, records.first(cut.records), cut);
  }
  return cut;
}

}  // namespace faro::detail
