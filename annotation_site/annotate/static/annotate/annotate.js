// The pages work without this file. It adds number keys, retries a save that failed,
// and keeps the raw view on from one pair to the next.

const SHORTCUTS_OFF = "pairjury-shortcuts-off";
const RAW_VIEW = "pairjury-raw-view";
const LONGEST_RETRY_MS = 8000;

let cursor = 0; // The scale that the next number key answers.
let retry = { timer: 0, delay: 0 };
let shortcutsOn = remembered(() => !localStorage.getItem(SHORTCUTS_OFF)) ?? true;
let rawView = Boolean(remembered(() => sessionStorage.getItem(RAW_VIEW)));

const scales = () => [...document.querySelectorAll("#step fieldset:enabled")];
const isTyping = (element) => element.matches('textarea, input[type="number"]');
// One key cannot tell 1 from 10, so a page with a longer scale has no number keys.
const hasNumberKeys = () => shortcutsOn && !document.querySelector('#step [type="radio"][value="10"]');

// A browser that blocks cookies throws on any use of storage.
function remembered(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

function moveCursor(to) {
  cursor = to;
  scales().forEach((scale, index) => scale.classList.toggle("current", hasNumberKeys() && index === cursor));
}

function startPage() {
  clearTimeout(retry.timer);
  retry = { timer: 0, delay: 0 };
  moveCursor(0);
  const shortcuts = document.getElementById("shortcuts");
  if (shortcuts) {
    shortcuts.checked = shortcutsOn;
    shortcuts.parentElement.hidden = false;
  }
  const rawSwitch = document.getElementById("raw-switch");
  if (rawSwitch) rawSwitch.checked = rawView;
  document.querySelectorAll(".slider").forEach(startSlider);
  letKeyboardScroll();
}

// The slider shows no handle until it has been given a value.
function startSlider(slider) {
  const [range, number] = slider.querySelectorAll("input");
  const follow = () => {
    range.classList.toggle("untouched", number.value === "");
    range.value = number.value;
  };
  const lead = () => {
    number.value = range.value;
    follow();
  };
  number.addEventListener("input", follow);
  range.addEventListener("input", lead);
  // A first tap fires no input event in the middle of the track, or anywhere on iOS.
  range.addEventListener("pointerup", ({ offsetX }) => {
    if (number.value !== "") return;
    const share = Math.abs((document.dir === "rtl") - offsetX / range.clientWidth);
    range.value = Number(range.min) + share * (range.max - range.min);
    lead();
  });
  range.hidden = false;
  follow();
}

// Code, tables and formulas that scroll sideways must be reachable by keyboard.
function letKeyboardScroll() {
  for (const block of document.querySelectorAll(".prose, .prose :is(pre, table, .formula)")) {
    if (block.scrollWidth > block.clientWidth) block.tabIndex = 0;
  }
}

// Returns whether the key was used. A digit for a slider goes on into its number field.
function answerWithKey(digit) {
  const all = scales();
  const index = cursor % all.length;
  const field = all[index]?.querySelector('input[type="number"]');
  field?.focus();
  field?.select();
  const radios = [...(all[index]?.querySelectorAll('[type="radio"]') ?? [])];
  const radio = radios.find((each) => each.nextElementSibling.textContent === digit);
  if (!radio) return false;
  radio.checked = true;
  // Or Enter would press whichever button was used last.
  document.querySelector("h1").focus({ preventScroll: true });
  moveCursor(index + 1);
  return true;
}

document.addEventListener("keydown", (event) => {
  const form = document.querySelector(".rating #step");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (!form || modified || event.target.matches("textarea") || document.querySelector(":popover-open")) return;
  // A key held down must not run through pairs.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (!hasNumberKeys() || event.repeat || isTyping(event.target)) return;

  // The physical key too, since some layouts need Shift for digits.
  const number = /^[0-9]$/.exec(event.key)?.[0] ?? /^Digit([0-9])$/.exec(event.code)?.[1];
  if (number) {
    if (!answerWithKey(number)) return;
  } else if (event.key === "Backspace") moveCursor(Math.max(0, cursor - 1));
  else if (event.key === "Enter" && !event.target.closest("a, button")) form.requestSubmit();
  else return;
  event.preventDefault();
});

document.addEventListener("focusin", (event) => {
  const index = scales().indexOf(event.target.closest("fieldset"));
  if (index >= 0) moveCursor(index);
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "shortcuts") {
    shortcutsOn = target.checked;
    remembered(() => localStorage.setItem(SHORTCUTS_OFF, shortcutsOn ? "" : "yes"));
    moveCursor(cursor);
  } else if (target.id === "raw-switch") {
    rawView = target.checked;
    remembered(() => sessionStorage.setItem(RAW_VIEW, rawView ? "yes" : ""));
    letKeyboardScroll();
  } else if (target.type === "radio") {
    moveCursor(scales().indexOf(target.closest("fieldset")) + 1);
  }
});

// htmx stops the browser's own submit only when it sits on the form itself.
document.addEventListener("submit", (event) => {
  if (window.htmx && event.target.closest("#sender")) event.preventDefault();
});

// A network's sign-in page also answers 200. Only a reply with our header may replace the answers.
const isOurs = (xhr) => xhr.getResponseHeader("X-Pairjury") !== null;

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!isOurs(detail.xhr)) detail.shouldSwap = false;
  else if (detail.xhr.status === 404) location.reload(); // The sitting is gone; retrying cannot help.
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const sender = detail.requestConfig.elt;
  // A step that was saved has been replaced by the next one.
  if (!sender.isConnected || (sender.id !== "sender" && detail.successful)) return;
  const form = sender.querySelector("form") ?? sender;
  document.getElementById("save-failed").hidden = false;
  clearTimeout(retry.timer);
  retry.delay = Math.min(LONGEST_RETRY_MS, 2 * retry.delay || 1000);
  retry.timer = setTimeout(() => form.isConnected && form.requestSubmit(), retry.delay);
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  document.getElementById("save-failed")?.toggleAttribute("hidden", true);
  if (detail.target !== document.body) return;
  // A saved correction leads back to the sitting's own address.
  history.replaceState(null, "", location.pathname.replace(/(previous|report)\/$/, ""));
  startPage();
  scrollTo(0, 0);
  document.querySelector("h1")?.focus({ preventScroll: true });
});

startPage();
