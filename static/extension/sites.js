// The sites that are switched on. A site is an origin. It is on while it is listed and the browser lets us run there.

const SCRIPT = { id: "client", js: ["content.js"], allFrames: true, runAt: "document_start" };
const IS_FIREFOX = location.protocol === "moz-extension:";

// Null for what is no web page.
export function originOf(address) {
  const url = URL.canParse(address) ? new URL(address) : null;
  return url && /^https?:$/.test(url.protocol) ? url.origin : null;
}

// Firefox's patterns have no port.
function patternOf(origin) {
  const { protocol, host, hostname } = new URL(origin);
  return `${protocol}//${IS_FIREFOX ? hostname : host}/*`;
}

const keyOf = (origin) => `site ${origin}`;

export async function stateOf(origin) {
  const listed = origin && (await chrome.storage.local.get(keyOf(origin)))[keyOf(origin)];
  const isOn = Boolean(listed) && await chrome.permissions.contains({ origins: [patternOf(origin)] });
  return { isOn, learns: isOn && listed.learns };
}

export async function switchedOn() {
  const listed = Object.keys(await chrome.storage.local.get()).filter((key) => key.startsWith(keyOf("")));
  const origins = listed.map((key) => key.slice(keyOf("").length));
  const states = await Promise.all(origins.map(stateOf));
  return origins.filter((_, at) => states[at].isOn);
}

// The browser's question may close the pop-up, so nothing here comes after it. Nor may anything be awaited before it.
export function switchOn(origin) {
  setLearning(origin, false);
  return chrome.permissions.request({ origins: [patternOf(origin)] });
}

export async function switchOff(origin) {
  await chrome.storage.local.remove(keyOf(origin));
  const isShared = (await switchedOn()).some((other) => patternOf(other) === patternOf(origin));
  if (!isShared) await chrome.permissions.remove({ origins: [patternOf(origin)] });
}

export function setLearning(origin, learns) {
  return chrome.storage.local.set({ [keyOf(origin)]: { learns } });
}

// For pages that are opened from now on, and for those that are open.
export async function applyToPages() {
  const matches = (await switchedOn()).map(patternOf);
  const [registered] = await chrome.scripting.getRegisteredContentScripts();
  if (!matches.length) await chrome.scripting.unregisterContentScripts();
  else if (registered) await chrome.scripting.updateContentScripts([{ ...SCRIPT, matches }]);
  else await chrome.scripting.registerContentScripts([{ ...SCRIPT, matches }]);

  // Most tabs have no script of ours, and refuse. One that sleeps answers only when it wakes.
  for (const { id: tabId, url } of await chrome.tabs.query({})) {
    const { isOn } = await stateOf(originOf(url));
    const target = { tabId, allFrames: true };
    const told = isOn ? chrome.scripting.executeScript({ target, files: SCRIPT.js }) : chrome.tabs.sendMessage(tabId, "changed");
    told.catch(() => {});
  }
}
