#include "faro/record.hpp"

#include "base/errors.hpp"
#include "formats/record_scanner.hpp"
#include "formats/schema.hpp"

namespace faro {

Record& Record::operator=(const Record& other) {
  if (this == &other) return *this;
  bytes_ = owned_bytes_.assign(other.bytes_);
  schema_ = other.schema_;
  schema_id_ = other.schema_id_;
  origin_ = nullptr;
  // Threads would contend for the count, so a record that is reused keeps the reference it has.
  if (schema_ != nullptr && schema_ != owned_schema_.get()) owned_schema_ = schema_->shared_from_this();
  return *this;
}

std::string_view Record::field(std::size_t index) const {
  const auto found = schema_ != nullptr ? schema_->field(bytes_, index) : std::nullopt;
  if (found) return *found;
  const std::string place = origin();
  detail::fail("{} has no field {}", place.empty() ? "a record" : place + ": the record", index + 1);
}

std::string Record::origin() const { return origin_ != nullptr ? origin_->describe(bytes_) : ""; }

void detail::RecordAccess::look_up_schema(Record& record, const Schemas* schemas, std::uint16_t id) {
  record.schema_ = schemas != nullptr ? schemas->find(id) : nullptr;
  record.schema_id_ = record.schema_ != nullptr ? id : 0;
}

}  // namespace faro
