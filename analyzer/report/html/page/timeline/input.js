// The mouse, the wheel and the keys. The plain wheel always belongs to the page.

/** @type {(canvas: HTMLCanvasElement, viewer: Viewer, layout: () => Layout) => void} */
function listenToPointer(canvas, viewer, layout) {
  canvas.addEventListener(
    "wheel",
    event => {
      const {deltaX, deltaY} = event,
        zooms = event.ctrlKey || event.metaKey;
      const turn = clamp(Math.abs(deltaX) > Math.abs(deltaY) ? deltaX : deltaY, -200, 200);
      if (zooms && event.shiftKey)
        viewer.zoomLanes(Math.exp(turn / 250), layout().laneAt(event.offsetY) + 0.5);
      else if (zooms) viewer.zoom(Math.exp(turn / 250), layout().timeAt(event.offsetX));
      else if (event.shiftKey || turn !== clamp(deltaY, -200, 200))
        viewer.pan(turn / layout().plot);
      else return;
      event.preventDefault();
    },
    {passive: false},
  );
  canvas.ondblclick = event =>
    viewer.zoom(event.shiftKey ? 5 : 0.2, layout().timeAt(event.offsetX));

  let grip = {x: 0, y: 0, first: 0};
  canvas.onpointerdown = event => {
    if (event.button || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    grip = {x: event.clientX, y: event.clientY, first: viewer.shown.first};
  };
  canvas.onpointermove = event => {
    const {plot, pitch} = layout();
    viewer.pointedAt = clamp((event.offsetX - GUTTER) / plot, 0, 1);
    if (!event.isPrimary || !canvas.hasPointerCapture(event.pointerId)) return;
    viewer.quietly(() =>
      viewer.showLanes(grip.first + (grip.y - event.clientY) / pitch, viewer.shown.count),
    );
    viewer.pan((grip.x - event.clientX) / plot);
    grip.x = event.clientX;
  };
  canvas.onpointerleave = () => (viewer.pointedAt = 0.5);
}

// A key that is held repeats some 30 times a second, so each repeat takes only a part of a step.
const REPEATED_STEP = 0.15;

// The keys work after a click anywhere in the figure, but for a field to type in.
/** @type {(figure: HTMLElement, viewer: Viewer) => void} */
function listenToKeys(figure, viewer) {
  /** @type {[string[], (steps: number) => void][]} */
  const keys = [
    [["+", "="], steps => viewer.zoom(0.4 ** steps)],
    [["-"], steps => viewer.zoom(2.5 ** steps)],
    [["w", "W"], steps => viewer.zoom(0.4 ** steps, viewer.timeAt(viewer.pointedAt))],
    [["s", "S"], steps => viewer.zoom(2.5 ** steps, viewer.timeAt(viewer.pointedAt))],
    [["ArrowLeft", "a", "A"], steps => viewer.pan(-0.2 * steps)],
    [["ArrowRight", "d", "D"], steps => viewer.pan(0.2 * steps)],
    [["]"], () => viewer.zoomLanes(0.5)],
    [["["], () => viewer.zoomLanes(2)],
    [["Home"], () => viewer.showAll()],
  ];
  /** @type {typeof keys} */
  const laneKeys = [
    [["ArrowUp"], steps => viewer.panLanes(-0.2 * steps)],
    [["ArrowDown"], steps => viewer.panLanes(0.2 * steps)],
  ];
  figure.tabIndex = -1;
  figure.addEventListener("keydown", event => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.key === "Escape") return target.blur();
    const isTyped = event.getModifierState("AltGraph");
    if (
      target.tagName === "INPUT" ||
      event.metaKey ||
      ((event.ctrlKey || event.altKey) && !isTyped)
    )
      return;
    const bound = viewer.shown.count < viewer.sheet.lanes.length ? [...keys, ...laneKeys] : keys;
    const found = bound.find(([names]) => names.includes(event.key));
    if (!found) return;
    event.preventDefault();
    found[1](event.repeat ? REPEATED_STEP : 1);
  });
}
