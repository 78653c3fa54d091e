// Sends the changes of Quality's buttons one by one, and builds the page again after the last.
(() => {
  const SETTLE_MS = 400; // So that the buttons do not move between quick presses.
  let last = Promise.resolve();

  async function send({ remedy, change }) {
    const settings = { method: "POST", headers: { "Content-Type": "application/json" }, body: change };
    const response = await fetch(remedy, settings);
    if (response.ok) return null;
    const { error } = await response.json().catch(() => ({}));
    return error ?? `The server did not make that change (error ${response.status}).`;
  }

  document.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-remedy]");
    if (!button) return;
    const { shell } = window.dash_clientside;
    const buttons = button.parentElement.querySelectorAll("button");
    for (const each of buttons) each.disabled = true;
    // Each settles with the first refusal so far, if there has been one.
    const own = (last = last.then(async (earlier) => (await send(button.dataset)) ?? earlier));
    const refusal = await own;
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    if (refusal) for (const each of buttons) each.disabled = false;
    if (own !== last) return;
    last = Promise.resolve();
    if (refusal) shell.notify(refusal);
    else if (button.isConnected) shell.go();
  });
})();
