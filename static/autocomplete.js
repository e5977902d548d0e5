// Autocomplete for any <input> or <textarea> that has data-nextword="MODEL". The editor and the widget both use it.
// data-nextword-list="ID" puts the suggestions in that element, in place of a pop-up at the cursor.
// data-nextword-reply-to="TEXT" is the message that the draft answers.
// The field fires nextword:accept (detail.saved), nextword:error (detail.message), nextword:reply, and
// nextword:converting (detail: whether an input method is at work). It listens for nextword:refresh and nextword:settle.
(() => {
  "use strict";
  const api = new URL("../api/models/", document.currentScript.src);
  const LONGEST = 50000; // code units before the cursor that are sent
  const LONGEST_REPLY_TO = 3000; // more than the server reads
  const COPIED = `direction font-family font-size font-style font-weight font-kerning font-variant font-feature-settings
    line-height letter-spacing word-spacing text-align text-indent text-transform tab-size color
    padding-top padding-right padding-bottom padding-left`.split(/\s+/);
  const ASKED = 10, SHOWN = 5; // suggestions: the spare ones fill the list as it narrows, until the next reply comes
  const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
  const REST_OF_WORD = new RegExp(`^(?:['’]?(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])*`, "u");
  const CONVERTED = new RegExp(`[${UNSPACED}\\p{sc=Hangul}]`, "u"); // what an input method makes of Latin letters
  // What takes no space before it: closing marks of any script, and all that Chinese writes between words.
  const CLOSES = /^[ \n\p{Pe}\p{Pf}\p{Terminal_Punctuation}…'/\u3001-\u303f\uff01-\uff0f-]$/u;
  const OPENS = /^(-[ \d-]|[.,/]\d|[:;][()DP-]|['’][^stdmrvlSTDMRVL\s.,;:!?])$/;
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role=button], [contenteditable=true]";
  const touch = matchMedia("(pointer: coarse)");
  const attached = new WeakSet();
  let count = 0;

  const STYLE = `
    .nextword-mirror { position: absolute; box-sizing: border-box; overflow: hidden; pointer-events: none;
      overflow-wrap: break-word; visibility: hidden; margin: 0; border: 0; z-index: 2147483646 }
    .nextword-ghost { visibility: visible; opacity: .5; pointer-events: auto; cursor: pointer }
    .nextword-popup { position: absolute; z-index: 2147483647; min-width: 8em; padding: 4px; border-radius: 8px;
      background: Canvas; color: CanvasText; border: 1px solid #8886; box-shadow: 0 4px 16px #0003;
      font: 15px/1.4 system-ui, sans-serif }
    .nextword-popup.nextword-popup:empty { display: none }
    .nextword-popup > * { padding: 5px 10px; border-radius: 5px; cursor: pointer; white-space: pre }
    .nextword-popup > :hover, .nextword-popup > [aria-selected=true] { background: #2f56c4; color: #fff }
    @media (pointer: coarse) { .nextword-popup { display: flex; min-width: 0; max-width: 96vw; overflow-x: auto } }`;
  const make = (tag, className) => Object.assign(document.createElement(tag), { className });
  if (document.adoptedStyleSheets) { // which no security policy forbids
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  } else document.head.append(Object.assign(make("style", ""), { textContent: STYLE }));

  const fold = (text) => text.toLowerCase().replaceAll("’", "'");
  const units = (text, points) => (points ? [...text.slice(-2 * points)].slice(-points).join("").length : 0);
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

  // Checked again before each request, since a page may take the attribute away or turn the field into a password's.
  const wanted = (field) => field.matches?.("textarea[data-nextword], input[data-nextword]") && field.dataset.nextword
    && field.selectionStart !== null && field.type !== "password";

  async function complete(model, query) {
    try {
      const headers = { "Content-Type": "application/json" }, body = JSON.stringify({ ...query, k: ASKED });
      const response = await fetch(new URL(`${encodeURIComponent(model)}/complete`, api), { method: "POST", headers, body });
      return await response.json();
    } catch {
      return { error: {} };
    }
  }

  // No text is sent under a widget's key until a request without any shows that it is on, nor once it has been refused.
  const verdicts = new Map(); // key → the reply that showed which
  const isOff = (reply) => ["not_found", "not_screened"].includes(reply.error?.code);
  async function suggest(model, query, stillWanted) {
    if (!model.startsWith("w_")) return complete(model, query);
    if (!verdicts.has(model)) verdicts.set(model, complete(model, { text: "" }));
    let reply = await verdicts.get(model);
    if (reply.error && !isOff(reply)) verdicts.delete(model); // not known yet
    if (reply.error || !(query.text || query.reply_to) || !stillWanted()) return reply;
    reply = await complete(model, query);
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
    const typist = Math.random().toString(36).slice(2); // by which the server drops a key that was overtaken
    let offer = null; // the latest reply, with the text that it answers
    let listed = []; // the suggestions on show
    let asked = 0, answered = 0, lastAsked = null, active = -1;
    let typed = false; // the cursor got here by typing
    let converting = false, composing = false, lastKey = null; // by an input method; by any keyboard
    let pressing = false, emptying, watching, seen = field.value;
    let addedSpace = null, tookSpace = null; // the text before the cursor, just after either happened
    let spacedMarks = ""; // that the model's language writes with a space before them
    const cursors = new Map(); // the field's recent values → where the cursor was when a suggestion changed them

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
    const fire = (name, detail) => field.dispatchEvent(new CustomEvent(`nextword:${name}`, { detail, bubbles: true }));

    // What is left of the ghost text. It stays while the keys typed agree with it, so it never flickers.
    function phrase() {
      const text = before();
      if (!offer || !typed || !collapsed() || /^[^\n]/.test(after()) || !text.trim() || !text.startsWith(offer.text)) return "";
      const since = text.slice(offer.text.length);
      const whole = field.tagName === "INPUT" ? offer.phrase.split("\n")[0] : offer.phrase;
      return whole.startsWith(since) ? whole.slice(since.length) : "";
    }

    // The last reply's suggestions that still fit, each with the place where it would start.
    function fitting() {
      const text = before();
      if (!offer || !collapsed() || !(strip || document.activeElement === field)) return [];
      const placed = offer.suggestions.map((each) => ({ ...each, start: offer.text.length - units(offer.text, each.replace) }));
      if (text === offer.text) return text.trim() || strip ? placed : [];
      return placed.flatMap((each) => {
        const begun = text.slice(each.start), fits = fold(each.insert).startsWith(fold(begun)) && (each.space || begun !== each.insert);
        if (!fits || !text.startsWith(offer.text.slice(0, each.start)) || !(strip || text.trim())) return [];
        // What was typed stands, but that a small letter may get the word's own capital.
        const head = [...begun].map((typed, at) => ([...each.insert][at] === typed.toUpperCase() ? typed.toUpperCase() : typed));
        return { ...each, insert: head.join("") + each.insert.slice(begun.length) };
      });
    }

    async function ask() {
      if (converting || field.readOnly) return;
      if (!collapsed() || !wanted(field)) return dismiss();
      const text = before(), model = field.dataset.nextword, number = ++asked;
      lastAsked = text;
      const { nextwordConfidence: confidence, nextwordReplyTo: answers } = field.dataset;
      const query = { text: text.slice(-LONGEST), confidence, reply_to: answers?.slice(0, LONGEST_REPLY_TO), typist };
      const reply = await suggest(model, query, () => number === asked);
      if (number <= answered || reply.error?.code === "overtaken") return; // a later one has come, or will
      answered = number;
      offer = reply.suggestions ? { ...reply, text } : null;
      if (offer) spacedMarks = offer.spaced_marks ?? "";
      fire(offer ? "reply" : "error", reply.error);
      show();
    }

    function dismiss() {
      answered = asked;
      offer = null;
      show();
    }

    function show() {
      const fresh = fitting().slice(0, SHOWN);
      clearTimeout(emptying);
      if (fresh.length || answered === asked) fill(fresh);
      else emptying = setTimeout(() => { fill([]); place(); }, 60); // a quick reply comes first, and nothing blinks
      place();
    }

    function fill(fresh) {
      if (pressing) return; // or the click would land on another word
      const chosen = listed[active]?.word;
      listed = fresh;
      list.replaceChildren(...listed.map((suggestion, at) => {
        const option = make("div", suggestion.match);
        option.id = `${list.id}-${at}`;
        option.setAttribute("role", "option");
        option.textContent = suggestion.replace || !suggestion.word.endsWith(suggestion.insert) ? suggestion.insert.trim() : suggestion.word;
        option.addEventListener("click", () => accept(suggestion));
        return option;
      }));
      field.setAttribute("aria-expanded", listed.length > 0);
      select(listed.findIndex((each) => each.word === chosen));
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
      // Tab takes the ghost text, so words that would be out of sight are left off.
      const frame = mirror.getBoundingClientRect();
      const isSeen = (part) => part.right <= frame.right + 1 && part.bottom <= frame.bottom + 1 && part.top >= frame.top - 1;
      while (ghost.textContent && ![...ghost.getClientRects()].every(isSeen)) ghost.textContent = ghost.textContent.replace(/\s*\S*$/, "");
      if (!strip) placePopup(ghost.getClientRects()[0] ?? box, box);
    }

    // Beside the cursor or the field, wherever it hides none of the page's controls. On a phone, else nowhere.
    function placePopup(cursor, box) {
      list.style.visibility = "";
      const width = list.offsetWidth, height = list.offsetHeight;
      const left = Math.max(Math.min(cursor.left, document.documentElement.clientWidth - width - 4), 0);
      const tops = [Math.min(cursor.bottom, box.bottom) + 4, cursor.top - height - 4, box.top - height - 4, box.bottom + 4];
      const bottom = window.visualViewport ? visualViewport.offsetTop + visualViewport.height : innerHeight;
      const onScreen = tops.filter((top) => top >= 0 && top + height <= bottom);
      const controls = [...document.querySelectorAll(CONTROLS)].filter((each) => !each.contains(field)).map((each) => each.getBoundingClientRect());
      const free = onScreen.find((top) => !controls.some((each) => overlap(each, { left, top, right: left + width, bottom: top + height })));
      if (free === undefined && touch.matches) list.style.visibility = "hidden";
      moveTo(list, left, free ?? onScreen[0] ?? 0);
    }

    function moveTo(element, left, top) {
      Object.assign(element.style, { left: "0", top: "0" });
      const origin = element.getBoundingClientRect();
      Object.assign(element.style, { left: `${left - origin.left}px`, top: `${top - origin.top}px` });
    }

    // execCommand is the only edit that the browser's undo knows of.
    function write(text, back = 0, ahead = 0) {
      if (composing) field.blur(); // which is how a page ends a composition
      field.focus();
      cursors.set(field.value, field.selectionStart);
      if (cursors.size > 20) cursors.delete(cursors.keys().next().value);
      field.setSelectionRange(field.selectionStart - back, field.selectionEnd + ahead);
      document.execCommand(text ? "insertText" : "delete", false, text);
    }

    function accept({ word, insert, space, start }) {
      const begun = before().slice(start);
      pressing = false;
      if (!offer || !collapsed() || field.selectionStart < start || /\S\s/.test(begun)) return show();
      // Inside a word, what follows the cursor goes only if the suggestion ends with it, or the cursor was moved there.
      const ending = insert.slice(begun.length), letters = after().match(REST_OF_WORD)[0];
      const agrees = space ? letters === ending : after().startsWith(ending);
      const rest = !begun && word.length <= insert.length ? 0 : agrees ? ending.length : space && begun && !typed ? letters.length : 0;
      const next = after()[rest] ?? "\n", spaces = space && (next === " " || /[\n\p{L}\p{N}]/u.test(next));
      const tokenised = offer.tokens === "space";
      write(insert + (spaces ? " " : ""), begun.length, rest + (spaces && next === " "));
      addedSpace = spaces && next === "\n" && !tokenised ? before() : null;
      fire("accept", { saved: Math.max([...insert].length + spaces - [...begun].length - 1, 0) });
    }

    function firstWordOf(text) {
      if (!Intl.Segmenter) return text.match(/^\s*\S*/)[0];
      const start = before().slice(-20);
      const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(start + text)];
      const word = words.find((each) => each.index + each.segment.length > start.length && each.segment.trim());
      return word ? text.slice(0, word.index + word.segment.length - start.length) : text;
    }

    function takeGhost(oneWord) {
      const text = oneWord ? firstWordOf(ghost.textContent) : ghost.textContent;
      write(text);
      addedSpace = text.endsWith(" ") && !/^[^\n]/.test(after()) ? before() : null;
      fire("accept", { saved: [...text].length - 1 });
    }

    field.addEventListener("keydown", (event) => {
      lastKey = event;
      if (converting || event.isComposing || event.keyCode === 229) return;
      if (field.value !== seen) changedByPage();
      const { key } = event, size = listed.length, modified = event.ctrlKey || event.altKey || event.metaKey;
      if (key === "Enter" && active < 0 && addedSpace === before()) write("", 1);
      if (event.shiftKey) return;
      if (key === "ArrowRight" && modified && ghost.textContent) takeGhost(true);
      else if (key === "ArrowDown" && event.altKey && size) select(0);
      else if (modified) return;
      else if ((key === "Enter" || key === "Tab") && active >= 0) accept(listed[active]);
      else if (key === "Tab" && ghost.textContent) takeGhost(false);
      else if (key === "Escape" && (size || ghost.textContent)) dismiss();
      // Where there is text to move down into, Down does that.
      else if (key === "ArrowDown" && size && (active >= 0 || /^ *$/.test(after()) || field.tagName === "INPUT")) select((active + 1) % size);
      else if (key === "ArrowRight" && active >= 0) select((active + 1) % size);
      else if ((key === "ArrowUp" || key === "ArrowLeft") && active >= 0) select(active - 1);
      else return;
      event.preventDefault();
    });

    // As on a phone: punctuation takes the place of the space that a suggestion added, and a second space is dropped.
    // The space comes back if the next key shows that the mark opens something: a dash, -5, .5, :) or a quotation.
    field.addEventListener("beforeinput", (event) => {
      const text = before(), follows = addedSpace === text, undecided = tookSpace === text;
      const key = { insertText: event.data ?? "\n", insertLineBreak: "\n" }[event.inputType];
      if (event.inputType !== "insertCompositionText") addedSpace = null;
      tookSpace = null;
      if (!key || !collapsed()) return;
      if (undecided && OPENS.test(text.at(-1) + key)) write(` ${text.at(-1)}${key}`, 1);
      else if (!follows || !closes(key, text)) return;
      else if (key !== " ") write(key, 1);
      if (follows && key.trim()) tookSpace = before();
      event.preventDefault();
    });

    function closes(key, text) {
      if (key === '"') return text.split('"').length % 2 === 0;
      return CLOSES.test(key) && !spacedMarks.includes(key);
    }

    // An input method's text cannot be stopped on its way in, so the space before it goes afterwards.
    function closeUp(data) {
      const follows = addedSpace !== null && before() === addedSpace + data;
      if (follows && CLOSES.test([...data][0] ?? "") && data.trim()) write(data, data.length + 1);
    }

    // For a page that is about to add text of its own, with its own spacing.
    field.addEventListener("nextword:settle", () => {
      if (addedSpace === before()) write("", 1);
      addedSpace = null;
    });

    // Android's keyboards compose every word, and name no key. Letters from real keys, or within Chinese, are for an
    // input method to convert.
    function isSpelling(data) {
      const onScreen = lastKey ? lastKey.key === "Unidentified" : /Android/.test(navigator.userAgent) || touch.matches;
      const around = before().slice(-20) + data + (offer?.suggestions[0]?.word ?? "");
      return onScreen && !CONVERTED.test(around);
    }
    function compose({ data }) {
      composing = true;
      if (converting || isSpelling(data ?? "")) return;
      converting = true;
      fire("converting", true);
      dismiss();
    }
    for (const type of ["compositionstart", "compositionupdate"]) field.addEventListener(type, compose);
    field.addEventListener("compositionend", ({ data }) => {
      if (converting) fire("converting", false);
      composing = converting = false;
      if (addedSpace !== null) setTimeout(closeUp, 0, data ?? ""); // after the browser's own edit
      typed = true;
      seen = field.value;
      ask();
    });

    field.addEventListener("input", (event) => {
      seen = field.value;
      if (converting) return;
      // Undo selects what a suggestion replaced, and the next key would wipe that.
      if (event.inputType === "historyUndo" && cursors.has(seen) && !collapsed()) field.setSelectionRange(cursors.get(seen), cursors.get(seen));
      typed = true;
      select(-1);
      if (lastAsked !== before() || event.inputType !== "insertCompositionText") ask();
      show();
    });

    function moved() {
      if (document.activeElement !== field || composing || (collapsed() && lastAsked === before())) return;
      typed = false;
      ask();
      show();
    }

    // A script that sets the value, as a chat does after sending, fires no event.
    function changedByPage() {
      seen = field.value;
      addedSpace = null;
      dismiss();
      lastAsked = null;
      moved();
    }
    function watch() {
      clearInterval(watching);
      watching = setInterval(() => field.value !== seen && changedByPage(), 100);
    }

    for (const target of [document, field]) target.addEventListener("selectionchange", moved);
    field.addEventListener("focus", () => { lastAsked = null; seen = field.value; watch(); moved(); });
    field.addEventListener("blur", () => { typed = false; clearInterval(watching); strip ? place() : dismiss(); });
    list.addEventListener("pointerdown", () => { pressing = true; });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => pressing && setTimeout(() => { pressing = false; show(); }, 100));
    field.addEventListener("nextword:refresh", ask);
    for (const element of [list, ghost]) element.addEventListener("mousedown", (event) => event.preventDefault());
    ghost.addEventListener("click", () => takeGhost(false));
    addEventListener("scroll", (event) => event.target !== mirror && event.target !== list && place(), true);
    addEventListener("resize", place);
    show();
    if (document.activeElement !== field) return;
    watch();
    ask();
  }

  document.addEventListener("focusin", (event) => attach(event.target)); // also fields that are added later
  document.querySelectorAll("[data-nextword]").forEach(attach);
})();
