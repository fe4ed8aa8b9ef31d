#include "bench/verification.hpp"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <string_view>

namespace faro::tool {
namespace {

using Line = std::string_view;

std::uint64_t hash(std::string_view text, std::uint64_t seed = 0) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

/// Takes the first field, and its separator, off `line`.
std::string_view take_field(Line& line, char separator = '\t') {
  const std::string_view field = line.substr(0, line.find(separator));
  line.remove_prefix(std::min(field.size() + 1, line.size()));
  return field;
}

/// Any other text stands for its hash, and so spoils the sum.
std::uint64_t number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? value : hash(text);
}

std::uint64_t sum_over(const Context& context, const std::string& path, std::uint64_t (*weigh)(Line)) {
  return context.read_lines(path).map([weigh](Line line) { return weigh(line); }).reduce(std::plus<>{}).value_or(0);
}

/// The sums alone would pass a key whose count is split over two lines.
bool has_each_key_once(const Context& context, const std::string& path) {
  const auto keys = context.read_lines(path).map([](Line line) { return std::string(take_field(line)); });
  return keys.distinct().count() == keys.count();
}

}  // namespace

bool is_sort_of(const Context& context, const std::string& input, const std::string& result) {
  const auto whole_line = [](Line line, KeyWriter& key) { key.add(line); };
  const auto weigh = [](Line line) { return hash(line); };
  return !context.read_lines(result).find_disorder(whole_line, [](Line line) { return std::string(line); }) &&
         sum_over(context, input, weigh) == sum_over(context, result, weigh);
}

bool is_word_count_of(const Context& context, const std::string& input, const std::string& result) {
  const auto weigh_text = [](Line line) {
    std::uint64_t sum = 0;
    while (!line.empty()) sum += hash(take_field(line, ' '));
    return sum;
  };
  const auto weigh_count = [](Line line) {
    const std::string_view word = take_field(line);
    return hash(word) * number(line);
  };
  return sum_over(context, input, weigh_text) == sum_over(context, result, weigh_count) &&
         has_each_key_once(context, result);
}

bool is_grouping_of(const Context& context, const std::string& input, const std::string& result) {
  const auto weigh_pair = [](Line line) {
    const std::string_view key = take_field(line);
    return hash(key) + hash(key, 1) * number(line);
  };
  const auto weigh_group = [](Line line) {
    const std::string_view key = take_field(line);
    const std::uint64_t count = number(take_field(line));
    return hash(key) * count + hash(key, 1) * number(line);
  };
  return sum_over(context, input, weigh_pair) == sum_over(context, result, weigh_group) &&
         has_each_key_once(context, result);
}

bool is_join_of(const Context& context, const std::string& pairs, const std::string& groups,
                const std::string& result) {
  const auto weigh_pair = [](Line line) {
    const std::uint64_t key = hash(take_field(line));
    return hash(line, key);
  };
  const auto weigh_group = [](Line line) {
    const std::uint64_t key = hash(take_field(line));
    const std::uint64_t weight = hash(line, key);
    return weight * number(take_field(line));
  };
  const auto weigh_row = [](Line line) {
    const std::uint64_t key = hash(take_field(line));
    const std::string_view value = take_field(line);
    return hash(value, key) + hash(line, key);
  };
  const std::uint64_t of_pairs = sum_over(context, pairs, weigh_pair);
  const std::uint64_t of_groups = sum_over(context, groups, weigh_group);
  return of_pairs + of_groups == sum_over(context, result, weigh_row);
}

}  // namespace faro::tool
