#include "sql/query_text.hpp"

#include <pg_query.h>

#include <charconv>

#include "base/ascii.hpp"
#include "base/log.hpp"
#include "base/wording.hpp"
#include "sql/mender.hpp"

namespace faro::detail {
namespace {

/// Frees one of libpg_query's results.
template <class Result>
struct Owned {
  Result result;
  void (*free)(Result);

  ~Owned() { free(result); }
};

/// libpg_query counts the place of an error in characters, from 1.
std::size_t offset_of(const PgQueryError& error, std::string_view text) {
  std::size_t offset = 0;
  for (int left = error.cursorpos - 1; left > 0 && offset < text.size(); --left) {
    while (++offset < text.size() && continues_character(text[offset])) {
    }
  }
  return offset;
}

std::string_view without_quotation(std::string_view message) {
  return message.substr(0, std::min(message.find(" at or near"), message.find(" at end of")));
}

}  // namespace

QueryText::QueryText(std::string_view text, std::string_view lead)
    : text_(fmt::format("{}{}", lead, text)), lead_bytes_(lead.size()) {
  if (text_.size() > kMostBytes)
    fail(kBadUsage, "the query is over {} long: put its data in a file", describe_size(kMostBytes));
  if (const std::size_t nul = text_.find('\0'); nul != std::string::npos)
    refuse_at_offset(nul, "the query has a NUL byte; it must be in UTF-8");
  scan();
  parse(Mender(*this).mend());
}

void QueryText::scan() {
  const Owned<PgQueryScanResult> scanned{pg_query_scan(text_.c_str()), pg_query_free_scan_result};
  if (const PgQueryError* const error = scanned.result.error)
    refuse_at_offset(offset_of(*error, text_), without_quotation(error->message));
  const PgQueryProtobuf& bytes = scanned.result.pbuf;
  // No token takes more than this.
  constexpr std::size_t kMostTokenBytes = 16;
  const auto refuse_length = [] {
    fail(kBadUsage, "the query has over {} words and signs: put its data in a file", kMostTokens);
  };
  if (bytes.len > kMostTokens * kMostTokenBytes) refuse_length();
  const std::shared_ptr<PgQuery__ScanResult> result(
      pg_query__scan_result__unpack(nullptr, bytes.len, reinterpret_cast<const std::uint8_t*>(bytes.data)),
      [](PgQuery__ScanResult* owned) { pg_query__scan_result__free_unpacked(owned, nullptr); });
  if (result->n_tokens > kMostTokens) refuse_length();
  for (const PgQuery__ScanToken* token : std::span(result->tokens, result->n_tokens)) {
    if (token->token == PG_QUERY__TOKEN__SQL_COMMENT || token->token == PG_QUERY__TOKEN__C_COMMENT) continue;
    tokens_.push_back(
        {token->token,
         token->token == PG_QUERY__TOKEN__IDENT || token->keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD,
         static_cast<std::size_t>(token->start), static_cast<std::size_t>(token->end)});
    if (token->token == PG_QUERY__TOKEN__UIDENT || token->token == PG_QUERY__TOKEN__USCONST)
      refuse_at_offset(tokens_.back().begin, "U& is not supported: write the characters themselves");
  }
}

void QueryText::parse(const std::string& mended) {
  const Owned<PgQueryProtobufParseResult> parsed{pg_query_parse_protobuf(mended.c_str()),
                                                 pg_query_free_protobuf_parse_result};
  if (const PgQueryError* const error = parsed.result.error) {
    const std::string_view fault = without_quotation(error->message);
    const std::size_t offset = offset_of(*error, mended);
    const std::size_t token = token_at(static_cast<int>(offset));
    // The parser takes GROUP BY ALL for the start of a list, and fails at what follows it.
    for (std::size_t near = std::max<std::size_t>(token, 2) - 1; near <= token; ++near) {
      if (tokens_[near - 1].kind == PG_QUERY__TOKEN__BY && tokens_[near].kind == PG_QUERY__TOKEN__ALL)
        refuse_at_offset(tokens_[near].begin, "there is no BY ALL: list the columns, or their numbers");
    }
    if (offset >= mended.size() - 1) refuse_at_offset(text_.size(), fmt::format("{}: the query ends too soon", fault));
    refuse_at_offset(tokens_[token].begin,
                     fmt::format("{} at {}{}", fault, excerpt(text_of(tokens_[token])), syntax_hint(token)));
  }
  const PgQueryProtobuf& bytes = parsed.result.parse_tree;
  tree_ = {pg_query__parse_result__unpack(nullptr, bytes.len, reinterpret_cast<const std::uint8_t*>(bytes.data)),
           [](PgQuery__ParseResult* owned) { pg_query__parse_result__free_unpacked(owned, nullptr); }};
}

std::string QueryText::syntax_hint(std::size_t token) const {
  constexpr auto kHints = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"qualify", "there is no QUALIFY: compute the window in a subquery, and filter that"},
       {"exclude", "there is no EXCLUDE: list the columns"},
       {"pivot", "there is no PIVOT: write an aggregate with FILTER (WHERE ...) for each column"},
       {"top", "there is no TOP: write LIMIT"},
       {"semi", "there is no SEMI JOIN: write WHERE EXISTS"},
       {"anti", "there is no ANTI JOIN: write WHERE NOT EXISTS"},
       {"ignore", "there is no IGNORE NULLS"},
       {"[", "a list is written ARRAY[1, 2]"},
       {"`", "a name is quoted with double quotes"}});
  for (std::size_t near = token + 1; near-- > token - std::min<std::size_t>(token, 1);) {
    for (const auto& [word, hint] : kHints) {
      if (equals_in_any_case(text_of(tokens_[near]), word)) return fmt::format("; {}", hint);
    }
  }
  const PgQuery__Token before = token != 0 ? tokens_[token - 1].kind : PG_QUERY__TOKEN__NUL;
  if (before == PG_QUERY__TOKEN__NUL && tokens_[token].kind == PG_QUERY__TOKEN__FROM) return "; start with SELECT *";
  const bool is_keyword = tokens_[token].is_word && tokens_[token].kind != PG_QUERY__TOKEN__IDENT;
  return is_keyword ? "; if it is a name, put it in double quotes" : "";
}

