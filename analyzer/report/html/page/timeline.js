// The timeline's controls: zoom, pan, hover, the choice of time, and the findings' instances.

function describeArrow(arrows, x, y) {
  const near = arrows.find(({ends: [x1, y1, x2, y2]}) => {
    const along = clamp(
      ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2),
      0,
      1,
    );
    return Math.hypot(x1 + along * (x2 - x1) - x, y1 + along * (y2 - y1) - y) < 2.5;
  })?.message;
  return (
    near &&
    `message of ${bytesText(near.bytes)} from rank ${near.sender} to ${near.receiver}, ` +
      `tag ${near.tag}`
  );
}

// `pixel` is the view under the pointer.
function describeRow(timeline, row, pixel) {
  const {axis} = pixel,
    length = item => item.times[axis].to - item.times[axis].from;
  const longest = items => items.reduce((a, b) => (a && length(a) >= length(b) ? a : b), null);
  const pause = longest(within(row.pauses, pixel)),
    calls = within(row.calls, pixel);
  const lines = [
    ranksText(row.first, row.last) + (row.thread ? `, thread ${row.thread}` : ""),
    pause && `tracer's pause of ${timeText(pause.length)}: ${pause.cause}`,
  ];
  const known = knownStretches(timeline, row, axis).some(
    ([from, to]) => from <= pixel.from && pixel.to <= to,
  );
  if (known && calls.length <= 3) {
    const call = longest(calls),
      times = call?.times[axis];
    if (!call) return [...lines, !pause && "computing"];
    return [
      ...lines,
      call.site.join("  "),
      timeText(times.inside) + (call.count > 1 ? ` in ${countText(call.count)} calls` : ""),
      times.wait && `${timeline.kinds[times.kind]}: ${timeText(times.wait)} for rank ${times.late}`,
    ];
  }
  const [mpi, wait] = sharesOf(timeline, row, pixel, 1).map(([share]) => Math.round(100 * share));
  const [start, end] = timeline.ranges[axis],
    sites = row.bins?.[axis].sites;
  const site = known
    ? longest(calls).site
    : timeline.sites[sites[Math.floor(((pixel.from - start) / (end - start)) * sites.length)]];
  return [...lines, `${mpi}% in MPI, ${wait}% waiting`, mpi && site && `mostly ${site.join("  ")}`];
}

function noteOnAggregation(timeline) {
  const bins = timeline.rows[0].bins?.[timeline.axis].sites.length;
  const [start, end] = timeline.ranges[timeline.axis];
  return [
    bins &&
      `Aggregated: time is in bins of ${timeText((end - start) / bins)}` +
        (timeline.ranksPerRow
          ? `, and a row is the mean of all threads of ${timeline.ranksPerRow} ranks. ` +
            "For single calls, select fewer with --ranks."
          : ". Single calls are kept only around the findings' worst instances and one " +
            "more spot; for others, use --from and --to."),
    !timeline.allMessages && "Not every message is kept.",
    !timeline.allPauses && "Only the longest pauses are marked singly.",
  ]
    .filter(Boolean)
    .join(" ");
}

