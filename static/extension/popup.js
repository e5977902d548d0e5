// The pop-up under the icon: the switches of the site that is open.
import { say } from "./connection.js";
import { showConnection, switchesOf, translatePage } from "./controls.js";
import { originOf } from "./sites.js";

translatePage();
const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
const origin = originOf(tab?.url);
document.getElementById("site").replaceChildren(origin ? await switchesOf(origin) : say("noSite"));
await showConnection();
