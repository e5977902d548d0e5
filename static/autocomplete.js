// Autocomplete for any <input> or <textarea> that has data-nextword="MODEL". The editor and the widget both use it.
// data-nextword-list="ID" puts the suggestions in that element, in place of a pop-up at the cursor.
// The field fires nextword:accept (detail.saved), nextword:error (detail.message) and nextword:reply.
(() => {
  "use strict";
  const api = new URL("../api/models/", document.currentScript.src);
  const LONGEST = 50000; // code units before the cursor that are sent
  const COPIED = `direction font-family font-size font-style font-weight font-kerning font-variant font-feature-settings
    line-height letter-spacing word-spacing text-align text-indent text-transform tab-size color
    padding-top padding-right padding-bottom padding-left`.split(/\s+/);
  const REST_OF_WORD = /^(?:['’]?[[\p{L}\p{N}\p{M}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]])*/v;
  const attached = new WeakSet();
  let count = 0;

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    .nextword-mirror { position: absolute; box-sizing: border-box; overflow: hidden; pointer-events: none;
      overflow-wrap: break-word; visibility: hidden; margin: 0; border: 0; z-index: 2147483646 }
    .nextword-ghost { visibility: visible; opacity: .5; pointer-events: auto; cursor: pointer }
    .nextword-popup { position: absolute; z-index: 2147483647; min-width: 8em; padding: 4px; border-radius: 8px;
      background: Canvas; color: CanvasText; border: 1px solid #8886; box-shadow: 0 4px 16px #0003;
      font: 15px/1.4 system-ui, sans-serif }
    .nextword-popup:empty { display: none }
    .nextword-popup > * { padding: 5px 10px; border-radius: 5px; cursor: pointer; white-space: pre }
    .nextword-popup > :hover, .nextword-popup > [aria-selected=true] { background: #2f56c4; color: #fff }`);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];

  const make = (tag, className) => Object.assign(document.createElement(tag), { className });

  // Checked again before each request, since a page may take the attribute away or turn the field into a password's.
  const wanted = (field) => field.matches?.("textarea[data-nextword], input[data-nextword]") && field.dataset.nextword
    && field.selectionStart !== null && field.type !== "password";

  async function complete(model, text, confidence) {
    try {
      const headers = { "Content-Type": "application/json" }, body = JSON.stringify({ text, confidence });
      const response = await fetch(new URL(`${encodeURIComponent(model)}/complete`, api), { method: "POST", headers, body });
      return await response.json();
    } catch {
      return { error: {} };
    }
  }

  // No text is sent under a widget's key until a request without any shows that it is on, nor once it has been refused.
  const verdicts = new Map(); // key → the reply that showed which
  const isOff = (reply) => ["not_found", "not_screened"].includes(reply.error?.code);
  async function suggest(model, text, confidence, stillWanted) {
    if (!model.startsWith("w_")) return complete(model, text, confidence);
    if (!verdicts.has(model)) verdicts.set(model, complete(model, ""));
    let reply = await verdicts.get(model);
    if (reply.error && !isOff(reply)) verdicts.delete(model); // not known yet
    if (reply.error || !text || !stillWanted()) return reply;
    reply = await complete(model, text, confidence);
    if (isOff(reply)) verdicts.set(model, reply);
    return reply;
  }

  function attach(field) {
    if (!wanted(field) || attached.has(field)) return;
    attached.add(field);

    const strip = document.getElementById(field.dataset.nextwordList ?? "");
    const list = strip ?? make("div", "nextword-popup");
    const mirror = make("div", "nextword-mirror");
    const ghost = make("span", "nextword-ghost");
    let offer = null; // the latest reply, with the text that it answers
    let asked = 0, active = -1, composing = false, typed = false, addedSpace = null, lastAsked = null;

    list.id ||= `nextword-${++count}`;
    if (!strip) list.setAttribute("aria-label", field.labels?.[0]?.textContent || "Nextword");
    list.setAttribute("role", "listbox");
    mirror.setAttribute("aria-hidden", "true");
    (field.closest("dialog") ?? document.body).append(mirror, ...(strip ? [] : [list]));
    const roles = { role: "combobox", "aria-autocomplete": "both", "aria-controls": list.id, autocomplete: "off" };
    for (const [name, value] of Object.entries(roles)) field.setAttribute(name, value);

    const before = () => field.value.slice(0, field.selectionStart);
    const after = () => field.value.slice(field.selectionEnd);
    const collapsed = () => field.selectionStart === field.selectionEnd;
    const current = () => offer && offer.text === before() && collapsed();
    const fire = (name, detail) => field.dispatchEvent(new CustomEvent(`nextword:${name}`, { detail, bubbles: true }));

    // What is left of the ghost text. It stays while the keys typed agree with it, so it never flickers.
    function phrase() {
      const text = before();
      if (!offer || !typed || !collapsed() || /^[^\n]/.test(after()) || !text.trim()) return "";
      const whole = offer.text + offer.phrase;
      return text.startsWith(offer.text) && whole.startsWith(text) ? whole.slice(text.length) : "";
    }

    async function ask() {
      if (composing || field.readOnly) return;
      if (!collapsed() || !wanted(field)) return dismiss();
      const text = before(), model = field.dataset.nextword, number = ++asked;
      lastAsked = text;
      const reply = await suggest(model, text.slice(-LONGEST), field.dataset.nextwordConfidence, () => number === asked);
      if (number !== asked) return; // a later key has been pressed
      offer = reply.suggestions ? { ...reply, text } : null;
      fire(offer ? "reply" : "error", reply.error);
      show();
    }

    function dismiss() {
      asked++;
      offer = null;
      show();
    }

    function show() {
      const open = offer && (strip || document.activeElement === field);
      list.replaceChildren(...(open ? offer.suggestions : []).map((suggestion, at) => {
        const option = make("div", suggestion.match);
        option.id = `${list.id}-${at}`;
        option.setAttribute("role", "option");
        option.textContent = suggestion.replace || !suggestion.word.endsWith(suggestion.insert) ? suggestion.insert.trim() : suggestion.word;
        option.addEventListener("click", () => accept(at));
        return option;
      }));
      field.setAttribute("aria-expanded", list.children.length > 0);
      select(-1);
      place();
    }

    function select(at) {
      active = at;
      [...list.children].forEach((option, index) => option.setAttribute("aria-selected", index === at));
      if (at < 0) return field.removeAttribute("aria-activedescendant");
      field.setAttribute("aria-activedescendant", list.children[at].id);
      list.children[at].scrollIntoView({ block: "nearest", inline: "nearest" });
    }

    // An invisible copy of the text lies over the field. Its last span is the ghost text, and marks the cursor.
    function place() {
      ghost.textContent = document.activeElement === field ? phrase() : "";
      if (!ghost.textContent && (strip || !list.children.length)) return mirror.replaceChildren();
      const style = getComputedStyle(field), box = field.getBoundingClientRect(), line = field.tagName === "INPUT";
      for (const name of COPIED) mirror.style.setProperty(name, style.getPropertyValue(name));
      Object.assign(mirror.style, { width: `${field.clientWidth}px`, height: `${field.clientHeight}px` });
      mirror.style.whiteSpace = line ? "pre" : style.whiteSpace;
      if (line) mirror.style.lineHeight = `${field.clientHeight - parseFloat(style.paddingTop) - parseFloat(style.paddingBottom)}px`;
      moveTo(mirror, box.left + field.clientLeft, box.top + field.clientTop);
      // The break lets the ghost text wrap without taking the half-typed word along.
      mirror.replaceChildren(before(), document.createElement("wbr"), ghost, "\u200b" + after());
      mirror.scrollTo(field.scrollLeft, field.scrollTop);
      if (strip) return;
      const cursor = ghost.getClientRects()[0] ?? box;
      const left = Math.max(Math.min(cursor.left, document.documentElement.clientWidth - list.offsetWidth - 4), 0);
      const below = Math.min(cursor.bottom, box.bottom) + 4, fits = below + list.offsetHeight < innerHeight;
      moveTo(list, left, fits ? below : Math.max(cursor.top - list.offsetHeight - 4, 0));
    }

    function moveTo(element, left, top) {
      Object.assign(element.style, { left: "0", top: "0" });
      const origin = element.getBoundingClientRect();
      Object.assign(element.style, { left: `${left - origin.left}px`, top: `${top - origin.top}px` });
    }

    // execCommand is the only edit that the browser's undo knows of.
    function write(text, back = 0, ahead = 0) {
      field.focus();
      field.setSelectionRange(field.selectionStart - back, field.selectionEnd + ahead);
      document.execCommand(text ? "insertText" : "delete", false, text);
    }

    function accept(at) {
      if (!current()) return;
      const { word, replace, insert, space } = offer.suggestions[at];
      const back = replace ? [...offer.text.slice(-2 * replace)].slice(-replace).join("").length : 0;
      // Inside a word, what follows the cursor goes only if the suggestion ends with it, or the cursor was moved there.
      const ending = insert.slice(back), letters = after().match(REST_OF_WORD)[0], begun = replace > 0 || word.length > insert.length;
      const agrees = space ? letters === ending : after().startsWith(ending);
      const rest = !begun ? 0 : agrees ? ending.length : space && replace && !typed ? letters.length : 0;
      const next = after()[rest] ?? "\n", spaces = space && (next === " " || /[\n\p{L}\p{N}]/u.test(next));
      const tokenised = offer.tokens === "space";
      write(insert + (spaces ? " " : ""), back, rest + (spaces && next === " "));
      addedSpace = spaces && next === "\n" && !tokenised ? before() : null;
      fire("accept", { saved: Math.max([...insert].length + spaces - replace - 1, 0) });
    }

    function takeGhost(oneWord) {
      let text = phrase();
      if (oneWord) {
        const start = before().slice(-20);
        const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(start + text)];
        const word = words.find((each) => each.index + each.segment.length > start.length && each.segment.trim());
        if (word) text = text.slice(0, word.index + word.segment.length - start.length);
      }
      write(text);
      fire("accept", { saved: [...text].length - 1 });
    }

    field.addEventListener("keydown", (event) => {
      if (composing || event.isComposing || event.keyCode === 229) return;
      const { key } = event, size = list.children.length, modified = event.ctrlKey || event.altKey || event.metaKey;
      if (event.shiftKey) return;
      if (key === "ArrowRight" && modified && phrase()) takeGhost(true);
      else if (modified) return;
      else if ((key === "Enter" || key === "Tab") && active >= 0) accept(active);
      else if (key === "Tab" && phrase()) takeGhost(false);
      else if (key === "Escape" && (size || phrase())) dismiss();
      // After the cursor was moved into the text, Down goes on moving it.
      else if (key === "ArrowDown" && size && (typed || active >= 0 || !after())) select((active + 1) % size);
      else if (key === "ArrowRight" && active >= 0) select((active + 1) % size);
      else if ((key === "ArrowUp" || key === "ArrowLeft") && active >= 0) select(active - 1);
      else return;
      event.preventDefault();
    });

    // As on a phone: punctuation takes the place of the space that a suggestion added, and a second space is dropped.
    field.addEventListener("beforeinput", (event) => {
      const follows = addedSpace === before() && collapsed() && event.inputType === "insertText";
      addedSpace = null;
      const closesQuote = event.data === '"' && before().split('"').length % 2 === 0;
      if (!follows || !(closesQuote || /^[ .,;:!?)\]”]$/.test(event.data))) return;
      event.preventDefault();
      if (event.data !== " ") write(event.data, 1);
    });

    field.addEventListener("input", (event) => {
      if (composing || event.isComposing) return;
      typed = true;
      select(-1);
      place();
      if (lastAsked !== before() || event.inputType !== "insertCompositionText") ask();
    });
    field.addEventListener("compositionstart", () => { composing = true; dismiss(); });
    field.addEventListener("compositionend", () => { composing = false; typed = true; ask(); });

    function moved() {
      if (document.activeElement !== field || composing || (collapsed() && lastAsked === before())) return;
      typed = false;
      ask();
    }
    document.addEventListener("selectionchange", moved);
    field.addEventListener("focus", () => { lastAsked = null; moved(); });
    field.addEventListener("blur", () => { typed = false; strip ? place() : dismiss(); });
    field.addEventListener("nextword:refresh", ask);
    for (const element of [list, ghost]) element.addEventListener("mousedown", (event) => event.preventDefault());
    ghost.addEventListener("click", () => takeGhost(false));
    addEventListener("scroll", (event) => event.target !== mirror && event.target !== list && place(), true);
    addEventListener("resize", place);
    show();
    if (document.activeElement === field) ask();
  }

  document.addEventListener("focusin", (event) => attach(event.target)); // also fields that are added later
  document.querySelectorAll("[data-nextword]").forEach(attach);
})();
