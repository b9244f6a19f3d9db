// Draws what lies on top of the bars: names, pauses, messages and the critical path's crossings.

const MOST_ARROWS = 400;
const FEWEST_LETTERS = 6; // of a name that is cut: "MPI_" and two more

// Whichever of the page's ink and paper is easier to read on a colour.
/** @type {(name: string) => string} */
function inkOn(name) {
  const [ground, ink, paper] = [name, "ink", "paper"].map(each => {
    const [red, green, blue] = channels(colour(each));
    return 0.3 * red + 0.59 * green + 0.11 * blue;
  });
  return colour(Math.abs(ink - ground) > Math.abs(paper - ground) ? "ink" : "paper");
}

/** @type {(label: Label) => string} */
const labelText = ({name, place}) => (place ? `${name}  ${place}` : name);

// The first text that fits, or else the start of the last.
/** @type {(context: Context, texts: string[], room: number) => string} */
function fitted(context, texts, room) {
  const widthOf = (/** @type {string} */ text) => context.measureText(text).width;
  const whole = texts.find(text => widthOf(text) < room);
  if (whole) return whole;
  const letters = [...texts[texts.length - 1]];
  const start = (/** @type {number} */ count) => `${letters.slice(0, count).join("")}\u2026`;
  const most = firstWhere(letters.length, count => widthOf(start(count)) >= room) - 1;
  return most < FEWEST_LETTERS ? "" : start(most);
}

// For a piece's name, which may run from its wait on into the rest of the call.
/**
 * @type {(context: Context, piece: Piece, label: Label, times: PieceTimes, layout: Layout)
 *   => string | CanvasGradient}
 */
function inkOnPiece(context, piece, label, times, layout) {
  if (label.colour && piece.layer !== LAYER.mpi) return inkOn(label.colour);
  const part = STACK.find(({layer}) => layer === piece.layer);
  if (!part || times.inside < 0.6 * lengthOf(times)) return inkOn("computing");
  if (!times.wait) return inkOn(part.name);
  const edge = clamp(layout.x(times.from + times.wait), 0, layout.width),
    ink = context.createLinearGradient(edge, 0, edge + 1, 0);
  ink.addColorStop(0, inkOn("wait"));
  ink.addColorStop(1, inkOn(part.name));
  return ink;
}

/** @type {(context: Context, scene: Scene, layout: Layout, lane: Lane, band: Band) => void} */
function paintNames(context, {sheet, viewport}, layout, lane, {track, top, height}) {
  for (const piece of within(lane.tracks[track].pieces, viewport)) {
    const times = piece.times[viewport.axis];
    const left = Math.max(GUTTER, layout.x(times.from)),
      right = Math.min(layout.x(times.to), GUTTER + layout.plot);
    if (right - left < 8 || !hasOwnLook(sheet, track, piece)) continue;
    context.fillStyle = colour("paper");
    for (const time of [times.from, times.to])
      context.fillRect(Math.round(layout.x(time) - 0.5), top, 1, height);
    if (right - left < 30 || height < 11) continue;
    const label = sheet.names.labels[piece.label];
    const lines = [[labelText(label), label.name]];
    if (piece.layer === LAYER.stuck)
      lines.splice(height < 26 ? 0 : 1, 1, [endingText(lane.ending), "stuck"]);
    context.fillStyle = inkOnPiece(context, piece, label, times, layout);
    lines.forEach((texts, line) => {
      const text = fitted(context, texts, right - left - 10);
      // Above the middle where there is room, since arrows start there.
      if (text) context.fillText(text, left + 5, top + Math.min(9, height / 2 + 0.5) + 12 * line);
    });
  }
}

// A pause that is kept is exact even among averages. In corrected time it has no length, so a notch
// shows where it was cut out. Only those that would be visible are drawn.
/** @type {(context: Context, viewport: Viewport, layout: Layout, slot: Slot) => void} */
function paintPauses(context, viewport, layout, {lane, top, height}) {
  context.fillStyle = colour("pause");
  for (const {times} of within(lane.tracks[TRACK.pauses].pieces, viewport)) {
    if ((lengthOf(times[MEASURED]) / lengthOf(viewport)) * layout.plot < 2) continue;
    const {from, to} = times[viewport.axis];
    const [left, right] = [from, to].map(time =>
      Math.round(clamp(layout.x(time), 0, layout.width)),
    );
    context.fillRect(left - Number(to === from), top, Math.max(2, right - left), height);
    if (to === from && height >= 12) context.fill(new Path2D(`M${left - 4} ${top}h8l-4 6z`));
  }
}

