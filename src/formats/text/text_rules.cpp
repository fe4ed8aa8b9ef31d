#include "formats/text/text_rules.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic;
  std::string_view what;
  std::string_view advice;
};

constexpr std::string_view kConvertUtf16 = "save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8";
constexpr std::array kSignatures{
    Signature{"\xff\xfe\0\0"sv, "UTF-32", "convert it with iconv -f UTF-32 -t UTF-8"},
    Signature{"\0\0\xfe\xff"sv, "UTF-32", "convert it with iconv -f UTF-32 -t UTF-8"},
    Signature{"\xff\xfe", "UTF-16", kConvertUtf16},
    Signature{"\xfe\xff", "UTF-16", kConvertUtf16},
    Signature{"\xfd\x37zXZ\0"sv, "compressed with xz", "faro reads gzip and zstd, so pipe it through xz -dc"},
    Signature{"\x04\x22\x4d\x18", "compressed with lz4", "faro reads gzip and zstd, so pipe it through lz4 -dc"},
    Signature{"PK\x03\x04", "a zip archive, as an .xlsx file is", "unzip it, or save the sheet as CSV"},
    Signature{"7z\xbc\xaf\x27\x1c", "a 7z archive", "unpack it first"},
    Signature{"\xd0\xcf\x11\xe0", "an Office document, such as an .xls file", "save the sheet as CSV"},
    Signature{"PAR1\x15", "Parquet", "export it as CSV or JSONL"},
    Signature{"\x1f\x8b\x08", "compressed twice", "pipe it through gzip -dc"},
};

/// Its first three bytes could be text, so the mark of a block, or of the end, must follow.
bool is_bzip2(std::string_view start) {
  return start.starts_with("BZh") && start.size() >= 10 &&
         (start.substr(4, 6) == "1AY&SY" || start.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
}

/// Without a BOM, ASCII in UTF-16 shows as a NUL in every other byte.
bool is_bare_utf16(std::string_view start) {
  constexpr std::size_t kLooked = 8;
  if (start.size() < kLooked) return false;
  for (std::size_t at = 1; at < kLooked; ++at) {
    if ((start[at] == '\0') == (start[at - 1] == '\0')) return false;
  }
  return true;
}

}  // namespace

void check_format(const Format& format) {
  using Kind = Format::Kind;
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) fail(kBadUsage, "bad format: {}", rule);
  };
  if (format.kind == Kind::kFixed) {
    require(format.record_bytes != 0, "a fixed-width record has at least one byte");
    require(!format.header && format.comment.empty() && format.skip_lines == 0,
            "fixed-width records have no header, comments or lines to skip");
  }
  require(format.kind != Kind::kJsonl || !format.header, "JSONL has no header");
  require(format.kind != Kind::kCsv || (format.separator != '"' && format.separator != format.terminator),
          "the separator of CSV is neither a quote nor the end of a line");
  require(format.comment.find(format.terminator) == std::string::npos, "the prefix of a comment lies within one line");
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  const auto continues_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; };
  while (size != 0 && size < text.size() && continues_character(text[size])) --size;
  std::string shown = "'";
  for (const char byte : text.substr(0, size)) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= ' ' && code != 0x7F) {
      shown += byte;
    } else {
      shown += byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : fmt::format("\\x{:02x}", code);
    }
  }
  return shown + (size < text.size() ? "...'" : "'");
}

std::string separator_hint(const Format& format, std::string_view line) {
  if (line.starts_with("{\"")) return "; if it is JSON, give --jsonl";
  for (const char separator : "\t;,| "sv) {
    if (separator == format.separator || line.find(separator) == std::string_view::npos) continue;
    const std::string shown = excerpt({&separator, 1});
    const bool wants_csv = separator == ',' && format.kind != Format::Kind::kCsv;
    return fmt::format("; if its fields are separated by {}, give {}-t {}", shown, wants_csv ? "--csv or " : "", shown);
  }
  return "";
}

void require_text(const Format& format, std::string_view start, std::string_view name) {
  if (!format.require_text) return;
  for (const Signature& signature : kSignatures) {
    if (start.starts_with(signature.magic)) fail(kBadData, "{} is {}: {}", name, signature.what, signature.advice);
  }
  if (is_bzip2(start))
    fail(kBadData, "{} is compressed with bzip2: faro reads gzip and zstd, so pipe it through bzip2 -dc", name);
  if (format.terminator != '\0' && format.separator != '\0' && is_bare_utf16(start)) {
    fail(kBadData, "{} is UTF-16: {}", name, kConvertUtf16);
  }
}

}  // namespace faro::detail
