// Finds the call, construct, function or phase that has most of some part of a lane's time.

const SHARE_OF_STEPS = listOf(256, steps => steps && 2 ** ((steps - 255) / STEPS_PER_HALVING));

// Time that was preempted belongs to no function, and only shows in the bar.
/** @type {(sheet: Sheet, track: number, piece: Piece) => boolean} */
const hasOwnLook = ({names}, track, piece) =>
  track !== TRACK.samples || names.labels[piece.label].colour !== "";

// Time by label.
class Tally {
  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
    this.times = new Float64Array(sheet.names.labels.length);
    // A bin names only its leaders, and any other label may have as much of it as the last of
    // them. That much is doubtful for a label, except in the bins that name it.
    this.doubt = 0;
    this.settled = new Float64Array(sheet.names.labels.length);
    /** @type {number[]} */
    this.labels = [];
  }

  /** @type {(label: number, time: number, settled: number) => void} */
  add(label, time, settled) {
    if (!(time > 0)) return;
    if (!this.times[label]) this.labels.push(label);
    this.times[label] += time;
    this.settled[label] += settled;
  }

  /** @type {(leaders: Leader[], span: Viewport) => void} */
  addBins(leaders, span) {
    const length = binLength(this.sheet, span.axis),
      start = this.sheet.ranges[span.axis].from;
    const from = (span.from - start) / length,
      to = Math.min(this.sheet.binCount, (span.to - start) / length);
    const last = leaders[LEADERS - 1].shares;
    for (let bin = Math.max(0, Math.floor(from)); bin < to; bin++) {
      const time = length * (Math.min(to, bin + 1) - Math.max(from, bin));
      const doubt = last ? time * SHARE_OF_STEPS[last[bin]] : 0;
      this.doubt += doubt;
      for (const {shares, low, high} of leaders) {
        const label = (low ? low[bin] : 0) + (high ? 256 * high[bin] : 0);
        if (shares) this.add(label, time * SHARE_OF_STEPS[shares[bin]], doubt);
      }
    }
  }

  // Returns the leading label, or -1.
  /** @type {(lane: Lane, track: number, span: Viewport) => number} */
  count(lane, track, span) {
    for (const label of this.labels) this.times[label] = this.settled[label] = 0;
    this.labels.length = this.doubt = 0;
    if (isKnown(lane, track, span))
      for (const piece of within(lane.tracks[track].pieces, span)) {
        if (!hasOwnLook(this.sheet, track, piece)) continue;
        const times = piece.times[span.axis];
        this.add(piece.label, (overlapOf(times, span) * times.inside) / lengthOf(times), 0);
      }
    else this.addBins(lane.bins[span.axis].leaders[track], span);
    let leader = -1;
    for (const label of this.labels)
      if (leader < 0 || this.times[label] > this.times[leader]) leader = label;
    return leader;
  }

  // Whether no other label can have as much, with room for the rounding in bins.
  /** @param {number} leader */
  isClear(leader) {
    const rivals = this.labels
      .filter(label => label !== leader)
      .map(label => this.times[label] + this.doubt - this.settled[label]);
    return this.times[leader] > 1.05 * Math.max(this.doubt, ...rivals);
  }
}
