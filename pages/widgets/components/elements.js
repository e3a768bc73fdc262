// Comes before each component's own script. Users' text only ever becomes a text node.

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const coloured = (topic) => (topic.colour ? { style: `--topic:${topic.colour}` } : {});
const folded = (name) => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

// Keeps a component's element and its steps from one drawing to the next. Every message carries all
// the steps that the server has not acknowledged.
class Component {
  steps = [];

  constructor(name) {
    this.root = element("div", { class: `pith-component pith-${name}` });
  }

  static draw({ data, parentElement, setStateValue }) {
    const shown = parentElement.querySelector(".pith-component")?.component ?? new this();
    const before = shown.data;
    if (!before) parentElement.append(Object.assign(shown.root, { component: shown }));
    Object.assign(shown, { data, setStateValue });
    shown.steps = shown.steps.filter((step) => step.number > data.acknowledged);
    shown.root.dataset.unsaved = shown.steps.length;
    shown.update(before);
  }

  // One count for the whole tab, so that a component that comes back starts above what it has sent.
  send(step) {
    window.pithStep = Math.max(window.pithStep ?? 0, this.data.acknowledged) + 1;
    this.steps.push({ ...step, number: window.pithStep });
    this.root.dataset.unsaved = this.steps.length;
    this.setStateValue("steps", [...this.steps]);
  }

  // For one that is drawn whole: replacing an element would lose a click that is half done.
  differs(...state) {
    const before = this.drawn;
    return before !== (this.drawn = JSON.stringify(state));
  }
}
