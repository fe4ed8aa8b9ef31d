// The view of one run.

/** Adds what the views and the rules share to a run as digest.cpp gives it. */
function prepareRun(saved) {
  const ranks = saved.ranks.map((rank, number) => ({...rank, number}));
  const stages = saved.stages.map((stage, index) => ({
    ...stage,
    title: `stage ${stage.id} (${stage.name})`,
    colour: PALETTE[index % PALETTE.length],
    wall_ns: stage.end_ns - stage.start_ns,
    read_bytes: Math.max(stage.totals.input_bytes, stage.totals.local_bytes_read + stage.totals.remote_bytes_read),
  }));
  const stageById = new Map(stages.map((stage) => [stage.id, stage]));
  const spans = saved.spans.map(
      ([id, partition, attempt, failed, rank, thread, count, start, end, run, wait, read, written, spills]) =>
        ({stage: stageById.get(id), partition, attempt, failed, rank, first_rank: rank - rank % saved.ranks_per_span,
          thread, count, start_ns: 1000 * start, end_ns: 1000 * end, run_ns: 1000 * run, fetch_wait_ns: 1000 * wait,
          read_bytes: read, written_bytes: written, spills}));
  const hosts = groupBy(ranks, (rank) => rank.host).map((own) =>
    ({name: own[0].host, cores: own[0].host_cores, threads: sum(own, (rank) => rank.threads)}));
  const off_core_ns = Math.max(saved.task_ns - saved.cpu_ns, 0);
  // The totals include what resumed tasks waited in an earlier run.
  const fetch_wait_ns = Math.min(saved.totals.fetch_wait_ns, off_core_ns);
  return {...saved, ranks, stages, stageById, spans, hosts, fetch_wait_ns, blocked_ns: off_core_ns - fetch_wait_ns,
          threads: sum(hosts, (host) => host.threads)};
}

/** As it would be typed. */
function commandOf(run) {
  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return run.command.map(quoted).join(' ') || run.inputs.map((input) => input.name).join(', ') || 'a job';
}

function summaryCard(run) {
  const {totals} = run;
  const figure = (value, meaning) => html('div', {}, html('b', {}, value), html('span', {}, meaning));
  const all_ns = Math.max(run.threads * run.elapsed_ns, run.task_ns);
  const part = (name, amount, colour) => ({name: `${name} ${percent(ratio(amount, all_ns))}`, amount, colour});
  const parts = [part('computing', run.cpu_ns, 'var(--soft)'),
                 part('waiting for blocks', run.fetch_wait_ns, 'var(--wait)'),
                 part('waiting for disks, pipes or a core', run.blocked_ns, 'var(--blocked)'),
                 part('idle', all_ns - run.task_ns, 'var(--line)')];
  return html('div', {class: 'card summary'},
      html('div', {class: 'figures'},
           figure(duration(run.elapsed_ns), 'elapsed'),
           figure(bytes(totals.input_bytes), `read, at ${rate(totals.input_bytes, run.elapsed_ns)}`),
           figure(bytes(totals.shuffle_bytes_written), 'shuffled'),
           figure(count(totals.records_out), `records out, ${count(totals.records_in)} in` +
                      (totals.records_skipped > 0 ? `, ${count(totals.records_skipped)} skipped` : '')),
           figure(count(totals.tasks),
                  ['tasks', totals.resumed_tasks > 0 && `, ${count(totals.resumed_tasks)} resumed`]),
           figure(plural(run.ranks.length, 'rank'),
                  `${plural(run.threads, 'thread')} on ${plural(run.hosts.length, 'host')}`)),
      stackedBar(parts), legend(parts));
}

function findingsCard(findings) {
  const row = (finding) => html('div', {class: 'finding'},
      html('b', {tip: 'An estimate of the elapsed time at stake'}, `≈ ${duration(finding.lost_ns)}`),
      html('div', {}, html('h3', {}, finding.title), html('p', {class: 'soft'}, finding.evidence),
           html('p', {}, finding.advice)));
  return findings.length > 0 && card(findings.map(row));
}

function inputsSection(run) {
  const rows = run.inputs.map((input) => [code(input.name), bytes(input.size_bytes)]);
  if (run.omitted.inputs > 0) rows.push([`and ${count(run.omitted.inputs)} more`, '']);
  return section('Inputs', rows.length > 0 ? 'Compressed files count at their decoded size.' : 'No file was read.',
                 rows.length > 0 && scrollingCard(table(['File', 'Size'], rows)));
}

function settingsSection(run) {
  const settings = Object.entries(run.settings);
  const rows = (changed) => settings.filter(([, setting]) => (setting.value !== setting.default) === changed)
      .map(([name, setting]) => [code(name), code(setting.value)]);
  return section('Settings', `As given to faro ${run.faro_version}.`,
                 card(table(['Setting', 'Value'], rows(true)),
                      html('details', {}, html('summary', {}, `${rows(false).length} at their defaults`),
                           table([], rows(false)))));
}

function runView(saved) {
  const run = prepareRun(saved);
  const {bound, others} = diagnose(run);
  const stake = bound.lost_ns ? ` About ${duration(bound.lost_ns)} of ${duration(run.elapsed_ns)} is at stake.` : '';
  return [
    masthead(commandOf(run), run.started),
    html('h1', {}, `Bounded by ${bound.title[0].toLowerCase()}${bound.title.slice(1)}`),
    html('p', {class: 'lead soft'}, bound.evidence, stake),
    html('p', {class: 'lead'}, bound.advice),
    summaryCard(run),
    findingsCard(others),
    run.stages.length > 0 && [stagesSection(run), timelineSection(run), sizesSection(run)],
    html('div', {class: 'columns'}, trafficSection(run), memorySection(run)),
    html('div', {class: 'columns'}, inputsSection(run), settingsSection(run)),
  ];
}
