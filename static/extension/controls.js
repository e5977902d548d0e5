// What the pop-up and the settings page share.
import { check, say, showOnIcon, storedConnection } from "./connection.js";
import { setLearning, stateOf, switchOff, switchOn } from "./sites.js";

export function translatePage() {
  document.documentElement.lang = say("language");
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say(element.dataset.say);
}

function checkbox(label, name) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", name });
  const row = document.createElement("label");
  row.append(box, label);
  return [row, box];
}

// The two switches of a site.
export async function switchesOf(origin) {
  const [onRow, on] = checkbox(say("completeHere"), "on");
  const [learnsRow, learns] = checkbox(say("learnHere"), "learns");
  async function show() {
    const state = await stateOf(origin);
    on.checked = state.isOn;
    learns.checked = state.learns;
    learns.disabled = !state.isOn;
  }
  on.addEventListener("change", () => (on.checked ? switchOn(origin) : switchOff(origin)).finally(show));
  learns.addEventListener("change", () => setLearning(origin, learns.checked));
  await show();
  const group = document.createElement("fieldset");
  group.append(Object.assign(document.createElement("legend"), { textContent: origin }), onRow, learnsRow);
  return group;
}

export function showStatus(trouble) {
  const status = document.getElementById("status");
  status.textContent = trouble || say("connected");
  status.className = trouble ? "trouble" : "";
}

export async function showConnection() {
  const connection = await storedConnection();
  const link = document.getElementById("learned");
  link.hidden = !connection;
  if (connection) link.href = new URL("extension#keys", connection.server);
  const trouble = await check(connection);
  showStatus(trouble);
  showOnIcon(trouble);
}
