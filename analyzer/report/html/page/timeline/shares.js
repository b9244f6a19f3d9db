// Says how any part of a lane's time was spent: from single pieces where all of them are kept, and
// elsewhere from the bins.

/** @type {(count: number, holds: (index: number) => boolean) => number} */
function firstWhere(count, holds) {
  let low = 0;
  for (let high = count; low < high; ) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The items, which are in order of time, that touch a viewport.
/** @type {<Item extends {times: Span[]}>(items: Item[], viewport: Viewport) => Item[]} */
const within = (items, {axis, from, to}) =>
  items.slice(
    firstWhere(items.length, index => items[index].times[axis].to >= from),
    firstWhere(items.length, index => items[index].times[axis].from > to),
  );

/** @type {(span: Span) => number} */
const lengthOf = span => span.to - span.from;

/** @type {(a: Span, b: Span) => number} */
const overlapOf = (a, b) => Math.max(0, Math.min(a.to, b.to) - Math.max(a.from, b.from));

// Infinite without bins.
/** @type {(sheet: Sheet, axis: number) => number} */
const binLength = (sheet, axis) => lengthOf(sheet.ranges[axis]) / sheet.binCount;

/** @type {(lane: Lane, track: number, viewport: Viewport) => boolean} */
const isKnown = (lane, track, {axis, from, to}) =>
  lane.tracks[track].known.some(({times}) => times[axis].from <= from && to <= times[axis].to);

// The track whose pieces a lane is mainly made of.
/** @type {(lane: Lane) => number} */
const mainTrack = lane => (lane.callsMpi ? TRACK.calls : TRACK.openmp);

// Divides a viewport into columns, each with a share for every layer.
class Shares {
  /** @param {number} columns */
  constructor(columns) {
    this.columns = columns;
    this.layers = listOf(LAYER.count, () => new Float32Array(columns));
    this.isAverage = new Uint8Array(columns);
    this.isUsed = new Uint8Array(LAYER.count); // the others are all 0
    this.from = 0;
    this.scale = 1;
  }

  /** @param {number} time */
  columnAt(time) {
    return clamp((time - this.from) * this.scale, 0, this.columns);
  }

  /** @type {(layer: number, left: number, right: number, density: number) => void} */
  cover(layer, left, right, density) {
    if (left >= right) return;
    const shares = this.layers[layer],
      first = left | 0,
      last = right | 0;
    this.isUsed[layer] = 1;
    if (first === last) {
      shares[first] += density * (right - left);
      return;
    }
    shares[first] += density * (first + 1 - left);
    for (let column = first + 1; column < last; column++) shares[column] += density;
    if (right > last) shares[last] += density * (right - last);
  }

  /**
   * @type {(sheet: Sheet, lane: Lane, axis: number, layer: number, left: number, right: number)
   *   => void}
   */
  coverFromBins(sheet, lane, axis, layer, left, right) {
    const shades = lane.bins.length && lane.bins[axis].layers[layer];
    if (!shades) return;
    const width = binLength(sheet, axis) * this.scale,
      start = (sheet.ranges[axis].from - this.from) * this.scale;
    const end = Math.min(sheet.binCount, (right - start) / width);
    for (let bin = Math.max(0, Math.floor((left - start) / width)); bin < end; bin++) {
      if (!shades[bin]) continue;
      const edge = start + bin * width;
      const next = edge + width;
      this.cover(
        layer,
        edge > left ? edge : left,
        next < right ? next : right,
        shades[bin] / SHADES,
      );
    }
  }

  /** @type {(pieces: Piece[], axis: number, left: number, right: number) => void} */
  coverFromPieces(pieces, axis, left, right) {
    const columnAt = (/** @type {number} */ time) => clamp(this.columnAt(time), left, right);
    const [from, to] = [left, right].map(column => this.from + column / this.scale);
    for (const piece of within(pieces, {axis, from, to})) {
      const times = piece.times[axis],
        density = times.inside / lengthOf(times),
        start = columnAt(times.from);
      if (!(density > 0) || piece.layer === LAYER.count) continue;
      this.cover(piece.layer, start, columnAt(times.to), density);
      if (times.wait)
        this.cover(LAYER.wait, start, columnAt(times.from + times.wait / density), density);
    }
  }

  /** @type {(sheet: Sheet, lane: Lane, axis: number, track: number, layers: number[]) => void} */
  coverTrack(sheet, lane, axis, track, layers) {
    if (!lane.hasTrack[track]) return;
    // Pauses are kept by their length, so those that are missing between known calls are short.
    const {known} = lane.tracks[track === TRACK.pauses && sheet.lacksPauses ? TRACK.calls : track];
    let done = 0;
    const averageUpTo = (/** @type {number} */ column) => {
      for (const layer of layers) this.coverFromBins(sheet, lane, axis, layer, done, column);
      if (track <= TRACK.openmp) this.isAverage.fill(1, done, column);
    };
    for (const {times} of known) {
      const left = Math.max(done, Math.ceil(this.columnAt(times[axis].from))),
        right = Math.floor(this.columnAt(times[axis].to));
      if (left >= right) continue;
      averageUpTo(left);
      this.coverFromPieces(lane.tracks[track].pieces, axis, left, right);
      done = right;
    }
    averageUpTo(this.columns);
  }

  /** @type {(sheet: Sheet, lane: Lane, viewport: Viewport) => Shares} */
  measure(sheet, lane, viewport) {
    const {axis} = viewport;
    this.from = viewport.from;
    this.scale = this.columns / lengthOf(viewport);
    this.layers.forEach((shares, layer) => this.isUsed[layer] && shares.fill(0));
    this.isUsed.fill(0);
    this.isAverage.fill(0);
    this.coverTrack(sheet, lane, axis, TRACK.calls, [LAYER.mpi, LAYER.wait, LAYER.stuck]);
    this.coverTrack(sheet, lane, axis, TRACK.openmp, [LAYER.idle, LAYER.region]);
    this.coverTrack(sheet, lane, axis, TRACK.samples, [LAYER.offCpu]);
    this.coverTrack(sheet, lane, axis, TRACK.pauses, [LAYER.pause]);
    this.coverTrack(sheet, lane, axis, TRACK.path + axis, [LAYER.path]);
    const {from, to} = lane.recorded[axis];
    if (sheet.ranksPerLane) {
      this.coverFromBins(sheet, lane, axis, LAYER.unrecorded, 0, this.columns);
    } else {
      this.cover(LAYER.unrecorded, 0, this.columnAt(from), 1);
      this.cover(LAYER.unrecorded, this.columnAt(to), this.columns, 1);
    }
    // From here on the layers are apart.
    const mpi = this.layers[LAYER.mpi],
      wait = this.layers[LAYER.wait];
    for (let column = 0; column < this.columns; column++)
      mpi[column] = mpi[column] > wait[column] ? mpi[column] - wait[column] : 0;
    return this;
  }
}
