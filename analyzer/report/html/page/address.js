// Keeps the page's state in its address, as #name=value&name=value, so that it survives a reload
// and Back, and can be sent on. Each part of the page has names of its own:
//
//   onAddress(values => showFilter(values.get("filter") || ""));
//   remember({filter: text});
//
// The name "at" is the id of the element that the page opens at. A plain link to #id sets it.

// The state of an entry in the history that the page has made. One that was typed has none.
const WRITTEN_HERE = true;

let addressValues = new URLSearchParams();
/** @type {((values: URLSearchParams) => void)[]} */
const addressReaders = [];
/** @type {number[]} */
const addressWrittenAt = [];
/** @type {(() => void) | undefined} */
let dueWrite;

function writeAddress(isStep = false) {
  dueWrite = undefined;
  addressWrittenAt.push(performance.now());
  const text = String(addressValues),
    address = location.href.split("#")[0] + (text && `#${text}`);
  if (isStep && address !== location.href) history.pushState(WRITTEN_HERE, "", address);
  else history.replaceState(WRITTEN_HERE, "", address);
}

// A write costs a browser more than drawing a frame, so it waits for a frame without a change.
// Browsers also refuse more than about 100 in 10 s.
function writeAddressAtRest() {
  const write = () => dueWrite === write && writeAddress();
  dueWrite = write;
  while (addressWrittenAt[0] < performance.now() - 10000) addressWrittenAt.shift();
  if (addressWrittenAt.length < 40) requestAnimationFrame(() => requestAnimationFrame(write));
  else setTimeout(write, 250);
}

// An empty value takes its name out. A step is a change that Back should undo.
/** @type {(values: Record<string, string>, isStep?: boolean) => void} */
function remember(values, isStep = false) {
  if (isStep && dueWrite) writeAddress();
  for (const [name, value] of Object.entries(values))
    if (value) addressValues.set(name, value);
    else addressValues.delete(name);
  if (isStep) writeAddress(true);
  else writeAddressAtRest();
}

// Calls read() now, and whenever the reader comes to another address. Values may be anything.
/** @type {(read: (values: URLSearchParams) => void) => void} */
function onAddress(read) {
  addressReaders.push(read);
  read(addressValues);
}

function readAddress() {
  dueWrite = undefined;
  const text = location.hash.slice(1);
  if (text && !text.includes("=")) return remember({at: text});
  addressValues = new URLSearchParams(text);
  for (const read of addressReaders) read(addressValues);
}

function scrollToAddress() {
  const target = document.getElementById(addressValues.get("at") || "");
  if (target) target.scrollIntoView();
}

addEventListener("popstate", ({state}) => {
  readAddress();
  if (state === WRITTEN_HERE || !location.hash) return;
  scrollToAddress();
  writeAddress();
});
readAddress();
// After a reload or Back, the browser itself returns to where the reader was.
addEventListener("load", () => {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  if (!arrival || arrival.type === "navigate") Promise.all(picturesDrawn).then(scrollToAddress);
});
