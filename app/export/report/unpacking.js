// Reads what packing.py wrote.

async function unpackColumn({ bytes, width, step, differences }) {
  const deflated = Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const values = new Float64Array(planes.length / width);
  let steps = 0;
  for (let row = 0; row < values.length; row++) {
    let folded = 0;
    for (let byte = 0; byte < width; byte++) folded |= planes[byte * values.length + row] << (8 * byte);
    steps = ((folded >>> 1) ^ -(folded & 1)) + (differences ? steps : 0);
    values[row] = steps * step;
  }
  return values;
}

const unpacked = new WeakMap();

// Each table is unpacked once, when it is first needed.
function unpack(table) {
  if (!unpacked.has(table)) {
    const columns = Object.entries(table).map(async ([name, column]) => [name, await unpackColumn(column)]);
    unpacked.set(table, Promise.all(columns).then(Object.fromEntries));
  }
  return unpacked.get(table);
}

// The rows of one protein, or of all, from a table of `by_id`.
async function rowsOf(table, only) {
  const { count, ...columns } = await unpack(table);
  const rows = [];
  let start = 0;
  count.forEach((own, protein) => {
    if (only === undefined || only === protein) {
      for (let at = start; at < start + own; at++) {
        const row = { protein };
        for (const name in columns) row[name] = columns[name][at];
        rows.push(row);
      }
    }
    start += own;
  });
  return rows;
}
