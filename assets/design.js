// Makes the design's grid act like a spreadsheet: a selection, paste, fill down and undo.
(() => {
  const FIELDS = ["condition", "replicate", "temperature"];
  const grid = () => window.dash_ag_grid.getApi("design");
  const isTyping = () => grid().getEditingCells().length > 0;
  const inGrid = ({ target }) => target.closest?.("#design") && !isTyping();
  const span = (a, b) => Array.from({ length: Math.abs(a - b) + 1 }, (_, i) => Math.min(a, b) + i);
  const record = (row) => grid().getDisplayedRowAtIndex(row)?.data;
  const records = () => Array.from({ length: grid().getDisplayedRowCount() }, (_, row) => record(row));
  // Per grid, so that a page opened again starts afresh.
  const states = new WeakMap();

  function state() {
    const api = grid();
    if (!states.has(api)) {
      states.set(api, { anchor: null, end: null, history: [] });
      api.addEventListener("rowDataUpdated", () => (state().history = []));
      api.addEventListener("cellValueChanged", ({ rowIndex, colDef, oldValue }) => {
        state().history.push([[rowIndex, colDef.field, oldValue]]);
        settle(record(rowIndex), colDef.field);
        redraw();
      });
    }
    return states.get(api);
  }

  const redraw = () => grid().refreshCells({ columns: FIELDS });

  function settle(data, field) {
    data.edited = true;
    data.guessed = data.guessed.filter((name) => name !== field);
  }

  // Takes [row, field, value] for each cell, and is one step to undo.
  function write(cells, undoable = true) {
    const there = cells.filter(([row, field]) => record(row) && field);
    if (undoable) state().history.push(there.map(([row, field]) => [row, field, record(row)[field]]));
    for (const [row, field, value] of there) {
      record(row)[field] = value;
      settle(record(row), field);
    }
    redraw();
  }

  function selection() {
    const { anchor, end } = state();
    if (!anchor) return { rows: [], fields: [] };
    return { rows: span(anchor.row, end.row), fields: span(anchor.column, end.column).map((i) => FIELDS[i]) };
  }

  function eachSelected(value) {
    const { rows, fields } = selection();
    return rows.flatMap((row, i) => fields.map((field, j) => [row, field, value(field, rows, i, j)]));
  }

  function select(element, extend) {
    const cell = element.closest?.("#design .ag-cell");
    if (!cell) return;
    const column = FIELDS.indexOf(cell.getAttribute("col-id"));
    const end = { row: Number(cell.closest("[row-index]").getAttribute("row-index")), column };
    if (column < 0 && extend) return;
    Object.assign(state(), { end, anchor: column < 0 ? null : (extend && state().anchor) || end });
    redraw();
  }

  const tools = {
    fill() {
      const { rows, fields } = selection();
      if (rows.length > 1) return write(eachSelected((field) => record(rows[0])[field]));
      const cells = [];
      for (const field of fields) {
        for (let row = rows[0] + 1; record(row) && !record(row)[field]; row++) {
          cells.push([row, field, record(rows[0])[field]]);
        }
      }
      write(cells);
    },
    // By channel where there is one, and otherwise in order.
    repeat() {
      const replicates = new Map();
      records().forEach((data, row) => {
        const key = JSON.stringify([data.condition, data.replicate]);
        replicates.set(key, [...(replicates.get(key) ?? []), row]);
      });
      const model = [...replicates.values()].find((rows) => rows.some((row) => record(row).temperature));
      if (!model) return window.dash_clientside.shell.notify("Enter one replicate’s temperatures first.");
      const byChannel = new Map(model.map((row) => [record(row).channel, record(row)]));
      const twin = (row, i) => (record(row).channel ? byChannel.get(record(row).channel) : record(model[i]));
      const cells = [...replicates.values()].flatMap((rows) => rows.map((row, i) => [row, twin(row, i)]));
      write(cells.filter(([, from]) => from).map(([row, from]) => [row, "temperature", from.temperature]));
    },
    reverse: () => write(eachSelected((field, rows, i) => record(rows.at(-1 - i))[field])),
    clear: () => write(eachSelected(() => "")),
    undo: () => write(state().history.pop() ?? [], false),
  };

  // A block that is smaller than the selection is repeated to fill it.
  function paste(text) {
    const block = text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/).map((line) => line.split("\t"));
    const { rows, fields } = selection();
    if (!rows.length) return;
    const isRowOfTemperatures = block.length === 1 && fields[0] === "temperature";
    const lines = isRowOfTemperatures ? block[0].map((cell) => [cell]) : block;
    const last = rows[0] + Math.max(rows.length, lines.length) - 1;
    const cells = span(rows[0], last).flatMap((row, i) =>
      lines[i % lines.length].map((cell, j) => [row, FIELDS[FIELDS.indexOf(fields[0]) + j], cell.trim()]),
    );
    write(cells);
  }

  let extending = false;
  const listen = (name, listener) => document.addEventListener(name, listener, true);
  listen("pointerdown", (event) => {
    extending = event.shiftKey;
    select(event.target, extending);
  });
  listen("mouseover", (event) => event.buttons === 1 && select(event.target, true));
  listen("focusin", (event) => select(event.target, extending));
  listen("click", ({ target }) => tools[target.closest(".editor [data-tool]")?.dataset.tool]?.());
  listen("paste", (event) => inGrid({ target: document.activeElement }) && paste(event.clipboardData.getData("text/plain")));
  listen("copy", (event) => {
    if (!inGrid({ target: document.activeElement })) return;
    const { rows, fields } = selection();
    const lines = rows.map((row) => fields.map((field) => record(row)[field]).join("\t"));
    event.clipboardData.setData("text/plain", lines.join("\n"));
    event.preventDefault();
  });
  listen("keydown", (event) => {
    extending = event.shiftKey && event.key.startsWith("Arrow");
    if (!inGrid(event)) return;
    const command = event.ctrlKey || event.metaKey;
    const tool = (command ? { d: "fill", z: "undo" } : { Delete: "clear", Backspace: "clear" })[event.key];
    if (!tool) return;
    event.preventDefault();
    event.stopPropagation();
    tools[tool]();
  });

  Object.assign((window.dashAgGridFunctions ??= {}), {
    meltscopeIsGuess: ({ data, colDef }) => data.guessed.includes(colDef.field),
    meltscopeIsChosen({ api, node, colDef }) {
      if (!states.has(api)) return false;
      const { rows, fields } = selection();
      return fields.includes(colDef.field) && rows[0] <= node.rowIndex && node.rowIndex <= rows.at(-1);
    },
  });

  (window.dash_clientside ??= {}).design = {
    // The grid's code loads after the buttons appear.
    async rows() {
      (await window.dash_ag_grid.getApiAsync("design")).stopEditing();
      return { rows: grid().getGridOption("rowData"), at: Date.now() };
    },
  };
})();
