// Downloads: the buttons of the Export page, and the Save menu of every plot.
(() => {
  async function download(button, url, body, name) {
    button.setAttribute("aria-busy", "true");
    try {
      const headers = { "Content-Type": "application/json" };
      const response = await fetch(url, body && { method: "POST", headers, body: JSON.stringify(body) });
      if (response.status === 400 || response.status === 404) throw new Error((await response.json()).error);
      if (!response.ok) throw new Error(`The download failed (${response.status}). Reload the page and try again.`);
      const href = URL.createObjectURL(await response.blob());
      // The server names a figure, after its protein and comparison.
      name ??= decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      window.dash_clientside.shell.notify(error.message);
    } finally {
      button.removeAttribute("aria-busy");
    }
  }
  (window.dash_clientside ??= {}).files = { download };

  function saveFile(button) {
    const ids = document.querySelector("#export-ids :checked").value;
    const selection = window.dash_clientside.selection.get();
    download(button, button.dataset.download, { ids, selection }, button.dataset.name);
  }

  // One set of controls, which moves to wherever a figure is saved. The browser remembers the size.
  const size = Object.assign(document.createElement("form"), { className: "figure-size" });
  size.innerHTML = `
    <button type="button" class="button small" value="85">One column</button>
    <button type="button" class="button small" value="180">Two columns</button>
    <label>Width (mm) <input name="width" type="number" step="any" value="180" required></label>
    <label>Height (mm) <input name="height" type="number" step="any" placeholder="auto"></label>
    <label>Font (pt) <input name="font_size" type="number" step="any" value="7" required></label>`;
  const chosenSize = () => Object.fromEntries(new FormData(size));
  for (const [name, value] of Object.entries(JSON.parse(localStorage.getItem("figure-size")) ?? {})) {
    size.elements[name].value = value;
  }
  const rememberSize = () => localStorage.setItem("figure-size", JSON.stringify(chosenSize()));
  size.addEventListener("input", rememberSize);
  size.addEventListener("click", ({ target }) => {
    if (target.type !== "button") return;
    size.elements.width.value = target.value;
    rememberSize();
  });
  (window.dash_clientside ??= {}).figures = {
    showSize(id) {
      document.getElementById(id).append(size);
      return false;
    },
  };

  function openSaveMenu(menu) {
    for (const other of document.querySelectorAll(".save[open]")) if (other !== menu) other.open = false;
    menu.querySelector("div").prepend(size);
  }

  // A plot is sent as it stands, with its zoom and brushes, unless it names a fuller figure.
  async function saveFigure(button) {
    if (!size.reportValidity()) return;
    const { save: format, figure: name, effect } = button.dataset;
    const box = button.closest(".graph");
    const { data, layout } = box?.querySelector(".js-plotly-plot") ?? {};
    const file = box ? layout.meta?.file : { name, effect };
    const prefix = JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix;
    if (file) {
      const [, dataset, analysis] = location.pathname.match(/\/data\/([^/]+)\/run\/([^/]+)/);
      const order = document.querySelector("#panel-order :checked")?.value;
      const asked = { ...file, selection: window.dash_clientside.selection.get(), order, ...chosenSize() };
      await download(button, `${prefix}export/${dataset}/${analysis}/${file.name}.${format}`, asked);
    } else {
      const asked = { figure: { data, layout }, label: box.getAttribute("aria-label"), ...chosenSize() };
      await download(button, `${prefix}export/figure.${format}`, asked);
    }
    if (box) button.closest("details").open = false;
  }

  document.addEventListener("click", ({ target }) => {
    if (target.matches(".save > summary")) openSaveMenu(target.parentElement);
    const button = target.closest("[data-download], [data-save]");
    if (button && !button.hasAttribute("aria-busy")) (button.dataset.save ? saveFigure : saveFile)(button);
  });
})();
