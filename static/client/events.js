// What a session does at each event of its field. It hears them on the window, before the page's own handlers.
import { actionOf, mayEdit } from "./keys.js";

const NEARBY = 20; // code units before the caret that show which script is being written

const takenKeys = new Set(); // that are down. A chat may send when Enter comes up.

function keepFromPage(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function keydown(session, event) {
  if (!event.key) return; // the browser is filling in a form
  takenKeys.delete(event.key);
  if (session.inputMethod.takes(event)) return;
  if (event.key.length === 1 && !mayEdit(event)) return; // a character, which beforeinput tells of
  session.update();
  if (session.isClosed) return;
  session.view.flush();
  const action = actionOf(event, session);
  if (action) {
    keepFromPage(event);
    takenKeys.add(event.key);
    return action();
  }
  if (event.key === "Enter") withdrawSpace(session);
  if (mayEdit(event)) session.expectEdit(event.key.length === 1 ? "historyUndo" : "key");
}

function keyup(_session, event) {
  if (takenKeys.delete(event.key)) keepFromPage(event);
}

function beforeinput(session, event) {
  session.update();
  session.expectEdit(event.inputType);
  if (event.inputType === "insertCompositionText") return;
  const key = { insertText: event.data ?? "\n", insertLineBreak: "\n" }[event.inputType];
  if (!key || !session.draft.isCollapsed) return session.spacing.forget();
  if (key === "\n") return withdrawSpace(session);
  const edit = session.spacing.forKey(session.draft.before, key);
  if (!edit) return;
  keepFromPage(event);
  session.write(edit);
}

// A page's execCommand fires an input event that passes for the browser's own.
function input(session, event, isGuarded) {
  if (!isGuarded) session.expectEdit(event.inputType ?? "");
  if (session.element.isContentEditable) session.updateSoon();
  else session.update();
}

function compose(session, { data }) {
  const { inputMethod } = session;
  const wasConverting = inputMethod.isConverting;
  inputMethod.compose(session.draft.before.slice(-NEARBY) + (data ?? "") + session.firstSuggestion);
  if (wasConverting || !inputMethod.isConverting) return;
  session.notify("converting", true);
  session.dismiss();
}

function compositionend(session, { data }) {
  if (session.inputMethod.isConverting) session.notify("converting", false);
  session.inputMethod.end();
  session.expectEdit("insertCompositionText");
  setTimeout(() => { // after the browser's own edit, and the editor's
    session.update();
    const edit = session.spacing.afterComposing(session.draft.before, data ?? "");
    if (edit && !session.inputMethod.isComposing) session.write(edit);
  });
}

export function withdrawSpace(session) {
  const edit = session.spacing.withdrawal(session.draft.before);
  if (!edit) return;
  session.write(edit);
  session.expectEdit("key");
}

export const HANDLERS = {
  keydown,
  keyup,
  beforeinput,
  input,
  compositionstart: compose,
  compositionupdate: compose,
  compositionend,
};
