// A screen of answers to review. A key shows its effect at once, and is sent as a numbered step.
// Every message carries all the steps that the server has not acknowledged, so none is lost when
// Streamlit drops a rerun for a later one.

const SUGGESTED = 3; // topics offered beside those that an answer has
const OFFERED_BLIND = 40; // the first by name; the search has the rest
const UNTONED = { name: "sentiment?", colour: "gray" };
const FOUND = 8; // rows of the search
const keys = (isByTopic, hasTones, isBlind) => [
  ["Enter", isBlind ? "next" : "confirm"],
  ["1–9", "remove or add a topic"],
  ["A", "find or make a topic"],
  ["0", isByTopic ? "not this topic" : "none fits"],
  ...(hasTones ? [["S", "change the sentiment (then a number, if there are several)"]] : []),
  ["X", "not an answer"],
  ["↑ ↓", "move"],
];
const PAUSE = 600; // milliseconds without a key that end a burst of typing
let lastStep = 0;

const folded = (name) => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
// The same letters but for one, in any order: two swapped, one left out or one too many.
function isSlip(typed, name) {
  const left = [...name];
  const extra = [...typed].filter((letter) => !left.includes(letter) || !left.splice(left.indexOf(letter), 1));
  return typed.length > 4 && typed[0] === name[0] && extra.length + left.length <= 1;
}

const key = (name) => element("kbd", {}, name);

class Screen {
  steps = [];
  at = 0;
  search = null;
  mutedUntil = 0;
  isToning = false; // after S, a number changes a sentiment

  constructor(parent) {
    const button = (label, shortcut, onclick, look = {}) =>
      element("button", { onclick, ...look }, label, " ", key(shortcut));
    this.status = element("span", { role: "status" });
    this.progress = element("progress", { "aria-label": "Progress" });
    this.undoButton = button("Undo", "Z", () => this.undo());
    this.allButton = button("Confirm all", "Shift+Enter", () => this.confirmAll(), { class: "main" });
    this.list = element("div", { class: "answers", role: "list" });
    const standing = element("div", { class: "standing" }, this.status, this.progress);
    this.legend = element("div", { class: "keys aside" });
    const bar = element(
      "div",
      { class: "bar" },
      element("div", { class: "tools" }, standing, this.undoButton, this.allButton),
      this.legend,
    );
    this.root = element("div", { class: "pith-cards pith-review" }, bar, this.list);
    this.root.screen = this;
    parent.append(this.root);
    const listen = (event) =>
      this.root.isConnected ? this.onKey(event) : document.removeEventListener("keydown", listen);
    document.addEventListener("keydown", listen);
  }

  update(data, setStateValue) {
    const isNew = data.screen !== this.data?.screen;
    const isMoved = isNew || data.focus.turn !== this.data.focus.turn;
    Object.assign(this, { data, setStateValue });
    lastStep = Math.max(lastStep, data.acknowledged);
    this.steps = this.steps.filter((step) => step.number > data.acknowledged);
    if (isNew) {
      this.list.replaceChildren();
      this.root.classList.toggle("blind", data.blind);
      this.allButton.firstChild.textContent = data.blind ? "Next screen" : "Confirm all";
      const entry = ([name, effect]) => element("span", {}, key(name), ` ${effect}`);
      this.legend.replaceChildren(...keys(data.topic, data.tones, data.blind).map(entry));
      // An answer's chips keep their order, so that a number always means the same topic.
      this.offered = data.answers.map(({ topics, likely }) => {
        if (data.blind) return likely.slice(0, OFFERED_BLIND);
        const others = likely.filter((id) => !topics.includes(id)).slice(0, SUGGESTED);
        return data.topic ? [data.topic, ...topics] : [...topics, ...others];
      });
    }
    if (isMoved) {
      this.isToning = false;
      this.search = null;
      this.at = Math.max(data.answers.findIndex((answer) => answer.row === data.focus.row), 0);
    }
    this.draw();
    if (isMoved) this.reveal();
  }

  // A topic is known by its id, or by its name until the server has made it.
  known(topic) {
    const named = (listed) => typeof topic === "string" && listed.name.toLowerCase() === topic.toLowerCase();
    return this.data.topics.find((listed) => listed.id === topic || named(listed))?.id ?? topic;
  }

  topic(id) {
    return typeof id === "string" ? { id, name: id, colour: "gray" } : this.data.topics.find((listed) => listed.id === id);
  }

