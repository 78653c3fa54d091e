// Sends dropped or chosen files and folders to the server, in pieces and with progress.
// A page takes them if it has an element with data-upload, and data-dataset if they add to one.
// With data-project, new data sets join that project.
(() => {
  const dash = (window.dash_clientside ??= {});
  const zone = () => document.querySelector("[data-upload]");
  const PIECE_BYTES = 4_000_000;
  const MOST_FAILURES = 3; // Of one piece. While the server is out of reach, fetch itself waits.
  const CHOOSERS = {
    files: { multiple: true },
    folder: { webkitdirectory: true },
    archive: { accept: ".meltscope" },
    design: {},
  };
  let busy = false;
  let project = ""; // Of the upload under way.

  class Refusal extends Error {}

  function show(text, fraction) {
    if (!zone()) return;
    dash.set_props("upload-text", { children: text });
    dash.set_props("upload-progress", { hidden: !text, value: String(fraction ?? 0) });
  }

  async function send(method, url, body) {
    const headers = typeof body === "string" ? { "Content-Type": "application/json" } : {};
    const response = await fetch(url, { method, headers, body });
    const answer = await response.json().catch(() => ({}));
    if (response.ok) return answer;
    if (answer.error) throw new Refusal(answer.error);
    throw new Error(`The upload broke off (error ${response.status}). Drop the files again.`);
  }

  // The server says how much it has received, until it has the whole file.
  async function put(url, file, before = 0, total = file.size) {
    const key = crypto.getRandomValues(new Uint32Array(2)).join("");
    let answer = { received: 0 };
    for (let failures = 0; "received" in answer; ) {
      const offset = answer.received;
      const fraction = (before + offset) / (total || 1);
      show(`Uploading ${file.name}: ${Math.floor(100 * fraction)}%`, fraction);
      try {
        const query = new URLSearchParams({ key, offset, size: file.size, project });
        answer = await send("PUT", `${url}?${query}`, file.slice(offset, offset + PIECE_BYTES));
        failures = 0;
      } catch (error) {
        if (error instanceof Refusal || ++failures === MOST_FAILURES) throw error;
      }
    }
    return answer;
  }

  async function announce(root, dataset, chosen, replace = false) {
    const files = chosen.map(({ file, folders }) => ({ name: file.name, size: file.size, folders }));
    const answer = await send("POST", `${root}upload`, JSON.stringify({ files, dataset, replace, project }));
    if (!answer.would_replace) return answer;
    const agrees = window.confirm(`Replace the data set’s ${answer.would_replace.join(", ")}?`);
    return agrees ? announce(root, dataset, chosen, true) : { names: [] };
  }

  async function sendTables(root, existing, chosen) {
    const { dataset, names } = await announce(root, existing, chosen);
    if (!dataset) return {};
    const total = chosen.reduce((sum, { file }) => sum + file.size, 0);
    let before = 0;
    for (const [number, { file }] of chosen.entries()) {
      await put(`${root}upload/${dataset}/${encodeURIComponent(names[number])}`, file, before, total);
      before += file.size;
    }
    show("Reading the files…", 1);
    return send("POST", `${root}upload/${dataset}`);
  }

  // Each becomes a data set of its own, and one that is refused does not stop the others.
  async function sendArchives(root, chosen) {
    const refusals = [];
    for (const { file } of chosen) {
      await put(`${root}archive`, file).catch((error) => refusals.push(`${file.name}: ${error.message}`));
    }
    if (!refusals.length) return { several: true };
    const others = refusals.length < chosen.length ? " Reload the list of data sets to see the others." : "";
    throw new Refusal(refusals.join(" ") + others);
  }

  function sendAs(kind, { upload: root, dataset }, chosen) {
    if (!chosen.length) throw new Refusal("There is no file in that.");
    const { file } = chosen[0];
    if (kind === "design") return put(`${root}upload/${dataset}/design/${encodeURIComponent(file.name)}`, file);
    const areArchives = chosen.every((each) => each.file.name.toLowerCase().endsWith(".meltscope"));
    if (!areArchives) return sendTables(root, dataset, chosen);
    return chosen.length === 1 ? put(`${root}archive`, file) : sendArchives(root, chosen);
  }

  // `finding` gives { file, folders } for each file.
  async function upload(finding, kind) {
    if (busy) return dash.shell.notify("Wait until the upload has ended, then add these files.");
    const target = { ...zone().dataset };
    busy = true;
    project = target.project ?? "";
    dash.shell.dismiss();
    try {
      const chosen = (await finding).filter(({ file, folders }) => !isHidden(file, folders));
      const { dataset, analysis, several, project: imported } = await sendAs(kind, target, chosen);
      const isStillThere = zone() && ["dataset", "project"].every((name) => zone().dataset[name] === target[name]);
      if (!isStillThere) return;
      if (imported) return dash.shell.go(`${target.upload}project/${imported}`);
      if (project && (several || analysis)) return dash.shell.go(`${target.upload}project/${project}/experiments`);
      const tab = dataset === target.dataset ? "/design" : analysis ? `/run/${analysis}` : "";
      if (dataset) dash.shell.go(`${target.upload}data/${dataset}${tab}`);
      if (several) dash.shell.go(`${target.upload}data`);
    } catch (error) {
      show("");
      dash.shell.notify(error.message);
    } finally {
      busy = false;
    }
  }

  // What the system or Excel keeps in a folder, unseen by its owner.
  const isHidden = (file, folders) => folders.length && [...folders, file.name].some((name) => /^(\.|~\$)/.test(name));

  async function filesIn(entry, folders = []) {
    if (entry.isFile) return [{ file: await new Promise((...ends) => entry.file(...ends)), folders }];
    const reader = entry.createReader();
    const found = [];
    for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
      for (const child of batch) found.push(...(await filesIn(child, [...folders, entry.name])));
    }
    return found;
  }

  function dropped(item) {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : [{ file: item.getAsFile(), folders: [] }];
  }

  document.addEventListener("click", ({ target }) => {
    const kind = target.closest("[data-choose]")?.dataset.choose;
    if (!kind) return;
    const input = Object.assign(document.createElement("input"), { type: "file", ...CHOOSERS[kind] });
    const withFolders = (file) => ({ file, folders: file.webkitRelativePath.split("/").slice(0, -1) });
    input.onchange = () => upload([...input.files].map(withFolders), kind);
    input.click();
  });

  // The whole page takes a drop: a near miss would otherwise open the file in the browser.
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!zone() || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone().classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      upload(Promise.all(items.map(dropped)).then((found) => found.flat()));
    });
  }
})();
