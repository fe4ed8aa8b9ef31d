#include "report/page.hpp"

#include <cstddef>
#include <string_view>

#include "base/errors.hpp"
#include "report/digest.hpp"
#include "report/page_sources.hpp"

namespace faro::detail {
namespace {

/// A span is under 100 bytes of the page, and about 500 of memory while the page is made.
constexpr std::size_t kMostSpans = 20'000;

/// JSON has a `<` only inside a string, where an escape keeps it from ending the script element.
void write_data(const Json& data, const TextSink& out) {
  const std::string text = to_text(data);
  std::string_view rest = text;
  for (std::size_t next = 0; (next = rest.find('<')) != std::string_view::npos; rest.remove_prefix(next + 1)) {
    out(rest.substr(0, next));
    out("\\u003c");
  }
  out(rest);
}

}  // namespace

void write_page(const std::vector<RunDocument>& runs, const std::vector<Json>& benches, const TextSink& out) {
  std::string_view html = kPageHtml;
  const auto write_up_to = [&](std::string_view marker) {
    const std::size_t place = html.find(marker);
    ensure(place != std::string_view::npos, "the page has each of its markers");
    out(html.substr(0, place));
    html.remove_prefix(place + marker.size());
  };
  write_up_to("{{style}}");
  out(kPageStyle);

  Json data = {{"runs", Json::array()}, {"benches", benches}};
  for (const RunDocument& run : runs) data["runs"].push_back(digest(run, kMostSpans / runs.size()));
  write_up_to("{{data}}");
  write_data(data, out);

  write_up_to("{{scripts}}");
  for (const std::string_view script : kPageScripts) out(script);
  out(html);
}

}  // namespace faro::detail
