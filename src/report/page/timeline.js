// Tasks by rank over time, on a canvas, since there may be tens of thousands.

class Timeline {
  static LEFT = 64;
  static AXIS = 22;
  static MOST_THREAD_LANES = 128;

  constructor(run) {
    this.run = run;
    this.byThread = !run.merged && run.threads <= Timeline.MOST_THREAD_LANES;
    // The first lane of each rank, and last of all the number of lanes.
    this.firstLane = [0];
    for (const rank of run.ranks) this.firstLane.push(this.firstLane.at(-1) + (this.byThread ? rank.threads : 1));
    this.whole = {from: 0, to: Math.max(run.elapsed_ns, 1), top: 0, bottom: this.firstLane.at(-1)};
    this.view = this.whole;
    this.height = clamp(this.whole.bottom * 22, 44, 520);

    this.canvas = html('canvas', {role: 'img', 'aria-label': 'Tasks by rank over time',
                                  style: `height: ${this.height + Timeline.AXIS}px`});
    this.canvas.onpointerdown = (event) => this.startDrag(event);
    this.canvas.onpointermove = (event) => (this.drag ? this.continueDrag(event) : this.describe(event));
    this.canvas.onpointerup = this.canvas.onpointercancel = () => this.endDrag();
    this.canvas.onpointerleave = hideTip;
    this.canvas.ondblclick = () => this.zoom(this.whole);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
  }

  get width() { return this.canvas.clientWidth - Timeline.LEFT; }
  x(ns) { return Timeline.LEFT + this.width * (ns - this.view.from) / (this.view.to - this.view.from); }
  y(lane) { return this.height * (lane - this.view.top) / (this.view.bottom - this.view.top); }

  /** The time and the lane under the pointer. */
  place(event) {
    const {from, to, top, bottom} = this.view;
    return {ns: from + (to - from) * clamp((event.offsetX - Timeline.LEFT) / this.width, 0, 1),
            lane: top + (bottom - top) * clamp(event.offsetY / this.height, 0, 1)};
  }

  box(span) {
    const lane = this.firstLane[span.first_rank] + (this.byThread ? span.thread : 0);
    const [x, y] = [this.x(span.start_ns), this.y(lane)];
    return {x, y, width: Math.max(this.x(span.end_ns) - x, 1), height: this.y(lane + this.run.ranks_per_span) - y};
  }

  draw() {
    if (this.width <= 0) return;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
    const pen = this.canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(this.canvas);
    const colour = (name) => style.getPropertyValue(name);
    pen.font = `11px ${style.fontFamily}`;
    this.drawAxes(pen, colour);
    pen.beginPath();
    pen.rect(Timeline.LEFT, 0, this.width, this.height);
    pen.clip();
    this.drawSpans(pen, colour);
    if (!this.drag?.to) return;
    const [x, y] = [this.x(this.drag.from.ns), this.y(this.drag.from.lane)];
    pen.globalAlpha = 0.25;
    pen.fillStyle = colour('--ink');
    pen.fillRect(x, y, this.x(this.drag.to.ns) - x, this.y(this.drag.to.lane) - y);
  }

  drawAxes(pen, colour) {
    for (const ns of ticks(this.view.from, this.view.to, this.width / 100)) {
      pen.fillStyle = colour('--line');
      pen.fillRect(Math.round(this.x(ns)), 0, 1, this.height + 4);
      pen.fillStyle = colour('--soft');
      pen.textAlign = this.x(ns) > Timeline.LEFT + this.width - 24 ? 'right' : 'center';
      pen.fillText(`${Number((ns / 1e9).toFixed(6))} s`, this.x(ns), this.height + 17);
    }
    pen.textAlign = 'left';
    const inView = this.firstLane.filter((lane) => lane >= this.view.top && lane < this.view.bottom).length;
    const roomFor = this.height / 18;
    const every = inView <= roomFor ? 1 : ticks(0, inView, roomFor / 2)[1];
    for (let rank = 0; rank < this.run.ranks.length; rank += every) {
      const y = this.y(this.firstLane[rank]);
      if (y >= 0 && y < this.height - 10) pen.fillText(`rank ${rank}`, 0, y + (every === 1 ? 14 : 9));
    }
  }

