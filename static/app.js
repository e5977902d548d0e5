// What every page shares. Each page works without it.
const nextword = (() => {
  "use strict";
  const banner = document.getElementById("problem");
  const dialog = document.getElementById("dialog");
  const tip = document.getElementById("tip");
  const words = document.body.dataset; // translated phrases

  // Listens for an event on every element that matches the selector, also on those that come later.
  const on = (type, selector, act) => document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) act(element, event);
  });

  function tell(message = words.away) {
    if (banner.textContent.trim() === message) return;
    banner.replaceChildren(Object.assign(document.createElement("p"), { className: "problem", textContent: message }));
  }

  // Posts JSON and returns the reply. On a failure it shows the cause in the banner, and returns undefined.
  async function post(url, body) {
    try {
      const headers = { "Content-Type": "application/json" };
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      const reply = await response.json();
      return reply.error ? tell(reply.error.message) : reply;
    } catch {
      return tell();
    }
  }

  // A failure shows in the banner until the same element's next success. The answer to the earlier input is cleared.
  let failed = null;
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.xhr.status < 400 || detail.xhr.getResponseHeader("HX-Retarget")) return;
    detail.shouldSwap = false; // a proxy's own error page
    tell();
  });
  document.addEventListener("htmx:sendError", () => tell());
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    detail.elt.querySelector?.(":scope > .row > progress")?.setAttribute("hidden", "");
    if (!detail.successful) {
      document.querySelector(`${detail.elt.getAttribute("hx-target")}[data-answer]`)?.replaceChildren();
      failed = detail.elt;
    } else if (detail.elt === failed || detail.elt.matches("form")) {
      banner.replaceChildren();
    }
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "dialog-body") return;
    dialog.showModal();
    dialog.scrollTop = 0;
  });
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());

  // Each tab has its own draft, and a new tab starts from the one typed in last. Storage may be switched off or full.
  const DRAFT = "nextword-draft";
  const quietly = (act) => (...given) => { try { return act(...given); } catch { return ""; } };
  const draft = {
    save: quietly((text) => { for (const storage of [sessionStorage, localStorage]) storage.setItem(DRAFT, text); }),
    load: quietly(() => {
      const latest = localStorage.getItem(DRAFT); // null once it was erased, in any tab
      if (latest === null) {
        sessionStorage.removeItem(DRAFT);
        return "";
      }
      const own = sessionStorage.getItem(DRAFT) ?? latest;
      if (own) sessionStorage.setItem(DRAFT, own);
      return own;
    }),
    forget: quietly(() => { for (const storage of [sessionStorage, localStorage]) storage.removeItem(DRAFT); }),
  };
  const CONFIDENCE = "nextword-confidence";
  const confidence = {
    save: quietly((value) => localStorage.setItem(CONFIDENCE, value)),
    load: quietly(() => localStorage.getItem(CONFIDENCE)),
  };
  if (document.querySelector("[data-forgets-draft]")) draft.forget();

  // A choice that the server starts the next page with, until the browser closes.
  const remember = (name, value) => { document.cookie = `${name}=${encodeURIComponent(value)}; path=/; samesite=strict`; };
  on("change", "[data-remembers] select", ({ name, value }) => remember(name, value));

  // A second click, while the answer to the first is on its way, sends nothing. A page that is still here after a while
  // was stopped, and may try again.
  const RESEND_AFTER = 5000; // ms
  let sent = -Infinity;
  const isSending = () => performance.now() - sent < RESEND_AFTER;
  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.method !== "post") return;
    if (isSending()) event.preventDefault();
    else sent = performance.now();
  });
  document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    if (detail.xhr.getResponseHeader("HX-Redirect")) sent = performance.now();
  });
  on("htmx:beforeRequest", "form[data-largest]", (_form, event) => isSending() && event.preventDefault());
  addEventListener("pageshow", () => { sent = -Infinity; });

  // When a job ends, its page is drawn again. What was being typed there stays.
  let edited = [];
  // The field of the new page that has the same name as this one, in a form with the same action.
  function twinOf(field) {
    const action = field.form?.getAttribute("action");
    const forms = [...document.forms].filter((form) => form.getAttribute("action") === action);
    return forms.map((form) => form.elements[field.name]).find(Boolean);
  }
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id !== "main") return;
    const fields = [...detail.target.querySelectorAll("textarea, input")].filter((field) => field.selectionStart !== null);
    edited = fields.filter((field) => field.value !== field.defaultValue || field === document.activeElement)
      .map((field) => [field, field === document.activeElement, field.selectionStart, field.selectionEnd]);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const [field, focused, start, end] of edited.splice(0)) {
      const twin = twinOf(field);
      if (!twin) continue;
      twin.value = field.value;
      if (focused) twin.focus();
      twin.setSelectionRange(start, end);
    }
  });

  // A form that runs by itself keeps its input in the history, so that Back shows the result of what the fields hold.
  const restoring = document.querySelector("form[data-restores]");
  restoring?.addEventListener("htmx:beforeRequest", () => history.replaceState([...new FormData(restoring)], ""));
  // A change of language loads the page anew, so the input is carried over in the session's storage.
  const CARRIED = "nextword-carried";
  on("submit", "header form", quietly(() => {
    if (restoring) sessionStorage.setItem(CARRIED, JSON.stringify([...new FormData(restoring)]));
  }));
  const carried = quietly(() => {
    const stored = sessionStorage.getItem(CARRIED);
    sessionStorage.removeItem(CARRIED);
    return JSON.parse(stored);
  });
  function restore() {
    const state = carried() || history.state;
    for (const field of Array.isArray(state) ? restoring.elements : []) {
      const values = state.filter(([name]) => name === field.name).map(([, value]) => value);
      if (field.type === "checkbox") field.checked = values.includes(field.value);
      else if (values.length && field.type !== "hidden") field.value = values[0];
    }
    htmx.trigger(restoring, "restored");
  }
  addEventListener("pageshow", ({ persisted }) => {
    if (restoring && !persisted) setTimeout(restore);
  });

  const locale = document.documentElement.lang === "en" ? undefined : "zh-CN";
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(locale);
  }

  // Uploads
  on("htmx:xhr:progress", "form[data-largest]", (form, { detail }) => {
    Object.assign(form.querySelector("progress"), { hidden: false, value: detail.loaded / (detail.total || 1) });
  });
  on("htmx:beforeRequest", "form[data-largest]", (form, event) => {
    if ([...form.elements.file.files].reduce((sum, file) => sum + file.size, 0) <= form.dataset.largest) return;
    event.preventDefault();
    tell(form.dataset.tooLarge);
  });
  // data-drops-into="ID" makes an element a second place to drop the files of that element's form.
  const DROP = ".drop, [data-drops-into]";
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  on("dragover", DROP, (zone, event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  on("dragleave", DROP, (zone) => zone.classList.remove("over"));
  // The files in a dropped file or folder, named by their paths. Hidden ones stay out, as they do from a zip.
  async function filesIn(entry) {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) {
      const content = await new Promise((done, fail) => entry.file(done, fail));
      return [new File([content], entry.fullPath.slice(1))];
    }
    const reader = entry.createReader();
    const nextBatch = () => new Promise((done, fail) => reader.readEntries(done, fail));
    const files = [];
    for (let batch = await nextBatch(); batch.length; batch = await nextBatch()) {
      for (const inner of batch) files.push(...await filesIn(inner));
    }
    return files.sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  on("drop", DROP, async (zone, event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.remove("over");
    const input = (document.getElementById(zone.dataset.dropsInto) ?? zone).querySelector("input[type=file]");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry?.());
    if (entries.some((entry) => entry?.isDirectory)) {
      const gathered = new DataTransfer();
      for (const entry of entries.filter(Boolean)) for (const file of await filesIn(entry)) gathered.items.add(file);
      input.files = gathered.files;
    } else input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });

  // data-when="a=x,y b=z | c=w" shows an element if a is x or y and b is z, or if c is w.
  function showWhatApplies() {
    for (const element of document.querySelectorAll("[data-when]")) {
      const holds = (test) => {
        const [name, values] = test.split("=");
        return values.split(",").includes(element.closest("form").elements[name].value);
      };
      element.hidden = !element.dataset.when.split(" | ").some((tests) => tests.split(" ").every(holds));
    }
  }
  document.addEventListener("change", showWhatApplies);
  addEventListener("pageshow", showWhatApplies);
  showWhatApplies();

  for (const type of ["input", "compositionend"]) {
    on(type, "form", (form, event) => event.isComposing || htmx.trigger(form, "typed"));
  }

  on("click", "[data-copy]", async (button) => {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    if (document.execCommand("copy")) button.textContent = words.copied;
  });

  // Scored tokens: arrows move along a sentence, and pointing at one shows its numbers.
  const TOKEN = "form.tokens button";
  on("keydown", TOKEN, (button, event) => {
    const next = { ArrowRight: button.nextElementSibling, ArrowLeft: button.previousElementSibling }[event.key];
    if (next?.matches("button")) next.focus();
  });
  const TIP_DELAY = 80; // ms for which a token must be pointed at
  let pointed = null;
  const figure = (entry) => (entry.probability ?? entry.score).toPrecision(4);
  async function showTip(button) {
    if (pointed !== button || !button.form) return;
    const query = { ...Object.fromEntries(new FormData(button.form)), position: button.value, k: 3 };
    const reply = await post(button.form.dataset.api, query);
    if (!reply || pointed !== button || dialog.open || !button.isConnected) return;
    const expected = reply.expected.map((entry) => `${entry.word} ${figure(entry)}`).join(" · ");
    const own = `${reply.token}  ${figure(reply)}, ${words.rank} ${reply.rank ?? "—"}`;
    tip.textContent = `${own}\n${words.expected} ${expected}`;
    tip.hidden = false;
    const box = button.getBoundingClientRect();
    tip.style.left = `${scrollX + Math.max(Math.min(box.left, innerWidth - tip.offsetWidth - 24), 4)}px`;
    tip.style.top = `${scrollY + box.bottom + 6}px`;
  }
  function point(button) {
    pointed = button;
    tip.hidden = true;
    if (button) setTimeout(() => showTip(button), TIP_DELAY);
  }
  for (const type of ["mouseover", "focusin"]) {
    document.addEventListener(type, ({ target }) => point(target.closest?.(TOKEN)));
  }
  for (const type of ["click", "input"]) document.addEventListener(type, () => point(null));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && point(null));

  return { tell, post, draft, confidence, remember };
})();
