// Keeps one part of the page in step with the daemon.

export class Feed {
  latest = null; // the answer on show
  isUnanswered = false; // the question failed, and what the part holds answers an earlier one
  #parts;
  #shown = null;
  #answered = null;
  #running = null;

  // `question()` says what the part should show now, or is null while it is hidden. `ask(question)` gets the answer.
  // `drop(question)` is called in place of `show` when a new question fails.
  constructor({ question, ask, show, drop }) {
    this.#parts = { question, ask, show, drop };
  }

  // Whether what is on show answers an earlier question.
  get isOutdated() {
    return this.#shown !== this.#key();
  }

  expire() {
    this.#answered = null;
  }

  // Asks only if the question has changed or the answer has expired, and once at a time: typing cannot flood the daemon.
  update() {
    return (this.#running ??= this.#catchUp());
  }

  async #catchUp() {
    await null; // lets `update` note that this runs, before it can end
    try {
      while (this.#answered !== this.#key()) await this.#askOnce();
    } finally {
      this.#running = null;
    }
  }

  // An answer or an error is dropped if the question has changed meanwhile.
  async #askOnce() {
    const { question, ask, show, drop } = this.#parts;
    const [asked, key] = [question(), this.#key()];
    try {
      const answer = asked && (await ask(asked));
      if (key !== this.#key()) return;
      [this.latest, this.isUnanswered, this.#shown, this.#answered] = [answer, false, key, key];
      if (answer) show(answer, asked);
    } catch (error) {
      this.expire();
      if (key !== this.#key()) return;
      if (this.isOutdated) {
        [this.latest, this.isUnanswered, this.#shown] = [null, true, null];
        drop?.(asked);
      }
      throw error;
    }
  }

  #key() {
    return JSON.stringify(this.#parts.question());
  }
}
