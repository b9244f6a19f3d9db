// The communication matrix. A cell's values are its bytes and its transfers.

const MATRIX_EDGE = 50;
const LEAST_CELL = 4;

// Even the least traffic stands out from an empty cell.
/** @type {(level: number) => string} */
function trafficColour(level) {
  const [least, most] = ["least-traffic", "most-traffic"].map(name => channels(colour(name)));
  return `rgb(${least.map((from, index) => Math.round(from + level * (most[index] - from)))})`;
}

/** @type {(context: Context, data: GroupedData, pitch: number) => void} */
function paintMatrixAxes(context, data, pitch) {
  context.fillText("from rank \u2193   to rank \u2192", 0, 10);
  for (let group = 0; group < groupCount(data); group += roundStep(34 / pitch)) {
    const middle = MATRIX_EDGE + (group + 0.5) * pitch;
    context.textAlign = "center";
    context.fillText(`${group * data.group}`, middle, MATRIX_EDGE - 10);
    context.textAlign = "right";
    context.fillText(`${group * data.group}`, MATRIX_EDGE - 6, middle);
  }
}

/** @type {(context: Context, top: number, least: number, most: number) => void} */
function paintMatrixKey(context, top, least, most) {
  const WIDTH = 160;
  context.textAlign = "left";
  context.fillText(bytesText(least), MATRIX_EDGE, top + 22);
  context.textAlign = "right";
  context.fillText(bytesText(most), MATRIX_EDGE + WIDTH, top + 22);
  for (let x = 0; x < WIDTH; x++) {
    context.fillStyle = trafficColour(x / (WIDTH - 1));
    context.fillRect(MATRIX_EDGE + x, top, 2, 12);
  }
}

/** @type {(canvas: HTMLCanvasElement, data: GroupedData, pitch: number) => void} */
function paintMatrix(canvas, data, pitch) {
  const count = groupCount(data),
    end = MATRIX_EDGE + pitch * count,
    width = Math.max(end, MATRIX_EDGE + 160) + 14;
  canvas.style.width = `${width}px`;
  const context = contextOf(canvas, width, end + 44);
  const used = data.values.filter((_, index) => index % 2 === 0 && data.values[index + 1]);
  const most = Math.max(...used),
    least = Math.min(...used, most / 4);
  const levelOf = (/** @type {number} */ bytes) =>
    Math.log((bytes + 1) / (least + 1)) / Math.log((most + 1) / (least + 1)) || 0;
  paintMatrixAxes(context, data, pitch);
  paintMatrixKey(context, end + 12, least, most);
  const size = pitch > 6 ? pitch - 1 : pitch;
  for (let cell = 0; cell < count ** 2; cell++) {
    const [bytes, transfers] = data.values.slice(2 * cell, 2 * cell + 2);
    context.fillStyle = transfers ? trafficColour(levelOf(bytes)) : colour("panel");
    context.fillRect(
      MATRIX_EDGE + (cell % count) * pitch,
      MATRIX_EDGE + Math.floor(cell / count) * pitch,
      size,
      size,
    );
  }
}

// A finger is wider than a small cell, so the nearest one with traffic is taken for it.
/** @type {(data: GroupedData, pitch: number, x: number, y: number) => number[] | undefined} */
function matrixCellAt(data, pitch, x, y) {
  const count = groupCount(data),
    reach = Math.floor(10 / pitch);
  const [row, column] = [y, x].map(at => Math.floor((at - MATRIX_EDGE) / pitch));
  const near = [];
  for (let from = Math.max(0, row - reach); from <= row + reach && from < count; from++)
    for (let to = Math.max(0, column - reach); to <= column + reach && to < count; to++) {
      const distance = Math.hypot(from - row, to - column);
      if (data.values[2 * (from * count + to) + 1]) near.push([from, to, distance]);
      else if (!distance) near.push([from, to, Infinity]);
    }
  return near.sort((a, b) => a[2] - b[2])[0];
}

withPicture("matrix", (figure, /** @type {GroupedData} */ whole) => {
  const [canvas, caption] = addCanvasAndCaption(figure, "Bytes sent between ranks");
  let data = whole,
    pitch = 0;
  function paint() {
    const room = Math.min(640, figure.clientWidth - MATRIX_EDGE - 14);
    data = regrouped(whole, room / LEAST_CELL, 2);
    pitch = clamp(Math.floor(room / groupCount(data)), LEAST_CELL, 44);
    paintMatrix(canvas, data, pitch);
    caption.textContent = `The scale is logarithmic. ${noteOnGroups(data, "row and column")}`;
  }
  paint();
  onRepaint(paint);
  explainOnHover(canvas, (x, y) => {
    const cell = matrixCellAt(data, pitch, x, y);
    if (!cell) return [];
    const [from, to] = cell,
      [bytes, transfers] = data.values.slice(2 * (from * groupCount(data) + to));
    return [
      `${groupName(data, from)} to ${groupName(data, to)}`,
      `${bytesText(bytes)} in ${counted(transfers, "transfer")}`,
    ];
  });
});
