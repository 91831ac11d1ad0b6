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

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig.elt.id === "live") document.getElementById("offline").hidden = Boolean(detail.successful);
});

// A refresh replaces the dashboard's tables, which would lose how far each is scrolled.
let scrolled = [];
const liveTables = () => [...document.querySelectorAll("#live .scroll")];
document.addEventListener("htmx:beforeSwap", () => (scrolled = liveTables().map((table) => table.scrollLeft)));
document.addEventListener("htmx:afterSwap", () => liveTables().forEach((table, n) => (table.scrollLeft = scrolled[n] ?? 0)));
