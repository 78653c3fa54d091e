// The downloads of a project. A figure takes the size that is set in its menu.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-fetch]:not([aria-busy])");
  const size = button?.parentElement.querySelector(".figure-size") ?? undefined;
  if (!button || size?.reportValidity() === false) return;
  const url = new URL(button.dataset.fetch, location);
  for (const [name, value] of new FormData(size)) url.searchParams.set(name, value);
  button.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url);
    if (response.status === 400 || response.status === 404) throw new Error((await response.json()).error);
    if (!response.ok) throw new Error(`The download failed (${response.status}). Reload the page and try again.`);
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    button.closest("details")?.removeAttribute("open");
  } catch (error) {
    window.dash_clientside.shell.notify(error.message);
  } finally {
    button.removeAttribute("aria-busy");
  }
});
