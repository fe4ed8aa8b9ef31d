// What held a run back. Each rule gives findings with a `title`, the `evidence`, the `advice`, and `lost_ns`: an
// estimate of the elapsed time that is at stake, by which they are ranked. docs/reports.md lists the rules.

/** A finding is shown from this share of the elapsed time, and heads the page from the next. */
const WORTH_SHOWING = 0.05;
const WORTH_A_HEADLINE = 0.2;
/** A task is out of line at this many times the median, and a rank at the next. */
const OUTLYING_TASK = 2.5;
const OUTLYING_RANK = 1.5;
const TASKS_TO_JUDGE_A_RANK = 10;

/** How much sooner a stage would have ended with its work spread evenly over all threads. */
const imbalance = (run, stage) => Math.max(stage.wall_ns - stage.task_ns / run.threads, 0);
const delayBy = (run, stage, task) => clamp(task.run_ns - stage.spread.median_ns, 0, imbalance(run, stage));
const readsInput = (stage) => stage.parents.length === 0 || stage.totals.input_bytes > 0;
const hostOf = (run, rank) => run.ranks[rank].host;

const isSkewed = ({spread}) => spread && spread.largest.read_bytes > OUTLYING_TASK * spread.median_bytes;

function skew(run) {
  return run.stages.filter((stage) => isSkewed(stage) && stage.name !== 'append').map((stage) => {
    const {largest, median_bytes, median_ns} = stage.spread;
    return {
      title: `Skew in ${stage.title}`,
      lost_ns: delayBy(run, stage, largest),
      evidence: `Partition ${largest.partition} holds ${bytes(largest.read_bytes)} and took ` +
          `${duration(largest.run_ns)}; the median one holds ${bytes(median_bytes)} and took ${duration(median_ns)}.`,
      advice: readsInput(stage) ?
          ['Make the pieces of input more even: split the largest file, or lower ', code('input.split_size'), '.'] :
          ['A few keys hold much of the data, and one task gets all of a key here. Filter out placeholder keys, group by ' +
           'a finer key, or if several large keys share the partition, raise ', code('shuffle.partitions'), '.'],
    };
  });
}

/**
 * A task's pace is its time against what the same share of its stage's bytes, or else of its tasks, took on average.
 * A rank's is the lower median of its tasks', so that one long task does not make it slow.
 */
function paceOfRanks(run) {
  const expected = (span) => {
    const {stage} = span;
    const share = stage.read_bytes > 0 ? span.read_bytes / stage.read_bytes : ratio(span.count, stage.totals.tasks);
    return share * stage.task_ns;
  };
  const spans = run.spans.filter((span) => !span.failed && !isSkewed(span.stage));
  return groupBy(spans, (span) => span.first_rank)
      .filter((own) => sum(own, (span) => span.count) >= 2)
      .map((own) => {
        const paces = own.map((span) => ratio(span.run_ns, expected(span))).sort((a, b) => a - b);
        return {rank: own[0].first_rank, pace: paces[(own.length - 1) >> 1], tasks: sum(own, (span) => span.count),
                run_ns: sum(own, (span) => span.run_ns)};
      });
}

/** Stragglers on a slow rank are put down to the rank. */
function slowRanksAndStragglers(run) {
  const stragglers = run.stages
      .filter(({spread}) => spread && spread.longest.run_ns > OUTLYING_TASK * spread.median_ns &&
                  spread.longest.read_bytes <= OUTLYING_TASK * spread.median_bytes)
      .map((stage) => {
        const task = stage.spread.longest;
        return {
          rank: task.rank - task.rank % run.ranks_per_span,
          title: `A straggler in ${stage.title}`,
          lost_ns: delayBy(run, stage, task),
          evidence: `Task ${task.partition} took ${duration(task.run_ns)} on ${hostOf(run, task.rank)}, against a ` +
              `median of ${duration(stage.spread.median_ns)}, without reading much more than the others.`,
          advice: 'If it is the same task in every run, its records cost more, as when a join multiplies a key. ' +
              'If not, look at the host.',
        };
      });
  const paces = paceOfRanks(run);
  if (paces.length < 2) return stragglers;
  const slowest = best(paces, (rank) => rank.pace);
  const factor = ratio(slowest.pace, median(paces.filter((rank) => rank !== slowest).map((rank) => rank.pace)));
  if (factor < OUTLYING_RANK) return stragglers;
  const own = stragglers.filter((finding) => finding.rank === slowest.rank);
  return [{
    title: `A slow rank on ${hostOf(run, slowest.rank)}`,
    lost_ns: Math.max(slowest.run_ns * (1 - 1 / factor) / run.threads, sum(own, (finding) => finding.lost_ns)),
    // Among a thousand ranks a sick one costs little, and is still worth knowing of.
    alwaysShown: slowest.tasks >= TASKS_TO_JUDGE_A_RANK,
    evidence: `For the same amount of data, ${rankRange(run, slowest.rank, run.ranks_per_span)} took ` +
        `${brief(factor)} times as long as the median rank.`,
    advice: ['Look for other work, a slow disk or a bad binding on that host, or leave it out with ',
             code(`sbatch --exclude=${hostOf(run, slowest.rank)}`), '.'],
  }, ...stragglers.filter((finding) => !own.includes(finding))];
}

