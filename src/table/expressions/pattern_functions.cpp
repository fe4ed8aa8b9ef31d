// LIKE and regular expressions. Both take time in proportion to the text, whatever the pattern.
#include <re2/re2.h>

#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "columns/print_value.hpp"
#include "formats/text/plain_fields.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

using RegexPtr = std::shared_ptr<const RE2>;

/// A compiled pattern lives on the heap, inside the rank's reserve.
constexpr std::int64_t kMostRegexBytes = 1 << 20;

std::string_view view_of(re2::StringPiece piece) { return {piece.data(), piece.size()}; }

RegexPtr compile_regex(std::string_view pattern, std::string_view flags) {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(kMostRegexBytes);
  for (const char flag : flags) {
    if (flag == 'i' || flag == 'c') {
      options.set_case_sensitive(flag == 'c');
    } else if (flag == 's') {
      options.set_dot_nl(true);
    } else if (flag != 'g') {
      fail(kBadUsage, "the option {} of a regular expression is none of c, i, s and g", excerpt({&flag, 1}));
    }
  }
  auto regex = std::make_shared<const RE2>(re2::StringPiece(pattern.data(), pattern.size()), options);
  if (!regex->ok()) fail(kBadUsage, "{} is not a regular expression: {}", excerpt(pattern), regex->error());
  return regex;
}

/// Compiles a pattern when the query is bound, if it is a constant. Otherwise that is done as it changes from row to
/// row.
template <class Compiled>
class Patterns {
 public:
  using Compile = std::function<std::shared_ptr<const Compiled>(std::string_view)>;

  Patterns(const Expr& pattern, Compile compile) : compile_(std::move(compile)) {
    if (const std::optional<std::string> text = text_of(pattern)) constant_ = compile_(*text);
  }

  /// A kernel for `function(text, compiled, arena)`, where the arguments are the text and the pattern.
  template <class Out, class Function>
  [[nodiscard]] Kernel kernel(Function function) const {
    return [self = *this, function](const Call& call) {
      std::shared_ptr<const Compiled> latest = self.constant_;
      std::string_view latest_pattern;
      const auto compute = [&](std::string_view text, std::string_view pattern, Arena& arena) {
        if (!self.constant_ && (!latest || pattern != latest_pattern)) latest = self.compile_(latest_pattern = pattern);
        return function(text, *latest, arena);
      };
      return map_rows<Out, std::string_view, std::string_view>(call, "", compute, std::make_index_sequence<2>());
    };
  }

 private:
  Compile compile_;
  std::shared_ptr<const Compiled> constant_;
};

/// As string_view::find(), which stops at each first byte. This tries many places at once, by two of the bytes.
std::size_t find_run(std::string_view text, std::string_view run) {
  if (run.empty() || text.size() < run.size() - 1 + kMatchedBytes) return text.find(run);
  const std::size_t last_block = text.size() - (run.size() - 1) - kMatchedBytes;
  for (std::size_t at = 0;; at = std::min(at + kMatchedBytes, last_block)) {
    unsigned places = match_bytes(load<TextBlock>(&text[at]), run.front()) &
                      match_bytes(load<TextBlock>(&text[at + run.size() - 1]), run.back());
    for (; places != 0; places &= places - 1) {
      const std::size_t place = at + static_cast<std::size_t>(std::countr_zero(places));
      if (text.substr(place, run.size()) == run) return place;
    }
    if (at == last_block) return std::string_view::npos;
  }
}

