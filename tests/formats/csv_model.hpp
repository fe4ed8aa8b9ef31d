// CSV as a state machine over single bytes. It shares no code with the library, whose tests and fuzzer it judges.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace faro::test {

struct CsvRow {
  std::string bytes;
  std::vector<std::string> fields{""};
  bool is_malformed = false;
  bool is_unclosed = false;
};

/// Takes one row off the front of `text`, with its newline.
inline CsvRow take_csv_row(std::string_view& text) {
  enum class State { kStart, kBare, kQuoted, kClosed } state = State::kStart;
  CsvRow row;
  std::size_t at = 0;
  for (; at < text.size() && (text[at] != '\n' || state == State::kQuoted); ++at) {
    const char byte = text[at];
    if (state == State::kQuoted) {
      byte == '"' ? void(state = State::kClosed) : row.fields.back().push_back(byte);
    } else if (byte == '"' && state != State::kBare) {
      if (state == State::kClosed) row.fields.back() += '"';
      state = State::kQuoted;
    } else if (byte == ',') {
      row.fields.emplace_back();
      state = State::kStart;
    } else if (byte != '\r' || (at + 1 < text.size() && text[at + 1] != '\n')) {
      row.is_malformed = row.is_malformed || state == State::kClosed;
      row.fields.back() += byte;
      state = State::kBare;
    }
  }
  row.is_unclosed = state == State::kQuoted;
  row.bytes = text.substr(0, at);
  text.remove_prefix(at < text.size() ? at + 1 : at);
  return row;
}

/// Lines that start with `#` are comments, and those of only blanks and commas are no rows.
inline std::vector<CsvRow> model_csv(std::string_view text) {
  std::vector<CsvRow> rows;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line.starts_with('#') || line.find_first_not_of(" \t\r,") == std::string_view::npos) {
      text.remove_prefix(line.size() < text.size() ? line.size() + 1 : line.size());
    } else {
      rows.push_back(take_csv_row(text));
    }
  }
  return rows;
}

}  // namespace faro::test
