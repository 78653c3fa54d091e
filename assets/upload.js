// Streams dropped or chosen files to the server, with progress.
(() => {
  const dash = (window.dash_clientside ??= {});
  const zone = () => document.querySelector(".drop-zone");
  let busy = false;

  function show(text, fraction) {
    if (!zone()) return;
    dash.set_props("upload-text", { children: text });
    dash.set_props("upload-progress", { hidden: !text, value: String(fraction ?? 0) });
  }

  // XMLHttpRequest, because fetch cannot report an upload's progress.
  function send(method, url, body, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open(method, url);
      request.responseType = "json";
      if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
      request.upload.onprogress = (event) => onProgress?.(event.loaded);
      request.onerror = () => reject(new Error("The upload broke off. Drop the files again."));
      request.onload = () => {
        const reason = request.response?.error ?? `The server refused the upload (${request.status}).`;
        request.status < 400 ? resolve(request.response) : reject(new Error(reason));
      };
      request.send(body);
    });
  }

  function put(url, file, before, total) {
    return send("PUT", url, file, (sent) => {
      const fraction = (before + sent) / (total || 1);
      show(`Uploading ${file.name}: ${Math.floor(100 * fraction)}%`, fraction);
    });
  }

  async function uploadTables(root, files) {
    const listed = files.map(({ name, size }) => ({ name, size }));
    const total = files.reduce((sum, file) => sum + file.size, 0);
    const { dataset } = await send("POST", `${root}upload`, JSON.stringify({ files: listed }));
    const url = `${root}upload/${dataset}`;
    try {
      let before = 0;
      for (const file of files) {
        await put(`${url}/${encodeURIComponent(file.name)}`, file, before, total);
        before += file.size;
      }
      show("Reading the files…", 1);
      return await send("POST", url);
    } catch (error) {
      await send("DELETE", url).catch(() => {});
      throw error;
    }
  }

  async function upload(files) {
    if (busy || !files.length) return;
    const root = zone().dataset.root;
    const isArchive = files.length === 1 && files[0].name.toLowerCase().endsWith(".meltscope");
    busy = true;
    dash.shell.dismiss();
    try {
      const { dataset } = await (isArchive
        ? put(`${root}archive`, files[0], 0, files[0].size)
        : uploadTables(root, files));
      if (zone()) dash.shell.go(`${root}data/${dataset}`);
    } catch (error) {
      show("");
      dash.shell.notify(error.message);
    } finally {
      busy = false;
    }
  }

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#choose-files, #import-dataset")) return;
    const settings = target.id === "choose-files" ? { multiple: true } : { accept: ".meltscope" };
    const input = Object.assign(document.createElement("input"), { type: "file", ...settings });
    input.onchange = () => upload([...input.files]);
    input.click();
  });

  // The whole first page takes a drop: a near miss would otherwise open the file in the browser.
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!zone()) return;
      event.preventDefault();
      zone().classList.toggle("over", name === "dragover");
      if (name === "drop") upload([...event.dataTransfer.files]);
    });
  }
})();