  // As it will stand once the steps on their way have been taken.
  answer(place) {
    const answer = { ...this.data.answers[place] };
    for (const step of this.steps) {
      const at = step.rows?.indexOf(answer.row) ?? -1;
      if (at < 0) continue;
      const given = (step.tones ?? []).filter(([row]) => row === answer.row);
      answer.tones = { ...answer.tones, ...Object.fromEntries(given.map(([, id, tone]) => [id, tone])) };
      if (step.kind === "tone") continue;
      const others = answer.topics.filter((id) => id !== this.known(step.topic));
      const topics = { code: step.topics?.[at], tag: [...others, step.topic], untag: others };
      answer.topics = (topics[step.kind] ?? []).map((topic) => this.known(topic));
      answer.dismissed = step.kind === "dismiss";
      answer.done ||= !step.topic || step.topic === this.data.topic;
    }
    return answer;
  }

  get answers() {
    return this.data.answers.map((_, place) => this.answer(place));
  }

  get isWaiting() {
    return this.steps.some((step) => !step.rows);
  }

  // The revision tells the server which of another tab's codes were on show.
  send(step) {
    const { screen, revision } = this.data;
    this.steps.push({ ...step, number: ++lastStep, screen, revision });
    this.setStateValue("steps", [...this.steps]);
    this.draw();
  }

  toggle(place, topic) {
    const { row, topics } = this.answer(place);
    const has = topics.includes(topic);
    if (this.data.topic) return this.send({ kind: has ? "untag" : "tag", rows: [row], topic });
    const now = has ? topics.filter((id) => id !== topic) : [...topics, topic];
    this.send({ kind: "code", rows: [row], topics: [now] });
  }

  turnTone(place, topic) {
    const { row, tones, topics } = this.answer(place);
    if (!this.data.tones || !topics.includes(topic) || typeof topic === "string") return;
    if (!tones[topic] && !this.data.blind) return;
    // The likeliest correction comes first: praise (1) and blame (2) swap at one click.
    const first = ((this.firstTones ??= {})[`${row} ${topic}`] ??= tones[topic]);
    const order = first === 2 ? [2, 1, 3, 4] : [1, 2, 3, 4];
    const next = order[(order.indexOf(tones[topic]) + 1) % order.length];
    this.send({ kind: "tone", rows: [row], tones: [[row, topic, next]] });
  }

  startToning() {
    const { topics } = this.answer(this.at);
    if (topics.length === 1) return this.turnTone(this.at, topics[0]);
    this.isToning = !this.isToning && Boolean(this.data.tones);
    this.draw();
  }

  // With the tones on show. In a blind check nothing of Pith's is on show, so nothing is confirmed.
  confirm(answers) {
    const { topic, blind } = this.data;
    const open = answers.filter((answer) => !blind && !answer.done && (!topic || answer.topics.includes(topic)));
    if (!open.length) return;
    const rows = open.map(({ row }) => row);
    const tones = open.flatMap((answer) =>
      (topic ? [topic] : answer.topics).filter((id) => answer.tones[id]).map((id) => [answer.row, id, answer.tones[id]]),
    );
    this.send(topic ? { kind: "tag", rows, topic, tones } : { kind: "code", rows, topics: open.map((answer) => answer.topics), tones });
  }

  // To the next answer that is open, or else to the next screen.
  onward() {
    const { answers, data } = this;
    const isOpen = (answer) => !answer.done && (!data.topic || answer.topics.includes(data.topic));
    const later = answers.findIndex((answer, place) => place > this.at && isOpen(answer));
    const next = later < 0 ? answers.findIndex(isOpen) : later;
    next < 0 ? this.send({ kind: "next" }) : this.move(next);
  }

  confirmOne(place) {
    this.at = place;
    this.confirm([this.answer(place)]);
    if (this.answer(place).done || !this.data.blind) this.onward();
  }

  confirmAll() {
    if (this.isWaiting) return;
    const open = this.answers.findIndex((answer) => !answer.done);
    if (this.data.blind && open >= 0) return this.move(open);
    this.confirm(this.answers);
    this.send({ kind: "next" });
  }

  undo() {
    this.send({ kind: "undo" });
  }

  move(place) {
    this.at = Math.min(Math.max(place, 0), this.data.answers.length - 1);
    this.search = null;
    this.isToning = false;
    this.draw();
    this.reveal();
  }

