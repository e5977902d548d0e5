// The settings page: the server, the key, and every site that is switched on.
import { check, say, storeConnection, storedConnection } from "./connection.js";
import { showConnection, showStatus, switchesOf, translatePage } from "./controls.js";
import { originOf, switchedOn, switchOn } from "./sites.js";

const { connecting, adding } = document.forms;

// An address is often pasted without its scheme, or from a page of the app.
function originFrom(typed) {
  const isLocal = /^(localhost|127\.|\[::1\])/.test(typed.trim());
  return originOf(typed.includes("://") ? typed.trim() : `${isLocal ? "http" : "https"}://${typed.trim()}`);
}

async function connect(event) {
  event.preventDefault();
  const connection = { server: originFrom(connecting.server.value), key: connecting.key.value.trim() };
  if (!connection.server) return showStatus(say("noAddress"));
  if (!connection.key.startsWith("t_")) return showStatus(say("noTypingKey"));
  const trouble = await check(connection);
  if (trouble) return showStatus(trouble);
  await storeConnection(connection);
  await showConnection();
}

async function showSites() {
  const groups = await Promise.all((await switchedOn()).map(switchesOf));
  document.getElementById("sites").replaceChildren(...(groups.length ? groups : [say("noSites")]));
}

async function add(event) {
  event.preventDefault();
  const origin = originFrom(adding.site.value);
  if (!origin) return showStatus(say("noAddress"));
  if (await switchOn(origin)) adding.reset();
  await showSites();
}

translatePage();
connecting.addEventListener("submit", connect);
adding.addEventListener("submit", add);
addEventListener("focus", showSites);
const stored = await storedConnection();
if (stored) for (const name of ["server", "key"]) connecting[name].value = stored[name];
await showSites();
await showConnection();
