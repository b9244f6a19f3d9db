// Where the lanes and their parts lie on the canvas, in CSS pixels. From the top, a lane has a band
// for each level of phases, the bar with its calls, and a band for the sampled functions.

const GUTTER = 78,
  RULER = 24,
  MARGIN = 8,
  MOST_PLOT_HEIGHT = 540,
  BAR = 44,
  BAND = 13,
  LEAST_BAND = 4;

/** @type {(lane: Lane) => number[]} */
const bandsOf = lane =>
  listOf(TRACK.count, track => track).filter(
    track => lane.hasTrack[track] && (track === TRACK.samples || track >= TRACK.phases),
  );

/** @type {(lane: Lane) => number} */
const fullHeightOf = lane => BAR + BAND * bandsOf(lane).length;

// The plot's height, and how many lanes fit into it at their full height.
/** @param {Sheet} sheet */
function roomFor({lanes}) {
  const heights = lanes.map(fullHeightOf),
    all = heights.reduce((sum, height) => sum + height);
  if (all <= MOST_PLOT_HEIGHT) return {fewest: lanes.length, height: all};
  return {
    fewest: Math.floor(MOST_PLOT_HEIGHT / Math.max(...heights)),
    height: lanes.length * Math.floor(MOST_PLOT_HEIGHT / lanes.length),
  };
}

/**
 * @param {Scene} scene
 * @param {number} width
 */
function layoutOf({sheet, viewport, shown, isCompared}, width) {
  const room = Math.min(roomFor(sheet).height, MOST_PLOT_HEIGHT / (isCompared ? 2 : 1)),
    pitch = room / shown.count,
    plot = width - GUTTER - MARGIN,
    scale = plot / lengthOf(viewport);
  const end = shown.first + shown.count;
  const edges = [0];
  for (const lane of sheet.lanes) edges.push(edges[edges.length - 1] + fullHeightOf(lane));
  const shrink = room / (edges[end] - edges[shown.first]);
  const band = BAND * shrink < LEAST_BAND ? 0 : Math.min(BAND, Math.round(BAND * shrink));
  const tops = edges.map(
    (edge, index) =>
      RULER +
      Math.round(band ? (edge - edges[shown.first]) * shrink : (index - shown.first) * pitch),
  );

  /** @type {(index: number) => Slot} */
  function slotOf(index) {
    const lane = sheet.lanes[index],
      next = sheet.lanes[index + 1];
    // A rank's threads stand closer together than two ranks.
    const gap = pitch <= 4 ? 0 : pitch <= 20 ? 1 : next && next.first === lane.first ? 3 : 8;
    const tracks = band ? bandsOf(lane) : [],
      above = tracks.filter(track => track !== TRACK.samples);
    const top = tops[index] + band * above.length,
      height = tops[index + 1] - tops[index] - gap - band * tracks.length;
    const bands = tracks.map(track => ({
      track,
      top: above.includes(track) ? tops[index] + band * above.indexOf(track) : top + height + 1,
      height: band - 1,
    }));
    return {lane, index, top, height, bands};
  }

  return {
    width,
    plot,
    pitch,
    height: RULER + room + 2,
    hidesBands: !band && sheet.lanes.some(lane => bandsOf(lane).length),
    slots: listOf(shown.count, offset => slotOf(shown.first + offset)),
    slotOf,
    x: (/** @type {number} */ time) => GUTTER + (time - viewport.from) * scale,
    timeAt: (/** @type {number} */ x) => viewport.from + (x - GUTTER) / scale,
    laneAt: (/** @type {number} */ y) => firstWhere(tops.length, index => tops[index] > y) - 1,
  };
}
