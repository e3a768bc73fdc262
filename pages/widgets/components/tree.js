// The frame: nets and their topics, each a bar. `lines` come in the order in which they are listed.

class Tree extends Component {
  ticked = new Set();
  renaming = null; // the line whose name is a box

  constructor() {
    super("tree");
    const tool = (label, onclick) => element("button", { class: "tool", onclick }, label);
    const onEnter = (act) => (event) => {
      if (event.key === "Escape") this.untick();
      if (event.key !== "Enter" || event.isComposing || !event.target.value.trim()) return;
      act(event.target.value.trim());
      event.target.value = "";
    };
    const box = (label, placeholder, act) =>
      element("input", { class: "field", "aria-label": label, placeholder, onkeydown: onEnter(act) });
    this.adding = box("Add a topic", "Add a topic: its name, then Enter", (text) => this.send({ kind: "add", text }));
    this.count = element("span", { class: "aside", role: "status" });
    this.merge = tool("Merge", () => this.sendTicked({ kind: "merge" }));
    this.tools = element(
      "div",
      { class: "tools" },
      this.count,
      this.merge,
      tool("Move to a net", () => this.offerNets()),
      tool("Delete", () => this.sendTicked({ kind: "delete" })),
      element("button", { class: "plain", "aria-label": "Untick all", onclick: () => this.untick() }, "✕"),
    );
    this.netName = box("New net", "A new net: its name, then Enter", (net) => this.sendTicked({ kind: "net", net }));
    this.nets = element("div", { role: "listbox", "aria-label": "Nets" });
    this.menu = element("div", { class: "menu", hidden: "" }, this.netName, this.nets);
    this.list = element("div", { class: "lines", role: "tree", "aria-label": "Nets and topics" });
    this.root.append(element("div", { class: "bar" }, this.adding, this.tools, this.menu), this.list);
  }

  update(before) {
    const { lines, scope, chosen, merged } = this.data;
    const ids = new Set(scope === before?.scope ? lines.map(({ id }) => id) : []);
    this.ticked = new Set([...this.ticked].filter((id) => ids.has(id)));
    if (!ids.has(this.renaming)) this.renaming = null;
    // A merged topic usually wants a new name, unless the analyst has gone on to something else.
    const isIdle = !this.ticked.size && this.renaming === null && !document.activeElement?.matches("input, textarea");
    if (before && merged !== before.merged && isIdle) this.renaming = chosen;
    this.draw();
    if (chosen !== before?.chosen && !this.steps.length) this.reveal(chosen);
  }

  // Within the list alone: the page stays where it is.
  reveal(id) {
    const row = this.list.querySelector(`[data-id="${id}"]`);
    if (!row) return;
    const [inner, outer] = [row, this.list].map((part) => part.getBoundingClientRect());
    this.list.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
  }

  // As they will stand once the steps on their way have been taken, as far as that is plain.
  get lines() {
    let lines = this.data.lines.map((line) => ({ ...line }));
    for (const step of this.steps) {
      if (step.kind === "rename") lines.filter(({ id }) => id === step.line).forEach((line) => (line.name = step.name));
      if (step.kind === "delete") lines = lines.filter(({ id }) => !step.topics.includes(id));
      if (step.kind !== "order") continue;
      const place = (id) => (step.lines.includes(id) ? step.lines.indexOf(id) : Infinity);
      lines.sort((one, other) => place(one.id) - place(other.id) || 0);
      lines.filter(({ id }) => id === step.moved).forEach((line) => (line.parent = step.parent));
    }
    return lines;
  }

  get chosen() {
    return this.steps.findLast((step) => step.kind === "open")?.line ?? this.data.chosen;
  }

  send(step) {
    super.send(step);
    this.draw();
  }

  sendTicked(step) {
    const topics = [...this.ticked];
    this.ticked.clear();
    document.activeElement?.blur();
    this.send({ ...step, topics });
  }

  untick() {
    this.ticked.clear();
    this.draw();
  }

  offerNets() {
    const option = (label, net) => element("div", { role: "option", onclick: () => this.sendTicked({ kind: "net", net }) }, label);
    const nets = this.lines.filter(({ kind }) => kind === "net").map(({ name }) => option(name, name));
    this.nets.replaceChildren(...nets, option("No net", ""));
    this.menu.hidden = !this.menu.hidden;
    this.netName.focus();
  }

  rename(id) {
    this.renaming = id;
    this.draw();
  }

  // A net takes its topics along, and stays outside other nets.
  move(id, target, isAfter) {
    const lines = this.lines.filter((line) => line.moves);
    const find = (wanted) => lines.find((line) => line.id === wanted);
    const block = (head) => lines.filter((line) => line === head || line.parent === head.id);
    const moved = find(id);
    let beside = find(target);
    if (!moved || !beside || block(moved).includes(beside)) return;
    let parent = beside.kind === "net" && isAfter ? beside.id : beside.parent;
    if (moved.kind === "net") {
      const around = block(find(beside.parent) ?? beside);
      [beside, parent] = [isAfter ? around.at(-1) : around[0], null];
    }
    const rest = lines.filter((line) => !block(moved).includes(line));
    rest.splice(rest.indexOf(beside) + isAfter, 0, ...block(moved));
    this.send({ kind: "order", lines: rest.map((line) => line.id), moved: id, parent });
  }

