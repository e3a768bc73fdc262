// A screen of answers to review. A key shows its effect at once. A card is one answer or, in the
// queue, a group of like ones.

const SUGGESTED = 3; // topics offered beside those that an answer has
const OFFERED_BLIND = 40; // the first by name; the search has the rest
const UNTONED = { name: "sentiment?", colour: "gray" };
const FOUND = 8; // rows of the search
const PAUSE = 600; // milliseconds without a key that end a burst of typing
const keys = ({ topic, tones, blind, isQueue }) => [
  ...(isQueue
    ? [["1–9", "give the group this topic"], ["N", "the new one"]]
    : [["Enter", blind ? "next" : "confirm"], ["1–9", "remove or add a topic"]]),
  ["A", "find or make a topic"],
  ["0", topic ? "not this topic" : "Other"],
  ...(tones && !isQueue ? [["S", "sentiment"]] : []),
  ["X", "not an answer"],
  ["↑ ↓", "move"],
];

// The same letters but for one, in any order: two swapped, one left out or one too many.
function isSlip(typed, name) {
  const left = [...name];
  const extra = [...typed].filter((letter) => !left.includes(letter) || !left.splice(left.indexOf(letter), 1));
  return typed.length > 4 && typed[0] === name[0] && extra.length + left.length <= 1;
}

const key = (name) => element("kbd", {}, name);

class Screen extends Component {
  at = 0;
  search = null;
  mutedUntil = 0;
  isToning = false; // after S, a number changes a sentiment

  constructor() {
    super("review");
    const button = (label, shortcut, onclick, look = "") =>
      element("button", { class: `tool ${look}`, onclick: ({ currentTarget }) => (currentTarget.blur(), onclick()) }, label, " ", shortcut && key(shortcut));
    this.status = element("span", { role: "status" });
    this.progress = element("progress", { "aria-label": "Progress" });
    this.undoButton = button("Undo", "Z", () => this.undo());
    this.backButton = button("Back", "←", () => this.turn("back"));
    this.skipButton = button("Skip", "→", () => this.turn("next"));
    this.allButton = button("Confirm all", "Shift+Enter", () => this.confirmAll(), "main");
    this.restButton = button("Put the rest under “Other”", "", () => this.turn("rest"));
    this.list = element("div", { class: "answers", role: "list" });
    this.news = element("div", { class: "news aside", "aria-live": "polite" });
    this.legend = element("div", { class: "keys aside" });
    const standing = element("div", { class: "standing" }, this.status, this.progress);
    const tools = [this.undoButton, this.backButton, this.skipButton, this.allButton, this.restButton];
    this.root.append(element("div", { class: "bar" }, element("div", { class: "tools" }, standing, ...tools), this.news, this.legend), this.list);
    const listen = (event) =>
      this.root.isConnected ? this.onKey(event) : document.removeEventListener("keydown", listen);
    document.addEventListener("keydown", listen);
  }

  update(before) {
    const { data } = this;
    const isNew = data.screen !== before?.screen;
    const isMoved = isNew || data.focus.turn !== before.focus.turn;
    if (isNew) {
      this.list.replaceChildren();
      this.root.classList.toggle("blind", data.blind);
      this.allButton.firstChild.textContent = data.blind ? "Next screen" : "Confirm all";
      const entry = ([name, effect]) => element("span", {}, key(name), ` ${effect}`);
      this.legend.replaceChildren(...(data.cards.length ? keys(data) : []).map(entry));
      this.leftOut = new Set(); // of their groups
      // A card's chips keep their order, so that a number always means the same topic.
      this.offered = data.cards.map(({ answers: [{ topics }], likely }) => {
        if (data.blind) return likely.slice(0, OFFERED_BLIND);
        const others = likely.filter((id) => !topics.includes(id)).slice(0, SUGGESTED);
        return data.topic ? [data.topic, ...topics] : [...topics, ...others];
      });
    }
    if (isMoved) {
      this.isToning = false;
      this.search = null;
      this.at = Math.max(data.cards.findIndex(({ answers }) => answers.some(({ row }) => row === data.focus.row)), 0);
    }
    this.draw();
    // A search that is being typed keeps the keyboard.
    if (isMoved && !document.activeElement?.matches("input[type=text]:not([role=combobox])")) this.reveal();
  }