function spills(run) {
  const spilled = run.spans.filter((span) => span.spills > 0);
  if (spilled.length === 0) return [];
  const tasks = sum(spilled, (span) => Math.min(span.count, span.spills));
  const cap = run.ranks[0].memory_cap_bytes * (1 + sum(spilled, (span) => span.spills) / tasks);
  const forced = (run.settings['shuffle.spill.force_records']?.value ?? 'auto') !== 'auto';
  return [{
    title: 'Spills to disk',
    // Spilling is not timed by itself. A task that spills handles its data three times, where twice would do.
    lost_ns: sum(spilled, (span) => span.run_ns) / 3 / run.threads,
    alwaysShown: true,
    evidence: `${plural(tasks, 'task')} ran out of memory and wrote ${bytes(run.totals.disk_bytes_spilled)} to ` +
        `scratch, in ${plural(run.totals.spills, 'spill')}.`,
    advice: forced ? ['Unset ', code('shuffle.spill.force_records'), ', which forces them.'] :
                     ['Try ', code(`--memory ${Math.ceil(cap / 2 ** 20)}M`), ', or fewer ', code('--threads'),
                      ' so that each has a larger share.'],
  }];
}

function fetchWait(run) {
  const {fetch_wait_ns, totals: {remote_bytes_read}} = run;
  const compressed = run.settings['shuffle.compress']?.value === 'zstd';
  return [{
    title: 'Waiting for shuffle blocks',
    lost_ns: fetch_wait_ns / run.threads,
    evidence: `Tasks spent ${percent(ratio(fetch_wait_ns, run.task_ns))} of their time waiting for ` +
        `${bytes(remote_bytes_read)} from other ranks.`,
    advice: run.hosts.length === 1 ?
        ['All ranks are on one host, where one rank with more ', code('--threads'), ' sends nothing.'] :
        ['The network or the senders’ disks set the pace. Check that MPI uses the fast interconnect, and try ',
         code(compressed ? '--set shuffle.fetch.max_bytes=96M' : '--set shuffle.compress=zstd'), '.'],
  }];
}

function offProcessor(run) {
  const crowded = run.hosts.filter((host) => host.threads > host.cores);
  // Only as much as the threads beyond the cores can explain.
  const excess = sum(crowded, (host) => host.threads - host.cores) / run.threads;
  const queued_ns = Math.min(run.blocked_ns, excess * run.task_ns);
  const blocked_ns = run.blocked_ns - queued_ns;
  return [...crowded.slice(0, 1).map((host) => ({
    title: 'Too many threads',
    lost_ns: queued_ns / run.threads,
    evidence: `${host.name} ran ${plural(host.threads, 'task thread')} on ${plural(host.cores, 'core')}, so they ` +
        'took turns.',
    advice: ['Ask for more cores, start fewer ranks on each host, or lower ', code('--threads'), '.'],
  })), {
    title: 'Waiting for disks or other processes',
    lost_ns: blocked_ns / run.threads,
    evidence: `For ${percent(ratio(blocked_ns, run.task_ns))} of their time, tasks were neither on a core nor ` +
        'waiting for blocks.',
    advice: ['Put ', code('--scratch'), ' on a fast local disk, and check the storage of the input and output. ' +
             'Child commands, a slow pipe and other users of the cores count here too.'],
  }];
}

