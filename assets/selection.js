// The one selection that the table and the plots share; its fields are in app/ui/selection.py.
(() => {
  const dash = (window.dash_clientside ??= {});
  const NO_CUTS = { most_q: "", least_shift: "", least_area: "", least_change: "", least_potency: "" };
  const CLEARED = { search: "", show: "all", peptides: 0, spectra: 0, names: "", ...NO_CUTS };
  let current = {};
  let comparisons = [];

  function remember(changes) {
    current = { ...current, ...changes };
    if (comparisons.length) {
      dash.shell.remember(current.analysis, current);
      return dash.shell.amend({ comparison: comparisons.length > 1 ? comparisons[current.comparison] : null });
    }
    // Until the tests are in, the comparison that a link asked for is kept by its name.
    const asked = new URLSearchParams(location.search).get("comparison");
    const comparison = asked ?? dash.shell.recall(current.analysis)?.comparison ?? null;
    dash.shell.remember(current.analysis, { ...current, comparison });
  }

  function change(changes) {
    const same = ([name, value]) => JSON.stringify(value) === JSON.stringify(current[name]);
    if (Object.entries(changes).every(same)) return;
    remember("names" in changes ? { ...changes, set_name: "" } : changes);
    // The table has sorted itself already.
    if (!("sort" in changes)) dash.table.reload();
    if ("comparison" in changes && document.querySelector(".proteins-page")) {
      dash.set_props("protein-comparison", { data: changes.comparison });
    }
    dash.set_props("selection", { data: current });
  }

  dash.selection = {
    CLEARED,
    get: () => current,
    remember,
    change,
    start(given) {
      comparisons = given.comparisons;
      dash.shell.amend({ show: null });
      remember(given.selection);
      return dash.no_update;
    },
    control(value) {
      const name = dash.callback_context.triggered_id?.replace("select-", "");
      if (name) change({ [name]: value ?? "" });
    },
    // Plotly takes the end of a drag for a click.
    dragged: false,
  };

  // Wild values are drawn at the end of an axis, so a brush that reaches an end goes on for ever.
  // An empty interval stands for the dots without a value, which the volcano draws `aside`.
  function brushed({ columns, limits, aside }, axis, ends) {
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const [first, last] = limits[axis];
    const endless = Number.MAX_VALUE;
    const known = [low <= first ? -endless : low, high >= last ? endless : high];
    const holdsUnknown = axis === 0 && aside != null && low <= aside && aside <= high;
    return { [columns[axis]]: !holdsUnknown ? [known] : low > last ? [[]] : [known, []] };
  }

  // A drag draws a box on the volcano, or brushes the nearest of the parallel axes, which a click
  // clears. Plotly's own box would cost a second redraw.
  document.addEventListener("pointerdown", (down) => {
    dash.selection.dragged = false;
    const panel = down.target.closest("#volcano, #parallel");
    const plot = panel?.querySelector(".js-plotly-plot");
    if (!plot?.layout.meta || down.button) return;
    const { meta, margin, xaxis, yaxis } = plot.layout;
    const { left, bottom, width, height } = plot.getBoundingClientRect();
    const along = ([from, to], share) => from + share * (to - from);
    const x = ({ clientX }) => along(xaxis.range, (clientX - left - margin.l) / (width - margin.l - margin.r));
    const y = ({ clientY }) => along(yaxis.range, (bottom - margin.b - clientY) / (height - margin.t - margin.b));
    const isBox = panel.id === "volcano";

    function finish(up) {
      const dragged = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 5;
      const ranges = { ...current.ranges };
      const ends = [down, up];
      let { boxed } = current;
      if (!isBox) {
        const axis = Math.max(0, Math.min(Math.round(x(down)), meta.columns.length - 1));
        const values = ends.map((end) => along(meta.limits[axis], y(end)));
        dragged ? Object.assign(ranges, brushed(meta, axis, values)) : delete ranges[meta.columns[axis]];
        boxed = boxed.filter((column) => column !== meta.columns[axis]);
      } else if (dragged) {
        // The last box may have been drawn on other axes.
        for (const column of boxed) delete ranges[column];
        boxed = meta.columns;
        Object.assign(ranges, brushed(meta, 0, ends.map(x)), brushed(meta, 1, ends.map(y)));
      }
      dash.selection.dragged = dragged;
      change({ ranges, boxed });
    }

    const mark = document.body.appendChild(Object.assign(document.createElement("div"), { className: "brush" }));
    const drag = new AbortController();
    const during = (name, act) => document.addEventListener(name, act, { signal: drag.signal });
    const stop = () => (drag.abort(), mark.remove());
    during("pointermove", ({ clientX, clientY }) => {
      const across = isBox ? [clientX, down.clientX] : [down.clientX - 4, down.clientX + 4];
      mark.style.cssText = `left: ${Math.min(...across)}px; width: ${Math.abs(across[0] - across[1])}px;
        top: ${Math.min(clientY, down.clientY)}px; height: ${Math.abs(clientY - down.clientY)}px`;
    });
    during("pointercancel", stop);
    during("pointerup", (up) => (stop(), finish(up)));
  });

  function reset(controls, others) {
    change({ ...controls, ...others });
    for (const [name, value] of Object.entries(controls)) {
      if (document.getElementById(`select-${name}`)) dash.set_props(`select-${name}`, { value });
    }
  }

  document.addEventListener("click", ({ target }) => {
    if (target.closest("#select-clear")) return reset(CLEARED, { ranges: {}, boxed: [] });
    const name = target.closest("[data-unfilter]")?.dataset.unfilter;
    if (name === "names") return reset({ names: "" });
    if (name) change({ ranges: Object.fromEntries(Object.entries(current.ranges).filter(([column]) => column !== name)) });
  });
})();
