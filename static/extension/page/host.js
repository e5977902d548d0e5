// The client's host on a page that knows nothing of Nextword. It has neither the key nor the server's address.
import { FocusWatcher } from "../../client/focus.js";
import { isForProse, watchForPasswords } from "./fields.js";
import { Outbox } from "./outbox.js";

const OFF = { isOn: false, learns: false };
let site = OFF;
let watcher = null;

// Null once the extension was removed or loaded again.
async function tell(message) {
  try {
    return await chrome.runtime.sendMessage(message);
  } catch {
    return null;
  }
}

const outbox = new Outbox((text) => tell({ type: "learn", text }));

const host = {
  isGuarded: true,
  wants: (element) => site.isOn && isForProse(element),
  complete: async (_element, query) => (await tell({ type: "complete", query })) ?? { error: {} },
  onDraft(field, text, inputType) {
    if (site.learns) outbox.follow(field.element, text, inputType);
  },
  onWindow(view) {
    watchForPasswords(view.document);
    outbox.listenTo(view);
  },
};

export async function catchUp() {
  site = (await tell({ type: "site" })) ?? OFF;
  if (!site.learns) outbox.clear();
  watcher ??= new FocusWatcher(host);
  watcher.startAfresh();
}

chrome.runtime.onMessage.addListener(() => { catchUp(); });
