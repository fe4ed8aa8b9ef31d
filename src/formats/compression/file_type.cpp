#include "formats/compression/file_type.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/errors.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic;
  std::string_view what;
  std::string_view advice;
};

constexpr std::array kSignatures{
    Signature{"PK\x03\x04", "a zip archive, as an .xlsx file is", "unzip it, or save the sheet as CSV"},
    Signature{"7z\xbc\xaf\x27\x1c", "a 7z archive", "unpack it first"},
    Signature{"\xd0\xcf\x11\xe0", "an Office document, such as an .xls file", "save the sheet as CSV"},
    Signature{"PAR1\x15", "Parquet",
              "it is read only by SQL and by commands that have fields, from files, and with no text among them"},
    Signature{"\x02\x21\x4c\x18", "in lz4's legacy format", "pipe it through lz4 -dc"},
    Signature{"\x1f\x9d\x90", "compressed with compress", "pipe it through gzip -dc"},
};

InputCodec codec_named_by(std::string_view path) {
  constexpr std::array<std::pair<std::string_view, InputCodec>, 6> kSuffixes = {{{".gz", InputCodec::kGzip},
                                                                                 {".bgz", InputCodec::kGzip},
                                                                                 {".zst", InputCodec::kZstd},
                                                                                 {".xz", InputCodec::kXz},
                                                                                 {".bz2", InputCodec::kBzip2},
                                                                                 {".lz4", InputCodec::kLz4}}};
  const std::string extension = extension_of(path);
  for (const auto& [suffix, codec] : kSuffixes) {
    if (suffix == extension) return codec;
  }
  return InputCodec::kNone;
}

bool is_zstd(std::string_view start) {
  if (start.size() < sizeof(std::uint32_t)) return false;
  const auto number = load<std::uint32_t>(start.data());
  return number == ZSTD_MAGICNUMBER || (number & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/// Its first three bytes could be text, so the mark of a block, or of the end, must follow.
bool is_bzip2(std::string_view start) {
  return start.starts_with("BZh") && start.size() >= 10 &&
         (start.substr(4, 6) == "1AY&SY" || start.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
}

/// The oldest kind has no magic, but every header holds the sum of its bytes, in octal and ended by a NUL or a space.
bool is_tar(std::string_view start) {
  constexpr std::size_t kHeaderBytes = 512;
  constexpr std::size_t kSumOffset = 148;
  constexpr std::size_t kSumBytes = 8;
  if (start.size() < kHeaderBytes || start[kHeaderBytes - 1] != '\0') return false;
  unsigned sum = 0;
  for (std::size_t at = 0; at < kHeaderBytes; ++at) {
    sum += at - kSumOffset < kSumBytes ? unsigned{' '} : static_cast<unsigned char>(start[at]);
  }
  std::string_view digits = start.substr(kSumOffset, kSumBytes);
  digits.remove_prefix(std::min(digits.find_first_not_of(' '), digits.size()));
  unsigned stated = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), stated, 8);
  return stated == sum;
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

InputCodec codec_shown_by(std::string_view start) {
  if (start.starts_with("\x1f\x8b\x08")) return InputCodec::kGzip;
  if (start.starts_with("\xfd\x37zXZ\0"sv)) return InputCodec::kXz;
  if (start.starts_with("\x04\x22\x4d\x18")) return InputCodec::kLz4;
  if (is_bzip2(start)) return InputCodec::kBzip2;
  return is_zstd(start) ? InputCodec::kZstd : InputCodec::kNone;
}

bool is_bgzf(std::string_view start) {
  return start.size() >= kMagicBytes && start.starts_with("\x1f\x8b\x08\x04") && start.substr(12, 4) == "BC\x02\0"sv;
}

InputCodec codec_of(const Format& format, std::string_view path, std::string_view start) {
  return format.kind == Format::Kind::kFixed ? codec_named_by(path) : codec_shown_by(start);
}

std::string extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  std::string extension(dot != std::string_view::npos && path[dot] == '.' ? path.substr(dot) : "");
  for (char& letter : extension)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return extension;
}

std::string_view without_compression_suffix(std::string_view path) {
  return codec_named_by(path) == InputCodec::kNone ? path : path.substr(0, path.rfind('.'));
}

void require_readable(const Format& format, std::string_view start, std::string_view name) {
  if (format.kind == Format::Kind::kFixed) return;
  if (is_tar(start)) fail(kBadData, "{} is a tar archive: unpack it, and name the directory", name);
  if (!format.require_text) return;
  if (codec_shown_by(start) != InputCodec::kNone)
    fail(kBadData, "{} is compressed twice: decompress it once first", name);
  for (const Signature& signature : kSignatures) {
    if (start.starts_with(signature.magic)) fail(kBadData, "{} is {}: {}", name, signature.what, signature.advice);
  }
  const bool has_bom = start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");
  if (format.terminator != '\0' && format.separator != '\0' && !has_bom && is_bare_utf16(start)) {
    fail(kBadData, "{} is UTF-16 without a BOM: convert it with iconv -f UTF-16{} -t UTF-8", name,
         start[0] == '\0' ? "BE" : "LE");
  }
}

}  // namespace faro::detail
