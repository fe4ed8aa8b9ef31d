#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/sizes.hpp"
#include "faro/field.hpp"

namespace faro::detail {

class Schema;

/// Finds the fields of one record after another, and reuses its memory. What it returns lasts until the next parse().
/// A field is passed around as its raw bytes.
class FieldParser {
 public:
  virtual ~FieldParser() = default;

  /// Throws BadRecord if `text` is malformed.
  void parse(std::string_view text) {
    if (decoded_.size() > kKeptBytes) std::string().swap(decoded_);
    text_ = text;
    scan();
  }

  [[nodiscard]] virtual std::optional<std::string_view> find(const Field& field) = 0;
  [[nodiscard]] virtual std::size_t count() = 0;
  [[nodiscard]] virtual std::string_view decode(std::string_view raw) = 0;
  [[nodiscard]] virtual std::string_view canonical(std::string_view raw) { return decode(raw); }
  [[nodiscard]] virtual FieldType type(std::string_view /*raw*/) const { return FieldType::kString; }
  /// For the message about a missing field.
  [[nodiscard]] virtual std::string hint() { return ""; }

 protected:
  /// What a large record needed beyond this is given back.
  static constexpr std::size_t kKeptBytes = 64 * kKiB;

  [[nodiscard]] std::string_view text() const { return text_; }

  /// Room for a field's decoded value. Each field has its own, at the offset that it has in the record.
  [[nodiscard]] char* room_for(std::string_view raw) {
    if (decoded_.size() < text_.size()) decoded_.resize(text_.size());
    return decoded_.data() + (raw.data() - text_.data());
  }

 private:
  virtual void scan() = 0;

  std::string_view text_;
  std::string decoded_;
};

/// For every format but JSONL. The schema must outlive the parser.
[[nodiscard]] std::unique_ptr<FieldParser> make_delimited_parser(const Schema& schema);
[[nodiscard]] std::unique_ptr<FieldParser> make_json_parser();

}  // namespace faro::detail
