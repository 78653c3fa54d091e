// Fills the looks of marks.py with numbers, which gives Plotly's figures.

const column = (rows, name) => rows.map((row) => row[name]);
const ends = (values) => values.reduce(([low, high], x) => [Math.min(low, x), Math.max(high, x)], [Infinity, -Infinity]);
const filled = (look, rows, y = "y") => ({ ...structuredClone(look), x: column(rows, "x"), y: column(rows, y) });
// Plotly reads tags in names.
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Each look that has rows, with those rows.
function byLook(looks, rows) {
  return looks.map((look, at) => [look, rows.filter((row) => row.look === at)]).filter(([, own]) => own.length);
}

async function volcanoFigure({ layout, looks, dots }, names) {
  const data = byLook(looks, dots ? await rowsOf(dots) : []).map(([look, rows]) => ({
    ...filled(look, rows),
    customdata: column(rows, "protein"),
    hovertext: rows.map((row) => escaped(names[row.protein])),
  }));
  // The last shape rings the open protein.
  const ring = { type: "circle", xsizemode: "pixel", ysizemode: "pixel", x0: -8, x1: 8, y0: -8, y1: 8, visible: false };
  return { data, layout: structuredClone({ ...layout, shapes: [...(layout.shapes ?? []), ring] }) };
}

// Of these conditions, or of all. Null if there is nothing to draw.
async function curvesFigure(drawing, protein, conditions) {
  const isShown = (look) => !conditions || look.meta == null || conditions.includes(look.meta);
  const shown = async (looks, table) => byLook(looks, await rowsOf(table, protein)).filter(([look]) => isShown(look));
  const points = await shown(drawing.point_looks, drawing.points);
  const curves = await shown(drawing.curve_looks, drawing.curves);
  const midpoints = await shown(drawing.curve_looks, drawing.midpoints);
  const remarks = await shown(drawing.remark_looks, drawing.remarks);
  if (!points.length && !curves.length) return null;

  const [dots, lines] = [points, curves].map((groups) => groups.flatMap(([, rows]) => rows));
  const range = heights(drawing, dots, lines);
  const size = dots.length > drawing.crowd ? { size: 3.5, opacity: 0.45 } : { size: 7 };
  const data = [
    ...structuredClone(drawing.keys.filter(isShown)),
    ...curves.flatMap(([look, rows]) => [filled(look.low, rows, "low"), filled(look.high, rows, "high")]),
    ...points.map(([look, rows]) => filled({ ...look, marker: { ...look.marker, ...size } }, rows)),
    ...curves.map(([look, rows]) => filled(look.mean, rows)),
    ...midpoints.map(([look, [row]]) => filled(look.midpoint, [{ ...row, y: range[0] }, row])),
  ];
  const layout = structuredClone({ ...drawing.layout, annotations: remarks.map(([look]) => look) });
  layout.yaxis.range = range;
  return { data, layout };
}

// The range holds every point, but cuts a very wide band.
function heights({ usual_range, band_reach }, dots, lines) {
  const [least, most] = ends(column([...dots, ...lines], "y"));
  const bands = lines.flatMap((row) => [Math.max(row.low, least - band_reach), Math.min(row.high, most + band_reach)]);
  const [low, high] = ends([least, most, ...usual_range, ...bands]);
  return [low - 0.04 * (high - low), high + 0.04 * (high - low)];
}

async function heatmapFigure(heatmap, protein) {
  const cells = await rowsOf(heatmap.cells, protein);
  if (!cells.length) return null;
  const figure = structuredClone(heatmap.figure);
  const [colours, crosses] = figure.data;
  const z = colours.y.map(() => colours.x.map(() => null));
  for (const cell of cells) z[cell.row][cell.column] = cell.z;
  const reach = Math.max(heatmap.least_reach, ...cells.map((cell) => Math.abs(cell.z)));
  const rounded = (value) => (value === null ? "" : String((Math.round(10 * value) / 10).toFixed(1)).replace("-", "−"));
  Object.assign(colours, { z, zmin: -reach, zmax: reach, text: z.map((row) => row.map(rounded)) });
  const strays = cells.filter((cell) => cell.stray);
  Object.assign(crosses, { x: strays.map((cell) => cell.column + 0.36), y: strays.map((cell) => cell.row + 0.24) });
  if (!strays.length) figure.data.length = 1;
  return figure;
}
