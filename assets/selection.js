// The one selection that the table and the plots share; its fields are in pages/selection.py.
(() => {
  const dash = (window.dash_clientside ??= {});
  const CLEARED = { search: "", show: "all", peptides: 0, spectra: 0, names: "" };
  let current = {};

  function remember(changes) {
    current = { ...current, ...changes };
    sessionStorage.setItem("selection", JSON.stringify(current));
  }

  function change(changes, by = "controls") {
    const same = ([name, value]) => JSON.stringify(value) === JSON.stringify(current[name]);
    if (Object.entries(changes).every(same)) return;
    remember(changes);
    dash.table.reload();
    if ("comparison" in changes && document.querySelector(".proteins-page")) {
      dash.set_props("protein-comparison", { data: changes.comparison });
    }
    dash.set_props("selection", { data: { ...current, by } });
  }

  dash.selection = {
    get: () => current,
    remember,
    control(value) {
      const name = dash.callback_context.triggered_id?.replace("select-", "");
      if (name) change({ [name]: value ?? "" });
    },
    // A box on the volcano is a brush on its two columns.
    box(selected, figure) {
      const [x, y] = figure.layout.meta.columns;
      const { [x]: _x, [y]: _y, ...ranges } = current.ranges;
      if (selected?.range) change({ ranges: { ...ranges, [x]: [selected.range.x], [y]: [selected.range.y] } });
    },
    // Plotly reports only the axis last brushed, as one interval, several or none.
    brush([edits], figure) {
      const ranges = { ...current.ranges };
      for (const [path, value] of Object.entries(edits)) {
        const axis = path.match(/^dimensions\[(\d+)\]\.constraintrange/)?.[1];
        if (!axis) continue;
        const column = figure.data[0].dimensions[axis].name;
        const ends = [value ?? []].flat(3).filter(Number.isFinite);
        ranges[column] = ends.flatMap((low, i) => (i % 2 ? [] : [[low, ends[i + 1]]]));
        if (!ends.length) delete ranges[column];
      }
      change({ ranges }, "brush");
    },
  };

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#select-clear")) return;
    change({ ...CLEARED, ranges: {} });
    for (const [name, value] of Object.entries(CLEARED)) {
      if (document.getElementById(`select-${name}`)) dash.set_props(`select-${name}`, { value });
    }
  });
})();
