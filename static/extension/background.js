// Answers the content scripts. It checks each message's site itself, so it need not trust them.
import { ask, say, showOnIcon, storedConnection, troubleWith } from "./connection.js";
import { applyToPages, originOf, stateOf } from "./sites.js";

// A frame counts only if the page that holds it is switched on too.
async function siteOf(sender) {
  const [frame, page] = await Promise.all([sender.url, sender.tab?.url].map((url) => stateOf(originOf(url))));
  const isOn = frame.isOn && page.isOn;
  return { isOn, learns: isOn && page.learns && !sender.tab.incognito };
}

async function answer(message, sender) {
  const site = await siteOf(sender);
  if (message.type === "complete" && site.isOn) {
    const reply = await ask(await storedConnection(), "complete", message.query);
    showOnIcon(troubleWith(reply));
    return reply;
  }
  if (message.type === "learn" && site.learns) {
    const trouble = troubleWith(await ask(await storedConnection(), "learn", { text: message.text }));
    showOnIcon(trouble && say("notLearned", trouble));
  }
  return site;
}

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  answer(message, sender).then(respond);
  return true; // the answer comes later
});

let applying = Promise.resolve(); // one at a time, since a script cannot be registered twice
for (const event of [chrome.storage.onChanged, chrome.permissions.onAdded, chrome.permissions.onRemoved, chrome.runtime.onInstalled]) {
  event.addListener(() => { applying = applying.then(applyToPages).catch(console.error); });
}

chrome.runtime.onInstalled.addListener(async () => {
  if (await storedConnection()) return;
  showOnIcon(say("notConnected"));
  chrome.runtime.openOptionsPage();
});
