#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/faro.hpp"

namespace faro::tool {
namespace {

using WordCount = std::pair<std::string, std::uint64_t>;

constexpr std::size_t kWindowBytes = 64;

using Block [[gnu::vector_size(16)]] = std::uint8_t;

/// A bit for each byte that is white space.
std::uint64_t space_bits(Block bytes) {
  const auto spaces = (bytes == ' ') | (bytes - '\t' <= '\r' - '\t');
#if defined(__SSE2__)
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(spaces)));
#else
  // The product gathers the high bit of each byte in its top byte.
  const auto gather = [](std::uint64_t eight) { return (eight & 0x8080808080808080) * 0x0002040810204081 >> 56; };
  const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2> >(spaces);
  return gather(low) | gather(high) << 8;
#endif
}

/// A bit for each of the kWindowBytes at `window` that is part of a word.
std::uint64_t word_bits(const char* window) {
  std::uint64_t spaces = 0;
  for (std::size_t at = 0; at < kWindowBytes; at += sizeof(Block)) {
    Block bytes;
    std::memcpy(&bytes, window + at, sizeof bytes);
    spaces |= space_bits(bytes) << at;
  }
  return ~spaces;
}

/// The same, for the window at `offset`. A copy of varying length is slow, so the last window is moved back to end
/// with the line, if the line is that long.
std::uint64_t word_bits(std::string_view line, std::size_t offset) {
  if (offset == line.size()) return 0;
  if (line.size() < kWindowBytes) {
    std::array<char, kWindowBytes> window;
    window.fill(' ');
    line.copy(window.data(), line.size());
    return word_bits(window.data());
  }
  const std::size_t start = std::min(offset, line.size() - kWindowBytes);
  return word_bits(line.data() + start) >> (offset - start);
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