function fewTasksAdvice(run, stage) {
  if (stage.name === 'decode') {
    return ['A pipe or a plain gzip file is read by one thread. Give several files, or compress with ', code('bgzip'),
            '.'];
  }
  if (readsInput(stage)) return ['Lower ', code('input.split_size'), ', or use fewer cores for an input of this size.'];
  return ['Raise ', code('shuffle.partitions'), ' (and ', code('--parts'), `, if given) to ${run.threads} or more.`];
}

function idleThreads(run) {
  return run.stages.flatMap((stage) => {
    if (stage.name === 'append') {
      const parents = run.stages.filter((other) => stage.parents.includes(other.id));
      return {
        title: 'One rank writing the result',
        lost_ns: stage.end_ns - Math.max(stage.start_ns, most(parents, (parent) => parent.end_ns)),
        evidence: `Rank 0 alone wrote the result in order, for ${duration(stage.task_ns)}.`,
        advice: ['Write a directory of parts with ', code('-o DIR/'), ', which all ranks do at once.'],
      };
    }
    return stage.partitions >= run.threads ? [] : {
      title: `Too few tasks in ${stage.title}`,
      lost_ns: imbalance(run, stage),
      evidence: `It had ${plural(stage.partitions, 'task')} for ${plural(run.threads, 'thread')}.`,
      advice: fewTasksAdvice(run, stage),
    };
  });
}

function unusedCores(run) {
  const cores = sum(run.hosts, (host) => host.cores);
  return run.threads >= cores ? [] : [{
    title: 'Too few threads',
    lost_ns: run.cpu_ns / run.threads - run.cpu_ns / cores,
    evidence: `The job had ${plural(run.threads, 'task thread')} on ${plural(cores, 'core')}.`,
    advice: ['Raise ', code('--threads'), ', and ', code('--memory'), ' with it: a small cap limits the threads.'],
  }];
}

function betweenStages(run) {
  if (run.omitted.tasks > 0) return [];
  let idle_ns = 0;
  let reached_ns = 0;
  for (const stage of [...run.stages].sort((a, b) => a.start_ns - b.start_ns)) {
    idle_ns += Math.max(stage.start_ns - reached_ns, 0);
    reached_ns = Math.max(reached_ns, stage.end_ns);
  }
  idle_ns += Math.max(run.elapsed_ns - reached_ns, 0);
  return [{
    title: 'Work outside the stages',
    lost_ns: idle_ns,
    evidence: `For ${duration(idle_ns)} no stage was running.`,
    advice: 'This is start-up, listing the inputs, committing the output, and a program’s own code between ' +
        'actions. Fewer, larger files shorten it.',
  }];
}

function retries(run) {
  const {recomputed_map_tasks} = run.totals;
  if (run.failed_attempts + recomputed_map_tasks === 0) return [];
  const failed = run.spans.filter((span) => span.failed);
  const rerun_ns = recomputed_map_tasks * ratio(run.task_ns, run.totals.tasks);
  return [{
    title: 'Repeated work',
    lost_ns: (sum(failed, (span) => span.run_ns) + rerun_ns) / run.threads,
    alwaysShown: true,
    evidence: `${plural(run.failed_attempts, 'attempt')} failed, and ${plural(recomputed_map_tasks, 'map task')} ran ` +
        'again for lost output.',
    advice: 'The result is not affected. The log names each cause; check scratch on the hosts that it names.',
  }];
}

function computing(run) {
  const busiest = best(run.stages, (stage) => stage.task_ns);
  return {
    title: 'Computing',
    evidence: `The threads were on a core for ${percent(ratio(run.cpu_ns, run.threads * run.elapsed_ns))} of the ` +
        `run${busiest ? `, and ${busiest.title} had most of the work` : ''}.`,
    advice: 'No one thing held them up for long, so more cores are the way to go faster.',
  };
}

/** What bounded the run, and the other findings that are worth a look, the costliest first. */
function diagnose(run) {
  const rules = [skew, slowRanksAndStragglers, spills, fetchWait, offProcessor, idleThreads, unusedCores, betweenStages,
                 retries];
  const findings = rules.flatMap((rule) => rule(run))
      .filter((finding) => finding.alwaysShown || finding.lost_ns >= WORTH_SHOWING * run.elapsed_ns)
      .sort((a, b) => b.lost_ns - a.lost_ns);
  const bound = findings[0]?.lost_ns >= WORTH_A_HEADLINE * run.elapsed_ns ? findings.shift() : computing(run);
  return {bound, others: findings.slice(0, 5)};
}
