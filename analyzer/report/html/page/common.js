// What the pictures share. Text from the trace only ever goes into textContent or onto a canvas.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(string | Node)[]} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A part that the page always has.
/** @type {<Part = HTMLElement>(parent: ParentNode, selector: string) => Part} */
const partOf = (parent, selector) => /** @type {any} */ (parent.querySelector(selector));

/** @type {Promise<void>[]} */
const picturesDrawn = [];

// Calls draw() if the report has this picture.
/** @type {(name: string, draw: (figure: HTMLElement, data: any) => unknown) => void} */
function withPicture(name, draw) {
  const figure = document.getElementById(name);
  if (!figure) return;
  figure.setAttribute("aria-busy", "true");
  const drawing = draw(figure, JSON.parse(String(partOf(figure, "script").textContent)));
  const drawn = Promise.resolve(drawing).catch(error => {
    figure.append(element("p", {className: "note"}, `This browser cannot draw it: ${error}`));
    console.error(String(error.stack));
  });
  picturesDrawn.push(drawn.then(() => figure.removeAttribute("aria-busy")));
}

/** @type {Map<string, string>} */
const knownColours = new Map();

// A CSS variable's colour as #rrggbb, however the style sheet writes it.
/** @type {(name: string) => string} */
function colour(name) {
  if (!knownColours.has(name)) {
    const probe = document.body.appendChild(element("canvas", {width: 1, height: 1}));
    probe.style.color = `var(--${name})`;
    const context = /** @type {Context} */ (probe.getContext("2d"));
    context.fillStyle = getComputedStyle(probe).color;
    context.fillRect(0, 0, 1, 1);
    const bytes = [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    knownColours.set(name, `#${bytes.map(byte => byte.toString(16).padStart(2, "0")).join("")}`);
    probe.remove();
  }
  return String(knownColours.get(name));
}

/** @type {(() => void)[]} */
const painters = [];

// Calls paint() whenever a picture's size or colours may have changed: with the window, the
// reader's theme, an attribute of <html>, and for printing, when <html> has the class "printing".
/** @type {(paint: () => void) => void} */
const onRepaint = paint => void painters.push(paint);

function repaintPictures() {
  knownColours.clear();
  for (const paint of painters) paint();
}

addEventListener("resize", repaintPictures);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintPictures);
new MutationObserver(repaintPictures).observe(document.documentElement, {attributes: true});
for (const type of ["beforeprint", "afterprint"])
  addEventListener(type, () => {
    document.documentElement.classList.toggle("printing", type === "beforeprint");
    repaintPictures();
  });

/** @type {(hex: string) => number[]} */
const channels = hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
/** @type {(count: number) => string} */
const countText = count => count.toLocaleString("en");
/** @type {(count: number, noun: string, plural?: string) => string} */
const counted = (count, noun, plural = `${noun}s`) =>
  `${countText(count)} ${count === 1 ? noun : plural}`;
/** @type {(lines: Lines) => string} */
const sentences = lines => lines.filter(Boolean).join(" ");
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

// describe(x, y) gives the lines to show beside the pointer, if any. Returns a function to call
// when the picture has changed under a pointer that may be at rest.
/** @type {(picture: HTMLElement, describe: (x: number, y: number) => Lines) => () => void} */
function explainOnHover(picture, describe) {
  const tip = partOf(document, "#tip");
  /** @type {PointerEvent | undefined} */
  let pointer;
  function update() {
    if (!pointer) return;
    const {clientX, clientY, buttons} = pointer,
      box = picture.getBoundingClientRect();
    const isOver = !buttons && picture.contains(document.elementFromPoint(clientX, clientY));
    const lines = isOver ? describe(clientX - box.left, clientY - box.top) : [];
    tip.hidden = !lines.length;
    tip.textContent = lines.filter(Boolean).join("\n");
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  }
  function leave() {
    if (pointer) tip.hidden = true;
    pointer = undefined;
  }
  // A finger leaves as soon as it has tapped, so its tip stays until the next touch.
  picture.addEventListener("pointerleave", event => event.pointerType !== "touch" && leave());
  picture.addEventListener("pointercancel", leave);
  addEventListener("pointerdown", event => event.pointerType === "touch" && leave());
  for (const type of /** @type {const} */ (["pointermove", "pointerup"]))
    picture.addEventListener(type, event => {
      pointer = event;
      update();
    });
  addEventListener("scroll", update);
  return update;
}
