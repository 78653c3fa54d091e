// Navigation, what pages remember, and the buttons made by components.action.
(() => {
  const dash = (window.dash_clientside ??= {});
  const IDS_IN_PATH = /\/data\/([0-9a-f]{24})(?:\/run\/([0-9a-f]{24}))?/;
  const recall = (id) => JSON.parse(id ? sessionStorage.getItem(id) : null);

  dash.shell = {
    // The browser's own address is read, because pages rewrite it as the protein changes.
    address(order) {
      if (order?.url) history.pushState({}, "", order.url);
      const visit = { path: location.pathname, search: location.search, at: Date.now() };
      const [, dataset, analysis] = location.pathname.match(IDS_IN_PATH) ?? [];
      return [{ ...visit, form: recall(dataset), selection: recall(analysis), carried: order?.carried }, true];
    },
    // For as long as the browser's tab lives, under the ID of a data set or an analysis.
    remember(id, value) {
      try {
        sessionStorage.setItem(id, JSON.stringify(value));
      } catch {
        dash.shell.notify("The browser has no room to remember this choice on other pages.");
      }
    },
    recall,
    keep: (value) => dash.shell.amend({ [dash.callback_context.triggered_id]: value || null }),
    // Once the form is remembered, a reload must not go back to the options that a link asked for.
    form({ dataset, asked }, ...values) {
      const names = dash.callback_context.inputs_list.slice(1).map(({ id }) => id.replace("option-", ""));
      dash.shell.remember(dataset, Object.fromEntries(names.map((name, i) => [name, values[i]])));
      dash.shell.amend(Object.fromEntries(asked.map((name) => [name, null])));
      return dash.no_update;
    },
    // Changes the address's query in place; null removes a name.
    amend(changes) {
      const url = new URL(location);
      for (const [name, value] of Object.entries(changes)) {
        value === null ? url.searchParams.delete(name) : url.searchParams.set(name, value);
      }
      history.replaceState({}, "", url);
    },
    // The protein view's tab goes in the address; only the first tab has the curve tools.
    tab(name) {
      dash.shell.amend({ tab: name === "curves" ? null : name });
      return name !== "curves";
    },
    // The open peptide goes there too, for as long as its protein is on screen.
    peptide(opened, protein) {
      const { condition, replicate, ...part } = opened?.value.id === protein ? opened.value.node : {};
      dash.shell.amend({ peptide: Object.values(part).join(" · ") || null });
    },
    dismiss: () => dash.set_props("toast", { hidden: true }),
    go: (url, carried) => dash.set_props("go-to", { data: { url, carried, at: Date.now() } }),
    notify(message) {
      dash.set_props("toast-text", { children: message });
      dash.set_props("toast", { hidden: false });
    },
  };

  // dcc.Location would miss a change back to the address that it saw last.
  window.addEventListener("popstate", () => dash.shell.go());
  // A link in data-carries offers the next page this one's query, read before the link replaces it.
  let query;
  document.addEventListener("click", () => (query = Object.fromEntries(new URLSearchParams(location.search))), true);
  document.addEventListener("click", (event) => {
    const takenByDashLink = event.defaultPrevented && event.target.closest("a[href]");
    if (takenByDashLink) dash.shell.go(null, event.target.closest("[data-carries]") && query);
  });

  document.addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) {
      if (!target.closest(".menu > summary")) menu.open = false;
    }
    if (target.closest("#tour-end")) {
      target.closest(".tour").hidden = true;
      dash.shell.amend({ tour: 0 });
    }
    const button = target.closest("[data-store]");
    if (!button) return;
    const { store, value, confirm, ask, answer } = button.dataset;
    if (confirm && !window.confirm(confirm)) return;
    const given = ask ? window.prompt(ask, answer) : "";
    if (given === null) return;
    dash.set_props(store, { data: { value: JSON.parse(value), answer: given, at: Date.now() } });
  });
})();
