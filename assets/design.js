// Makes the design's grid act like a spreadsheet: a selection, paste, fills and undo.
// Every entry is sent to the server, which keeps it with the data set.
(() => {
  const dash = (window.dash_clientside ??= {});
  const LEFT_OUT = "yes";
  const STEPS = ["temperature", "dose"];
  const grid = () => window.dash_ag_grid.getApi("design");
  const isTyping = () => grid().getEditingCells().length > 0;
  const inGrid = ({ target }) => target.closest?.("#design") && !isTyping();
  const span = (a, b) => Array.from({ length: Math.abs(a - b) + 1 }, (_, i) => Math.min(a, b) + i);
  const record = (row) => grid().getDisplayedRowAtIndex(row)?.data;
  const records = () => Array.from({ length: grid().getDisplayedRowCount() }, (_, row) => record(row));
  const editable = (columns) => columns.filter((each) => each.getColDef().editable).map((each) => each.getColId());
  const shownFields = () => editable(grid().getAllDisplayedColumns());
  // Per grid, so that a page opened again starts afresh.
  const states = new WeakMap();
  let requestCount = 0;

  function state() {
    const api = grid();
    if (!states.has(api)) {
      states.set(api, { anchor: null, end: null, history: [] });
      api.addEventListener("rowDataUpdated", () => (state().history = []));
      api.addEventListener("cellValueChanged", ({ data, rowIndex, colDef: { field }, oldValue }) => {
        const value = (data[field] ?? "").trim();
        data[field] = oldValue;
        write(listIn(field, value).map((each, i) => [rowIndex + i, field, each]));
      });
    }
    return states.get(api);
  }

  const redraw = () => grid().refreshCells();

  // To the page's callback of this name. The grid's code loads after the buttons appear.
  async function send(name) {
    await window.dash_ag_grid.getApiAsync("design");
    const cells = records().flatMap((data) =>
      (data.entered ?? []).map((field) => [data.file, data.column, data.run, field, data[field]]),
    );
    dash.set_props(`design-sent-${name}`, { data: { cells, number: ++requestCount } });
  }

  // Takes [row, field, value] for each cell, and is one step to undo.
  function write(cells, undoable = true) {
    const there = cells.filter(([row, field]) => record(row) && field);
    if (!there.length) return;
    if (undoable) state().history.push(there.map(([row, field]) => [row, field, record(row)[field]]));
    for (const [row, field, value] of there) {
      const data = record(row);
      data[field] = value;
      data.entered = [...new Set(data.entered).add(field)];
      data.guessed = data.guessed.filter((name) => name !== field);
    }
    redraw();
    dash.shell.dismiss();
    send("entry");
  }

  function selection() {
    const { anchor, end } = state();
    if (!anchor) return { rows: [], fields: [] };
    const fields = shownFields();
    return { rows: span(anchor.row, end.row), fields: span(anchor.column, end.column).map((i) => fields[i]) };
  }

  function eachSelected(value) {
    const { rows, fields } = selection();
    return rows.flatMap((row, i) => fields.map((field, j) => [row, field, value(field, rows, i, j)]));
  }

  function select(element, extend) {
    const cell = element.closest?.("#design .ag-cell");
    if (!cell) return;
    const column = shownFields().indexOf(cell.getAttribute("col-id"));
    const end = { row: Number(cell.closest("[row-index]").getAttribute("row-index")), column };
    if (column < 0 && extend) return;
    Object.assign(state(), { end, anchor: column < 0 ? null : (extend && state().anchor) || end });
    redraw();
  }

  // Each replicate's rows, under names that their twins in the other replicates share.
  function rowsByReplicate() {
    const replicates = new Map();
    records().forEach((data, row) => {
      const key = JSON.stringify([data.condition, data.replicate, data.technical_replicate]);
      const rows = replicates.get(key) ?? replicates.set(key, new Map()).get(key);
      let repeat = 0;
      while (rows.has(`${data.channel} ${repeat}`)) repeat++;
      rows.set(`${data.channel} ${repeat}`, row);
    });
    return [...replicates.values()];
  }

  // The one temperature that other rows have and these lack, if there is just one.
  function lackingTemperature(rows) {
    const lacking = new Set(records().map((data) => data.temperature).filter(Number));
    for (const row of rows) lacking.delete(record(row).temperature);
    return lacking.size === 1 ? [...lacking][0] : "";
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
    // By channel. Without channels it goes by order, so only into replicates of the same length.
    repeat() {
      const replicates = rowsByReplicate();
      const field = records().some((data) => data.dose) ? "dose" : "temperature";
      const step = (row) => record(row)[field];
      const model = replicates.find((rows) => [...rows.values()].some(step));
      if (!model) return dash.shell.notify("Enter one replicate’s temperatures or doses first.");
      const hasChannels = [...model.values()].some((row) => record(row).channel);
      const hasTwin = (rows, name, row) => model.has(name) && (hasChannels ? record(row).channel : rows.size === model.size);
      const all = replicates.filter((rows) => rows !== model).flatMap((rows) => [...rows].map((each) => [rows, ...each]));
      write(all.filter((each) => hasTwin(...each)).map(([, name, row]) => [row, field, step(model.get(name))]));
      const rest = all.filter((each) => !hasTwin(...each) && !step(each[2])).map(([, , row]) => record(row).column);
      const names = [...new Set(rest)];
      const listed = names.slice(0, 4).join(", ") + (names.length > 4 ? " and more" : "");
      if (names.length) dash.shell.notify(`Left empty, as the first replicate has nothing like them: ${listed}.`);
    },
    // Each dose is the last one times the factor between the first two. A vehicle stays as it is.
    dilute() {
      const rows = selection().rows.filter((row) => !/^(0|[a-z].*)$/i.test(record(row).dose));
      const [first, second] = rows.slice(0, 2).map((row) => /^([\d.,]+(?:e[+-]?\d+)?) *(.*)$/i.exec(record(row).dose));
      const [start, next] = [first, second].map((dose) => Number(dose?.[1].replace(",", ".")));
      if (rows.length < 3 || !(start * next > 0) || start === next || first[2] !== second[2]) {
        return dash.shell.notify("Enter the first two doses in one unit, then select them and the rest of the series.");
      }
      const dose = (i) => `${Number((start * (next / start) ** i).toPrecision(4))} ${first[2]}`.trim();
      write(rows.map((row, i) => [row, "dose", dose(i)]).slice(2));
    },
    // An emptied channel stays out, and still counts as a step.
    reverse() {
      const mirrored = (field, rows, i) => record(rows.at(-1 - i))[field];
      const degrees = (rows, i) => record(rows[i]).temperature && (mirrored("temperature", rows, i) || lackingTemperature(rows));
      write(eachSelected((field, rows, i) => (field === "temperature" ? degrees(rows, i) : mirrored(field, rows, i))));
    },
    omit() {
      const { rows } = selection();
      if (!rows.length) return dash.shell.notify("Select a cell of each sample first.");
      const mark = rows.every((row) => record(row).left_out) ? "" : LEFT_OUT;
      grid().setColumnsVisible(["left_out"], true);
      write(rows.map((row) => [row, "left_out", mark]));
    },
    more: () => grid().setColumnsVisible(editable(grid().getColumns()), true),
    clear: () => write(eachSelected(() => "")),
    undo: () => write(state().history.pop() ?? [], false),
  };

  // "37, 40, 43" is three steps, while "37,5" and "10 µM" are one each.
  function listIn(field, text) {
    if (!STEPS.includes(field)) return [text];
    const items = text.trim().replace(/[,;]$/, "").split(/\s*;\s*|\s*,\s+|(?<=[\dCM])\s+(?=[1-9]|0(?!\d))/);
    const isGrouped = /^\d{1,3}(,000){2,}/.test(text);
    return items.length === 1 && items[0].split(",").length > 2 && !isGrouped ? items[0].split(",") : items;
  }

  // A block that is smaller than the selection is repeated to fill it.
  function paste(text) {
    const block = text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/).map((line) => line.split("\t"));
    const { rows, fields } = selection();
    if (!rows.length) return;
    const isRowOfSteps = block.length === 1 && STEPS.includes(fields[0]);
    const lines = isRowOfSteps ? block[0].flatMap((cell) => listIn(fields[0], cell)).map((cell) => [cell]) : block;
    const targets = shownFields().slice(shownFields().indexOf(fields[0]));
    const last = rows[0] + Math.max(rows.length, lines.length) - 1;
    const cells = span(rows[0], last).flatMap((row, i) =>
      lines[i % lines.length].map((cell, j) => [row, targets[j], cell.trim()]),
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
  // After the grid's own events for a cell that was still being typed in.
  listen("click", ({ target }) => {
    const name = target.closest("[data-send]")?.dataset.send;
    if (name) setTimeout(() => send(name));
  });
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
    meltscopeIsLeftOut: ({ data, colDef }) => Boolean(data.left_out) && colDef.field !== "left_out",
    meltscopeIsChosen({ api, node, colDef }) {
      if (!states.has(api)) return false;
      const { rows, fields } = selection();
      return fields.includes(colDef.field) && rows[0] <= node.rowIndex && node.rowIndex <= rows.at(-1);
    },
  });

  dash.design = { chosen: () => void send("choice") };
})();
