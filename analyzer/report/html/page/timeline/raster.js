// A picture that is painted pixel by pixel. Where a pixel spans several calls, its column is split
// by their shares, so that a picture of the whole run is as true as a close one. Colours are never
// mixed: every pixel has one from the legend.

// From the bottom of a bar to its top.
const STACK = [
  {name: "pause", layer: LAYER.pause, title: "tracer's pause"},
  {name: "stuck", layer: LAYER.stuck, title: "stuck"},
  {name: "wait", layer: LAYER.wait, title: "waiting"},
  {name: "mpi", layer: LAYER.mpi, title: "in MPI"},
  {name: "idle", layer: LAYER.idle, title: "idle in OpenMP"},
  {name: "off-cpu", layer: LAYER.offCpu, title: "off the CPU"},
  {name: "paper", layer: LAYER.unrecorded, title: "not recorded"},
  {name: "region", layer: LAYER.region, title: "in an OpenMP region"},
  {name: "computing", layer: LAYER.count, title: "computing"},
];

// Fills `tops` with the share of the column up to the top of each part of the stack.
/** @type {(layers: Float32Array[], column: number, tops: Float32Array) => void} */
function stackUp(layers, column, tops) {
  let top = 0;
  for (let part = 0; part < STACK.length - 1; part++) {
    top += layers[STACK[part].layer][column];
    tops[part] = Math.min(1, top);
  }
  tops[STACK.length - 1] = 1;
}

/** @type {(length: number) => number} */
const onDevice = length => Math.round(length * devicePixelRatio);

// The plot's device pixels.
class Raster {
  /**
   * @param {number} columns
   * @param {number} lines
   */
  constructor(columns, lines) {
    this.image = new ImageData(columns, lines);
    this.firstColumn = 0; // counted from the start of the run
    this.columns = this.image.width;
    this.pixels = new Uint32Array(this.image.data.buffer);
    /** @type {Map<string, number>} */
    this.colours = new Map();
    this.stack = Uint32Array.from(STACK, ({name}) => this.pixelOf(name));
    this.paper = this.pixelOf("paper");
    this.pixels.fill(this.paper);
    // By column, for the bar in progress.
    this.roundings = new Float32Array(this.columns).fill(0.5);
    this.sums = new Float32Array(this.columns);
    this.reaches = new Int32Array(this.columns);
  }

  /** @param {string} name */
  pixelOf(name) {
    if (!this.colours.has(name))
      this.colours.set(
        name,
        new Uint32Array(Uint8Array.of(...channels(colour(name)), 255).buffer)[0],
      );
    return Number(this.colours.get(name));
  }

  /** @type {(column: number, top: number, end: number, pixel: number) => void} */
  fill(column, top, end, pixel) {
    for (let line = top; line < end; line++) this.pixels[line * this.columns + column] = pixel;
  }

  /** @type {(isAverage: Uint8Array, top: number, end: number) => void} */
  hatch(isAverage, top, end) {
    const {columns, pixels, paper} = this,
      period = onDevice(7);
    for (let line = top; line < end; line++)
      for (
        let column = period - 1 - ((line + this.firstColumn) % period);
        column < columns;
        column += period
      )
        if (isAverage[column]) pixels[line * columns + column] = paper;
  }

  /**
   * @type {(shares: Float32Array, top: number, end: number, pixel: number, isRounded: boolean)
   *   => void}
   */
  pile(shares, top, end, pixel, isRounded) {
    const {columns, pixels, sums, reaches, roundings} = this;
    for (let column = 0; column < columns; column++) {
      if (!shares[column]) continue;
      const sum = (sums[column] += shares[column]);
      const lines = ((sum < 1 ? sum : 1) * (end - top) + (isRounded ? 0.5 : roundings[column])) | 0;
      for (let line = reaches[column]; line < lines; line++)
        pixels[(end - 1 - line) * columns + column] = pixel;
      reaches[column] = lines;
    }
  }

  // Moves the picture to the left by so many columns, and fills the gap.
  /** @type {(shift: number, strip: Raster) => void} */
  scroll(shift, strip) {
    const {columns, pixels} = this;
    pixels.copyWithin(Math.max(0, -shift), Math.max(0, shift));
    for (let line = 0; line < this.image.height; line++)
      pixels.set(
        strip.pixels.subarray(line * strip.columns, (line + 1) * strip.columns),
        line * columns + (shift > 0 ? columns - shift : 0),
      );
  }

  // Divides each column between the lines `top` and `end` by its shares.
  /** @type {(shares: Shares, top: number, end: number, isRounded: boolean) => void} */
  split({layers, isUsed}, top, end, isRounded) {
    this.pixels.fill(this.stack[STACK.length - 1], top * this.columns, end * this.columns);
    this.sums.fill(0);
    this.reaches.fill(0);
    STACK.forEach(({layer}, part) => {
      if (isUsed[layer]) this.pile(layers[layer], top, end, this.stack[part], isRounded);
    });
  }
}
