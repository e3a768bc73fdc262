// Whole answers, each with a box to untick. `id` stands for an answer's text.

class Ticks extends Component {
  constructor() {
    super("ticks");
  }

  update() {
    const { answers } = this.data;
    if (!this.differs(answers.map(({ id }) => id))) return;
    const row = ({ id, text, isOff }) => {
      const box = element("input", { type: "checkbox", onchange: () => this.send({ id, isOff: !box.checked }) });
      box.checked = !(this.steps.findLast((step) => step.id === id)?.isOff ?? isOff);
      return element("label", {}, box, element("p", { class: "text", dir: "auto" }, text));
    };
    this.root.replaceChildren(...answers.map(row));
  }
}

export default (given) => Ticks.draw(given);
