#include <string>

#include "faro/format.hpp"
#include "formats/compression/file_type.hpp"

namespace faro {

std::optional<Format> Format::named_by(std::string_view path) {
  const std::string extension = detail::extension_of(detail::without_compression_suffix(path));
  if (extension == ".csv") return csv();
  if (extension == ".psv") return csv('|');
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") return jsonl();
  if (extension != ".tsv" && extension != ".tab") return std::nullopt;
  Format format = table();
  format.header = true;
  return format;
}

}  // namespace faro
