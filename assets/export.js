// Downloads: the buttons of the Export page, and the Save menu of every plot.
(() => {
  async function download(button, url, name, body) {
    button.setAttribute("aria-busy", "true");
    try {
      const headers = { "Content-Type": "application/json" };
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      if (response.status === 400 || response.status === 404) throw new Error((await response.json()).error);
      if (!response.ok) throw new Error(`The download failed (${response.status}). Reload the page and try again.`);
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      window.dash_clientside.shell.notify(error.message);
    } finally {
      button.removeAttribute("aria-busy");
    }
  }

  function saveFile(button) {
    const ids = document.querySelector("#export-ids :checked").value;
    const selection = window.dash_clientside.selection.get();
    download(button, button.dataset.download, button.dataset.name, { ids, selection });
  }

  // Plotly keeps zoom, brushes and hidden traces in the plot's own data and layout.
  async function saveFigure(button) {
    const box = button.closest(".graph");
    const { data, layout, clientWidth: width, clientHeight: height } = box.querySelector(".js-plotly-plot");
    const protein = box.closest(".proteins-page") && new URLSearchParams(location.search).get("protein");
    const format = button.dataset.save;
    const name = `${[protein, box.getAttribute("aria-label")].filter(Boolean).join(" ")}.${format}`;
    const prefix = JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix;
    await download(button, `${prefix}export/figure.${format}`, name, { figure: { data, layout }, width, height });
    button.closest("details").open = false;
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-download], [data-save]");
    if (button && !button.hasAttribute("aria-busy")) (button.dataset.save ? saveFigure : saveFile)(button);
  });
})();