  // A topic is known by its id, or by its name until the server has made it.
  known(topic) {
    const named = (listed) => typeof topic === "string" && listed.name.toLowerCase() === topic.toLowerCase();
    return this.data.topics.find((listed) => listed.id === topic || named(listed))?.id ?? topic;
  }

  topic(id) {
    return typeof id === "string" ? { id, name: id, colour: "gray" } : this.data.topics.find((listed) => listed.id === id);
  }

  // A card, as it will stand once the steps on their way have been taken. Of a group, the first
  // answer that is ticked speaks for the others.
  answer(place) {
    const { answers, ...card } = this.data.cards[place];
    const included = answers.filter(({ row }) => !this.leftOut.has(row));
    const answer = { ...card, ...included[0], rows: included.map(({ row }) => row) };
    answer.count = included.reduce((sum, { count }) => sum + count, 0);
    for (const step of this.steps) {
      const at = step.rows?.indexOf(answer.row) ?? -1;
      if (at < 0) continue;
      const given = (step.tones ?? []).filter(([row]) => row === answer.row);
      answer.tones = { ...answer.tones, ...Object.fromEntries(given.map(([, id, tone]) => [id, tone])) };
      if (step.kind === "tone") continue;
      const others = answer.topics.filter((id) => id !== this.known(step.topic));
      const topics = { code: step.topics?.[at], tag: [...others, step.topic], untag: others, other: [this.data.other] };
      answer.topics = (topics[step.kind] ?? []).map((topic) => this.known(topic));
      answer.dismissed = step.kind === "dismiss";
      answer.done ||= !step.topic || step.topic === this.data.topic;
    }
    return answer;
  }

  get answers() {
    return this.data.cards.map((_, place) => this.answer(place));
  }

  get isWaiting() {
    return this.steps.some((step) => !step.rows);
  }

  // The revision tells the server which of another tab's codes were on show.
  send(step) {
    const { screen, revision } = this.data;
    super.send({ ...step, screen, revision });
    this.draw();
  }

  turn(kind) {
    if (!this.isWaiting && !this.data.blind) this.send({ kind });
  }

  // In the queue, a group's first topic settles it.
  toggle(place, topic) {
    const { rows, topics, done } = this.answer(place);
    const has = topics.includes(topic);
    if (this.data.topic) return this.send({ kind: has ? "untag" : "tag", rows, topic });
    const isSettled = this.data.isQueue && !done;
    const others = isSettled ? [] : topics.filter((id) => id !== topic && id !== this.known(this.data.other));
    const now = has && !isSettled ? others : [...others, topic];
    this.send({ kind: "code", rows, topics: rows.map(() => now) });
    if (isSettled) this.onward();
  }

  settle(step) {
    this.send({ ...step, rows: this.answer(this.at).rows });
    this.onward();
  }

