// The host for a page that asks for autocomplete, with data-nextword="MODEL". The playground is such a page.
// docs/sharing.md describes the attributes and the events.
import { ancestorsOf, focusedElement, hostOf } from "./dom.js";
import { withdrawSpace } from "./events.js";
import { FocusWatcher } from "./focus.js";
import { post } from "./server.js";

const SERVER = new URL("../..", import.meta.url);
const LONGEST_REPLY_TO = 3000; // code units: more than the server reads
const KEY = /^[wt]_/; // a widget's, or a typing key

// The element with the attributes. An editor makes its own elements, so any element around it will do.
// A plain field has them itself, or its shadow host or frame has.
function markedElement(field) {
  if (field.isContentEditable) return [...ancestorsOf(field)].find((each) => each.dataset?.nextword);
  let each = field;
  while (each && !each.dataset.nextword) each = hostOf(each);
  return each;
}

// No text is sent under a key until a request without any shows that it is on, and again after it was refused.
const probes = new Map(); // key → the reply to that request

async function completeWithKey(key, query, isLatest) {
  if (!probes.has(key)) probes.set(key, post(SERVER, key, "complete", { text: "", k: query.k }));
  let reply = await probes.get(key);
  if (reply.error) probes.delete(key);
  if (reply.error || !(query.text || query.reply_to)) return reply;
  if (!isLatest()) return { error: { code: "overtaken" } };
  reply = await post(SERVER, key, "complete", query);
  if (["not_found", "not_screened"].includes(reply.error?.code)) probes.delete(key);
  return reply;
}

function complete(field, query, isLatest) {
  const { nextword: model, nextwordConfidence: confidence, nextwordReplyTo: replyTo } = markedElement(field).dataset;
  const whole = { ...query, confidence, reply_to: replyTo?.slice(0, LONGEST_REPLY_TO) };
  return KEY.test(model) ? completeWithKey(model, whole, isLatest) : post(SERVER, model, "complete", whole);
}

function listOf(field) {
  const marked = markedElement(field);
  return marked.getRootNode().getElementById(marked.dataset.nextwordList ?? "");
}

function notify(field, name, detail) {
  const target = field.ownerDocument === markedElement(field)?.ownerDocument ? field : markedElement(field) ?? field;
  target.dispatchEvent(new CustomEvent(`nextword:${name}`, { detail, bubbles: true, composed: true }));
}

// The browser's own list of earlier entries would cover ours.
function onDraft({ element }) {
  if (element.localName === "input") element.autocomplete = "off";
}

const watcher = new FocusWatcher({
  isGuarded: false,
  wants: (field) => Boolean(markedElement(field)),
  complete,
  listOf,
  notify,
  onDraft,
});

// The person may have begun to type while the modules were on their way.
if (focusedElement()) watcher.sessionOf(focusedElement())?.refresh();

// A page fires these at a field: after changing an attribute, and before adding text with spacing of its own.
const COMMANDS = { refresh: (session) => session.refresh(), settle: withdrawSpace };
for (const [name, command] of Object.entries(COMMANDS)) {
  addEventListener(`nextword:${name}`, (event) => {
    const session = watcher.sessionOf(event.composedPath()[0]);
    if (session) command(session);
  }, true);
}
