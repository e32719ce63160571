/** A failure in the node's own form: what was observed, a stable code, and the next step. */
export class Failure extends Error {
  /** @param {string} code @param {string} message @param {string} hint */
  constructor(code, message, hint) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Failure ? error : new Failure("internal", `the plugin failed: ${error}`, "try again; if it repeats, restart DSH");
  }

  toJSON() {
    return { error: this.message, code: this.code, hint: this.hint };
  }
}
