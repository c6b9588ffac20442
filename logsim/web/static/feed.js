// Keeps one part of the page in step with the daemon.

export class Feed {
  latest = null; // the answer on show
  #parts;
  #shown = null;
  #answered = null;
  #running = null;

  // `question()` says what the part should show now, or is null while it is hidden. `ask(question)` gets the answer.
  constructor({ question, ask, show }) {
    this.#parts = { question, ask, show };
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
    const { question, ask, show } = this.#parts;
    const [asked, key] = [question(), this.#key()];
    try {
      const answer = asked && (await ask(asked));
      if (key !== this.#key()) return;
      [this.latest, this.#shown, this.#answered] = [answer, key, key];
      if (answer) show(answer, asked);
    } catch (error) {
      this.expire();
      if (key === this.#key()) throw error;
    }
  }

  #key() {
    return JSON.stringify(this.#parts.question());
  }
}
