#include "sql/mender.hpp"

#include "base/ascii.hpp"
#include "columns/parse_value.hpp"

namespace faro::detail {
namespace {

bool is_among(PgQuery__Token kind, std::initializer_list<PgQuery__Token> kinds) {
  return std::ranges::count(kinds, kind) != 0;
}

bool is_set_operator(PgQuery__Token kind) {
  return is_among(kind, {PG_QUERY__TOKEN__UNION, PG_QUERY__TOKEN__INTERSECT, PG_QUERY__TOKEN__EXCEPT});
}

/// Without its quotes, and with each doubled one single.
std::string unquoted(std::string_view text) {
  std::string inside;
  for (std::size_t at = 1; at + 1 < text.size(); at += text[at] == text.front() ? 2U : 1U) inside += text[at];
  return inside;
}

}  // namespace

bool ends_select_list(PgQuery__Token kind) {
  return is_set_operator(kind) ||
         is_among(kind, {PG_QUERY__TOKEN__FROM, PG_QUERY__TOKEN__WHERE, PG_QUERY__TOKEN__GROUP_P,
                         PG_QUERY__TOKEN__HAVING, PG_QUERY__TOKEN__WINDOW, PG_QUERY__TOKEN__ORDER,
                         PG_QUERY__TOKEN__LIMIT, PG_QUERY__TOKEN__OFFSET, PG_QUERY__TOKEN__FETCH});
}

std::string Mender::mend() {
  std::string mended;
  for (; next_ < tokens_.size(); ++next_) {
    tokens_[next_].place = static_cast<int>(mended.size());
    note_use();
    mended += next_ < dropped_end_ ? "" : mend_token();
    mended += ' ';
    follow_structure();
  }
  return mended + ' ';
}

PgQuery__Token Mender::kind_at(std::ptrdiff_t distance) const {
  const std::size_t index = next_ + static_cast<std::size_t>(distance);
  return index < tokens_.size() ? tokens_[index].kind : PG_QUERY__TOKEN__NUL;
}

bool Mender::starts_from_item() const {
  return levels_.back().is_in_from && kind_at(-2) != PG_QUERY__TOKEN__DISTINCT &&
         is_among(kind_at(-1), {PG_QUERY__TOKEN__FROM, PG_QUERY__TOKEN__JOIN, kComma, kOpenBracket});
}

bool Mender::ends_nameless_subquery() const {
  const Level& level = levels_.back();
  return level.is_from_item && level.has_select && levels_[levels_.size() - 2].has_select &&
         (ends_select_list(kind_at(1)) ||
          is_among(kind_at(1),
                   {PG_QUERY__TOKEN__NUL, kSemicolon, kComma, kCloseBracket, PG_QUERY__TOKEN__JOIN,
                    PG_QUERY__TOKEN__INNER_P, PG_QUERY__TOKEN__LEFT, PG_QUERY__TOKEN__RIGHT, PG_QUERY__TOKEN__FULL,
                    PG_QUERY__TOKEN__CROSS, PG_QUERY__TOKEN__NATURAL, PG_QUERY__TOKEN__ON, PG_QUERY__TOKEN__USING}));
}

std::string Mender::mend_token() {
  const PgQuery__Token kind = kind_at(0);
  const bool is_plain_string = kind == PG_QUERY__TOKEN__SCONST && text().starts_with('\'');
  if (std::exchange(follows_describe_, false) && (is_plain_string || kind == PG_QUERY__TOKEN__IDENT))
    return "TABLE " + (is_plain_string ? stand_in(QueryText::kPathMark, unquoted(text())) : mend_name());
  if (kind == PG_QUERY__TOKEN__IDENT) return mend_name();
  if (is_plain_string && (starts_from_item() || is_among(kind_at(-1), {PG_QUERY__TOKEN__TABLE, PG_QUERY__TOKEN__COPY})))
    return stand_in(QueryText::kPathMark, unquoted(text()));
  if (kind == kCloseBracket && levels_.back().closes_twice) return "))";
  if (kind == kCloseBracket && ends_nameless_subquery()) return ") " + stand_in(QueryText::kNameMark, "subquery");
  // PostgreSQL's float has 64 bits.
  const bool names_type =
      kind_at(-1) == PG_QUERY__TOKEN__TYPECAST || (kind_at(-1) == PG_QUERY__TOKEN__AS && !levels_.back().has_select);
  if (kind == PG_QUERY__TOKEN__FLOAT_P && names_type && kind_at(1) != kOpenBracket) return "real";
  if (text() == "//") {
    // As an operator of its own, it would bind more loosely than a sum.
    query_.whole_divisions_.insert(tokens_[next_].place);
    return "/";
  }
  if (text() == "==") return "=";
  if (kind == PG_QUERY__TOKEN__ICONST && kind_at(-1) == PG_QUERY__TOKEN__INTERVAL) {
    // The unit may be one that PostgreSQL has no keyword for.
    dropped_end_ = next_ + (next_ + 1 < tokens_.size() && tokens_[next_ + 1].is_word ? 2 : 1);
    return fmt::format("'{} {}'", text(),
                       dropped_end_ == next_ + 2 && query_.text_of(tokens_[next_ + 1]).front() != '"'
                           ? query_.text_of(tokens_[next_ + 1])
                           : "");
  }
  // The standard lets the field of an interval have a precision, as in DAY (3).
  const bool is_field = is_among(kind, {PG_QUERY__TOKEN__YEAR_P, PG_QUERY__TOKEN__MONTH_P, PG_QUERY__TOKEN__DAY_P,
                                        PG_QUERY__TOKEN__HOUR_P, PG_QUERY__TOKEN__MINUTE_P});
  if (is_field && kind_at(-2) == PG_QUERY__TOKEN__INTERVAL && kind_at(1) == kOpenBracket && kind_at(3) == kCloseBracket)
    dropped_end_ = next_ + 4;
  return std::string(text());
}

std::string Mender::mend_name() {
  if (starts_statement() && equals_in_any_case(text(), "describe")) {
    follows_describe_ = query_.used_.are_all = true;
    return "EXPLAIN VERBOSE";
  }
  opens_try_cast_ = equals_in_any_case(text(), "try_cast") && kind_at(1) == kOpenBracket;
  return stand_in(QueryText::kNameMark, text().starts_with('"') ? unquoted(text()) : std::string(text())) +
         (opens_try_cast_ ? " ( CAST" : "");
}

std::string Mender::stand_in(char mark, std::string name) {
  query_.names_.push_back(std::move(name));
  return fmt::format("\"{}{}\"", mark, query_.names_.size() - 1);
}

void Mender::note_use() {
  const PgQuery__Token kind = kind_at(0);
  if (tokens_[next_].is_word)
    query_.used_.names.insert(in_lower_case(trimmed(text().starts_with('"') ? unquoted(text()) : text())));
  if (tokens_[next_].is_word && kind != PG_QUERY__TOKEN__IDENT && kind_at(-1) == PG_QUERY__TOKEN__AS)
    query_.keyword_spellings_[in_lower_case(text())] = text();
  if (kind == PG_QUERY__TOKEN__PARAM)
    query_.parameters_ =
        std::max(query_.parameters_, static_cast<std::size_t>(parse_integer(text().substr(1)).value_or(0)));

  const PgQuery__Token after = kind_at(1);
  const bool is_star =
      text() == "*" && kind_at(-1) != kOpenBracket && kind_at(-3) != PG_QUERY__TOKEN__EXISTS &&
      (ends_select_list(after) || is_among(after, {kComma, kCloseBracket, kSemicolon, PG_QUERY__TOKEN__NUL}));
  const bool copies_table = kind == PG_QUERY__TOKEN__COPY && after != kOpenBracket;
  if (is_star || copies_table || is_among(kind, {PG_QUERY__TOKEN__NATURAL, PG_QUERY__TOKEN__TABLE}))
    query_.used_.are_all = true;
}

void Mender::follow_structure() {
  const PgQuery__Token kind = kind_at(0);
  Level& level = levels_.back();
  const int depth = level.outer_depth + level.chain + level.operators;
  if (depth > QueryText::kDeepest)
    query_.refuse_at_offset(tokens_[next_].begin, fmt::format("the query is nested over {} deep", QueryText::kDeepest));

  if (opens_level(kind) || kind == PG_QUERY__TOKEN__CASE) {
    // A pair of brackets stands for several levels of the tree.
    levels_.push_back({.is_in_from = starts_from_item(),
                       .is_from_item = starts_from_item(),
                       .closes_twice = std::exchange(opens_try_cast_, false),
                       .outer_depth = depth + 3});
  } else if ((closes_level(kind) || (kind == PG_QUERY__TOKEN__END_P && kind_at(-1) != PG_QUERY__TOKEN__AS &&
                                     kind_at(-1) != PG_QUERY__TOKEN__ASCII_46)) &&
             levels_.size() > 1) {
    levels_.pop_back();
    ++levels_.back().operators;
  } else if (kind == kSemicolon) {
    levels_.assign(1, {});
  } else if (kind == PG_QUERY__TOKEN__SELECT || kind == PG_QUERY__TOKEN__VALUES) {
    level.has_select = true;
    level.is_in_from = false;
  } else if (ends_select_list(kind) && kind_at(-1) != PG_QUERY__TOKEN__DISTINCT) {
    level.is_in_from = kind == PG_QUERY__TOKEN__FROM && level.has_select;
    level.chain += is_set_operator(kind) ? 1 : 0;
    level.operators = 0;
  } else if (kind == PG_QUERY__TOKEN__JOIN) {
    ++level.chain;
    level.operators = 0;
  } else if (is_among(kind, {kComma, PG_QUERY__TOKEN__AND, PG_QUERY__TOKEN__OR, PG_QUERY__TOKEN__WHEN,
                             PG_QUERY__TOKEN__THEN})) {
    level.operators = 0;
  } else if (!is_among(kind, {PG_QUERY__TOKEN__IDENT, PG_QUERY__TOKEN__ICONST, PG_QUERY__TOKEN__FCONST,
                              PG_QUERY__TOKEN__SCONST})) {
    ++level.operators;
  }
}

}  // namespace faro::detail