  // By one place among those of its net, or of no net.
  nudge(line, by) {
    const lines = this.lines.filter((other) => other.moves);
    const peers = lines.filter((other) => other.parent === line.parent);
    const passed = peers[peers.findIndex(({ id }) => id === line.id) + by];
    if (!passed) return;
    const [first, second] = (by < 0 ? [passed, line] : [line, passed]).map(({ id }) =>
      lines.filter((other) => other.id === id || other.parent === id),
    );
    lines.splice(lines.indexOf(first[0]), first.length + second.length, ...second, ...first);
    this.send({ kind: "order", lines: lines.map(({ id }) => id), moved: line.id, parent: line.parent });
  }

  draw() {
    const { lines, chosen, ticked } = this;
    this.adding.hidden = ticked.size > 0;
    this.tools.hidden = !ticked.size;
    this.menu.hidden ||= !ticked.size;
    this.count.textContent = `${ticked.size} ticked`;
    this.merge.disabled = ticked.size < 2;
    const kept = new Map([...this.list.children].map((row) => [row.look, row]));
    const { activeElement } = document;
    const focused = this.list.contains(activeElement) && activeElement.getAttribute("aria-label");
    const rows = lines.map((line) => {
      // A box that is being typed in outlasts any change of its row.
      const look = JSON.stringify(line.id === this.renaming ? line.id : line);
      const row = kept.get(look) ?? Object.assign(this.row(line), { look });
      const tick = row.querySelector("[type=checkbox]");
      if (tick) tick.checked = this.topicsOf(line).every((id) => ticked.has(id));
      row.setAttribute("aria-selected", line.id === chosen);
      return row;
    });
    this.isDrawing = true; // removing a box blurs it
    [...this.list.children].filter((row) => !rows.includes(row)).forEach((row) => row.remove());
    rows.forEach((row, place) => this.list.children[place] === row || this.list.insertBefore(row, this.list.children[place] ?? null));
    this.isDrawing = false;
    const box = this.list.querySelector(".field");
    if (box && box !== document.activeElement) box.focus({ preventScroll: true }), box.select();
    else if (focused && !this.list.contains(document.activeElement))
      [...this.list.querySelectorAll("[aria-label]")].find((part) => part.getAttribute("aria-label") === focused)?.focus();
  }

  topicsOf(line) {
    return line.kind === "net" ? this.lines.filter(({ parent }) => parent === line.id).map(({ id }) => id) : [line.id];
  }

  row(line) {
    const { id, name, kind, moves } = line;
    const isOurs = kind !== "rest"; // and not a count of answers without a topic
    const small = (label, sign, onclick) => element("button", { class: "plain small", "aria-label": `${label} ${name}`, title: label, onclick }, sign);
    const tick = element("input", {
      type: "checkbox",
      "aria-label": `Tick ${name}`,
      onchange: ({ target }) => {
        this.topicsOf(line).forEach((topic) => (target.checked ? this.ticked.add(topic) : this.ticked.delete(topic)));
        this.draw();
      },
    });
    const opener = element(
      "button",
      {
        class: "plain name",
        dir: "auto",
        "aria-label": name,
        ondblclick: () => isOurs && this.rename(id),
        onkeydown: (event) => event.key === "F2" && isOurs && this.rename(id),
      },
      name,
    );
    const isRenamed = id === this.renaming;
    const onclick = ({ target }) => target.closest(".small, .field") || id === this.chosen || this.send({ kind: "open", line: id });
    const strip = line.tones.map(([share, colour]) => element("span", { style: `flex:${share};background:${colour}` }));
    const row = element(
      "div",
      { class: `line ${kind}${line.parent ? " under" : ""}`, role: "treeitem", "data-id": id, draggable: moves && !isRenamed },
      isOurs ? tick : element("span"),
      element(
        "div",
        { class: "filled", style: `--topic:${line.colour};--fill:${100 * line.fill}%`, title: line.note, onclick },
        isRenamed ? this.nameBox(line) : opener,
        isOurs &&
          !isRenamed &&
          element(
            "span",
            { class: "edits" },
            moves && small("Move up", "↑", () => this.nudge(line, -1)),
            moves && small("Move down", "↓", () => this.nudge(line, 1)),
            small("Rename", "✎", () => this.rename(id)),
          ),
        element("span", { class: "figure aside" }, line.count),
        element("span", { class: "figure share" }, line.share),
        strip.length > 0 && element("span", { class: "strip" }, ...strip),
      ),
    );
    if (moves) this.takeDrops(row, id);
    return row;
  }

  nameBox({ id, name }) {
    const end = (isKept) => {
      if (this.renaming !== id || this.isDrawing) return;
      const typed = box.value.trim();
      this.renaming = null;
      isKept && typed && typed !== name ? this.send({ kind: "rename", line: id, name: typed }) : this.draw();
    };
    const box = element("input", {
      class: "field",
      "aria-label": "Name",
      value: name,
      maxlength: this.data.longestName,
      onblur: () => end(true),
      onkeydown: ({ key, isComposing }) => ["Enter", "Escape"].includes(key) && !isComposing && end(key === "Enter"),
    });
    return box;
  }

  takeDrops(row, id) {
    const isAfter = ({ clientY }) => clientY > row.getBoundingClientRect().top + row.offsetHeight / 2;
    row.ondragstart = ({ dataTransfer }) => ((this.dragged = id), dataTransfer.setData("text/plain", ""));
    row.ondragend = () => (this.dragged = null);
    row.ondragleave = () => delete row.dataset.drop;
    row.ondragover = (event) => {
      if (!this.dragged) return;
      event.preventDefault();
      row.dataset.drop = isAfter(event) ? "after" : "before";
    };
    row.ondrop = (event) => {
      event.preventDefault();
      delete row.dataset.drop;
      this.move(this.dragged, id, isAfter(event));
    };
  }
}

export default (given) => Tree.draw(given);
