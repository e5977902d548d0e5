// What is slow to measure and seldom changes, such as a field's style, is measured once in a while and not at each key.

const LIFE = 1000; // ms

export class Recent {
  #values = new Map();
  #since = 0;

  get(key, measure) {
    if (performance.now() - this.#since > LIFE) this.clear();
    if (!this.#values.has(key)) this.#values.set(key, measure());
    return this.#values.get(key);
  }

  clear() {
    this.#values.clear();
    this.#since = performance.now();
  }
}
