// The person's server and typing key. All the extension's requests are made here.
import { post } from "../client/server.js";

const ONLY_THAT_SERVER = { credentials: "omit", redirect: "error" };

export const say = (name, ...values) => chrome.i18n.getMessage(name, values);

// {server, key}, or undefined until they are given.
export async function storedConnection() {
  return (await chrome.storage.local.get("connection")).connection;
}

export function storeConnection(connection) {
  return chrome.storage.local.set({ connection });
}

export async function ask(connection, query, body) {
  if (!connection) return { error: { code: "not_connected" } };
  return post(connection.server, connection.key, query, body, ONLY_THAT_SERVER);
}

// What is wrong, in the person's language, or nothing.
export function troubleWith({ error }) {
  if (!error || error.code === "overtaken") return "";
  if (error.code === "not_connected") return say("notConnected");
  if (error.code === "not_found") return say("wrongKey");
  return error.message ?? say("away");
}

// Without any text.
export async function check(connection) {
  return troubleWith(await ask(connection, "complete", { text: "" }));
}

export function showOnIcon(trouble) {
  chrome.action.setBadgeBackgroundColor({ color: "#c0362c" });
  chrome.action.setBadgeText({ text: trouble ? "!" : "" });
  chrome.action.setTitle({ title: trouble ? `Nextword: ${trouble}` : "Nextword" });
}
