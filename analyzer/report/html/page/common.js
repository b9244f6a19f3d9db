// What the pictures share. Text from the trace only ever goes into textContent or onto a canvas.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {string[]} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A part that the page always has.
/** @type {<Part = HTMLElement>(parent: ParentNode, selector: string) => Part} */
const partOf = (parent, selector) => /** @type {any} */ (parent.querySelector(selector));

// Calls draw() if the report has this picture.
/** @type {(name: string, draw: (figure: HTMLElement, data: any) => void) => void} */
function withPicture(name, draw) {
  const figure = document.getElementById(name);
  if (figure) draw(figure, JSON.parse(String(partOf(figure, "script").textContent)));
}

/** @type {(name: string) => string} */
const colour = name =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
/** @type {(hex: string) => number[]} */
const channels = hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
/** @type {(count: number) => string} */
const countText = count => count.toLocaleString("en");
/** @type {(first: number, last: number) => string} */
const ranksText = (first, last) =>
  first === last ? `rank ${first}` : `ranks ${first}\u2013${last}`;

/** @type {(value: number, step: number, units: string[]) => string} */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step && unit + 1 < units.length; unit++) value /= step;
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${units[unit]}`;
}
/** @type {(ns: number) => string} */
const timeText = ns => scaled(ns, 1000, ["ns", "\u00b5s", "ms", "s"]);
/** @type {(bytes: number) => string} */
const bytesText = bytes => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

// The least of 1, 2, 5, 10, 20, ... that is not below `least`.
/** @type {(least: number) => number} */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
}

// A cleared context that draws in CSS pixels, sharp on any screen.
/** @type {(canvas: HTMLCanvasElement, width: number, height: number) => Context} */
function contextOf(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, {
    font: "11px system-ui, sans-serif",
    textBaseline: "middle",
    fillStyle: colour("faint"),
  });
}

// describe(x, y) gives the lines to show beside the pointer, if any.
/** @type {(canvas: HTMLCanvasElement, describe: (x: number, y: number) => Lines) => void} */
function explainOnHover(canvas, describe) {
  const tip = partOf(document, "#tip");
  canvas.addEventListener("pointerleave", () => {
    tip.hidden = true;
  });
  canvas.addEventListener("pointermove", event => {
    const box = canvas.getBoundingClientRect();
    const lines = event.buttons ? [] : describe(event.clientX - box.left, event.clientY - box.top);
    tip.hidden = !lines.length;
    tip.textContent = lines.filter(Boolean).join("\n");
    tip.style.left = "0";
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  });
}
