// What the pictures share. Text from the trace only ever goes into textContent or onto a canvas.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Calls draw(figure, data) if the report has this picture.
function withPicture(name, draw) {
  const figure = document.getElementById(name);
  if (figure) draw(figure, JSON.parse(figure.querySelector("script").textContent));
}

const colour = name =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const channels = hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const countText = count => count.toLocaleString("en");
const ranksText = (first, last) =>
  first === last ? `rank ${first}` : `ranks ${first}\u2013${last}`;

function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step && unit + 1 < units.length; unit++) value /= step;
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${units[unit]}`;
}
const timeText = ns => scaled(ns, 1000, ["ns", "\u00b5s", "ms", "s"]);
const bytesText = bytes => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

// The least of 1, 2, 5, 10, 20, ... that is not below `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * [1, 2, 5, 10].find(factor => factor * power >= least);
}

// A cleared context that draws in CSS pixels, sharp on any screen.
function contextOf(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, {
    font: "11px system-ui, sans-serif",
    textBaseline: "middle",
    fillStyle: colour("faint"),
  });
}

// describe(x, y) gives the lines to show beside the pointer, or nothing.
function explainOnHover(canvas, describe) {
  const tip = document.getElementById("tip");
  canvas.addEventListener("pointerleave", () => {
    tip.hidden = true;
  });
  canvas.addEventListener("pointermove", event => {
    const box = canvas.getBoundingClientRect();
    const lines = !event.buttons && describe(event.clientX - box.left, event.clientY - box.top);
    tip.hidden = !lines;
    if (!lines) return;
    tip.textContent = lines.filter(Boolean).join("\n");
    tip.style.left = "0";
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  });
}
