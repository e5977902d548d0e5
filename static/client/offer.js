// An offer is a reply of the server, with the `text` that it answers. Typing goes on while the next one is on its way,
// so these functions say what is left of it.
import { endsItsLine, restOfWord, unitsOfLast } from "./text.js";

const fold = (text) => text.toLowerCase().replaceAll("’", "'");

// The ghost text stays while the typed keys agree with it, so it never flickers.
export function remainingPhrase(offer, draft, takesLineBreaks) {
  if (!endsItsLine(draft) || !draft.before.trim() || !draft.before.startsWith(offer.text)) return "";
  const typed = draft.before.slice(offer.text.length);
  const phrase = takesLineBreaks ? offer.phrase : offer.phrase.split("\n")[0];
  return phrase.startsWith(typed) ? phrase.slice(typed.length) : "";
}

// Each has the `start` of the text that it would replace.
export function fittingSuggestions(offer, { before }) {
  const placed = offer.suggestions.map((each) => ({
    ...each,
    start: offer.text.length - unitsOfLast(offer.text, each.replace),
  }));
  if (before === offer.text) return placed;
  return placed
    .filter((each) => before.startsWith(offer.text.slice(0, each.start)) && goesOn(each, before.slice(each.start)))
    .map((each) => ({ ...each, insert: withTypedLetters(each.insert, before.slice(each.start)) }));
}

function goesOn({ insert, space }, typed) {
  return fold(insert).startsWith(fold(typed)) && (space || typed !== insert);
}

// What was typed stands, but a small letter may get the word's own capital.
function withTypedLetters(insert, typed) {
  const own = [...insert];
  const head = [...typed].map((letter, at) => (own[at] === letter.toUpperCase() ? own[at] : letter));
  return head.join("") + insert.slice(typed.length);
}

// The edit that takes a suggestion: `text` replaces `back` code units before the caret and `ahead` after it.
export function editFor(suggestion, draft, isTyping) {
  const typed = draft.before.slice(suggestion.start);
  const replaced = replacedAfterCaret(suggestion, typed, draft.after, isTyping);
  const next = draft.after[replaced] ?? "\n";
  const addsSpace = suggestion.space && /[ \n\p{L}\p{N}]/u.test(next);
  return {
    text: suggestion.insert + (addsSpace ? " " : ""),
    back: typed.length,
    ahead: replaced + (addsSpace && next === " " ? 1 : 0),
  };
}

// Inside a word, what follows the caret goes only if the suggestion ends with it, or the caret was moved there.
function replacedAfterCaret({ word, insert, space }, typed, after, isTyping) {
  const isNewWord = !typed && word.length <= insert.length;
  if (isNewWord) return 0;
  const ending = insert.slice(typed.length);
  const letters = restOfWord(after);
  if (space ? letters === ending : after.startsWith(ending)) return ending.length;
  return space && typed && !isTyping ? letters.length : 0;
}
