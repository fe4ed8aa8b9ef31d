#include "cli/corpus_command.hpp"

#include "base/paths.hpp"

namespace faro::tool {
namespace {

/// `option` names the key in messages.
detail::TextCorpus texts_of(Input& input, const std::optional<std::string>& key, std::string_view option) {
  if (input.kind() == Format::Kind::kFixed) refuse("records of --fixed have no text");
  if (!key && input.kind() != Format::Kind::kLines)
    refuse("give {} to name the field of {} that has the text", option, input.name());
  return {input.source(), key ? std::optional(input.field(*key)) : std::nullopt};
}

detail::ParquetCorpus texts_of(detail::TableJobSource table, const std::optional<std::string>& key,
                               std::string_view option) {
  if (!key) refuse("give {} to name the column of {} that has the text", option, name_of_inputs(table.paths));
  return {std::move(table), *key};
}

}  // namespace

Options CorpusCommand::corpus_options(const Options& own) {
  const auto set_key = [this](std::string_view field) {
    if (std::exchange(key_, field)) refuse("only one field can have the text");
  };
  return Options{{'k', "key", "FIELD", "the field that has the text (default for plain lines: the line)", set_key}} +
         own +
         Options{{0, "removed", "PATH", "write the records that are left out, too", sets_output(outputs_.removed)},
                 format_.null_option()} +
         format_.options() + Options{skip_bad_option(bad_records_)};
}

std::function<void(std::string_view)> CorpusCommand::sets_output(std::optional<detail::JobOptions>& output) {
  return [&output](std::string_view path) { output.emplace().path = path; };
}

void CorpusCommand::reserve_other_outputs(const Context& context, std::vector<std::string> taken,
                                          std::optional<Format::Kind> records) {
  std::erase(taken, "-");
  taken.push_back(output());
  for (std::optional<detail::JobOptions>* other : {&outputs_.clusters, &outputs_.removed}) {
    if (!other->has_value()) continue;
    detail::JobOptions& options = other->value();
    for (const std::string& path : taken) {
      if (detail::are_nested(options.path, path))
        refuse("{} cannot be written, since it overlaps {}", options.path, path);
    }
    taken.push_back(options.path);
    options.write.overwrite = write_options().overwrite;
    if (other == &outputs_.removed) {
      const bool names_format = Format::named_by(options.path) || options.writes_columns();
      if (!names_format) options.write.format = write_options().format;
      options.select = job_options().select;
    }
    // It is claimed again when its turn comes.
    static_cast<void>(detail::reserve_output(context, options, other == &outputs_.removed ? records : std::nullopt));
  }
}

detail::CorpusSource CorpusCommand::open_corpus(const Context& context, const std::vector<std::string>& operands,
                                                const std::string& merit, std::vector<std::string> other_inputs) {
  other_inputs.insert(other_inputs.end(), operands.begin(), operands.end());
  if (auto table = parquet_input(context, operands, format_)) {
    reserve_other_outputs(context, std::move(other_inputs), std::nullopt);
    return texts_of(std::move(*table), key_, "-k");
  }
  const bool has_fields = key_ || !merit.empty();
  // Without -k, the name of a file may still show that its lines are not plain text.
  Input input =
      open_input(context, operands, format_, has_fields ? FormatOptions::Plain::kTable : FormatOptions::Plain::kLines,
                 {key_.value_or("any name"), merit}, bad_records_);
  reserve_other_outputs(context, std::move(other_inputs), input.kind());
  format_ = input.options();
  detail::TextCorpus corpus = texts_of(input, key_, "-k");
  if (!merit.empty()) corpus.merit = input.field(merit);
  return corpus;
}

detail::CorpusSource CorpusCommand::open_reference(const Context& context, const std::vector<std::string>& paths,
                                                   std::string_view extension, const std::optional<std::string>& key) {
  constexpr std::string_view kOption = "--against-key";
  if (detail::TableJobSource table{context, paths}; table.is_parquet())
    return texts_of(std::move(table), key ? key : key_, kOption);
  const bool is_named = context.format_named_by(paths).has_value();
  const bool is_plain = !is_named && ((!key && !key_) || extension == ".txt");
  const std::optional<std::string> field = is_plain ? std::nullopt : key ? key : key_;
  Input input(context, paths, name_of_inputs(paths), is_named || is_plain ? FormatOptions() : format_,
              is_plain ? FormatOptions::Plain::kLines : FormatOptions::Plain::kTable, {"any name"}, bad_records_);
  return texts_of(input, field, kOption);
}

}  // namespace faro::tool
