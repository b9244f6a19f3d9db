// Puts the timeline together.

withPicture("timeline", async (figure, /** @type {PackedTimeline} */ data) => {
  const sheet = await unpackSheet(data.run, data);
  if (!sheet.lanes.length || sheet.ranges.some(range => lengthOf(range) <= 0)) {
    figure.append(element("p", {}, "There is no time between start-up and shutdown to show."));
    return;
  }
  /** @type {HTMLTemplateElement} */
  const parts = partOf(document, "#timeline-parts");
  figure.append(parts.content.cloneNode(true));
  partOf(figure, ".legend").append(...legendOf(sheet));

  const predictions = await unpackPredictions(data);
  let isDue = false;
  const viewer = new Viewer(sheet, framesOfFindings(sheet), predictions, () => {
    if (!isDue) requestAnimationFrame(() => isDue && paint());
    isDue = true;
  });
  /** @type {HTMLCanvasElement} */
  const plot = partOf(figure, ".lanes");
  const overview = new Overview(partOf(figure, ".overview"), viewer);
  const updateControls = connectControls(figure, viewer);
  linkFindings(figure, viewer);
  const paintPrediction = connectPredictions(figure, viewer);
  /** @type {Drawn} */
  let drawn;
  const updateTip = explainOnHover(plot, (x, y) => describeSpot(drawn, x, y));

  function paint() {
    isDue = false;
    const {scene} = viewer,
      {viewport, frame} = scene;
    drawn = paintScene(plot, scene);
    overview.paint();
    paintPrediction();
    updateControls();
    const texts = {
      ".instance": frame ? `Framed: ${frame.captions[viewport.axis]}.` : "",
      ".on-view": noteOnView(drawn),
      ".on-sheet": noteOnSheet(sheet, viewport.axis),
      ".flags": flagsFor(sheet, viewer.lanes, viewport),
    };
    for (const [selector, text] of Object.entries(texts))
      partOf(figure, selector).textContent = text;
    partOf(figure, "[name=nearest]").hidden = !drawn.isHatched || !overview.summary.kept.length;
    updateTip();
  }

  onAddress(values => viewer.restore(values));
  paint();
  onRepaint(paint);
  listenToPointer(plot, viewer, () => drawn.layout);
  listenToKeys(figure, viewer);
});
