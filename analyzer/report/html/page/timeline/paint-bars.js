// Paints the lanes' bars and bands. A pan moves the pixels, and paints only what comes into view.

// A bin of so many pixels could be taken for a call.
const LEAST_HATCHED_BIN = 4;

// Multiples of this have fractions that are spread evenly. Rounding by them gives a share that is
// too small for one of a thin bar's lines its part of the columns.
const GOLDEN = 0.6180339887;

// Such a fraction for each column, which changes once in every `width` columns. It is tied to the
// time, so that the pattern moves with the picture.
/** @type {(firstColumn: number, columns: number, width: number) => Float64Array} */
const fractionsOf = (firstColumn, columns, width) =>
  new Float64Array(columns).map(
    (_, column) => (Math.floor((firstColumn + column + 0.5) / width) * GOLDEN) % 1,
  );

/** @type {(raster: Raster, shares: Shares, scene: Scene, slot: Slot, grain: Grain) => void} */
function paintBar(raster, shares, {sheet, viewport, showsPath}, slot, grain) {
  const {layers, isAverage} = shares.measure(sheet, slot.lane, viewport);
  const top = onDevice(slot.top - RULER),
    end = onDevice(slot.top + slot.height - RULER);
  const pathTop = end - onDevice(clamp(Math.round(slot.height / 8), 1, 3)),
    path = raster.pixelOf("path");
  const {columns, roundings} = raster,
    {hatches, ofCalls, ofAverages} = grain,
    ofLane = (0.5 + 7 * slot.index * GOLDEN) % 1;
  for (let column = 0; column < columns; column++) {
    const turns = ofLane + (isAverage[column] ? ofAverages[column] : ofCalls[column]);
    roundings[column] = 0.01 + 0.98 * (turns - (turns | 0));
  }
  raster.split(shares, top, end, slot.height >= 12);
  if (showsPath && shares.isUsed[LAYER.path]) {
    const onPath = layers[LAYER.path];
    for (let column = 0; column < columns; column++)
      if (onPath[column] * slot.lane.threads + roundings[column] >= 1)
        raster.fill(column, pathTop, end, path);
  }
  if (hatches) raster.hatch(isAverage, top, end);
}

/**
 * @type {(raster: Raster, tally: Tally, scene: Scene, lane: Lane, band: Band, grain: Grain)
 *   => void}
 */
function paintBand(raster, tally, {sheet, viewport}, lane, band, {hatches}) {
  const top = onDevice(band.top - RULER),
    end = onDevice(band.top + band.height - RULER);
  const stride = Math.max(1, onDevice(1)),
    length = (lengthOf(viewport) / raster.columns) * stride;
  const isAverage = new Uint8Array(raster.columns);
  for (let left = 0; left < raster.columns; left += stride) {
    const from = viewport.from + (left / stride) * length,
      span = {axis: viewport.axis, from, to: from + length};
    const leader = tally.count(lane, band.track, span);
    if (leader < 0) continue;
    // The band is as full as its labels fill the time.
    const filled = tally.labels.reduce((sum, label) => sum + tally.times[label], 0) / length;
    const reach = top + Math.ceil(Math.min(1, 1.03 * filled) * (end - top));
    const pixel = raster.pixelOf(sheet.names.labels[leader].colour);
    for (let column = left; column < Math.min(left + stride, raster.columns); column++)
      raster.fill(column, top, reach, pixel);
    if (hatches && !isKnown(lane, band.track, span)) isAverage.fill(1, left, left + stride);
  }
  raster.hatch(isAverage, top, end);
}

/** @type {(scene: Scene, layout: Layout, columns: number) => Raster} */
function paintColumns(scene, layout, columns) {
  const {sheet, viewport} = scene;
  const raster = new Raster(columns, onDevice(layout.height - RULER)),
    shares = new Shares(columns),
    tally = new Tally(sheet);
  const scale = columns / lengthOf(viewport),
    firstColumn = (viewport.from - sheet.ranges[viewport.axis].from) * scale,
    binWidth = binLength(sheet, viewport.axis) * scale;
  raster.firstColumn = Math.round(firstColumn);
  const hatches = binWidth >= onDevice(LEAST_HATCHED_BIN),
    ofCalls = fractionsOf(firstColumn, columns, 1);
  const ofAverages = hatches ? fractionsOf(firstColumn, columns, binWidth) : ofCalls,
    grain = {hatches, ofCalls, ofAverages};
  for (const slot of layout.slots) {
    paintBar(raster, shares, scene, slot, grain);
    for (const band of slot.bands) paintBand(raster, tally, scene, slot.lane, band, grain);
  }
  return raster;
}

/** @type {WeakMap<Sheet, {look: string, viewport: Viewport, raster: Raster}>} */
const paintedBars = new WeakMap();

/** @type {(context: Context, scene: Scene, layout: Layout) => void} */
function paintBars(context, scene, layout) {
  const {sheet, viewport, shown, showsPath} = scene,
    columns = onDevice(layout.plot),
    length = lengthOf(viewport);
  const sizes = [shown.first, shown.count, columns, layout.height, length.toPrecision(6)];
  const look = () => [viewport.axis, showsPath, ...sizes, ...knownColours.values()].join();
  let painted = paintedBars.get(sheet);
  const shift = painted
    ? Math.round(((viewport.from - painted.viewport.from) / length) * columns)
    : 0;
  if (!painted || painted.look !== look() || Math.abs(shift) >= columns) {
    const raster = paintColumns(scene, layout, columns);
    paintedBars.set(sheet, (painted = {look: look(), viewport, raster}));
  } else if (shift) {
    const timeAt = (/** @type {number} */ column) => start + (column / columns) * length,
      start = painted.viewport.from,
      {axis} = viewport;
    const left = shift > 0 ? columns : shift,
      count = Math.abs(shift);
    const strip = {...scene, viewport: {axis, from: timeAt(left), to: timeAt(left + count)}};
    painted.raster.scroll(shift, paintColumns(strip, layout, count));
    painted.viewport = {axis, from: timeAt(shift), to: timeAt(shift + columns)};
  }
  context.putImageData(painted.raster.image, onDevice(GUTTER), onDevice(RULER));
}

/** @type {(scene: Scene, layout: Layout) => boolean} */
function hasHatching({sheet, viewport}, layout) {
  const binWidth = (binLength(sheet, viewport.axis) / lengthOf(viewport)) * layout.plot;
  const hasAverages = (/** @type {Slot} */ {lane, bands}) =>
    [TRACK.calls, TRACK.openmp, ...bands.map(band => band.track)].some(
      track => !isKnown(lane, track, viewport),
    );
  return binWidth >= LEAST_HATCHED_BIN && layout.slots.some(hasAverages);
}
