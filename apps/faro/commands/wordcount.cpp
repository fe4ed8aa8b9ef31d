#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/faro.hpp"

namespace faro::tool {
namespace {

using WordCount = std::pair<std::string, std::uint64_t>;

constexpr std::size_t kWindowBytes = 64;

using Window = std::array<std::uint8_t, kWindowBytes>;

/// A bit for each byte that is part of a word. The compiler vectorises the test.
std::uint64_t word_bits(Window bytes) {
  for (std::uint8_t& byte : bytes) byte = byte != ' ' && static_cast<std::uint8_t>(byte - '\t') > '\r' - '\t' ? 1 : 0;

  std::uint64_t bits = 0;
  for (const std::uint64_t eight : std::bit_cast<std::array<std::uint64_t, kWindowBytes / 8>>(bytes)) {
    // The product gathers the low bit of each byte in its top byte.
    bits = bits >> 8 | (eight * 0x0102040810204080 & 0xFF00000000000000);
  }
  return bits;
}

/// The same, for the window at `offset`. A copy of varying length is slow, so the last window is moved back to end
/// with the line, if the line is that long.
std::uint64_t word_bits(std::string_view line, std::size_t offset) {
  if (offset == line.size()) return 0;
  Window bytes;
  if (line.size() < kWindowBytes) {
    bytes.fill(' ');
    std::memcpy(bytes.data(), line.data(), line.size());
    return word_bits(bytes);
  }
  const std::size_t start = std::min(offset, line.size() - kWindowBytes);
  std::memcpy(bytes.data(), line.data() + start, kWindowBytes);
  return word_bits(bytes) >> (offset - start);
}

/// Finds the words' edges by their bits, since a loop over bytes mispredicts at the end of every word.
void emit_words(std::string_view line, Emit<WordCount>& emit) {
  const auto emit_word = [&](const char* start, const char* end) {
    emit(std::string_view(start, end), std::uint64_t{1});
  };
  const char* unended = nullptr;
  for (std::size_t offset = 0; offset <= line.size(); offset += kWindowBytes) {
    const char* const window = line.data() + offset;
    const std::uint64_t bits = word_bits(line, offset);
    const std::uint64_t before = bits << 1 | (unended != nullptr ? 1 : 0);
    std::uint64_t starts = bits & ~before;
    std::uint64_t ends = before & ~bits;
    if (unended != nullptr && ends != 0) {
      emit_word(std::exchange(unended, nullptr), window + std::countr_zero(ends));
      ends &= ends - 1;
    }
    for (; ends != 0; starts &= starts - 1, ends &= ends - 1) {
      emit_word(window + std::countr_zero(starts), window + std::countr_zero(ends));
    }
    if (starts != 0) unended = window + std::countr_zero(starts);
  }
}

/// Sized beforehand, since a word may be an eighth of the cap and must be copied only once.
std::string line_of(const WordCount& row) {
  const std::string count = std::to_string(row.second);
  std::string line;
  line.reserve(row.first.size() + 1 + count.size());
  line.append(row.first).append(1, '\t').append(count);
  return line;
}

class WordCountCommand final : public DataCommand {
  Options own_options() override {
    return {{0, "sorted", "", "put the words in byte order", [this](std::string_view) { sorted_ = true; }}};
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    auto counts = context.read_lines(inputs(operands))
                      .flat_map<WordCount>([](std::string_view line, Emit<WordCount>& emit) { emit_words(line, emit); })
                      .reduce_by_key(std::plus<>{});
    if (sorted_) counts = counts.sort_by_key();
    counts.map([](const WordCount& row) { return line_of(row); }).write_lines(output(), write_options());
  }

  bool sorted_ = false;
};

}  // namespace

CommandSpec wordcount_command() {
  return {"wordcount",
          "[INPUT]...",
          "count how often each word occurs",
          {{"faro wordcount corpus/ -o counts.tsv", "count the words of every file in a directory"},
           {"faro wordcount --sorted book.txt.gz", "print them in order"}},
          "Writes WORD, a tab and COUNT, in no particular order. Words are split at ASCII white space.",
          make_command<WordCountCommand>};
}

}  // namespace faro::tool
