#pragma once

#include "sql/query_text.hpp"

namespace faro::detail {

constexpr PgQuery__Token kOpenBracket = PG_QUERY__TOKEN__ASCII_40;
constexpr PgQuery__Token kCloseBracket = PG_QUERY__TOKEN__ASCII_41;
constexpr PgQuery__Token kComma = PG_QUERY__TOKEN__ASCII_44;
constexpr PgQuery__Token kSemicolon = PG_QUERY__TOKEN__ASCII_59;

[[nodiscard]] inline bool opens_level(PgQuery__Token kind) {
  return kind == kOpenBracket || kind == PG_QUERY__TOKEN__ASCII_91;
}
[[nodiscard]] inline bool closes_level(PgQuery__Token kind) {
  return kind == kCloseBracket || kind == PG_QUERY__TOKEN__ASCII_93;
}
/// Whether it starts a clause that may follow a select list.
[[nodiscard]] bool ends_select_list(PgQuery__Token kind);

/// Writes the text that the parser is given, and notes in the query what it has changed. It also refuses a query that
/// is nested so deep that the parser would run out of stack.
class Mender {
 public:
  explicit Mender(QueryText& query) : query_(query), tokens_(query.tokens_) {}

  [[nodiscard]] std::string mend();

 private:
  /// What lies between a pair of brackets, or a whole statement.
  struct Level {
    bool has_select = false;
    bool is_in_from = false;
    bool is_from_item = false;
    /// TRY_CAST has become two calls.
    bool closes_twice = false;
    /// How deep its tree may be so far: for its joins and set operations, and for the current expression.
    int chain = 0;
    int operators = 0;
    /// That of the levels around it.
    int outer_depth = 0;
  };

  [[nodiscard]] PgQuery__Token kind_at(std::ptrdiff_t distance) const;
  [[nodiscard]] std::string_view text() const { return query_.text_of(tokens_[next_]); }
  [[nodiscard]] bool starts_statement() const {
    return kind_at(-1) == PG_QUERY__TOKEN__NUL || kind_at(-1) == kSemicolon;
  }
  [[nodiscard]] bool starts_from_item() const;
  /// At a closing bracket: whether it ends a subquery in FROM that lacks the alias which the parser demands.
  [[nodiscard]] bool ends_nameless_subquery() const;

  [[nodiscard]] std::string mend_token();
  [[nodiscard]] std::string mend_name();
  [[nodiscard]] std::string stand_in(char mark, std::string name);
  void note_use();
  void follow_structure();

  QueryText& query_;
  std::vector<QueryText::Token>& tokens_;
  std::size_t next_ = 0;
  std::vector<Level> levels_{1};
  bool opens_try_cast_ = false;
  bool follows_describe_ = false;
  /// The tokens before this one are left out.
  std::size_t dropped_end_ = 0;
};

}  // namespace faro::detail