  reveal() {
    const card = this.list.children[this.at];
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: "nearest" });
  }

  onKey(event) {
    const { target } = event;
    const pressed = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (target.closest("input, textarea, [role=dialog], [role=listbox]") || event.altKey) return;
    if ((event.ctrlKey || event.metaKey) && pressed !== "z") return;
    if (pressed === "Enter" && !event.shiftKey && target.closest("button, a, summary")) return;
    // What is typed before a screen has come was meant for another, and so is the rest of the word.
    const isUndoing = pressed === "z" && this.steps.every((step) => step.kind !== "next");
    const isEarly = this.isWaiting || !this.data.answers.length;
    const isMuted = (isEarly && !isUndoing) || event.timeStamp < this.mutedUntil;
    if (isMuted && pressed !== "Shift") this.mutedUntil = event.timeStamp + PAUSE;
    const rows = [this.data.answers[this.at]?.row];
    const { topic } = this.data;
    const settle = (step) => () => (this.send({ ...step, rows }), this.onward());
    const actions = {
      Enter: () => (event.shiftKey ? this.confirmAll() : this.confirmOne(this.at)),
      ArrowDown: () => this.move(this.at + 1),
      ArrowUp: () => this.move(this.at - 1),
      a: () => this.openSearch(this.at),
      0: settle(topic ? { kind: "untag", topic } : { kind: "code", topics: [[]] }),
      x: settle({ kind: "dismiss" }),
      s: () => this.startToning(),
      z: () => this.undo(),
    };
    const onNumber = (id) => (this.isToning ? this.turnTone(this.at, id) : this.toggle(this.at, id));
    this.offered[this.at]?.slice(0, 9).forEach((id, n) => (actions[n + 1] = () => onNumber(id)));
    // By its place on the keyboard, a digit is found on layouts that need Shift for it too.
    const action = actions[/^Digit(\d)$/.exec(event.code)?.[1] ?? pressed];
    if (!action) return;
    event.preventDefault();
    if (event.repeat && !pressed.startsWith("Arrow")) return; // it would confirm unread answers
    if (!isMuted) action();
  }

  openSearch(place) {
    this.move(place);
    const input = element("input", {
      role: "combobox",
      "aria-label": "Find or make a topic",
      "aria-expanded": true,
      placeholder: "Type to find a topic, or to name a new one",
      maxlength: this.data.longestName,
      oninput: () => this.drawFound(0),
      onkeydown: (event) => this.onSearchKey(event),
    });
    const options = element("div", { role: "listbox", "aria-label": "Topics" });
    this.search = { input, options, box: element("div", { class: "search" }, input, options) };
    this.draw();
    this.drawFound(0);
    this.search.box.scrollIntoView({ block: "nearest" });
  }

  drawFound(chosen) {
    const { likely, topics } = this.answer(this.at);
    const typed = this.search.input.value.trim().replace(/\s+/g, " ");
    const words = folded(typed).split(" ");
    const name = (id) => folded(this.topic(id).name);
    const unsaved = this.answers.flatMap((answer) => answer.topics).filter((id) => typeof id === "string");
    const others = [...new Set([...unsaved, ...likely])].filter((id) => !topics.includes(id) && this.topic(id));
    const tiers = [
      (id) => name(id) === folded(typed),
      (id) => words.every((word) => name(id).includes(word)),
      (id) => isSlip(folded(typed), name(id)),
    ];
    const found = [...new Set(tiers.flatMap((fits) => others.filter(fits)))].slice(0, FOUND);
    const isNew = typed && this.known(typed) === typed && !unsaved.includes(typed);
    const all = isNew ? [...found, typed] : found;
    Object.assign(this.search, { found: all, chosen: (chosen + all.length) % all.length });
    const option = (topic, n) =>
      element(
        "div",
        { role: "option", "aria-selected": n === this.search.chosen, onclick: () => this.pick(topic) },
        isNew && topic === typed ? `Make a new topic: “${topic}”` : this.topic(topic).name,
      );
    this.search.options.replaceChildren(...all.map(option));
  }

  onSearchKey(event) {
    const { found, chosen } = this.search;
    const action = {
      ArrowDown: () => this.drawFound(chosen + 1),
      ArrowUp: () => this.drawFound(chosen - 1),
      Enter: () => this.pick(found[chosen]),
      Escape: () => this.move(this.at),
    }[event.key];
    if (!action || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  pick(topic) {
    if (topic !== undefined) this.toggle(this.at, topic);
    this.move(this.at);
  }

  draw() {
    const { data, answers } = this;
    const isLearning = data.learnsNext && this.steps.some((step) => step.kind === "next");
    const ahead = answers.filter((answer, place) => answer.done && !data.answers[place].done).length;
    this.status.textContent = isLearning ? "Learning from your reviews…" : data.status;
    if (this.isToning) this.status.textContent = "A topic's number changes its sentiment. S ends this.";
    Object.assign(this.progress, { max: Math.max(data.goal, 1), value: data.done + ahead });
    this.undoButton.disabled = !data.canUndo && !this.steps.length;
    this.allButton.disabled = !answers.length;
    this.root.setAttribute("aria-busy", this.isWaiting);
    this.root.dataset.unsaved = this.steps.length;
    answers.forEach((answer, place) => {
      const offered = [...this.offered[place], ...answer.topics].map((id) => this.known(id));
      this.offered[place] = [...new Set(offered)].filter((id) => this.topic(id));
      // A card is replaced only if it differs, or a click that is half done would be lost.
      const { topics, tones, done, dismissed } = answer;
      const look = JSON.stringify([topics, tones, done, dismissed, this.offered[place].map((id) => this.topic(id))]);
      let card = this.list.children[place];
      if (card?.look !== look) {
        const made = Object.assign(this.card(answer, place), { look });
        const hadFocus = card?.contains(document.activeElement);
        card ? card.replaceWith(made) : this.list.append(made);
        if (hadFocus) made.focus({ preventScroll: true });
        card = made;
      }
      card.setAttribute("aria-current", place === this.at);
      const box = place === this.at ? this.search?.box : undefined;
      const shown = card.querySelector(".search") ?? undefined;
      if (shown === box) return;
      shown?.remove();
      if (box) card.append(box), this.search.input.focus();
    });
  }

  card(answer, place) {
    const click = (action) => (event) => {
      event.stopPropagation();
      this.move(place);
      action();
    };
    const piece = ([text, id]) =>
      answer.topics.includes(id) ? element("mark", { ...coloured(this.topic(id)), title: this.topic(id).name }, text) : text;
    const chip = (id, n) => {
      const [topic, has] = [this.topic(id), answer.topics.includes(id)];
      const look = { class: has ? "chip on" : "chip", "aria-pressed": has, "aria-label": topic.name };
      const onclick = click(() => this.toggle(place, id));
      return element("button", { ...look, ...coloured(topic), onclick }, n < 9 && key(`${n + 1}`), topic.name);
    };
    const toned = (id, n) => {
      const { tones, blind } = this.data;
      const tone = answer.topics.includes(id) && tones && (tones[answer.tones[id] - 1] ?? (blind && UNTONED));
      if (!tone) return chip(id, n);
      const look = { class: "tone", "aria-label": `Sentiment: ${tone.name}`, title: "Click to change" };
      const onclick = click(() => this.turnTone(place, id));
      return element("span", { class: "toned" }, chip(id, n), element("button", { ...look, ...coloured(tone), onclick }, tone.name));
    };
    const isOpen = this.data.blind && !answer.done;
    const verdict = answer.dismissed ? "Not an answer" : answer.topics.length || isOpen ? "" : "No topic";
    const add = { class: "chip", "aria-label": "Add a topic", onclick: click(() => this.openSearch(place)) };
    const tick = { class: "confirm", "aria-label": "Confirm", "aria-pressed": answer.done, title: "Confirm" };
    const select = ({ target }) => place === this.at || !target.isConnected || this.move(place);
    return element(
      "div",
      { class: answer.done ? "answer done" : "answer", role: "listitem", tabindex: -1, onclick: select },
      element("p", { class: "text", dir: "auto" }, ...answer.pieces.map(piece)),
      element(
        "div",
        { class: "chips" },
        verdict && element("span", { class: "aside" }, verdict),
        ...this.offered[place].map(toned),
        element("button", add, "+ Add"),
      ),
      element(
        "div",
        { class: "side" },
        answer.count > 1 && element("span", { class: "aside" }, counted(answer.count, "row")),
        element("button", { ...tick, onclick: click(() => this.confirmOne(place)) }, "✓"),
      ),
    );
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const screen = parentElement.querySelector(".pith-review")?.screen ?? new Screen(parentElement);
  screen.update(data, setStateValue);
}
