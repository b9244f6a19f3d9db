// How long each rank waits, and is waited for.

withPicture("waiting", (figure, /** @type {GroupedData} */ whole) => {
  const LEFT = 80,
    HALF = 60,
    LEAST_PITCH = 4;
  const [canvas, caption] = addCanvasAndCaption(figure, "Waits by rank");
  let data = whole,
    pitch = 0;

  function paint() {
    const room = figure.clientWidth - LEFT - 20;
    data = regrouped(whole, room / LEAST_PITCH, 1);
    const count = groupCount(data),
      most = Math.max(...data.values);
    pitch = clamp(Math.floor(room / count), LEAST_PITCH, 48);
    canvas.style.width = `${LEFT + pitch * count + 20}px`;
    const context = contextOf(canvas, LEFT + pitch * count + 20, 2 * HALF + 28);
    context.fillText("waits", 0, HALF / 2 + 6);
    context.fillText("is waited for", 0, 1.5 * HALF + 6);
    context.fillText("rank", 0, 2 * HALF + 18);
    context.textAlign = "center";
    for (let group = 0; group < count; group += roundStep(40 / pitch))
      context.fillText(`${group * data.group}`, LEFT + (group + 0.5) * pitch, 2 * HALF + 18);
    context.fillRect(LEFT, HALF + 5, pitch * count, 1);
    data.values.forEach((seconds, index) => {
      const height = seconds && Math.max(1, (HALF * seconds) / most),
        caused = index % 2;
      context.fillStyle = colour(caused ? "mpi" : "wait");
      context.fillRect(
        LEFT + ((index >> 1) + 0.1) * pitch,
        caused ? HALF + 6 : HALF + 5 - height,
        0.8 * pitch,
        height,
      );
    });
    const scale = `The longest bar is ${timeText(1e9 * most)}.`;
    caption.textContent = `${scale} ${noteOnGroups(data, "bar")}`;
  }

  paint();
  onRepaint(paint);
  explainOnHover(canvas, x => {
    const group = Math.floor((x - LEFT) / pitch);
    if (group < 0 || group >= groupCount(data)) return [];
    return [
      groupName(data, group),
      `waits ${timeText(1e9 * data.values[2 * group])}`,
      `is waited for ${timeText(1e9 * data.values[2 * group + 1])}`,
    ];
  });
});
