// What is in view, the ways in which that can change, and its part of the page's address.

const LEAST_VIEWPORT = 100;

class Viewer {
  /**
   * @param {Sheet} sheet
   * @param {Map<string, Frame>} frames by the number of their finding
   * @param {Map<string, Prediction>} predictions likewise
   * @param {() => void} repaint
   */
  constructor(sheet, frames, predictions, repaint) {
    this.predictions = predictions;
    this.sheet = sheet;
    this.frames = frames;
    this.repaint = repaint;
    /** @type {Viewport} */
    this.viewport = {axis: sheet.leadingAxis, ...sheet.ranges[sheet.leadingAxis]};
    /** @type {LaneRange} */
    this.shown = {first: 0, count: sheet.lanes.length};
    this.finding = "";
    this.predicted = "";
    this.showsPath = true;
    this.pointedAt = 0.5; // as a share of the viewport; its middle while the pointer is elsewhere
    // The viewports before and after the last change of axis, so that it can be undone exactly.
    /** @type {Viewport[]} */
    this.switched = [];
    this.isQuiet = false;
  }

  get lanes() {
    return this.sheet.lanes.slice(this.shown.first, this.shown.first + this.shown.count);
  }

  /** @returns {Scene} */
  get scene() {
    const {sheet, viewport, shown, showsPath} = this;
    const isCompared = this.predictions.has(this.predicted);
    return {sheet, viewport, shown, showsPath, isCompared, frame: this.frames.get(this.finding)};
  }

  get showsWholeRun() {
    return lengthOf(this.viewport) >= lengthOf(this.sheet.ranges[this.viewport.axis]) - 1;
  }

  /** @param {number} share of the viewport */
  timeAt(share) {
    return this.viewport.from + share * lengthOf(this.viewport);
  }

  changed(isStep = false) {
    if (this.isQuiet) return;
    const {sheet, viewport, shown} = this;
    const seconds = (/** @type {number} */ time) =>
      this.showsWholeRun ? "" : String(Number((time / 1e9).toFixed(9)));
    const values = {
      at: "timeline",
      time: viewport.axis === sheet.leadingAxis ? "" : ["measured", "corrected"][viewport.axis],
      from: seconds(viewport.from),
      to: seconds(viewport.to),
      rows:
        shown.count < sheet.lanes.length ? `${shown.first}-${shown.first + shown.count - 1}` : "",
      finding: this.finding,
      predicted: this.predicted,
      path: this.showsPath ? "" : "hidden",
    };
    remember(values, isStep);
    this.repaint();
  }

  /** @param {() => void} change */
  quietly(change) {
    this.isQuiet = true;
    change();
    this.isQuiet = false;
  }

  // A jump, which Back undoes.
  /** @param {() => void} change */
  step(change) {
    this.quietly(change);
    this.changed(true);
  }

  /** @param {URLSearchParams} values */
  restore(values) {
    const named = ["measured", "corrected"].indexOf(String(values.get("time")));
    const axis = named < 0 ? this.sheet.leadingAxis : named;
    const [from, to] = ["from", "to"].map(name => 1e9 * parseFloat(String(values.get(name))));
    const [first, last] = String(values.get("rows")).split("-").map(Number);
    this.quietly(() => {
      this.show(
        Number.isFinite(to - from) && from < to ? {from, to} : this.sheet.ranges[axis],
        axis,
      );
      if (first <= last && Number.isFinite(last)) this.showLanes(first, last - first + 1);
      else this.showLanes(0, Infinity);
    });
    this.finding = values.get("finding") || "";
    this.predicted = values.get("predicted") || "";
    this.showsPath = values.get("path") !== "hidden";
    this.repaint();
  }

  /** @type {(span: Span, axis?: number) => void} */
  show(span, axis = this.viewport.axis) {
    const range = this.sheet.ranges[axis];
    const length = Math.min(Math.max(lengthOf(span), LEAST_VIEWPORT), lengthOf(range));
    const from = clamp(span.from, range.from, range.to - length);
    this.viewport = {axis, from, to: from + length};
    this.changed();
  }

  /** @type {(first: number, count: number) => void} */
  showLanes(first, count) {
    const all = this.sheet.lanes.length;
    count = clamp(Math.round(count), roomFor(this.sheet).fewest, all);
    this.shown = {first: clamp(Math.round(first), 0, all - count), count};
    this.changed();
  }

  showAll() {
    this.step(() => {
      this.show(this.sheet.ranges[this.viewport.axis]);
      this.showLanes(0, Infinity);
    });
  }

  /** @type {(time: number, length?: number) => void} */
  centre(time, length = lengthOf(this.viewport)) {
    this.show({from: time - length / 2, to: time + length / 2});
  }

  /** @type {(lane: number, count?: number) => void} */
  centreLane(lane, count = this.shown.count) {
    count = Math.max(count, roomFor(this.sheet).fewest);
    this.showLanes(lane - Math.floor(count / 2), count);
  }

  /** @param {number} share of the viewport */
  pan(share) {
    this.centre(this.timeAt(0.5 + share));
  }

  /** @type {(factor: number, around?: number) => void} */
  zoom(factor, around = this.timeAt(0.5)) {
    const {from, to} = this.viewport;
    factor = Math.max(factor, LEAST_VIEWPORT / (to - from));
    this.show({from: around - (around - from) * factor, to: around + (to - around) * factor});
  }

  /** @param {number} share of the lanes in view */
  panLanes(share) {
    const {first, count} = this.shown;
    this.showLanes(first + Math.sign(share) * Math.ceil(Math.abs(share) * count), count);
  }

  /** @type {(factor: number, around?: number) => void} */
  zoomLanes(factor, around = this.shown.first + this.shown.count / 2) {
    const {first, count} = this.shown;
    const wanted = (factor < 1 ? Math.floor : Math.ceil)(count * factor);
    const next = clamp(wanted, roomFor(this.sheet).fewest, this.sheet.lanes.length);
    this.showLanes(around - ((around - first) * next) / count, next);
  }

  /** @param {number} axis */
  switchTo(axis) {
    const {sheet, viewport} = this,
      [before, after] = this.switched;
    if (axis === viewport.axis) return;
    if (after === viewport) this.show(before, axis);
    else if (this.showsWholeRun) this.show(sheet.ranges[axis], axis);
    else {
      const shift = shiftToOtherAxis(sheet, this.lanes, viewport, this.scene.frame);
      this.show({from: viewport.from + shift, to: viewport.to + shift}, axis);
    }
    this.switched = [viewport, this.viewport];
  }
}
