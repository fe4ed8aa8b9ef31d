#include "faro/record.hpp"

#include "base/errors.hpp"
#include "faro/detail/bytes.hpp"
#include "formats/text/field_name.hpp"
#include "formats/text/field_parser.hpp"
#include "formats/text/plain_fields.hpp"
#include "formats/text/record_scanner.hpp"
#include "formats/text/schema.hpp"
#include "formats/text/text_rules.hpp"

namespace faro {
namespace {

[[noreturn, gnu::noinline]] void refuse_absent(std::string_view text, const Field& field, detail::FieldParser* parser) {
  throw BadRecord(fmt::format("the record {} has no field {}{}", detail::excerpt(text), field.label(),
                              parser != nullptr ? parser->hint() : ""));
}

[[gnu::noinline]] void make_parser(const detail::Schema& schema, std::shared_ptr<detail::FieldParser>& parser) {
  const bool is_json = schema.format().kind == Format::Kind::kJsonl;
  parser = is_json ? detail::make_json_parser() : detail::make_delimited_parser(schema);
}

}  // namespace

Record& Record::operator=(const Record& other) {
  if (this == &other) return *this;
  detail::replace_text(owned_bytes_, other.bytes_);
  detail::RecordAccess::borrow(*this, owned_bytes_);
  detail::RecordAccess::set_schema(*this, other.schema_);
  schema_id_ = other.schema_id_;
  origin_ = nullptr;
  // Threads would contend for the count, so a record that is reused keeps the reference it has.
  if (schema_ != nullptr && schema_ != owned_schema_.get()) owned_schema_ = schema_->shared_from_this();
  return *this;
}

std::string_view Record::text() const {
  return schema_ != nullptr ? detail::without_cr(schema_->format(), bytes_) : bytes_;
}

std::optional<std::string_view> Record::find(const Field& field) const {
  if (is_plain(field)) return plain(field);
  const std::optional<std::string_view> raw = find_raw(field);
  return raw ? std::optional(parser_->decode(*raw)) : std::nullopt;
}

void Record::split() const {
  plain_.count = 0;
  plain_.are_all = false;
  if (schema_ != nullptr) detail::split_plain_fields(*schema_, text(), plain_);
  is_split_ = true;
}

std::string_view Record::parsed_field(const Field& field) const {
  if (const std::optional<std::string_view> raw = find_raw(field)) return *raw;
  if (detail::FieldAccess::absent_is_null(field) && schema_ != nullptr &&
      schema_->format().kind == Format::Kind::kJsonl)
    return "null";
  refuse_absent(text(), field, parser_.get());
}

[[gnu::flatten]] std::string_view Record::decoded_field(const Field& field) const {
  const std::string_view raw = parsed_field(field);
  return parser_->decode(raw);
}

FieldType Record::field_type(const Field& field) const {
  if (is_plain(field)) return FieldType::kString;
  const std::string_view raw = parsed_field(field);
  return parser_->type(raw);
}

[[gnu::flatten]] std::string_view Record::canonical_parsed_field(const Field& field) const {
  const std::string_view raw = parsed_field(field);
  return parser_->canonical(raw);
}

std::size_t Record::field_count() const {
  if (!is_split_) split();
  if (plain_.are_all) return plain_.count;
  return schema_ != nullptr ? parsed().count() : 0;
}

std::string Record::origin() const { return origin_ != nullptr ? origin_->describe(bytes_) : ""; }

detail::FieldParser& Record::parsed() const {
  if (is_parsed_) return *parser_;
  if (!parser_) make_parser(*schema_, parser_);
  parser_->parse(text());
  is_parsed_ = true;
  return *parser_;
}

std::optional<std::string_view> Record::find_raw(const Field& field) const {
  return schema_ != nullptr ? parsed().find(field) : std::nullopt;
}

void detail::RecordAccess::set_schema(Record& record, const Schema* schema) {
  if (record.schema_ == schema) return;
  record.schema_ = schema;
  record.parser_.reset();
  record.is_split_ = record.is_parsed_ = false;
}

void detail::RecordAccess::look_up_schema(Record& record, const Schemas* schemas, std::uint16_t id) {
  set_schema(record, schemas != nullptr ? schemas->find(id) : nullptr);
  record.schema_id_ = record.schema_ != nullptr ? id : 0;
}

const Format& Columns::format() const { return schema_->format(); }
const std::vector<std::string>& Columns::first_lines() const { return schema_->head().first_lines; }
const std::vector<std::string>& Columns::names() const { return schema_->names(); }
std::size_t Columns::count() const { return schema_->head().columns; }
bool Columns::has_crlf() const { return schema_->head().has_crlf; }

std::optional<Record> Columns::header() const {
  if (!schema_->head().header) return std::nullopt;
  Record borrowed;
  detail::RecordAccess::borrow(borrowed, *schema_->head().header);
  detail::RecordAccess::set_schema(borrowed, schema_.get());
  return {borrowed};
}

Field Columns::resolve(const Field& field) const {
  if (field.index()) return field;
  const detail::FieldName& name = detail::FieldAccess::name(field);
  if (schema_->format().kind == Format::Kind::kJsonl) {
    static_cast<void>(name.path());
    return field;
  }
  if (!schema_->head().header && !schema_->head().has_records) return field;
  return detail::FieldAccess::with_index(field, schema_->column_named(name.text));
}

}  // namespace faro
