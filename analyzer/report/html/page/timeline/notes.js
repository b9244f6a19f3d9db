// What stands under the timeline: its legend, what it leaves out, and the flags for the view.

const NOTE_ON_HATCHING = "Hatched time is an average, not single calls.",
  NOTE_ON_MESSAGES = "Not every message is kept.";

/** @type {(name: string, title: string) => HTMLElement} */
function legendKey(name, title) {
  const key = element("span", {className: "key"}, title);
  key.dataset.colour = name;
  key.style.setProperty("--key", `var(--${name})`);
  return key;
}

/** @type {(sheet: Sheet) => HTMLElement[]} */
function legendOf({lanes, names}) {
  const has = (/** @type {number} */ track) => lanes.some(lane => lane.hasTrack[track]);
  /** @type {Record<string, boolean>} */
  const isUsed = {
    pause: has(TRACK.pauses),
    stuck: lanes.some(lane => lane.ending && lane.ending.isStuck),
    idle: has(TRACK.openmp),
    region: has(TRACK.openmp),
    "off-cpu": has(TRACK.samples),
    paper: false,
  };
  const states = STACK.filter(({name}) => isUsed[name] !== false).reverse();
  const keys = states.map(({name, title}) => legendKey(name, title));
  if (has(TRACK.path) || has(TRACK.path + 1)) keys.push(legendKey("path", "critical path"));
  const lines = [element("div", {}, ...keys)];
  for (const [title, prefix] of [
    ["Under each bar, the sampled function:", "hue-"],
    ["Above each bar, the phase:", "phase-"],
  ]) {
    const labels = names.labels.filter(label => label.colour.startsWith(prefix));
    const colours = [...new Set(labels.map(label => label.colour))].sort();
    const named = colours.map(name => {
      const [first, ...more] = labels.filter(label => label.colour === name);
      return legendKey(name, first.name + (more.length ? ` and ${more.length} more` : ""));
    });
    if (prefix === "hue-" && names.labels.slice(1).some(label => label.colour === "other"))
      named.push(legendKey("other", "others"));
    if (named.length) lines.push(element("div", {}, element("span", {}, title), ...named));
  }
  return lines;
}

/** @type {(sheet: Sheet, axis: number) => string} */
function noteOnSheet(sheet, axis) {
  const group = sheet.ranksPerLane > 1 ? `${sheet.ranksPerLane} ranks` : "a rank's threads";
  return sentences([
    sheet.binCount && `Aggregated: time is in bins of ${timeText(binLength(sheet, axis))}.`,
    sheet.ranksPerLane
      ? `A row is the mean of ${group}, and no single call or message is kept.`
      : sheet.binCount && "Single calls are kept only where the overview is underlined.",
    sheet.threadsLeftOut && `There is no row for ${counted(sheet.threadsLeftOut, "thread")}.`,
    sheet.lacksMessages && NOTE_ON_MESSAGES,
    sheet.lacksPauses && "Only the longest pauses are marked singly.",
    sheet.lacksPhases && `Phases are shown ${TRACK.count - TRACK.phases} levels deep.`,
    sheet.names.isWhatIf && "Sampled functions and time off the CPU are not drawn with --what-if.",
    sheet.names.lacksLabels && "Some names are left out.",
  ]);
}

/** @type {(drawn: Drawn) => string} */
function noteOnView({scene: {sheet, shown}, layout, isHatched, hidesMessages}) {
  const threads = layout.slots.reduce((sum, {lane}) => sum + lane.threads, 0);
  return sentences([
    isHatched && NOTE_ON_HATCHING,
    shown.count < sheet.lanes.length && `${shown.count} of ${sheet.lanes.length} rows are in view.`,
    layout.hidesBands && "Taller rows show functions and phases.",
    threads > MOST_LANES &&
      `For single calls, zoom the rows to at most ${MOST_LANES} threads and use the flags below.`,
    hidesMessages && "Zoom in to see more messages.",
  ]);
}

// "0-3,7"
/** @type {(lanes: {first: number, last: number}[]) => string} */
function rankList(lanes) {
  /** @type {number[][]} */
  const ranges = [];
  for (const {first, last} of lanes) {
    const previous = ranges[ranges.length - 1];
    if (previous && first <= previous[1] + 1) previous[1] = last;
    else ranges.push([first, last]);
  }
  return ranges.map(([first, last]) => (first < last ? `${first}-${last}` : first)).join();
}

// The flags take measured time, whatever the ruler shows.
/** @type {(sheet: Sheet, lanes: Lane[], viewport: Viewport) => string} */
function flagsFor(sheet, lanes, viewport) {
  const span = measuredSpan(sheet, lanes, viewport);
  const digits = clamp(11 - Math.floor(Math.log10(Math.max(1, lengthOf(span)))), 0, 9),
    unit = 10 ** (9 - digits);
  const seconds = (/** @type {number} */ units) => `${((units * unit) / 1e9).toFixed(digits)}s`;
  const from = Math.max(0, Math.floor(span.from / unit)),
    ranks = rankList(lanes);
  return sentences([
    `--from ${seconds(from)} --to ${seconds(Math.max(from + 1, Math.ceil(span.to / unit)))}`,
    ranks !== rankList([{first: 0, last: sheet.names.ranks - 1}]) && `--ranks ${ranks}`,
    viewport.axis === MEASURED && "--measured",
  ]);
}
