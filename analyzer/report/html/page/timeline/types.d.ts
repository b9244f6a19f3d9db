// The shapes that the timeline's scripts share, for tsc; this file is not in the page.
// Times are nanoseconds. Whatever differs between measured and corrected time is a list, by axis.

interface Span {
  from: number;
  to: number;
}

// As sketch/ writes them.

interface Label {
  name: string;
  place: string;
  colour: string; // of a function or a phase
}

interface Names {
  ranks: number;
  isWhatIf: boolean; // the corrected axis is a prediction
  waitKinds: string[];
  labels: Label[];
  lacksLabels: boolean;
}

interface Ending {
  rank: number;
  isStuck: boolean;
  state: string;
  times: Span[];
}

interface PackedLane {
  first: number; // rank
  last: number;
  thread: number;
  threads: number;
  callsMpi: boolean;
  hasTrack: boolean[];
  recorded: Span[];
  ending?: Ending; // if it did not finish
}

interface PackedSheet {
  leadingAxis: number;
  ranges: Span[];
  binCount: number; // 0 if every piece is kept
  ranksPerLane: number; // 0 for a lane per thread
  threadsLeftOut: number;
  lacksPhases: boolean;
  lacksPauses: boolean;
  lacksMessages: boolean;
  lanes: PackedLane[];
  packed: string;
}

interface PackedTimeline extends Names {
  run: PackedSheet;
  predictions: {change: string; run: PackedSheet}[]; // each with one axis
}

// Unpacked.

interface PieceTimes extends Span {
  inside: number;
  wait: number;
  kind: number;
  late: number; // or -1
}

interface Piece {
  label: number;
  layer: number;
  calls: number;
  isEstimate: boolean;
  times: PieceTimes[];
}

interface Message {
  sender: number;
  receiver: number;
  tag: number;
  bytes: number;
  lanes: number[]; // of both ends
  times: Span[];
}

type Plane = Uint8Array | undefined; // a byte for each bin, unless all are 0

interface Leader {
  shares: Plane;
  low: Plane; // and high byte of its label
  high: Plane;
}

interface Bins {
  layers: Plane[];
  leaders: Leader[][]; // by track
}

interface Lane extends PackedLane {
  tracks: {pieces: Piece[]; known: {times: Span[]}[]}[]; // known: where no piece is missing
  bins: Bins[];
  anchors?: number[][];
}

interface Sheet extends PackedSheet {
  names: Names;
  lanes: Lane[];
  messages: Message[];
  lag: Span[]; // the corrected times of the measured bins' edges
}

// On the screen.

interface Viewport extends Span {
  axis: number;
}

interface LaneRange {
  first: number;
  count: number;
}

interface Frame {
  lane: number;
  lateLane: number; // of the rank that it waits for, or -1
  times: Span[];
  captions: string[];
}

interface Prediction {
  change: string;
  sheet: Sheet;
}

interface Scene {
  sheet: Sheet;
  viewport: Viewport;
  shown: LaneRange;
  showsPath: boolean;
  frame?: Frame;
  isCompared: boolean; // with a prediction, so it has half the room
}

interface Band {
  track: number;
  top: number;
  height: number;
}

interface Slot {
  lane: Lane;
  index: number;
  top: number; // of its bar
  height: number;
  bands: Band[];
}

// How the columns of a picture are rounded, and whether its averages are hatched.
interface Grain {
  hatches: boolean;
  ofCalls: Float64Array;
  ofAverages: Float64Array;
}

interface Arrow {
  message: Message;
  ends: number[]; // x and y of its tail, then of its head
}

type Reader = ReturnType<typeof readerOf>;
type Layout = ReturnType<typeof layoutOf>;
type Drawn = ReturnType<typeof paintScene>;
