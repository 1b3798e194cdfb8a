// The desk's keys and drafts. The server draws the HTML (markup.py) and answers each action (desk.py).

const PAUSE_MS = 350; // a save needs this long a pause after the session appeared, and after the last try to save
const PATIENCE_MS = 5000; // then an unanswered action no longer blocks the next
const WORD_MS = 1000; // keys that follow each other within this time were typed in one go
const KEYS = { Enter: "save", ArrowLeft: "back", ArrowRight: "next" };
const LETTERS = { x: "exclude", u: "undo-last" }; // each waits for Enter, since it may only be the start of a word
const desks = new WeakMap();

const stored = (key) => JSON.parse(localStorage.getItem(key));
const store = (key, value) => localStorage.setItem(key, JSON.stringify(value));

class Desk {
  saved = new Map(); // the marks last saved under each draft's key, which an undo hands back
  early = []; // keys pressed while an action is under way, which are meant for the next session
  asked = null; // the letter that waits for Enter
  digits = null; // those just typed, when, and the draft's score before them
  quietSince = 0;

  constructor(root) {
    this.root = root;
    root.onclick = (event) => this.clicked(event.target.closest("button"));
    root.onmousedown = (event) => {
      this.ask(null);
      this.digits = null;
      // A clicked control must not keep the focus, or Enter would press it again instead of confirming.
      if (!event.target.closest("button, summary")) return;
      event.preventDefault();
      this.rest();
    };
    root.oninput = ({ target }) => this.typed(target);
    document.addEventListener("keydown", this.pressed, true); // before Streamlit's own keys
  }

  update(data, send) {
    const before = this.data;
    Object.assign(this, { data, send });
    const isAnswer = this.sent && this.sent.id === data.answered;
    if (isAnswer) this.answered(data.refused);
    if (data.html !== before?.html) this.draw(before?.session);
    this.paint();
    if (isAnswer) for (const key of this.early.splice(0)) if (!data.refused) this.mark(key);
  }

  answered(refused) {
    const { kind, marks, scoring, test, draftKey, testKey } = this.sent;
    this.sent = null;
    if (test && !refused) localStorage.removeItem(testKey);
    if (kind === "save" || kind === "exclude") {
      // After a refusal the present verification is on screen, so saving again is a choice to replace it.
      const rescored = scoring !== this.data.session?.scoring;
      if (refused) return this.draft && this.keep(rescored ? this.draft.marks : marks);
      this.saved.set(draftKey, marks);
      localStorage.removeItem(draftKey);
    } else if (kind === "undo" && !refused && this.saved.has(this.draftKey) && !this.draft) {
      this.keep(this.saved.get(this.draftKey));
    }
  }

  draw(before) {
    const now = this.data.session;
    const same = now && now.number === before?.number;
    const open = this.all("details").map((fold) => fold.open);
    const staying = this.all("[data-stays][open]").map((fold) => fold.className);
    const typing = same ? this.all("textarea, input").indexOf(document.activeElement) : -1;
    this.root.innerHTML = this.data.html;
    this.ask(null);
    if (same) this.all(".chat details").forEach((fold, n) => (fold.open = open[n]));
    for (const name of staying) this.find(`.${name}`)?.setAttribute("open", "");
    if (typing >= 0) this.all("textarea, input")[typing]?.focus();
    else if (!same || document.activeElement === document.body) this.rest();
    if (!same) this.root.closest('[data-testid="stMain"]')?.scrollTo(0, 0);
    // The pause starts with the frame that shows the session.
    this.quietSince = Infinity;
    requestAnimationFrame(() => (this.quietSince = performance.now()));
  }

  paint() {
    if (!this.data.session) return;
    const { score, replies, reason } = this.marks;
    for (const button of this.all("[data-score]")) {
      const reply = button.parentElement.dataset.reply;
      button.ariaPressed = Number(button.dataset.score) === (reply ? replies[reply] : score);
    }
    const { name, answers } = this.test;
    const show = (field, text) => field && field.value !== text && (field.value = text);
    show(this.find(".reason"), reason);
    show(this.find(".as-test input"), name);
    for (const field of this.all("[data-answer]")) show(field, answers[field.dataset.answer] ?? "");
    if (this.hasAnswers) this.find(".as-test")?.setAttribute("open", "");
    this.root.classList.toggle("unsaved", Boolean(this.draft));
  }

