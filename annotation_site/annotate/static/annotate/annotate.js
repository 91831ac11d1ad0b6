// The pages work without this file. It adds number keys, retries a save that failed,
// keeps the raw view on from one pair to the next, and moves on when a wait is over.

const SHORTCUTS_OFF = "pairjury-shortcuts-off";
const RAW_VIEW = "pairjury-raw-view";
const LONGEST_RETRY_MS = 8000;

let cursor = 0; // The scale that the next number key answers.
let retries = new Map(); // For each form that failed to save, its timer and its delay.
let unsentReport = "";
let setAside = null; // The choices on a page that was left to change the previous answer.
let waitEnds = Infinity;
let shortcutsOn = attempt(() => !localStorage.getItem(SHORTCUTS_OFF)) ?? true;
let rawView = Boolean(attempt(() => sessionStorage.getItem(RAW_VIEW)));

const scales = () => [...document.querySelectorAll(".rating #step fieldset:enabled")];
const isSaving = () => Boolean(document.querySelector(".scales[inert]"));
// Away from any control, the arrow keys scroll and Enter sends the answers.
const releaseFocus = () => document.querySelector("h1")?.focus({ preventScroll: true });
const isTyping = (element) => element.matches('textarea, input[type="number"]');
// One key cannot tell 1 from 10, so a page with a longer scale has no number keys.
const hasNumberKeys = () => shortcutsOn && !document.querySelector('#step [type="radio"][value="10"]');

// A browser that blocks cookies throws on any use of storage, and any browser on an unknown language.
function attempt(use) {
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
  retries.forEach(({ timer }) => clearTimeout(timer));
  retries = new Map();
  unsentReport = "";
  moveCursor(0);
  restoreChoices();
  showWait();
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

const stepOf = (answers) => `${answers.get("step")} ${answers.get("position")}`;

function restoreChoices() {
  const form = document.getElementById("step");
  if (!form || !setAside || stepOf(setAside.answers) !== stepOf(new FormData(form))) return;
  for (const field of form.querySelectorAll(".scales [name]")) {
    if (field.type === "radio") field.checked = field.value === setAside.answers.get(field.name);
    else field.value = setAside.answers.get(field.name);
  }
  moveCursor(setAside.cursor);
  setAside = null;
}

// The server counts the seconds, since this computer's clock may be wrong.
function showWait() {
  const opens = document.getElementById("opens");
  waitEnds = opens ? Date.now() + 1000 * opens.dataset.secondsLeft : Infinity;
  const format = { weekday: "long", day: "numeric", month: "long", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
  for (const time of document.querySelectorAll("#opens time")) {
    time.textContent = attempt(() => new Date(time.dateTime).toLocaleString(document.documentElement.lang, format)) ?? time.textContent;
  }
}

// Without cookies, only the tab's name can tell the consent page that this person has been here.
function rememberBrowser() {
  const field = document.querySelector('[type="hidden"][name="browser"]');
  if (!field || attempt(() => sessionStorage.length) !== null) return;
  const [path, browser] = window.name.split(" ");
  if (path === location.pathname) field.value = browser;
  window.name = `${location.pathname} ${field.value}`;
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
  range.addEventListener("click", releaseFocus);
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
  const index = cursor;
  const field = all[index]?.querySelector('input[type="number"]');
  field?.focus();
  field?.select();
  const radios = [...(all[index]?.querySelectorAll('[type="radio"]') ?? [])];
  const radio = radios.find((each) => each.nextElementSibling.textContent === digit);
  if (!radio) return false;
  radio.checked = true;
  releaseFocus();
  moveCursor(index + 1);
  return true;
}

document.addEventListener("keydown", (event) => {
  const form = document.querySelector(".rating #step");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (!form || modified || event.target.matches("textarea") || document.querySelector(":popover-open")) return;
  // A key held down must not run through pairs.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (!hasNumberKeys() || event.repeat || isTyping(event.target) || isSaving()) return;

  // The physical key too, since some layouts need Shift for digits.
  const number = /^[0-9]$/.exec(event.key)?.[0] ?? /^Digit([0-9])$/.exec(event.code)?.[1];
  if (number) {
    if (!answerWithKey(number)) return;
  } else if (event.key === "Backspace") moveCursor(Math.max(0, cursor - 1));
  else if (event.key === "Enter" && !event.target.closest("a, button")) form.requestSubmit();
  else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target, detail }) => {
  if (target.type === "radio" && detail > 0) releaseFocus(); // An arrow key's click has no count.
  const form = document.getElementById("step");
  if (form && target.matches('a[href$="/previous/"]')) setAside = { answers: new FormData(form), cursor };
});

// The browser would give the focus back to the button that opened the panel.
document.addEventListener("beforetoggle", ({ newState }) => newState === "closed" && releaseFocus(), true);

document.addEventListener("focusin", (event) => {
  const index = scales().indexOf(event.target.closest("fieldset"));
  if (index >= 0) moveCursor(index);
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "shortcuts") {
    shortcutsOn = target.checked;
    attempt(() => localStorage.setItem(SHORTCUTS_OFF, shortcutsOn ? "" : "yes"));
    moveCursor(cursor);
  } else if (target.id === "raw-switch") {
    rawView = target.checked;
    attempt(() => sessionStorage.setItem(RAW_VIEW, rawView ? "yes" : ""));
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

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.id === "report-form") unsentReport = detail.elt.elements.reason.value;
  else if (detail.elt.id === "sender" && unsentReport) detail.parameters["unsent-report"] = unsentReport;
});

// While answers are on their way they cannot change, so what is shown is what is stored.
document.addEventListener("htmx:beforeSend", ({ detail }) => {
  detail.elt.querySelector(".scales")?.toggleAttribute("inert", true);
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const { elt: sender, verb } = detail.requestConfig;
  // A step that was saved has been replaced by the next one.
  if (verb !== "post" || !sender.isConnected) return;
  sender.querySelector(".scales")?.toggleAttribute("inert", false);
  const form = sender.querySelector("form") ?? sender;
  const failed = document.getElementById("save-failed");
  const last = retries.get(form);
  clearTimeout(last?.timer);
  if (form.id === "report-form" && detail.successful && isOurs(detail.xhr)) {
    unsentReport = "";
    retries.delete(form);
  } else {
    if (form.id === "report-form") document.getElementById("reported").textContent = failed.textContent;
    const delay = Math.min(LONGEST_RETRY_MS, 2 * last?.delay || 1000);
    retries.set(form, { delay, timer: setTimeout(() => form.requestSubmit(), delay) });
  }
  failed.hidden = retries.size === 0;
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.id === "opens" && document.getElementById("opens")) showWait();
  if (detail.target !== document.body) return;
  // Whatever led here, reloading must show the page that is due.
  history.replaceState(null, "", location.pathname.replace(/(previous|report)\/$/, ""));
  startPage();
  scrollTo(0, 0);
  releaseFocus();
});

// One long timer would not count the time that the computer spends asleep.
setInterval(() => {
  if (Date.now() < waitEnds || !navigator.onLine) return;
  waitEnds = Infinity;
  location.reload();
}, 1000);

rememberBrowser();
startPage();