std::string QueryText::name(const char* parsed) const {
  const std::string_view text(parsed);
  std::size_t number = names_.size();
  if (text.starts_with(kNameMark) || text.starts_with(kPathMark)) std::from_chars(text.begin() + 1, text.end(), number);
  if (number < names_.size()) return names_[number];
  const auto spelt = keyword_spellings_.find(text);
  return spelt != keyword_spellings_.end() ? spelt->second : std::string(text);
}

std::size_t QueryText::token_at(int place) const {
  const auto after = std::ranges::upper_bound(tokens_, place, {}, &Token::place);
  return static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - tokens_.begin(), 1) - 1);
}

std::string QueryText::item_at(int place) const {
  const std::size_t first = token_at(place);
  std::size_t end = first + 1;
  for (int depth = opens_level(tokens_[first].kind) ? 1 : 0; end < tokens_.size(); ++end) {
    const PgQuery__Token kind = tokens_[end].kind;
    const PgQuery__Token before = tokens_[end - 1].kind;
    const bool starts_clause =
        ends_select_list(kind) && before != PG_QUERY__TOKEN__DISTINCT && before != PG_QUERY__TOKEN__WITHIN;
    depth += opens_level(kind) ? 1 : closes_level(kind) ? -1 : 0;
    if (depth < 0 || (depth == 0 && (starts_clause || kind == kComma || kind == kSemicolon))) break;
  }
  std::string item;
  for (std::size_t token = first; token < end; ++token)
    item += fmt::format("{}{}", token != first && tokens_[token].begin != tokens_[token - 1].end ? " " : "",
                        text_of(tokens_[token]));
  return item;
}

void QueryText::refuse(int place, std::string_view message, ErrorKind kind) const {
  if (place < 0 || tokens_.empty()) throw Error(std::string(message), kind);
  refuse_at_offset(tokens_[token_at(place)].begin, message, kind);
}

void QueryText::refuse_at_offset(std::size_t offset, std::string_view message, ErrorKind kind) const {
  constexpr std::size_t kMostShownBytes = 70;
  const std::string_view text = std::string_view(text_).substr(lead_bytes_);
  offset = std::min(offset - std::min(offset, lead_bytes_), text.find_last_not_of(" \t\r\n") + 1);
  const std::size_t line_start = text.substr(0, offset).rfind('\n') + 1;
  std::size_t start = std::max(line_start, offset - std::min(offset, kMostShownBytes));
  std::size_t end = std::min({text.find_first_of("\r\n", offset), text.size(), offset + kMostShownBytes});
  while (start < offset && continues_character(text[start])) ++start;
  while (end < text.size() && continues_character(text[end])) ++end;

  const auto shown = [](std::string_view part) {
    std::string spaced(part);
    std::ranges::replace(spaced, '\t', ' ');
    return printable(spaced);
  };
  const std::string lead = fmt::format("line {}: {}{}", std::ranges::count(text.substr(0, offset), '\n') + 1,
                                       start != line_start ? "..." : "", shown(text.substr(start, offset - start)));
  const auto indent = lead.size() - static_cast<std::size_t>(std::ranges::count_if(lead, continues_character));
  throw PlacedError(
      fmt::format("{}\n{}{}\n{:{}}^", printable(message), lead, shown(text.substr(offset, end - offset)), "", indent),
      kind);
}

}  // namespace faro::detail
