// Links the findings to the timeline. A frame is round the same call on both axes.

const MOST_READABLE_LANES = 32;

/** @type {(sheet: Sheet, worst: number[]) => Frame | undefined} */
function frameOfWait(sheet, [from, length, rank, late]) {
  const axis = sheet.leadingAxis,
    span = {axis, from, to: from + length};
  const waitsOn = (/** @type {Lane} */ lane) =>
    within(lane.tracks[TRACK.calls].pieces, span).filter(
      ({times}) => times[axis].wait && overlapOf(times[axis], span) > 1,
    );
  const own = sheet.lanes.filter(lane => lane.first <= rank && rank <= lane.last);
  const lane =
    own.find(each => waitsOn(each).some(call => call.times[axis].late === late)) || own[0];
  if (!lane) return undefined;
  // A loop of polls waits in many calls.
  const others = waitsOn(lane).map(call => call.times[1 - axis]),
    waiting = others.filter(times => times.wait);
  const last = waiting[waiting.length - 1];
  /** @type {Span} */
  let there;
  let caption;
  if (last) {
    there = {from: waiting[0].from, to: last.from + (last.wait / last.inside) * lengthOf(last)};
    caption = `rank ${rank} waits ${timeText(lengthOf(there))} for rank ${last.late}`;
  } else if (others.length) {
    there = {from: others[0].from, to: others[others.length - 1].to};
    caption = `the same call of rank ${rank}, which does not wait in this time`;
  } else {
    const start = onOtherAxis(sheet, lane, axis, from);
    there = {from: start, to: start + length};
    caption = `about where rank ${rank} waits for rank ${late}`;
  }
  const frame = {
    lane: sheet.lanes.indexOf(lane),
    lateLane: laneOf(sheet.lanes, late),
    times: [span, there],
    captions: [`rank ${rank} waits ${timeText(length)} for rank ${late}`, caption],
  };
  if (axis !== MEASURED) for (const pair of [frame.times, frame.captions]) pair.reverse();
  return frame;
}

/** @type {(sheet: Sheet, rank: number) => Frame | undefined} */
function frameOfEnding({lanes}, rank) {
  const own = lanes.filter(lane => lane.first <= rank && rank <= lane.last && lane.ending);
  const lane = own.find(({ending}) => ending && ending.isStuck) || own[0];
  const ending = lane && lane.ending;
  if (!ending) return undefined;
  const captions = ending.times.map(span =>
    ending.isStuck
      ? `for ${timeText(lengthOf(span))}, rank ${ending.rank} is ${endingText(ending)}`
      : `the last sign of life of rank ${ending.rank}`,
  );
  return {lane: lanes.indexOf(lane), lateLane: -1, times: ending.times, captions};
}

/** @type {() => HTMLElement[]} */
const findingElements = () =>
  [...document.querySelectorAll("p")].filter(p => p.matches(".finding"));

/** @type {(sheet: Sheet) => Map<string, Frame>} */
function framesOfFindings(sheet) {
  const frames = new Map();
  findingElements().forEach(({dataset: {worst, ended}}, index) => {
    const frame = ended
      ? frameOfEnding(sheet, Number(ended))
      : worst && frameOfWait(sheet, JSON.parse(worst));
    if (frame) frames.set(String(index + 1), frame);
  });
  return frames;
}

// Makes the rows tall enough to read, as far as both ranks of a wait stay in view.
/** @type {(frame: Frame, viewer: Viewer) => void} */
function showLanesOf({lane, lateLane}, viewer) {
  const other = lateLane < 0 ? lane : lateLane,
    readable = Math.min(viewer.shown.count, MOST_READABLE_LANES);
  viewer.centreLane(Math.round((lane + other) / 2), Math.max(readable, Math.abs(lane - other) + 3));
}

/** @type {(figure: HTMLElement) => void} */
function turnToTimeline(figure) {
  figure.scrollIntoView({block: figure.offsetHeight > innerHeight ? "start" : "nearest"});
  partOf(figure, ".lanes").focus({preventScroll: true});
}

/** @type {(figure: HTMLElement, viewer: Viewer) => void} */
function linkFindings(figure, viewer) {
  findingElements().forEach((finding, index) => {
    const frame = viewer.frames.get(String(index + 1));
    if (!frame) return;
    const title = finding.dataset.ended ? "Show it on the timeline" : "Show the worst instance";
    const button = element("button", {name: "instance"}, title);
    finding.append(" ", button);
    finding.addEventListener("click", event => {
      const control = /** @type {Element} */ (event.target).closest("a, button, summary");
      if (control ? control !== button : String(getSelection())) return;
      const {axis} = viewer.viewport,
        {from, to} = frame.times[axis];
      const length = to - from || lengthOf(viewer.sheet.ranges[axis]) / 100;
      viewer.step(() => {
        viewer.finding = String(index + 1);
        viewer.centre((from + to) / 2, 3 * length);
        showLanesOf(frame, viewer);
      });
      turnToTimeline(figure);
    });
  });
}