withPicture("timeline", (figure, data) => {
  const timeline = unpackTimeline(data);
  if (!timeline.rows.length || timeline.ranges.some(([start, end]) => end <= start)) {
    figure.append(element("p", {}, "There is no time between start-up and shutdown to show."));
    return;
  }
  figure.append(document.getElementById("timeline-parts").content.cloneNode(true));
  figure.querySelector("figcaption").append(noteOnAggregation(timeline));
  const canvas = figure.querySelector("canvas"),
    status = figure.querySelector("output");
  let view, marked, drawn, pending;

  function show(axis, from, to) {
    const [start, end] = timeline.ranges[axis];
    const length = Math.min(Math.max(to - from, 100), end - start);
    from = clamp(from, start, end - length);
    view = {axis, from, to: from + length};
    figure.querySelector(`[name=axis][value="${axis}"]`).checked = true;
    status.textContent = `${timeText(length)} of ${timeText(end - start)}`;
    pending ??= requestAnimationFrame(() => {
      pending = undefined;
      drawn = paintTimeline(canvas, timeline, view, marked);
    });
  }
  const showAll = axis => show(axis, ...timeline.ranges[axis]);
  const pan = time => show(view.axis, view.from + time, view.to + time);
  const zoom = (factor, around = (view.from + view.to) / 2) => {
    factor = Math.max(factor, 100 / (view.to - view.from));
    show(view.axis, around - (around - view.from) * factor, around + (view.to - around) * factor);
  };

  // Keeps the call in the middle of the view in its place, where single calls are known there.
  function switchTo(axis) {
    const [start, end] = timeline.ranges[view.axis],
      [otherStart, otherEnd] = timeline.ranges[axis];
    const length = view.to - view.from,
      middle = view.from + length / 2;
    if (length >= end - start - 1) return showAll(axis);
    const calls = within(timeline.rows[Math.max(0, marked?.row ?? 0)].calls, view);
    const call = calls[calls.length >> 1];
    const shift = call
      ? call.times[axis].from - call.times[view.axis].from
      : otherStart + ((middle - start) / (end - start)) * (otherEnd - otherStart) - middle;
    return show(axis, view.from + shift, view.to + shift);
  }

  const actions = {in: () => zoom(0.4), out: () => zoom(2.5), all: () => showAll(view.axis)};
  for (const button of figure.querySelectorAll("button")) button.onclick = actions[button.name];
  figure.onchange = event => switchTo(Number(event.target.value));
  canvas.onkeydown = event => {
    const step = (view.to - view.from) / 5;
    const action = {
      "+": actions.in,
      "=": actions.in,
      "-": actions.out,
      Home: actions.all,
      ArrowLeft: () => pan(-step),
      ArrowRight: () => pan(step),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  // Plain scrolling moves the page, until the reader has turned to the timeline.
  canvas.addEventListener(
    "wheel",
    event => {
      if (!event.ctrlKey && document.activeElement !== canvas) return;
      event.preventDefault();
      zoom(Math.exp(clamp(event.deltaY, -200, 200) / 250), drawn.layout.timeAt(event.offsetX));
      pan((event.deltaX / drawn.layout.plot) * (view.to - view.from));
    },
    {passive: false},
  );
  canvas.ondblclick = event => zoom(event.shiftKey ? 5 : 0.2, drawn.layout.timeAt(event.offsetX));
  let dragged;
  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    dragged = event.clientX;
  };
  canvas.onpointermove = event => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    pan(((dragged - event.clientX) / drawn.layout.plot) * (view.to - view.from));
    dragged = event.clientX;
  };
  addEventListener("resize", () => pan(0));
  explainOnHover(canvas, (x, y) => {
    const row =
      drawn &&
      x >= GUTTER &&
      x < GUTTER + drawn.layout.plot &&
      timeline.rows[drawn.layout.rowAt(y)];
    if (!row) return null;
    const pixel = {
      axis: view.axis,
      from: drawn.layout.timeAt(x - 1),
      to: drawn.layout.timeAt(x + 1),
    };
    return [...describeRow(timeline, row, pixel), describeArrow(drawn.arrows, x, y)];
  });

  const caption = element("p", {className: "instance"});
  canvas.after(caption);
  for (const finding of document.querySelectorAll(".finding[data-worst]")) {
    const [from, length, rank, late] = JSON.parse(finding.dataset.worst);
    finding.append(" ", element("button", {}, "Show the worst instance"));
    finding.onclick = () => {
      const axis = timeline.axis,
        waitsThen = row =>
          row.first === rank &&
          within(row.calls, {axis, from, to: from + 1}).some(call => call.times[axis].wait);
      const row = timeline.rows.findIndex(waitsThen);
      marked = {axis, from, to: from + length, row: row >= 0 ? row : timeline.rowOf(rank)};
      caption.textContent = `Framed: rank ${rank} waits ${timeText(length)} for rank ${late}.`;
      show(axis, from - length, from + 2 * length);
      figure.scrollIntoView({block: "nearest"});
    };
  }
  showAll(timeline.axis);
});