/// Most patterns are runs of plain text between `%` signs, which need no regular expression.
class LikePattern {
 public:
  LikePattern(std::string_view pattern, std::optional<char> escape, bool ignores_case) {
    std::string regex;
    bool needs_regex = ignores_case;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      const bool is_escaped = pattern[at] == escape;
      if (is_escaped && ++at == pattern.size())
        fail(kBadUsage, "the pattern {} ends with its escape", excerpt(pattern));
      if (!is_escaped && pattern[at] == '%') {
        runs_.emplace_back();
        regex += "\\C*";
      } else if (!is_escaped && pattern[at] == '_') {
        needs_regex = true;
        regex += '.';
      } else {
        runs_.back() += pattern[at];
        regex += RE2::QuoteMeta({&pattern[at], 1});
      }
    }
    if (needs_regex) regex_ = compile_regex(regex, ignores_case ? "is" : "s");
  }

  [[nodiscard]] bool matches(std::string_view text) const {
    if (regex_) return RE2::FullMatch({text.data(), text.size()}, *regex_);
    if (runs_.size() == 1) return text == runs_.front();
    if (!runs_.front().empty() && !text.starts_with(runs_.front())) return false;
    text.remove_prefix(runs_.front().size());
    for (const std::string& run : std::span(runs_).subspan(1, runs_.size() - 2)) {
      const std::size_t at = find_run(text, run);
      if (at == std::string_view::npos) return false;
      text.remove_prefix(at + run.size());
    }
    return runs_.back().empty() || text.ends_with(runs_.back());
  }

 private:
  std::vector<std::string> runs_{""};
  RegexPtr regex_;
};

void expect_texts(Invocation& call) {
  for (std::size_t argument = 0; argument < call.arguments.size(); ++argument) call.expect(argument, kTextType);
}

template <bool IgnoresCase>
Expr bind_like(Invocation& call) {
  const std::string escape = call.arguments.size() == 3 ? call.take_constant_text("escape") : "";
  if (escape.size() > 1) fail(kBadUsage, "the escape of LIKE must be one character of ASCII");
  expect_texts(call);
  const Patterns<LikePattern> patterns(call.arguments[1], [escape](std::string_view pattern) {
    return std::make_shared<const LikePattern>(pattern, escape.empty() ? std::nullopt : std::optional(escape[0]),
                                               IgnoresCase);
  });
  return call.finish(kBooleanType, patterns.kernel<std::uint8_t>([](std::string_view text, const LikePattern& pattern,
                                                                    Arena&) { return pattern.matches(text); }));
}

/// `check` may refuse a pattern.
Patterns<RE2> regexes_for(Invocation& call, const std::string& flags, std::function<void(const RE2&)> check = {}) {
  expect_texts(call);
  return {call.arguments[1], [flags, check = std::move(check)](std::string_view pattern) {
            RegexPtr regex = compile_regex(pattern, flags);
            if (check) check(*regex);
            return regex;
          }};
}

std::string take_flags(Invocation& call, std::size_t argument) {
  return call.arguments.size() > argument ? call.take_constant_text("options") : "";
}

template <RE2::Anchor Anchor>
Expr bind_matches(Invocation& call) {
  const Patterns<RE2> regexes = regexes_for(call, take_flags(call, 2));
  return call.finish(kBooleanType, regexes.kernel<std::uint8_t>([](std::string_view text, const RE2& regex, Arena&) {
    return regex.Match({text.data(), text.size()}, 0, text.size(), Anchor, nullptr, 0);
  }));
}

/// The whole match, and nine groups.
using Groups = std::array<re2::StringPiece, 10>;

/// Calls `visit(groups)` for each match, until that returns false. An empty match right after another is passed over.
template <class Visit>
void for_each_match(std::string_view text, const RE2& regex, int last_group, const Visit& visit) {
  Groups groups;
  // RE2 gives a null for a group that took no part, so the text must not be one.
  const re2::StringPiece whole(text.empty() ? "" : text.data(), text.size());
  const char* last_end = nullptr;
  for (std::size_t from = 0;
       from <= text.size() && regex.Match(whole, from, text.size(), RE2::UNANCHORED, groups.data(), last_group + 1);) {
    const bool is_empty = groups[0].empty();
    if ((!is_empty || groups[0].data() != last_end) && !visit(groups)) return;
    last_end = groups[0].data() + groups[0].size();
    from = static_cast<std::size_t>(last_end - whole.data()) + (is_empty ? 1 : 0);
    while (is_empty && from < text.size() && continues_character(text[from])) ++from;
  }
}

int take_group(Invocation& call) {
  call.supply(2, integer_constant(0));
  const std::optional<std::int64_t> group = integer_of(call.arguments[2]);
  if (!group || *group < 0 || *group >= std::ssize(Groups()))
    fail(kBadUsage, "the group of {} must be a number from 0 to 9", call.name);
  call.detail = fmt::format("{} {}", *group, call.detail);
  call.arguments.pop_back();
  return static_cast<int>(*group);
}

