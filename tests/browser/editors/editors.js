// Each function starts an editor in an element, with `html` in it, and gives the function that says what it would save.
import { createEmptyHistoryState, registerHistory } from "@lexical/history";
import { $generateHtmlFromNodes, $generateNodesFromDOM } from "@lexical/html";
import { registerRichText } from "@lexical/rich-text";
import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";
import { $getRoot, createEditor } from "lexical";
import Quill from "quill";
import "quill/dist/quill.core.css";

export function quill(element, html) {
  element.innerHTML = html;
  const editor = new Quill(element);
  return () => editor.getSemanticHTML();
}

export function tiptap(element, html) {
  const editor = new Editor({ element, extensions: [StarterKit], content: html });
  return () => editor.getHTML();
}

export function lexical(element, html) {
  const editor = createEditor({ onError: reportError });
  element.contentEditable = "true";
  editor.setRootElement(element);
  registerRichText(editor);
  registerHistory(editor, createEmptyHistoryState(), 1000);
  const parsed = new DOMParser().parseFromString(html || "<p></p>", "text/html");
  editor.update(() => $getRoot().append(...$generateNodesFromDOM(editor, parsed)));
  return () => editor.read(() => $generateHtmlFromNodes(editor));
}
