// Feeds the table of IDs from the server, and steps through it with the arrow keys.
(() => {
  const dash = (window.dash_clientside ??= {});
  let api, setup, position, timer;
  // "find" scrolls to the protein on screen; "follow" also opens the first row if it has gone.
  let afterLoad = null;
  // Whether the row at `position` is to be opened once it has loaded.
  let awaited = false;
  const stepping = () => setup?.protein != null && api && !api.isDestroyed();

  const headers = { "Content-Type": "application/json" };

  async function getRows({ startRow, sortModel, successCallback, failCallback }) {
    const [asker, asked] = [api, dash.selection.get()];
    const selection = { ...asked, sort: sortModel };
    const body = JSON.stringify({ selection, start: startRow, protein: setup.protein });
    const response = await fetch(setup.rows, { method: "POST", headers, body });
    if (!response.ok) {
      dash.shell.notify("The table could not be loaded. Reload the page.");
      return failCallback();
    }
    const answer = await response.json();
    if (asker !== api || api.isDestroyed()) return;
    successCallback(answer.rows, answer.count);
    if (asked !== dash.selection.get()) return;
    showCount(answer);
    if (!stepping()) return;
    if (afterLoad) {
      awaited = answer.position === null && afterLoad === "follow" && answer.count > 0;
      position = awaited ? 0 : answer.position;
      afterLoad = null;
      if (position !== null) api.ensureIndexVisible(position, "middle");
    }
    // The order changes when the tests come in, so the protein on screen is found by its ID.
    if (awaited) open(position);
    else api.forEachNode((row) => row.data?.id === setup.protein && row.setSelected(true));
  }

  function showCount({ count, total, hits, filtered }) {
    const [some, all] = [count, total].map((number) => number.toLocaleString("en"));
    const whole = `${all} ${setup.noun}${total === 1 ? "" : "s"}`;
    const text = count === total ? whole : count ? `${some} of ${whole}` : `No ${setup.noun} matches.`;
    document.getElementById("ids-count").textContent = text;
    const found = hits === null || !count ? "" : `${hits.toLocaleString("en")} hit${hits === 1 ? "" : "s"}`;
    document.getElementById("hits-count").textContent = found;
    document.getElementById("select-clear").hidden = !filtered;
  }

  // A row that is still loading is opened when its block arrives.
  function open(index, delay = 0) {
    position = index;
    const row = api.getDisplayedRowAtIndex(index);
    awaited = !row?.data;
    if (awaited) return;
    row.setSelected(true);
    if (row.data.id === setup.protein) return;
    const id = (setup.protein = row.data.id);
    clearTimeout(timer);
    const show = () => {
      if (!stepping()) return;
      // What was open in the last protein's tree closes with it.
      if (new URLSearchParams(location.search).has("peptide")) dash.set_props("node", { data: null });
      dash.shell.amend({ protein: id, peptide: null, curve: null });
      dash.set_props("protein", { data: id });
    };
    delay ? (timer = setTimeout(show, delay)) : show();
  }

  const visit = (id) => id != null && dash.shell.go(`${setup.page}?protein=${encodeURIComponent(id)}`);

  // The grid's code loads on demand. Once ready it sets a data source of its own, which takes
  // one request at a time through Dash; ours replaces it.
  async function connect(own) {
    while (own === setup && document.querySelector(".id-table")) {
      const grid = document.querySelector("#ids .ag-root") && dash_ag_grid.getApi("ids");
      if (grid && !grid.isDestroyed() && grid.getGridOption("datasource")) return listen(grid);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  function listen(grid) {
    api = grid;
    function choose({ rowIndex, data }) {
      if (!stepping()) return visit(data?.id);
      open(rowIndex);
      // On a phone, the table is far below the protein.
      document.getElementById("protein-title").scrollIntoView({ block: "nearest" });
    }
    api.addEventListener("rowClicked", choose);
    api.addEventListener("cellKeyDown", (cell) => cell.event.key === "Enter" && choose(cell));
    api.addEventListener("sortChanged", () => {
      const sorted = api.getColumnState().filter((column) => column.sort);
      const sort = sorted.map(({ colId, sort }) => ({ colId, sort }));
      dash.selection.change({ sort });
      [position, awaited] = [0, true];
      api.ensureIndexVisible(0);
    });
    api.setGridOption("datasource", { getRows });
  }

  dash.table = {
    start(given) {
      [setup, api, position, afterLoad, awaited] = [{ ...given }, null, null, "find", false];
      if (setup.settled) dash.shell.amend({ protein: setup.protein });
      setTimeout(connect, 0, setup);
      return dash.no_update;
    },
    reload() {
      afterLoad = "follow";
      api?.setGridOption("datasource", { getRows });
    },
    // For plots whose marks carry an ID.
    visit: (click) => void (dash.selection.dragged || visit(click?.points[0]?.customdata)),
  };

  document.addEventListener(
    "keydown",
    (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      // Radio buttons keep ← and →, so that one can switch a view and go on stepping.
      const hasOwnArrows = event.target.closest("textarea, .dash-dropdown, [role=dialog], .ag-header");
      if (!step || hasOwnArrows || !stepping()) return;
      const next = position === null ? 0 : position + step;
      if (next < 0 || next >= api.getDisplayedRowCount()) return;
      event.preventDefault();
      event.stopPropagation();
      api.ensureIndexVisible(next);
      if (event.target.closest("#ids")) api.setFocusedCell(next, "name");
      // A held key runs down the list and draws only where it stops.
      open(next, event.repeat ? 120 : 0);
    },
    true,
  );
})();
