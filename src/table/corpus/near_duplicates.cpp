#include "table/corpus/near_duplicates.hpp"

#include "base/wording.hpp"
#include "table/corpus/cluster_operator.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"
#include "table/operators/stored_rows.hpp"

namespace faro::detail {
namespace {

Expr signature_of(const Expr& text, const MinHash& minhash, const DedupOptions& options) {
  return Invocation{"minhash", {text}, fmt::format("{}, {}", options.threshold, options.ngram)}
      .each_row<std::string_view, std::string_view>(
          kBytesType, [minhash](std::string_view words, Arena& arena) -> std::optional<std::string_view> {
            const std::optional<Signature> signature = minhash.signature_of(words);
            if (!signature) return std::nullopt;
            return arena.copy({reinterpret_cast<const char*>(&*signature), sizeof *signature});
          });
}

}  // namespace

KeepRule::KeepRule(const std::string& text) {
  if (text == "first" || text == "longest") {
    kind = text == "first" ? Kind::kFirst : Kind::kLongest;
    return;
  }
  if (text.size() <= 4 || (!text.starts_with("max:") && !text.starts_with("min:")))
    fail(kBadUsage, "{} is none of first, longest, max:FIELD and min:FIELD", excerpt(text));
  kind = text.starts_with("max") ? Kind::kMax : Kind::kMin;
  field = text.substr(4);
}

NearDuplicates::NearDuplicates(const Documents& given, const Expr& value, const DedupOptions& options) {
  const MinHash minhash(options.threshold, options.ngram);
  const KeepRule::Kind keep = KeepRule(options.keep).kind;
  const Expr& text = given.text;
  const Expr merit = keep == KeepRule::Kind::kLongest ? call("length", {text}) : value ? value : null_constant();
  const Expr stored_merit = new_column("merit", merit->type);
  const Expr signature = new_column("signature", kBytesType);
  const Expr size = call("octet_length", {text});
  documents = make_stored(make_project(given.plan, {position, signature, text_bytes, stored_merit},
                                       {given.position, signature_of(text, minhash, options), size, merit}));

  const Expr member = new_column("member", kBigintType);
  const auto make = [minhash](const std::vector<Plan>& inputs) {
    return make_cluster_operator(make_operator(inputs.front()), minhash);
  };
  const Plan groups =
      make_extension({"Group near duplicates [shuffles of signatures and positions]", {member, group}, make},
                     {make_project(documents, Exprs{position, signature})});
  Plan rows = make_plan(step::Pick{{position, member}}, {documents, groups});
  Expr is_best = call("=", {position, group});
  if (keep != KeepRule::Kind::kFirst) {
    const WindowCall number = bind_window_function({"row_number"}, {});
    rows =
        make_plan(step::Window{{group}, {{stored_merit, keep != KeepRule::Kind::kMin}, {position}}, {number}}, {rows});
    is_best = call("=", {number.result, integer_constant(1)});
  }
  members =
      make_stored(make_project(rows, {position, text_bytes, group, is_kept}, {position, text_bytes, group, is_best}));
}

Plan NearDuplicates::removed() const { return make_filter(members, {call("NOT", {is_kept})}); }

}  // namespace faro::detail
