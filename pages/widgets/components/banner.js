// A question's short label and, for a banner, its bands and its columns. Rows outlive a drawing, so
// that what is being typed or ticked stays.

class Banner extends Component {
  rows = new Map();

  constructor() {
    super("banner");
    const tool = (name, onclick) => element("button", { class: "tool", onclick }, name);
    this.label = this.field({ placeholder: "The full wording", maxlength: 120 }, { kind: "label" });
    this.cuts = this.field({}, { kind: "cut" });
    this.range = element("span");
    this.bands = element("label", {}, this.range, this.cuts);
    this.merge = tool("Merge the ticked", () => {
      const ticked = this.listed().filter((row) => row.tick.checked);
      this.send({ kind: "merge", values: ticked.map((row) => row.group.value) });
      for (const row of ticked) row.tick.checked = false;
      this.count();
    });
    this.reset = tool("Reset", () => this.send({ kind: "reset" }));
    const reverse = tool("Reverse", () => this.order(this.listed().reverse()));
    this.tools = element("div", { class: "tools" }, this.merge, reverse, this.reset);
    this.list = element("div", { class: "list", ondragover: (event) => event.preventDefault() });
    const fields = element("div", { class: "fields" }, element("label", {}, "Short label", this.label), this.bands);
    this.root.append(fields, this.tools, this.list);
  }

  field(attributes, step) {
    const made = element("input", { class: "field", dir: "auto", autocomplete: "off", ...attributes });
    made.oninput = () => (made.isTyped = true);
    made.onchange = () => {
      made.isTyped = false;
      this.send({ ...step, text: made.value });
    };
    return made;
  }

  listed = () => [...this.list.children];
  count = () => (this.merge.disabled = this.listed().filter((row) => row.tick.checked).length < 2);

  arrange(rows) {
    const before = this.listed();
    if (rows.length === before.length && rows.every((row, n) => row === before[n])) return;
    const focused = document.activeElement;
    this.list.replaceChildren(...rows);
    if (this.list.contains(focused)) focused.focus();
  }

  order(rows) {
    this.arrange(rows);
    this.send({ kind: "order", values: rows.map((row) => row.group.value) });
  }

  move(row, place) {
    const rows = this.listed().filter((other) => other !== row);
    if (place >= 0 && place <= rows.length) this.order(rows.toSpliced(place, 0, row));
  }

  row(value) {
    const row = element("div", { class: "row" });
    const place = () => this.listed().indexOf(row);
    const button = (text, onclick) => element("button", { class: "plain act", onclick }, text);
    const grip = element("span", { class: "grip aside", draggable: "true", title: "Drag to move" }, "⠿");
    grip.ondragstart = (event) => {
      this.dragged = row;
      event.dataTransfer.setData("application/x-pith", "");
      event.dataTransfer.setDragImage(row, 0, 0);
    };
    grip.ondragend = () => (this.dragged = null);
    row.ondrop = () => this.dragged && this.move(this.dragged, place());
    const parts = {
      tick: element("input", { type: "checkbox", onchange: this.count }),
      name: this.field({ maxlength: 200 }, { kind: "rename", value }),
      size: element("span", { class: "figure aside", title: "Rows" }),
      up: button("↑", () => this.move(row, place() - 1)),
      down: button("↓", () => this.move(row, place() + 1)),
      hide: button("Hide", () => this.send({ kind: "hide", value, hidden: !row.group.hidden })),
    };
    const wording = element("span", { dir: "auto" });
    const part = button("Take apart", () => this.send({ kind: "part", value }));
    const about = element("div", { class: "about aside" }, wording, part);
    row.append(grip, ...Object.values(parts), about);
    this.rows.set(value, row);
    return Object.assign(row, parts, { wording, apart: part, about });
  }

  update() {
    if (this.steps.length) return; // what has come is older than what is on show
    const { label, cuts, example, range, groups = [], edited } = this.data;
    const fill = (field, text) => field.isTyped || field.value === text || (field.value = text);
    fill(this.label, label);
    fill(this.cuts, cuts ?? "");
    this.bands.hidden = cuts === undefined;
    this.range.textContent = `Begin a band at (${range})`;
    this.cuts.placeholder = `Such as ${example}`;
    this.tools.hidden = !groups.length;
    this.reset.disabled = !edited;
    const rows = groups.map((group) => {
      const row = Object.assign(this.rows.get(group.value) ?? this.row(group.value), { group });
      fill(row.name, group.name);
      row.classList.toggle("off", group.hidden);
      row.size.textContent = group.rows.toLocaleString("en");
      row.hide.textContent = group.hidden ? "Show" : "Hide";
      row.wording.textContent = group.wording === group.name ? "" : group.wording;
      row.apart.hidden = !group.merged;
      row.about.hidden = !group.merged && group.wording === group.name;
      row.up.disabled = row.down.disabled = group.value === ""; // blanks come last
      const said = { tick: "Tick", name: "Name of", up: "Move up", down: "Move down", hide: row.hide.textContent };
      for (const [part, verb] of Object.entries(said)) row[part].ariaLabel = `${verb} ${group.wording}`;
      return row;
    });
    this.arrange(rows);
    this.count();
  }
}

export default (given) => Banner.draw(given);
