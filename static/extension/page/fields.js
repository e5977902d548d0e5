// Which fields the extension may read. Of a field that it may not, it looks at nothing but the attributes.
import { ancestorsOf, styleOf } from "../../client/dom.js";

// A page that names a purpose, such as cc-number, one-time-code or username, wants no prose.
const NO_PURPOSE = ["", "on", "off"];
const SECRET_PURPOSE = /password|cc-|one-time-code/;
const LONGEST_CODE = 24; // characters: a card's number with its spaces
// Many pages give no purpose, and then only the field's name or label tells.
const SECRET_NAME = new RegExp([
  "pass(?:word|wd|code|phrase|wort)|\\b(?:pwd?|pin|t?otp|2fa|mfa|cv[cv]2?|csc|iban)\\b",
  "\\b(?:card|cc) ?(?:num|no\\b|exp|holder)|(?:credit|debit|bank) ?card",
  "(?:one time|security|verification|authentication|auth|sms|recovery|backup|access) ?(?:code|key|phrase)",
  "密码|密碼|口令|验证码|驗證碼|动态码|卡号|卡號|安全码|安全碼",
].join("|"), "i");
const SECRET_INPUT_NAME = /\b(?:code|card|token|secret)\b/i; // too common in the labels of larger fields

const passwords = new WeakSet(); // "Show password" turns one into a text field
const observer = new MutationObserver(notePasswords);

function notePasswords(changes) {
  for (const { target, oldValue } of changes) if (oldValue?.toLowerCase() === "password") passwords.add(target);
}

export function watchForPasswords(root) {
  observer.observe(root, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
}

function namesOf(element) {
  const root = element.getRootNode();
  const labelledBy = (element.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => root.getElementById?.(id));
  const labels = [...(element.labels ?? []), ...labelledBy].filter(Boolean).map((label) => label.textContent);
  const attributes = ["name", "id", "placeholder", "aria-label", "title"].map((name) => element.getAttribute(name) ?? "");
  return [...attributes, ...labels].join(" ").replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[_-]/g, " ");
}

function isSecret(element) {
  notePasswords(observer.takeRecords());
  const isMasked = (styleOf(element).getPropertyValue("-webkit-text-security") || "none") !== "none";
  return passwords.has(element) || isMasked || SECRET_NAME.test(namesOf(element))
    || SECRET_PURPOSE.test(element.getAttribute("autocomplete") ?? "");
}

function isInputForProse(input) {
  const purpose = (input.getAttribute("autocomplete") ?? "").toLowerCase();
  const isShort = input.maxLength >= 0 && input.maxLength <= LONGEST_CODE;
  const hasOwnList = input.matches("[list], [role=combobox], [aria-autocomplete]");
  const isInLogin = Boolean(input.form?.querySelector("[type=password], [autocomplete*=password], [autocomplete^=cc-]"));
  return ["text", "search"].includes(input.type) && ["", "text", "search"].includes(input.inputMode)
    && NO_PURPOSE.includes(purpose) && !isShort && !hasOwnList && !isInLogin && !input.pattern
    && !SECRET_INPUT_NAME.test(namesOf(input));
}

export function isForProse(element) {
  const hasWidget = [...ancestorsOf(element)].some((each) => each.hasAttribute("data-nextword"));
  return !hasWidget && !isSecret(element) && (element.localName !== "input" || isInputForProse(element));
}
