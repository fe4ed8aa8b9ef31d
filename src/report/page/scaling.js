// The view of benchmark results: speed-up and efficiency against the ideal.

const sizeOfStudy = (bench) => (bench.scaling === 'weak' ? bench.size_bytes / bench.ranks : bench.size_bytes);

/** The repeats of one workload at one number of ranks. */
function pointOf(repeats) {
  const times = repeats.map((result) => result.elapsed_ns).sort((a, b) => a - b);
  const {bench} = repeats[0];
  const typical = repeats.find((result) => result.elapsed_ns === times[(times.length - 1) >> 1]);
  let excluded = null;
  if (repeats.some((result) => result.bench.oversubscribed)) {
    excluded = `more ${bench.ranks > bench.hardware.cores ? 'ranks' : 'threads'} than cores`;
  }
  if (repeats.some((result) => !result.verified)) excluded = 'wrong result';
  return {...typical, times, elapsed_ns: median(times), ranks: bench.ranks, cores: bench.cores_used, excluded};
}

/** Each point that counts is compared with the first such, as work done in a unit of time. */
function seriesOf(results, index) {
  const points = groupBy(results, (result) => result.bench.ranks).map(pointOf).sort((a, b) => a.ranks - b.ranks);
  const counted = points.filter((point) => !point.excluded);
  const [base] = counted;
  for (const point of counted) {
    const work = point.bench.scaling === 'weak' ? point.ranks / base.ranks : 1;
    point.speedUp = work * ratio(base.elapsed_ns, point.elapsed_ns);
    point.ideal = ratio(point.cores, base.cores);
    point.efficiency = ratio(point.speedUp, point.ideal);
  }
  return {name: results[0].workload, colour: PALETTE[index % PALETTE.length], points, counted};
}

/** Points that do not count get a shaded column, and no mark. */
function scalingChart(title, series, valueOf, idealOf, format) {
  const [width, height, left, top] = [520, 220, 48, 12];
  const ranks = [...new Set(series.flatMap((one) => one.points.map((point) => point.ranks)))].sort((a, b) => a - b);
  const counted = series.flatMap((one) => one.counted);
  const highest = Math.max(most(counted, (point) => Math.max(valueOf(point), idealOf(point))), 1) * 1.08;
  const step = (width - left) / ranks.length;
  const x = (number) => left + (ranks.indexOf(number) + 0.5) * step;
  const y = (value) => top + height * (1 - value / highest);
  const line = (points, of, attributes) =>
    svg('polyline', {points: points.map((point) => `${x(point.ranks)},${y(of(point))}`).join(' '), ...attributes});

  const shaded = ranks.filter((number) => !counted.some((point) => point.ranks === number)).map((number) => {
    const {excluded} = series.flatMap((one) => one.points).find((point) => point.ranks === number);
    return [svg('rect', {x: x(number) - step / 2, y: top, width: step, height, fill: 'var(--track)'}),
            svg('text', {transform: `translate(${x(number) + 4} ${top + height / 2}) rotate(-90)`,
                         'text-anchor': 'middle'}, `not scaling: ${excluded}`)];
  });
  const curves = series.map((one) => [
    line(one.counted, valueOf, {stroke: one.colour, 'stroke-width': 2, fill: 'none'}),
    one.counted.map((point) => {
      const extremes = [point.times[0], point.times.at(-1)]
          .map((ns) => y(valueOf(point) * ratio(point.elapsed_ns, ns)));
      return [svg('path', {d: `M${x(point.ranks)} ${extremes[0]}V${extremes[1]}`, stroke: one.colour}),
              svg('circle', {class: 'point', cx: x(point.ranks), cy: y(valueOf(point)), r: 4, fill: one.colour,
                             tip: `${one.name} on ${plural(point.ranks, 'rank')}: ${format(valueOf(point))}`})];
    }),
  ]);
  return card(
      html('h3', {}, title),
      chart(width, top + height + 24, title,
            ticks(0, highest, 6).map((value) =>
              [gridLine(left, y(value), width, y(value)), label(left - 6, y(value) + 4, format(value), 'end')]),
            shaded, ranks.map((number) => label(x(number), y(0) + 18, number, 'middle')),
            label(left - 6, y(0) + 18, 'ranks', 'end'),
            line(best(series, (one) => one.counted.length).counted, idealOf, {class: 'ideal'}), curves),
      legend([...series, {name: 'ideal (dashed)', colour: 'var(--soft)'}]));
}

function pointRow(series, point) {
  const phases = point.phases.map((phase, index) => ({
    name: `${phase.name}: ${duration(phase.elapsed_ns)}`, amount: phase.elapsed_ns,
    colour: `color-mix(in srgb, ${series.colour} ${index % 2 === 0 ? 100 : 55}%, transparent)`}));
  return [
    [swatch(series.colour), series.name], count(point.ranks), count(point.cores), duration(point.elapsed_ns),
    `${duration(point.times[0])} – ${duration(point.times.at(-1))}`, point.times.length,
    rate(point.input_bytes, point.elapsed_ns),
    point.excluded ? html('span', {class: 'warn'}, point.excluded) : `${point.speedUp.toFixed(2)}×`,
    point.excluded ? '–' : percent(point.efficiency), stackedBar(phases),
  ];
}

function studySection(benches) {
  const [first] = benches;
  const results = benches.flatMap((bench) => bench.results.map((result) => ({...result, bench})));
  if (results.length === 0) return null;
  const series = groupBy(results, (result) => result.workload).map(seriesOf);
  const weak = first.scaling === 'weak';
  const {hardware} = best(benches, (bench) => bench.hardware.cores);
  return section(
      `${weak ? 'Weak' : 'Strong'} scaling: ${bytes(sizeOfStudy(first))} ${weak ? 'for each rank' : 'in all'}`,
      `faro ${first.faro_version} with --threads ${first.threads}, on up to ${plural(hardware.cores, 'core')} of ` +
          `${hardware.cpu}, in ${plural(hardware.machines, 'machine')} with ${bytes(hardware.memory_bytes)}.`,
      html('div', {class: 'columns', style: 'gap: 10px; margin-bottom: 10px'},
           scalingChart(weak ? 'Scaled speed-up' : 'Speed-up', series, (point) => point.speedUp,
                        (point) => point.ideal, (value) => `${brief(value)}×`),
           scalingChart('Efficiency', series, (point) => point.efficiency, () => 1, percent)),
      scrollingCard(table(
          ['Workload', 'Ranks', 'Cores', 'Median', 'Range', 'Runs', 'Rate', 'Speed-up', 'Efficiency', 'Phases'],
          series.flatMap((one) => one.points.map((point) => pointRow(one, point))))));
}

function scalingView(benches) {
  const studies = groupBy(benches, (bench) => JSON.stringify(
      [bench.scaling, sizeOfStudy(bench), bench.threads, bench.hardware.cpu, bench.faro_version]));
  const wrong = sum(benches, (bench) => bench.results.filter((result) => !result.verified).length);
  return [
    masthead(`${plural(benches.length, 'run')} of faro bench`, benches[0].started),
    html('h1', {}, 'Scaling'),
    html('p', {class: 'lead soft'},
         'Each point is the median of its runs, against the fewest ranks; whiskers reach the fastest and slowest. ',
         benches.some((bench) => bench.oversubscribed) &&
             'Ranks that have to share cores show nothing about scaling, so only their times are given.'),
    html('p', {class: wrong > 0 ? 'lead warn' : 'lead'},
         wrong > 0 ? `${plural(wrong, 'result')} failed verification.` : 'Every result was verified.'),
    studies.map(studySection),
  ];
}
