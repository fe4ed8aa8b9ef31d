#include "io/output_names.hpp"

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "formats/compression/encoder.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {
namespace {

constexpr const char* kOtherCompressions = "*.@(xz|bz2|lz4|zip|lz|lzma|lzo|br|snappy)";
constexpr const char* kOtherFormats =
    "*.@(orc|avro|arrow|arrows|feather|xls|xlsx|xlsm|xlsb|ods|docx|pdf|tar|tgz|tbz|tbz2|txz|tzst|"
    "7z|rar|bam|cram|bcf|h5|hdf5|npy|npz|pkl|pickle|rds|sqlite|sqlite3|duckdb)";

std::string folded_name(std::string_view path) {
  std::string name(path.substr(0, path.find_last_not_of('/') + 1));
  std::ranges::transform(name, name.begin(), [](unsigned char byte) { return static_cast<char>(std::tolower(byte)); });
  return name;
}

/// In lower case, and without the ending of a compression that faro writes.
std::string format_name(std::string_view path) {
  std::string name = folded_name(path);
  if (compression_named_by(name) != Compression::kNone) name.erase(name.rfind('.'));
  return name;
}

void require_known_format(const std::string& path, Compression compression) {
  const std::string name = format_name(path);
  if (name_matches(name, kOtherCompressions) && compression != Compression::kNone) {
    fail(kBadUsage, "{} is named for a compression that faro does not write: use .gz or .zst, or --compress none",
         path);
  }
  if (name_matches(name, kOtherFormats)) {
    fail(
        kBadUsage,
        "{} is named for a format that faro does not write ({}): write text under a name such as .csv, .jsonl or .txt, "
        "with .gz or .zst to compress it, and convert that",
        path, name.substr(name.rfind('.')));
  }
}

}  // namespace

std::string extension_for(Format::Kind kind) {
  if (kind == Format::Kind::kCsv) return ".csv";
  return kind == Format::Kind::kJsonl ? ".jsonl" : "";
}

bool is_named_for_parquet(std::string_view path) { return name_matches(folded_name(path), "*.@(parquet|parq|pq)"); }

Compression compression_for_name(std::string_view path) { return compression_named_by(folded_name(path)); }

void require_writable_name(const std::string& path, const WriteOptions& options) {
  const std::string& extension = options.extension;
  if (!extension.empty() && !name_matches(extension, ".+([!/])")) {
    fail(kBadUsage, "bad argument: the extension '{}' must be a dot and a name without /", extension);
  }
  if (options.compression == Compression::kSnappy) fail(kBadUsage, "only Parquet is compressed with Snappy");
  if (extension != kParquetExtension && is_named_for_parquet(format_name(path)))
    fail(kBadUsage, "{} is named for Parquet, and this result is text: only a table is written as Parquet", path);
  require_known_format(path, options.compression);
  require_known_format(extension, options.compression);

  const std::string name = format_name(path);
  const bool is_csv_as_json = extension == ".csv" && name_matches(name, "*.@(json|jsonl|ndjson)");
  const bool is_json_as_csv = extension == ".jsonl" && name_matches(name, "*.@(csv|tsv)");
  if (is_csv_as_json || is_json_as_csv) {
    fail(kBadUsage,
         "{} is named for another format than the records' {}, and faro does not convert without --to: give that, or "
         "end the name in {}",
         path, is_csv_as_json ? "CSV" : "JSONL", extension);
  }
}

}  // namespace faro::detail
