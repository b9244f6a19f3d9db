// Relates corrected time to measured time. The two differ by an amount that changes in jumps, and
// from rank to rank.

// The instants of a lane that are known on both axes, in order.
/** @type {(lane: Lane) => number[][]} */
function anchorsOf(lane) {
  if (lane.anchors) return lane.anchors;
  const {pieces, known} = lane.tracks[mainTrack(lane)];
  const spans = [lane.recorded, ...[...known, ...pieces].map(({times}) => times)];
  lane.anchors = spans
    .flatMap(times => [times.map(span => span.from), times.map(span => span.to)])
    .filter(anchor => Number.isFinite(anchor[0]))
    .sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return lane.anchors;
}

// Between which instants on the other axis one lies, on any lane.
/** @type {(sheet: Sheet, axis: number, time: number) => Span} */
function boundsByLag(sheet, axis, time) {
  const {lag} = sheet,
    start = sheet.ranges[MEASURED].from,
    length = binLength(sheet, MEASURED);
  if (axis === MEASURED) {
    const step = clamp(Math.floor((time - start) / length), 0, sheet.binCount - 1);
    return {from: lag[step].from, to: lag[step + 1].to};
  }
  const first = Math.max(0, firstWhere(lag.length, step => lag[step].to > time) - 1);
  const last = Math.min(
    sheet.binCount,
    firstWhere(lag.length, step => lag[step].from >= time),
  );
  return {from: start + first * length, to: start + last * length};
}

// The same on one lane. Between two anchors, what the correction changed may lie on either side.
/** @type {(sheet: Sheet, lane: Lane, axis: number, time: number) => Span} */
function boundsOnOtherAxis(sheet, lane, axis, time) {
  if (!isKnown(lane, mainTrack(lane), {axis, from: time, to: time}))
    return boundsByLag(sheet, axis, time);
  const anchors = anchorsOf(lane),
    other = 1 - axis;
  const next = firstWhere(anchors.length, index => anchors[index][axis] >= time);
  const around = anchors.slice(Math.max(0, next - 1), next + 1);
  const guesses = around
    .map(anchor => anchor[other] + time - anchor[axis])
    .map(guess => (around.length > 1 ? clamp(guess, around[0][other], around[1][other]) : guess));
  return {from: Math.min(...guesses), to: Math.max(...guesses)};
}

/** @type {(sheet: Sheet, lane: Lane, axis: number, time: number) => number} */
function onOtherAxis(sheet, lane, axis, time) {
  const {from, to} = boundsOnOtherAxis(sheet, lane, axis, time);
  return (from + to) / 2;
}

// The measured time that holds all that these lanes do in the viewport.
/** @type {(sheet: Sheet, lanes: Lane[], viewport: Viewport) => Span} */
function measuredSpan(sheet, lanes, {axis, from, to}) {
  if (axis === MEASURED) return {from, to};
  return {
    from: Math.min(...lanes.map(lane => boundsOnOtherAxis(sheet, lane, axis, from).from)),
    to: Math.max(...lanes.map(lane => boundsOnOtherAxis(sheet, lane, axis, to).to)),
  };
}

// How far the viewport must move on the other axis for what the reader looks at to stay in place.
// That is the frame, or else the longest pause that can be seen, or else whatever is in the middle.
/** @type {(sheet: Sheet, lanes: Lane[], viewport: Viewport, frame?: Frame) => number} */
function shiftToOtherAxis(sheet, lanes, viewport, frame) {
  const {axis} = viewport,
    middle = (viewport.from + viewport.to) / 2;
  const pauses = lanes
    .flatMap(lane => within(lane.tracks[TRACK.pauses].pieces, viewport))
    .filter(({times}) => lengthOf(times[MEASURED]) > lengthOf(viewport) / 200)
    .sort((a, b) => lengthOf(b.times[MEASURED]) - lengthOf(a.times[MEASURED]));
  const [landmark] = [...within(frame ? [frame] : [], viewport), ...pauses];
  if (!landmark) return onOtherAxis(sheet, lanes[lanes.length >> 1], axis, middle) - middle;
  const here = landmark.times[axis],
    there = landmark.times[1 - axis];
  if (here.from >= viewport.from) return there.from - here.from;
  if (here.to <= viewport.to) return there.to - here.to;
  return there.from + (lengthOf(there) * (middle - here.from)) / lengthOf(here) - middle;
}
