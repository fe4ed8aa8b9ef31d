// The stage graph, the table of stages, and the sizes of their partitions.

const MOST_GRAPHED_STAGES = 60;
const MOST_SIZE_CHARTS = 6;

/** Stages stand in the order that they ran. An edge that passes over others arches above them. */
function stageGraph(run) {
  const stages = run.stages.slice(0, MOST_GRAPHED_STAGES);
  const [width, height, gap] = [164, 68, 76];
  const left = new Map();
  let right = 0;
  stages.forEach((stage, index) => {
    const space = stage.parents.includes(stages[index - 1]?.id) ? gap : 16;
    left.set(stage.id, index === 0 ? 1 : right + space);
    right = left.get(stage.id) + width;
  });
  const links = stages.flatMap((stage) => stage.parents.filter((id) => left.has(id)).map((id) => {
    const [from, to] = [left.get(id), left.get(stage.id)];
    return {from, to, arches: to - from > width + gap, amount: run.stageById.get(id).totals.shuffle_bytes_written};
  }));
  const top = links.some((link) => link.arches) ? 44 : 1;
  const middle = top + height / 2;

  const edge = ({from, to, arches, amount}) => {
    const [start, end] = [from + width - 30, to + 30];
    return arches ?
        [svg('path', {class: 'edge', d: `M${start} ${top}v-18q0-8 8-8H${end - 8}q8 0 8 8v17m-4-6l4 6l4-6`}),
         label(start + 8, top - 31, bytes(amount))] :
        [svg('path', {class: 'edge', d: `M${from + width} ${middle}H${to - 1}m-6-4l6 4l-6 4`}),
         label(to - gap / 2, middle - 8, bytes(amount), 'middle')];
  };
  const node = (stage) => svg('g', {transform: `translate(${left.get(stage.id)} ${top})`},
      svg('rect', {class: 'node', width, height, rx: 8}),
      svg('rect', {x: 12, y: 13, width: 10, height: 10, rx: 3, fill: stage.colour}),
      svg('text', {class: 'strong', x: 28, y: 23}, `${stage.id} ${stage.name}`),
      label(12, 41, `${plural(stage.partitions, 'task')}, ${duration(stage.wall_ns)}`),
      svg('rect', {x: 12, y: 51, width: width - 24, height: 5, rx: 2, fill: 'var(--track)'}),
      svg('rect', {x: 12, y: 51, width: (width - 24) * Math.min(ratio(stage.wall_ns, run.elapsed_ns), 1), height: 5,
                   rx: 2, fill: stage.colour}));
  const size = {width: right + 1, height: top + height + 1};
  return svg('svg', {...size, role: 'img', 'aria-label': 'The stage graph'}, links.map(edge), stages.map(node));
}

function stageTable(run) {
  const orDash = (amount, format) => (amount > 0 ? format(amount) : '–');
  return table(
      ['Stage', 'Elapsed', 'Threads busy', 'Tasks', 'Median task', 'Longest', 'Read', 'Written', 'Fetch wait',
       'Spilled', 'Task memory'],
      run.stages.map((stage) => [
        [swatch(stage.colour), `${stage.id} ${stage.name}`],
        duration(stage.wall_ns),
        percent(Math.min(ratio(stage.task_ns, stage.wall_ns * run.threads), 1)),
        count(stage.partitions),
        orDash(stage.spread?.median_ns, duration),
        orDash(stage.spread?.longest.run_ns, duration),
        orDash(stage.read_bytes, bytes),
        orDash(Math.max(stage.totals.output_bytes, stage.totals.shuffle_bytes_written), bytes),
        orDash(Math.min(ratio(stage.totals.fetch_wait_ns, stage.task_ns), 1), percent),
        orDash(stage.totals.disk_bytes_spilled, bytes),
        orDash(stage.totals.peak_task_memory_bytes, bytes),
      ]));
}

function stagesSection(run) {
  const cut = run.stages.length > MOST_GRAPHED_STAGES ? ` The graph has the first ${MOST_GRAPHED_STAGES}.` : '';
  return section('Stages', `An arrow is data that one stage left in scratch for another.${cut}`,
                 scrollingCard(stageGraph(run)), scrollingCard(stageTable(run)));
}

function sizeChart(stage) {
  const {sizes, median_bytes, largest} = stage.spread;
  const [width, height] = [320, 84];
  const step = width / sizes.length;
  const y = (amount) => height * (1 - ratio(amount, largest.read_bytes));
  const sampled = sizes.length < stage.partitions;
  const bar = (amount, index) => svg('rect', {
    x: index * step, y: Math.min(y(amount), height - 1), width: step * 0.85, height: Math.max(height - y(amount), 1),
    fill: amount > OUTLYING_TASK * median_bytes ? 'var(--bad)' : stage.colour,
    tip: bytes(amount) + (sampled ? `, at the ${percent(index / (sizes.length - 1))} mark` : ''),
  });
  return card(
      html('h3', {}, `${stage.id} ${stage.name} `,
           html('span', {class: 'soft'}, plural(stage.partitions, 'partition'))),
      html('p', {class: isSkewed(stage) ? 'warn' : 'soft', style: 'margin-bottom: 10px'},
           `median ${bytes(median_bytes)}, largest ${bytes(largest.read_bytes)} (#${largest.partition})`),
      chart(width, height, `Partition sizes of ${stage.title}`, sizes.map(bar),
            svg('line', {class: 'ideal', x1: 0, x2: width, y1: y(median_bytes), y2: y(median_bytes)})));
}

function sizesSection(run) {
  const sized = run.stages.filter((stage) => stage.spread?.largest.read_bytes > 0);
  const shown = [...sized].sort((a, b) => b.wall_ns - a.wall_ns).slice(0, MOST_SIZE_CHARTS).sort((a, b) => a.id - b.id);
  const cut = shown.length < sized.length ? ` These are the ${shown.length} longest stages.` : '';
  return shown.length > 0 &&
      section('Partition sizes', `The bytes that each task read, from least to most. The line is the median.${cut}`,
              html('div', {class: 'tiles'}, shown.map(sizeChart)));
}