  // With the focus on the desk itself its keys act, and the arrow and page keys scroll the conversation.
  rest() {
    this.root.focus({ preventScroll: true });
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  all(selector) {
    return [...this.root.querySelectorAll(selector)];
  }

  // Accounts can share a browser, so what is kept in it goes by the person.
  key(...parts) {
    return ["turnscore", this.data.person, ...parts].join("/");
  }

  get draftKey() {
    const { task, session } = this.data;
    return this.key(session?.second ? "opinion" : "draft", task, session?.number);
  }

  get testKey() {
    return this.key("answers", this.data.task, this.data.session?.number);
  }

  get draft() {
    return stored(this.draftKey);
  }

  // A draft holds only what the analyst changed, so the rest follows a re-score.
  get marks() {
    const { marks, given } = this.data.session;
    const changed = this.draft?.marks;
    const start = { ...marks, ...given[changed?.score ?? marks.score] };
    return { ...start, ...changed, replies: marks.replies.map((_, n) => changed?.replies?.[n] ?? start.replies[n] ?? null) };
  }

  // An analyst fills one set, session after session.
  get test() {
    return { name: stored(this.key("set")) ?? this.data.firstSet, answers: stored(this.testKey) ?? {} };
  }

  get hasAnswers() {
    return Object.values(this.test.answers).some((text) => text.trim());
  }

  get justTyped() {
    return performance.now() - this.digits?.at < WORD_MS ? this.digits : null;
  }

  get busy() {
    return this.sent && performance.now() - this.sentAt < PATIENCE_MS;
  }

  keep(marks, basedOn = this.data.session.basedOn) {
    store(this.draftKey, { marks, basedOn });
  }

  // A draft remembers the verification that it began from, so it cannot replace a later one unnoticed.
  edit(change) {
    if (!this.busy) this.keep({ ...this.draft?.marks, ...change }, this.draft?.basedOn);
    this.paint();
  }

  typed({ dataset, tagName, value }) {
    if (dataset.answer) store(this.testKey, { ...this.test.answers, [dataset.answer]: value });
    else if (tagName === "INPUT") store(this.key("set"), value);
    else this.edit({ reason: value });
  }

  clicked(button) {
    if (!button || button.disabled) return;
    const { do: kind, score, queue } = button.dataset;
    const reply = button.parentElement.dataset.reply;
    if (kind) this.act(kind, queue);
    else if (reply) this.edit({ replies: Object.assign([], this.draft?.marks.replies, { [reply]: Number(score) }) });
    else this.edit({ score: Number(score) });
  }

  act(kind, queue) {
    const { session, lastSave } = this.data;
    const saves = kind === "save" || kind === "exclude";
    if ((saves && !this.paused()) || this.busy) return;
    if (kind === "discard") {
      localStorage.removeItem(this.draftKey);
      return this.paint();
    }
    const { number, basedOn, scoring, second } = session ?? {};
    const { draftKey, testKey } = this;
    const action = { kind, queue, number, scoring, second, draftKey, testKey, id: `${Date.now()}-${Math.random()}` };
    if (kind === "add" || (saves && this.hasAnswers)) action.test = this.test;
    if (kind === "undo-last") Object.assign(action, { kind: "undo", save: lastSave });
    else if (kind === "undo") action.save = [number, basedOn];
    else if (kind === "save" && session.settled && !this.draft) action.kind = "next";
    else if (saves) Object.assign(action, { marks: this.marks, basedOn: this.draft ? this.draft.basedOn : basedOn });
    Object.assign(this, { sent: action, sentAt: performance.now(), early: [] });
    this.rest();
    this.send("action", action);
  }

  // Each try starts the pause again, so a held or hammered key saves one session and no more.
  paused() {
    const enough = performance.now() - this.quietSince >= PAUSE_MS;
    this.quietSince = Math.max(this.quietSince, performance.now());
    if (!enough) this.find('[data-do="save"]').animate({ opacity: [0.3, 1] }, PAUSE_MS);
    return enough;
  }

  ask(letter) {
    this.asked = letter;
    for (const question of this.all("[data-ask]")) question.hidden = question.dataset.ask !== LETTERS[letter?.toLowerCase()];
  }

  press(kind) {
    this.clicked(this.find(`[data-do="${kind}"]`));
  }

  pressed = (event) => {
    const action = this.actionFor(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) action();
  };

  // With none, the key is left to the browser.
  actionFor({ key, target, ctrlKey, metaKey, altKey, isComposing }) {
    if (isComposing || altKey) return;
    if (this.root.contains(target)) {
      if (key === "Enter" && (ctrlKey || metaKey)) return () => this.press(target.closest(".as-test") ? "add" : "save");
      if (target.matches("textarea, input")) return key === "Escape" && (() => this.rest());
    }
    if (ctrlKey || metaKey || target.closest("input, textarea, [role=dialog], [role=listbox]")) return;
    const { asked, early } = this;
    if (key.length === 1 && (key !== " " || asked || early.length || this.justTyped)) return () => (this.busy ? early.push(key) : this.mark(key));
    if (key === "Shift") return;
    this.ask(null);
    this.digits = null;
    if (key === "Enter" && asked) return () => this.press(LETTERS[asked.toLowerCase()]);
    if (key === "Enter" && target.closest("a, button, summary")) return;
    return KEYS[key] && (() => this.press(KEYS[key]));
  }

  // A key that means nothing here starts the reason, so that the rest of a stray word, and its Enter, is only text.
  mark(key) {
    const reason = this.find(".reason");
    const letter = key.toLowerCase();
    const digits = this.justTyped;
    const inWord = this.asked || (reason && document.activeElement === reason);
    let text = (this.asked ?? "") + key;
    this.ask(null);
    this.digits = null;
    if (!inWord) {
      if (/[012]/.test(key)) {
        const { typed, before } = digits ?? { typed: "", before: this.draft?.marks.score };
        this.clicked(this.find(`.side [data-score="${key}"]`));
        return (this.digits = { typed: typed + key, at: performance.now(), before });
      }
      if (this.find(`[data-do="${LETTERS[letter]}"]:enabled`) && !this.strayed) return this.ask(key);
      if (key === "/") return reason?.focus();
      if (key === "+" || key === "=") {
        this.find(".as-test")?.setAttribute("open", "");
        return this.find("[data-worst]")?.focus();
      }
    }
    if (!reason) return this.stray();
    // As in "14 days" or "2 weeks": a number goes on with anything but a letter, so it was no score.
    if (digits && !/\p{L}/u.test(key)) {
      text = digits.typed + text;
      this.edit({ score: digits.before });
    }
    this.edit({ reason: this.marks.reason + text });
    reason.focus();
  }

  // Where there is no reason to type into, a word that ends in U must not ask for an undo.
  stray() {
    clearTimeout(this.strayed);
    this.strayed = setTimeout(() => (this.strayed = null), PATIENCE_MS);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".desk");
  if (!desks.has(root)) desks.set(root, new Desk(root));
  const desk = desks.get(root);
  desk.update(data, setTriggerValue);
  return () => {
    document.removeEventListener("keydown", desk.pressed, true);
    desks.delete(root);
  };
}