/** @type {(context: Context, viewport: Viewport, layout: Layout, slot: Slot) => void} */
function paintUnrecorded(context, viewport, layout, {lane, top, height}) {
  const left = Math.max(GUTTER, layout.x(lane.recorded[viewport.axis].to));
  context.fillStyle = colour("faint");
  if (height >= 12 && layout.width - left > 100)
    context.fillText("not recorded", left + 5, top + height / 2);
}

/** @type {(context: Context, scene: Scene, layout: Layout) => void} */
function paintCrossings(context, {sheet, viewport}, layout) {
  const {axis} = viewport;
  const legs = sheet.lanes.flatMap((lane, index) =>
    within(lane.tracks[TRACK.path + axis].pieces, viewport).map(leg => ({index, leg})),
  );
  if (legs.length > layout.plot / 12) return;
  const laneThatEndsAt = new Map(legs.map(({index, leg}) => [leg.times[axis].to, index]));
  context.fillStyle = colour("path");
  for (const {index, leg} of legs) {
    const previous = laneThatEndsAt.get(leg.times[axis].from);
    if (previous === undefined) continue;
    const [one, other] = [index, previous].map(layout.slotOf).map(slot => slot.top + slot.height);
    context.fillRect(Math.round(layout.x(leg.times[axis].from)) - 1, one - 1, 1, other - one);
  }
}

// All messages of the lanes in view; or, where they would hide the calls, those of the frame.
/** @type {(scene: Scene) => {messages: Message[], hidesSome: boolean}} */
function messagesToShow({sheet, viewport, shown, frame}) {
  const {axis} = viewport;
  /** @type {(message: Message, span: Span) => boolean} */
  const touches = ({times}, {from, to}) => times[axis].to >= from && times[axis].from <= to;
  const isShown = (/** @type {number} */ lane) =>
    lane >= shown.first && lane < shown.first + shown.count;
  /** @type {(most: number, isWanted: (message: Message) => boolean) => Message[]} */
  const firstVisible = (most, isWanted) => {
    const found = [];
    for (const each of sheet.messages)
      if (touches(each, viewport) && each.lanes.some(isShown) && isWanted(each))
        if (found.push(each) === most) break;
    return found;
  };
  const room = clamp(40 * shown.count, 150, MOST_ARROWS);
  // Those that are kept of a long run lie in a few clumps, which would be drawn as blots.
  const isClose = !sheet.lacksMessages || lengthOf(viewport) < 100 * binLength(sheet, axis);
  const visible = firstVisible(room + 1, () => true);
  if (visible.length <= room && isClose) return {messages: visible, hidesSome: false};
  const own = frame
    ? firstVisible(
        room + 1,
        each => each.lanes.includes(frame.lane) && touches(each, frame.times[axis]),
      )
    : [];
  const messages = own.length <= room ? own : [];
  return {messages, hidesSome: visible.length > messages.length};
}

/** @type {(context: Context, messages: Message[], axis: number, layout: Layout) => Arrow[]} */
function paintMessages(context, messages, axis, layout) {
  const arrows = messages.map(message => {
    const {from, to} = message.times[axis];
    const [tail, head] = message.lanes.map(layout.slotOf).map(slot => slot.top + slot.height / 2);
    return {message, ends: [layout.x(from), tail, layout.x(to), head]};
  });
  context.strokeStyle = context.fillStyle = colour("ink");
  context.globalAlpha = 0.75;
  for (const [x1, y1, x2, y2] of arrows.map(arrow => arrow.ends)) {
    const angle = Math.atan2(y2 - y1, x2 - x1);
    const barb = (/** @type {number} */ turn) =>
      `L${x2 - 7 * Math.cos(angle + turn)} ${y2 - 7 * Math.sin(angle + turn)}`;
    context.stroke(new Path2D(`M${x1} ${y1}L${x2} ${y2}`));
    context.fill(new Path2D(`M${x2} ${y2}${barb(0.4)}${barb(-0.4)}z`));
  }
  context.globalAlpha = 1;
  return arrows;
}
