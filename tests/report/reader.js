// Acts as a reader of the page. test_html.py puts it before the page's own script, with a visit().

const failures = [];
addEventListener("error", event => failures.push(event.message));
addEventListener("securitypolicyviolation", event => failures.push(event.blockedURI));

const one = selector => document.querySelector(selector);
const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
let plot;

// A page that is never shown may get no frames.
window.requestAnimationFrame = paint => setTimeout(paint);
const painted = () => new Promise(resolve => setTimeout(resolve, 5));

async function click(selector) {
  one(selector).click();
  await painted();
}

// A place on the timeline: a share of its width, and a row of two, high or low in that row.
const place = (share, row, height = 0.9) => [
  GUTTER + share * (plot.clientWidth - GUTTER - 8),
  RULER + 44 * row + 36 * (1 - height),
];

function hover(canvas, [x, y]) {
  const box = canvas.getBoundingClientRect();
  canvas.dispatchEvent(
    new PointerEvent("pointermove", {clientX: box.left + x, clientY: box.top + y}),
  );
  return one("#tip").textContent;
}

function colourAt([x, y]) {
  const pixel = plot.getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3).join();
  return ["computing", "mpi", "wait", "pause"].find(
    name => channels(colour(name)).join() === pixel,
  );
}

addEventListener("load", async () => {
  plot = one("#timeline canvas");
  await painted();
  const seen = await visit().catch(error => failures.push(String(error)));
  document.documentElement.textContent = encodeURIComponent(JSON.stringify({seen, failures}));
});
