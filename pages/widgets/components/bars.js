// Ranked bars whose labels wrap. A click chooses one, and a second lets it go.

class Bars extends Component {
  constructor() {
    super("bars");
  }

  update() {
    const { bars, chosen, clicks } = this.data;
    if (!this.differs(bars, chosen)) return;
    const row = ({ label, fill, colour, figure }) =>
      element(
        clicks ? "button" : "div",
        {
          class: "plain filled",
          style: `--topic:${colour};--fill:${100 * fill}%`,
          "aria-current": label === chosen,
          onclick: () => clicks && this.send({ label: label === chosen ? null : label }),
        },
        element("span", { dir: "auto" }, label),
        element("span", { class: "figure" }, figure),
      );
    this.root.replaceChildren(...bars.map(row));
  }
}

export default (given) => Bars.draw(given);
