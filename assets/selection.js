// The one selection that the table and the plots share; its fields are in pages/selection.py.
(() => {
  const dash = (window.dash_clientside ??= {});
  const CLEARED = { search: "", show: "all", peptides: 0, spectra: 0, names: "" };
  let current = {};

  function remember(changes) {
    current = { ...current, ...changes };
    sessionStorage.setItem("selection", JSON.stringify(current));
  }

  function change(changes) {
    const same = ([name, value]) => JSON.stringify(value) === JSON.stringify(current[name]);
    if (Object.entries(changes).every(same)) return;
    remember(changes);
    dash.table.reload();
    if ("comparison" in changes && document.querySelector(".proteins-page")) {
      dash.set_props("protein-comparison", { data: changes.comparison });
    }
    dash.set_props("selection", { data: current });
  }

  dash.selection = {
    get: () => current,
    remember,
    control(value) {
      const name = dash.callback_context.triggered_id?.replace("select-", "");
      if (name) change({ [name]: value ?? "" });
    },
    // A box on the volcano is a brush on its two columns.
    box(selected, { layout: { meta } }) {
      if (!selected?.range) return;
      const [x, y] = [selected.range.x, selected.range.y];
      change({ ranges: { ...current.ranges, ...brushed(meta, 0, x), ...brushed(meta, 1, y) } });
    },
  };

  // Wild values are drawn at the end of an axis, so a brush that reaches an end goes on for ever.
  function brushed({ columns, limits }, axis, ends) {
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const [first, last] = limits[axis];
    const endless = Number.MAX_VALUE;
    return { [columns[axis]]: [[low <= first ? -endless : low, high >= last ? endless : high]] };
  }

  // On the parallel coordinates, a drag brushes the nearest axis and a click clears it.
  document.addEventListener("pointerdown", (down) => {
    const plot = down.target.closest("#parallel")?.querySelector(".js-plotly-plot");
    if (!plot?.layout.meta || down.button) return;
    const { meta, margin, xaxis, yaxis } = plot.layout;
    const { left, top, width, height } = plot.getBoundingClientRect();
    const along = ([from, to], share) => from + share * (to - from);
    const nearest = Math.round(along(xaxis.range, (down.clientX - left) / width));
    const axis = Math.max(0, Math.min(nearest, meta.columns.length - 1));
    const share = (y) => 1 - (y - top - margin.t) / (height - margin.t - margin.b);
    const value = ({ clientY }) => along(meta.limits[axis], along(yaxis.range, share(clientY)));

    const bar = document.body.appendChild(Object.assign(document.createElement("div"), { className: "brush" }));
    bar.style.left = `${left + (width * (axis - xaxis.range[0])) / (xaxis.range[1] - xaxis.range[0])}px`;
    const drag = new AbortController();
    const during = (name, act) => document.addEventListener(name, act, { signal: drag.signal });
    const end = () => (drag.abort(), bar.remove());
    during("pointermove", ({ clientY }) => {
      bar.style.top = `${Math.min(clientY, down.clientY)}px`;
      bar.style.height = `${Math.abs(clientY - down.clientY)}px`;
    });
    during("pointercancel", end);
    during("pointerup", (up) => {
      end();
      const { [meta.columns[axis]]: _, ...others } = current.ranges;
      const dragged = Math.abs(up.clientY - down.clientY) > 3;
      change({ ranges: { ...others, ...(dragged && brushed(meta, axis, [value(down), value(up)])) } });
    });
  });

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#select-clear")) return;
    change({ ...CLEARED, ranges: {} });
    for (const [name, value] of Object.entries(CLEARED)) {
      if (document.getElementById(`select-${name}`)) dash.set_props(`select-${name}`, { value });
    }
  });
})();
