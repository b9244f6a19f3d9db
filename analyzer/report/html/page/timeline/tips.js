// What the timeline says of the spot under the pointer.

/** @type {(ending?: Ending) => string} */
const endingText = ending => (ending && ending.state ? `stuck, waiting ${ending.state}` : "stuck");

/** @type {(arrows: Arrow[], x: number, y: number) => Lines} */
function describeArrow(arrows, x, y) {
  const near = arrows.find(({ends: [x1, y1, x2, y2]}) => {
    const along = clamp(
      ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2),
      0,
      1,
    );
    return Math.hypot(x1 + along * (x2 - x1) - x, y1 + along * (y2 - y1) - y) < 2.5;
  });
  if (!near) return [];
  const {bytes, sender, receiver, tag} = near.message;
  return [`message of ${bytesText(bytes)} from rank ${sender} to ${receiver}, tag ${tag}`];
}

// "40% waiting, 60% computing", with the largest first.
/** @type {(layers: Float32Array[], column: number) => string} */
function sharesText(layers, column) {
  const tops = new Float32Array(STACK.length);
  stackUp(layers, column, tops);
  return STACK.map(({title}, part) => ({title, share: tops[part] - (part && tops[part - 1])}))
    .filter(({share}) => share >= 0.005)
    .sort((a, b) => b.share - a.share)
    .map(({title, share}) => `${Math.round(100 * share)}% ${title}`)
    .join(", ");
}

/** @type {(lane: Lane, track: number, span: Viewport) => Piece | undefined} */
function pieceAt(lane, track, span) {
  const overlap = (/** @type {Piece} */ piece) => overlapOf(piece.times[span.axis], span);
  return within(lane.tracks[track].pieces, span).sort((a, b) => overlap(b) - overlap(a))[0];
}

/** @type {(sheet: Sheet, lane: Lane, track: number, piece: Piece, axis: number) => Lines} */
function describePiece({names}, lane, track, piece, axis) {
  const name = labelText(names.labels[piece.label]),
    times = piece.times[axis],
    length = timeText(times.inside);
  if (track >= TRACK.phases) return [`phase ${name}: ${length}`];
  if (track === TRACK.openmp)
    return [name, length + (times.late < 0 ? "" : ` for thread ${times.late}`)];
  if (track === TRACK.samples && piece.layer === LAYER.offCpu)
    return [`off the CPU, ${name}: ${length}${piece.isEstimate ? ", somewhere near here" : ""}`];
  if (track === TRACK.samples)
    return [
      piece.isEstimate ? `probably in ${name}, as sampled in other visits` : `sampled in ${name}`,
    ];
  return [
    name,
    length + (piece.calls > 1 ? ` in ${countText(piece.calls)} calls` : ""),
    piece.layer === LAYER.stuck && endingText(lane.ending),
    times.wait && `${names.waitKinds[times.kind]}: ${timeText(times.wait)} for rank ${times.late}`,
  ];
}

/** @type {(sheet: Sheet, lane: Lane, track: number, span: Viewport) => Lines} */
function describeLeader(sheet, lane, track, span) {
  const tally = new Tally(sheet),
    leader = tally.count(lane, track, span);
  if (leader < 0) return [];
  const name = labelText(sheet.names.labels[leader]);
  const what = track >= TRACK.phases ? "phases" : ["MPI", "OpenMP", "samples"][track];
  return [`${what}: ${tally.isClear(leader) ? "mostly" : "several alike, such as"} ${name}`];
}

/** @type {(sheet: Sheet, span: Viewport) => Viewport} */
function wholeBins(sheet, {axis, from, to}) {
  const start = sheet.ranges[axis].from,
    length = binLength(sheet, axis);
  const first = clamp(Math.floor((from - start) / length), 0, sheet.binCount - 1),
    end = clamp(Math.ceil((to - start) / length), first + 1, sheet.binCount);
  return {axis, from: start + first * length, to: start + end * length};
}

/** @type {(sheet: Sheet, lane: Lane, pixel: Viewport) => Lines} */
function describeLane(sheet, lane, pixel) {
  const {axis} = pixel,
    bars = [TRACK.calls, TRACK.openmp];
  const pause = pieceAt(lane, TRACK.pauses, pixel);
  /** @type {Lines} */
  const lines = [
    ranksText(lane.first, lane.last) + (lane.thread ? `, thread ${lane.thread}` : ""),
    pause &&
      `tracer's pause of ${timeText(lengthOf(pause.times[MEASURED]))}: ` +
        sheet.names.labels[pause.label].name,
  ];
  if (!overlapOf(lane.recorded[axis], pixel)) return [...lines, "not recorded"];
  const isSingle = (/** @type {number} */ track) =>
    isKnown(lane, track, pixel) && within(lane.tracks[track].pieces, pixel).length <= 3;
  const isBinned = !bars.every(track => isKnown(lane, track, pixel));
  const span = isBinned ? wholeBins(sheet, pixel) : pixel;
  const {layers} = new Shares(1).measure(sheet, lane, span);
  if (bars.every(isSingle)) {
    const track = bars.find(each => pieceAt(lane, each, pixel)),
      piece = track !== undefined && pieceAt(lane, track, pixel);
    if (piece) lines.push(...describePiece(sheet, lane, Number(track), piece, axis));
    else lines.push(!pause && layers[LAYER.offCpu][0] < 0.5 && "computing");
  } else {
    lines.push(`average over ${timeText(lengthOf(span))}: ${sharesText(layers, 0)}`);
    for (const track of bars) lines.push(...describeLeader(sheet, lane, track, span));
    if (lane.ending && lane.ending.isStuck && overlapOf(lane.ending.times[axis], span))
      lines.push(`rank ${lane.ending.rank} is ${endingText(lane.ending)}`);
  }
  for (const track of bandsOf(lane)) {
    const piece = pieceAt(lane, track, pixel);
    if (!isSingle(track)) lines.push(...describeLeader(sheet, lane, track, span));
    else if (piece) lines.push(...describePiece(sheet, lane, track, piece, axis));
  }
  const onPath = Math.round(100 * Math.min(1, layers[LAYER.path][0] * lane.threads));
  return [...lines, onPath && `${onPath < 100 ? `${onPath}% ` : ""}on the critical path`];
}

/** @type {(drawn: Drawn, x: number, y: number) => Lines} */
function describeSpot({scene: {sheet, viewport}, layout, arrows}, x, y) {
  const slot = layout.slots.find(({index}) => index === layout.laneAt(y));
  if (!slot || x < GUTTER || x >= GUTTER + layout.plot) return [];
  if (layout.timeAt(x) > sheet.ranges[viewport.axis].to) return [];
  const pixel = {axis: viewport.axis, from: layout.timeAt(x - 1), to: layout.timeAt(x + 1)};
  return [...describeLane(sheet, slot.lane, pixel), ...describeArrow(arrows, x, y)];
}
