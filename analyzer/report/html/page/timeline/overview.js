// The whole run at a glance: how the ranks share their time, and which part of it is in view.
// Dragging zooms the timeline to a part, and a click moves it there.

const OVERVIEW_HEIGHT = 54,
  OVERVIEW_STEP = 3; // in pixels; a finer one shows only the noise of single steps

// The spans in which every lane's single calls are kept.
/** @type {(sheet: Sheet, axis: number) => Span[]} */
function keptSpans(sheet, axis) {
  let spans = [sheet.ranges[axis]];
  for (const lane of sheet.lanes)
    spans = spans.flatMap(span =>
      within(lane.tracks[mainTrack(lane)].known, {...span, axis})
        .map(({times}) => times[axis])
        .filter(known => overlapOf(known, span))
        .map(known => ({from: Math.max(known.from, span.from), to: Math.min(known.to, span.to)})),
    );
  return spans;
}

// OpenMP's workers would outweigh the ranks, so they count only in a run without MPI.
/** @type {(sheet: Sheet) => Lane[]} */
function lanesAtAGlance({lanes}) {
  const callers = lanes.filter(lane => lane.callsMpi);
  return callers.length ? callers : lanes;
}

/** @type {(sheet: Sheet, axis: number, steps: number, columns: number) => Shares} */
function meanShares(sheet, axis, steps, columns) {
  const lanes = lanesAtAGlance(sheet),
    threads = lanes.reduce((sum, lane) => sum + lane.threads, 0);
  const mean = new Shares(columns),
    shares = new Shares(steps),
    tops = new Float32Array(STACK.length);
  const edge = (/** @type {number} */ step) => Math.round((step * columns) / steps);
  for (const lane of lanes) {
    shares.measure(sheet, lane, {axis, ...sheet.ranges[axis]});
    for (let step = 0; step < steps; step++) {
      stackUp(shares.layers, step, tops);
      for (let part = 0; part < STACK.length - 1; part++) {
        const share = ((tops[part] - (part && tops[part - 1])) * lane.threads) / threads;
        if (share) mean.cover(STACK[part].layer, edge(step), edge(step + 1), share);
      }
    }
  }
  return mean;
}

class Overview {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Viewer} viewer
   */
  constructor(canvas, viewer) {
    this.canvas = canvas;
    this.viewer = viewer;
    const lanes = lanesAtAGlance(viewer.sheet);
    const ranks = new Set(lanes.map(lane => lane.first));
    const areRanks =
      ranks.size === lanes.length &&
      lanes.every(lane => lane.threads <= lane.last - lane.first + 1);
    this.subject = areRanks ? "ranks" : "threads";
    /** @type {{axis: number, shares: Shares, kept: Span[]}} */
    this.summary = {axis: -1, shares: new Shares(0), kept: []};
    /** @type {Span | undefined} */
    this.dragged = undefined;
    /** @type {Raster | undefined} */
    this.raster = undefined;
    onRepaint(() => (this.raster = undefined));
    this.listen();
    explainOnHover(canvas, x => this.describe(x));
  }

  get plot() {
    return Math.max(200, this.canvas.clientWidth) - GUTTER - MARGIN;
  }

  get range() {
    return this.viewer.sheet.ranges[this.viewer.viewport.axis];
  }

  /** @param {number} x */
  timeAt(x) {
    return this.range.from + clamp((x - GUTTER) / this.plot, 0, 1) * lengthOf(this.range);
  }

  /** @param {number} x */
  describe(x) {
    const column = onDevice(x - GUTTER),
      {layers, columns} = this.summary.shares;
    if (column < 0 || column >= columns) return [];
    return [`all ${this.subject} at ${timeText(this.timeAt(x))}`, sharesText(layers, column)];
  }

  listen() {
    const {canvas, viewer} = this;
    let startX = 0;
    const spanTo = (/** @type {number} */ x) => ({
      from: this.timeAt(Math.min(startX, x)),
      to: this.timeAt(Math.max(startX, x)),
    });
    canvas.onpointerdown = event => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      startX = event.offsetX;
      this.dragged = spanTo(startX);
    };
    canvas.onpointermove = event => {
      if (!this.dragged) return;
      this.dragged = spanTo(event.offsetX);
      this.paint();
    };
    canvas.onpointerup = event => {
      if (!this.dragged) return;
      const span = spanTo(event.offsetX);
      viewer.step(() =>
        Math.abs(event.offsetX - startX) > 2 ? viewer.show(span) : viewer.centre(span.from),
      );
    };
    canvas.onlostpointercapture = () => {
      this.dragged = undefined;
      this.paint();
    };
  }

  // It is made anew only for another axis, width or theme.
  image() {
    const {sheet, viewport} = this.viewer,
      {axis} = viewport,
      columns = onDevice(this.plot);
    if (this.summary.axis !== axis || this.summary.shares.columns !== columns) {
      const shares = meanShares(sheet, axis, Math.ceil(this.plot / OVERVIEW_STEP), columns);
      this.summary = {axis, shares, kept: sheet.binCount ? keptSpans(sheet, axis) : []};
      this.raster = undefined;
    }
    if (!this.raster) {
      this.raster = new Raster(columns, onDevice(OVERVIEW_HEIGHT));
      this.raster.split(this.summary.shares, 0, this.raster.image.height, true);
    }
    return this.raster.image;
  }

  paint() {
    const {plot, range} = this,
      {viewport} = this.viewer;
    const context = contextOf(this.canvas, GUTTER + plot + MARGIN, OVERVIEW_HEIGHT + 6);
    context.putImageData(this.image(), onDevice(GUTTER), 0);
    context.textAlign = "right";
    context.fillText("share of", GUTTER - 8, OVERVIEW_HEIGHT / 2 - 7);
    context.fillText(this.subject, GUTTER - 8, OVERVIEW_HEIGHT / 2 + 7);

    const xOf = (/** @type {number} */ time) =>
      GUTTER + Math.round(((time - range.from) / lengthOf(range)) * plot);
    context.fillStyle = context.strokeStyle = colour("ink");
    for (const {from, to} of this.summary.kept)
      context.fillRect(xOf(from) - 1, OVERVIEW_HEIGHT + 2, xOf(to) - xOf(from) + 3, 3);
    const {from, to} = this.dragged || viewport;
    if (to - from >= lengthOf(range)) return;
    Object.assign(context, {fillStyle: colour("paper"), globalAlpha: 0.5});
    context.fillRect(GUTTER, 0, xOf(from) - GUTTER, OVERVIEW_HEIGHT);
    context.fillRect(xOf(to), 0, GUTTER + plot - xOf(to), OVERVIEW_HEIGHT);
    context.globalAlpha = 1;
    context.strokeRect(xOf(from) - 0.5, 0.5, xOf(to) - xOf(from) + 1, OVERVIEW_HEIGHT - 1);
  }
}
