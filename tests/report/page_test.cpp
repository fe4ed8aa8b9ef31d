// The page, as headless Chromium shows it.
#include "report/page.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <list>
#include <string>
#include <vector>

#include "report/simulated_run.hpp"
#include "support/shell.hpp"

namespace faro::test {
namespace {

using detail::Json;
using detail::TaskReport;
using testing::HasSubstr;
using testing::Not;

class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (shell(directory_, "command -v chromium").status != 0) GTEST_SKIP() << "chromium is not on the PATH";
  }

  /// The value of a JavaScript function's `body`, once the page has been drawn. It has `all(selector)` and `text`.
  Json evaluate(const std::string& page, const std::string& body) const {
    directory_.write("page.html", page + R"(<script>
      const all = (selector) => [...document.querySelectorAll(selector)];
      const text = document.getElementById('view').innerText;
      document.body.textContent = encodeURIComponent(JSON.stringify((() => {)" +
                                      body + "})()));</script>");
    const ShellResult result =
        shell(directory_,
              fmt::format("HOME=$PWD chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
                          "--disable-background-networking --disable-component-update --user-data-dir=profile {} "
                          "--enable-logging=stderr --window-size=1200,900 --dump-dom page.html >dom && "
                          R"sh(printf %b "$(sed -n 's/.*<body>\([^<]*\)<.*/\1/p' dom | sed 's/%/\\x/g')")sh",
                          geteuid() == 0 ? "--no-sandbox" : ""));
    EXPECT_THAT(result.err, Not(HasSubstr(":CONSOLE")));
    EXPECT_THAT(result.out, Not(testing::ContainsRegex("NaN|undefined|Infinity")));
    return Json::parse(result.out);
  }

  static std::string page_of(const std::vector<detail::RunDocument>& runs, const std::vector<Json>& benches = {}) {
    return text_from([&](const detail::TextSink& out) { write_page(runs, benches, out); });
  }

  const TemporaryDirectory directory_;
};

TEST_F(Page, ShowsMetricsOfVersionOne) {
  const std::string page =
      shell_output(directory_, "faro report '" FARO_SOURCE_DIRECTORY "/tests/report/metrics_v1.json'");
  EXPECT_EQ(evaluate(page, "return all('h2').map((heading) => heading.textContent);"),
            Json({"Stages", "Timeline", "Partition sizes", "Traffic", "Memory", "Inputs", "Settings"}));
}

TEST_F(Page, ShowsNamesAsTextEvenForAnEmptyJob) {
  directory_.write("<!--<script>", "");
  directory_.write("a</script><img src=x onerror=alert(1)>{{data}}\xFF", "");
  shell_output(directory_, "faro sort '<!--<script>' a*/* --report run.html");
  const Json seen = evaluate(directory_.read("run.html"), "return {text, images: all('img').length};");
  EXPECT_THAT(seen["text"], HasSubstr("<!--<script>"));
  EXPECT_THAT(seen["text"], HasSubstr("a</script><img src=x onerror=alert(1)>{{data}}\uFFFD"));
  EXPECT_EQ(seen["images"], 0);
}

TEST_F(Page, OpensWithWhatBoundedTheJob) {
  std::list<SimulatedRun> jobs;
  Json expected;
  const auto add = [&](const std::string& bound, int tasks, const SimulatedRun::Change& change) {
    jobs.emplace_back(8).run_stage("map", 8);
    jobs.back().run_stage("write", tasks, change);
    expected.push_back("Bounded by " + bound);
  };
  add("computing", 64, nullptr);
  add("skew in stage 1 (write)", 64, [](TaskReport& task) {
    task.run_ns *= task.id.partition == 40 ? 20 : 1;
    task.metrics.remote_bytes_read *= task.id.partition == 40 ? 20 : 1;
  });
  add("a straggler in stage 1 (write)", 8, [](TaskReport& task) { task.run_ns *= task.id.partition == 2 ? 3 : 1; });
  const auto slow_rank = [](TaskReport& task) { task.run_ns *= task.rank == 5 ? 4 : 1; };
  add("a slow rank on node001", 8, slow_rank);
  jobs.back().run_stage("write", 8, slow_rank);
  add("spills to disk", 64, [](TaskReport& task) { task.metrics.spills = 2; });
  add("waiting for shuffle blocks", 64, [](TaskReport& task) { task.metrics.fetch_wait_ns = task.run_ns / 2; });
  add("waiting for disks or other processes", 64, [](TaskReport& task) { task.profile.cpu_ns = task.run_ns / 2; });
  add("too many threads", 64, [](TaskReport& task) { task.profile.cpu_ns = task.run_ns / 2; });
  jobs.back().cluster.ranks.front().host_cores = 1;
  add("too few threads", 64, nullptr);
  jobs.back().cluster.ranks.front().host_cores = 32;
  add("too few tasks in stage 1 (write)", 2, nullptr);
  add("repeated work", 64, [](TaskReport& task) { fail_if(task.id.partition % 2 == 0, task); });

  std::vector<detail::RunDocument> runs;
  for (const SimulatedRun& job : jobs) runs.push_back(job.document());
  EXPECT_EQ(evaluate(page_of(runs), "return all('nav button').map((tab) => (tab.click(), all('h1')[0].textContent));"),
            expected);
}

TEST_F(Page, StaysSmallAndReadableAtAThousandRanks) {
  SimulatedRun job(1000);
  job.run_stage("map", 50'000);
  job.run_stage("write", 50'000, [](TaskReport& task) {
    task.run_ns *= task.id.partition == 31'337 ? 80 : 1;
    task.metrics.remote_bytes_read *= task.id.partition == 31'337 ? 80 : 1;
  });
  EXPECT_EQ(job.metrics.details().omitted_tasks, 0U);
  const std::string page = page_of({job.document()});
  EXPECT_LT(page.size(), 5'000'000U);

  const Json seen = evaluate(page, R"(
      const [canvas] = all('canvas');
      const {left, top} = canvas.getBoundingClientRect();
      canvas.dispatchEvent(new PointerEvent('pointermove', {clientX: left + 200, clientY: top + 100}));
      const {scrollWidth, scrollHeight} = document.documentElement;
      return {text, tip: all('#tip')[0].textContent, scrollHeight, overflows: scrollWidth > innerWidth};)");
  EXPECT_THAT(seen["text"], HasSubstr("Partition 31337 holds"));
  EXPECT_THAT(seen["tip"], testing::ContainsRegex(R"(stage 0 \(map\): [0-9]+ tasks.rank 19[0-9] on node04)"));
  EXPECT_LT(seen["scrollHeight"], 3500);
  EXPECT_EQ(seen["overflows"], false);
}

TEST_F(Page, NeverPresentsSharedCoresOrWrongResultsAsScaling) {
  const auto bench = [](const char* scaling, int ranks, int seconds, bool verified = true) {
    const Json result = {{"workload", "sort"},
                         {"input_bytes", 1 << 30},
                         {"elapsed_ns", seconds * 1e9},
                         {"verified", verified},
                         {"phases", Json::array()}};
    return Json{{"faro_version", "1"},
                {"started", ""},
                {"scaling", scaling},
                {"ranks", ranks},
                {"threads", "1"},
                {"size_bytes", scaling == std::string("weak") ? ranks * 1000 : 1000},
                {"cores_used", std::min(ranks, 4)},
                {"oversubscribed", ranks > 4},
                {"hardware", {{"cpu", "Z80"}, {"machines", 1}, {"cores", 4}, {"memory_bytes", 65536}}},
                {"results", Json::array({result})}};
  };
  const std::string page =
      page_of({}, {bench("strong", 1, 12), bench("strong", 1, 11), bench("strong", 1, 90), bench("strong", 2, 1, false),
                   bench("strong", 4, 4), bench("strong", 8, 1), bench("weak", 1, 8), bench("weak", 2, 10)});
  const Json seen = evaluate(page, R"(
      const rows = all('tr:has(td)').map(({cells}) => [1, 7, 8].map((index) => cells[index].textContent).join(' '));
      return {rows, points: all('.point').length};)");
  EXPECT_EQ(seen["rows"], Json({"1 1.00× 100%", "2 wrong result –", "4 3.00× 75%", "8 more ranks than cores –",
                                "1 1.00× 100%", "2 1.60× 80%"}));
  EXPECT_EQ(seen["points"], 2 * 4);
}

}  // namespace
}  // namespace faro::test
