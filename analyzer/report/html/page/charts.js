// Waits by rank and the communication matrix. Both come with neighbouring ranks in groups.

/**
 * @param {HTMLElement} figure
 * @param {GroupedData} data
 * @param {string} unit
 */
function groupsIn(figure, data, unit) {
  if (data.group > 1)
    figure.append(
      element(
        "figcaption",
        {className: "note"},
        `Aggregated: each ${unit} sums ${data.group} neighbouring ranks.`,
      ),
    );
  return {
    count: Math.ceil(data.ranks / data.group),
    name: (/** @type {number} */ index) =>
      ranksText(index * data.group, Math.min((index + 1) * data.group, data.ranks) - 1),
  };
}

/** @type {(figure: HTMLElement, label: string, width: number, height: number) => Context} */
function fixedCanvas(figure, label, width, height) {
  const canvas = element("canvas", {ariaLabel: label});
  canvas.setAttribute("role", "img");
  canvas.style.width = `${width}px`;
  figure.prepend(canvas);
  return contextOf(canvas, width, height);
}

withPicture("waiting", (figure, /** @type {GroupedData} */ data) => {
  const groups = groupsIn(figure, data, "bar");
  const LEFT = 150,
    HALF = 60,
    pitch = clamp(Math.floor((figure.clientWidth - LEFT - 20) / groups.count), 3, 48);
  const context = fixedCanvas(
    figure,
    "Waits by rank",
    LEFT + pitch * groups.count + 20,
    2 * HALF + 28,
  );
  const most = Math.max(...data.values),
    every = roundStep(40 / pitch);
  context.fillText("waits", 0, HALF / 2 + 6);
  context.fillText(`longest bar: ${timeText(1e9 * most)}`, 0, HALF + 6);
  context.fillText("is waited for", 0, 1.5 * HALF + 6);
  context.fillText("rank", 0, 2 * HALF + 18);
  context.textAlign = "center";
  for (let group = 0; group < groups.count; group += every)
    context.fillText(`${group * data.group}`, LEFT + (group + 0.5) * pitch, 2 * HALF + 18);
  context.fillRect(LEFT, HALF + 5, pitch * groups.count, 1);
  data.values.forEach((seconds, index) => {
    const height = (HALF * seconds) / most,
      caused = index % 2;
    context.fillStyle = colour(caused ? "mpi" : "wait");
    context.fillRect(
      LEFT + ((index >> 1) + 0.1) * pitch,
      caused ? HALF + 6 : HALF + 5 - height,
      0.8 * pitch,
      height,
    );
  });
  explainOnHover(context.canvas, x => {
    const group = Math.floor((x - LEFT) / pitch);
    if (group < 0 || group >= groups.count) return [];
    return [
      groups.name(group),
      `waits ${timeText(1e9 * data.values[2 * group])}`,
      `is waited for ${timeText(1e9 * data.values[2 * group + 1])}`,
    ];
  });
});

withPicture("matrix", (figure, /** @type {GroupedData} */ data) => {
  const groups = groupsIn(figure, data, "row and column");
  const EDGE = 50,
    pitch = clamp(Math.floor(520 / groups.count), 4, 44),
    side = pitch * groups.count;
  const context = fixedCanvas(
    figure,
    "Bytes sent between ranks",
    EDGE + side + 150,
    EDGE + side + 8,
  );
  const used = data.values.filter((bytes, index) => index % 2 === 0 && data.values[index + 1]);
  const most = Math.max(...used),
    least = Math.min(...used, most / 4);
  // One hue from light to dark, on a logarithmic scale.
  const shade = (/** @type {number} */ level) => `hsl(205 80% ${86 - 66 * level}%)`;
  const levelOf = (/** @type {number} */ bytes) =>
    Math.log((bytes + 1) / (least + 1)) / Math.log((most + 1) / (least + 1)) || 0;

  context.fillText("from rank \u2193   to rank \u2192", 0, 10);
  for (let group = 0; group < groups.count; group += roundStep(34 / pitch)) {
    context.textAlign = "center";
    context.fillText(`${group * data.group}`, EDGE + (group + 0.5) * pitch, EDGE - 10);
    context.textAlign = "right";
    context.fillText(`${group * data.group}`, EDGE - 6, EDGE + (group + 0.5) * pitch);
  }
  const key = Math.min(side, 160);
  context.textAlign = "left";
  context.fillText(bytesText(most), EDGE + side + 42, EDGE + 6);
  context.fillText(bytesText(least), EDGE + side + 42, EDGE + key - 6);
  for (let y = 0; y < key; y++) {
    context.fillStyle = shade(1 - y / key);
    context.fillRect(EDGE + side + 22, EDGE + y, 14, 1);
  }
  for (let index = 0; index < groups.count ** 2; index++) {
    const size = pitch > 6 ? pitch - 1 : pitch;
    context.fillStyle = data.values[2 * index + 1]
      ? shade(levelOf(data.values[2 * index]))
      : "#f5f7f9";
    context.fillRect(
      EDGE + (index % groups.count) * pitch,
      EDGE + Math.floor(index / groups.count) * pitch,
      size,
      size,
    );
  }
  explainOnHover(context.canvas, (x, y) => {
    const [to, from] = [x, y].map(at => Math.floor((at - EDGE) / pitch));
    if (Math.min(from, to) < 0 || Math.max(from, to) >= groups.count) return [];
    const [bytes, transfers] = data.values.slice(2 * (from * groups.count + to));
    return [
      `${groups.name(from)} to ${groups.name(to)}`,
      `${bytesText(bytes)} in ${countText(transfers)} transfers`,
    ];
  });
});