  noneFits() {
    const { topic } = this.data;
    this.settle(topic ? { kind: "untag", topic } : { kind: "other" });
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

  // With the tones on show. A check and the queue show no code of Pith's, so nothing is confirmed.
  confirm(answers) {
    const { topic, blind, isQueue } = this.data;
    const isOpen = (answer) => !answer.done && !answer.dismissed && (!topic || answer.topics.includes(topic));
    const open = blind || isQueue ? [] : answers.filter(isOpen);
    if (!open.length) return;
    const rows = open.map(({ row }) => row);
    const tones = open.flatMap((answer) =>
      (topic ? [topic] : answer.topics).filter((id) => answer.tones[id]).map((id) => [answer.row, id, answer.tones[id]]),
    );
    this.send(topic ? { kind: "tag", rows, topic, tones } : { kind: "code", rows, topics: open.map((answer) => answer.topics), tones });
  }

  // To the next card that is open, or else to the next screen. What the queue skips comes back later.
  onward() {
    const { answers, data } = this;
    const isOpen = (answer) => !answer.done && !answer.dismissed && (!data.topic || answer.topics.includes(data.topic));
    const later = answers.findIndex((answer, place) => place > this.at && isOpen(answer));
    const next = later < 0 && !data.isQueue ? answers.findIndex(isOpen) : later;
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
    this.at = Math.min(Math.max(place, 0), this.data.cards.length - 1);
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
    const isElsewhere = "input:not([type=checkbox]), textarea, [role=dialog], [role=listbox]";
    if (target.closest(isElsewhere) || event.altKey) return;
    if ((event.ctrlKey || event.metaKey) && pressed !== "z") return;
    const isButtons = (pressed === "Enter" && !event.shiftKey) || ["ArrowLeft", "ArrowRight"].includes(pressed);
    if (isButtons && target.closest("button, a, summary")) return;
    // What is typed before a screen has come was meant for another, and so is the rest of the word.
    const isUndoing = pressed === "z" && this.steps.every((step) => step.rows || step.kind === "undo");
    const isEarly = this.isWaiting || (!this.data.cards.length && pressed !== "ArrowLeft");
    const isMuted = (isEarly && !isUndoing) || event.timeStamp < this.mutedUntil;
    if (isMuted && pressed !== "Shift") this.mutedUntil = event.timeStamp + PAUSE;
    const { proposed } = this.data.cards[this.at] ?? {};
    const actions = {
      Enter: () => (event.shiftKey ? this.confirmAll() : this.confirmOne(this.at)),
      ArrowDown: () => this.move(this.at + 1),
      ArrowUp: () => this.move(this.at - 1),
      ArrowRight: () => this.turn("next"),
      ArrowLeft: () => this.turn("back"),
      a: () => this.openSearch(this.at),
      n: () => proposed && this.toggle(this.at, this.known(proposed)),
      0: () => this.noneFits(),
      x: () => this.settle({ kind: "dismiss" }),
      s: () => this.startToning(),
      z: () => this.undo(),
    };
    const onNumber = (id) => (this.isToning ? this.turnTone(this.at, id) : this.toggle(this.at, id));
    this.offered[this.at]?.slice(0, 9).forEach((id, n) => (actions[n + 1] = () => onNumber(id)));
    // By its place on the keyboard, a digit is found on layouts that need Shift for it too.
    const action = actions[/^Digit(\d)$/.exec(event.code)?.[1] ?? pressed];
    if (!action) return;
    event.preventDefault();
    if (event.repeat && !["ArrowUp", "ArrowDown"].includes(pressed)) return; // it would confirm unread answers
    if (!isMuted) action();
  }

  openSearch(place) {
    this.move(place);
    const input = element("input", {
      class: "field",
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
    const every = [...new Set([...unsaved, ...likely, ...this.data.topics.map(({ id }) => id)])].filter((id) => this.topic(id));
    const same = every.filter((id) => name(id) === folded(typed));
    const tiers = [(id) => words.every((word) => name(id).includes(word)), (id) => isSlip(folded(typed), name(id))];
    const others = every.filter((id) => !topics.includes(id));
    const found = [...new Set([...same, ...tiers.flatMap((fits) => others.filter(fits))])].slice(0, FOUND);
    const isNew = typed && !same.length;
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
    this.move(this.at);
    if (topic !== undefined && !this.answer(this.at).topics.includes(topic)) this.toggle(this.at, topic);
  }

  draw() {
    const { data, answers } = this;
    const ahead = answers.filter((answer, place) => answer.done && !data.cards[place].answers.some(({ done }) => done));
    this.status.textContent = data.status;
    this.news.textContent = this.isToning ? "A topic's number changes its sentiment. S ends this." : data.news;
    const gained = data.isQueue ? ahead.reduce((sum, { count }) => sum + count, 0) : data.blind * ahead.length;
    Object.assign(this.progress, { max: Math.max(data.goal, 1), value: data.done + gained });
    this.undoButton.disabled = !data.canUndo && !this.steps.length;
    this.backButton.hidden = !data.canGoBack;
    this.skipButton.hidden = data.blind || !answers.length;
    this.allButton.hidden = data.isQueue || !answers.length;
    this.restButton.hidden = !data.offersRest;
    this.root.setAttribute("aria-busy", this.isWaiting);
    answers.forEach((answer, place) => {
      const offered = [...this.offered[place], ...answer.topics].map((id) => this.known(id));
      this.offered[place] = [...new Set(offered)].filter((id) => this.topic(id));
      // A card is replaced only if it differs, or a click that is half done would be lost.
      const { topics, tones, done, dismissed, rows } = answer;
      const look = JSON.stringify([topics, tones, done, dismissed, rows, this.offered[place].map((id) => this.topic(id))]);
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

  // Each answer of a group can be left out of it, but for the last.
  texts(answer, place) {
    const piece = ([text, id]) =>
      answer.topics.includes(id) ? element("mark", { ...coloured(this.topic(id)), title: this.topic(id).name }, text) : text;
    const text = ({ pieces }) => element("p", { class: "text", dir: "auto" }, ...pieces.map(piece));
    const { answers } = this.data.cards[place];
    if (answers.length === 1) return [text(answer), answer.about && element("span", { class: "aside" }, answer.about)];
    return answers.map((like) => {
      const onchange = () => (this.leftOut.delete(like.row) || this.leftOut.add(like.row), this.move(place));
      const tick = element("input", { type: "checkbox", onchange });
      tick.checked = answer.rows.includes(like.row);
      tick.disabled = answer.done || (tick.checked && answer.rows.length === 1);
      return element("label", { class: "like" }, tick, text(like), like.count > 1 && element("span", { class: "aside" }, `× ${like.count}`));
    });
  }

  card(answer, place) {
    const { blind, isQueue, topic: asked } = this.data;
    const click = (action) => (event) => {
      event.stopPropagation();
      this.move(place);
      action();
    };
    const chip = (id, n) => {
      const [topic, has] = [this.topic(id), answer.topics.includes(id)];
      const look = { class: has ? "chip on" : "chip", "aria-pressed": has, "aria-label": topic.name };
      const onclick = click(() => this.toggle(place, id));
      return element("button", { ...look, ...coloured(topic), onclick }, n < 9 && key(`${n + 1}`), topic.name);
    };
    const toned = (id, n) => {
      const { tones } = this.data;
      const tone = answer.topics.includes(id) && tones && (tones[answer.tones[id] - 1] ?? (blind && UNTONED));
      if (!tone) return chip(id, n);
      const look = { class: "tone", "aria-label": `Sentiment: ${tone.name}`, title: "Click to change" };
      const onclick = click(() => this.turnTone(place, id));
      return element("span", { class: "toned" }, chip(id, n), element("button", { ...look, ...coloured(tone), onclick }, tone.name));
    };
    const offer = (label, shortcut, action) => element("button", { class: "chip", "aria-label": label, onclick: click(action) }, key(shortcut), label);
    const isOpen = (blind || isQueue) && !answer.done;
    const verdict = answer.dismissed ? "Not an answer" : answer.topics.length || isOpen ? "" : "No topic";
    const proposed = answer.proposed && this.known(answer.proposed);
    const tick = { class: "confirm", "aria-label": "Confirm", "aria-pressed": answer.done, title: "Confirm" };
    const select = ({ target }) => place === this.at || !target.isConnected || this.move(place);
    const why = { class: "plain aside", title: "Why it has these topics", onclick: click(() => this.send({ kind: "why", row: answer.row })) };
    return element(
      "div",
      { class: answer.done ? "answer done" : "answer", role: "listitem", tabindex: -1, onclick: select },
      element("div", {}, ...this.texts(answer, place)),
      element(
        "div",
        { class: "chips" },
        verdict && element("span", { class: "aside" }, verdict),
        ...this.offered[place].map(toned),
        isOpen && proposed && offer(`New: ${answer.proposed}`, "N", () => this.toggle(place, proposed)),
        offer("Find or make…", "A", () => this.openSearch(place)),
        !asked && !answer.topics.length && !answer.dismissed && offer(this.topic(this.data.other).name, "0", () => this.noneFits()),
        !answer.topics.length && !answer.dismissed && offer("Not an answer", "X", () => this.settle({ kind: "dismiss" })),
      ),
      element(
        "div",
        { class: "side" },
        answer.count > 1 && element("span", { class: "aside figure" }, counted(answer.count, "answer")),
        !blind && !isQueue && element("button", why, "Why?"),
        !isQueue && element("button", { ...tick, onclick: click(() => this.confirmOne(place)) }, "✓"),
      ),
    );
  }
}

export default (given) => Screen.draw(given);
