// Every request of the page passes through here, Dash's own too. One that cannot reach the server,
// or lacks the token, waits and is sent again, so that no caller has to think of it.
(() => {
  const dash = (window.dash_clientside ??= {});
  const send = window.fetch.bind(window);
  const PAUSE_MS = 1000;
  const MOST_TRIES = 3; // Of a request that fails although the server is there.
  const NO_TOKEN = 401;
  const PROXY_WITHOUT_SERVER = [502, 503, 504];
  const pageId = crypto.getRandomValues(new Uint32Array(2)).join("");
  let requestCount = 0;
  let reconnecting = null;

  const root = () => JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix;
  const attempt = (url, settings) => send(url, settings).catch(() => null);
  const ping = (query = "") => attempt(`${root()}ping${query}`, { cache: "no-store" });

  // "lost", "token", or nothing if the server itself has answered.
  function trouble(response) {
    if (!response || PROXY_WITHOUT_SERVER.includes(response.status)) return "lost";
    return response.status === NO_TOKEN ? "token" : null;
  }

  function show(kind) {
    for (const notice of document.querySelectorAll("[data-trouble]")) notice.hidden = notice.dataset.trouble !== kind;
  }

  async function reconnect(kind) {
    while (kind) {
      show(kind);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      kind = trouble(await ping());
    }
    show(null);
    reconnecting = null;
  }

  async function persist(url, settings) {
    let response = await attempt(url, settings);
    for (let tries = 1; trouble(response) && tries < MOST_TRIES; tries++) {
      await (reconnecting ??= reconnect(trouble(response)));
      response = await attempt(url, settings);
    }
    return response ?? new Response(null, { status: 503 });
  }

  async function reasonFor(response) {
    const { error } = await response.json().catch(() => ({}));
    return error ?? `The server did not carry that out (error ${response.status}). Try again, or reload the page.`;
  }

  window.fetch = async (url, settings = {}) => {
    const headers = new Headers(settings.headers);
    // Requests overtake each other. This tells the server in which order they were made.
    headers.set("Meltscope-Request", `${pageId} ${++requestCount}`);
    const response = await persist(url, { ...settings, headers });
    if (response.ok || !String(url).includes("_dash-update-component")) return response;
    dash.shell.notify(await reasonFor(response));
    // Told "nothing to update", Dash enables again what it had disabled for the callback.
    return new Response(null, { status: 204 });
  };

  document.addEventListener("submit", async (event) => {
    const form = event.target.closest("[data-trouble=token]");
    if (!form) return;
    event.preventDefault();
    const answer = await ping(`?${new URLSearchParams(new FormData(form))}`);
    form.querySelector("[role=alert]").hidden = answer?.status !== NO_TOKEN;
    form.reset();
  });

  // The code of plots and tables is loaded when first needed, and only one attempt is made.
  const brokenScript = ({ target }) => target.tagName === "SCRIPT";
  window.addEventListener("error", (event) => brokenScript(event) && dash.shell.notify("A part of the page did not load. Reload it."), true);
})();
