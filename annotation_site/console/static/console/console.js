// Every page works without this file, which only adds comforts.

htmx.onLoad((part) => {
  for (const time of part.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  // Browsers offer the clipboard only over https and on this computer. Elsewhere a click selects the text.
  for (const button of part.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  await navigator.clipboard.writeText(document.getElementById(target.dataset.copy).textContent);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 2000);
});

// The server refuses a large upload without reading it, which a browser may show as a lost connection.
document.addEventListener("change", ({ target }) => {
  if (!target.dataset.limit) return;
  const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
  const limit = Number(target.dataset.limit);
  target.setCustomValidity(size > limit ? `An upload may be ${limit / 1e6} MB at most.` : "");
  target.reportValidity();
});

// The dashboard holds still while nobody looks, and while someone selects text or tabs through it.
document.addEventListener("htmx:beforeRequest", (event) => {
  const inUse = event.target.querySelector(":focus-visible") || !getSelection().isCollapsed;
  if (event.target.id === "live" && (document.hidden || inUse)) event.preventDefault();
});
