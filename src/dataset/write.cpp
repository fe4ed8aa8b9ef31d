#include "dataset/write.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/checksum.hpp"
#include "dataset/engine.hpp"
#include "dataset/formatted_source.hpp"
#include "dataset/pipeline.hpp"
#include "io/output.hpp"
#include "io/output_names.hpp"

namespace faro::detail {
namespace {

std::uint64_t fingerprint_of(const std::string& path, const WriteOptions& options) {
  const std::string choices = fmt::format("{} {} {} {} {} {}", options.parts, options.overwrite, options.is_last_use,
                                          options.terminator, static_cast<int>(options.compression), options.header);
  return checksum(checksum(0, options.extension), choices, path);
}

struct TextFraming {
  std::string terminator;
  /// With its line ending.
  std::string header;
};

TextFraming framing_of(const WriteOptions& options) {
  return {{options.terminator}, options.header.empty() ? "" : options.header + options.terminator};
}

TextFraming framing_of(const Schema& schema, const WriteOptions& options) {
  require_argument(options.terminator == WriteOptions{}.terminator, "write_records keeps the source's terminator");
  if (schema.format().kind == Format::Kind::kFixed) return {"", options.header};
  const char terminator = schema.format().terminator;
  const std::optional<std::string> header = options.header.empty() ? schema.head().header : options.header;
  return {{terminator}, header ? *header + (schema.head().has_crlf ? "\r" : "") + terminator : ""};
}

/// The extension of the format that all of `sources` share, as far as it is known before they are planned.
std::string common_extension(const std::vector<NodePtr>& sources) {
  std::optional<Format::Kind> common;
  for (const NodePtr& node : sources) {
    const auto* const source = dynamic_cast<const FormattedSource*>(node.get());
    if (source == nullptr || common.value_or(source->format_kind()) != source->format_kind()) return "";
    common = source->format_kind();
  }
  return common ? extension_for(*common) : "";
}

/// Collective. The least that the result has, where that is known before any shuffle: it is a source's records,
/// reordered.
std::optional<std::uint64_t> known_size(Engine& engine, Node& result) {
  // A checkpoint compares the steps in the order that they are prepared.
  if (engine.runtime().has_checkpoint()) return std::nullopt;
  for (const NodePtr& node : result.ancestry()) {
    if (const auto* const source = dynamic_cast<const FormattedSource*>(node.get())) {
      node->prepare(engine);
      return source->least_bytes();
    }
    if (!node->traits().keeps_records) break;
  }
  return std::nullopt;
}

std::string stage_name_of(const Node& prepared) {
  const auto* const named = dynamic_cast<const Pipeline*>(&prepared);
  return named != nullptr ? named->pipeline() + " > write" : "write";
}

WriteOptions with_extension(WriteOptions options, const std::string& derived) {
  if (options.extension.empty()) options.extension = derived;
  return options;
}

}  // namespace

void write(Engine& engine, Movable data, const std::string& path, const WriteOptions& options, bool like_source,
           const std::function<std::uint64_t(Task&, int, std::string_view, ByteWriter&)>& task) {
  const auto write_partition = [&](Task& running, int partition, std::string_view terminator, ByteWriter& out,
                                   const StartPart&) { return task(running, partition, terminator, out); };
  write(engine, std::move(data), path, options, {write_partition, like_source});
}

void write(Engine& engine, Movable data, const std::string& path, const WriteOptions& options,
           const PartitionWriter& writer) {
  const bool like_source = writer.is_like_source;
  engine.runtime().run_action("write", mix(fingerprint_of(path, options), data.node->fingerprint()), [&] {
    std::vector<NodePtr> sources = data.node->ancestry();
    std::erase_if(sources, [](const NodePtr& node) { return !node->is_source(); });
    if (!writer.make_envelope && is_named_for_parquet(options.extension))
      fail(kBadUsage, "faro does not write text under the extension {}", options.extension);
    Output output(engine.runtime(), engine.receipts(), path,
                  with_extension(options, like_source ? common_extension(sources) : ""));
    if (output.has_replaced_input()) return;
    const auto check_inputs = [&] {
      for (const NodePtr& source : sources) source->check_input();
    };
    if (const std::optional<std::uint64_t> size_bytes = known_size(engine, *data.node))
      output.expect_bytes(*size_bytes);
    if (writer.prepare) writer.prepare();
    const Layout& planned = data.node->prepare(engine, std::max(options.parts, 1));
    // One task writes a whole part, so it must be able to compute every partition in it.
    const bool regroups = options.parts != 0 && options.parts < planned.count();
    const auto is_bound = [](const Partition& partition) { return partition.placement.pinned; };
    if (regroups && std::ranges::any_of(*planned.partitions, is_bound)) data.node = data.unpin();
    const Layout& layout = data.node->prepare(engine);

    const Schema* const schema = like_source ? engine.schemas().find(layout.schema) : nullptr;
    const TextFraming framing = schema != nullptr ? framing_of(*schema, options) : framing_of(options);
    const WriteOptions named = with_extension(options, schema != nullptr ? extension_for(schema->format().kind) : "");
    require_writable_name(path, named);
    const auto write_partition = [&](TaskContext& context, int partition, ByteWriter& out,
                                     const StartPart& start_part) {
      Task running{context, &engine.schemas()};
      context.metrics.records_out += writer.write(running, partition, framing.terminator, out, start_part);
    };
    std::function<void(int)> release_before;
    if (options.is_last_use) release_before = [&](int end) { data.node->release_before(end); };
    try {
      output.write_and_commit(
          {layout.count(), layout.size_bytes(), placements_of(layout), write_partition,
           engine.schemas().comments(options.comments_of ? RecordAccess::schema_id(*options.comments_of)
                                     : like_source       ? layout.schema
                                                         : 0),
           framing.header, check_inputs, release_before, stage_name_of(*data.node), writer.make_envelope,
           writer.starts_own_parts},
          named.extension);
    } catch (...) {
      // The files that have gone would otherwise pass for damage.
      if (release_before) release_before(Node::kEveryPartition);
      throw;
    }
    if (release_before) release_before(Node::kEveryPartition);
  });
}

}  // namespace faro::detail