  drawSpans(pen, colour) {
    const [bad, wait] = [colour('--bad'), colour('--wait')];
    for (const span of this.run.spans) {
      const box = this.box(span);
      const width = box.width - (box.width > 4 && span.count === 1 ? 1 : 0);
      const height = box.height > 6 ? box.height - 2 : Math.max(box.height, 1);
      const thread_ns = (span.end_ns - span.start_ns) * this.run.ranks[span.rank].threads * this.run.ranks_per_span;
      pen.globalAlpha = this.byThread ? 1 : clamp(ratio(span.run_ns, thread_ns), 0.4, 1);
      pen.fillStyle = span.failed ? bad : span.stage.colour;
      pen.fillRect(box.x, box.y, width, height);
      if (height < 6) continue;
      pen.fillStyle = wait;
      pen.fillRect(box.x, box.y + height - 4, width * ratio(span.fetch_wait_ns, span.run_ns), 4);
    }
  }

  describe(event) {
    const isUnder = ({x, y, width, height}) => event.offsetX >= x - 1 && event.offsetX <= x + width + 1 &&
        event.offsetY >= y && event.offsetY <= y + Math.max(height, 1);
    const span = event.offsetX >= Timeline.LEFT && this.run.spans.findLast((each) => isUnder(this.box(each)));
    if (!span) return hideTip();
    const what = span.count > 1 ? plural(span.count, 'task') :
                                  `task ${span.partition}${span.attempt > 0 ? `, attempt ${span.attempt + 1}` : ''}`;
    showTip(event, [
      `${span.stage.title}: ${what}${span.failed ? ', failed' : ''}`,
      `${rankRange(this.run, span.first_rank, this.run.ranks_per_span)} on ${hostOf(this.run, span.rank)}`,
      `ran for ${duration(span.run_ns)}, and waited ${duration(span.fetch_wait_ns)} for blocks`,
      `read ${bytes(span.read_bytes)}, wrote ${bytes(span.written_bytes)}, ${plural(span.spills, 'spill')}`,
    ].join('\n'));
  }

  startDrag(event) {
    this.drag = {from: this.place(event)};
    this.canvas.setPointerCapture(event.pointerId);
    hideTip();
  }

  continueDrag(event) {
    this.drag.to = this.place(event);
    this.draw();
  }

  endDrag() {
    const {from, to} = this.drag ?? {};
    this.drag = null;
    if (!to || Math.abs(this.x(to.ns) - this.x(from.ns)) < 6 || Math.abs(to.ns - from.ns) < 1e4) return this.draw();
    // A flat drag picks only a stretch of time.
    const lanes = Math.abs(this.y(to.lane) - this.y(from.lane)) < 12 ? this.view :
        {top: Math.floor(Math.min(from.lane, to.lane)), bottom: Math.ceil(Math.max(from.lane, to.lane))};
    this.zoom({...lanes, from: Math.min(from.ns, to.ns), to: Math.max(from.ns, to.ns)});
  }

  zoom(view) {
    this.view = view;
    this.draw();
  }
}

function timelineSection(run) {
  const timeline = new Timeline(run);
  const stages = run.stages.length <= PALETTE.length ? run.stages : [];
  const keys = [...stages.map((stage) => ({name: `${stage.id} ${stage.name}`, colour: stage.colour})),
                run.failed_attempts > 0 && {name: 'failed attempt', colour: 'var(--bad)'},
                run.totals.fetch_wait_ns > 0 && {name: 'share spent waiting for blocks', colour: 'var(--wait)'}];
  return section('Timeline',
                 [timeline.byThread ? 'A row for each thread. ' : 'A row for each rank, paler where less busy. ',
                  run.merged && 'Neighbouring tasks are drawn as one. ',
                  run.omitted.tasks > 0 && `The last ${plural(run.omitted.tasks, 'task')} are only in the totals. `,
                  'Drag to zoom, and double-click to see it all.'],
                 card(timeline.canvas, legend(keys.filter(Boolean))));
}
