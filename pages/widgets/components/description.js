// A topic's description, which is saved at Enter or on leaving the box.

class Description extends Component {
  constructor() {
    super("description");
    this.box = element("textarea", {
      class: "field",
      rows: 1,
      dir: "auto",
      "aria-label": "Description",
      placeholder: "Describe what belongs here",
      onblur: () => this.save(),
      onkeydown: (event) => {
        if (event.key === "Escape") this.box.value = this.saved;
        if (["Enter", "Escape"].includes(event.key) && !event.shiftKey && !event.isComposing) {
          event.preventDefault();
          this.box.blur();
        }
      },
    });
    this.root.append(this.box);
  }

  save() {
    if (this.box.value.trim() === this.saved) return;
    this.saved = this.box.value.trim();
    this.send({ topic: this.topic, text: this.saved });
  }

  update() {
    const { topic, text } = this.data;
    const isBusy = this.box.value.trim() !== this.saved || this.steps.length;
    if (topic === this.topic && isBusy) return;
    if (this.topic) this.save();
    this.topic = topic;
    this.box.value = this.saved = text;
  }
}

export default (given) => Description.draw(given);
