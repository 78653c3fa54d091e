// The downloads of a project. A figure takes the size that is set in its menu.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-fetch]:not([aria-busy])");
  const size = button?.parentElement.querySelector(".figure-size") ?? undefined;
  if (!button || size?.reportValidity() === false) return;
  const url = new URL(button.dataset.fetch, location);
  for (const [name, value] of new FormData(size)) url.searchParams.set(name, value);
  await window.dash_clientside.files.download(button, url);
  button.closest("details")?.removeAttribute("open");
});
