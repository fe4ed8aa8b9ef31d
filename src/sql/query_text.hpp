#pragma once

#include <pg_query/pg_query.pb-c.h>

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "sql/scope.hpp"
#include "table/sources/used_names.hpp"

namespace faro::detail {

/// A fault in a query whose message already shows its place.
class PlacedError : public Error {
 public:
  using Error::Error;

  bool is_unknown_column = false;
};

using SyntaxNode = PgQuery__Node;
using SyntaxNodes = std::span<SyntaxNode* const>;

/// The text of some statements, and libpg_query's tree of them.
///
/// That parser rejects a string after FROM, folds the case of names, and cuts them at 63 bytes. So the text is first
/// mended, a token at a time: each name and path is replaced by a short stand-in, and a few forms of other dialects by
/// PostgreSQL's. The places in the tree are those of the mended text.
class QueryText {
 public:
  static constexpr std::size_t kMostBytes = 1 << 20;
  static constexpr std::size_t kMostTokens = 50'000;
  static constexpr int kDeepest = 600;

  /// `lead` is parsed before `text`, and is left out of messages. Throws Error.
  explicit QueryText(std::string_view text, std::string_view lead = "");

  [[nodiscard]] std::span<PgQuery__RawStmt* const> statements() const { return {tree_->stmts, tree_->n_stmts}; }

  /// A name in the tree, as the user wrote it.
  [[nodiscard]] std::string name(const char* parsed) const;
  /// Of a String node.
  [[nodiscard]] std::string name(const SyntaxNode* node) const { return name(node->string->sval); }
  /// Whether it stands for a path in quotes.
  [[nodiscard]] static bool is_path(const char* parsed) { return parsed[0] == kPathMark; }
  /// Whether the `/` at this place was `//`.
  [[nodiscard]] bool is_whole_division(int place) const { return whole_divisions_.contains(place); }
  /// The text of the item of a select list that starts here.
  [[nodiscard]] std::string item_at(int place) const;
  [[nodiscard]] const UsedNames& used_names() const { return used_; }
  /// The highest number of a parameter.
  [[nodiscard]] std::size_t parameters() const { return parameters_; }

  /// Throws PlacedError, which shows the line and marks the place.
  [[noreturn]] void refuse(int place, std::string_view message, ErrorKind kind = kBadUsage) const;

  /// Calls `bind`, and adds the place to a fault in the query that it throws without one.
  template <class Bind>
  auto at(int place, const Bind& bind) const {
    try {
      return bind();
    } catch (const PlacedError&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() != kBadUsage || place < 0) throw;
      try {
        refuse(place, error.what());
      } catch (PlacedError& placed) {
        placed.is_unknown_column = dynamic_cast<const UnknownColumn*>(&error) != nullptr;
        throw;
      }
    }
  }

 private:
  friend class Mender;

  static constexpr char kNameMark = '#';
  static constexpr char kPathMark = '@';

  struct Token {
    PgQuery__Token kind;
    bool is_word = false;
    /// In the text, and then where it starts in the mended one.
    std::size_t begin = 0;
    std::size_t end = 0;
    int place = 0;
  };

  void scan();
  void parse(const std::string& mended);
  [[nodiscard]] std::string_view text_of(const Token& token) const {
    return std::string_view(text_).substr(token.begin, token.end - token.begin);
  }
  [[nodiscard]] std::size_t token_at(int place) const;
  [[nodiscard]] std::string syntax_hint(std::size_t token) const;
  [[noreturn]] void refuse_at_offset(std::size_t offset, std::string_view message, ErrorKind kind = kBadUsage) const;

  const std::string text_;
  const std::size_t lead_bytes_;
  std::vector<Token> tokens_;
  /// What the stand-ins stand for, by their numbers.
  std::vector<std::string> names_;
  /// How a keyword was written where it may be a name, by its lower case.
  std::map<std::string, std::string, std::less<>> keyword_spellings_;
  std::set<int> whole_divisions_;
  UsedNames used_{false};
  std::size_t parameters_ = 0;
  std::shared_ptr<PgQuery__ParseResult> tree_;
};

}  // namespace faro::detail
