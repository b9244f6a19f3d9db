// The buttons above the timeline, and the fields for going to a rank and a time.

/** @type {Record<string, number>} */
const TIME_UNITS = {
  "": 1e9,
  ns: 1,
  us: 1e3,
  "\u00b5s": 1e3,
  "\u03bcs": 1e3,
  ms: 1e6,
  s: 1e9,
  sec: 1e9,
  min: 6e10,
};

// Throws a sentence for the reader.
/** @type {(typed: string, range: Span) => number} */
function parseTime(typed, range) {
  const [, number, unit] = typed.toLowerCase().match(/^(\d*\.?\d*(?:e[-+]?\d+)?)\s*(.*)$/) || [];
  const time = parseFloat(number) * TIME_UNITS[unit];
  if (Number.isNaN(time)) throw new RangeError("Write a time as 1.5 s, 250 ms or 40 us.");
  if (time < range.from - lengthOf(range) / 100 || time > range.to + lengthOf(range) / 100)
    throw new RangeError(
      `The timeline runs from ${timeText(range.from)} to ${timeText(range.to)}.`,
    );
  return time;
}

/** @type {(lanes: Lane[], rank: number, thread?: number) => number} */
const laneOf = (lanes, rank, thread) =>
  lanes.findIndex(
    lane =>
      lane.first <= rank && rank <= lane.last && (thread === undefined || lane.thread === thread),
  );

// Returns the lane, or throws a sentence for the reader.
/** @type {(typed: string, lanes: Lane[]) => number} */
function parseRank(typed, lanes) {
  const [, rank, thread] = typed.match(/^(?:rank\s*)?(\d+(?:,\d{3})*)(?:\.(\d+))?$/i) || [];
  if (!rank) throw new RangeError("Write a rank as 12, or a thread of it as 12.3.");
  const lane = laneOf(lanes, Number(rank.replace(/,/g, "")), thread ? Number(thread) : undefined);
  if (lane < 0)
    throw new RangeError(`Rank ${rank}${thread ? `, thread ${thread},` : ""} has no row here.`);
  return lane;
}

/** @type {(form: HTMLFormElement, viewer: Viewer) => void} */
function goTo(form, viewer) {
  const [rank, time] = [...form.querySelectorAll("input")].map(field => field.value.trim());
  const range = viewer.sheet.ranges[viewer.viewport.axis];
  const lane = rank ? parseRank(rank, viewer.sheet.lanes) : -1,
    instant = time ? parseTime(time, range) : -1;
  viewer.step(() => {
    if (rank) viewer.centreLane(lane, 0);
    if (time) viewer.centre(instant, Math.min(lengthOf(viewer.viewport), lengthOf(range) / 50));
  });
}

/** @type {(viewer: Viewer) => void} */
function showNearestCalls(viewer) {
  const {axis, from, to} = viewer.viewport,
    middle = (from + to) / 2,
    half = (to - from) / 2;
  const centres = keptSpans(viewer.sheet, axis).map(span =>
    lengthOf(span) > 2 * half
      ? clamp(middle, span.from + half, span.to - half)
      : (span.from + span.to) / 2,
  );
  const [nearest] = centres.sort((a, b) => Math.abs(a - middle) - Math.abs(b - middle));
  viewer.step(() => viewer.centre(nearest));
}

// Returns a function that brings the controls up to date.
/** @type {(figure: HTMLElement, viewer: Viewer) => () => void} */
function connectControls(figure, viewer) {
  const {sheet} = viewer;
  /** @type {Record<string, () => void>} */
  const actions = {
    measured: () => viewer.switchTo(MEASURED),
    corrected: () => viewer.switchTo(1 - MEASURED),
    in: () => viewer.zoom(0.4),
    out: () => viewer.zoom(2.5),
    taller: () => viewer.zoomLanes(0.5),
    shorter: () => viewer.zoomLanes(2),
    all: () => viewer.showAll(),
    nearest: () => showNearestCalls(viewer),
    unpredict: () => viewer.step(() => (viewer.predicted = "")),
    path: () => {
      viewer.showsPath = !viewer.showsPath;
      viewer.changed();
    },
  };
  const button = (/** @type {string} */ name) => partOf(figure, `button[name=${name}]`);
  const focusPlot = () => partOf(figure, ".lanes").focus({preventScroll: true});
  for (const [name, action] of Object.entries(actions))
    button(name).onclick = event => {
      action();
      // Not every browser gives a clicked button the focus, and this one may be about to go.
      if (event.detail || ["nearest", "unpredict"].includes(name)) focusPlot();
    };
  for (const name of ["taller", "shorter"])
    button(name).hidden = roomFor(sheet).fewest === sheet.lanes.length;
  if (sheet.names.isWhatIf) button("corrected").textContent = "Predicted";
  button("path").hidden = !sheet.lanes.some(lane => lane.hasTrack[TRACK.path + sheet.leadingAxis]);

  /** @type {HTMLFormElement} */
  const form = partOf(figure, "form");
  const complaint = partOf(figure, ".complaint");
  form.onsubmit = event => {
    event.preventDefault();
    try {
      goTo(form, viewer);
      complaint.textContent = "";
      focusPlot();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      complaint.textContent = error.message;
    }
  };

  return () => {
    const {viewport} = viewer;
    button("measured").setAttribute("aria-pressed", String(viewport.axis === MEASURED));
    button("corrected").setAttribute("aria-pressed", String(viewport.axis !== MEASURED));
    button("path").setAttribute("aria-pressed", String(viewer.showsPath));
    partOf(figure, "output").textContent =
      `${timeText(lengthOf(viewport))} of ${timeText(lengthOf(sheet.ranges[viewport.axis]))}`;
  };
}
