// Unpacks the timeline, as pictures.c packs it, and says how any stretch of a row was spent.
// Times are nanoseconds; whatever differs between measured and corrected time is a pair.

const MEASURED = 0,
  MPI = 0,
  WAIT = 1,
  PAUSE = 2;

function* records(numbers, size) {
  for (let at = 0; at < numbers.length; at += size) yield numbers.slice(at, at + size);
}

function unpackTimeline(data) {
  const rows = data.rows.map(row => ({...row, calls: [], pauses: [], stretches: []}));
  const rowOf = (rank, thread) =>
    rows.findIndex(
      row =>
        row.first <= rank && rank <= row.last && (thread === undefined || row.thread === thread),
    );
  const entered = [0, 0];
  for (const [index, follows, site, count, ...rest] of records(data.calls, 16)) {
    const times = [...records(rest, 6)].map(([step, span, outside, wait, kind, late], axis) => {
      entered[axis] += step;
      return {
        from: entered[axis],
        to: entered[axis] + span,
        inside: span - outside,
        wait,
        kind,
        late,
      };
    });
    const row = rows[index],
      call = {site: data.sites[site], count, times};
    row.calls.push(call);
    // In a stretch, every call is known.
    if (follows) row.stretches.at(-1).last = call;
    else row.stretches.push({first: call, last: call});
  }
  for (const [index, cause, length, measured, corrected] of records(data.pauses, 5))
    rows[index].pauses.push({
      cause: data.causes[cause],
      length,
      times: [
        {from: measured, to: measured + length},
        {from: corrected, to: corrected},
      ],
    });
  const messages = [...records(data.messages, 10)].map(
    ([sender, senderThread, receiver, receiverThread, tag, bytes, ...rest]) => ({
      sender,
      receiver,
      tag,
      bytes,
      rows: [rowOf(sender, senderThread), rowOf(receiver, receiverThread)],
      times: [...records(rest, 2)].map(([from, length]) => ({from, to: from + length})),
    }),
  );
  return {...data, rows, messages, rowOf};
}

// The items, which are in order of time, that touch a view.
function within(items, {axis, from, to}) {
  const firstWhere = holds => {
    let low = 0;
    for (let high = items.length; low < high;) {
      const middle = (low + high) >> 1;
      if (holds(items[middle].times[axis])) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  return items.slice(
    firstWhere(times => times.to >= from),
    firstWhere(times => times.from > to),
  );
}

function knownStretches(timeline, row, axis) {
  return timeline.allCalls
    ? [[-Infinity, Infinity]]
    : row.stretches.map(({first, last}) => [first.times[axis].from, last.times[axis].to]);
}

// For each of `columns` equal parts of a view, its share in MPI, waiting and paused.
function sharesOf(timeline, row, view, columns) {
  const layers = [MPI, WAIT, PAUSE].map(() => new Float32Array(columns));
  const columnAt = time =>
    clamp(((time - view.from) / (view.to - view.from)) * columns, 0, columns);
  const cover = (layer, from, to, density) => {
    const left = columnAt(from),
      right = columnAt(to);
    for (let column = Math.floor(left); column < right; column++)
      layers[layer][column] += density * (Math.min(right, column + 1) - Math.max(left, column));
  };
  const binned = row.bins?.[view.axis].layers ?? [];
  const [start, end] = timeline.ranges[view.axis];
  binned.forEach((shades, layer) => {
    const length = (end - start) / shades.length;
    const last = Math.min(shades.length, (view.to - start) / length);
    for (let bin = Math.max(0, Math.floor((view.from - start) / length)); bin < last; bin++)
      if (shades[bin] !== "0")
        cover(
          layer,
          start + bin * length,
          start + (bin + 1) * length,
          (shades.charCodeAt(bin) - 48) / timeline.shades,
        );
  });
  for (const [from, to] of knownStretches(timeline, row, view.axis)) {
    const first = Math.ceil(columnAt(from)),
      last = Math.floor(columnAt(to));
    const inner = time =>
      clamp(
        time,
        ...[first, last].map(column => view.from + (column / columns) * (view.to - view.from)),
      );
    if (first >= last) continue;
    for (const layer of layers) layer.fill(0, first, last);
    const stretch = {axis: view.axis, from: inner(-Infinity), to: inner(Infinity)};
    const coverPart = (layer, left, right, density) =>
      cover(layer, Math.max(left, stretch.from), Math.min(right, stretch.to), density);
    for (const call of within(row.calls, stretch)) {
      const times = call.times[view.axis],
        density = times.inside / (times.to - times.from);
      if (!(density > 0)) continue;
      coverPart(MPI, times.from, times.to, density);
      coverPart(WAIT, times.from, times.from + times.wait / density, density);
    }
    for (const {times} of within(row.pauses, stretch))
      coverPart(PAUSE, times[view.axis].from, times[view.axis].to, 1);
  }
  return layers;
}
