// The playground around the autocomplete: the side panel, the draft, generation and the count of keys saved.
import "./client/widget.js";

const form = document.getElementById("editor");
const field = form.elements.text;
const model = form.elements.model;
const panel = document.getElementById("panel");
// The panel is sent the whole draft, so that its figures are the Score page's. A longer draft is cut to this length.
const LONGEST = Math.min(form.dataset.longest, 50000);
const AFTER = 1000; // code units after the caret that the cut keeps
const PAUSE = 120; // ms without a change, after which the panel is refreshed
const POLL = 400; // ms between refreshes while the model is not ready
let timer;
let composing = false;
let shown = null; // the state that the panel was last asked about
let saved = 0;

const askAgain = () => field.dispatchEvent(new Event("nextword:refresh"));

function refresh(delay = PAUSE) {
  clearTimeout(timer);
  timer = setTimeout(() => composing || htmx.trigger(form, "refresh"), delay);
}

function changed() {
  const state = [model.value, field.selectionStart, field.value].join("\0");
  if (composing || state === shown) return;
  shown = state;
  refresh();
}

form.addEventListener("htmx:configRequest", ({ detail: { elt, parameters } }) => {
  if (elt !== form) return;
  const at = field.selectionStart;
  const end = Math.min(at + AFTER, field.value.length);
  const start = Math.max(end - LONGEST, 0);
  parameters.text = field.value.slice(start, start + LONGEST);
  parameters.cursor = [...field.value.slice(start, at)].length;
});

function waitForModel(wasWaiting) {
  if (panel.querySelector("[data-waiting]")) refresh(POLL);
  else if (wasWaiting) askAgain();
}
form.addEventListener("htmx:beforeRequest", () => {
  const wasWaiting = Boolean(panel.querySelector("[data-waiting]"));
  form.addEventListener("htmx:afterRequest", () => waitForModel(wasWaiting), { once: true });
});

field.addEventListener("input", () => {
  nextword.draft.save(field.value);
  changed();
});
document.getElementById("measuring").addEventListener("change", () => refresh(0));
field.addEventListener("nextword:converting", ({ detail }) => {
  composing = detail;
  shown = null;
  changed();
});
for (const target of [document, field]) {
  target.addEventListener("selectionchange", () => document.activeElement === field && changed());
}
field.addEventListener("nextword:accept", ({ detail }) => {
  saved += detail.saved;
  document.getElementById("saved").textContent = saved;
});
field.addEventListener("nextword:error", ({ detail }) => {
  if (detail?.code !== "not_ready") nextword.tell(detail?.message);
});

model.addEventListener("change", () => {
  field.dataset.nextword = model.value;
  nextword.remember("model", model.value);
  history.replaceState(null, "", `?model=${encodeURIComponent(model.value)}`);
  askAgain();
  refresh(0);
});

function setReplyTo() {
  field.dataset.nextwordReplyTo = form.elements.reply_to.value;
}
form.elements.reply_to.addEventListener("input", setReplyTo);
form.elements.reply_to.addEventListener("change", askAgain);
setReplyTo();
field.addEventListener("input", () => document.getElementById("learned").replaceChildren());

// The slider shows each model's own default, until the person moves it.
const slider = form.elements.confidence;
function showConfidence() {
  const usual = panel.querySelector("[data-confidence]")?.dataset.confidence;
  if (usual && !field.dataset.nextwordConfidence) slider.value = usual;
  slider.nextElementSibling.value = `${Math.round(slider.value * 100)}%`;
}
function setConfidence(value) {
  slider.value = value;
  field.dataset.nextwordConfidence = value;
  showConfidence();
}
slider.addEventListener("input", () => {
  setConfidence(slider.value);
  nextword.confidence.save(slider.value);
  askAgain();
});
slider.addEventListener("focusin", askAgain); // so that the ghost text stays in sight
if (nextword.confidence.load()) setConfidence(nextword.confidence.load());
panel.addEventListener("htmx:afterSettle", showConfidence);
showConfidence();

document.getElementById("clear").addEventListener("click", () => {
  field.focus();
  field.select();
  document.execCommand("delete");
});
// Undo selects all that it brings back, and the next key would wipe it again.
field.addEventListener("input", ({ inputType }) => {
  const isAllSelected = field.selectionEnd - field.selectionStart === field.value.length;
  if (inputType === "historyUndo" && isAllSelected) field.selectionStart = field.value.length;
});

// A Tab that comes when the ghost text has just gone would put the next keys on the buttons. So the first one stays here.
let holdsTab = false;
field.addEventListener("input", () => { holdsTab = true; });
field.addEventListener("blur", () => { holdsTab = false; });
field.addEventListener("nextword:dismiss", () => { holdsTab = false; });
field.addEventListener("keydown", (event) => {
  if (event.isComposing || !["Tab", "Escape"].includes(event.key)) return;
  if (event.key === "Tab" && holdsTab && !event.shiftKey) event.preventDefault();
  holdsTab = false;
});

// A model that was made on this page is chosen once it is ready.
function chooseNewModel() {
  const { model: id, name, group: label } = document.getElementById("starting").dataset;
  if (!id || model.value === id) return;
  let group = [...model.children].find((each) => each.label === label);
  if (!group) {
    group = Object.assign(document.createElement("optgroup"), { label });
    model.prepend(group);
  }
  if (![...model.options].some((each) => each.value === id)) group.prepend(new Option(name, id));
  model.value = id;
  model.dispatchEvent(new Event("change"));
}
document.addEventListener("htmx:load", ({ target }) => target.id === "starting" && chooseNewModel());

// Whether inserted text would run into the word after it. Chinese and Japanese (U+2E80 and up) need no space.
function needsSpace(inserted, following) {
  return /[^\s\u2e80-\uffef]$/u.test(inserted) && /^(?![\u2e80-\uffef])[\p{L}\p{N}“(]/u.test(following);
}

document.getElementById("generate").addEventListener("click", async (event) => {
  event.preventDefault();
  field.dispatchEvent(new Event("nextword:settle"));
  const text = field.value.slice(0, field.selectionEnd);
  const settings = [...form.querySelectorAll("#generating input")].map((input) => [input.name, input.value]);
  const query = { ...Object.fromEntries(settings), text: text.slice(-LONGEST) };
  const reply = await nextword.post(`api/models/${model.value}/generate`, query);
  if (!reply || text !== field.value.slice(0, field.selectionEnd)) return;
  field.focus();
  field.selectionStart = field.selectionEnd;
  const space = needsSpace(reply.continuation, field.value.slice(field.selectionEnd)) ? " " : "";
  if (reply.continuation) document.execCommand("insertText", false, reply.continuation + space);
  document.getElementById("stopped").textContent = form.getAttribute(`data-stopped-${reply.stopped}`);
});

if (new URLSearchParams(location.search).has("model")) nextword.remember("model", model.value);
field.value ||= nextword.draft.load();
field.dataset.nextword = model.value; // a browser may have restored the choice
field.selectionStart = field.value.length;
if (matchMedia("(pointer: fine)").matches) field.focus();
else askAgain();
if (field.value) changed();
chooseNewModel();
addEventListener("load", () => waitForModel(false));
