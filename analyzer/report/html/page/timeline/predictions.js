// Shows the run as it would be if a finding's advice were taken, under the run as it was. Both
// start at the same place, and have the same scale.

/** @type {(data: PackedTimeline) => Promise<Map<string, Prediction>>} */
async function unpackPredictions(data) {
  const sheets = await Promise.all(data.predictions.map(({run}) => unpackSheet(run, data)));
  const predictions = new Map();
  findingElements().forEach(({dataset: {change}}, index) => {
    const sheet = sheets[data.predictions.findIndex(each => each.change === change)];
    if (sheet) predictions.set(String(index + 1), {change, sheet});
  });
  return predictions;
}

/** @type {(run: Sheet, prediction: Prediction, drawn: Drawn) => string} */
function noteOnPrediction(run, {change, sheet}, drawn) {
  const [predicted, corrected] = [sheet.ranges[0], run.ranges[1 - MEASURED]].map(lengthOf);
  return sentences([
    `Predicted with ${change}: ${timeText(predicted)} in place of ${timeText(corrected)}.`,
    sheet.binCount && `It is aggregated in bins of ${timeText(binLength(sheet, 0))}.`,
    drawn.isHatched && NOTE_ON_HATCHING,
    sheet.lacksMessages && NOTE_ON_MESSAGES,
    run.lanes.some(lane => lane.hasTrack[TRACK.samples]) &&
      "Time off the CPU is drawn as computing here.",
  ]);
}

// Returns a function that draws the one that is chosen, if any.
/** @type {(figure: HTMLElement, viewer: Viewer) => () => void} */
function connectPredictions(figure, viewer) {
  findingElements().forEach((finding, index) => {
    if (!viewer.predictions.has(String(index + 1))) return;
    const button = element("button", {name: "prediction"}, "Show the predicted run");
    finding.append(" ", button);
    button.onclick = () => {
      viewer.step(() => {
        viewer.predicted = String(index + 1);
        viewer.show(viewer.sheet.ranges[viewer.viewport.axis]);
      });
      // Once the figure has its new height.
      requestAnimationFrame(() => turnToTimeline(figure));
    };
  });

  /** @type {HTMLCanvasElement} */
  const canvas = partOf(figure, ".predicted");
  /** @type {Drawn} */
  let drawn;
  const updateTip = explainOnHover(canvas, (x, y) => describeSpot(drawn, x, y));
  listenToPointer(canvas, viewer, () => layoutOf(viewer.scene, drawn.layout.width));
  return () => {
    const prediction = viewer.predictions.get(viewer.predicted);
    partOf(figure, ".prediction").hidden = !prediction;
    if (!prediction) return;
    const {sheet} = prediction,
      {axis, from, to} = viewer.viewport;
    const shift = sheet.ranges[0].from - viewer.sheet.ranges[axis].from;
    const viewport = {axis: 0, from: from + shift, to: to + shift};
    drawn = paintScene(canvas, {...viewer.scene, sheet, viewport, frame: undefined});
    const note = noteOnPrediction(viewer.sheet, prediction, drawn);
    partOf(figure, ".on-prediction").textContent = note;
    updateTip();
  };
}