Expr bind_extract(Invocation& call) {
  const std::string flags = take_flags(call, 3);
  const int group = take_group(call);
  return call.finish(
      kTextType,
      regexes_for(call, flags).kernel<std::string_view>([group](std::string_view text, const RE2& regex, Arena&) {
        std::string_view found;
        for_each_match(text, regex, group, [&](const Groups& groups) {
          found = view_of(groups[static_cast<std::size_t>(group)]);
          return false;
        });
        return found;
      }));
}

/// A list of one group of every match, or with `Splits` of the text between the matches.
template <bool Splits>
Expr bind_all_matches(Invocation& call) {
  const std::string flags = take_flags(call, Splits ? 2 : 3);
  const int group = Splits ? 0 : take_group(call);
  const RegexPtr regex = compile_regex(call.take_constant_text("pattern"), flags);
  expect_texts(call);
  return call.finish(DataType::list_of(kTextType), [=](const Call& rows) {
    return text_lists(rows, [&](std::size_t row, const AddText& add) {
      const std::string_view text = rows.arguments[0].as<std::string_view>()[row];
      std::string_view rest = text;
      for_each_match(text, *regex, group, [&](const Groups& groups) {
        const std::string_view match = view_of(groups[static_cast<std::size_t>(group)]);
        if (!Splits) {
          add(match);
        } else if (!text.empty() && (!match.empty() || (match.begin() != rest.begin() && match.end() != rest.end()))) {
          add({rest.begin(), match.begin()});
          rest = {match.end(), rest.end()};
        }
        return true;
      });
      if (Splits) add(rest);
    });
  });
}

/// `replacement` has been checked.
std::string_view replace_matches(std::string_view text, const RE2& regex, std::string_view replacement, bool is_global,
                                 Arena& arena) {
  ArenaWriter out(arena);
  const char* copied_end = nullptr;
  for_each_match(text, regex, RE2::MaxSubmatch({replacement.data(), replacement.size()}), [&](const Groups& groups) {
    if (!text.empty()) out.append({copied_end != nullptr ? copied_end : text.data(), groups[0].data()});
    for (std::size_t at = 0; at < replacement.size(); ++at) {
      const bool is_group = replacement[at] == '\\' && replacement[++at] != '\\';
      out.append(is_group ? view_of(groups[static_cast<std::size_t>(replacement[at] - '0')])
                          : replacement.substr(at, 1));
    }
    copied_end = groups[0].data() + groups[0].size();
    return is_global;
  });
  if (copied_end == nullptr) return text;
  if (!text.empty()) out.append({copied_end, text.end()});
  return out.take();
}

Expr bind_replace(Invocation& call) {
  const std::string flags = take_flags(call, 3);
  const std::string replacement = call.take_constant_text("replacement");
  const Patterns<RE2> regexes = regexes_for(call, flags, [replacement](const RE2& regex) {
    if (std::string fault; !regex.CheckRewriteString(replacement, &fault))
      fail(kBadUsage, "{} cannot replace {}: {}", excerpt(replacement), excerpt(regex.pattern()), fault);
  });
  const bool is_global = flags.find('g') != std::string::npos;
  return call.finish(kTextType,
                     regexes.kernel<std::string_view>([=](std::string_view text, const RE2& regex, Arena& arena) {
                       return replace_matches(text, regex, replacement, is_global, arena);
                     }));
}

}  // namespace

ScalarFunctions pattern_functions() {
  return {{"LIKE", 2, 3, bind_like<false>},
          {"ILIKE", 2, 3, bind_like<true>},
          {"regexp_matches", 2, 3, bind_matches<RE2::UNANCHORED>},
          {"regexp_full_match", 2, 3, bind_matches<RE2::ANCHOR_BOTH>},
          {"regexp_extract", 2, 4, bind_extract},
          {"regexp_extract_all", 2, 4, bind_all_matches<false>},
          {"regexp_split_to_array string_split_regex", 2, 3, bind_all_matches<true>},
          {"regexp_replace", 3, 4, bind_replace}};
}

}  // namespace faro::detail
