// Unpacks a sheet, as sketch/pack.c and sketch/bins.c pack it.

const MEASURED = 0;
const TRACK = {calls: 0, openmp: 1, samples: 2, pauses: 3, path: 4, phases: 6, count: 9};
const LAYER = {
  mpi: 0,
  wait: 1,
  stuck: 2,
  idle: 3,
  region: 4,
  offCpu: 5,
  pause: 6,
  path: 7,
  unrecorded: 8,
  count: 9,
};
const SHADES = 100,
  STEPS_PER_HALVING = 16,
  LEADERS = 3,
  MOST_LANES = 256;

/** @type {<Item>(count: number, make: (index: number) => Item) => Item[]} */
function listOf(count, make) {
  const items = [];
  for (let index = 0; index < count; index++) items.push(make(index));
  return items;
}

/** @type {(base64: string) => Promise<Uint8Array>} */
async function inflated(base64) {
  const text = atob(base64),
    bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  // TypeScript 4 does not know this class.
  const inflater = new (Reflect.get(window, "DecompressionStream"))("deflate");
  const stream = /** @type {ReadableStream} */ (new Response(bytes).body).pipeThrough(inflater);
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {Uint8Array} bytes */
function readerOf(bytes) {
  let at = 0;
  function number() {
    const isNegative = bytes[at] & 1;
    let size = (bytes[at] & 127) >> 1;
    for (let weight = 64; bytes[at++] > 127; weight *= 128) size += (bytes[at] & 127) * weight;
    return isNegative ? -size - 1 : size;
  }
  const plane = (/** @type {number} */ count) =>
    number() ? bytes.subarray(at, (at += count)) : undefined;
  return {number, plane};
}

/** @type {(reader: Reader, sheet: Sheet, track: number) => void} */
function readTrack({number}, sheet, track) {
  for (let count; (count = number()); ) {
    const {pieces, known} = sheet.lanes[number()].tracks[track];
    const isFirst = number(),
      isLast = number();
    const ended = sheet.ranges.map(number),
      since = [...ended];
    const readTimes = (/** @type {number} */ axis) => {
      const from = ended[axis] + number(),
        to = (ended[axis] = from + number());
      const inside = to - from - number();
      return {from, to, inside, wait: number(), kind: number(), late: number()};
    };
    for (; count; count--)
      pieces.push({
        label: number(),
        layer: number(),
        calls: number(),
        isEstimate: number() > 0,
        times: listOf(ended.length, readTimes),
      });
    known.push({
      times: since.map((from, axis) => ({
        from: isFirst ? -Infinity : from,
        to: isLast ? Infinity : ended[axis],
      })),
    });
  }
}

/** @type {(reader: Reader, sheet: Sheet) => Message[]} */
function readMessages({number}, {lanes, ranges}) {
  const laneOfThread = new Map(lanes.map((lane, index) => [`${lane.first}.${lane.thread}`, index]));
  const sent = ranges.map(() => 0);
  return listOf(number(), () => {
    const [sender, senderThread, receiver, receiverThread, tag, bytes] = listOf(6, number);
    const ends = [`${sender}.${senderThread}`, `${receiver}.${receiverThread}`];
    const times = ranges.map((_, axis) => ({
      from: (sent[axis] += number()),
      to: sent[axis] + number(),
    }));
    return {
      sender,
      receiver,
      tag,
      bytes,
      times,
      lanes: ends.map(end => Number(laneOfThread.get(end))),
    };
  }).filter(message => !message.lanes.some(Number.isNaN));
}

/** @type {(reader: Reader, count: number) => Bins} */
function readBins({plane}, count) {
  const readLeader = () => ({shares: plane(count), low: plane(count), high: plane(count)});
  return {
    layers: listOf(LAYER.count, () => plane(count)),
    leaders: listOf(TRACK.count, () => listOf(LEADERS, readLeader)),
  };
}

/** @type {(data: PackedSheet, names: Names) => Promise<Sheet>} */
async function unpackSheet(data, names) {
  const reader = readerOf(await inflated(data.packed));
  const always = {times: data.ranges.map(() => ({from: -Infinity, to: Infinity}))};
  const lanes = data.lanes.map(lane => ({
    ...lane,
    tracks: lane.hasTrack.map(has => ({pieces: [], known: has ? [] : [always]})),
    bins: [],
  }));
  /** @type {Sheet} */
  const sheet = {...data, names, lanes, messages: [], lag: []};
  for (let track = 0; track < TRACK.count; track++) readTrack(reader, sheet, track);
  sheet.messages = readMessages(reader, sheet);
  if (!data.binCount) return sheet;
  for (const lane of sheet.lanes)
    lane.bins = data.ranges.map(() => readBins(reader, data.binCount));
  let earliest = 0;
  if (data.ranges.length > 1)
    sheet.lag = listOf(data.binCount + 1, () => ({
      from: (earliest += reader.number()),
      to: earliest + reader.number(),
    }));
  return sheet;
}
