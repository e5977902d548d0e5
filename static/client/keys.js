// What each key does. A key that does nothing here is the page's.

// The action of a keydown, if it has one.
export function actionOf(event, session) {
  const { ghost, list } = session.view;
  const { key } = event;
  const size = list.suggestions.length;
  const isChoosing = list.active >= 0;
  const select = (at) => () => list.select(at);

  if (event.shiftKey) return null;
  if (event.ctrlKey || event.altKey || event.metaKey) {
    if (key === "ArrowRight" && ghost.text) return () => session.takeGhostWord();
    if (key === "ArrowDown" && event.altKey && size) return select(0);
    return null;
  }
  if (isChoosing) {
    if (key === "Enter" || key === "Tab") return () => session.pick(list.suggestions[list.active]);
    if (key === "ArrowDown" || key === "ArrowRight") return select((list.active + 1) % size);
    if (key === "ArrowUp" || key === "ArrowLeft") return select(list.active - 1);
  }
  if (key === "Tab" && ghost.text) return () => session.takeGhost();
  if (key === "Escape" && (size || ghost.text)) return () => session.dismissByKey();
  // Where there is text to move down into, Down does that.
  const isLastLine = session.field.isSingleLine || /^ *$/.test(session.draft.after);
  if (key === "ArrowDown" && size && isLastLine) return select(0);
  return null;
}

// The keys for which editors make the edit themselves, so that no beforeinput follows.
export function mayEdit({ key, ctrlKey, metaKey }) {
  return ["Enter", "Backspace", "Delete"].includes(key) || ((ctrlKey || metaKey) && /^[zy]$/i.test(key));
}
