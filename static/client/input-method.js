// Tells an input method that converts keys, which must be left alone, from a keyboard that merely composes words.
import { UNSPACED } from "./text.js";

const CONVERTED = new RegExp(`[${UNSPACED}\\p{sc=Hangul}]`, "u"); // what an input method makes of Latin letters
const TAKEN_BY_INPUT_METHOD = 229; // a keyCode

export class InputMethod {
  isComposing = false;
  isConverting = false;
  #isOnScreen = /Android/.test(navigator.userAgent) || matchMedia("(pointer: coarse)").matches;

  // Whether a keydown is the input method's. Android's keyboards compose every word, and name no key.
  takes(event) {
    this.#isOnScreen = event.key === "Unidentified";
    return this.isConverting || event.isComposing || event.keyCode === TAKEN_BY_INPUT_METHOD;
  }

  // Letters from real keys, or within Chinese, are there to be converted.
  compose(nearbyText) {
    this.isComposing = true;
    this.isConverting ||= !this.#isOnScreen || CONVERTED.test(nearbyText);
  }

  end() {
    this.isComposing = false;
    this.isConverting = false;
  }
}
