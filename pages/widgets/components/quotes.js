// A topic's answers. One can be pinned, and a phrase that is selected in one can become a topic.

const LONGEST_PHRASE = 120;

// The words that a selection touches, within one answer.
function wholeWords({ startContainer, endContainer, startOffset, endOffset }) {
  const text = startContainer.nodeType === Node.TEXT_NODE ? startContainer.data : "";
  const end = endContainer === startContainer ? endOffset : text.length;
  const touched = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)].filter(
    ({ index, segment }) => index < end && index + segment.length > startOffset,
  );
  return touched.map(({ segment }) => segment).join("").trim().replace(/\s+/g, " ");
}

class Quotes extends Component {
  constructor() {
    super("quotes");
    this.list = element("div");
    this.offer = element("button", {
      class: "tool main offer",
      hidden: "",
      onpointerdown: (event) => event.preventDefault(), // or the click would end the selection
      onclick: () => {
        this.send({ kind: "phrase", text: this.phrase });
        getSelection().removeAllRanges();
      },
    });
    this.root.append(this.list, this.offer);
    const listen = () =>
      this.root.isConnected ? this.onSelection() : document.removeEventListener("selectionchange", listen);
    document.addEventListener("selectionchange", listen);
  }

  onSelection() {
    const selection = getSelection();
    const isOurs = this.list.contains(selection.anchorNode) && this.list.contains(selection.focusNode);
    this.phrase = isOurs && !selection.isCollapsed ? wholeWords(selection.getRangeAt(0)) : "";
    this.offer.hidden = !this.phrase || this.phrase.length > LONGEST_PHRASE;
    if (this.offer.hidden) return;
    this.offer.textContent = `Make a topic of “${this.phrase}”`;
    const below = selection.getRangeAt(0).getBoundingClientRect().bottom;
    this.offer.style.top = `${below - this.root.getBoundingClientRect().top + 6}px`;
  }

  update() {
    const { quotes, colour, topic } = this.data;
    if (!this.differs(quotes, colour, topic)) return;
    const pin = ({ row, pinned }) =>
      element(
        "button",
        {
          class: "plain aside",
          title: "A pinned answer is quoted first, here and on the slides",
          "aria-pressed": pinned,
          onclick: () => this.send({ kind: "pin", topic, row, pinned: !pinned }),
        },
        pinned ? "Pinned" : "Pin",
      );
    const quote = (answer) =>
      element("div", { class: "quote", ...coloured({ colour }) }, element("p", { class: "text", dir: "auto" }, answer.text), pin(answer));
    this.list.replaceChildren(...quotes.map(quote));
  }
}

export default (given) => Quotes.draw(given);
