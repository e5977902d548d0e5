// Doubtful words in the playground. Each is underlined, and a click on it shows its candidates with their arithmetic.

const PAUSE = 700; // ms without a key, after which the draft is checked
const REACH = 1500; // code units on either side of the caret that are checked
const SENTENCE = /[^\n]+?(?:[.!?]+(?=\s)|[。！？]+|$)/gm;
const WORD_AT_END = /[\p{L}'’]+$/u;
const LAYOUT = ["font", "letterSpacing", "lineHeight", "padding", "tabSize", "textIndent", "direction"];

const form = document.getElementById("editor");
const field = form.elements.text;
const underlines = document.getElementById("underlines");
const doubts = document.getElementById("doubts");
const card = document.getElementById("candidates");
const answers = new Map(); // a model and a sentence → its changes, so that only what was edited is checked again
let changes = []; // with offsets into the draft, in code units
let checked = ""; // the draft that `changes` refer to
let timer;

async function changesIn(sentence) {
  const key = `${form.elements.model.value} ${sentence}`;
  if (answers.has(key)) return answers.get(key);
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify({ text: sentence }) };
  // A check that fails is not worth a message: the suggestions will have one.
  const reply = await fetch(`api/models/${form.elements.model.value}/correct`, request)
    .then((answer) => answer.json())
    .catch(() => ({}));
  if (reply.changes) answers.set(key, reply.changes);
  return reply.changes ?? [];
}

async function check() {
  const draft = field.value;
  const caret = field.selectionStart;
  const found = [];
  for (const { 0: whole, index } of draft.matchAll(SENTENCE)) {
    if (index + whole.length < caret - REACH || index > caret + REACH || whole.length > REACH) continue;
    // A word in Latin letters at the caret may not be finished.
    const isOpen = index + whole.length === caret && /[a-z]$/i.test(whole);
    const sentence = isOpen ? whole.replace(WORD_AT_END, "") : whole;
    const offset = (points) => index + [...sentence].slice(0, points).join("").length;
    for (const change of sentence.trim() ? await changesIn(sentence) : []) {
      found.push({ ...change, start: offset(change.start), end: offset(change.end) });
    }
    if (field.value !== draft) return;
  }
  checked = draft;
  show(found);
}

function show(found) {
  changes = found;
  const pieces = [];
  let done = 0;
  for (const { start, end } of changes) {
    const mark = Object.assign(document.createElement("mark"), { textContent: checked.slice(start, end) });
    pieces.push(checked.slice(done, start), mark);
    done = end;
  }
  underlines.replaceChildren(...(changes.length ? [...pieces, `${checked.slice(done)}\n`] : []));
  doubts.hidden = !changes.length;
  doubts.lastElementChild.replaceChildren(...changes.map((change) => button(change.typed, () => open(change))));
  align();
}

// The underlines lie on an invisible copy of the text.
function align() {
  const style = getComputedStyle(field);
  for (const name of LAYOUT) underlines.style[name] = style[name];
  underlines.style.width = `${field.clientWidth}px`;
  underlines.style.height = `${field.clientHeight}px`;
  underlines.style.left = `${field.offsetLeft + field.clientLeft}px`;
  underlines.style.top = `${field.offsetTop + field.clientTop}px`;
  underlines.scrollTop = field.scrollTop;
}

function button(text, act) {
  const made = Object.assign(document.createElement("button"), { type: "button", className: "chip", textContent: text });
  made.addEventListener("click", act);
  return made;
}

const figure = (value) => (value === 1 ? "1" : value.toExponential(2));

function open(change) {
  const body = card.querySelector("tbody");
  body.replaceChildren();
  for (const { word, slip, probability, product } of change.candidates) {
    const row = body.insertRow();
    row.insertCell().append(button(word, () => replace(change, word)));
    for (const value of [slip, probability, product]) {
      Object.assign(row.insertCell(), { className: "n", textContent: figure(value) });
    }
  }
  card.querySelector("q").textContent = `…${change.following}`;
  card.hidden = false;
}

function replace({ start, end, typed }, word) {
  card.hidden = true;
  field.focus();
  if (word === typed) return;
  const caret = field.selectionStart;
  field.setSelectionRange(start, end);
  document.execCommand("insertText", false, word);
  if (caret > end) field.selectionStart = caret + word.length - typed.length;
}

// The marks before an edit stay where they are, and those after it move with their words.
function follow() {
  const draft = field.value;
  const shift = draft.length - checked.length;
  const kept = changes.flatMap((change) => {
    if (draft.startsWith(checked.slice(0, change.end + 1))) return change;
    if (!draft.endsWith(checked.slice(Math.max(change.start - 1, 0)))) return [];
    return { ...change, start: change.start + shift, end: change.end + shift };
  });
  checked = draft;
  card.hidden = true;
  if (changes.length) show(kept);
}

function checkSoon() {
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE);
}

field.addEventListener("input", (event) => {
  follow();
  clearTimeout(timer);
  if (!event.isComposing) checkSoon();
});
field.addEventListener("compositionend", checkSoon);
field.addEventListener("click", () => {
  const change = changes.find(({ start, end }) => start <= field.selectionStart && field.selectionEnd <= end);
  if (change) open(change);
  else card.hidden = true;
  checkSoon();
});
field.addEventListener("scroll", () => changes.length && align());
new ResizeObserver(() => changes.length && align()).observe(field);
form.elements.model.addEventListener("change", checkSoon);
checkSoon();
