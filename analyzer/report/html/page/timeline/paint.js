// Draws a scene: the scales, the lanes, and what the reader has asked to be shown.

/** @type {(context: Context, viewport: Viewport, layout: Layout) => void} */
function paintRuler(context, viewport, layout) {
  const step = roundStep((lengthOf(viewport) * 110) / layout.plot);
  const [unit, name] = viewport.to < 1e9 ? [1e6, "ms"] : [1e9, "s"];
  const decimals = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
  for (let tick = Math.ceil(viewport.from / step); tick <= viewport.to / step; tick++) {
    const label = `${((tick * step) / unit).toFixed(decimals)} ${name}`,
      x = Math.round(layout.x(tick * step));
    context.fillRect(x, RULER - 18, 1, 16);
    if (x + 4 + context.measureText(label).width < layout.width) context.fillText(label, x + 4, 12);
  }
}

// Where not every lane has room for its name, threads give way to ranks.
/** @type {(context: Context, scene: Scene, layout: Layout) => void} */
function paintLaneNames(context, {sheet}, layout) {
  const every = sheet.lanes.some(lane => lane.thread) ? 1 : roundStep(13 / layout.pitch);
  let free = 0;
  context.textAlign = "right";
  for (const {lane, index, top, height} of layout.slots) {
    const leads = !index || sheet.lanes[index - 1].first !== lane.first,
      y = top + height / 2;
    if (y < free || index % every || (!leads && layout.pitch < 12)) continue;
    free = y + 11;
    const isSingle = lane.first === lane.last || every > 1;
    const name = isSingle ? `rank ${lane.first}` : `${lane.first}\u2013${lane.last}`;
    const thread = index === layout.slots[0].index ? `${name}.` : "thread ";
    context.fillStyle = colour(leads ? "ink" : "faint");
    context.fillText(leads ? name : thread + lane.thread, GUTTER - 8, y);
  }
  context.textAlign = "left";
}

/** @type {(context: Context, frame: Frame, axis: number, layout: Layout) => void} */
function paintFrame(context, frame, axis, layout) {
  const {top, height} = layout.slotOf(frame.lane),
    {from, to} = frame.times[axis];
  const [left, right] = [from, to].map(time =>
    Math.round(clamp(layout.x(time), 0, 2 * layout.width)),
  );
  Object.assign(context, {strokeStyle: colour("ink"), lineWidth: 2});
  context.strokeRect(left - 1, top - 1, right - left + 2, height + 2);
}

// Only a prediction ends within the viewport.
/** @type {(context: Context, scene: Scene, layout: Layout) => void} */
function paintEnd(context, {sheet, viewport}, layout) {
  const end = sheet.ranges[viewport.axis].to,
    left = Math.max(GUTTER - 1, Math.round(layout.x(end)));
  if (viewport.to <= end + 1) return;
  context.fillStyle = colour("paper");
  context.fillRect(left, RULER - 2, layout.width, layout.height);
  context.fillStyle = colour("ink");
  context.fillRect(left, RULER, 1, layout.height);
  if (layout.width - left > 70) context.fillText("finished", left + 6, RULER + 9);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
function paintScene(canvas, scene) {
  const {viewport, frame} = scene;
  const layout = layoutOf(scene, Math.max(200, canvas.clientWidth));
  const context = contextOf(canvas, layout.width, layout.height);
  paintBars(context, scene, layout);
  paintRuler(context, viewport, layout);
  paintLaneNames(context, scene, layout);
  context.clip(new Path2D(`M${GUTTER} ${RULER - 2}h${layout.plot}V${layout.height}H${GUTTER}z`));
  for (const slot of layout.slots) {
    const bars =
      slot.height < 8 ? [] : [TRACK.openmp, TRACK.calls].map(track => ({...slot, track}));
    for (const band of [...bars, ...slot.bands])
      paintNames(context, scene, layout, slot.lane, band);
    paintPauses(context, viewport, layout, slot);
    paintUnrecorded(context, viewport, layout, slot);
  }
  if (scene.showsPath) paintCrossings(context, scene, layout);
  const {messages, hidesSome} = messagesToShow(scene);
  const arrows = paintMessages(context, messages, viewport.axis, layout);
  if (frame) paintFrame(context, frame, viewport.axis, layout);
  paintEnd(context, scene, layout);
  return {scene, layout, arrows, isHatched: hasHatching(scene, layout), hidesMessages: hidesSome};
}
