#include "columns/arrow_stream.hpp"

#include <cerrno>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

/// What an exported stream points to.
struct StreamState {
  ArrowField schema;
  NextChunk next;
  std::string error = {};

  static StreamState& of(ArrowArrayStream* stream) { return *static_cast<StreamState*>(stream->private_data); }

  /// No exception may reach the stream's reader.
  int guard(const std::function<void()>& body) {
    try {
      body();
      return 0;
    } catch (...) {
      error = current_failure().message;
      return EIO;
    }
  }
};

}  // namespace

ArrowTable ArrowTable::read(ArrowArrayStream& stream) {
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* const message = stream.get_last_error(&stream);
    fail(kUserCode, "an Arrow stream failed: {}",
         message != nullptr ? message : std::generic_category().message(status));
  };
  if (stream.release == nullptr) fail(kBadUsage, "the Arrow stream has been read already");
  Owned<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema));
  ArrowTable table{ArrowField::of(schema), {}};
  table.columns = table.schema.columns();
  while (true) {
    Owned<ArrowArray> batch;
    check(stream.get_next(&stream, &batch));
    if (batch.release == nullptr) return table;
    table.rows += static_cast<std::uint64_t>(batch.length);
    if (batch.length != 0) table.batches.push_back(std::move(batch));
  }
}

Owned<ArrowArrayStream> make_arrow_stream(const std::vector<Member>& columns, NextChunk next) {
  const auto get_schema = [](ArrowArrayStream* own, ArrowSchema* out) {
    StreamState& state = StreamState::of(own);
    return state.guard([&] { state.schema.to_schema().move_to(*out); });
  };
  const auto get_next = [](ArrowArrayStream* own, ArrowArray* out) {
    StreamState& state = StreamState::of(own);
    return state.guard([&] {
      const std::shared_ptr<const ArrowChunk> chunk = state.next();
      (chunk ? to_arrow_array(chunk) : Owned<ArrowArray>()).move_to(*out);
    });
  };
  const auto release = [](ArrowArrayStream* own) {
    delete &StreamState::of(own);
    own->release = nullptr;
  };
  ArrowArrayStream stream{get_schema, get_next,
                          [](ArrowArrayStream* own) { return StreamState::of(own).error.c_str(); }, release,
                          new StreamState{ArrowField::of_table(columns), std::move(next)}};
  return Owned(stream);
}

}  // namespace faro::detail
