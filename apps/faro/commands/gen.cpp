#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <random>
#include <string>

#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/faro.hpp"

namespace faro::tool {
namespace {

/// The standard fixes this engine's numbers, but not those of its distributions, so none of them is used.
using Random = std::mt19937_64;

/// Each block has a generator of its own, so the data does not depend on who makes it. A multiple of a sort record.
constexpr std::uint64_t kBlockBytes = 100'000;
constexpr double kVocabulary = 1e6;

/// From 1 to kVocabulary, with a chance that falls as 1/rank.
std::uint64_t zipf_rank(Random& random) {
  return static_cast<std::uint64_t>(std::pow(kVocabulary, std::ldexp(static_cast<double>(random() >> 11), -53)));
}

void append_word(std::string& line, std::uint64_t rank) {
  constexpr std::string_view kConsonants = "bcdfghjklmnprstv";
  constexpr std::string_view kVowels = "aeiou";
  for (; rank != 0; rank /= kConsonants.size() * kVowels.size()) {
    line += kConsonants[rank % kConsonants.size()];
    line += kVowels[rank / kConsonants.size() % kVowels.size()];
  }
}

void make_record(std::string& line, std::uint64_t offset, Random& random) {
  constexpr std::size_t kKeyBytes = 10;
  constexpr std::size_t kLineBytes = 99;
  while (line.size() < kKeyBytes) line += static_cast<char>('!' + random() % ('~' - '!' + 1));
  fmt::format_to(std::back_inserter(line), " {:020} {:016x} ", offset / (kLineBytes + 1), random());
  line.resize(kLineBytes, static_cast<char>('A' + random() % 26));
}

void make_text(std::string& line, std::uint64_t /*offset*/, Random& random) {
  constexpr std::size_t kLineBytes = 70;
  for (append_word(line, zipf_rank(random)); line.size() < kLineBytes; append_word(line, zipf_rank(random)))
    line += ' ';
}

void make_pair(std::string& line, std::uint64_t /*offset*/, Random& random) {
  append_word(line, zipf_rank(random));
  fmt::format_to(std::back_inserter(line), "\t{}", random() % 1'000'000);
}

struct Kind {
  std::string_view name;
  void (*make_line)(std::string& line, std::uint64_t offset, Random& random);
};

constexpr std::array kKinds = {Kind{"records", make_record}, Kind{"text", make_text}, Kind{"pairs", make_pair}};

class GenCommand final : public DataCommand {
  Options own_options() override {
    return {{0, "size", "SIZE", "how much to make, such as 10G",
             [this](std::string_view size) { size_bytes_ = parse_size(size); }},
            {0, "seed", "N", "one seed always gives the same bytes (default: 0)", [this](std::string_view seed) {
               seed_ = parse_number(seed, 0, std::numeric_limits<std::uint64_t>::max());
             }}};
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    const auto* const kind = std::ranges::find(kKinds, operands.size() == 1 ? operands.front() : "", &Kind::name);
    if (kind == kKinds.end()) refuse("gen needs one KIND: records, text or pairs");
    if (!size_bytes_) refuse("gen needs --size, such as --size 1G");

    const auto make_block = [kind, seed = seed_, size_bytes = *size_bytes_](std::int64_t number,
                                                                            Emit<std::string>& emit) {
      const auto block = static_cast<std::uint64_t>(number);
      std::seed_seq seeds{seed, seed >> 32, block, block >> 32};
      Random random(seeds);
      const std::uint64_t end = std::min((block + 1) * kBlockBytes, size_bytes);
      std::string line;
      for (std::uint64_t offset = block * kBlockBytes; offset < end; offset += line.size() + 1) {
        line.clear();
        kind->make_line(line, offset, random);
        emit(line);
      }
    };
    context.range(static_cast<std::int64_t>((*size_bytes_ + kBlockBytes - 1) / kBlockBytes))
        .flat_map<std::string>(make_block)
        .write_lines(output(), write_options());
  }

  std::optional<std::uint64_t> size_bytes_;
  std::uint64_t seed_ = 0;
};

}  // namespace

CommandSpec gen_command() {
  return {"gen",
          "KIND",
          "make test data, in parallel",
          {{"faro gen records --size 1G -o input/", "a gibibyte of lines to sort"}},
          "KIND is one of these. Lines are whole, so the size may be passed by a little.\n"
          "  records  100-byte lines that start with a random 10-byte key\n"
          "  text     words from a million, whose frequencies follow Zipf's law\n"
          "  pairs    KEY, a tab and NUMBER, with keys as skewed as those words",
          make_command<GenCommand>};
}

}  // namespace faro::tool
