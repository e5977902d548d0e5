// The playground around the autocomplete: the side panel, the draft, generation and the count of keys saved.
(() => {
  "use strict";
  const form = document.getElementById("editor");
  if (!form) return;
  const field = form.elements.text, model = form.elements.model, panel = document.getElementById("panel");
  // The panel is sent the whole draft, so that its figures are the Score page's; of a very long one, this much.
  const LONGEST = Math.min(form.dataset.longest, 50000), AFTER = 1000;
  let timer, composing = false, shown = null, saved = 0;

  function refresh(delay = 120) {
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
    const at = field.selectionStart, start = Math.max(Math.min(at + AFTER, field.value.length) - LONGEST, 0);
    parameters.text = field.value.slice(start, start + LONGEST);
    parameters.cursor = [...field.value.slice(start, at)].length;
  });

  function waitForModel(wasWaiting) {
    if (panel.querySelector("[data-waiting]")) refresh(400);
    else if (wasWaiting) field.dispatchEvent(new Event("nextword:refresh"));
  }
  form.addEventListener("htmx:beforeRequest", () => {
    const wasWaiting = Boolean(panel.querySelector("[data-waiting]"));
    form.addEventListener("htmx:afterRequest", () => waitForModel(wasWaiting), { once: true });
  });

  field.addEventListener("input", () => { nextword.draft.save(field.value); changed(); });
  document.getElementById("measuring").addEventListener("change", () => refresh(0));
  field.addEventListener("nextword:converting", ({ detail }) => { composing = detail; shown = null; changed(); });
  for (const target of [document, field]) target.addEventListener("selectionchange", () => document.activeElement === field && changed());
  field.addEventListener("nextword:accept", ({ detail }) => { document.getElementById("saved").textContent = saved += detail.saved; });
  field.addEventListener("nextword:error", ({ detail }) => detail?.code !== "not_ready" && nextword.tell(detail?.message));

  model.addEventListener("change", () => {
    field.dataset.nextword = model.value;
    nextword.remember("model", model.value);
    history.replaceState(null, "", `?model=${encodeURIComponent(model.value)}`);
    field.dispatchEvent(new Event("nextword:refresh"));
    refresh(0);
  });

  function setReplyTo() {
    field.dataset.nextwordReplyTo = form.elements.reply_to.value;
  }
  form.elements.reply_to.addEventListener("input", setReplyTo);
  form.elements.reply_to.addEventListener("change", () => field.dispatchEvent(new Event("nextword:refresh")));
  setReplyTo();
  field.addEventListener("input", () => document.getElementById("learned").replaceChildren());

  // The slider shows each model's own default, until the person moves it.
  const slider = form.elements.confidence;
  function showConfidence() {
    const usual = panel.querySelector("[data-confidence]")?.dataset.confidence;
    if (usual && !field.dataset.nextwordConfidence) slider.value = usual;
    slider.nextElementSibling.value = `${Math.round(slider.value * 100)}%`;
  }
  slider.addEventListener("input", () => {
    field.dataset.nextwordConfidence = slider.value;
    showConfidence();
  });
  slider.addEventListener("change", () => field.dispatchEvent(new Event("nextword:refresh")));
  panel.addEventListener("htmx:afterSettle", showConfidence);
  showConfidence();

  document.getElementById("clear").addEventListener("click", () => {
    field.focus();
    field.select();
    document.execCommand("delete");
  });

  document.getElementById("generate").addEventListener("click", async (event) => {
    event.preventDefault();
    field.dispatchEvent(new Event("nextword:settle"));
    const text = field.value.slice(0, field.selectionEnd);
    const settings = [...form.querySelectorAll("#generating input")].map((input) => [input.name, input.value]);
    const reply = await nextword.post(`api/models/${model.value}/generate`, { ...Object.fromEntries(settings), text: text.slice(-LONGEST) });
    if (!reply || text !== field.value.slice(0, field.selectionEnd)) return;
    field.focus();
    field.selectionStart = field.selectionEnd;
    const runsInto = /[^\s\u2e80-\uffef]$/u.test(reply.continuation) && /^(?![\u2e80-\uffef])[\p{L}\p{N}“(]/u.test(field.value.slice(field.selectionEnd));
    if (reply.continuation) document.execCommand("insertText", false, reply.continuation + (runsInto ? " " : ""));
    document.getElementById("stopped").textContent = form.getAttribute(`data-stopped-${reply.stopped}`);
  });

  if (new URLSearchParams(location.search).has("model")) nextword.remember("model", model.value);
  field.value ||= nextword.draft.load();
  field.dataset.nextword = model.value; // a browser may have restored the choice
  field.selectionStart = field.value.length;
  if (matchMedia("(pointer: fine)").matches) field.focus();
  else field.dispatchEvent(new Event("nextword:refresh"));
  if (field.value) changed();
  addEventListener("load", () => waitForModel(false));
})();
