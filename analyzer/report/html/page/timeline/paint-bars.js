// Paints the lanes pixel by pixel. Where a pixel spans several calls, its column is split by their
// shares, so that a picture of the whole run is as true as a close one. Colours are never mixed:
// every pixel has one from the legend.

// From the bottom of a bar to its top.
const STACK = [
  {name: "pause", layer: LAYER.pause, title: "tracer's pause"},
  {name: "stuck", layer: LAYER.stuck, title: "stuck"},
  {name: "wait", layer: LAYER.wait, title: "waiting"},
  {name: "mpi", layer: LAYER.mpi, title: "in MPI"},
  {name: "idle", layer: LAYER.idle, title: "idle in OpenMP"},
  {name: "off-cpu", layer: LAYER.offCpu, title: "off the CPU"},
  {name: "paper", layer: LAYER.unrecorded, title: "not recorded"},
  {name: "region", layer: LAYER.region, title: "in an OpenMP region"},
  {name: "computing", layer: LAYER.count, title: "computing"},
];
// A bin of so many pixels could be taken for a call.
const LEAST_HATCHED_BIN = 4;

// Fills `tops` with the share of the column that lies below the top of each part of the stack.
/** @type {(layers: Float32Array[], column: number, tops: Float32Array) => void} */
function stackUp(layers, column, tops) {
  let top = 0;
  for (let part = 0; part < STACK.length - 1; part++) {
    const {layer} = STACK[part];
    top += layers[layer][column];
    if (layer === LAYER.mpi) top -= Math.min(layers[layer][column], layers[LAYER.wait][column]);
    tops[part] = Math.min(1, top);
  }
  tops[STACK.length - 1] = 1;
}

// Thresholds that are spread evenly over any run of steps. With them a share that is too small for
// one of a thin bar's lines still gets its part of the columns.
/** @type {(step: number) => number} */
const threshold = step => 0.01 + 0.98 * ((0.5 + Math.abs(step) * 0.6180339887) % 1);

/** @type {(length: number) => number} */
const onDevice = length => Math.round(length * devicePixelRatio);

// The plot's device pixels.
class Raster {
  /**
   * @param {number} width in CSS pixels
   * @param {number} height
   */
  constructor(width, height) {
    this.image = new ImageData(onDevice(width), onDevice(height));
    this.columns = this.image.width;
    this.hatchPeriod = onDevice(7);
    this.pixels = new Uint32Array(this.image.data.buffer);
    /** @type {Map<string, number>} */
    this.colours = new Map();
    this.stack = Uint32Array.from(STACK, ({name}) => this.pixelOf(name));
    this.paper = this.pixelOf("paper");
    this.pixels.fill(this.paper);
    this.tops = new Float32Array(STACK.length);
  }

  /** @param {string} name */
  pixelOf(name) {
    if (!this.colours.has(name))
      this.colours.set(
        name,
        new Uint32Array(Uint8Array.of(...channels(colour(name)), 255).buffer)[0],
      );
    return Number(this.colours.get(name));
  }

  /** @type {(column: number, top: number, end: number, pixel: number) => void} */
  fill(column, top, end, pixel) {
    for (let line = top; line < end; line++) this.pixels[line * this.columns + column] = pixel;
  }

  /** @type {(column: number, top: number, end: number) => void} */
  hatch(column, top, end) {
    const period = this.hatchPeriod;
    for (let line = end - 1 - ((column + end) % period); line >= top; line -= period)
      this.pixels[line * this.columns + column] = this.paper;
  }

  // Divides a column as `tops` says.
  /** @type {(column: number, top: number, end: number, rounding: number) => void} */
  split(column, top, end, rounding) {
    for (let part = 0, filled = end; filled > top; part++) {
      const reach = end - Math.floor(this.tops[part] * (end - top) + rounding);
      this.fill(column, reach, filled, this.stack[part]);
      filled = reach;
    }
  }
}

/** @type {(raster: Raster, shares: Shares, scene: Scene, slot: Slot, binWidth: number) => void} */
function paintBar(raster, shares, {sheet, viewport, showsPath}, slot, binWidth) {
  const {layers, isAverage} = shares.measure(sheet, slot.lane, viewport);
  const top = onDevice(slot.top - RULER),
    end = onDevice(slot.top + slot.height - RULER);
  const pathTop = end - onDevice(clamp(Math.round(slot.height / 8), 1, 3)),
    path = raster.pixelOf("path");
  // Steps are tied to the time, so that the pattern moves with the picture.
  const firstColumn = (viewport.from - sheet.ranges[viewport.axis].from) * shares.scale;
  const hatches = binWidth >= onDevice(LEAST_HATCHED_BIN);
  for (let column = 0; column < raster.columns; column++) {
    const isHatched = hatches && isAverage[column];
    const step = Math.floor((firstColumn + column + 0.5) / (isHatched ? binWidth : 1));
    const rounding = threshold(step + 7 * slot.index);
    stackUp(layers, column, raster.tops);
    raster.split(column, top, end, slot.height < 12 ? rounding : 0.5);
    if (showsPath && layers[LAYER.path][column] * slot.lane.threads + rounding >= 1)
      raster.fill(column, pathTop, end, path);
    if (isHatched) raster.hatch(column, top, end);
  }
}

/**
 * @type {(raster: Raster, tally: Tally, scene: Scene, lane: Lane, band: Band, binWidth: number)
 *   => void}
 */
function paintBand(raster, tally, {sheet, viewport}, lane, band, binWidth) {
  const top = onDevice(band.top - RULER),
    end = onDevice(band.top + band.height - RULER);
  const stride = Math.max(1, onDevice(1)),
    length = (lengthOf(viewport) / raster.columns) * stride;
  const hatches = binWidth >= onDevice(LEAST_HATCHED_BIN);
  for (let left = 0; left < raster.columns; left += stride) {
    const from = viewport.from + (left / stride) * length,
      span = {axis: viewport.axis, from, to: from + length};
    const leader = tally.count(lane, band.track, span);
    if (leader < 0) continue;
    // The band is as full as its labels fill the time.
    const filled = tally.labels.reduce((sum, label) => sum + tally.times[label], 0) / length;
    const reach = top + Math.ceil(Math.min(1, 1.03 * filled) * (end - top));
    const pixel = raster.pixelOf(sheet.names.labels[leader].colour);
    for (let column = left; column < Math.min(left + stride, raster.columns); column++) {
      raster.fill(column, top, reach, pixel);
      if (hatches && !isKnown(lane, band.track, span)) raster.hatch(column, top, end);
    }
  }
}

// Returns whether anything is hatched.
/** @type {(context: Context, scene: Scene, layout: Layout) => boolean} */
function paintBars(context, scene, layout) {
  const {sheet, viewport} = scene;
  const raster = new Raster(layout.plot, layout.height - RULER),
    shares = new Shares(raster.columns),
    tally = new Tally(sheet);
  const binWidth = (binLength(sheet, viewport.axis) / lengthOf(viewport)) * raster.columns;
  let hasAverages = false;
  for (const slot of layout.slots) {
    paintBar(raster, shares, scene, slot, binWidth);
    for (const band of slot.bands) paintBand(raster, tally, scene, slot.lane, band, binWidth);
    hasAverages = hasAverages || shares.isAverage.includes(1);
    hasAverages = hasAverages || slot.bands.some(({track}) => !isKnown(slot.lane, track, viewport));
  }
  context.putImageData(raster.image, onDevice(GUTTER), onDevice(RULER));
  return hasAverages && binWidth >= onDevice(LEAST_HATCHED_BIN);
}
