// Traffic between ranks, and their memory.

const MOST_MEMORY_BARS = 128;

function trafficSection(run) {
  const {bytes: matrix, ranks_per_group} = run.traffic;
  const {local_bytes_read, remote_bytes_read} = run.totals;
  const [width, side, left, top] = [520, 280, 76, 36];
  const cell = side / Math.max(matrix.length, 1);
  const heaviest = most(matrix.flat(), (amount) => amount);
  const name = (group) => rankRange(run, group * ranks_per_group, ranks_per_group);
  const shade = (x, y, size, fraction, more) => svg('rect', {
    x, y, width: size, height: size, fill: 'var(--accent)', 'fill-opacity': 0.05 + 0.95 * fraction, ...more});
  const cells = matrix.map((row, from) => row.map((amount, to) => shade(
      left + to * cell, top + from * cell, cell > 8 ? cell - 1 : cell, ratio(amount, heaviest),
      {'shape-rendering': 'crispEdges', tip: `${name(from)} to ${name(to)}: ${bytes(amount)}`})));
  const every = Math.ceil(matrix.length / 8);
  const axes = matrix.map((_, group) => group % every === 0 && [
    label(left + (group + 0.5) * cell, top - 6, group * ranks_per_group, 'middle'),
    label(left - 6, top + (group + 0.5) * cell + 4, group * ranks_per_group, 'end'),
  ]);
  const scale = [1, 0.75, 0.5, 0.25, 0].map((fraction, step) => [
    shade(left + side + 28, top + 20 * step, 14, fraction),
    label(left + side + 48, top + 20 * step + 11, bytes(heaviest * fraction)),
  ]);
  return section(
      'Traffic',
      `${bytes(remote_bytes_read)} went between ranks, and ${bytes(local_bytes_read)} stayed.` +
          (ranks_per_group > 1 ? ` A cell is ${ranks_per_group} by ${ranks_per_group} ranks.` : ''),
      card(chart(width, top + side + 4, 'Bytes from each rank to each rank', cells, axes, scale,
                 label(left + side / 2, 12, 'to rank', 'middle'), label(0, top + side / 2 - 4, 'from'),
                 label(0, top + side / 2 + 10, 'rank'))));
}

function memorySection(run) {
  const [width, height, left, top] = [520, 276, 44, 20];
  const used = (rank) => ratio(rank.peak_resident_bytes, rank.memory_cap_bytes);
  const perBar = Math.ceil(run.ranks.length / MOST_MEMORY_BARS);
  const bars = groupBy(run.ranks, (rank) => Math.floor(rank.number / perBar)).map((ranks) => best(ranks, used));
  const fullest = best(bars, used);
  const y = (fraction) => top + height * (1 - fraction / Math.max(used(fullest), 1));
  const step = (width - left) / bars.length;
  const barWidth = Math.min(step * 0.8, 56);
  const every = Math.ceil(bars.length / 8);
  const bar = (rank, index) => [
    svg('rect', {
      x: left + (index + 0.5) * step - barWidth / 2, y: y(used(rank)), width: barWidth, height: y(0) - y(used(rank)),
      fill: used(rank) > 1 ? 'var(--bad)' : 'var(--accent)',
      tip: `rank ${rank.number} on ${rank.host}\n${bytes(rank.peak_resident_bytes)} of ${bytes(rank.memory_cap_bytes)}`,
    }),
    index % every === 0 && label(left + (index + 0.5) * step, y(0) + 16, index * perBar, 'middle'),
  ];
  const grid = [0, 0.25, 0.5, 0.75].map((fraction) =>
    [gridLine(left, y(fraction), width, y(fraction)), label(left - 6, y(fraction) + 4, percent(fraction), 'end')]);
  return section(
      'Memory',
      `Rank ${fullest.number} peaked at ${bytes(fullest.peak_resident_bytes)} of ${bytes(fullest.memory_cap_bytes)}.` +
          (perBar > 1 ? ` A bar is the fullest of ${perBar} ranks.` : ''),
      card(chart(width, top + height + 24, 'Each rank’s peak memory against its cap', grid, bars.map(bar),
                 svg('line', {class: 'ideal', x1: left, x2: width, y1: y(1), y2: y(1)}),
                 label(left - 6, y(1) + 4, 'cap', 'end'), label(left - 6, y(0) + 16, 'rank', 'end'))));
}
